"""`log`: the timeline."""

from typing import Annotated, NamedTuple

from ruleout.case.describing import caveat
from ruleout.case.events import headline
from ruleout.case.timeline import Move, timeline
from ruleout.case.vocabulary import Status
from ruleout.casework.cases import load
from ruleout.checkpoints.links import of_case
from ruleout.command.arguments import Arg
from ruleout.command.paint import STATUS_TONES, Paint
from ruleout.errors import BadInput
from ruleout.project import Project, has_store
from ruleout.text import clip, listed


class Event(NamedTuple):
    id: str
    type: str
    created_at: str
    summary: str
    caveat: str
    moved: list[Move]  # derived from the record, not stated by it


class Log(NamedTuple):
    case: str
    events: list[Event]


def log(
    project: Project,
    *,
    last: Annotated[int | None, Arg("Show only the latest entries", metavar="N")] = None,
) -> Log:
    """Show the timeline in ledger order: each record, what it moved, and the checkpoints."""
    if last is not None and last < 1:
        raise BadInput("--last takes a number above 0.")
    case = load(project)
    state = case.state
    events = []
    for entry, moved, *_ in timeline(state):
        said = headline(state, entry), caveat(state, entry), moved
        event = Event(entry.label, entry.record.type, entry.record.created_at, *said)
        events.append((entry.position, event))
    for point in of_case(project, case.id) if has_store(project) else ():
        summary = f"Checkpoint ({point.confidence:g}): {clip(point.task, 160)}"
        fault = f"tainted: {point.taint_reason}" if point.tainted else ""
        event = Event(point.id, "Checkpoint", point.created_at, summary, fault, [])
        events.append((point.position, event))
    ordered = [event for _, event in sorted(events, key=lambda pair: pair[0])]
    return Log(case.id, ordered[-last:] if last else ordered)


def render(result: Log, paint: Paint) -> str:
    width = max(min(len(event.id), 6) for event in result.events)
    lines, day = [], ""
    for event in result.events:
        if event.created_at[:10] != day:
            day = event.created_at[:10]
            lines.append(paint(f"{day} (UTC)", "dim"))
        time, label = paint(event.created_at[11:19], "dim"), paint(event.id.ljust(width), "bold")
        lines.append(f"{time} {label} {event.summary}")
        indent = " " * (10 + width)
        if event.caveat:
            lines.append(indent + paint(clip(event.caveat, 200), "warn"))
        for status in Status:
            names = [move.name for move in event.moved if move.after is status]
            if names and status is not Status.ACCEPTED:
                lines.append(f"{indent}=> {paint(status, STATUS_TONES[status])}: {listed(names)}")
    return "\n".join(lines)
