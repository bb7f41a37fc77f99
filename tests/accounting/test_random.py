"""Commands in any order never crash, and "confirmed" always means what the lists themselves say."""

import random

import pytest

import ruleout
from ruleout.case.proofs.accountings import predictions
from ruleout.casework.cases import load
from tests.accounting.incident import WEIGHED, events, save
from tests.story import CHAIN, MODEL

LOST = events((0, 40))
LISTS = [LOST, LOST[:25], LOST[25:], LOST[:2], events((0, 60)), events((0, 400)), events((50, 60))]
NAMES = ["a", "b", "queue"]


def any_command(rng, step):
    name, label = rng.choice(NAMES), f"E{rng.randint(1, 2 + step // 2)}"
    listing = f"cat list{rng.randrange(len(LISTS))}.txt"
    return rng.choice(
        [
            *[f'account {name} --chain "{CHAIN}" --witness E2 -- {listing}'] * 5,
            *[f"accept {WEIGHED} {rng.choice(['', '', name, '--partial'])}"] * 3,
            f"account {rng.choice([name, '--again', '--unexplained'])}",
            f"taint {rng.choice([label, label, 'T1', 'H1'])} --reason doubt",
            f"mark {name} {rng.choice(['rejected', 'compatible'])} --evidence {label}",
            rng.choice(["run", "report", "log", "next", f"show {label}", f"show {name}"]),
        ]
    )


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_commands_at_random(incident, seed):
    rng, predicted = random.Random(seed), {}
    for at, ids in enumerate(LISTS):
        predicted[save(f"list{at}", ids)] = set(ids)
    incident.lost(LOST)
    incident.see("it ran")
    if seed % 3 == 2:
        incident.model(MODEL)
        incident.run_all()
    for step in range(20):
        incident(any_command(rng, step), None)
        status = incident("status")
        assert "unsupported" not in status["verdict"]
        if status["verdict"] == "confirmed":
            with ruleout.Project() as project:
                records = predictions(load(project).state)
            own = [predicted[records[name].command] for name in status["cause"]]
            assert len(set(LOST).difference(*own)) <= 2
            assert all(2 * len(ids.intersection(LOST)) >= len(ids) for ids in own)
