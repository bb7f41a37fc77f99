"""`ruleout setup`."""

import argparse
import sys
from typing import TYPE_CHECKING

from ruleout.agents.clients import CLIENTS
from ruleout.cli.usage import Parser
from ruleout.command.paint import Paint
from ruleout.command.render import as_json
from ruleout.text import counted

if TYPE_CHECKING:
    from ruleout.agents.installing import Setup


def parser() -> argparse.ArgumentParser:
    made = Parser(
        "ruleout setup",
        "Install the skills, the MCP server and the hooks in this project.\n"
        "Other settings stay as they are, and no command is approved in advance.",
        "ruleout setup claude --hold-edits",
    )
    made.add_json()
    made.add_argument(
        "client", nargs="?", choices=CLIENTS, help="The coding agent; with --as, claude by default"
    )
    made.add_argument(
        "--as",
        dest="stand_in",
        choices=["hashharness"],
        metavar="hashharness",
        help="Also serve the store tools under that server's name, in its place",
    )
    made.add_argument(
        "--hold-edits",
        action="store_true",
        help="While a case is open, refuse file edits until `ruleout change` allows them",
    )
    made.add_argument(
        "--remove",
        action="store_true",
        help="Take out what setup added; with --as or --hold-edits, only that part",
    )
    made.add_argument("--dry-run", action="store_true", help="Show the changes, and make none")
    return made


def main(argv: list[str]) -> int:
    made = parser()
    given = made.parse_args(argv)
    if not (given.client or given.stand_in):
        made.error(f"name the client: {', '.join(CLIENTS)}")
    from ruleout.agents.installing import setup
    from ruleout.project import Project

    result = setup(
        Project(),
        given.client or "claude",  # the one whose `mcp__hashharness__*` names are being kept
        remove=given.remove,
        dry_run=given.dry_run,
        stand_in=bool(given.stand_in),
        hold_edits=given.hold_edits,
    )
    paint = Paint.for_stream(sys.stdout)
    print(as_json(result) if given._json else paint.finish(_text(result, given.remove, paint)))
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
