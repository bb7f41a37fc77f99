"""A case's state: a fold over its records in ledger order, with no solver, rule or clock."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, TypeVar

from ruleout.case.entries import Entry
from ruleout.case.facts import (
    Assumption,
    Cause,
    Change,
    Evidence,
    Hypothesis,
    Mark,
    Model,
    Verdict,
    likeness,
)
from ruleout.case.payloads import Event
from ruleout.case.vocabulary import EDITION, Phase, Proof
from ruleout.errors import BadInput
from ruleout.text import unknown

T = TypeVar("T")
_STATEMENT_FIELDS = ("chain", "negates", "falsifier", "observable", "unobservable", "liveness")


def derived(function: Callable[["State"], T]) -> Callable[["State"], T]:
    """Keep a function of the state until the next record is applied."""

    @wraps(function)
    def remembering(state: "State") -> T:
        if function not in state.memo:
            state.memo[function] = function(state)
        value: T = state.memo[function]
        return value

    return remembering


class State:
    """Everything on record, withdrawn or not. `stands` tells which is which."""

    def __init__(self, case: str, edition: int | None = None):
        self.case = case
        self._edition = edition
        self.phase = Phase.OPEN
        self.decision: Entry | None = None  # the acceptance or the close that is in force
        self.cause: Cause = ()  # the accepted one
        self.reopenings: list[Entry] = []
        self.entries: list[Entry] = []
        self.by_label: dict[str, Entry] = {}
        self.by_hash: dict[str, Entry] = {}
        self.last_of_type: dict[str, Entry] = {}
        self.unreadable: list[str] = []
        self.evidence: dict[str, Evidence] = {}
        self.models: list[Model] = []
        self.verdict: Verdict | None = None
        self.decided_verdict: Verdict | None = None  # the last one that statuses can follow
        self.hypothesis_labels: dict[str, str] = {}
        self.assumption_labels: dict[str, str] = {}
        self.statements: dict[str, list[Entry]] = {}
        self.marks: dict[str, list[Mark]] = {}
        self.changes: list[Change] = []
        self.compared: dict[str, set[str]] = {}  # who survived at each equivalence review
        self.tainted: dict[str, Entry] = {}  # each withdrawn label, and the taint
        self.superseded: dict[str, Entry] = {}
        self.memo: dict[object, Any] = {}
        self._events: dict[Event, list[Entry]] = {}
        self._reserved: set[str] = set()
        self._highest: dict[str, int] = {}

    @property
    def edition(self) -> int:
        """The edition of the gate in force: the one that accepted the case, else the current one.

        To make a rule or a status stricter for new acceptances only, test `state.edition >= 2`.
        A state that was made with an edition keeps that one throughout.
        """
        if self._edition is not None:
            return self._edition
        if self.phase is Phase.ACCEPTED and self.decision:
            return self.decision.facts.get("edition", 1)
        return EDITION

    @property
    def accepted_by(self) -> list[Proof]:
        """The proofs of the acceptance in force. The first is the one that it is judged by."""
        if self.phase is not Phase.ACCEPTED or not self.decision:
            return []
        return [Proof(name) for name in self.decision.facts.get("proof", [Proof.ELIMINATION])]

    def stands(self, label: str) -> bool:
        """Whether a record still counts: no taint withdrew it, and no later mark superseded it."""
        return label not in self.tainted and label not in self.superseded

    def spread(self, withdrawn: Iterable[str]) -> dict[str, str]:
        """Every label that falls with these, and the one of these that it falls with.

        Evidence falls with what it was derived from. If E5 rests on E3 and E7 on E5, then
        withdrawing E3 gives `{"E3": "E3", "E5": "E3", "E7": "E3"}`.
        """
        fallen = {label: label for label in withdrawn}
        for e in self.evidence.values():
            if roots := [fallen[base] for base in e.flags.get("rests_on", ()) if base in fallen]:
                fallen.setdefault(e.label, roots[0])
        return fallen

    def of(self, event: Event) -> list[Entry]:
        """Every record of one event, withdrawn ones too."""
        return self._events.get(event, [])

    def standing(self, event: Event) -> list[Entry]:
        """The records of one event that still count."""
        return [entry for entry in self.of(event) if self.stands(entry.label)]

    @property
    def model(self) -> Model | None:
        """The diagnosis model in force."""
        found = (m for m in reversed(self.models) if m.diagnoses and self.stands(m.label))
        return next(found, None)

    @property
    def standing_models(self) -> list[Model]:
        return [model for model in self.models if self.stands(model.label)]

    @property
    def current_verdict(self) -> Verdict | None:
        """The last verdict, unless it has outlived its model."""
        return self.verdict if self.model else None

    def copy(self) -> "State":
        """One that can take in a record, and leave this as it is."""
        other = State(self.case)
        for name, value in vars(self).items():
            if isinstance(value, dict):
                value = {key: v.copy() if type(v) is list else v for key, v in value.items()}
            setattr(other, name, value.copy() if isinstance(value, list | set) else value)
        other.memo.clear()
        return other

    def reopen(self) -> None:
        self.phase, self.decision, self.cause = Phase.OPEN, None, ()
        self.memo.clear()

    @property
    def opening(self) -> Entry:
        return (self.of(Event.OPENED) or self.entries)[0]

    @property
    def symptom(self) -> str:
        return self.opening.content.strip()

    @property
    def scope(self) -> Entry | None:
        return next(reversed(self.standing(Event.SCOPED)), None)

    @property
    def open_proposal(self) -> Entry | None:
        """A proposal to skip the model that neither a reply nor a model has answered."""
        last = next(reversed(self.standing(Event.PROPOSED)), None)
        return None if last and self.models and self.models[-1].position > last.position else last

    @property
    def kinds(self) -> list[str]:
        """After a merge, a kind that either copy had switched on is on."""
        stated = self.standing(Event.KINDS) or [self.opening]
        unseen = [entry for entry in stated if entry.label in stated[-1].facts.get("unseen", ())]
        lists = (entry.facts.get("kinds", []) for entry in (stated[-1], *unseen[-1:]))
        return list(dict.fromkeys(kind for kinds in lists for kind in kinds))

    def unseen_names(self, entry: Entry) -> set[str]:
        """The hypotheses that a merged record's writer did not know, or knew in another form."""
        unseen = (self.by_label[label].facts for label in entry.facts.get("unseen", ()))
        return {name for f in unseen for name in f.get("hypotheses") or [f.get("name", "")]}

    @property
    @derived
    def hypotheses(self) -> dict[str, Hypothesis]:
        return {name: self.hypothesis(name) for name in self.hypothesis_labels}

    @property
    @derived
    def assumptions(self) -> dict[str, Assumption]:
        found: dict[str, Assumption] = {}
        for entry in self.standing(Event.ASSUMED):
            facts, name = entry.facts, entry.facts["name"]
            old = found.get(name) or Assumption(name, self.assumption_labels[name])
            stated = _picked(entry, ("claim", "kind", "falsifier"))
            cited = (*old.cited, *facts["evidence"])
            found[name] = old._replace(cited=cited, raw=not entry.native, **stated)
        model = self.model
        for name, spec in model.assumptions.items() if model else ():
            found[name] = Assumption(
                name,
                spec["label"],
                spec["claim"],
                spec["kind"],
                spec["check"],
                tuple(spec["holds"]),
            )
        return found

    def hypothesis(self, name: str) -> Hypothesis:
        """What the model says of it, else what was said by hand over what an old model said."""
        found = Hypothesis(name, self.hypothesis_labels[name])
        for entry in self.statements.get(name, ()):
            if "switch" in entry.facts and self.stands(entry.label):
                falsifier = f"the symptom still shows with the change of {name}"
                found = found._replace(
                    switch=entry, falsifier=falsifier, falsifier_at=entry.position
                )
        last = next((m for m in reversed(self.models) if name in m.hypotheses), None)
        model = self.model
        if model and name in model.hypotheses:
            spec = model.hypotheses[name]
            return found._replace(
                modelled=True,
                chain=spec["chain"],
                classes=tuple(spec["classes"]),
                negates=spec["negates"],
                falsifiers=tuple(spec["falsifiers"]),
            )
        if last:
            spec = last.hypotheses[name]
            found = found._replace(chain=spec["chain"], classes=tuple(spec["classes"]))
        for entry in self.statements.get(name, ()):
            if self.stands(entry.label):
                stated = _picked(entry, _STATEMENT_FIELDS)
                if likeness(stated.get("falsifier", found.falsifier)) != likeness(found.falsifier):
                    stated["falsifier_at"] = entry.position
                classes = (*found.classes, *entry.facts.get("classes", ()))
                found = found._replace(classes=classes, **stated)
        return found

    def is_taken(self, label: str) -> bool:
        return label in self._reserved

    def next_label(self, letter: str, skip: int = 0) -> str:
        return f"{letter}{self._highest.get(letter, 0) + 1 + skip}"

    def reserve(self, label: str) -> None:
        self._reserved.add(label)
        letter = label.rstrip("0123456789")
        if 0 < len(label) - len(letter) < 10:
            self._highest[letter] = max(self._highest.get(letter, 0), int(label[len(letter) :]))

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)
        self.by_label[entry.label] = self.by_hash[entry.hash] = entry
        self.last_of_type[entry.record.type] = entry
        self._events.setdefault(entry.event, []).append(entry)
        self.reserve(entry.label)
        self.memo.clear()

    def revision_label(self, own: str) -> str:
        """`H2` for the record that first states it, then `H2.1` and so on."""
        return self.next_label(f"{own}.") if self.is_taken(own) else own

    def name_of(self, reference: str) -> str | None:
        """The hypothesis or assumption that a name or a label stands for."""
        both = self.assumption_labels | self.hypothesis_labels
        if reference in both:
            return reference
        return next((name for name, own in both.items() if own == reference.upper()), None)

    def find(self, reference: str) -> Entry:
        """A record by its label, its name, or a unique prefix of either hash."""
        if entry := self.by_label.get(reference) or self.by_label.get(reference.upper()):
            return entry
        name = self.name_of(reference)
        stated = self.statements.get(name or "") or [
            entry for entry in self.of(Event.ASSUMED) if entry.facts["name"] == name
        ]
        if stated:
            return stated[0]
        if name:
            return next(m.entry for m in self.models[::-1] if name in m.hypotheses | m.assumptions)
        looks = [e for e in self.evidence.values() if e.check == reference]
        if looks:
            return ([e for e in looks if self.stands(e.label)] or looks)[-1].entry
        prefix = reference.lower()
        matches = [
            entry
            for entry in self.entries
            if len(prefix) >= 4
            and (entry.hash.startswith(prefix) or entry.record.text_sha256.startswith(prefix))
        ]
        if len(matches) > 1:
            labels = ", ".join(entry.label for entry in matches[:8])
            raise BadInput(f"{reference} could mean {labels}. Use the label.")
        if not matches:
            raise unknown("record", reference, [*self.by_label, *self.hypothesis_labels])
        return matches[0]


def _picked(entry: Entry, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name, value in entry.facts.items() if name in names}
