"""The reply to a write: the new label, what changed, and one next command."""

from ruleout.case.facts import named
from ruleout.case.timeline import Move
from ruleout.case.vocabulary import Phase, Status
from ruleout.casework.writing import Receipt
from ruleout.command.paint import Paint
from ruleout.gate.rule import Step, advice
from ruleout.text import clip, listed


def next_line(step: Step, paint: Paint) -> str:
    return f"{paint('next:', 'bold')} {advice(step)}"


def _heading(move: Move) -> str | None:
    """Under what to list a move. A survivor that merely survived goes unsaid."""
    if move.before in (Status.REJECTED, Status.ACCEPTED) and move.after is not Status.REJECTED:
        return "Back in play" if move.before is Status.REJECTED else "No longer accepted"
    if move.after is Status.REJECTED:
        return "Ruled out"
    if move.after in (Status.WEAKENED, Status.UNDISTINGUISHED):
        return move.after.capitalize()
    return "No longer weakened" if move.before is Status.WEAKENED else None


def receipt(result: Receipt, paint: Paint) -> str:
    return "\n".join([headline(result, paint), *result.notes, next_line(result.steps[0], paint)])


def headline(result: Receipt, paint: Paint) -> str:
    groups: dict[str, list[str]] = {}
    for move in result.moved:
        if heading := _heading(move):
            groups.setdefault(heading, []).append(move.name)
    parts = [f"{heading}: {listed(names, 8)}." for heading, names in groups.items()]
    if result.state == Phase.OPEN and (groups or result.outcome) and not result.solver_result:
        parts.append(_left(result))
    if result.qualifiers is not None:
        # A verdict ends in the report's path, which nothing may follow on its line.
        return "\n".join([paint(result.summary, "warn" if result.qualifiers else "good"), *parts])
    first = f"{paint(result.id, 'bold')} {result.summary}" + ("." if parts else "")
    return " ".join([first, *parts])


def _left(result: Receipt) -> str:
    candidates = result.candidates
    which = f": {clip(named(candidates[0]), 200)}" if len(candidates) == 1 else ""
    if result.surplus and len(candidates) == 1:
        return f"Not told apart: {listed([named(candidates[0]), *result.surplus], 8)}."
    if not result.weakened:
        return f"{len(candidates)} left{which}."
    leading = f"{len(candidates)} in the lead{which}"
    return f"{leading}; {len(result.weakened)} still to test as a further cause."
