"""`next`: what to do next."""

from typing import TYPE_CHECKING, Annotated, NamedTuple

from ruleout.calls import call
from ruleout.case.readings import readings
from ruleout.casework.cases import load
from ruleout.command.paint import Paint
from ruleout.errors import BadInput
from ruleout.gate.advice.steps import next_steps as ranked_steps
from ruleout.gate.rule import Step, advice
from ruleout.project import Project

if TYPE_CHECKING:
    from ruleout.diagnosis.planning import Plan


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
    """Rank the next steps. The check that is expected to tell most for its cost comes first."""
    case = load(project)
    steps = ranked_steps(case.audit_context(), 8)
    tree = None
    if plan:
        from ruleout.casework.verdicts import engine_for, observations

        if case.state.model is None:
            raise BadInput("a plan needs a model with checks.", remedy=call("model"))
        with engine_for(case.state.model) as engine:
            tree = engine.plan(observations(readings(case.state).strong))
    return NextSteps(case.id, [step.command for step in steps], steps, tree)


def render(result: NextSteps, paint: Paint) -> str:
    if result.plan:
        from ruleout.command.plans import plan_tree

        return plan_tree(result.plan, paint)
    lines = []
    for rank, step in enumerate(result.steps, 1):
        if step.cost is not None:
            step = step._replace(why=f"{step.why}, cost {step.cost:g}")
        lines.append(f"{paint(f'{rank}.', 'dim')} {advice(step)}")
    return "\n".join(lines)
