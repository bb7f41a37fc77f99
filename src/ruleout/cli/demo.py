"""`ruleout demo`."""

import argparse
import json
import shlex
from pathlib import Path

from ruleout.cli.usage import Parser
from ruleout.demo import stage
from ruleout.demo.stage import BUGS, DEFAULT
from ruleout.text import unknown


def parser() -> argparse.ArgumentParser:
    made = Parser(
        "ruleout demo",
        "Catch a false fix and prove the true one. Then prove the causes in three cases: a flaky\n"
        "test by experiment, lost orders by elimination, and a sale day's losses by accounting.\n"
        "All is in a small shop, which listens on loopback only, and briefly.",
        "ruleout demo --plant lock_timeout",
    )
    made.add_json()
    made.add_argument(
        "folder",
        nargs="?",
        default=stage.DEFAULT_FOLDER,
        metavar="DIR",
        help=f"A new or empty folder, {stage.DEFAULT_FOLDER} by default. A rerun goes in DIR-2",
    )
    made.add_argument(
        "--plant",
        default=DEFAULT,
        metavar="NAME",
        help=f"The second case's bug: {', '.join(sorted(BUGS))}. "
        f"With any but {DEFAULT}, the third case is left out",
    )
    return made


def main(argv: list[str]) -> int:
    given = parser().parse_args(argv)
    if given.plant not in BUGS:
        raise unknown("bug", given.plant, list(BUGS))
    from ruleout.demo import accounting, experiment, review
    from ruleout.demo.investigation import CASE, HTML, MARKDOWN, investigate
    from ruleout.demo.terminal import Terminal

    folder = stage.fresh_folder(Path(given.folder))
    stage.furnish(folder, BUGS[given.plant])
    till, terminal = (Terminal(at, quiet=given._json) for at in (folder / stage.TILL, folder))
    others: list[Path] = []
    count = "three" if given.plant == DEFAULT else "two"
    review.prove(Terminal(folder / stage.PRICES, quiet=given._json))
    till.say(f"A harder bug gets a case. Here are {count}. The first shows in a checkout.")
    till.show(f"$ cd {shlex.quote(str(till.folder))}", "bold")
    if till.git("init"):
        experiment.prove(till)
        others.append(till.folder / f"investigations/{experiment.CASE}/report.html")
    else:
        till.say("Proving it by experiment needs git, which does not run here.")
    terminal.say(
        "The second shows only in production, where nothing can be switched. The shop turns "
        "payment webhooks into orders, and has just had a real day's traffic: "
        f"{stage.trade(folder)}."
    )
    terminal.show("$ cd ..", "bold")
    cause = investigate(terminal)
    other = next(name for name in BUGS if name != given.plant)
    terminal.say(f"The same model finds any of the seven. Try: ruleout demo --plant {other}")
    if given.plant == DEFAULT:
        accounting.prove(Terminal(folder / accounting.CASE, quiet=given._json))
        others.append(folder / f"{accounting.CASE}/investigations/{accounting.CASE}/report.html")
    terminal.show("".join(f"\nAnother case:    {path}" for path in others))
    terminal.show(f"Markdown report: {folder / MARKDOWN}\nHTML report:     {folder / HTML}")
    if given._json:
        paths = {"folder": folder, "path": folder / MARKDOWN, "html": folder / HTML}
        print(json.dumps({"ok": True, "case": CASE, "cause": [cause], **paths}, default=str))
    return 0
