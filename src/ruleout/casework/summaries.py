"""A case in a line, for lists of cases."""

from collections.abc import Sequence
from typing import NamedTuple

from ruleout.casework.cases import Case
from ruleout.errors import Damage, NeedsUpgrade
from ruleout.gate.uncertainties import fix_result
from ruleout.gate.verdict import proofs_of, verdict_of
from ruleout.project import current_case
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


def summary_of(case: Case) -> CaseSummary:
    state = case.state
    return CaseSummary(
        case.id,
        state.phase,
        clip(state.symptom, 300),
        list(state.cause),
        [state.hypotheses[name].chain for name in state.cause],
        verdict_of(case.inquiry(verified=bool(state.cause))),
        len(case.records),
        case.records[-1].created_at,
        case.id == current_case(case.project),
        fix_result(state),
        [str(proof) for proof in proofs_of(case.inquiry())],
        state.decision is None and bool(state.reopenings),
    )


def summary_of_unread(name: str, error: Damage | NeedsUpgrade) -> CaseSummary:
    """A case that cannot be read keeps its place in a list, with the reason for a symptom."""
    state = "damaged" if isinstance(error, Damage) else "needs-upgrade"
    return CaseSummary(name, state, error.message, [], [], state, 0, "", False)
