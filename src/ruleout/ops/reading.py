"""Where a case stands, and what to do next."""

from typing import TYPE_CHECKING, Annotated, NamedTuple

from ruleout.case.describing import caveat, gist
from ruleout.case.facts import Evidence
from ruleout.case.readings import assumption_status, readings
from ruleout.case.standings import statuses
from ruleout.case.state import State
from ruleout.case.vocabulary import Phase
from ruleout.errors import BadInput
from ruleout.ops.cases import Case, load
from ruleout.ops.project import Project
from ruleout.rules.audit import Result, audit
from ruleout.rules.qualifiers import qualifiers
from ruleout.rules.rule import Step
from ruleout.rules.steps import next_steps as ranked_steps
from ruleout.rules.uncertainties import fix_result
from ruleout.rules.verdict import verdict_of

if TYPE_CHECKING:
    from ruleout.diagnosis.planning import Plan

_RECENT_EVIDENCE = 8


class Status(NamedTuple):
    case: str
    state: str
    verdict: str  # confirmed, the qualifiers, or the state
    symptom: str
    severity: str
    kinds: list[str]
    model: str | None  # its label and file
    solver: str | None  # the state of the last verdict
    unlisted: bool | None  # whether "none of these" still fits
    hypotheses: dict[str, str]
    candidates: list[tuple[str, ...]]
    cause: list[str]
    assumptions: dict[str, str]  # holds, false, doubted, tested or untested
    evidence: dict[str, str]  # the latest few
    evidence_count: int
    failing: list[str]
    qualifiers: list[str]
    fix: str | None
    note: str | None  # the latest, or why the case was closed
    next: list[str]
    steps: list[Step]


def status(project: Project) -> Status:
    """Show the whole case in under 1.5 KB: enough to carry on after losing all context."""
    return status_of(load(project))


def status_of(case: Case) -> Status:
    # Nothing is called confirmed on records that were not verified.
    state, inquiry = case.state, case.inquiry(verified=bool(case.state.cause))
    model = state.model or next(reversed(state.standing_models), None)
    verdict = state.current_verdict
    steps = ranked_steps(inquiry, 3)
    closed = state.decision if state.phase in (Phase.MITIGATED, Phase.INCONCLUSIVE) else None
    note = closed or next((n for n in reversed(state.standing("noted")) if n.content), None)
    return Status(
        case.id,
        state.phase,
        verdict_of(inquiry),
        state.symptom,
        state.opening.facts.get("severity", "normal"),
        state.kinds,
        f"{model.label} {model.file or model.result}" if model else None,
        verdict.state if verdict else None,
        verdict.unlisted if verdict else None,
        {name: str(found) for name, found in statuses(state).items()},
        inquiry.candidates,
        list(state.cause),
        {name: assumption_status(state, a) for name, a in state.assumptions.items()},
        {e.label: _brief(state, e) for e in list(state.evidence.values())[-_RECENT_EVIDENCE:]},
        len(state.evidence),
        [c.rule.id for c in audit(inquiry) if c.result is Result.FAIL],
        list(qualifiers(inquiry)),
        fix_result(state),
        note.content if note else None,
        [step.command for step in steps],
        steps,
    )


def _brief(state: State, evidence: Evidence) -> str:
    counts = evidence.after_fix or not caveat(state, evidence.entry)
    return gist(evidence, 60) if counts else "(does not count)"


class NextSteps(NamedTuple):
    case: str
    next: list[str]
    steps: list[Step]
    plan: "Plan | None"


def next_steps(
    project: Project,
    *,
    plan: Annotated[
        bool, "Show the checks ahead as a decision tree, with its expected cost"
    ] = False,
) -> NextSteps:
    """Rank the next steps. Checks go by the bits that they are expected to give, per cost."""
    case = load(project)
    steps = ranked_steps(case.inquiry(), 8)
    tree = None
    if plan:
        from ruleout.ops.verdicts import engine_for, observations

        if case.state.model is None:
            raise BadInput("a plan needs a model with checks.", remedy="ruleout model")
        with engine_for(case.state.model) as engine:
            tree = engine.plan(observations(readings(case.state).strong))
    return NextSteps(case.id, [step.command for step in steps], steps, tree)
