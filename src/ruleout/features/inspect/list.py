"""`list`: all cases."""

from collections.abc import Sequence
from typing import NamedTuple

from ruleout.case.facts import named
from ruleout.case.proofs.origins import origin_of
from ruleout.casework.cases import OPEN_ONE, Case, known_cases, load
from ruleout.command.paint import Paint
from ruleout.errors import Damage, NeedsUpgrade
from ruleout.gate.concerns import fix_result
from ruleout.gate.qualifiers import in_words, proofs_of, verdict_of
from ruleout.project import Project, current_case
from ruleout.text import clip


class CaseSummary(NamedTuple):
    case: str
    state: str
    symptom: str
    cause: list[str]
    chains: list[str]
    verdict: str  # confirmed, the qualifiers, or the state
    records: int
    updated_at: str
    current: bool
    fix: str | None = None  # whether the latest one worked
    proof: Sequence[str] = ()
    reopened: bool = False  # it is open, and had been decided
    origin: str | None = None  # the commit or value, where a bisection found the cause


def summary_of(case: Case) -> CaseSummary:
    state = case.state
    origin = origin_of(state, state.cause)
    return CaseSummary(
        case.id,
        state.phase,
        clip(state.symptom, 300),
        list(state.cause),
        [state.hypotheses[name].chain for name in state.cause],
        verdict_of(case.audit_context(verified=bool(state.cause))),
        len(case.records),
        case.records[-1].created_at,
        case.id == current_case(case.project),
        fix_result(state),
        [str(proof) for proof in proofs_of(case.audit_context())],
        state.decision is None and bool(state.reopenings),
        origin.title if origin else None,
    )


def summary_of_unread(name: str, error: Damage | NeedsUpgrade) -> CaseSummary:
    """A case that cannot be read keeps its place in a list, with the reason for a symptom."""
    state = "damaged" if isinstance(error, Damage) else "needs-upgrade"
    return CaseSummary(name, state, error.message, [], [], state, 0, "", False)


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
        verdict = f"{summary.origin or named(summary.cause)} ({verdict})"
    name = paint(clip(summary.case, 64), "bold")
    fix = f"\n  {summary.fix}" if summary.fix else ""
    return f"{name}  {summary.updated_at[:10]}  {verdict}: {clip(summary.symptom, 100)}{fix}"


def render(result: Cases, paint: Paint) -> str:
    lines = [f"{'*' if s.current else ' '} {summary_line(s, paint)}" for s in result.cases]
    return "\n".join(lines) or f"There are no cases.\nnext: {OPEN_ONE}"
