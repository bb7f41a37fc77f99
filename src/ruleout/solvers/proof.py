"""What a solver says of a file that carries its own questions."""

from enum import StrEnum
from typing import NamedTuple


class SolverResult(StrEnum):
    """A solver looks for an example against the claim, so `unsat` is the good news."""

    SAT = "sat"  # a counterexample or an instance exists, or a proof fails
    UNSAT = "unsat"  # none exists, or everything is verified
    PARTIAL = "partial"  # time ran out after some answers, or a part was only assumed
    TIMEOUT = "timeout"  # time ran out before any


class Proof(NamedTuple):
    solver: str  # with its version
    result: SolverResult
    summary: str
    details: list[str]
    warnings: list[str]
    as_expected: bool = True  # every answer came, and is the one that the file hopes for
