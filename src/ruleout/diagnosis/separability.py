"""Candidates that no single check tells apart: some never can be, some by several together.

Say one cause makes two replicas agree and another makes them differ, and either replica may be
fresh or stale. A look at one replica tells nothing, while a look at both settles it. Candidates
are called inseparable only when they allow the same joint results of all the checks left.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ruleout import limits
from ruleout.diagnosis.ranking import Contenders
from ruleout.solvers.backend import Causes, Undecided
from ruleout.solvers.logic import minimal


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
