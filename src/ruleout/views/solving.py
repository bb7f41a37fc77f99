"""What `solve` found, and a plan as a tree."""

from collections.abc import Iterator, Sequence

from ruleout.ops.solving import Plan, Proved, Solution, Step, Why
from ruleout.text import counted, listed
from ruleout.views.paint import Paint

_SHOWN = 12
_REASONS = {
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


def solve(result: Solution | Proved, paint: Paint) -> str:
    if isinstance(result, Proved):
        head = paint(result.solver_result, "good" if result.ok else "bad")
        lines = [f"{head}: {result.summary} ({result.solver})", *result.details]
    else:
        lines = [_headline(result, paint), *_findings(result, paint)]
        if result.plan is not None:
            lines.append(plan_tree(result.plan, paint))
        elif result.next:
            lines += _next(result, paint)
        lines += [f"{paint('problem', 'bad')}: {problem}" for problem in result.problems]
    lines += [f"{paint('warning', 'warn')}: {warning}" for warning in result.warnings]
    return "\n".join(lines)


def _sets(candidates: Sequence[Sequence[str]], most: int = _SHOWN) -> str:
    return listed((" + ".join(causes) for causes in candidates), most)


def _because(why: Why) -> str:
    evidence = f"by {listed(why.evidence)}" if why.evidence else "by the model alone"
    return f"{evidence} (rules: {listed(why.rules, 6)})" if why.rules else evidence


def _headline(result: Solution, paint: Paint) -> str:
    count = len(result.candidates)
    if count:
        head = paint(result.state, "good" if result.state == "fits" else "warn")
        return f"{head}: {counted(count, 'candidate')}: {_sets(result.candidates, 40)}"
    if result.conflict is not None:
        return f"{paint(result.state, 'bad')}: no world fits, {_because(result.conflict)}"
    if result.state == "unknown":
        return f"{paint(result.state, 'warn')}: {result.reason}. Nothing is ruled out."
    return f"{paint(result.state, 'bad')}: the evidence is possible, but no small set explains it"


def _findings(result: Solution, paint: Paint) -> Iterator[str]:
    for title, names in (("Ruled out", result.refuted), ("Only with more causes", result.outside)):
        if names and result.why:
            yield f"{title}:"
            yield from (f"  {name} {paint(_because(result.why[name]), 'dim')}" for name in names)
        elif names:
            yield f"{title}: {listed(names)}"
    if result.state not in ("contradiction", "unknown"):
        because = f" {paint(_because(result.why['']), 'dim')}" if "" in result.why else ""
        verdict = paint("still fits", "warn") if result.unlisted else f"is ruled out{because}"
        yield f"An unlisted cause {verdict}."
    for group in result.inseparable[:_SHOWN]:
        yield f"{paint('No check separates', 'warn')}: {_sets(group)}"
    if len(result.inseparable) > _SHOWN:
        yield f"  and {len(result.inseparable) - _SHOWN} more such groups"
    if result.reason and result.state != "unknown":
        yield f"{paint('Incomplete', 'warn')}: {result.reason}."
    if result.violated:
        yield f"Violated: {listed(result.violated)}"
    if result.scope:
        yield paint(f"All of this holds within the scope: {result.scope}", "dim")


def _next(result: Solution, paint: Paint) -> Iterator[str]:
    yield "Next checks:"
    width = max(len(gain.check) for gain in result.next[:_SHOWN])
    for gain in result.next[:_SHOWN]:
        note = f"  {paint(_REASONS[gain.reason], 'dim')}" if gain.reason in _REASONS else ""
        yield f"  {gain.check:{width}}  {gain.bits:.2f} bits  cost {gain.cost:g}{note}"
    if len(result.next) > _SHOWN:
        yield f"  and {len(result.next) - _SHOWN} more"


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


def _branches(step: Step, indent: str, paint: Paint) -> Iterator[str]:
    for branch in step.branches:
        last = branch is step.branches[-1]
        share = branch.chance / step.chance if step.chance else 0.0
        label = f"{branch.outcome} {paint(f'({share:.0%})', 'dim')}"
        yield f"{indent}{'`-' if last else '|-'} {label}: {_step(branch, paint)}"
        yield from _branches(branch, indent + ("   " if last else "|  "), paint)


def _step(step: Step, paint: Paint) -> str:
    if step.check is not None:
        note = _REASONS.get(step.reason) or f"{step.bits:.2f} bits"
        return f"run {paint(step.check, 'bold')} {paint(f'({note}, cost {step.cost:g})', 'dim')}"
    if step.reason == "identified":
        confirm = f", then test it with {listed(step.confirm, 3)}" if step.confirm else ""
        return paint(_sets(step.candidates), "good") + confirm
    if step.reason == "inseparable":
        return f"{_sets(step.candidates, 4)} {paint('(no check separates them)', 'warn')}"
    return paint(f"{len(step.candidates)} left; plan again from here", "dim")
