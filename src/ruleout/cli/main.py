"""The `ruleout` command."""

import _thread
import atexit
import gc
import io
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn

from ruleout import __version__
from ruleout.cli.overview import PROGRAMS, overview
from ruleout.command.arguments import plainly_given
from ruleout.command.catalog import OPS, Op
from ruleout.command.paint import Paint
from ruleout.command.render import as_json, as_text, error_json, error_text
from ruleout.errors import RuleoutError, Unavailable
from ruleout.text import clip, printable, unknown

_STARTED_BY_CLIENTS = ("hook", "mcp", "serve", "hashharness")  # outside an agent's sandbox


class Progress:
    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._due = time.monotonic() + 1.0
        self._drawn = False

    def count(self, what: str, done: int, total: int) -> None:
        """In place on a terminal, else in lines."""
        self._show(lambda: f"{what}: {done:,}" + (f" of {total:,}" if total else ""))

    def tick(self, line: Callable[[], str]) -> None:
        """On a terminal only: an agent would pay for every line, and read them when all is over."""
        if self._live:
            self._show(line)

    def say(self, line: str, to_stdout: bool = False) -> None:
        self.clear()
        print(printable(line), file=sys.stdout if to_stdout else sys.stderr, flush=True)

    def clear(self) -> None:
        if self._drawn:
            print("\x1b[K", end="", file=sys.stderr, flush=True)

    def _show(self, line: Callable[[], str]) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + (0.2 if self._live else 5.0)
        self._drawn = self._live
        text = clip(line(), max(Paint.for_stream(sys.stderr).width - 1, 20))
        print(f"\x1b[K{text}\r" if self._live else f"{text}\n", end="", file=sys.stderr, flush=True)


def run(loaded: Callable[[], object] = lambda: None) -> NoReturn:
    """`loaded` is called once the command's code has been imported, before it does anything."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        code = main(sys.argv[1:], loaded)
        sys.stdout.flush()
    except KeyboardInterrupt as stop:
        for note in getattr(stop, "__notes__", ()):
            print(f"Stopped. {note}", file=sys.stderr)
        code = 130
    except (RuntimeError, ImportError) as error:  # how Ctrl-C may come out of a late import
        if not isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):
            raise
        code = 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 141
    # Taking the interpreter apart is a twentieth of a command, and only other threads need it.
    if code == 0 and not _thread._count():
        atexit._run_exitfuncs()
        sys.stderr.flush()
        os._exit(0)
    gc.freeze()
    sys.exit(code)


def main(argv: list[str], loaded: Callable[[], object] = lambda: None) -> int:
    words = _command_first(argv)
    try:
        return _dispatch(words, loaded)
    except BrokenPipeError:
        raise
    except (RuleoutError, OSError) as failure:
        error = failure if isinstance(failure, RuleoutError) else Unavailable(str(failure))
        if isinstance(error, Unavailable):
            from ruleout.project import Project, sandbox

            with suppress(OSError):  # the current folder may be gone
                error.message = f"{error.message}\n{sandbox.obstacle(Project())}".rstrip()
        if "--json" in words[: words.index("--") if "--" in words else None]:
            print(error_json(error))
        else:
            print(error_text(error, Paint.for_stream(sys.stderr)), file=sys.stderr)
        return error.exit_code


def _command_first(argv: list[str]) -> list[str]:
    """`--json` and `--case` may stand before the command too."""
    at = 0
    while at < len(argv) and (argv[at] in ("--json", "--case") or argv[at].startswith("--case=")):
        at += 2 if argv[at] == "--case" else 1
    return [argv[at], *argv[:at], *argv[at + 1 :]] if at < len(argv) else argv


def _dispatch(words: list[str], loaded: Callable[[], object]) -> int:
    name, *rest = words or ["--help"]
    every = bool({"all", "--all"} & {name, *rest})
    if name == "help" and rest and not every:
        name, rest = rest[0], ["--help"]
    if name in ("-h", "--help", "help", "--all"):
        print(overview(every))
        return 0
    if name == "--version":
        print(f"ruleout {__version__}")
        return 0
    if name in PROGRAMS:
        program = import_module(f"ruleout.cli.{name}")
        loaded()
        if name != "completion":
            _restore(confined=name in _STARTED_BY_CLIENTS)
        code: int = program.main(rest)
        return code
    if name not in OPS:
        raise unknown("command", name, [*OPS, *PROGRAMS])
    from ruleout.project import Project, take_notice

    op = OPS[name]
    arguments = _arguments(op, rest)
    wants_json = arguments.pop("_json")
    loaded()
    _restore(confined=False)
    with Project(case=arguments.pop("_case", None)) as project:
        progress = Progress()
        project._progress, project._ticker = progress.count, progress.tick
        is_ci = os.environ.get("CI", "") not in ("", "0", "false")
        project._can_wait = is_ci or sys.stderr.isatty()
        if name == "prove":  # what it compares is the first line of its reply, and cannot wait
            project._say = lambda line: progress.say(line, to_stdout=not wants_json)
        elif sys.stderr.isatty() or not wants_json:  # a program may read both streams as one
            project._say = progress.say
        try:
            result = op.function()(project, **arguments)
        finally:
            progress.clear()
            if notice := take_notice(project):
                print(printable(notice), file=sys.stderr if wants_json else sys.stdout)
    reply = as_json(result) if wants_json else as_text(op, result, Paint.for_stream(sys.stdout))
    print(reply, end="\n" if reply else "")  # an empty list has no line
    return 0 if getattr(result, "ok", True) else 1


def _restore(confined: bool) -> None:
    """Before any program starts, put back the files of an experiment that was killed."""
    from ruleout.project import Project, finish_restoring, restore_quietly

    if confined:
        with suppress(OSError):  # the current folder may be gone, and these may not need it
            restore_quietly(Project())
    elif restored := finish_restoring(Project()):
        print(printable(restored), file=sys.stderr)


def _arguments(op: Op, words: list[str]) -> dict[str, Any]:
    if (found := plainly_given(op.function(), words)) is not None:
        return found
    from ruleout.cli.parsing import parse

    return parse(op, words)
