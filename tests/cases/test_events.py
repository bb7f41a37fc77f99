"""The table of events is whole, and what it does not know is an upgrade error."""

from copy import deepcopy
from typing import get_type_hints

import pytest

import ruleout
from ruleout.case import events, schema
from ruleout.case.describing import bookkeeping
from ruleout.case.events import EVENTS
from ruleout.case.payloads import Details, Event, Facts
from ruleout.casework.cases import load
from ruleout.casework.pending import Pending
from ruleout.errors import NeedsUpgrade
from ruleout.ledger import Draft
from ruleout.ledger.records import REDACTION
from ruleout.ledger.signing.bundles import write_bundle
from ruleout.ledger.signing.notes import Signer
from ruleout.project import Project, store
from tests.support import REPO
from tests.support import ruleout as command

SAMPLE = str(REPO / "tests/sealing/format-1.jsonl")


def test_every_event_has_a_row_and_a_ledger_type():
    assert set(EVENTS) == set(Event)
    types = {row.ledger_type for row in EVENTS.values() if row is not events.OTHER}
    assert types <= {*schema.TYPES, REDACTION}


@pytest.mark.parametrize("row", EVENTS.values(), ids=list(EVENTS))
def test_what_an_event_writes_can_be_read_with_the_same_type(row):
    for written, read in ((row.facts, Facts), (row.details, Details)):
        assert get_type_hints(written).items() <= get_type_hints(read).items()


def test_every_record_is_of_the_current_version():
    noted = Pending(*events.NOTED({"next": False}), "R2", "")
    assert noted.draft("case").attributes["ruleout"]["v"] == 3


def test_bookkeeping_comes_from_the_payloads():
    assert {"signature", "solved", "problem"} <= bookkeeping()
    assert not {"chain", "stderr", "cause"} & bookkeeping()


def first(table):
    return next(iter(table.values()))


NEWER = {
    "of version 99": (Event.ACCEPTED, lambda own: own.update(v=99)),
    "event 'foreseen'": (Event.OBSERVED, lambda own: own.update(event="foreseen")),
    "edition 99": (Event.ACCEPTED, lambda own: own.update(edition=99)),
    "field 'novel'": (Event.OBSERVED, lambda own: own.update(novel=1)),
    "field 'checks.novel'": (Event.MODELLED, lambda own: first(own["checks"]).update(novel=1)),
    "'hypotheses.novel'": (Event.MODELLED, lambda own: first(own["hypotheses"]).update(novel=1)),
    "'assumptions.novel'": (Event.MODELLED, lambda own: first(own["assumptions"]).update(novel=1)),
    "field 'solved.novel'": (Event.MODELLED, lambda own: own["solved"].update(novel=1)),
    "'solved.inputs.novel'": (Event.MODELLED, lambda own: own["solved"]["inputs"].update(novel=1)),
}


def write_newer(project, what):
    """Give the sample one more record, as a later ruleout might write it."""
    event, edit = NEWER[what]
    case = load(project, ruleout.import_(project, SAMPLE).case)
    record = case.state.of(event)[0].record
    attributes = deepcopy(record.attributes)
    attributes["ruleout"]["label"] = "Z1"
    edit(attributes["ruleout"])
    store(project).append(Draft(record.type, case.id, "Newer", "newer", attributes, {}))
    return case.id


@pytest.mark.parametrize("what", NEWER)
def test_what_a_newer_ruleout_wrote_asks_for_an_upgrade(scratch, what):
    with Project() as project:
        case = write_newer(project, what)
        bundle = scratch / "newer.jsonl"
        bundle.write_text(write_bundle(store(project), case, Signer("later"))[0])
        for call in (
            ruleout.status,
            ruleout.accept,
            ruleout.audit,
            ruleout.verify,
            lambda project: ruleout.verify(project, str(bundle)),
            lambda project: ruleout.import_(project, str(bundle)),
        ):
            with pytest.raises(NeedsUpgrade, match=f"Z1 of case {case}: .*{what}.*Upgrade ruleout"):
                call(project)


def test_the_other_cases_are_still_listed_and_found():
    with Project() as project:
        case = write_newer(project, "event 'foreseen'")
        ruleout.open_case(project, "other", symptom=f"like {case}")
        expected = {"other": "open", case: "needs-upgrade"}
        assert {one.case: one.verdict for one in ruleout.list_cases(project).cases} == expected
        assert {
            m.case: m.summary.verdict for m in ruleout.search(project, case).matches
        } == expected
    done = command("status", "--case", case)
    assert done.returncode == 3
    assert "Upgrade ruleout" in done.stderr
