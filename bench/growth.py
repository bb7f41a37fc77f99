"""How the cost of reading a case grows with its matrix of hypotheses and checks."""

import os
import tempfile
from itertools import pairwise
from pathlib import Path

import ruleout
from bench.commands import table_model
from bench.ledger_scale import cost

SIZES = (30, 60, 120)
ROUNDS = 3
VERIFY = ["verify", "investigations/bench/case.jsonl"]
NEEDS_Z3 = '[vars]\nload = { type = "int", min = 0 }\n[rules.causal]\nbounded = "load < 100"\n'


def build_case(folder, size, rule=""):
    """An accepted case with `size` hypotheses and as many checks, every one of them run."""
    folder.mkdir()
    (folder / "model.toml").write_text(table_model(size) + rule)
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


def report(name, folders, words):
    rounds = [[cost(folder, *words) for folder in folders.values()] for _ in range(ROUNDS)]
    least = [min(costs) for costs in zip(*rounds, strict=True)]
    each = (f"{s:.2f} s and {mb:.0f} MB at {n}" for (s, mb), n in zip(least, folders, strict=True))
    growth = " and ".join(f"{b / a:.1f}" for (a, _), (b, _) in pairwise(least))
    print(f"{name}: {', '.join(each)}. It grows {growth} times, and the matrix 4 times.")


def main():
    for name in ("RULEOUT_STORE", "RULEOUT_CASE"):
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_STATE_HOME"] = scratch
        folders = {size: Path(scratch, str(size)) for size in SIZES}
        for size, folder in folders.items():
            build_case(folder, size)
        on_z3 = {size: Path(scratch, f"z3-{size}") for size in SIZES[:2]}
        for size, folder in on_z3.items():
            build_case(folder, size, NEEDS_Z3)
        report("report --html", folders, ["report", "--html", "page.html"])
        report("verify BUNDLE", folders, VERIFY)
        report("verify BUNDLE, with Z3", on_z3, VERIFY)
        # A page that ran out of time would hide how its cost grows.
        for size, folder in folders.items():
            if 'id="untried"' in (folder / "page.html").read_text():
                print(f"At {size} the page ran out of time for previews, so its figure is too low.")


if __name__ == "__main__":
    main()
