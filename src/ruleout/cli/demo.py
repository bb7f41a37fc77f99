"""`ruleout demo`."""

import argparse
import json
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
    from ruleout.demo.investigation import CASE, HTML, MARKDOWN
    from ruleout.demo.tour import tour

    folder = stage.fresh_folder(Path(given.folder))
    cause = tour(folder, given.plant, quiet=given._json)
    if given._json:
        paths = {"folder": folder, "path": folder / MARKDOWN, "html": folder / HTML}
        print(json.dumps({"ok": True, "case": CASE, "cause": [cause], **paths}, default=str))
    return 0
