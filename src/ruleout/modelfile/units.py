"""The units that a number may carry, in a threshold or in a command's output."""

from decimal import Decimal
from typing import NamedTuple

TIME, SIZE, SHARE = "time", "size", "share"


class Unit(NamedTuple):
    kind: str
    scale: Decimal
    is_multiplier: bool = False  # `2Gi` is only a way to write 2147483648, and `2GiB` says of what


def _table() -> dict[str, Unit]:
    seconds = {
        "ns nsec nanosecond nanoseconds": "1e-9",
        "us \u00b5s \u03bcs usec microsecond microseconds": "1e-6",
        "ms msec millisecond milliseconds": "1e-3",
        "s sec secs second seconds": "1",
        "m min mins minute minutes": "60",
        "h hr hrs hour hours": "3600",
        "d day days": "86400",
    }
    units = {name: Unit(TIME, Decimal(s)) for names, s in seconds.items() for name in names.split()}
    units |= dict.fromkeys(("B", "byte", "bytes"), Unit(SIZE, Decimal(1)))
    for power, letter in enumerate("KMGTP", 1):
        for prefix, base in ((letter, 1000), (f"{letter}i", 1024)):
            units[prefix] = Unit(SIZE, Decimal(base**power), is_multiplier=True)
            units[f"{prefix}B"] = units[f"{prefix}b".lower()] = Unit(SIZE, Decimal(base**power))
    words = {"k": "K", "kB": "KB", "thousand": "K", "million": "M", "billion": "G"}
    return (
        units | {word: units[name] for word, name in words.items()} | {"%": Unit(SHARE, Decimal(1))}
    )


UNITS = _table()


class Quantity(NamedTuple):
    """A number, and its unit as it was written."""

    value: Decimal
    unit: str = ""

    @property
    def kind(self) -> str:
        return UNITS[self.unit].kind if self.unit else ""

    @property
    def base(self) -> Decimal:
        """In seconds, or in bytes or ones."""
        return self.value * UNITS[self.unit].scale if self.kind in (TIME, SIZE) else self.value

    def beside(self, bound: "Quantity") -> tuple[Decimal, Decimal]:
        """The two as they are compared. Where there is nothing to convert, that is as written."""
        converts = self.kind == bound.kind or (not self.unit and bound.kind == SIZE)
        return (self.base, bound.base) if converts else (self.value, bound.value)

    def counted_in(self, unit: str) -> float:
        own, one = self.beside(Quantity(Decimal(1), unit))
        return float(own / one)
