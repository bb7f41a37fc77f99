"""The case as it unfolded: what each record did to the hypotheses."""

from collections.abc import Iterator

from ruleout.case.entries import Entry
from ruleout.case.facts import HypothesisStatus
from ruleout.case.hypothesis_status import candidates, hypothesis_statuses
from ruleout.case.payloads import Event
from ruleout.case.replay import apply
from ruleout.case.state import State
from ruleout.case.vocabulary import Phase, Status
from ruleout.quick_typing import NamedTuple

# These can change a hypothesis's status with no word from the solver.
_MOVING = {
    *(Event.TRIED, Event.ACCOUNTED, Event.SET_ASIDE, Event.MODELLED, Event.STATED, Event.MARKED),
    *(Event.TAINTED, Event.MERGED, Event.ACCEPTED, Event.CLOSED),
}


class Move(NamedTuple):
    name: str
    before: Status | None  # None when it is new
    after: Status
    why: str


class Moment(NamedTuple):
    entry: Entry
    moves: list[Move]
    candidates: int
    phase: Phase


def moves(before: dict[str, HypothesisStatus], after: dict[str, HypothesisStatus]) -> list[Move]:
    return [
        Move(name, before[name].status if name in before else None, now.status, now.why)
        for name, now in after.items()
        if name not in before or before[name].status is not now.status
    ]


def timeline(final: State) -> Iterator[Moment]:
    state = State(final.case, final.edition)
    before: dict[str, HypothesisStatus] = {}
    count = 0
    for entry in final.entries:
        phase = state.phase
        apply(state, entry.record)
        moved: list[Move] = []
        moving = entry.event in _MOVING or "solved" in entry.facts
        if moving or "supersedes" in entry.facts or state.phase is not phase:
            moved, before = moves(before, hypothesis_statuses(state)), hypothesis_statuses(state)
            count = len(candidates(state, state.cause))
        yield Moment(entry, moved, count, state.phase)
