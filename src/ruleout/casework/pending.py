"""A case record before it is written, with its links and the protocol's attributes."""

from collections.abc import Mapping
from typing import cast

from ruleout.case import schema
from ruleout.case.entries import EVENT_VERSION, Entry
from ruleout.case.events import EVENTS, Payload
from ruleout.case.payloads import Attributes, Details, Envelope, Event, Facts
from ruleout.case.readings import confirmations
from ruleout.case.state import State
from ruleout.case.vocabulary import Phase
from ruleout.casework.withholding.disclosure import for_attributes, parts_of, salt
from ruleout.ledger import Draft
from ruleout.ledger.hashes import sha256
from ruleout.quick_typing import NamedTuple


class Pending(NamedTuple):
    """A record that an operation wants written. `attributes` are the protocol's own."""

    event: Event
    facts: Facts
    details: Details
    label: str
    title: str
    content: str = ""
    attributes: Mapping[str, object] = {}
    links: Mapping[str, object] = {}
    text: str | None = None  # of a copy, whose details and content stay byte for byte

    def noting(self, more: Envelope) -> "Pending":
        return self._replace(facts=cast(Facts, {**self.facts, **more}))

    def draft(self, case: str) -> Draft:
        row = EVENTS[self.event]
        own = {"v": EVENT_VERSION, "event": self.event.value, "label": self.label}
        links = {name: value for name, value in self.links.items() if value}
        given, facts, text = dict(self.attributes), dict(self.facts), self.text
        if text is None:
            (given, said), (facts, more) = for_attributes(given), for_attributes(facts)
            # Without a salt, whoever guessed an erased or withheld text could confirm the guess.
            beside: dict[str, object] = {"salt": salt()}
            if said or more:
                facts["prose"], beside["prose"] = True, said | more
            parts = parts_of(self.event, self.facts, self.details, self.content, beside)
            if parts.is_private:
                facts["parts"] = [sha256(parts.public), sha256(parts.rest)]
            text = f"{case} {self.label}\n{parts.public}\n{parts.rest}"
        attributes = given | {"ruleout": own | facts}
        return Draft(row.ledger_type, case, self.title, text, attributes, links)


def new_record(state: State, payload: Payload, title: str, content: str = "") -> Pending:
    """A record with the next label of its event's letter, and no links."""
    return Pending(*payload, state.next_label(EVENTS[payload.event].letter), title, content)


def as_evidence(state: State, made: Pending, source: str, reliability: str) -> Pending:
    """A measurement's record, with the attributes and the link that evidence has."""
    parent = state.last_of_type.get(schema.HYPOTHESIS_EVENT)
    return made._replace(
        attributes={"evidence_id": made.label, "source": source, "reliability": reliability},
        links={"parentHypEvent": parent and parent.hash},
    )


def report_version(state: State, payload: Payload, title: str, content: str = "") -> Pending:
    previous = state.last_of_type.get(schema.REPORT)
    attributes: Attributes = {
        "version": 1 + sum(entry.record.type == schema.REPORT for entry in state.entries),
        "step": "8" if payload.event is Event.CLOSED else _step(state),
        "severity": state.opening.facts.get("severity", "normal"),
    }
    links = {"prevReport": previous and previous.hash}
    return new_record(state, payload, title, content)._replace(attributes=attributes, links=links)


def hypothesis_event(
    state: State, payload: Payload, title: str, attributes: Attributes, label: str | None = None
) -> Pending:
    """The facts may hold `evidence` and `supersedes`, by label; they become links too."""
    kind, facts = schema.HYPOTHESIS_EVENT, payload.facts
    previous = state.last_of_type.get(kind) or _first_report(state)
    superseded = state.by_label.get(facts.get("supersedes", ""))
    sequence = 1 + sum(entry.record.type == kind for entry in state.entries)
    links = {
        "prevHyp": previous and previous.hash,
        "citedEvidence": [state.by_label[cited].hash for cited in facts.get("evidence", ())],
        "supersedes": superseded and superseded.hash,
    }
    made = new_record(state, payload, title)
    stated: Attributes = {"hypothesis_id": "H0", "event_seq": sequence, **attributes}
    return made._replace(label=label or made.label, attributes=stated, links=links)


def _first_report(state: State) -> Entry | None:
    return next(iter(state.of(Event.OPENED)), None)


def model_change(state: State, payload: Payload, title: str, attributes: Attributes) -> Pending:
    made = new_record(state, payload, title)
    previous = state.last_of_type.get(schema.MODEL_CHANGE) or _first_report(state)
    parent = state.last_of_type.get(schema.HYPOTHESIS_EVENT)
    return made._replace(
        attributes={"model_id": made.label, "step": "7" if state.models else "1", **attributes},
        links={"prevModel": previous and previous.hash, "parentHypEvent": parent and parent.hash},
    )


def _step(state: State) -> str:
    if state.phase is not Phase.OPEN:
        return "8"
    if state.models:
        return "7" if len(state.models) > 1 else "4"
    return "0b" if confirmations(state) else "0"
