"""The table of events: how each is stored, what it does to the state, and how it reads in a log.

To add an event, declare its name and payload in `payloads`, give it a row here, and write it
from a command: `new_record(state, events.WAIVED({"condition": ..., "subjects": ...}), title)`.
If it can move a hypothesis or resume a closed case, name it in `timeline` or `replay` too.
"""

from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

from ruleout.case import payloads as p
from ruleout.case import schema
from ruleout.case.describing import gist, provenance
from ruleout.case.entries import Entry
from ruleout.case.facts import Change, Evidence, Mark, Model
from ruleout.case.hypothesis_status import status_of, survivors
from ruleout.case.payloads import Event
from ruleout.case.payloads.proofs import Searched, SearchedDetails, SwitchDetails
from ruleout.case.state import State
from ruleout.case.vocabulary import Phase, Status
from ruleout.quick_typing import NamedTuple
from ruleout.text import clip, listed

F = TypeVar("F")
D = TypeVar("D")
T = TypeVar("T")
Fold = Callable[[State, Entry], None]
Headline = Callable[[State, Entry, int], str]
EVENTS: dict[Event, "Row[Any, Any]"] = {}


class Payload(NamedTuple):
    """What a record is about to state."""

    event: Event
    facts: p.Facts
    details: p.Details


class Row(Generic[F, D]):
    """How one event is stored. Call it with its facts and details to get a payload."""

    def __init__(
        self, event: Event, ledger_type: str, letter: str, facts: type[F], details: type[D]
    ):
        self.event = event
        self.ledger_type = ledger_type
        self.letter = letter  # of its label, as in E4
        self.facts = facts
        self.details = details
        self.declared: tuple[type, ...] = (p.Envelope, p.Attributes, facts)
        EVENTS[event] = self

    def __call__(self, facts: F, details: D | None = None) -> Payload:
        return Payload(self.event, cast(p.Facts, facts), cast(p.Details, details or {}))


OPENED = Row(Event.OPENED, schema.REPORT, "R", p.Kinds, p.OpenedDetails)
KINDS = Row(Event.KINDS, schema.REPORT, "R", p.Kinds, p.Nothing)
NOTED = Row(Event.NOTED, schema.REPORT, "R", p.Noted, p.NotedDetails)
CLOSED = Row(Event.CLOSED, schema.REPORT, "R", p.Closed, p.Nothing)
SCOPED = Row(Event.SCOPED, schema.HYPOTHESIS_EVENT, "H", p.Scoped, p.ScopedDetails)
OBSERVED = Row(Event.OBSERVED, schema.EVIDENCE, "E", p.Observed, p.ObservedDetails)
TRIED = Row(Event.TRIED, schema.EVIDENCE, "E", p.Tried, p.ExperimentDetails)
ACCOUNTED = Row(Event.ACCOUNTED, schema.EVIDENCE, "E", p.Accounted, p.ObservedDetails)
SET_ASIDE = Row(Event.SET_ASIDE, schema.EVIDENCE, "E", p.SetAside, p.ObservedDetails)
FOLLOWED_UP = Row(Event.FOLLOWED_UP, schema.EVIDENCE, "E", p.FollowedUp, p.ObservedDetails)
SUGGESTED = Row(Event.SUGGESTED, schema.EXCEPTION, "F", p.Nothing, p.ObservedDetails)
SEARCHED = Row(Event.SEARCHED, schema.EXCEPTION, "F", Searched, SearchedDetails)
MODELLED = Row(Event.MODELLED, schema.MODEL_CHANGE, "M", p.Modelled, p.ModelledDetails)
PROPOSED = Row(Event.PROPOSED, schema.EXCEPTION, "P", p.Nothing, p.ProposedDetails)
SKIPPED = Row(Event.SKIPPED, schema.MODEL_CHANGE, "M", p.Skipped, p.Nothing)
ASSUMED = Row(Event.ASSUMED, schema.HYPOTHESIS_EVENT, "A", p.Assumed, p.Nothing)
STATED = Row(Event.STATED, schema.HYPOTHESIS_EVENT, "H", p.Stated, SwitchDetails)
MARKED = Row(Event.MARKED, schema.HYPOTHESIS_EVENT, "S", p.Marked, p.Nothing)
REVIEWED = Row(Event.REVIEWED, schema.HYPOTHESIS_EVENT, "V", p.Reviewed, p.ReviewedDetails)
ACCEPTED = Row(Event.ACCEPTED, schema.HYPOTHESIS_EVENT, "D", p.Accepted, p.Nothing)
CHANGED = Row(Event.CHANGED, schema.CHANGE, "C", p.Changed, p.Nothing)
TAINTED = Row(Event.TAINTED, schema.TAINT, "T", p.Tainted, p.Nothing)
WAIVED = Row(Event.WAIVED, schema.EXCEPTION, "W", p.Waived, p.Nothing)
MERGED = Row(Event.MERGED, schema.EXCEPTION, "J", p.Nothing, p.Nothing)
# The ledger itself writes a redaction, and no command writes the last.
REDACTED = Row(Event.REDACTED, "Redaction", "N", p.Redacted, p.Nothing)
OTHER = Row(Event.OTHER, "", "N", p.Nothing, p.Nothing)

FOLDS: dict[Event, Fold] = {}
_HEADLINES: dict[Event, Headline] = {}


def _register(table: dict[Event, T], *rows: Row[Any, Any]) -> Callable[[T], T]:
    def register(function: T) -> T:
        table.update((row.event, function) for row in rows)
        return function

    return register


# Folds: what a record does to the state, besides being listed in it.


@_register(FOLDS, OBSERVED, FOLLOWED_UP)
def _observed(state: State, entry: Entry) -> None:
    after_fix = state.phase is Phase.ACCEPTED and any(
        change.done and change.kind == "fix" and change.entry.position > state.decision.position
        for change in state.changes
        if state.decision and state.stands(change.entry.label)
    )
    _add_evidence(state, entry, after_fix=after_fix)


@_register(FOLDS, TRIED, ACCOUNTED, SET_ASIDE)
def _tried(state: State, entry: Entry) -> None:
    """A measurement brings what it compares with, so it counts even after a fix."""
    _add_evidence(state, entry, after_fix=False)


def _add_evidence(state: State, entry: Entry, *, after_fix: bool) -> None:
    model = state.model
    if "under" in entry.facts:
        model = next((m for m in state.models if m.label == entry.facts["under"]), None)
    state.evidence[entry.label] = Evidence(entry, model, after_fix=after_fix)


@_register(FOLDS, MODELLED, SKIPPED)
def _modelled(state: State, entry: Entry) -> None:
    model = Model(entry)
    for name, spec in model.hypotheses.items():
        _name(state, state.hypothesis_labels, name, spec["label"])
    for name, assumed in model.assumptions.items():
        _name(state, state.assumption_labels, name, assumed["label"])
    state.models.append(model)


def _name(state: State, labels: dict[str, str], name: str, label: str) -> None:
    state.reserve(labels.setdefault(name, label))


def _hypothesis_of(state: State, entry: Entry) -> str:
    name: str = entry.facts["name"]
    _name(state, state.hypothesis_labels, name, entry.facts.get("own_label", entry.label))
    return name


@_register(FOLDS, ASSUMED)
def _assumed(state: State, entry: Entry) -> None:
    _name(state, state.assumption_labels, entry.facts["name"], entry.label)


@_register(FOLDS, STATED)
def _stated(state: State, entry: Entry) -> None:
    state.statements.setdefault(_hypothesis_of(state, entry), []).append(entry)


@_register(FOLDS, MARKED)
def _marked(state: State, entry: Entry) -> None:
    name = _hypothesis_of(state, entry)
    wanted = "accepted" if entry.event is Event.ACCEPTED else entry.facts.get("new_status")
    status = next((known for known in Status if known == wanted), None)
    before = status_of(state, name, without=entry.facts.get("supersedes")).status
    mark = Mark(entry, name, status, before, tuple(entry.facts["evidence"]))
    state.marks.setdefault(name, []).append(mark)


@_register(FOLDS, REVIEWED)
def _reviewed(state: State, entry: Entry) -> None:
    if entry.facts.get("equivalence"):
        state.compared[entry.label] = set(survivors(state)) - state.unseen_names(entry)


@_register(FOLDS, CHANGED)
def _changed(state: State, entry: Entry) -> None:
    facts = entry.facts
    cited, affects = tuple(facts["evidence"]), tuple(facts["affects"])
    how = facts["done"], facts["outside"], facts["kind"]
    state.changes.append(Change(entry, *how, cited, affects, facts.get("leave")))


@_register(FOLDS, TAINTED)
def _tainted(state: State, entry: Entry) -> None:
    """Work out afresh which records are withdrawn, and by which taint.

    A taint says that a record can no longer be trusted. Nothing is deleted: the record stops
    counting, and so does the evidence that was derived from it. A taint can itself be withdrawn. If
    T1 withdraws E3 and T2 withdraws T1, E3 counts again, which is why later taints are read first.
    """
    tainted: dict[str, Entry] = {}
    for taint in reversed([*state.of(Event.TAINTED), entry]):
        if taint.label not in tainted:
            tainted |= dict.fromkeys(taint.facts["targets"], taint)
    state.tainted = {label: tainted[root] for label, root in state.spread(tainted).items()}


@_register(FOLDS, ACCEPTED)
def _accepted(state: State, entry: Entry) -> None:
    cause = tuple(entry.facts["cause"])
    if not entry.native:
        # Another client accepts each of several causes in a record of its own.
        if cause[0] not in state.cause:
            _marked(state, entry)
        cause = tuple(dict.fromkeys((*state.cause, *cause)))
    state.phase, state.decision, state.cause = Phase.ACCEPTED, entry, cause


@_register(FOLDS, CLOSED)
def _closed(state: State, entry: Entry) -> None:
    state.phase, state.decision, state.cause = Phase(entry.facts["as"]), entry, ()


# Headlines: a record in one line, of about `width` characters. The usual one is title and text.


def headline(state: State, entry: Entry, width: int = 160) -> str:
    if entry.native or entry.event is Event.OBSERVED:
        said = _HEADLINES.get(entry.event, _title_and_text)(state, entry, width)
        origin = entry.facts.get("copied")
        return f"{said} [{clip(origin['label'], 20)} of another copy]" if origin else said
    return clip(f"{entry.record.title or entry.record.type}: {entry.content}", width)


def _said(entry: Entry, width: int) -> str:
    asides = [*entry.details.get("doubts", ()), *entry.details.get("next", ())]
    return clip(entry.content or "; ".join(asides), width)


@_register(_HEADLINES, KINDS, MODELLED, ACCEPTED)
def _title(state: State, entry: Entry, width: int) -> str:
    return entry.record.title


def _title_and_text(state: State, entry: Entry, width: int) -> str:
    said = _said(entry, width)
    return f"{entry.record.title}: {said}" if said else entry.record.title


@_register(_HEADLINES, PROPOSED, ASSUMED, STATED, REVIEWED)
def _title_and_aside(state: State, entry: Entry, width: int) -> str:
    said = _said(entry, width)
    return f"{entry.record.title} ({said})" if said else entry.record.title


@_register(_HEADLINES, OBSERVED, TRIED, ACCOUNTED, SET_ASIDE, FOLLOWED_UP)
def _what_was_seen(state: State, entry: Entry, width: int) -> str:
    e = state.evidence[entry.label]
    about = f"symptom {e.symptom}: " if e.symptom else ""
    about = about or (f"for {e.purpose}: " if e.purpose and not e.check else "")
    return f"{about}{gist(e, width)} ({e.source}, {provenance(e)})"


@_register(_HEADLINES, MARKED)
def _new_status(state: State, entry: Entry, width: int) -> str:
    said = f"{entry.facts['name']} marked {entry.facts['new_status']}"
    grounds = listed(entry.facts["evidence"]) or entry.facts.get("priority", "")
    return f"{said} ({grounds})" if grounds else said


@_register(_HEADLINES, REDACTED)
def _what_was_erased(state: State, entry: Entry, width: int) -> str:
    target = state.by_hash.get(entry.facts["target"])
    reason = clip(entry.content.partition(": ")[2] or entry.content, width)
    return f"Redacted {target.label if target else 'a record'}: {reason}"
