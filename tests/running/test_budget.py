"""What the runs are expected to take, and what stands when the time is up."""

import pytest

from ruleout.methods.experiment import Counts, decide
from ruleout.project import Project
from ruleout.running.budget import Budget
from ruleout.running.loop import Loop


@pytest.mark.parametrize(
    ("can_wait", "given", "runs"), [(True, None, 22), (False, None, 18), (True, 30, 6)]
)
def test_a_default_budget_fits_where_nothing_stops_the_call(monkeypatch, can_wait, given, runs):
    clock, said, project = [1.0], [], Project()
    monkeypatch.setattr("ruleout.running.budget.time.monotonic", lambda: sum(clock))
    project._can_wait, project._say = can_wait, said.append
    loop = Loop(project, Budget.from_flags(given))
    loop.expect(22, 5.0)
    assert "110 seconds" in said[0]
    assert ("raise --budget" in said[0]) == (runs < 22)
    assert len(list(loop.repeat(lambda: clock.append(5.0), 22, "runs"))) == runs


@pytest.mark.parametrize(
    ("sequence", "looks", "is_proof"),
    [
        ("pApApApApAAp", Counts(1), True),
        ("pApAp", Counts(1), False),
        ("pApApApApAAp", Counts(1, 1), False),
        ("pApApApApApApApABp", Counts(1), False),
        ("pApApApApApApApAap", Counts(1), False),
    ],
)
def test_runs_that_all_agree_and_rule_out_chance_are_a_proof(sequence, looks, is_proof):
    tally = decide(sequence, looks=looks)
    assert tally.result == "undecided"
    assert tally.settle() == is_proof == (tally.result == "removes")
