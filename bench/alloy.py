"""Alloy's matrix of 8 hypotheses by 12 checks: one warm JVM against one JVM a query.

    python -m bench.alloy [--full]

The baseline runs Alloy's own command line once for each hypothesis and outcome. By default it runs
a seeded sample of those queries and scales the time up; `--full` runs them all.
"""

import argparse
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ruleout.diagnosis.engine import Engine
from ruleout.modelfile.loading import load_model
from ruleout.solvers.alloy import jar as alloy_jar
from ruleout.solvers.alloy import java

MODELS = Path(__file__).resolve().parent.parent / "examples" / "models"
ROUNDS = 3
SAMPLE = 24
SPEED_GOAL = 30
MEMORY_GOAL_MB = 1024


def read(name):
    return (MODELS / name).read_text()


def warm(model):
    """The whole matrix, from no JVM to no JVM."""
    with Engine(model, seconds=600) as engine:
        return engine.predictions()


def cold(model, command, cause, check, outcome):
    """Whether this outcome is possible with exactly this cause, from a JVM of its own."""
    first = next(iter(model.checks[check].outcomes))
    parts = [f"{'' if name == cause else 'not '}H_{name}" for name in model.hypotheses]
    parts += ["Symptom", f"{'' if outcome == first else 'not '}C_{check}__{first}"]
    source = model.alloy_source.replace("run Scope {}", f"run Scope {{ {' and '.join(parts)} }}")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "query.als").write_text(source)
        words = [*command, "exec", "--type", "xml", "--output", "-", "query.als"]
        done = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=True)
    return "<instance" in done.stdout


def timed(function, *arguments):
    """The result, the wall seconds, and the CPU seconds with those of child processes."""

    def cpu():
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    wall, used = time.perf_counter(), cpu()
    result = function(*arguments)
    return result, time.perf_counter() - wall, cpu() - used


def peak_megabytes():
    """This process's peak plus its largest child's."""
    whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    peak = sum(resource.getrusage(who).ru_maxrss for who in whose)
    return peak / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--full", action="store_true", help="run every query of the baseline")
    full = parser.parse_args().full
    model = load_model(read("permissions.toml"), "permissions.toml", read)
    cells = [
        (cause, name, outcome)
        for cause in model.hypotheses
        for name, check in model.checks.items()
        for outcome in check.outcomes
    ]
    sample = cells if full else random.Random(6).sample(cells, SAMPLE)

    ours, theirs, memory, agreed = [], [], None, 0
    for turn in range(ROUNDS):
        table, *seconds = timed(warm, model)
        ours.append(seconds)
        memory = memory or peak_megabytes()  # read before any JVM of the baseline has run
        command = [next(java.runtimes([])).program, "-jar", alloy_jar.find_jar([])]
        for cause, check, outcome in sample[turn::ROUNDS]:
            possible, *seconds = timed(cold, model, command, cause, check, outcome)
            theirs.append(seconds)
            agreed += possible == (outcome in table[cause].get(check, (outcome,)))

    size = f"{len(model.hypotheses)} hypotheses by {len(model.checks)} checks"
    print(f"Alloy, {size}. The baseline ran {len(sample)} of its {len(cells)} queries.\n")
    print("| Measure | One warm JVM | One JVM a query | Ratio | Goal | Result |")
    print("|---|---|---|---|---|---|")
    for column, name in enumerate(("Wall time", "CPU time")):
        fast = statistics.median(run[column] for run in ours)
        slow = statistics.fmean(run[column] for run in theirs) * len(cells)
        verdict = "met" if slow / fast >= SPEED_GOAL else "short"
        row = f"{fast:.1f} s | {slow:.0f} s | {slow / fast:.0f}x | {SPEED_GOAL}x | {verdict}"
        print(f"| {name} | {row} |")
    verdict = "met" if memory < MEMORY_GOAL_MB else "short"
    print(f"| Peak memory, JVM included | {memory:.0f} MB | | | under 1 GB | {verdict} |")
    verdict = "met" if agreed == len(sample) else "short"
    print(f"| Answers that agree | {agreed} of {len(sample)} | | | all | {verdict} |")
    return 0 if agreed == len(sample) else 1


if __name__ == "__main__":
    sys.exit(main())
