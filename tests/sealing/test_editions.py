"""An accepted case is judged by the edition of the gate that accepted it."""

import pytest

import ruleout
from ruleout.calls import call
from ruleout.case.timeline import timeline
from ruleout.case.vocabulary import EDITION
from ruleout.casework.cases import load
from ruleout.errors import Refused
from ruleout.gate.advice import steps
from ruleout.gate.audit import RULES
from ruleout.gate.qualifiers import QUALIFIERS, Qualifier
from ruleout.gate.rule import Finding, Step
from ruleout.project import Project
from tests.support import REPO

SAMPLE = str(REPO / "tests/sealing/format-1.jsonl")


@pytest.fixture
def project():
    with Project() as opened:
        yield opened


@pytest.fixture
def old(project):
    ruleout.import_(project, SAMPLE)
    return project


def failing(message):
    return Finding("it", message, Step(call("status")))


@pytest.fixture
def stricter(monkeypatch):
    """A new condition, a new qualifier, and an old condition that has become stricter."""
    new = RULES["TC30"]._replace(id="X99", decide=lambda _: iter([failing("Lacks.")]), since=2)
    was = RULES["TC9"].decide

    def tightened(case):
        yield from was(case)
        if case.state.edition >= 2:
            yield failing("Tighter.")

    monkeypatch.setitem(RULES, "X99", new)
    monkeypatch.setitem(RULES, "TC9", RULES["TC9"]._replace(decide=tightened))
    monkeypatch.setattr(steps, "ORDER", (*steps.ORDER, "X99"))
    monkeypatch.setitem(QUALIFIERS, "shaky", Qualifier(lambda _: iter(["It shakes."]), 2))


def test_a_stricter_gate_leaves_an_older_acceptance_alone(old, stricter):
    assert ruleout.verify(old, SAMPLE).ok
    audit = ruleout.audit(old, strict=True)
    assert (audit.ok, audit.edition, audit.qualifiers) == (True, 1, [])
    assert ruleout.status(old).verdict == "confirmed"
    assert ruleout.accept(old).qualifiers == []


def test_later_records_are_judged_by_the_accepting_edition(old, stricter):
    assert ruleout.note(old, "The fix ships on Monday.").state == "accepted"
    assert ruleout.status(old).verdict == "confirmed"
    assert ruleout.verify(old).ok


def test_a_reopened_case_meets_the_current_gate(old, stricter):
    receipt = ruleout.taint(old, "D1", reason="too hasty")
    assert (receipt.state, load(old).state.edition) == ("open", EDITION)
    assert "X99" in ruleout.status(old).failing
    with pytest.raises(Refused, match="Tighter"):
        ruleout.accept(old)


def test_the_history_before_an_older_acceptance_reads_by_its_edition(old, monkeypatch):
    editions = set()
    monkeypatch.setattr(
        "ruleout.case.timeline.hypothesis_statuses", lambda s: editions.add(s.edition) or {}
    )
    list(timeline(load(old).state))
    assert editions == {1}


def test_accept_stores_the_edition(accepted, project, stricter):
    assert load(project).state.decision.facts["edition"] == EDITION
    audit = ruleout.audit(project)
    assert (audit.ok, audit.qualifiers, audit.advice) == (False, ["shaky"], [])
