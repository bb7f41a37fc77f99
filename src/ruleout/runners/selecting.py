"""A command, rewritten to run fewer tests or to go on after a failure.

A selection is None where it cannot be made safely, as through `make test`. Run the whole command
then. It may run more tests than were asked for, and the runner may report the others as skipped.
"""

import shlex
from collections.abc import Callable, Sequence

from ruleout.runners.catalog import RUNNERS
from ruleout.runners.invocations import Invocation, invocations
from ruleout.runners.protocol import Runner
from ruleout.runners.results import Test
from ruleout.shell.commands import inner_script

_LONGEST = 100_000  # Linux refuses an argument of 128 KB, and the command is one


def only(command: str, folder: str, tests: Sequence[Test]) -> str | None:
    return _rewritten(command, folder, lambda r, call: r.only(call, tests)) if tests else None


def only_files(command: str, folder: str, files: Sequence[str]) -> str | None:
    """`files` are test files that exist, from `folder`. In Go they stand for their packages."""
    return _rewritten(command, folder, lambda r, call: r.only_files(call, files)) if files else None


def neighbours(command: str, folder: str, tests: Sequence[Test]) -> str | None:
    """All that share a file with these tests, or in Go and Rust a package."""
    return _rewritten(command, folder, lambda r, call: r.neighbours(call, tests)) if tests else None


def keep_going(command: str, folder: str) -> str:
    """Past a failure, and past a file that does not load. Failing that, the command as it is."""
    return _rewritten(command, folder, lambda r, call: r.keep_going(call)) or command


def telling(command: str, folder: str) -> str:
    return _rewritten(command, folder, lambda r, call: r.telling(call)) or command


def _rewritten(
    command: str, folder: str, change: Callable[[type[Runner], Invocation], list[str] | None]
) -> str | None:
    if inner := inner_script(command):
        script = _rewritten(inner[1], folder, change)
        return script and shlex.join([inner[0], "-c", script])
    found = [(r, call) for r in RUNNERS for call in invocations(command, folder, r.PROGRAM)]
    if len(found) != 1:
        return None
    runner, call = found[0]
    if call is None or (args := change(runner, call)) is None:
        return None
    rewritten = call.command(args)
    return rewritten if len(rewritten.encode(errors="replace")) < _LONGEST else None
