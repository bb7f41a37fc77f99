"""One record in full: its fields, its links, and what it did to the hypotheses."""

from collections.abc import Iterator
from typing import Any

from ruleout.case.describing import bookkeeping, gist, says_something
from ruleout.case.entries import Entry
from ruleout.case.facts import Evidence
from ruleout.case.payloads import Event
from ruleout.case.state import State
from ruleout.case.timeline import Moment
from ruleout.case.vocabulary import Status
from ruleout.text import clip, listed

_VALUE_BYTES = 4000
# Every view shows the others in a place of their own.
_UNSHOWN = bookkeeping() | {
    *("command", "stderr", "patch", "values", "evidence", "targets", "target", "supersedes")
}
_LINKS = {
    **dict.fromkeys(("prevReport", "prevHyp", "prevModel"), "follows"),
    "parentHypEvent": "made under",
    "citedEvidence": "cites",
}
_KINDS = {"HypothesisEvent": "Hypothesis", "ModelChange": "Model", "Taint": "Withdrawal"}
_EXCEPTIONS = {
    Event.WAIVED: "Waiver",
    Event.PROPOSED: "Proposal",
    Event.SEARCHED: "Search",
    Event.MERGED: "Merge",
}
_RUNS = {"p": "with the symptom", "a": "clean", "b": "broken"}


def kind_of(entry: Entry) -> str:
    """The record's type, in a word that needs no knowledge of the ledger."""
    return _EXCEPTIONS.get(entry.event) or _KINDS.get(entry.record.type, entry.record.type)


def fields(entry: Entry) -> list[tuple[str, str]]:
    """The protocol's attributes, and whatever else the record states."""
    given = entry.record.attributes if isinstance(entry.record.attributes, dict) else {}
    stated = given
    if entry.native:
        stated = entry.facts | {k: v for k, v in given.items() if k == "event"} | entry.details
        hidden = _UNSHOWN if "event" in given else _UNSHOWN | {"event"}
        stated = {key: value for key, value in stated.items() if key not in hidden}
        if isinstance(runs := stated.get("runs"), str):
            stated["runs"] = [f"{runs.count(x):,} {said}" for x, said in _RUNS.items() if x in runs]
    found = [(key, value) for key, value in stated.items() if says_something(value)]
    if entry.record.writer:
        found.append(("writer", entry.record.writer))
    return [(clip(key, 80), clip(_words(value), _VALUE_BYTES)) for key, value in found]


def _words(value: Any) -> str:
    if isinstance(value, dict):
        alike: dict[str, list[str]] = {}
        for key, entry in value.items():
            alike.setdefault(_words(entry), []).append(key)
        return "; ".join(f"{', '.join(keys)}: {said}" for said, keys in alike.items())
    if isinstance(value, list):
        return listed(map(_words, value), 40)
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)


def caption(evidence: Evidence, width: int = 100) -> str:
    """What was seen, and of what: an output such as `96` says nothing alone."""
    seen = gist(evidence, width)
    return f"{evidence.purpose}: {seen}" if evidence.purpose and not evidence.check else seen


def links(state: State, entry: Entry) -> Iterator[tuple[str, list[Entry | str]]]:
    """Each link's targets. One that lies outside the case stays a hash."""
    for name in entry.record.links:
        # A link with many targets is stored beside a digest of them, which names no record.
        if not name.endswith("Hash") and (hashes := entry.linked(name)):
            yield _LINKS.get(name, name), [state.by_hash.get(sha, sha) for sha in hashes]


def is_derived(moment: Moment, name: str) -> bool:
    """Whether a hypothesis's move follows from the record, which does not itself state it."""
    facts = moment.entry.facts
    return name != facts.get("name") and name not in facts.get("cause", ())


def effect(moment: Moment) -> str:
    """The moves of one moment, grouped by where they led."""
    grouped: dict[str, list[str]] = {}
    for move in moment.moves:
        revived = move.before is Status.REJECTED
        said = "revived" if revived else move.after
        if move.before is None and move.after is not Status.REJECTED:
            said = "stated"
        grouped.setdefault(said, []).append(move.name)
    return "; ".join(f"{said}: {listed(names, 8)}" for said, names in grouped.items())
