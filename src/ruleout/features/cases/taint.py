"""`taint`: withdrawing a record, and what rested on it."""

from typing import Annotated

from ruleout.calls import call
from ruleout.case import events, schema
from ruleout.case.entries import Entry
from ruleout.case.payloads import Event, Tainted
from ruleout.case.readings import origins
from ruleout.case.state import State
from ruleout.casework import inputs
from ruleout.casework.cases import Case, load_to_write
from ruleout.casework.pending import Pending, new_record
from ruleout.casework.writing import Receipt, commit
from ruleout.checkpoints import links as checkpoint_links
from ruleout.command.arguments import Arg, Text
from ruleout.errors import BadInput
from ruleout.ledger import Record
from ruleout.project import Project
from ruleout.text import listed, unknown


def taint(
    project: Project,
    record: Annotated[Text, Arg("The record to withdraw, such as E3", metavar="ID")] = None,
    *,
    reason: Annotated[str, Arg("Why it can no longer be trusted", metavar="TEXT")],
    source: Annotated[Text, "Withdraw all evidence so far from this source or origin"] = None,
) -> Receipt:
    """Withdraw a record, or a whole source, and undo exactly what rested on it.

    Nothing is deleted. Hypotheses come back, an accepted case may reopen, and evidence that did
    not rest on it still counts. Withdrawing a taint restores what it withdrew.
    """
    if (record is None) == (source is None):
        raise BadInput("name one record, or give --source.")
    why = inputs.prose(project, reason, "--reason")
    checkpoints: list[str] = []

    def build(case: Case) -> Pending:
        state = case.state
        targets = [_target(state, record)] if record is not None else _from(state, source or "")
        labels = [entry.label for entry in targets]
        withdrawn = [state.by_label[label].hash for label in state.spread(labels)]
        facts: Tainted = {"targets": labels, "keys": ["case-taint"], "withdrawn": withdrawn}
        if source:
            facts["source"] = source
        linkable = schema.TYPES[schema.TAINT]["links"]["withdraws"]["target_types"]
        links = {"withdraws": [entry.hash for entry in targets if entry.record.type in linkable]}
        title = f"Withdrew {listed(labels)}"
        return new_record(state, events.TAINTED(facts), title, why)._replace(links=links)

    def within(written: Record) -> None:
        checkpoints.extend(checkpoint_links.after_taint(project, written))

    written = commit(load_to_write(project), build, within=within)
    state, facts = written.case.state, written.entry.facts
    fallen = [state.by_hash[sha].label for sha in facts["withdrawn"]]
    notes = []
    if dependents := [label for label in fallen if label not in facts["targets"]]:
        notes.append(f"Derived from it, and withdrawn too: {listed(dependents)}.")
    if checkpoints:
        checkpoint_links.refresh_views(project, checkpoints)
        notes.append(f"Tainted checkpoints: {listed(checkpoints, 6)}.")
    if any(state.by_label[label].facts.get("done") for label in facts["targets"]):
        notes.append("This says that the change never happened. A revert is another change --done.")
    if not written.moved:
        notes.append("No hypothesis moved.")
    return written.receipt(f"withdraws {listed(facts['targets'])}", *notes)


def _target(state: State, reference: str) -> Entry:
    entry = state.find(reference)
    if entry.event is Event.MODELLED and (name := state.name_of(reference)):
        raise BadInput(
            f"{name} is no record: {entry.label} declares it. Withdraw the evidence about it.",
            remedy=call("show", name),
        )
    return entry


def _from(state: State, source: str) -> list[Entry]:
    found = [e.entry for e in state.evidence.values() if source in (e.source, e.origin)]
    if not found:
        raise unknown("source or origin of this case", source, origins(state))
    return found
