"""`list`: all cases."""

from typing import NamedTuple

from ruleout.case.facts import named
from ruleout.casework.cases import OPEN_ONE, known_cases, load
from ruleout.casework.summaries import CaseSummary, summary_of, summary_of_unread
from ruleout.commands.paint import Paint
from ruleout.errors import Damage, NeedsUpgrade
from ruleout.gate.verdict import in_words
from ruleout.project import Project
from ruleout.text import clip


class Cases(NamedTuple):
    cases: list[CaseSummary]


def list_cases(project: Project) -> Cases:
    """List all cases, the latest first. One that only a committed bundle holds is among them."""
    found = []
    for name in known_cases(project):
        try:
            found.append(summary_of(load(project, name)))
        except (Damage, NeedsUpgrade) as error:
            found.append(summary_of_unread(name, error))
    return Cases(sorted(found, key=lambda summary: summary.updated_at, reverse=True))


def summary_line(summary: CaseSummary, paint: Paint) -> str:
    verdict = paint(
        in_words(summary.verdict, summary.proof), "good" if summary.verdict == "confirmed" else ""
    )
    if summary.cause:
        verdict = f"{named(summary.cause)} ({verdict})"
    name = paint(clip(summary.case, 64), "bold")
    fix = f"\n  {summary.fix}" if summary.fix else ""
    return f"{name}  {summary.updated_at[:10]}  {verdict}: {clip(summary.symptom, 100)}{fix}"


def render(result: Cases, paint: Paint) -> str:
    lines = [f"{'*' if s.current else ' '} {summary_line(s, paint)}" for s in result.cases]
    return "\n".join(lines) or f"There are no cases.\nnext: {OPEN_ONE}"
