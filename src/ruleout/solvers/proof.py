"""What a solver says of a file that carries its own questions."""

from typing import NamedTuple


class Proof(NamedTuple):
    solver: str  # with its version
    result: str  # sat (a counterexample or instance exists), unsat, timeout or partial
    summary: str
    details: list[str]
    warnings: list[str]
    as_expected: bool = True  # every answer came, and is the one that the file hopes for
