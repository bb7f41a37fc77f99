"""How the cost of reading a case grows with its matrix of hypotheses and checks."""

import os
import resource
import subprocess
import tempfile
from itertools import pairwise
from pathlib import Path

import ruleout
from bench.commands import RULEOUT, table_model

SIZES = (30, 60, 120)
ROUNDS = 3
COMMANDS = {"report --html": ["report", "--html", "page.html"]}


def build_case(folder, size):
    """An accepted case with `size` hypotheses and as many checks, every one of them run."""
    folder.mkdir()
    (folder / "model.toml").write_text(table_model(size))
    for n in range(size):
        (folder / f"answer-{n}").write_text("yes\n" if n == size - 1 else "no\n")
    with ruleout.Project(folder) as project:
        ruleout.open_case(project, "bench", symptom="orders go missing")
        ruleout.scope(project, layer="db-row", query="the lost count")
        ruleout.observe(project, for_="symptom", source="production-db", command=["echo 7"])
        ruleout.model(project, "model.toml")
        for n in range(size):
            ruleout.run(project, f"check_{n}")
        ruleout.review(project, alternative="the provider lies", rest="not on this path")
        ruleout.accept(project)


def cpu_seconds(folder, words):
    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = used()
    subprocess.run([RULEOUT, *words], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return used() - before


def main():
    for name in ("RULEOUT_STORE", "RULEOUT_CASE"):
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_STATE_HOME"] = scratch
        folders = {size: Path(scratch, str(size)) for size in SIZES}
        for size, folder in folders.items():
            build_case(folder, size)
        for name, words in COMMANDS.items():
            rounds = [[cpu_seconds(f, words) for f in folders.values()] for _ in range(ROUNDS)]
            least = [min(times) for times in zip(*rounds, strict=True)]
            times = ", ".join(f"{s:.2f} s at {n}" for s, n in zip(least, SIZES, strict=True))
            growth = " and ".join(f"{b / a:.1f}" for a, b in pairwise(least))
            print(f"{name}: {times}. It grows {growth} times, and the matrix 4 times.")
        # A page that ran out of time would hide how its cost grows.
        for size, folder in folders.items():
            if 'id="untried"' in (folder / "page.html").read_text():
                print(f"At {size} the page ran out of time for previews, so its figure is too low.")


if __name__ == "__main__":
    main()
