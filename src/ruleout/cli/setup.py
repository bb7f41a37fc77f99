"""`ruleout setup`."""

import argparse
import sys
from typing import TYPE_CHECKING, NoReturn

from ruleout.agents.clients import CLIENTS
from ruleout.errors import BadInput
from ruleout.text import counted
from ruleout.views.paint import Paint
from ruleout.views.render import as_json

if TYPE_CHECKING:
    from ruleout.agents.installing import Setup

_EXAMPLE = "ruleout setup claude --hold-edits"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message}. For example: {_EXAMPLE}", remedy="ruleout setup --help")


def parser() -> argparse.ArgumentParser:
    made = _Parser(
        "ruleout setup",
        description="Install the skills, the MCP server and the hooks in this project. Other"
        " settings stay as they are, and no command is approved in advance.",
        epilog=f"example: {_EXAMPLE}",
        allow_abbrev=False,
    )
    made.add_argument("client", choices=CLIENTS, help="The coding agent")
    made.add_argument(
        "--as",
        dest="stand_in",
        choices=["hashharness"],
        help="Also serve the store tools under that server's name, in its place",
    )
    made.add_argument(
        "--hold-edits",
        action="store_true",
        help="While a case is open, refuse file edits until `ruleout change` gives leave",
    )
    made.add_argument(
        "--remove",
        action="store_true",
        help="Take out what setup added; with --as or --hold-edits, only that part",
    )
    made.add_argument("--dry-run", action="store_true", help="Show the changes, and make none")
    made.add_argument("--json", action="store_true", help="Print one JSON object")
    return made


def main(argv: list[str]) -> int:
    given = parser().parse_args(argv)
    from ruleout.agents.installing import setup
    from ruleout.ops.project import Project

    result = setup(
        Project(),
        given.client,
        remove=given.remove,
        dry_run=given.dry_run,
        stand_in=bool(given.stand_in),
        hold_edits=given.hold_edits,
    )
    paint = Paint.for_stream(sys.stdout)
    print(as_json(result) if given.json else paint.finish(_text(result, given.remove, paint)))
    return 0


def _text(result: "Setup", removing: bool, paint: Paint) -> str:
    client = CLIENTS[result.client]
    lines = [f"  {entry}" for entry in result.entries]
    for action in ("create", "update", "delete"):
        names = [name for name, done in result.changes.items() if done == action]
        if count := sum(name.startswith(client.skills) for name in names):
            lines.append(f"  {client.skills}: {action} {counted(count, 'file')}")
    if not result.changes:
        head = "Nothing to remove for" if removing else "Already set up for"
    elif result.dry_run:
        head = "Dry run, with nothing changed, for"
    else:
        head = "Removed from" if removing else "Set up for"
    lines = [paint(f"{head} {client.title} in {result.root}", "bold"), *lines, *result.notes]
    if result.changes and not (removing or result.dry_run):
        lines.append(client.advice)
    return "\n".join(lines)
