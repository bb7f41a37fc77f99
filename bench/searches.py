"""Runs that the searches need, beside their peers: `python -m bench.searches [TRIALS]`.

The peers are measured where they are installed: `pip install git-bayesect picire`. Each meets the
same culprits as ruleout. ruleout's runs include its checks of the ends; the peers make none. The
runs in which `open` first saw the symptom are not counted, and git-bayesect is given them too.
"""

import sys
from functools import partial
from importlib.util import find_spec
from random import Random
from statistics import mean, median
from time import perf_counter

from bench.statistics import draw, first_looks, rates
from ruleout.methods.bisection import Bisection
from ruleout.methods.experiment import NO_RUNS, Seen
from ruleout.methods.shrinking import Shrinking

COMMITS = 256
RUN_LIMIT = 5000
BAYESECT_CONFIDENCE = 0.95  # the default of `git bayesect run`


def line(commits, looks=NO_RUNS):
    """A search of a history with no merge, whose commits are numbered from the good one."""
    return Bisection("0", {str(commit + 1): [str(commit)] for commit in range(commits)}, looks)


def finish(search, trial):
    """Run a search to its end, and return its history."""
    history = []
    while len(history) < RUN_LIMIT and (asked := search.next()) is not None:
        history.append((asked, trial(asked)))
        search.add(*history[-1])
    return history


def looks_at(rate, rng):
    return first_looks(rng, rates(rate, rate)(rng))


def regression(before, after, rng, commits=COMMITS):
    culprit = rng.randrange(1, commits + 1)
    return culprit, lambda commit: draw(rng, after if int(commit) >= culprit else before)


def bisect(before, after, rng, commits=COMMITS):
    culprit, trial = regression(before, after, rng, commits)
    search = line(commits, looks_at(after, rng))
    return len(finish(search, trial)), search.finding == ("culprit", (str(culprit),))


def bayesect(before, after, rng):
    from git_bayesect import Bisector

    culprit, trial = regression(before, after, rng)
    search = Bisector([1] * COMMITS)  # it numbers commits from the newest
    looks = looks_at(after, rng)
    for shows in [False] * looks.absent + [True] * looks.present:
        search.record(0, shows)
    runs = 0
    while runs < RUN_LIMIT and search.distribution.max() < BAYESECT_CONFIDENCE:
        index = search.select()
        search.record(index, trial(COMMITS - index) == Seen.PRESENT)
        runs += 1
    return runs, COMMITS - search.distribution.argmax() == culprit


def needs(count, size, rate, rng, wanted=Seen.PRESENT):
    needed = set(rng.sample(range(size), count))
    shows = wanted == Seen.PRESENT
    return needed, lambda items: draw(rng, rate * (needed.issubset(items) == shows))


def shrink(count, size, rate, rng, wanted=Seen.PRESENT):
    needed, trial = needs(count, size, rate, rng, wanted)
    search = Shrinking(size, wanted, looks_at(rate, rng))
    return len(finish(search, trial)), search.finding == ("needed", tuple(sorted(needed)))


def picire(count, size, rate, rng):
    from picire import DD, ConfigCache, Outcome

    needed, trial = needs(count, size, rate, rng)
    runs = []

    def test(items, _):
        runs.append(items)
        return Outcome.FAIL if trial(items) == Seen.PRESENT else Outcome.PASS

    found = DD(test, cache=ConfigCache())(list(range(size)))
    return len(runs), set(found) == needed


shrink_fix = partial(shrink, wanted=Seen.ABSENT)
PEERS = {bisect: ("git_bayesect", bayesect), shrink: ("picire", picire)}
# The name, the search, its arguments, and the goal for the median runs.
PROBLEMS = (
    ("256 commits, steady", bisect, (0, 1), 12),
    ("256 commits, 0 to 30%", bisect, (0, 0.3), 85),
    ("256 commits, 5 to 50%", bisect, (0.05, 0.5), 90),
    ("1 line of 30", shrink, (1, 30, 1), 8),
    ("2 lines of 300", shrink, (2, 300, 1), 30),
    ("1 line of 30, 30%", shrink, (1, 30, 0.3), None),
    ("2 lines of 300, 70%", shrink, (2, 300, 0.7), None),
    ("2 hunks of 12", shrink_fix, (2, 12, 1), None),
    ("2 hunks of 12, 30%", shrink_fix, (2, 12, 0.3), None),
)


def measure(search, arguments, trials):
    """The median and the mean runs, and the share of right answers."""
    runs, right = zip(*(search(*arguments, Random(seed)) for seed in range(trials)), strict=True)
    return median(runs), mean(runs), mean(map(bool, right))


def main(trials):
    cell = "{:.0f} ({:.1f}), {:.1%}".format
    print("Median runs (mean), and right answers\n")
    print("| Problem | Goal | ruleout | Peer |\n|---|---|---|---|")
    for name, search, arguments, goal in PROBLEMS:
        module, peer = PEERS.get(search, (None, None))
        if peer is picire and arguments[-1] < 1:
            module = None  # it stops with an assertion when a run does not repeat
        theirs = cell(*measure(peer, arguments, trials)) if module and find_spec(module) else ""
        print(f"| {name} | {goal or ''} | {cell(*measure(search, arguments, trials))} | {theirs} |")
    start = perf_counter()
    runs, _ = bisect(0, 0.3, Random(1), commits=5000)
    print(f"\nAmong 5,000 commits, a choice takes {(perf_counter() - start) / runs * 1e3:.0f} ms.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 400)
