"""How each record changes the state."""

from collections.abc import Callable, Sequence

from ruleout.case.entries import EVENT_VERSION, Entry, Stored
from ruleout.case.facts import Change, Evidence, Mark, Model, Verdict
from ruleout.case.standings import candidates, standing_of, survivors
from ruleout.case.state import State
from ruleout.case.vocabulary import EDITION, Phase, Status
from ruleout.errors import Unavailable

_RESUMING = ("modelled", "skipped", "assumed", "stated", "marked")


def replay(case: str, records: Sequence[Stored], edition: int | None = None) -> State:
    """Fold the records into a state, by the given edition or else by the case's own."""
    state = State(case, edition)
    for record in records:
        apply(state, record)
    if edition is None and state.edition != EDITION:
        # What led up to an older acceptance must read as it did then, too.
        return replay(case, records, state.edition)
    return state


def apply(state: State, record: Stored) -> Entry:
    try:
        entry = _read(state, record)
        _HANDLERS.get(entry.event, _nothing)(state, entry)
        _note_verdict(state, entry)
    except (AttributeError, KeyError, TypeError, ValueError):
        # Only a record that was tampered with gets here. The audit reports it, under TC30.
        entry = Entry(record, {"event": "other", "label": state.next_label("N")}, native=False)
        state.unreadable.append(entry.label)
    if "supersedes" in entry.facts:
        state.superseded[entry.facts["supersedes"]] = entry
    state.add(entry)
    if state.decision not in (None, entry) and _reopens(state, entry):
        state.reopen()
        state.reopenings.append(entry)
    return entry


def _read(state: State, record: Stored) -> Entry:
    own = record.attributes.get("ruleout") if isinstance(record.attributes, dict) else None
    if own is None:
        from ruleout.case.raw import translate

        return Entry(record, translate(state, record), native=False)
    if own["v"] > EVENT_VERSION:
        raise Unavailable(
            f"case {state.case} has a record of version {own['v']}, and this ruleout reads"
            f" version {EVENT_VERSION}. Upgrade ruleout."
        )
    return Entry(record, record.attributes | own, native=True)


def _reopens(state: State, entry: Entry) -> bool:
    assert state.decision
    if not state.stands(state.decision.label):
        return True
    if state.phase is not Phase.ACCEPTED:
        return entry.event in _RESUMING or (entry.event == "observed" and "check" in entry.facts)
    # A native record notes the conditions that it broke, so that replay needs no rule.
    if entry.native:
        return "reopens" in entry.facts
    return state.decision.native and candidates(state, state.cause) != [state.cause]


def _note_verdict(state: State, entry: Entry) -> None:
    if entry.native and "solved" in entry.facts:
        state.verdict = Verdict(entry, entry.facts["solved"])
        if state.verdict.decided:
            state.decided_verdict = state.verdict


def _nothing(state: State, entry: Entry) -> None:
    pass


def _observed(state: State, entry: Entry) -> None:
    after_fix = state.phase is Phase.ACCEPTED and any(
        change.done and change.kind == "fix" and change.entry.position > state.decision.position
        for change in state.changes
        if state.decision and state.stands(change.entry.label)
    )
    state.evidence[entry.label] = Evidence(entry, state.model, after_fix=after_fix)


def _modelled(state: State, entry: Entry) -> None:
    model = Model(entry)
    for name, spec in model.hypotheses.items():
        _name(state, state.hypothesis_labels, name, spec["label"])
    for name, spec in model.assumptions.items():
        _name(state, state.assumption_labels, name, spec["label"])
    state.models.append(model)


def _name(state: State, labels: dict[str, str], name: str, label: str) -> None:
    state.reserve(labels.setdefault(name, label))


def _hypothesis_of(state: State, entry: Entry) -> str:
    name: str = entry.facts["name"]
    _name(state, state.hypothesis_labels, name, entry.facts.get("own_label", entry.label))
    return name


def _assumed(state: State, entry: Entry) -> None:
    _name(state, state.assumption_labels, entry.facts["name"], entry.label)


def _stated(state: State, entry: Entry) -> None:
    state.statements.setdefault(_hypothesis_of(state, entry), []).append(entry)


def _marked(state: State, entry: Entry) -> None:
    name = _hypothesis_of(state, entry)
    wanted = "accepted" if entry.event == "accepted" else entry.facts.get("new_status")
    status = next((known for known in Status if known == wanted), None)
    before = standing_of(state, name, without=entry.facts.get("supersedes")).status
    mark = Mark(entry, name, status, before, tuple(entry.facts["evidence"]))
    state.marks.setdefault(name, []).append(mark)


def _reviewed(state: State, entry: Entry) -> None:
    if entry.facts.get("equivalence"):
        state.compared[entry.label] = set(survivors(state))


def _changed(state: State, entry: Entry) -> None:
    facts = entry.facts
    state.changes.append(
        Change(
            entry,
            facts["done"],
            facts["outside"],
            facts["kind"],
            tuple(facts["evidence"]),
            tuple(facts["affects"]),
            facts.get("leave"),
        )
    )


def _tainted(state: State, entry: Entry) -> None:
    """Later taints first, because withdrawing a taint restores what it withdrew."""
    tainted: dict[str, Entry] = {}
    for taint in reversed([*state.of("tainted"), entry]):
        if taint.label not in tainted:
            tainted |= dict.fromkeys(taint.facts["targets"], taint)
    for evidence in state.evidence.values():
        fallen = [label for label in evidence.flags.get("rests_on", ()) if label in tainted]
        if fallen:
            tainted.setdefault(evidence.label, tainted[fallen[0]])
    state.tainted = tainted


def _accepted(state: State, entry: Entry) -> None:
    cause = tuple(entry.facts["cause"])
    if not entry.native:
        # Another client accepts each of several causes in a record of its own.
        if cause[0] not in state.cause:
            _marked(state, entry)
        cause = tuple(dict.fromkeys((*state.cause, *cause)))
    state.phase, state.decision, state.cause = Phase.ACCEPTED, entry, cause


def _closed(state: State, entry: Entry) -> None:
    state.phase, state.decision, state.cause = Phase(entry.facts["as"]), entry, ()


_HANDLERS: dict[str, Callable[[State, Entry], None]] = {
    "observed": _observed,
    "modelled": _modelled,
    "skipped": _modelled,
    "assumed": _assumed,
    "stated": _stated,
    "marked": _marked,
    "reviewed": _reviewed,
    "changed": _changed,
    "tainted": _tainted,
    "accepted": _accepted,
    "closed": _closed,
}
