"""`ruleout hook`. Clients read exit code 2 as "block the agent", so no failure here may use it."""

import argparse
import json
import sys
from typing import NoReturn

from ruleout import limits
from ruleout.errors import BadInput, RuleoutError
from ruleout.text import clip

EVENTS = ("start", "prompt", "stop", "edit")
_ABOUT = """\
Answer a coding agent's hook, whose JSON comes on standard input. `ruleout setup` registers these.

  start   Add the open case's status to the context
  prompt  Keep the user's reply to a proposal to skip the model
  stop    Say once what still blocks a case that was worked on
  edit    Refuse a file edit until `ruleout change` gives leave

With no open case it prints nothing. A failure exits 1, which blocks nothing."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(message)


def parser() -> argparse.ArgumentParser:
    made = _Parser(
        "ruleout hook",
        description=_ABOUT,
        epilog="example: echo '{}' | ruleout hook start",
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, width=100),
    )
    made.add_argument("event", choices=EVENTS, metavar="EVENT", help=", ".join(EVENTS))
    return made


def main(argv: list[str]) -> int:
    try:
        _answer(parser().parse_args(argv).event)
    except Exception as error:
        cause = error.message if isinstance(error, RuleoutError) else repr(error)
        print(f"ruleout hook: {clip(cause, 400)}", file=sys.stderr)
        return 1
    return 0


def _answer(event: str) -> None:
    from ruleout.agents.payloads import Payload
    from ruleout.ops.project import Project, current_case

    sent = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(limits.REQUEST_BYTES + 1)
    if len(sent) > limits.REQUEST_BYTES:
        raise BadInput(f"the input is over the limit of {limits.REQUEST_BYTES:,} bytes.")
    payload = Payload(sent)
    with Project(payload.folder) as project:
        if current_case(project) is None:
            return
        from ruleout.agents.hooks import answer

        if reply := answer(event, project, payload):
            print(json.dumps(reply))
