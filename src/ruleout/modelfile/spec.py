"""A model file once it is read. Every dict keeps the file's order.

A spec is what the file says. The case's own `Model`, `Check` and `Hypothesis` are what a record
keeps of it, so that replay needs no parser.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ruleout.modelfile.extracting import Extract
from ruleout.modelfile.matchers import Matcher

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
