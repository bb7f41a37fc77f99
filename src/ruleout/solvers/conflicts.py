"""Shrinking a conflict until every part of it is needed."""

from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")


def minimal(items: Sequence[T], suffices: Callable[[list[T]], bool]) -> list[T]:
    """A subset that suffices, and would not without any one item. All the items must suffice.

    The answer is the one that dropping items from the last to the first would give, so it does not
    depend on the solver, and later items never change it. Halving (Junker's QuickXplain) gets there
    in about k log n questions, for k items kept of n.
    """

    def needed(base: list[T], part: list[T], grew: bool) -> list[T]:
        if not part or (grew and suffices(base)):
            return []
        if len(part) == 1:
            return part
        early, late = part[: len(part) // 2], part[len(part) // 2 :]
        late = needed(base + early, late, True)
        return needed(base + late, early, bool(late)) + late

    return needed([], list(items), True)
