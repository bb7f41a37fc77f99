"""One suite of known answers, for the table, Z3 and Alloy."""

import time

import pytest

from ruleout.diagnosis.engine import Engine, open_backend
from ruleout.diagnosis.results import Observation
from ruleout.modelfile.loading import load_model
from tests.diagnosis.alloy_cases import as_alloy, require_alloy
from tests.diagnosis.known_answers import KNOWN, LAMP, LINTED, pigeons

pytestmark = pytest.mark.outside


@pytest.fixture(params=["Table", "Z3", "Alloy"])
def load(request):
    def loaded(text):
        source = ""
        if request.param == "Z3":
            text += '\n[rules.data]\nany_logic_needs_z3 = "true"\n'
        if request.param == "Alloy":
            require_alloy()
            text, source = as_alloy(text)
        return load_model(text, "known.toml", lambda name: source)

    loaded.backend = f"{request.param}Backend"
    return loaded


def observations(given):
    pairs = [pair.strip().split("=") for pair in given.split(",") if pair]
    return [Observation(f"E{number}", *pair) for number, pair in enumerate(pairs, 1)]


def test_the_suite_reaches_each_back_end(load):
    backend = open_backend(load(LAMP), 60)
    backend.close()
    assert load.backend in [kind.__name__ for kind in type(backend).__mro__]


@pytest.mark.parametrize("model", dict.fromkeys(k.model for k in KNOWN), ids=lambda text: "")
def test_known_answers(load, model):
    # One engine for all of a model's cases: a JVM is slow to start, and it must not mix them up.
    with Engine(load(model)) as engine:
        for known in (known for known in KNOWN if known.model == model):
            found = engine.diagnose(observations(known.given))._asdict()
            found["next"] = [(gain.check, round(gain.bits, 4)) for gain in found["next"]]
            expected = {k: list(v.items()) if k == "next" else v for k, v in known.expected.items()}
            assert {key: found[key] for key in expected} == expected, known.name


@pytest.mark.parametrize(("model", "keys"), LINTED, ids=lambda value: "")
def test_known_lints(load, model, keys):
    with Engine(load(model)) as engine:
        assert [problem.key for problem in engine.lint() if problem.blocking] == keys


def test_known_predictions_and_plan(load):
    with Engine(load(LAMP)) as engine:
        table, plan = engine.predictions(), engine.plan([])
    assert table["bulb"] == {"socket": ("live",), "neighbours": ("lit",), "swap": ("lights",)}
    assert table[""] == {"neighbours": ("lit",), "swap": ("stays_dark",)}
    assert [(b.outcome, b.check) for b in plan.root.branches] == [("lit", "socket"), ("dark", None)]
    assert (plan.expected_checks, plan.expected_cost, plan.complete) == (1.5, 2.0, True)


def test_a_timeout_is_unknown_and_rules_nothing_out(load):
    text, given = pigeons(13)
    started = time.monotonic()
    with Engine(load(text), seconds=0.5) as engine:
        found = engine.diagnose(observations(given))
        assert (found.state, found.unlisted, found.candidates) == ("unknown", True, [])
        assert (found.refuted, found.outside, found.conflict) == ({}, {}, None)
        assert "time limit" in found.reason
        # The limit is on all calls together, and none of them may pass a guess off as an answer.
        assert not any(engine.predictions().values())
        assert engine.plan([]).state == "unknown"
        assert [problem.blocking for problem in engine.lint()] == [False]
    assert time.monotonic() - started < 60
