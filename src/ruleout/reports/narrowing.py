"""The chart of the field narrowing: a column for each step, and a lane for each hypothesis."""

from math import ceil
from typing import NamedTuple

from ruleout.case.events import headline
from ruleout.case.payloads import Event
from ruleout.case.timeline import Moment
from ruleout.case.vocabulary import Phase, Status
from ruleout.reports.dossier import Dossier
from ruleout.reports.particulars import effect

_MOST_COLUMNS = 30
_MOST_LANES = 14


class Column(NamedTuple):
    label: str
    at: float  # its centre, in percent of the width, so that the text need not shrink with it
    candidates: int
    marks: list[str]  # taint, change
    accepted: bool
    story: str


class Stretch(NamedTuple):
    """A hypothesis keeps one status from `start` to `end`."""

    status: Status
    start: float
    end: float
    label: str  # the record that began it
    revived: bool


class Lane(NamedTuple):
    name: str
    stretches: list[Stretch]


class Narrowing(NamedTuple):
    columns: list[Column]
    lanes: list[Lane]
    hidden_lanes: int
    per_column: int  # above 1, each column stands for that many steps
    turns: list[Moment]  # the taints, changes and revivals


def mark_of(moment: Moment) -> str | None:
    entry = moment.entry
    if entry.event is Event.TAINTED:
        return "taint"
    return "change" if entry.event is Event.CHANGED and entry.facts["done"] else None


def narrowing(case: Dossier) -> Narrowing | None:
    moments = [
        m
        for m in case.moments
        if m.moves or mark_of(m) or "solved" in m.entry.facts or m.entry.event is Event.CLOSED
    ]
    if not case.state.hypotheses or not moments:
        return None
    size = ceil(len(moments) / _MOST_COLUMNS)
    groups = [moments[start : start + size] for start in range(0, len(moments), size)]
    columns = [
        _column(case, group, 100 * (at + 0.5) / len(groups)) for at, group in enumerate(groups)
    ]
    drawn = case.foremost(_MOST_LANES)
    lanes = [lane for lane in _lanes(groups, columns) if lane.name in drawn]
    lanes.sort(key=_prominence, reverse=True)
    turns = [m for m in moments if mark_of(m) or any(v.before is Status.REJECTED for v in m.moves)]
    return Narrowing(columns, lanes, len(case.accounts) - len(lanes), size, turns)


def _column(case: Dossier, group: list[Moment], at: float) -> Column:
    last = group[-1]
    marks = list(dict.fromkeys(filter(None, map(mark_of, group))))
    story = ". ".join(filter(None, (headline(case.state, last.entry), effect(last))))
    accepted = last.phase is Phase.ACCEPTED
    return Column(last.entry.label, round(at, 2), last.candidates, marks, accepted, story)


def _lanes(groups: list[list[Moment]], columns: list[Column]) -> list[Lane]:
    lanes: dict[str, list[Stretch]] = {}
    for group, column in zip(groups, columns, strict=True):
        moved = [(move, moment.entry.label) for moment in group for move in moment.moves]
        revived = {move.name for move, _ in moved if move.before is Status.REJECTED}
        for name, (move, label) in {move.name: (move, label) for move, label in moved}.items():
            stretches = lanes.setdefault(name, [])
            if stretches:
                stretches[-1] = stretches[-1]._replace(end=column.at)
            back = name in revived and move.after is not Status.REJECTED
            stretches.append(Stretch(move.after, column.at, 100, label, back))
    return [Lane(name, stretches) for name, stretches in lanes.items()]


def _prominence(lane: Lane) -> tuple[bool, float]:
    """The cause on top, and then the longest lived, so that the lanes form a funnel."""
    last = lane.stretches[-1]
    return last.status is Status.ACCEPTED, last.start if last.status is Status.REJECTED else 100
