"""What of a record may leave this machine, and what of it can be erased.

A detail is private unless it is listed here as public. Private details and captured output go
after the text's public line, so a bundle can leave them out. Prose among the facts moves into the
public line, so `redact` can erase it. In its place the attributes keep what the gate asks of it.
"""

import json
import os
from collections.abc import Callable, Mapping
from typing import Any

from ruleout.case.entries import IN_THE_TEXT, OWN, speaks_of_a_dead_target
from ruleout.case.facts import is_whole_chain, likeness
from ruleout.case.payloads import Event
from ruleout.case.vocabulary import PRIORITIES
from ruleout.ledger.records import Json
from ruleout.quick_typing import NamedTuple

PUBLIC_DETAILS = {
    # What the user typed.
    *("where", "when", "who", "not", "compliance", "gap", "doubts", "next", "would_check"),
    *("may_miss", "alternative", "equivalence", "classes", "rest", "command", "folder", "file"),
    *("read_by", "extract", "setup", "without_edits_since", "checkout", "timeout", "asked"),
    *("typed", "exports", "junit", "suite"),
    # The model, and what a solver said of it.
    *("commands", "alloy", "solver", "result", "summary", "details", "warnings", "as_expected"),
    # Readings.
    *("seconds", "commit", "length", "truncated", "could_be_ok", "ran", "values", "reading"),
    # The change, and the commits, values or places that a search names.
    *("patch", "shrunk", "revert", "env", "unset", "args", "do", "undo", "culprit", "before"),
    *("keep", "hunks", "same_tests", "value_setup", "last_value", "in_file", "line_numbers"),
    *("file_digest", "labels", "subject", "diff"),
}
_PUBLIC_CONTENT = {
    *(Event.OPENED, Event.SCOPED, Event.KINDS, Event.NOTED, Event.SET_ASIDE, Event.SEARCHED),
    *(Event.MODELLED, Event.PROPOSED, Event.SKIPPED, Event.ASSUMED, Event.STATED, Event.MARKED),
    *(Event.REVIEWED, Event.CHANGED, Event.TAINTED, Event.WAIVED, Event.ACCEPTED, Event.CLOSED),
    *(Event.MERGED, Event.REDACTED),
}
_PRIVATE_FACTS = ("products",)  # the names of untracked files
# These may quote the output. That there is one is public.
_REASONS = ("doubt", "problem")
_NO_REASON = "the reason is withheld with the output."


class Parts(NamedTuple):
    public: str  # one line
    rest: str
    is_private: bool  # whether the rest is


def parts_of(
    event: Event, facts: Mapping[str, Any], details: Mapping[str, Any], content: str, own: Json
) -> Parts:
    """`own` is what the public line holds beside the details. It has a salt in a new record."""
    is_of_lines = facts.get("search", {}).get("kind") == "lines"
    allowed = PUBLIC_DETAILS - {"labels"} if is_of_lines else PUBLIC_DETAILS
    private = {key: value for key, value in details.items() if value and key not in allowed}
    public = {key: value for key, value in details.items() if key not in private}
    is_typed = event in _PUBLIC_CONTENT or details.get("typed")
    # Nothing, or a bare zero, is a reading, and one that the gate asks for.
    shows = is_typed or not content.strip().strip("0")
    hidden = {key: facts[key] for key in _PRIVATE_FACTS if facts.get(key)}
    if shows and not (private or hidden):
        return Parts(_line(public | {OWN: own}), content, is_private=False)
    output = ("" if shows else content) + private.get("stderr", "")
    own = own | {"withheld": len(output.encode(errors="replace"))}
    if shows and (content.strip() or not output):
        own["content"] = content
    public |= {key: _NO_REASON for key in _REASONS if key in private}
    rest = _line(private | {OWN: {"salt": salt(), "facts": hidden}})
    return Parts(_line(public | {OWN: own}), f"{rest}\n{content}", is_private=True)


def salt() -> str:
    return os.urandom(16).hex()


def _line(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)


def _chain(chain: str) -> str:
    steps = " -> ".join([IN_THE_TEXT] * (4 if is_whole_chain(chain) else 1))
    return f"{steps} (the target is down)" if speaks_of_a_dead_target(chain) else steps


def _method(method: str) -> str:
    if method.startswith("impossible:"):
        return f"impossible: {IN_THE_TEXT}"
    return method if method == "exact-local" else IN_THE_TEXT


def _replayed(row: Json) -> Json:
    other = "" if row["replay"] == row["production"] else ", and another"
    return row | {"replay": IN_THE_TEXT, "production": IN_THE_TEXT + other}


def _each(change: Callable[[Any], Any]) -> Callable[[Json], Json]:
    return lambda table: {name: change(value) for name, value in table.items()}


def _marks(facts: Mapping[str, Any]) -> Json:
    return {key: _PROSE[key](v) if v and key in _PROSE else v for key, v in facts.items()}


# Each fact that holds prose, with what stands in for it.
_PROSE: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(
        ("claim", "observable", "consent", "rationale", "acknowledgement", "verdict"),
        lambda _: IN_THE_TEXT,
    ),
    "last_written": lambda _: IN_THE_TEXT,
    "chain": _chain,
    "falsifier": lambda said: f"{IN_THE_TEXT} #{likeness(said)}",
    "priority": lambda said: said if said in PRIORITIES else IN_THE_TEXT,
    "computation_method": _method,
    "baseline": _each(lambda said: said if said == "same" else IN_THE_TEXT),
    "replay": _each(_replayed),
    "hypotheses": _each(_marks),
    "assumptions": _each(_marks),
}


def for_attributes(facts: Mapping[str, Any]) -> tuple[Json, Json]:
    """The facts as the attributes hold them, and the prose that was taken out."""
    marked = _marks(facts)
    kept = {key: v for key, v in marked.items() if not (v and key in _PRIVATE_FACTS)}
    return kept, _taken(facts, marked)


def _taken(facts: Mapping[str, Any], marked: Json) -> Json:
    return {
        key: _taken(value, marked[key]) if isinstance(value, dict) else value
        for key, value in facts.items()
        if value != marked[key]
    }
