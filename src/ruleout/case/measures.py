"""What a probe can measure, and its readings and ratios in plain words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ruleout.text import capital, counted

if TYPE_CHECKING:
    from ruleout.methods.ratios import Timed

MEASURE = "measure"  # the HOW of such a probe
# For each, how to say that there is less of it, and more.
MEASURES = {
    "seconds": ("is {} times faster", "is {} times slower"),
    "cpu": ("takes {} times less CPU time", "takes {} times more CPU time"),
    "memory": ("takes {} times less memory", "takes {} times more memory"),
    "number": ("reads {} times lower", "reads {} times higher"),
}


def amount(value: float, measure: str = "number") -> str:
    if measure == "memory":
        return f"{amount(value / 1e6)} MB"
    said = f"{value:,.0f}" if 100 <= value < 1e15 else f"{value:.3g}"
    return said if measure == "number" else f"{said} s"


def spread(readings: Sequence[float], measure: str) -> str:
    """Such as `0.41 s, from 0.4 s to 0.45 s in 5 runs`."""
    from statistics import median

    low, middle, high = (amount(of(readings), measure) for of in (min, median, max))
    ends = "" if low == high else f", from {low} to {high}"
    return f"{middle}{ends} in {counted(len(readings), 'run')}"


def medians(tally: "Timed", sides: tuple[str, str]) -> str:
    """Such as `0.41 s as it was, 0.11 s with the change, in 8 pairs of runs`."""
    from statistics import median

    each = (
        f"{amount(median(values), tally.measure) if values else 'no reading'} {side}"
        for values, side in zip(tally.values.values(), sides, strict=True)
    )
    return f"{', '.join(each)}, in {counted(tally.pairs, 'pair')} of runs"


def gain(tally: "Timed", side: str) -> str:
    """Such as `With the change it is 6.3 times faster, 5.8 to 6.7 with 98% confidence.`"""
    from ruleout.methods.ratios import HUGE

    def times(ratio: float) -> str:
        return "over a million" if ratio >= HUGE else amount(ratio)

    estimate, low, high = tally.ratio or (1.0, None, None)
    if not (low and high):
        return "The runs are too few to give a ratio."
    if is_worse := estimate < 1:
        estimate, low, high = 1 / estimate, 1 / high, 1 / low
    how = MEASURES[tally.measure][is_worse].format(times(estimate))
    return f"{capital(side)} it {how}, {times(low)} to {times(high)} with 98% confidence."
