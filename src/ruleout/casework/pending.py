"""A case record before it is written, with its links and the protocol's attributes."""

from typing import Any, NamedTuple

from ruleout.case import schema
from ruleout.case.entries import EVENT_VERSION, Entry, compose
from ruleout.case.readings import confirmations
from ruleout.case.state import State
from ruleout.case.vocabulary import Phase
from ruleout.ledger import Draft

Json = dict[str, Any]


class Pending(NamedTuple):
    """A record that an operation wants written. `attributes` are the protocol's own."""

    type: str
    event: str
    label: str
    title: str
    facts: Json
    content: str = ""
    details: Json | None = None
    attributes: Json | None = None
    links: Json | None = None

    def noting(self, **facts: Any) -> "Pending":
        return self._replace(facts=self.facts | facts)

    def draft(self, case: str) -> Draft:
        own = {"v": EVENT_VERSION, "event": self.event, "label": self.label} | self.facts
        text = compose(case, self.label, self.details or {}, self.content)
        links = {name: value for name, value in (self.links or {}).items() if value}
        attributes = (self.attributes or {}) | {"ruleout": own}
        return Draft(self.type, case, self.title, text, attributes, links)


def report_version(state: State, event: str, title: str, step: str, facts: Json) -> Pending:
    previous = state.last_of_type.get(schema.REPORT)
    version = 1 + sum(entry.record.type == schema.REPORT for entry in state.entries)
    severity = state.opening.facts.get("severity", "normal")
    return Pending(
        schema.REPORT,
        event,
        state.next_label("R"),
        title,
        facts,
        attributes={"version": version, "step": step, "severity": severity},
        links={"prevReport": previous and previous.hash},
    )


def hypothesis_event(
    state: State, event: str, label: str, title: str, facts: Json, attributes: Json
) -> Pending:
    """`facts` may hold `evidence` and `supersedes`, by label; they become links too."""
    kind = schema.HYPOTHESIS_EVENT
    previous = state.last_of_type.get(kind) or _first_report(state)
    superseded = state.by_label.get(facts.get("supersedes", ""))
    sequence = 1 + sum(entry.record.type == kind for entry in state.entries)
    links = {
        "prevHyp": previous and previous.hash,
        "citedEvidence": [state.by_label[label].hash for label in facts.get("evidence", ())],
        "supersedes": superseded and superseded.hash,
    }
    attributes = {"hypothesis_id": "H0", "event_seq": sequence} | attributes
    return Pending(kind, event, label, title, facts, attributes=attributes, links=links)


def _first_report(state: State) -> Entry | None:
    return next(iter(state.of("opened")), None)


def model_change(state: State, event: str, title: str, facts: Json, attributes: Json) -> Pending:
    label = state.next_label("M")
    previous = state.last_of_type.get(schema.MODEL_CHANGE) or _first_report(state)
    parent = state.last_of_type.get(schema.HYPOTHESIS_EVENT)
    return Pending(
        schema.MODEL_CHANGE,
        event,
        label,
        title,
        facts,
        attributes={"model_id": label, "step": "7" if state.models else "1"} | attributes,
        links={"prevModel": previous and previous.hash, "parentHypEvent": parent and parent.hash},
    )


def report_step(state: State) -> str:
    if state.phase is not Phase.OPEN:
        return "8"
    if state.models:
        return "7" if len(state.models) > 1 else "4"
    return "0b" if confirmations(state) else "0"
