"""Decide from readings, such as of time, how many times lower they are with a change.

Runs come in pairs, one of each side, and a fair coin orders each pair. Suppose that the change
divides every reading by r. Then a pair's ratio is as likely below r as above it, however skewed
the noise and however the machine drifts, since the coin alone says which side met which moment.
So a bet that pairs lie above r is fair, and ever multiplies its wealth by 100 at most once in 100
(Ville's inequality). The interval leaves out each r against which that bet, or its opposite, has
won. Each end is thus wrong at most once in 100, whenever the user stops.

>>> tally = Measured("seconds").replayed("pAAp" * 4, [6.0, 1.0, 1.0, 5.0] * 4)
>>> tally.result.value, tally.ratio
('removes', Ratio(estimate=5.5, low=5.0, high=6.0))

As in `experiment.py`, the rules and constants are stored format, named by `METHOD`.
"""

from collections.abc import Callable, Sequence
from functools import cache
from statistics import median
from typing import NamedTuple, Self

from ruleout.methods.experiment import (
    GOAL,
    NO_RUNS,
    Counts,
    Reason,
    Result,
    Seen,
    Side,
    Tally,
    decode,
)
from ruleout.methods.rates import power

METHOD = "paired-bet-1"

# A smaller ratio can come of how code happens to lie in memory, which no order of runs evens out.
GAIN = 1.1
# The wealth is split over guesses: (share, chance that a pair lies on the side that is bet on).
GUESSES = ((0.45, 1.0), (0.25, 0.9), (0.15, 0.75), (0.15, 0.62))
FEWEST_RUNS = 28  # eight pairs, and a run that warms up after each switch
# A gain that so many pairs have not shown is taken to be none. A threshold gives up sooner.
MOST_PAIRS, MOST_TIMED_PAIRS = 300, 30
# It stands for the ratio to a reading of zero, since JSON has no infinity.
HUGE = 1e6


class Ratio(NamedTuple):
    """The reading as it was, over that with the change. With too few pairs an end is None."""

    estimate: float
    low: float | None
    high: float | None


def ratio_of(was: float, now: float) -> float:
    return 1.0 if was == now else max(1 / HUGE, min(was / now, HUGE)) if now else HUGE


def between(was: float, now: float) -> float:
    """The reading at which half of the ratio is left."""
    return float(was / ratio_of(was, now) ** 0.5)


@cache
def _strays(pairs: int) -> int:
    """How many of the pairs a bet may lose, and still have won. Below zero, it cannot have won."""
    for lost in range(pairs + 1):
        wealth = 0.0
        for share, chance in GUESSES:
            wealth += share * power(2 * chance, pairs - lost) * power(2 - 2 * chance, lost)
        if wealth < GOAL:
            break
    return lost - 1


class Timed(Tally):
    """For a probe with a threshold. If it persists, yet is clearly faster, the change reduces it.

    A coin picks each run here, so a pair is a run and the last before it of the other side.
    """

    def __init__(self, measure: str, below: float | None = None, looks: Counts = NO_RUNS) -> None:
        super().__init__(below, looks)
        self.measure = measure
        self.readings: list[float] = []  # of every run in order, with 0 for a broken one
        self.values: dict[Side, list[float]] = {side: [] for side in Side}
        self.pairs = 0
        self._ratios: list[float] = []  # of the pairs with no broken run
        self._waiting: dict[Side, float | None] = {}

    def replayed(self, sequence: str, readings: Sequence[float]) -> Self:
        for (side, seen), value in zip(decode(sequence), readings, strict=False):
            self.add(side, seen, value)
        return self

    def add(self, side: Side, seen: Seen, value: float | None = None) -> None:
        super().add(side, seen)
        self._waiting[side] = value = None if seen is Seen.BROKEN else value
        self.readings.append(value or 0.0)
        if value is not None:
            self.values[side].append(value)
        if len(self._waiting) == len(Side):
            was, now = map(self._waiting.pop, Side)
            self.pairs += 1
            if was is not None and now is not None:
                self._ratios.append(ratio_of(was, now))

    @property
    def medians(self) -> list[float]:
        """Of each side that has a reading."""
        return [median(values) for values in self.values.values() if values]

    @property
    def ratio(self) -> Ratio | None:
        """A pair with a broken run may hide any ratio, so both bets lose it."""
        if not (ratios := sorted(self._ratios)):
            return None
        strays = _strays(self.pairs) - (self.pairs - len(ratios))
        low, high = (ratios[strays], ratios[-1 - strays]) if strays >= 0 else (None, None)
        return Ratio(median(ratios), low, high)

    def _judge(self) -> tuple[Result, Reason | None]:
        judged, ratio = super()._judge(), self.ratio
        if judged[0] is not Result.PERSISTS or ratio is None or ratio.estimate < GAIN:
            return judged
        if (ratio.low or 0) >= GAIN:
            return Result.REDUCES, None
        return (Result.UNDECIDED, None) if self.pairs < MOST_TIMED_PAIRS else judged


class Measured(Timed):
    """For a probe with no threshold. A sound run is written as present as it was, else as absent.

    The change removes the symptom if the ratio is at least `gain`, and reduces it if the ratio is
    above 1 but short of that.
    """

    def __init__(self, measure: str, gain: float = GAIN) -> None:
        super().__init__(measure)
        self.gain = gain

    def next_side(self, coin: Callable[[], bool]) -> Side:
        is_changed = Side.AS_WAS in self._waiting if self._waiting else coin()
        return Side.CHANGED if is_changed else Side.AS_WAS

    def settle(self) -> bool:
        return False

    @property
    def bound(self) -> None:
        return None

    @property
    def every_run_agrees(self) -> bool:
        return False

    def _judge(self) -> tuple[Result, Reason | None]:
        if reason := self._breakage():
            return Result.BROKEN, reason
        _, low, high = self.ratio or (0, None, None)
        if low and low >= self.gain:
            return Result.REMOVES, None
        if (high and high < self.gain) or self.pairs >= MOST_PAIRS:
            return Result.REDUCES if low and low > 1 else Result.PERSISTS, None
        return Result.UNDECIDED, None
