"""A model file once it is read. Every dict keeps the file's order."""

from typing import Any, NamedTuple

# A checked expression, as nested tuples: see `expressions.py`.
Expression = tuple[Any, ...]


class Variable(NamedTuple):
    name: str
    type: str  # bool, int, real or enum
    values: tuple[str, ...] = ()
    min: int | float | None = None
    max: int | float | None = None


class Assumption(NamedTuple):
    name: str
    claim: str
    kind: str
    check: str
    holds: tuple[str, ...]


class Invariant(NamedTuple):
    """A statement kept in prose, which no solver sees."""

    name: str
    claim: str
    kind: str


class Hypothesis(NamedTuple):
    name: str
    chain: str
    classes: tuple[str, ...]
    prior: float
    negates: str | None
    predicts: dict[str, tuple[str, ...]]  # with the prediction that `negates` implies
    falsifiers: tuple[str, ...]
    when: str | None


class Outcome(NamedTuple):
    name: str
    match: str | None = None
    number: str | None = None
    exit: tuple[int, ...] | None = None
    when: str | None = None


class Check(NamedTuple):
    name: str
    source: str | None
    run: str | None
    how: str | None
    cost: float
    available: bool
    purpose: str | None  # the key `for`
    ok_exit: tuple[int, ...]
    timeout: float | None
    otherwise: tuple[str, ...] | None
    outcomes: dict[str, Outcome]
    presets: dict[str, Any]


class Model(NamedTuple):
    name: str  # the file, as errors name it
    max_causes: int
    assumptions: dict[str, Assumption]
    hypotheses: dict[str, Hypothesis]
    checks: dict[str, Check]
    invariants: dict[str, Invariant]
    alloy: str | None
    alloy_source: str | None
    symptom: str | None
    variables: dict[str, Variable]
    rules: dict[str, str]  # by full key, such as `rules.causal.edge`; the normative ones too
    expressions: dict[str, Expression]  # each rule, `when` and the symptom, parsed, by full key
