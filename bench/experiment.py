"""What ruleout itself costs for each run of an experiment, as a multiple of a bare `bash -c true`.

The probe is one shell built-in, and it reads a file that is switched. Each size is a whole `try`
in this process, record included. What a call costs whatever its size is found from a call of one
run, and is given apart.
"""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import ruleout

SIZES = (20, 200, 2000)
ROUNDS = 3
GOAL = 5


def bare(runs=100):
    start = time.perf_counter()
    for _ in range(runs):
        subprocess.run(["bash", "-c", "true"], check=True)
    return (time.perf_counter() - start) / runs


def campaign(runs):
    """The seconds of a `try` whose bound is too tight to be reached in this many runs."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = os.environ["XDG_CONFIG_HOME"] = f"{folder}/home"
        subprocess.run(["git", "init", "-q", root := f"{folder}/project"], check=True)
        os.chdir(root)
        Path("setting").write_text("")
        with ruleout.Project() as project:
            ruleout.open_case(project, "empty", symptom="empty", command=["test", "-s", "setting"])
            Path("setting").write_text("on")
            start = time.perf_counter()
            tried = ruleout.try_(
                project, ["fix"], edits=[], chain="a -> b -> c -> d", runs=runs, below="0.01%"
            )
            seconds = time.perf_counter() - start
        os.chdir("/")
    assert sum(side.runs for side in tried.runs) == runs, tried
    return seconds


def main():
    campaign(1)  # the imports
    fixed, ratios = [], {size: [] for size in SIZES}
    for _ in range(ROUNDS):
        for size in SIZES:
            # Short calls are repeated, since the difference of two of them is noisy.
            pairs = [(campaign(size), campaign(1), bare(20)) for _ in range(max(1, 200 // size))]
            whole, least, base = map(statistics.median, zip(*pairs, strict=True))
            ratios[size].append((whole - least) / (size - 1) / statistics.mean([base, bare()]))
            fixed.append(least)
    for size, found in ratios.items():
        print(f"{size:>5} runs: {statistics.median(found):.1f} bare runs each; the goal is {GOAL}.")
    print(f"A call of one run takes {statistics.median(fixed):.2f} s.")


if __name__ == "__main__":
    main()
