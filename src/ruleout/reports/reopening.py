"""Why a case that was decided is open again, as that stands today."""

from collections.abc import Iterator, Sequence

from ruleout.case.entries import Entry
from ruleout.case.events import headline
from ruleout.case.payloads import Event
from ruleout.case.state import State
from ruleout.gate.audit import Condition, Result
from ruleout.text import clip, listed

_MOST_TAINTS = 3


def why_reopened(state: State, conditions: Sequence[Condition]) -> str:
    """What reopened it, what was withdrawn since, and what keeps it open."""
    return " ".join(f"{said.removesuffix('.')}." for said in _sentences(state, conditions))


def _sentences(state: State, conditions: Sequence[Condition]) -> Iterator[str]:
    entry = state.reopenings[-1]
    undoing = state.tainted.get(entry.label)
    if undoing:
        yield f"{entry.label} had reopened the case, but {undoing.label} withdrew {_what(undoing)}"
    elif entry.event is Event.TAINTED:
        yield f"{entry.label} reopened the case by withdrawing {_what(entry)}"
    else:
        yield f"{entry.label} reopened the case: {headline(state, entry)}"
    taints = state.standing(Event.TAINTED)
    later = [t for t in taints if t.position > entry.position and t is not undoing]
    for taint in later[-_MOST_TAINTS:]:
        yield f"{taint.label} then withdrew {_what(taint)}"
    failing = [c for c in conditions if c.result is Result.FAIL]
    broken = [c for c in failing if c.rule.id in entry.facts.get("reopens", ())]
    if failing:
        yield f"What keeps it open: {(broken or failing)[0].findings[0].message}"
    elif not any(condition.blocks for condition in conditions):
        yield "Every condition is met, so it can be accepted"


def _what(taint: Entry) -> str:
    return f"{listed(taint.facts['targets'])}: {clip(taint.content, 600)}"
