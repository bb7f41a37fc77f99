"""What checkpoint calls cost in a long chain, against a short one.

    python -m bench.checkpoints [--large 100000]

Both chains are real SQLite stores with every view file on disk. Calls on the two alternate, so
that a busy machine slows both alike.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack

from ruleout import checkpoint
from ruleout.checkpoints.chain import Chain
from ruleout.checkpoints.folder import refresh
from ruleout.checkpoints.records import TYPES
from ruleout.checkpoints.tree import MAIN_CHAIN, Checkpoint, Content
from ruleout.project import Project, store

SMALL = 1000
ROUNDS = 200
GOAL = 1.5
ALWAYS, OFTEN_WRONG, MIDWAY = "the build is green", "the cache is warm", "the schema is frozen"


def fill(project: Project, size: int) -> None:
    """Nine tenths with a small taint every ten checkpoints, then a tenth lost in one taint."""
    ledger = store(project, create=True)
    ledger.ensure_types(TYPES)
    chain = Chain(ledger, MAIN_CHAIN)

    def add(number: int, *assumptions: str) -> Checkpoint:
        made = [ALWAYS, f"step {number} worked", *assumptions]
        content = Content(f"Step {number}", ["looked", "decided"], made, {"rows": number}, {}, {})
        return chain.add(Checkpoint("", MAIN_CHAIN, 0, 0, "", None, None, 0.9, 0.0, None, content))

    for start in range(0, size * 9 // 10, 100):
        with chain.locked():
            for ten in range(start, start + 100, 10):
                for number in range(ten, ten + 8):
                    add(number, *[MIDWAY] * (number >= size // 2))
                chain.taint([add(ten + 8, OFTEN_WRONG), add(ten + 9)], "the cache was cold")
    with chain.locked():
        last = [add(number, OFTEN_WRONG) for number in range(size * 9 // 10, size)]
        chain.taint(last[:1], "the cache was cold all along")
    assert refresh(project, chain) is None and chain.summary().checkpoints == size


def first_checkpoints(project: Project) -> None:
    chain = Chain(store(project), MAIN_CHAIN)
    for assumption in (ALWAYS, OFTEN_WRONG, MIDWAY):
        assert chain.assuming(assumption)


CALLS: dict[str, Callable[[Project], object]] = {
    "`find-valid`": checkpoint.find_valid,
    "Finding three assumptions' first checkpoints": first_checkpoints,
    "`create`, views included": lambda project: checkpoint.create(
        project, task="One more step", confidence=0.9, assumptions=[ALWAYS, OFTEN_WRONG]
    ),
    "`taint --assumption` of that one, views included": lambda project: checkpoint.taint(
        project, assumption=OFTEN_WRONG
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=int, default=100_000, help="a multiple of 1,000")
    sizes = (SMALL, parser.parse_args().large)
    times: dict[str, tuple[list[float], list[float]]] = {name: ([], []) for name in CALLS}
    with ExitStack() as stack:
        projects = []
        for size in sizes:
            print(f"writing {size:,} checkpoints", file=sys.stderr)
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            projects.append(stack.enter_context(Project(folder, store="ledger.db")))
            fill(projects[-1], size)
        for _ in range(ROUNDS):
            for name, call in CALLS.items():
                for project, taken in zip(projects, times[name], strict=True):
                    started = time.perf_counter()
                    call(project)
                    taken.append(time.perf_counter() - started)
    print(f"| Median of {ROUNDS} calls | At {sizes[0]:,} | At {sizes[1]:,} | Ratio | Goal | |")
    print("|---|---|---|---|---|---|")
    for name, both in times.items():
        small, large = (1000 * statistics.median(taken) for taken in both)
        verdict = "met" if large / small <= GOAL else "short"
        figures = f"{small:.2f} ms | {large:.2f} ms | {large / small:.2f}"
        print(f"| {name} | {figures} | {GOAL} | {verdict} |")


if __name__ == "__main__":
    main()
