"""The page's charts: what a verdict rests on, and how the hypotheses narrowed step by step."""

from collections.abc import Mapping
from math import ceil
from typing import NamedTuple

from ruleout.case.events import headline
from ruleout.case.payloads import Event
from ruleout.case.timeline import Moment
from ruleout.case.vocabulary import Phase, Status
from ruleout.reports.particulars import caption, effect
from ruleout.reports.report_data import ReportData

ROW = 54  # pixels; the style sheet gives a node this height
_MOST_NODES = 12
# For each role, the weightiest first: what its node says, and its kind.
_FINDINGS = {
    "bears out": ("borne out", "cause"),
    "shows": ("seen", "premise"),
    "tests": ("assumption tested", "premise"),
    "rules out": ("ruled out", "rival"),
}
_MOST_COLUMNS = 30
_MOST_LANES = 14
Edge = tuple[int, int, str]  # its start, its end and its kind


class Node(NamedTuple):
    name: str
    says: str
    kind: str
    y: int


class Graph(NamedTuple):
    observations: list[Node]  # of the kinds reopens, spare, unknown and more
    findings: list[Node]  # of the kinds cause, premise, rival and more
    edges: list[Edge]
    last_edges: list[Edge]  # from each finding to the verdict
    height: int


def support_graph(case: ReportData, breaks: Mapping[str, list[str]]) -> Graph | None:
    """Past a dozen nodes a side, those that do least are drawn as one."""
    roles, order = case.roles, list(_FINDINGS)
    if not (roles and case.audit_context.cause):
        return None
    weight = {label: min(order.index(verb) for verb, _ in does) for label, does in roles.items()}
    kept = set(sorted(roles, key=lambda e: (weight[e], not breaks.get(e)))[:_MOST_NODES])
    labels = [label for label in roles if label in kept]
    reached = dict.fromkeys(role for label in labels for role in roles[label])
    chosen = sorted(reached, key=lambda role: order.index(role[0]))[:_MOST_NODES]
    findings = [role for role in reached if role in chosen]
    more_findings = len({role for does in roles.values() for role in does}) - len(findings)

    left = [(e, caption(case.state.evidence[e], 80), _kind(breaks.get(e))) for e in labels]
    if more_observations := len(roles) - len(labels):
        left.append((f"{more_observations:,} more", "observations", "more"))
    right = [(what, *_FINDINGS[verb]) for verb, what in findings]
    if more_findings:
        right.append((f"{more_findings:,} more", "findings", "more"))
    height = ROW * max(len(left), len(right))
    sources, targets = _placed(left, height), _placed(right, height)
    edges = {}
    for label, does in roles.items():
        for role in does:
            source = sources[labels.index(label) if label in kept else -1]
            target = targets[findings.index(role) if role in findings else -1]
            edges[source.y, target.y] = (source.y, target.y, target.kind)
    last_edges = [(node.y, height // 2, node.kind) for node in targets]
    return Graph(sources, targets, list(edges.values()), last_edges, height)


def _kind(broken: list[str] | None) -> str:
    return "unknown" if broken is None else "reopens" if broken else "spare"


def _placed(nodes: list[tuple[str, str, str]], height: int) -> list[Node]:
    top = (height - ROW * len(nodes) + ROW) // 2
    return [Node(*node, top + ROW * at) for at, node in enumerate(nodes)]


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


def narrowing(case: ReportData) -> Narrowing | None:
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


def _column(case: ReportData, group: list[Moment], at: float) -> Column:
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
