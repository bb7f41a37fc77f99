"""Hypotheses against checks: what each predicted, and what was seen."""

from typing import NamedTuple

from ruleout.case.hypothesis_status import hypothesis_statuses
from ruleout.case.readings import observed
from ruleout.case.state import State
from ruleout.case.vocabulary import Status


class Column(NamedTuple):
    check: str
    outcome: str | None
    evidence: str | None


class Cell(NamedTuple):
    predicted: list[str] | None  # as the sole cause; None allows any outcome
    own: bool  # the check is one of its falsifiers, and not just expected of everyone else
    agrees: bool | None  # None until both a prediction and an observation exist
    decisive: bool  # the hypothesis fell to this observation


class Row(NamedTuple):
    name: str
    label: str
    status: str
    cells: list[Cell]


class Matrix(NamedTuple):
    columns: list[Column]  # the observed checks first, in the order of observation
    rows: list[Row]


def matrix_of(state: State) -> Matrix:
    model = state.model
    if model is None:
        return Matrix([], [])
    seen = sorted(observed(state).items(), key=lambda item: item[1].position)
    columns = [Column(check, e.outcome, e.label) for check, e in seen]
    columns += [Column(check, None, None) for check in model.checks if check not in observed(state)]
    rows = []
    for name in model.hypotheses:
        hypothesis, standing = state.hypotheses[name], hypothesis_statuses(state)[name]
        own, cells = set(hypothesis.falsifiers), []
        for column in columns:
            allowed = model.allowed(name, column.check)
            agrees = column.outcome in allowed if allowed and column.outcome else None
            fell = standing.status is Status.REJECTED and column.evidence in standing.evidence
            decisive = fell and agrees is False
            cells.append(Cell(allowed, column.check in own, agrees, decisive))
        rows.append(Row(name, hypothesis.label, standing.status, cells))
    return Matrix(columns, rows)
