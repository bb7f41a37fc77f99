"""Sets of outcomes as the bits of one integer, so that a whole row of the table is one `&`."""

from collections.abc import Iterable, Iterator

from ruleout.diagnosis.logic import Shown
from ruleout.diagnosis.model import Model


class Layout:
    """Each check has a field with a bit for each outcome, and above it one spare bit."""

    def __init__(self, model: Model):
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

    def pack(self, shown: Iterable[Shown]) -> int:
        return sum(1 << place for place in {self.places[one] for one in shown})

    def unpack(self, bits: int) -> frozenset[Shown]:
        return frozenset(shown for shown, place in self.places.items() if bits >> place & 1)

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
        return {
            check: self._names.get((check, cell)) or self._named(check, cell)
            for check, (start, mask) in self.fields.items()
            if (cell := bits >> start & mask) != mask
        }

    def _named(self, check: str, cell: int) -> tuple[str, ...]:
        names = self._names[check, cell] = tuple(self._outcomes[check][i] for i in ones(cell))
        return names

    def emptied(self, bits: int) -> int:
        """The spare bits of the checks that have no outcome left: the others carry into theirs."""
        return ~(bits + self.everything) & self.spares


def ones(bits: int) -> Iterator[int]:
    """The places of the bits that are set, lowest first."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest
