"""What `status`, `observe` and `run` cost on a case, as multiples of an empty Python start."""

import compileall
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import ruleout

RULEOUT = str(Path(sys.executable).with_name("ruleout"))
ROUNDS = 31
CHECKS = 6
GOALS = {"status": 4, "observe": 5, "run": 6.5}
COMMANDS = {
    "status": [RULEOUT, "status"],
    "observe": [RULEOUT, "observe", "--source", "production-db", "--", "echo", "96"],
    "run": [RULEOUT, "run", "check_1"],
    "python": [sys.executable, "-c", ""],
}


def table_model(checks=CHECKS):
    chain = 'chain = "a condition -> a mechanism -> a change of state -> the symptom"'
    text = (
        'format = 1\n[assumptions.build]\nclaim = "It runs this code"\nkind = "identity"\n'
        f'check = "check_0"\nholds = "no"\n[hypotheses.cause_0]\nnegates = "build"\n{chain}\n'
    )
    for n in range(checks):
        text += f'[checks.check_{n}]\nsource = "production-db"\nrun = "cat answer-{n}"\n'
        text += 'outcomes = ["yes", "no"]\n'
        if n:
            text += f'otherwise = "no"\n[hypotheses.cause_{n}]\n{chain}\n'
            text += f'predicts = {{ check_{n} = "yes" }}\n'
    return text


def build_case(folder, records):
    """A table model, then observations: every other one is of a check, and carries a verdict."""
    folder.mkdir()
    (folder / "model.toml").write_text(table_model())
    for n in range(CHECKS):
        (folder / f"answer-{n}").write_text("no\n")
    with ruleout.Project(folder) as project:
        ruleout.open_case(project, "bench", symptom="orders go missing")
        ruleout.scope(project, layer="db-row", query="the lost count")
        ruleout.observe(project, for_="symptom", source="production-db", command=["echo 7"])
        ruleout.model(project, "model.toml")
        for n in range(records - 4):
            if n % 2:
                ruleout.observe(project, source="production-logs", text=f"log line {n}\n" * 20)
            else:
                ruleout.run(project, f"check_{n // 2 % (CHECKS - 2)}")


def medians(folder):
    """Wall times. The commands take turns, each on a fresh copy of the store."""
    store, saved = folder / ".ruleout", folder / "saved"
    shutil.copytree(store, saved)
    times = {name: [] for name in COMMANDS}
    for _ in range(ROUNDS):
        for name, command in COMMANDS.items():
            shutil.rmtree(store)
            shutil.copytree(saved, store)
            os.sync()
            start = time.perf_counter()
            subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def main():
    for name in ("RULEOUT_STORE", "RULEOUT_CASE"):
        os.environ.pop(name, None)
    compileall.compile_dir(Path(ruleout.__file__).parent, quiet=1)  # as an installer does
    print("| Records | Command | Time | Empty Python starts | Goal | |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for records, allowance in ((100, 1), (1000, 2)):
            folder = Path(scratch, str(records))
            build_case(folder, records)
            found = medians(folder)
            for name, goal in GOALS.items():
                ratio, most = found[name] / found["python"], goal * allowance
                cells = f"{records:,}", f"`{name}`", f"{found[name] * 1000:.0f} ms", f"{ratio:.1f}"
                print("|", " | ".join(cells), f"| {most} | {'met' if ratio <= most else 'short'} |")
    print(f"\nAn empty Python start took {found['python'] * 1000:.1f} ms.")


if __name__ == "__main__":
    main()
