"""Reading a case's records in order, to arrive at its state."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, cast

from ruleout.case.entries import EVENT_VERSION, Entry, Stored
from ruleout.case.events import EVENTS, FOLDS, OTHER
from ruleout.case.facts import Verdict
from ruleout.case.hypothesis_status import candidates
from ruleout.case.payloads import Event, Facts
from ruleout.case.payloads.parts import unknown_field
from ruleout.case.schema import CORE_TYPES
from ruleout.case.state import State
from ruleout.case.vocabulary import EDITION, Phase
from ruleout.errors import NeedsUpgrade
from ruleout.text import clip

# Only a record that was tampered with raises these. The audit reports it, under TC30.
_MANGLED = (AttributeError, KeyError, TypeError, ValueError)
# Work that reopens a case which was closed without a verdict.
_RESUMING = {
    *(Event.TRIED, Event.ACCOUNTED, Event.SET_ASIDE, Event.MODELLED, Event.SKIPPED),
    *(Event.ASSUMED, Event.STATED, Event.MARKED),
}


def replay(case: str, records: Sequence[Stored], edition: int | None = None) -> State:
    """Fold the records into a state, by the given edition or else by the case's own."""
    state = State(case, edition)
    for record in records:
        apply(state, record)
    if edition is None and state.edition != EDITION:
        # What led up to an older acceptance must read as it did then, too.
        return replay(case, records, state.edition)
    return state


def verdicts(final: State) -> Iterator[tuple[State, Verdict]]:
    """Each verdict on record, with the state as it was then. A timeout claims nothing.

    The state is one object that moves on, so use it before asking for the next.
    """
    state = State(final.case, final.edition)
    for known in final.entries:
        entry = apply(state, known.record)
        if state.verdict and state.verdict.entry is entry and state.verdict.state != "unknown":
            yield state, state.verdict


def apply(state: State, record: Stored) -> Entry:
    try:
        entry = _read(state, record)
        if fold := FOLDS.get(entry.event):
            fold(state, entry)
        _note_verdict(state, entry)
    except _MANGLED:
        facts = {"event": OTHER.event, "label": state.next_label(OTHER.letter)}
        entry = Entry(record, cast(Facts, facts), native=False)
        state.unreadable.append(entry.label)
    if "supersedes" in entry.facts:
        state.superseded[entry.facts["supersedes"]] = entry
    state.add(entry)
    if "copied" in entry.facts:
        # Its writer may not have known that what it rests on was withdrawn.
        fallen = state.spread(state.tainted).items()
        state.tainted = {label: state.tainted[root] for label, root in fallen}
    if state.decision not in (None, entry) and _reopens(state, entry):
        state.reopen()
        state.reopenings.append(entry)
    return entry


def _read(state: State, record: Stored) -> Entry:
    facts = _native_facts(record)
    if facts is None:
        from ruleout.case.raw import translate

        return Entry(record, cast(Facts, translate(state, record)), native=False)
    if (state.entries[0].record if state.entries else record).type in CORE_TYPES:
        _refuse_newer(state.case, facts)
    elif facts["event"] not in EVENTS:
        # This is no case. A chain of checkpoints, say, has events of its own.
        facts["event"] = OTHER.event
    return Entry(record, cast(Facts, facts), native=True)


def check_readable(case: str, records: Sequence[Stored]) -> None:
    """Raise NeedsUpgrade if a newer ruleout wrote one of the records. Damage is passed over."""
    for record in records:
        with suppress(*_MANGLED):
            if facts := _native_facts(record):
                _refuse_newer(case, facts)


def _native_facts(record: Stored) -> dict[str, Any] | None:
    own = record.attributes.get("ruleout") if isinstance(record.attributes, dict) else None
    return None if own is None else record.attributes | own


def _refuse_newer(case: str, facts: dict[str, Any]) -> None:
    if newer := _too_new(facts):
        label = clip(str(facts.get("label", "a record")), 64)
        raise NeedsUpgrade(
            f"a newer ruleout wrote {label} of case {case}: {newer}. Upgrade ruleout to read it."
        )


def _too_new(facts: dict[str, Any]) -> str | None:
    """What in a record is beyond this ruleout, if anything. To ignore it could confirm wrongly."""
    if facts["v"] > EVENT_VERSION:
        return f"it is of version {facts['v']}, and this ruleout reads up to {EVENT_VERSION}"
    row = EVENTS.get(facts["event"])
    if row is None:
        return f"its event {clip(facts['event'], 64)!r} is unknown here"
    if facts.get("edition", 1) > EDITION:
        return f"edition {facts['edition']} of the gate accepted it, and this is edition {EDITION}"
    if field := unknown_field(facts, *row.declared):
        return f"its field {clip(field, 64)!r} is unknown here"
    return None


def _reopens(state: State, entry: Entry) -> bool:
    assert state.decision
    if not state.stands(state.decision.label):
        return True
    if state.phase is not Phase.ACCEPTED:
        observes_a_check = entry.event is Event.OBSERVED and "check" in entry.facts
        is_contested = entry.event is Event.MERGED and "reopens" in entry.facts
        return entry.event in _RESUMING or observes_a_check or is_contested
    # A native record notes the conditions that it broke, so that replay needs no rule.
    if entry.native:
        return "reopens" in entry.facts
    return state.decision.native and candidates(state, state.cause) != [state.cause]


def _note_verdict(state: State, entry: Entry) -> None:
    if entry.native and "solved" in entry.facts:
        state.verdict = Verdict(entry, entry.facts["solved"])
        if state.verdict.decided:
            state.decided_verdict = state.verdict
