"""What a count of runs says about a rate, and how many runs a claim needs."""

import math

# A bound is wrong at most this often: every bound is stated at 95%.
DOUBT = 0.05
# Unless the user names a rate, a symptom is gone when under a fifth of it can be left. A tenth
# would double the runs, and a half would let one of two equal causes pass for the only one.
SHARE_LEFT = 0.2
# A streak is put down to luck until it is as rare as an idle change that passes an experiment.
LUCK = 0.01
# A search waits as many runs for a symptom as `open` does. One of 5% then shows 19 times in 20.
PATIENCE = 60


def power(base: float, times: int) -> float:
    """`base ** times` by multiplication, which unlike `pow` rounds alike on every platform."""
    result = 1.0
    while times:
        if times & 1:
            result *= base
        base *= base
        times >>= 1
    return result


def rate_to_exclude(rate: float, below: float | None = None) -> float:
    """The rate that clean runs must rule out before a symptom of `rate` counts as gone."""
    return rate * SHARE_LEFT if below is None else below


def clean_runs_needed(rate: float, below: float | None = None) -> int:
    """How many clean runs bound what is left below a fifth of `rate`, or below `below`.

    >>> clean_runs_needed(1.0), clean_runs_needed(0.15), clean_runs_needed(1.0, below=0.01)
    (14, 99, 299)
    """
    return _streak(rate_to_exclude(rate, below), DOUBT)


def runs_expected(rate: float, below: float | None = None) -> int:
    """About how many runs, of both sides, prove a change that removes a symptom of `rate`.

    >>> runs_expected(1.0)
    22
    """
    return clean_runs_needed(rate, below) * 3 // 2 + 1


def runs_against_luck(rate: float) -> int:
    """How many runs miss a symptom of `rate` at most once in 100.

    >>> runs_against_luck(1.0), runs_against_luck(0.5), runs_against_luck(0.15)
    (1, 7, 29)
    """
    return _streak(rate, LUCK)


def upper_bound(present: int, runs: int) -> float:
    """The exact (Clopper-Pearson) 95% upper bound on a rate, from `present` of `runs`.

    >>> round(upper_bound(0, 14), 3), round(upper_bound(5, 134), 3)
    (0.193, 0.077)
    """
    if not 0 <= present <= runs:
        raise ValueError(f"{present} of {runs} runs is not a count")
    if present == runs:
        return 1.0
    low, high = present / runs, 1.0
    for _ in range(40):  # halvings, which leave twelve digits
        middle = (low + high) / 2
        if _at_most(present, runs, middle) > DOUBT:
            low = middle
        else:
            high = middle
    return high


def _at_most(present: int, runs: int, rate: float) -> float:
    """The chance of `present` or fewer, for a rate above `present / runs`."""
    ways = math.lgamma(runs + 1) - math.lgamma(present + 1) - math.lgamma(runs - present + 1)
    term = math.exp(ways + present * math.log(rate) + (runs - present) * math.log1p(-rate))
    total = term
    for count in range(present, 0, -1):
        term *= count / (runs - count + 1) * (1 - rate) / rate
        if total + term == total:  # the terms only shrink from here
            break
        total += term
    return total


def _streak(rate: float, chance: float) -> int:
    """The fewest runs that all miss a symptom of `rate` with at most this chance."""
    if not 0 < rate <= 1:
        raise ValueError(f"a rate is above 0 and at most 1, not {rate}")
    return 1 if rate == 1 else math.ceil(math.log(chance) / math.log1p(-rate))
