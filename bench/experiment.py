"""What each run of an experiment costs, as a multiple of a bare `bash -c true`.

The probe is one shell built-in, which reads a file that is switched. Each size is a whole `try`
in this process, with its snapshots and its record. A call of one run gives the part of that which
does not grow with the runs.
"""

import os
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import ruleout

ROUNDS = {20: 15, 200: 5, 2000: 2}
GOAL = 5
BASH = shutil.which("bash")


def timed(work):
    """Wall seconds, and CPU seconds with those of child processes."""

    def clocks():
        users = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
        return time.perf_counter(), sum(sum(resource.getrusage(who)[:2]) for who in users)

    start = clocks()
    work()
    return [end - began for end, began in zip(clocks(), start, strict=True)]


def bare(runs):
    spent = timed(lambda: [subprocess.run([BASH, "-c", "true"], check=True) for _ in range(runs)])
    return [seconds / runs for seconds in spent]


def campaign(runs):
    """A `try` whose bound is too tight to be reached in this many runs."""

    def work():
        tried = ruleout.try_(
            project, ["fix"], edits=[], chain="a -> b -> c -> d", runs=runs, below="0.01%"
        )
        assert sum(side.runs for side in tried.runs) == runs, tried

    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = os.environ["XDG_CONFIG_HOME"] = f"{folder}/home"
        subprocess.run(["git", "init", "-q", root := f"{folder}/project"], check=True)
        os.chdir(root)
        Path("setting").write_text("")
        with ruleout.Project() as project:
            ruleout.open_case(project, "empty", symptom="empty", command=["test", "-s", "setting"])
            Path("setting").write_text("on")
            spent = timed(work)
        os.chdir("/")
    return spent


def main():
    campaign(20)  # the imports
    print(f"Bare runs for each run; the goal is {GOAL}.")
    print("| Runs | Each further run | In CPU time | The whole call, per run | In CPU time |")
    for size, rounds in ROUNDS.items():
        rows = [(campaign(size), campaign(1), bare(max(20, size // 10))) for _ in range(rounds)]
        further, whole = [], []
        for clock in (0, 1):
            call, least, base = (
                statistics.median(row[column][clock] for row in rows) for column in range(3)
            )
            further.append((call - least) / (size - 1) / base)
            whole.append(call / size / base)
        print(f"| {size:,} | " + " | ".join(f"{ratio:.1f}" for ratio in further + whole) + " |")


if __name__ == "__main__":
    main()
