"""The checks ahead, as a decision tree that follows the same ranking as the next check."""

import heapq
from typing import NamedTuple

from ruleout import limits
from ruleout.diagnosis.ranking import Contenders, chances
from ruleout.diagnosis.results import Fit, Gain
from ruleout.diagnosis.separability import separability
from ruleout.solvers.backend import Backend, Causes
from ruleout.solvers.logic import Shown


class PlanStep(NamedTuple):
    """A point in the plan: the check to make there, or why there is none."""

    outcome: str | None  # of the step before
    chance: float  # of getting here
    candidates: list[Causes]
    check: str | None
    bits: float
    cost: float
    # With a check, why it is offered (see `Gain`). Without: identified, inseparable, or cut.
    reason: str
    confirm: list[str]  # where one candidate is identified, its falsifiers still to look at
    branches: list["PlanStep"]


class Plan(NamedTuple):
    state: Fit
    root: PlanStep | None  # None when there is no candidate
    expected_cost: float
    expected_checks: float
    complete: bool  # if not, branches were cut, and the two expectations are lower bounds


class _Point(NamedTuple):
    seen: tuple[Shown, ...]
    shares: dict[Causes, float]  # the chance of each candidate holding and leading here


def no_plan(state: Fit) -> Plan:
    return Plan(state, None, 0.0, 0.0, state is not Fit.UNKNOWN)


def plan(
    backend: Backend, seen: tuple[Shown, ...], state: Fit, candidates: list[Causes], depth: int
) -> Plan:
    """Grow the likeliest branches first, so that the bound on size cuts the least likely."""
    if not candidates:
        return no_plan(state)
    shares = dict(zip(candidates, chances(backend.model, candidates), strict=True))
    steps: dict[tuple[int, ...], PlanStep] = {}  # by the path of branches from the root
    queue: list[tuple[float, tuple[int, ...], _Point]] = [(-1.0, (), _Point(seen, shares))]
    room = limits.PLAN_STEPS
    while queue:
        negated, path, point = heapq.heappop(queue)
        contenders = Contenders(backend, point.seen, list(point.shares))
        gain = _choice(contenders)
        outcome = point.seen[-1][1] if path else None
        step = PlanStep(outcome, -negated, list(point.shares), None, 0.0, 0, "cut", [], [])
        if gain is None and len(point.shares) == 1:
            confirm = contenders.falsifiers(step.candidates[0])
            step = step._replace(reason="identified", confirm=confirm)
        elif gain is None:
            step = step._replace(reason="inseparable")
        elif room and len(path) < depth:
            room -= 1
            step = step._replace(**gain._asdict())
            for place, branch in enumerate(_branches(contenders, point, gain.check)):
                chance = round(sum(branch.shares.values()), 9)
                heapq.heappush(queue, (-chance, (*path, place), branch))
        steps[path] = step
    for path in sorted(steps)[1:]:
        steps[path[:-1]].branches.append(steps[path])
    made = [step for step in steps.values() if step.check is not None]
    return Plan(
        state=state,
        root=steps[()],
        expected_cost=round(sum(step.chance * step.cost for step in made), 6),
        expected_checks=round(sum(step.chance for step in made), 6),
        complete=all(step.reason != "cut" for step in steps.values()),
    )


def _choice(contenders: Contenders) -> Gain | None:
    """The best check. Where none gains alone, the first of a set that gains jointly."""
    ranked = contenders.ranked() or contenders.ranked(together=separability(contenders).together)
    return ranked[0] if ranked else None


def _branches(contenders: Contenders, point: _Point, check: str) -> list[_Point]:
    shares: dict[str, dict[Causes, float]] = {
        o: {} for o in contenders.model.checks[check].outcomes
    }
    for causes, share in point.shares.items():
        outcomes = contenders.backend.layout.outcomes(contenders.profiles[causes], check)
        for outcome in outcomes:
            shares[outcome][causes] = share / len(outcomes)
    return [_Point((*point.seen, (check, o)), left) for o, left in shares.items() if left]
