"""`list` and `search` as text."""

from ruleout.case.facts import named
from ruleout.ops.cases import OPEN_ONE
from ruleout.ops.finding import Cases, CaseSummary, Matches
from ruleout.text import clip
from ruleout.views.paint import Paint


def _line(summary: CaseSummary, paint: Paint) -> str:
    verdict = paint(summary.verdict, "good" if summary.verdict == "confirmed" else "")
    if summary.cause:
        verdict = f"{named(summary.cause)} ({verdict})"
    name = paint(clip(summary.case, 64), "bold")
    fix = f"\n  {summary.fix}" if summary.fix else ""
    return f"{name}  {summary.updated_at[:10]}  {verdict}: {clip(summary.symptom, 100)}{fix}"


def list_cases(result: Cases, paint: Paint) -> str:
    lines = [f"{'*' if s.current else ' '} {_line(s, paint)}" for s in result.cases]
    return "\n".join(lines) or f"There are no cases.\nnext: {OPEN_ONE}"


def search(result: Matches, paint: Paint) -> str:
    lines = []
    for match in result.matches:
        lines.append(_line(match.summary, paint))
        lines += [f"  cause: {clip(chain, 200)}" for chain in match.summary.chains]
        lines += [f"  {hit.id}: {hit.excerpt}" for hit in match.hits]
    return "\n".join(lines) or "No case matches."
