"""How another copy of a case stands to this one.

Two people who go on from one commit both write an E3. A merge appends a *copy* of each of the other
side's records, under the next free label, and the copy names the hash of its original. So two
histories can hold the same records in another order and under other labels, and are compared by
those first hashes. A record passes for a copy only if it says what its original says.
"""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

from ruleout.case.entries import Entry, Stored, identity
from ruleout.case.payloads import Event
from ruleout.case.replay import replay
from ruleout.case.state import State

# Any other fact may cite records. These hold the user's words, where `S3` is no label.
_WORDS = {
    *("affects", "assumptions", "baseline", "chain", "check", "check_order", "checks", "claim"),
    *("falsifier", "file", "hypotheses", "last_written", "name", "origin", "outcome", "paths"),
    *("products", "rationale", "reason", "shown", "source", "tests", "usual"),
}
# The facts that name hypotheses or assumptions, as values or as keys.
_NAMING = {"cause", "for", "includes", "name", "negates", "subjects", "switches"}
# What follows from a record's place in a history, and so is worked out again for a copy.
PLACED = {
    *("copied", "event_seq", "hypothesis_id", "label", "reopens", "ruleout", "solved"),
    *("solver_result", "under", "unseen", "v", "version"),
}


class Translation:
    """What the other copy's labels, hashes and names are in this one."""

    def __init__(self, ours: State, theirs: State):
        self.references: dict[str, str] = {}
        self.names: dict[str, str] = {}
        held = {identity(entry.record): entry for entry in ours.entries}
        found = ((entry, held.get(identity(entry.record))) for entry in theirs.entries)
        self.shared = [(their, our) for their, our in found if our]
        for their, our in self.shared:
            self.pair(their, our)

    def pair(self, their: Entry, our: Entry) -> None:
        self.references |= {their.label: our.label, their.hash: our.hash}
        if "name" in their.facts and "name" in our.facts:
            self.names[their.facts["name"]] = our.facts["name"]
        for name in (*their.facts.get("hypotheses", ()), *their.facts.get("assumptions", ())):
            self.names.setdefault(name, name)

    def of(self, facts: Mapping[str, Any]) -> dict[str, Any]:
        return {key: self._value(key, value) for key, value in facts.items()}

    def _value(self, key: str, value: Any) -> Any:
        if key in _NAMING and isinstance(value, dict):
            return {self.names.get(name, name): inner for name, inner in value.items()}
        if key in _NAMING and isinstance(value, str) and value in self.names:
            return self.names[value]
        if isinstance(value, list):
            return [self._value(key, each) for each in value]
        if key in _WORDS:
            return value
        if isinstance(value, dict):
            return self.of(value)
        return self.references.get(value, value) if isinstance(value, str) else value


def runs_before(state: State, entry: Entry) -> str:
    """The part of an experiment's sequence that an earlier record of its pool had already."""
    earlier = state.by_label[entry.facts["rests_on"][-1]].facts.get("experiment")
    same_pool = earlier and earlier["pool"] == entry.facts["experiment"]["pool"]
    return earlier["sequence"] if earlier and same_pool else ""


def own_runs(state: State, entry: Entry) -> str:
    return entry.facts["experiment"]["sequence"].removeprefix(runs_before(state, entry))


def _statement(state: State, entry: Entry) -> dict[str, Any]:
    """What a record states, wherever it stands."""
    facts: dict[str, Any] = {key: v for key, v in entry.stored.items() if key not in PLACED}
    for part in facts.keys() & {"hypotheses", "assumptions"}:
        facts[part] = {name: spec | {"label": None} for name, spec in facts[part].items()}
    if "experiment" in facts:
        pooled = dict.fromkeys(("result", "mutes", "unchecked")) | {
            "sequence": own_runs(state, entry)
        }
        facts |= {"experiment": facts["experiment"] | pooled, "doubtful": None, "findings": None}
        facts["rests_on"] = facts["rests_on"][:1]
    return facts


def body_of(record: Stored) -> str | None:
    """Its text, less the first line, which only makes that unique."""
    return record.text and record.text.partition("\n")[2]


class Relation(Enum):
    AHEAD = auto()  # this copy holds all that the other does
    BEHIND = auto()  # the other holds all that this one does, and more
    DIVERGED = auto()
    UNRELATED = auto()  # they were opened apart, or one was tampered with


class Comparison(NamedTuple):
    relation: Relation
    fork: int  # how many records they start with alike
    only_ours: int = 0
    only_theirs: int = 0


def compare(case: str, ours: Sequence[Stored], theirs: Sequence[Stored]) -> Comparison:
    pairs = enumerate(zip(ours, theirs, strict=False))
    differing = (at for at, (a, b) in pairs if a.record_sha256 != b.record_sha256)
    fork = next(differing, min(len(ours), len(theirs)))
    if fork == len(theirs):
        return Comparison(Relation.AHEAD, fork, only_ours=len(ours) - fork)
    if fork == len(ours):
        return Comparison(Relation.BEHIND, fork, only_theirs=len(theirs) - fork)
    if not fork:
        return Comparison(Relation.UNRELATED, fork)
    here, there = replay(case, ours), replay(case, theirs)
    translation = Translation(here, there)
    later = translation.shared[fork:]
    if not all(_is_copy(translation, there, their, here, our) for their, our in later):
        return Comparison(Relation.UNRELATED, fork)
    both = {identity(their.record) for their, _ in later}
    only_ours, only_theirs = (
        sum(
            e.event is not Event.MERGED and identity(e.record) not in both for e in s.entries[fork:]
        )
        for s in (here, there)
    )
    if only_theirs:
        relation = Relation.DIVERGED if only_ours else Relation.BEHIND
    elif only_ours:
        relation = Relation.AHEAD
    else:
        # Each side merged the other. Both must pick the same history, or they would swap for ever.
        relation = Relation.AHEAD if _merges(here) > _merges(there) else Relation.BEHIND
    return Comparison(relation, fork, only_ours, only_theirs)


def _is_copy(translation: Translation, there: State, their: Entry, here: State, our: Entry) -> bool:
    if their.hash == our.hash:  # past the fork, so a record was taken out or moved
        return False
    bodies = {body_of(e.record) for e in (their, our) if e.withheld is None} - {None}
    try:
        return len(bodies) < 2 and translation.of(_statement(there, their)) == _statement(here, our)
    except (LookupError, TypeError):
        return False


def _merges(state: State) -> tuple[int, list[str]]:
    hashes = [entry.hash for entry in state.of(Event.MERGED)]
    return len(hashes), hashes
