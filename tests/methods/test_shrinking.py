"""Shrinking on simulated inputs and fixes."""

import doctest
from itertools import combinations
from random import Random

import pytest

from bench.searches import finish, measure, needs, shrink, shrink_fix
from bench.statistics import draw
from ruleout.methods import shrinking
from ruleout.methods.experiment import Seen
from ruleout.methods.shrinking import Shrinking


def shows(condition):
    return Seen.PRESENT if condition else Seen.ABSENT


def found(size, trial, wanted=Seen.PRESENT):
    search = Shrinking(size, wanted)
    finish(search, lambda items: trial(set(items)))
    return search.finding


def test_the_example_holds():
    failed, tried = doctest.testmod(shrinking)
    assert tried and not failed


@pytest.mark.parametrize("count", range(1, 7))
def test_every_subset_is_found(count):
    for needed in combinations(range(6), count):
        assert found(6, lambda s, n=needed: shows(s >= set(n))) == ("needed", needed)
        assert found(6, lambda s, n=needed: shows(not s >= set(n)), Seen.ABSENT).needed == needed


def test_a_symptom_that_needs_no_line():
    assert found(30, lambda _: Seen.PRESENT) == ("needed", ())


def test_of_two_lines_that_each_suffice_one_is_named():
    assert found(30, lambda s: shows(s & {4, 20})).needed in [(4,), (20,)]


def test_a_line_that_hides_the_symptom_from_a_part():
    assert found(30, lambda s: shows(3 in s and (9 not in s or 25 in s))).needed == (3,)


@pytest.mark.parametrize("line", range(1, 30, 3))
def test_brackets_stay_only_round_the_needed_line(line):
    def trial(items):
        blocks = [items & {start, start + 1, start + 2} for start in range(0, 30, 3)]
        return Seen.BROKEN if any(0 < len(b) < 3 for b in blocks) else shows(line in items)

    assert found(30, trial).needed == (line - 1, line, line + 1)


def test_lines_without_which_nothing_runs_are_needed():
    needed = found(99, lambda s: shows(40 in s) if s >= {0, 98} else Seen.BROKEN).needed
    assert needed == (0, 40, 98)


def test_a_hunk_that_the_fix_needs_to_build_is_needed():
    def trial(hunks):
        return Seen.BROKEN if 6 in hunks and 1 not in hunks else shows(6 not in hunks)

    assert found(9, trial, Seen.ABSENT).needed == (1, 6)


def test_runs_that_break_at_random_add_no_line():
    rng = Random(1)

    def trial(items):
        return Seen.BROKEN if rng.random() < 0.1 else shows(items >= {5, 40})

    assert sum(found(60, trial).needed == (5, 40) for _ in range(40)) >= 38


def test_a_hunk_that_mends_only_part_of_the_rate_is_kept():
    rng = Random(1)

    def trial(hunks):
        return draw(rng, 0.3 * (2 not in hunks) + 0.1 * (5 not in hunks))

    assert sum(found(8, trial, Seen.ABSENT).needed == (2, 5) for _ in range(20)) >= 19


@pytest.mark.parametrize(
    ("wanted", "trial", "ending"),
    [
        (Seen.PRESENT, lambda _: Seen.ABSENT, "never-shows"),
        (Seen.PRESENT, lambda _: Seen.BROKEN, "broken"),
        (Seen.ABSENT, lambda _: Seen.ABSENT, "never-shows"),
        (Seen.ABSENT, lambda _: Seen.PRESENT, "still-shows"),
        (Seen.ABSENT, lambda hunks: Seen.BROKEN if hunks else Seen.PRESENT, "broken"),
    ],
)
def test_a_whole_that_is_not_as_claimed(wanted, trial, ending):
    assert found(10, trial, wanted) == (ending, ())


@pytest.mark.parametrize("wanted", [Seen.PRESENT, Seen.ABSENT])
def test_a_resumed_search_goes_on_alike(wanted):
    whole = Shrinking(40, wanted)
    history = finish(whole, needs(2, 40, 0.5, Random(1), wanted)[1])
    resumed = Shrinking(40, wanted)
    for items, seen in history:
        assert (resumed.next(), resumed.finding) == (items, None)
        resumed.add(items, seen)
    assert resumed.finding == whole.finding


@pytest.mark.parametrize(
    ("search", "arguments", "runs"),
    [
        (shrink, (1, 30, 1), 8),
        (shrink, (2, 300, 1), 30),
        (shrink, (1, 30, 0.3), 70),
        (shrink, (2, 300, 0.7), 90),
        (shrink_fix, (2, 12, 0.3), 140),
    ],
)
def test_calibration(search, arguments, runs):
    median, _, right = measure(search, arguments, trials=40)
    assert median <= runs
    assert right >= 0.95
