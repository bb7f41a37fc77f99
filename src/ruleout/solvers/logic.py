"""Formulas over hypotheses and outcomes: the language that every solver is asked in.

A formula is a nested tuple, one of:

    ("holds", hypothesis)
    ("shows", check, outcome)
    ("rule", key)        the truth of the symptom or of a normative rule, asserted or not
    ("at_most", count)   no more than this many hypotheses hold
    ("not", formula)
    ("and", *formulas)   true when empty
    ("or", *formulas)    false when empty
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from ruleout.modelfile.spec import ModelSpec
from ruleout.quick_typing import NamedTuple

T = TypeVar("T")
Formula = tuple[Any, ...]
Shown = tuple[str, str]  # a check and one of its outcomes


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


class TableRule(NamedTuple):
    """`check` shows one of `outcomes` if `given` holds (or is None) and none of `unless` does."""

    check: str
    outcomes: tuple[str, ...]
    given: str | None
    unless: tuple[str, ...]

    def formula(self) -> Formula:
        spared: list[Formula] = [("not", ("holds", self.given))] if self.given else []
        spared += [("holds", name) for name in self.unless]
        return ("or", *spared, *(("shows", self.check, outcome) for outcome in self.outcomes))


def table_rules(model: ModelSpec) -> dict[str, TableRule]:
    """What `predicts`, `negates`, `holds` and `otherwise` say, by key."""
    rules = {}
    predictors: dict[str, list[str]] = {name: [] for name in model.checks}
    for name, hypothesis in model.hypotheses.items():
        negated = model.assumptions[hypothesis.negates].check if hypothesis.negates else None
        for check, outcomes in hypothesis.predicts.items():
            key = "negates" if check == negated else f"predicts.{check}"
            rules[f"hypotheses.{name}.{key}"] = TableRule(check, outcomes, name, ())
            predictors[check].append(name)
    for name, assumption in model.assumptions.items():
        negations = tuple(h.name for h in model.hypotheses.values() if h.negates == name)
        rule = TableRule(assumption.check, assumption.holds, None, negations)
        rules[f"assumptions.{name}.holds"] = rule
    for name, entry in model.checks.items():
        if entry.otherwise is not None:
            rule = TableRule(name, entry.otherwise, None, tuple(predictors[name]))
            rules[f"checks.{name}.otherwise"] = rule
    return rules


def exactly(model: ModelSpec, causes: Iterable[str]) -> Formula:
    """These hypotheses hold, and no other."""
    held = set(causes)
    return (
        "and",
        *(("holds", h) if h in held else ("not", ("holds", h)) for h in model.hypotheses),
    )


def showing(shown: Iterable[Shown]) -> list[Formula]:
    return [("shows", check, outcome) for check, outcome in shown]
