"""The checks ahead: a decision tree, and the candidates that no single check tells apart."""

from collections.abc import Iterator

from ruleout import limits
from ruleout.diagnosis.ranking import Contenders, chances
from ruleout.diagnosis.results import Fit, Gain
from ruleout.quick_typing import NamedTuple
from ruleout.solvers.backend import Backend, Causes, Undecided
from ruleout.solvers.logic import Shown, minimal


# Say one cause makes two replicas agree and another makes them differ, and either replica may be
# fresh or stale. A look at one replica tells nothing, while a look at both settles it. Candidates
# are called inseparable only when they allow the same joint results of all the checks left.
class Separability(NamedTuple):
    inseparable: list[list[Causes]]  # proved so
    together: list[str]  # for each set of look-alikes, a few checks that can jointly split it
    settled: bool  # if not, time ran out, and more candidates may be inseparable


def separability(contenders: Contenders) -> Separability:
    """Running out of time here costs only this answer: the candidates are already known."""
    groups: list[list[Causes]] = []
    doubtful = []
    for members, varying in _lookalikes(contenders):
        if len(varying) < 2 or not contenders.backend.has_logic:
            groups.append(members)
        else:
            doubtful.append((members, varying))
    together: dict[str, None] = {}
    settled = True
    try:
        with contenders.backend.within(limits.COMPARING_SECONDS):
            for members, varying in doubtful:
                together |= dict.fromkeys(_sort(contenders, members, varying, groups))
    except Undecided:
        settled = False
        together |= dict.fromkeys(check for _, varying in doubtful for check in varying)
    order = {causes: place for place, causes in enumerate(contenders.candidates)}
    proved = sorted((group for group in groups if len(group) > 1), key=lambda g: order[g[0]])
    return Separability(proved, list(together), settled)


def _lookalikes(contenders: Contenders) -> Iterator[tuple[list[Causes], list[str]]]:
    """Candidates that allow the same outcomes of each check, and the checks left open."""
    by_profile: dict[int, list[Causes]] = {}
    for causes, profile in contenders.profiles.items():
        by_profile.setdefault(profile, []).append(causes)
    cell = contenders.backend.layout.cell
    for profile, members in by_profile.items():
        if len(members) > 1:
            varying = (check for check in contenders.open if cell(profile, check).bit_count() > 1)
            yield members, contenders.cheapest_first(varying)


def _sort(
    contenders: Contenders, members: list[Causes], varying: list[str], groups: list[list[Causes]]
) -> list[str]:
    """Add the members to `groups`, alike with alike. Returns checks that split the first two."""

    def alike(one: Causes, other: Causes, checks: list[str]) -> bool:
        queries = contenders.query(one), contenders.query(other)
        return len(checks) < 2 or contenders.backend.alike(*queries, checks) is True

    start = len(groups)
    for causes in members:
        group = next((g for g in groups[start:] if alike(g[0], causes, varying)), None)
        if group is None:
            groups.append([causes])
        else:
            group.append(causes)
    if len(groups) - start < 2:
        return []
    return minimal(varying, lambda some: not alike(groups[start][0], groups[start + 1][0], some))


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
    root: PlanStep | None = None  # None when there is no candidate
    expected_cost: float = 0.0
    expected_checks: float = 0.0
    complete: bool = True  # if not, branches were cut, and the two expectations are lower bounds


class _Point(NamedTuple):
    seen: tuple[Shown, ...]
    shares: dict[Causes, float]  # the chance of each candidate holding and leading here


def plan(
    backend: Backend, seen: tuple[Shown, ...], state: Fit, candidates: list[Causes], depth: int
) -> Plan:
    """Grow the likeliest branches first, so that the bound on size cuts the least likely."""
    import heapq

    if not candidates:
        return Plan(state)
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
