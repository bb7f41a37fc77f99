"""`mark`: a status set by hand."""

from typing import Annotated

from ruleout.calls import BLANK, call
from ruleout.case import events
from ruleout.case import vocabulary as words
from ruleout.case.hypothesis_status import hypothesis_statuses
from ruleout.case.payloads import Attributes, Event, Marked
from ruleout.case.schema import HYPOTHESIS_EVENT
from ruleout.case.state import State
from ruleout.case.vocabulary import Status
from ruleout.casework import inputs
from ruleout.casework.cases import Case, load_to_write
from ruleout.casework.pending import Pending, hypothesis_event
from ruleout.casework.writing import Receipt, commit
from ruleout.command.arguments import Arg, Text
from ruleout.errors import BadInput, Refused
from ruleout.features.elimination.hypothesis import Cited, stated_prose
from ruleout.project import Project
from ruleout.text import unknown

_MARKS = tuple(status for status in Status if status not in (Status.ACTIVE, Status.ACCEPTED))


def mark(
    project: Project,
    name: Annotated[str, "The hypothesis"],
    status: Annotated[str, Arg("Its new status", choices=_MARKS)],
    *,
    evidence: Cited = (),
    priority: Annotated[Text, f"Reject it by preference: {', '.join(words.PRIORITIES)}"] = None,
    rationale: Annotated[Text, Arg("Why that preference applies", metavar="TEXT")] = None,
    consent: Annotated[Text, Arg("For another priority, the user's words", metavar="TEXT")] = None,
    supersedes: Annotated[Text, Arg("An earlier status that this voids", metavar="ID")] = None,
) -> Receipt:
    """Set a hypothesis's status by hand, as the transition table allows.

    A rejection cites direct or inferred evidence, or a priority with a rationale. Under a
    model the solver sets the statuses, and a survivor can only be rejected by preference.
    """
    wanted = Status(inputs.one_of(status, Status, "status"))
    if wanted is Status.ACCEPTED:
        raise Refused("only the gate accepts a cause.", remedy=call("accept", name))
    if priority and wanted is not Status.REJECTED:
        raise BadInput("--priority goes only with a rejection.")
    grounds = stated_prose(project, priority=priority, rationale=rationale)
    spellings = {known.lower(): known for known in words.PRIORITIES}
    if priority and priority.lower() in spellings:
        grounds["priority"] = spellings[priority.lower()]
    attributes: Attributes = {"event": "status-changed", "new_status": str(wanted)}
    for key in ("priority", "rationale"):
        if key in grounds:
            attributes[key] = grounds[key]
    attributes["reason"] = "preference" if priority else "evidence"

    def build(case: Case) -> Pending:
        state = case.state
        own = inputs.hypothesis_named(state, name)
        cited = [e.label for e in inputs.usable_evidence(state, evidence)]
        facts: Marked = {"name": own, "evidence": cited}
        if consent:
            facts["consent"] = inputs.prose(project, consent, "--consent")
        if supersedes:
            facts["supersedes"] = _superseded(state, own, supersedes)
        if state.hypotheses[own].modelled:
            _check_modelled(
                state, own, bool(priority or (supersedes and wanted != Status.REJECTED))
            )
            facts["among"] = state.decided_verdict.state if state.decided_verdict else None
        stated: Attributes = {**attributes, "hypothesis_id": state.hypothesis_labels[own]}
        title = f"{own} is {wanted}"
        pending = hypothesis_event(state, events.MARKED(facts), title, stated)
        return pending._replace(content=grounds.get("rationale", ""))

    written = commit(load_to_write(project), build)
    return written.receipt(f"marks {written.entry.facts['name']}")


def _superseded(state: State, name: str, reference: str) -> str:
    entry = state.find(reference)
    is_about = entry.facts.get("name") == name or name in entry.facts.get("cause", ())
    if entry.record.type != HYPOTHESIS_EVENT or entry.event is Event.STATED or not is_about:
        own = [mark.entry.label for mark in state.marks.get(name, ())]
        raise unknown(f"status of {name}", reference, own)
    return entry.label


def _check_modelled(state: State, name: str, allowed: bool) -> None:
    """A final status is left for the transition table to refuse."""
    if not allowed and hypothesis_statuses(state)[name].status not in (
        Status.REJECTED,
        Status.ACCEPTED,
    ):
        raise Refused(
            f"the solver sets the status of {name}. Observe a check that refutes it, or reject it"
            " by preference, which qualifies the verdict.",
            code="modelled",
            remedy=call("mark", name, "rejected", priority="PRIORITY", rationale=BLANK),
        )
