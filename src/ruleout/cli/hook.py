"""`ruleout hook`. Clients read exit code 2 as "block the agent", so no failure here may use it."""

import argparse
import json
import os
import sys
from typing import TYPE_CHECKING

from ruleout import limits
from ruleout.cli.usage import Parser
from ruleout.command.render import error_json
from ruleout.errors import BadInput, RuleoutError
from ruleout.text import clip

if TYPE_CHECKING:
    from ruleout.agents.payloads import Payload

_PROJECT_FOLDERS = ("CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "CURSOR_PROJECT_DIR")
EVENTS = ("start", "prompt", "stop", "edit")
_ABOUT = """\
Answer a coding agent's hook, whose JSON comes on standard input. `ruleout setup` registers these.

  start   Add the open case's status to the context
  prompt  Keep the user's reply to a proposal to skip the model
  stop    Say once what still blocks a case that was worked on
  edit    Refuse a file edit until `ruleout change` allows it

With no open case it prints nothing. A failure exits 1, which blocks nothing."""


def _event(name: str) -> str:
    """Our name for an event, from a client's in any spelling: SessionStart, session-start."""
    if name in EVENTS:
        return name
    from ruleout.agents.clients import CLIENTS

    bare = name.lower().replace("-", "").replace("_", "")
    pairs = (pair for client in CLIENTS.values() for pair in client.events.items())
    return next((ours for ours, theirs in pairs if theirs.lower() == bare), name)


def parser() -> argparse.ArgumentParser:
    made = Parser("ruleout hook", _ABOUT, "echo '{}' | ruleout hook start")
    made.add_json()
    about = f"{', '.join(EVENTS)}, or a client's name for one, such as SessionStart"
    made.add_argument("event", type=_event, choices=EVENTS, metavar="EVENT", help=about)
    return made


def main(argv: list[str]) -> int:
    try:
        # A hook runs at every prompt and edit, and from Python 3.14 on a parser is slow to make.
        plain = len(argv) == 1 and argv[0] in EVENTS
        reply = _answer(argv[0] if plain else parser().parse_args(argv).event)
        if reply or "--json" in argv:
            print(json.dumps(reply or {}))
    except Exception as error:
        cause = error.message if isinstance(error, RuleoutError) else repr(error)
        print(f"ruleout hook: {clip(cause, 400)}", file=sys.stderr)
        if "--json" in argv and isinstance(error, RuleoutError):
            print(error_json(error))
        return 1
    return 0


def _answer(event: str) -> dict[str, object] | None:
    from ruleout.agents.payloads import Payload
    from ruleout.project import Project, current_case, restore_quietly

    sent = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(limits.REQUEST_BYTES + 1)
    if len(sent) > limits.REQUEST_BYTES:
        raise BadInput(f"the input is over the limit of {limits.REQUEST_BYTES:,} bytes.")
    payload = Payload(sent)
    for folder in _folders(event, payload):
        with Project(folder) as project:
            restore_quietly(project)
            if current_case(project) is None:
                continue
            from ruleout.agents.hooks import answer

            if (reply := answer(event, project, payload)) or event != "edit":
                return reply
    return None


def _folders(event: str, payload: "Payload") -> list[str]:
    """Where a case may be open. The agent's shell may have wandered into a nested repository."""
    from ruleout.project import Project, root

    here = Project(payload.folder)._worktree
    others: list[str] = []
    if not here.name:  # a linked worktree is a place of its own, even inside the client's folder
        others += filter(None, map(os.environ.get, _PROJECT_FOLDERS))
    if event == "edit" and not os.environ.get("RULEOUT_CASE"):
        others += map(os.path.dirname, payload.edited_paths())
    roots = dict.fromkeys(root(Project(folder)) for folder in others)
    return [payload.folder, *(top for top in roots if top != here.root)]
