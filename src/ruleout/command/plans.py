"""A plan of checks as a tree, for `next` and `solve`."""

from collections.abc import Iterator, Sequence

from ruleout.command.paint import Paint
from ruleout.diagnosis.planning import Plan, PlanStep
from ruleout.text import listed

REASONS = {
    "liveness": "shows whether the target was alive",
    "assumption": "backs an assumption",
    "together": "tells only together with others",
    "falsifier": "could refute the one candidate",
    "rival": "could show a second cause",
    "unlisted": "could rule out an unlisted cause",
}
_NO_PLAN = {
    "contradiction": "the evidence contradicts the model",
    "nothing-fits": "no hypothesis fits",
    "unknown": "the solver did not finish",
}


def candidate_sets(candidates: Sequence[Sequence[str]], most: int = 12) -> str:
    return listed((" + ".join(causes) for causes in candidates), most)


def plan_tree(plan: Plan, paint: Paint) -> str:
    """Each check, and under it where each of its outcomes leads."""
    if plan.root is None:
        return f"No plan: {_NO_PLAN[plan.state]}."
    if plan.root.check is None:
        return f"Plan: {_step(plan.root, paint)}"
    bound = "" if plan.complete else "at least "
    head = (
        f"Plan: expect {bound}{plan.expected_checks:.1f} checks, "
        f"at a cost of {bound}{round(plan.expected_cost, 1):g}"
    )
    return "\n".join([head, _step(plan.root, paint), *_branches(plan.root, "", paint)])


def _branches(step: PlanStep, indent: str, paint: Paint) -> Iterator[str]:
    for branch in step.branches:
        last = branch is step.branches[-1]
        share = branch.chance / step.chance if step.chance else 0.0
        label = f"{branch.outcome} {paint(f'({share:.0%})', 'dim')}"
        yield f"{indent}{'`-' if last else '|-'} {label}: {_step(branch, paint)}"
        yield from _branches(branch, indent + ("   " if last else "|  "), paint)


def _step(step: PlanStep, paint: Paint) -> str:
    if step.check is not None:
        note = REASONS.get(step.reason) or f"{step.bits:.2f} bits"
        return f"run {paint(step.check, 'bold')} {paint(f'({note}, cost {step.cost:g})', 'dim')}"
    if step.reason == "identified":
        confirm = f", then test it with {listed(step.confirm, 3)}" if step.confirm else ""
        return paint(candidate_sets(step.candidates), "good") + confirm
    if step.reason == "inseparable":
        return f"{candidate_sets(step.candidates, 4)} {paint('(no check separates them)', 'warn')}"
    return paint(f"{len(step.candidates)} left; plan again from here", "dim")
