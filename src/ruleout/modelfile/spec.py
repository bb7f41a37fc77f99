"""A model file once it is read. Every dict keeps the file's order.

A spec is what the file says. The case's own `Model`, `Check` and `Hypothesis` are what a record
keeps of it, so that replay needs no parser.
"""

from collections.abc import Mapping
from typing import Any

from ruleout.modelfile.extracting import Extract
from ruleout.modelfile.matchers import Matcher
from ruleout.quick_typing import NamedTuple

# A checked expression, as nested tuples: see `expressions.py`.
Expression = tuple[Any, ...]


class VariableSpec(NamedTuple):
    name: str
    type: str  # bool, int, real or enum
    values: tuple[str, ...] = ()
    min: int | float | None = None
    max: int | float | None = None


class AssumptionSpec(NamedTuple):
    name: str
    claim: str
    kind: str
    check: str
    holds: tuple[str, ...]


class InvariantSpec(NamedTuple):
    """A statement kept in prose, which no solver sees."""

    name: str
    claim: str
    kind: str


class HypothesisSpec(NamedTuple):
    name: str
    chain: str
    classes: tuple[str, ...]
    prior: float
    negates: str | None
    predicts: dict[str, tuple[str, ...]]  # with the prediction that `negates` implies
    falsifiers: tuple[str, ...]
    when: str | None


class OutcomeSpec(NamedTuple):
    name: str
    matchers: dict[str, Matcher]  # by key, such as `number`. The outcome needs all of them
    when: str | None = None


class CheckSpec(NamedTuple):
    name: str
    outcomes: dict[str, OutcomeSpec]
    source: str | None = None
    run: str | None = None
    how: str | None = None
    cost: float = 1
    available: bool = True
    purpose: str | None = None  # the key `for`
    ok_exit: tuple[int, ...] = ()
    timeout: float | None = None
    otherwise: tuple[str, ...] | None = None
    presets: Mapping[str, Any] = {}
    extract: Extract | None = None
    stderr: str | None = None  # ignore or read


class ModelSpec(NamedTuple):
    name: str  # the file, as errors name it
    max_causes: int
    assumptions: dict[str, AssumptionSpec]
    hypotheses: dict[str, HypothesisSpec]
    checks: dict[str, CheckSpec]
    invariants: dict[str, InvariantSpec]
    alloy: str | None
    alloy_source: str | None
    symptom: str | None
    variables: dict[str, VariableSpec]
    rules: dict[str, str]  # by full key, such as `rules.causal.edge`; the normative ones too
    expressions: dict[str, Expression]  # each rule, `when` and the symptom, parsed, by full key


# These have a place in every outcome's form, used or not. Never add to them.
_PLACED = ("match", "number", "exit")


# An observation counts only while its check keeps the signature that it had at the time, and
# `verify` computes each signature again from the model's text. A model that an earlier ruleout read
# must therefore give the same form for ever, and anything new appears only where a model uses it:
#
#     many = { number = ">= 96" }          ["many", null, ">= 96", null, null]
#     a later kind of matcher              ["many", null, null, null, null, {"kind": 1}]
#     a key of the check on how to read    one more item after the outcomes: {"stderr": "read"}
def outcome_forms(check: CheckSpec) -> list[Any]:
    """In order of name, so that reordering the file changes no signature."""
    forms = [_outcome_form(check.outcomes[name]) for name in sorted(check.outcomes)]
    keys = {"extract": check.extract and list(check.extract), "stderr": check.stderr}
    stated = {key: value for key, value in keys.items() if value}
    return [*forms, stated] if stated else forms


def _outcome_form(outcome: OutcomeSpec) -> list[Any]:
    forms = {key: given for key, (given,) in outcome.matchers.items()}
    placed = [outcome.name, *(forms.get(key) for key in _PLACED), outcome.when]
    later = {key: form for key, form in forms.items() if key not in _PLACED}
    return [*placed, later] if later else placed
