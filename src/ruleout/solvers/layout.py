"""Sets of outcomes as the bits of one integer, so that a whole row of the table is one `&`."""

from collections.abc import Iterable, Iterator

from ruleout.modelfile.spec import ModelSpec
from ruleout.solvers.logic import Shown


class Layout:
    """Each check has a field with a bit for each outcome, and above it one spare bit.

    With `bulb` (lights, dark) and then `fuse` (whole, blown), the number 0b011_010 allows either
    outcome of `fuse` and only `dark` of `bulb`. Adding `everything` to a row carries into the spare
    bit of each check that has an outcome left, so one sum finds the checks that have none.
    """

    def __init__(self, model: ModelSpec):
        self.places: dict[Shown, int] = {}
        self.fields: dict[str, tuple[int, int]] = {}  # where it starts, and its mask from there
        self.spare_of: dict[str, int] = {}
        self._outcomes = {name: tuple(check.outcomes) for name, check in model.checks.items()}
        self._names: dict[tuple[str, int], tuple[str, ...]] = {}
        start = 0
        for name, outcomes in self._outcomes.items():
            self.places |= {(name, o): start + offset for offset, o in enumerate(outcomes)}
            self.fields[name] = (start, (1 << len(outcomes)) - 1)
            self.spare_of[name] = start + len(outcomes)
            start += len(outcomes) + 1
        self.spares = sum(1 << place for place in self.spare_of.values())
        self.everything = (1 << start) - 1 - self.spares
        self._check_at = {place: name for name, place in self.spare_of.items()}
        self._last_narrowed: tuple[int, dict[str, tuple[str, ...] | None]]
        self._last_narrowed = self.everything, dict.fromkeys(self.fields)

    def pack(self, shown: Iterable[Shown]) -> int:
        return sum(1 << place for place in {self.places[one] for one in shown})

    def mask(self, checks: Iterable[str]) -> int:
        """Every outcome of these checks."""
        return sum(mask << start for start, mask in map(self.fields.__getitem__, checks))

    def cell(self, bits: int, check: str) -> int:
        start, mask = self.fields[check]
        return bits >> start & mask

    def outcomes(self, bits: int, check: str) -> tuple[str, ...]:
        return self._named(check, self.cell(bits, check))

    def narrowed(self, bits: int) -> dict[str, tuple[str, ...]]:
        """The outcomes left of each check that has lost some."""
        last_bits, last = self._last_narrowed
        changed = ((bits ^ last_bits) + self.everything) & self.spares
        cells = dict(last)
        # Rows of one model differ in few checks, so only those are read again.
        for check in map(self._check_at.__getitem__, ones(changed)):
            cell = self.cell(bits, check)
            cells[check] = None if cell == self.fields[check][1] else self._named(check, cell)
        self._last_narrowed = bits, cells
        return {check: names for check, names in cells.items() if names is not None}

    def _named(self, check: str, cell: int) -> tuple[str, ...]:
        if (check, cell) not in self._names:
            self._names[check, cell] = tuple(self._outcomes[check][i] for i in ones(cell))
        return self._names[check, cell]

    def emptied(self, bits: int) -> int:
        """The spare bits of the checks that have no outcome left: the others carry into theirs."""
        return ~(bits + self.everything) & self.spares


def ones(bits: int) -> Iterator[int]:
    """The places of the bits that are set, lowest first."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest
