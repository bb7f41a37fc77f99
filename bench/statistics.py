"""What an experiment decides, and after how many runs: `python -m bench.statistics [TRIALS]`.

A world is a function from a run's number and side to what is seen. The tests use the same worlds
with fewer trials.
"""

import sys
from collections import Counter
from random import Random
from statistics import median
from time import perf_counter

from ruleout.methods.experiment import Counts, Result, Seen, Side, Tally

HELPS = (Result.REMOVES, Result.REDUCES)
OPEN_RUNS = 60
TABLE = ((1, 0), (1, 1), (0.5, 0), (0.15, 0), (0.15, 0.04), (0.15, 0.15))
MORE = ((1, 0.5), (0.5, 0.25), (0.03, 0), (0.15, 0.5))


def draw(rng, rate):
    return Seen.PRESENT if rng.random() < rate else Seen.ABSENT


def rates(as_was, changed):
    return lambda rng: lambda run, side: draw(rng, as_was if side == Side.AS_WAS else changed)


def drifts(rng):
    return lambda run, side: draw(rng, max(0.05, 0.9 - run / 100))


def heals(rng):
    end = rng.randrange(3, 30)
    return lambda run, side: draw(rng, run < end)


def bursts(rng):
    active = True

    def world(run, side):
        nonlocal active
        active ^= rng.random() < 0.1
        return draw(rng, 0.95 if active else 0.02)

    return world


def recast(side, before, after):
    """A change that does nothing but make one side's `before` runs read as `after`."""

    def make(rng):
        def world(run, ran):
            seen = rng.choice(list(Seen))
            return after if (ran, seen) == (side, before) else seen

        return world

    return make


IDLE = {
    "steady": rates(1, 1),
    "50%": rates(0.5, 0.5),
    "15%": rates(0.15, 0.15),
    "drifts from 90% to 5%": drifts,
    "comes in bursts": bursts,
    "heals by itself": heals,
    "change turns present into broken": recast(Side.CHANGED, Seen.PRESENT, Seen.BROKEN),
    "change turns broken into absent": recast(Side.CHANGED, Seen.BROKEN, Seen.ABSENT),
}


def first_looks(rng, world):
    """What `open` would have counted: runs until the symptom shows."""
    looks = Counts()
    while not looks.present and looks.runs < OPEN_RUNS:
        looks = looks.plus(world(0, Side.AS_WAS))
    return looks


def steps(rng, make_world, limit):
    """The tally after each run of a user who does not stop."""
    world = make_world(rng)
    tally = Tally(looks=first_looks(rng, world))
    for run in range(limit):
        side = tally.next_side(lambda: rng.random() < 0.5)
        tally.add(side, world(run, side))
        yield tally


def campaign(rng, make_world, limit=5000):
    for tally in steps(rng, make_world, limit):
        if tally.result != Result.UNDECIDED:
            break
    return tally


def outcomes(make_world, trials, seed=1):
    """The median runs to a result, and each result's share."""
    rng = Random(seed)
    tallies = [campaign(rng, make_world) for _ in range(trials)]
    results = Counter(tally.result for tally in tallies)
    runs = median(tally.as_was.runs + tally.changed.runs for tally in tallies)
    return runs, {result: results[result] / trials for result in Result}


def ever_helps(make_world, trials, runs, seed=1):
    """How often a change is called a help at any point of `runs` runs."""
    rng = Random(seed)
    return (
        sum(
            any(tally.differs and tally.result in HELPS for tally in steps(rng, make_world, runs))
            for _ in range(trials)
        )
        / trials
    )


def seconds_a_run(runs):
    rng, repeats = Random(1), 20_000 // runs
    start = perf_counter()
    for _ in range(repeats):
        for tally in steps(rng, IDLE["50%"], runs):
            _ = tally.result
    return (perf_counter() - start) / (repeats * runs)


def main(trials):
    print("| As it was | Changed | Median runs | Results |\n|---|---|---|---|")
    for as_was, changed in TABLE + MORE:
        runs, shares = outcomes(rates(as_was, changed), trials)
        results = ", ".join(f"`{name}` {share:.1%}" for name, share in shares.items() if share)
        print(f"| {as_was:.0%} | {changed:.0%} | {runs:.0f} | {results} |")
    print("\n| Idle change | Ever called a help in 500 runs |\n|---|---|")
    for name, make_world in IDLE.items():
        print(f"| {name} | {ever_helps(make_world, trials, 500):.2%} |")
    short, long = seconds_a_run(20), seconds_a_run(2000)
    print(f"\nA run costs {short * 1e6:.0f} µs; at 2,000 runs, {long / short:.2f} times that.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
