"""Bisection on simulated histories: merges, broken commits, wrong ends and flaky symptoms."""

import doctest
from random import Random

import pytest

from bench.searches import bisect, finish, line, measure, regression
from bench.statistics import draw
from ruleout.methods import bisection
from ruleout.methods.bisection import Bisection
from ruleout.methods.experiment import Counts, Seen


def steady(culprit, broken=()):
    def trial(commit):
        if int(commit) in broken:
            return Seen.BROKEN
        return Seen.PRESENT if int(commit) >= culprit else Seen.ABSENT

    return trial


def history_with_merges(rng, size):
    """Branches that fork, some before the good end, and are all merged in the end."""
    parents, tips = {}, ["good", "older"]
    while len(parents) < size or len(tips) > 1:
        name = f"c{len(parents)}"
        tip = tips.pop(rng.randrange(len(tips)))
        parents[name] = [tip]
        if tips and (len(parents) > size or rng.random() < 0.15):
            parents[name].append(tips.pop(rng.randrange(len(tips))))
        elif rng.random() < 0.2 and len(parents) < size:
            tips.append(tip)
        tips.append(name)
    return parents


def descendants(parents, culprit):
    found = {culprit}
    for name, above in parents.items():
        if found.intersection(above):
            found.add(name)
    return found


def test_the_example_holds():
    failed, tried = doctest.testmod(bisection)
    assert tried and not failed


@pytest.mark.parametrize("commits", [1, 2, 17])
def test_every_culprit_is_found_after_checking_both_ends(commits):
    for culprit in range(1, commits + 1):
        search = line(commits)
        history = finish(search, steady(culprit))
        assert [commit for commit, _ in history[:2]] == [str(commits), "0"]
        assert search.finding == ("culprit", (str(culprit),))


@pytest.mark.parametrize("seed", range(20))
def test_a_culprit_among_merges_and_broken_commits(seed):
    rng = Random(seed)
    parents = history_with_merges(rng, 80)
    names = list(parents)
    culprit, broken = rng.choice(names), set(rng.sample(names[:-1], seed))
    bad = descendants(parents, culprit)
    search = Bisection("good", parents)
    history = finish(search, lambda c: Seen.BROKEN if c in broken else draw(rng, c in bad))
    alike = tuple(c for c in names if descendants(parents, c) - broken == bad - broken)
    assert search.finding == ("range" if alike[1:] else "culprit", alike)
    assert len(history) < 30


def test_thousands_of_commits_take_few_runs():
    rng = Random(1)
    parents = history_with_merges(rng, 3000)
    bad = descendants(parents, "c1234")
    search = Bisection("good", parents)
    assert len(finish(search, lambda commit: draw(rng, commit in bad))) < 25
    assert search.finding.suspects == ("c1234",)


@pytest.mark.parametrize(
    ("culprit", "suspects"),
    [(20, [20]), (58, [58]), (192, [192]), (230, [230]), (100, range(60, 191))],
)
def test_a_long_broken_stretch_is_not_walked(culprit, suspects):
    search = line(256)
    assert len(finish(search, steady(culprit, broken=range(60, 190)))) < 50
    assert search.finding.suspects == tuple(map(str, suspects))


def test_one_broken_run_does_not_make_a_range():
    search = line(8)
    search.add("4", Seen.BROKEN)
    finish(search, steady(4))
    assert search.finding == ("culprit", ("4",))


@pytest.mark.parametrize(
    ("trial", "ending", "end"),
    [
        (steady(0), "good-shows", "0"),
        (steady(99), "bad-is-clean", "40"),
        (steady(9, broken=[0]), "good-broken", "0"),
        (steady(9, broken=[40]), "bad-broken", "40"),
    ],
)
def test_an_end_that_is_not_as_claimed(trial, ending, end):
    search = line(40)
    assert len(finish(search, trial)) <= 60
    assert search.finding == (ending, (end,))


def test_a_symptom_that_was_always_flaky_is_seldom_blamed_on_a_commit():
    rng, endings = Random(1), []
    for _ in range(20):
        search = line(16, Counts(1, 2))
        finish(search, lambda _: draw(rng, 0.3))
        endings.append(search.finding.ending)
    assert endings.count("good-shows") >= 16


def test_a_resumed_search_goes_on_alike():
    whole = line(64)
    history = finish(whole, regression(0.05, 0.5, Random(1), 64)[1])
    resumed = line(64)
    for commit, seen in history:
        assert resumed.finding is None
        assert resumed.next() == commit
        resumed.add(commit, seen)
    assert resumed.belief == whole.belief
    assert sum(whole.belief.values()) == pytest.approx(1)


@pytest.mark.slow
@pytest.mark.parametrize(("before", "after", "runs"), [(0, 1, 13), (0, 0.3, 85), (0.05, 0.5, 90)])
def test_calibration(before, after, runs):
    median, _, right = measure(bisect, (before, after), trials=25)
    assert median <= runs * (1 if after == 1 else 1.2)  # so few trials give a rough median
    assert right >= 0.88  # at a true 96%, fewer are right under twice in 100 seeds
