"""The ratio of readings, and the search for the largest step."""

from random import Random

import pytest

from bench.ratios import NOISES, play
from ruleout.methods.bisection import Ending
from ruleout.methods.experiment import Result
from ruleout.methods.ratios import MOST_PAIRS, Measured, _strays
from ruleout.methods.steps import Steps


def test_a_fair_coin_ever_wins_the_bet_less_than_once_in_100():
    """Exactly, over every order of pairs that an experiment can have."""
    chances, wins = [1.0], 0.0  # by the number of pairs lost
    for pairs in range(1, MOST_PAIRS + 1):
        chances = [(a + b) / 2 for a, b in zip([*chances, 0], [0, *chances], strict=True)]
        for lost in range(_strays(pairs) + 1):
            wins, chances[lost] = wins + chances[lost], 0
    assert 0.005 < wins < 0.01


def test_an_idle_change_passes_at_most_once_in_100_and_a_real_one_does():
    rng = Random(1)
    idle = [play(noise, 1, rng, 40) for noise in NOISES.values() for _ in range(150)]
    assert sum(was_wrong for _, was_wrong in idle) <= len(idle) / 100
    assert all(play(noise, 6, rng)[0].result is Result.REMOVES for noise in NOISES.values())


def test_a_broken_run_counts_against_the_change():
    assert Measured("cpu").replayed("pA" * 8, [5, 1] * 8).result is Result.REMOVES
    tally = Measured("cpu").replayed("pB" + "pA" * 8, [5, 0] + [5, 1] * 8)
    assert (tally.result, tally.ratio) == (Result.UNDECIDED, (5, None, None))


LINE = {"b": ["a"], "c": ["b"], "d": ["c"], "e": ["d"]}
MERGED = {"b": ["a"], "c": ["a"], "d": ["c"], "e": ["b", "d"]}


@pytest.mark.parametrize(
    ("parents", "costs", "finding"),
    [
        (LINE, (10, 14, 19, 19, 30), (Ending.CULPRIT, ("e",))),
        (LINE, (10, 10, None, 30, 30), (Ending.RANGE, ("c", "d"))),
        (LINE, (10, 10, 10, 10, 10.5), (Ending.GOOD_SHOWS, ("a",))),
        (LINE, (None, 10, 10, 10, 30), (Ending.GOOD_BROKEN, ("a",))),
        (LINE, (10, 20, 40, 80, 160), (Ending.NO_STEP, ("e",))),
        (MERGED, (10, 10, 30, 30, 30), (Ending.CULPRIT, ("c",))),
        (MERGED, (10, 10, 10, 10, 30), (Ending.CULPRIT, ("e",))),
    ],
)
def test_the_largest_step(parents, costs, finding):
    search = Steps("a", parents)
    while (commit := search.next()) is not None:
        search.add(commit, costs["abcde".index(commit)])
    assert search.finding == finding
