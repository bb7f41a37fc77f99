"""How often `--measure` calls a change a gain: `python -m bench.ratios [TRIALS]`.

A noise is a function from a run's number to its cost. The tests use the same ones.
"""

import sys
from math import sin
from random import Random
from statistics import median

from ruleout.methods.experiment import Result, Seen, Side
from ruleout.methods.ratios import Measured


def walks(rng):
    level = 1.0

    def cost(run):
        nonlocal level
        level *= rng.lognormvariate(0, 0.1)
        return level

    return cost


NOISES = {
    "quiet": lambda rng: lambda run: rng.lognormvariate(0, 0.03),
    "skewed": lambda rng: lambda run: rng.lognormvariate(0, 0.5),
    "stalls": lambda rng: lambda run: rng.paretovariate(1.2),
    "warms up": lambda rng: lambda run: (1 + 9 * 0.9**run) * rng.lognormvariate(0, 0.1),
    "heats up": lambda rng: lambda run: 1.2**run * rng.lognormvariate(0, 0.1),
    "waves": lambda rng: lambda run: (2 + sin(run / 3)) * rng.paretovariate(4),
    "every other run": lambda rng: lambda run: 1 + run % 2 + rng.expovariate(10),
    "wanders": walks,
}


def play(noise, ratio, rng, most=200, stops=True):
    """The tally, and whether any look at it would have ruled the true ratio out from below."""
    cost, tally, was_wrong = noise(rng), Measured("seconds"), False
    for run in range(most):
        side = tally.next_side(lambda: rng.random() < 0.5)
        is_old = side is Side.AS_WAS
        tally.add(side, Seen.PRESENT if is_old else Seen.ABSENT, cost(run) * ratio**is_old)
        if run % 2:
            was_wrong = was_wrong or (tally.ratio.low or 0) > ratio
            if stops and tally.result is not Result.UNDECIDED:
                break
    return tally, was_wrong


def main(trials):
    print("| Noise | Idle: removes | Idle: any gain, ever | Twice as fast: removes | Its runs |")
    print("|---|---|---|---|---|")
    for name, noise in NOISES.items():
        rng = Random(name)
        idle = [play(noise, 1, rng)[0].result for _ in range(trials)]
        wrong = sum(play(noise, 1, rng, stops=False)[1] for _ in range(trials))
        real = [play(noise, 2, rng)[0] for _ in range(trials // 10)]
        found = sum(tally.result is Result.REMOVES for tally in real) / len(real)
        shares = f"{idle.count(Result.REMOVES) / trials:.2%} | {wrong / trials:.2%} | {found:.0%}"
        print(f"| {name} | {shares} | {median(len(tally.readings) for tally in real):.0f} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
