"""Run one shell command to its end or its time limit, and leave none of its processes behind."""

import os
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache

from ruleout.errors import BadInput, Unavailable
from ruleout.quick_typing import NamedTuple
from ruleout.shell import orphans
from ruleout.shell.commands import inner_script
from ruleout.shell.statuses import SHELL_NAME

Sink = Callable[[bytes], None]
Poll = Callable[["subprocess.Popen[bytes]"], int | None]

_TICK = 0.05
# What Python puts in its own LC_CTYPE where it starts in the C locale (PEP 538).
_JOB_FILES = {f"GITHUB_{name}" for name in ("STEP_SUMMARY", "OUTPUT", "ENV", "PATH", "STATE")}
_COERCED = ("C.UTF-8", "C.utf8", "UTF-8")
# How long output may trail the shell's exit.
_GRACE = 0.5
_LAST_WORDS = 1 << 16  # the bytes that are read of what a set-up printed


class Ending(NamedTuple):
    status: int | None  # None if the command had to be stopped
    seconds: float = 0.0  # from the shell's start to its end
    abandoned: bool = False  # a background process still held the output open


def run(
    command: str,
    folder: str,
    overlay: Mapping[str, str | None],
    seconds: float,
    sinks: tuple[Sink, Sink, Sink],
    must_stop: Callable[[], bool],
    leaves: bool = False,
    poll: Poll | None = None,
) -> Ending:
    """Feed stdout, stderr and the watcher's reports to `sinks`.

    With `leaves`, what the command starts in the background, such as a server, goes on. The output
    then goes to files, since a write to a pipe that nobody reads would end that server.
    """
    with _deferred_signals() as signals, ExitStack() as reading:
        with ExitStack() as writing:
            outlets = [_file() if leaves else os.pipe() for _ in sinks]
            for read_end, write_end in outlets:
                reading.callback(os.close, read_end)
                writing.callback(os.close, write_end)
            orphans.guard.start()
            process, started = _start(command, folder, overlay, *(end for _, end in outlets))
            orphans.guard.watch(process.pid)
        readers = {read_end: sink for (read_end, _), sink in zip(outlets, sinks, strict=True)}
        pipes, files = ({}, readers) if leaves else (readers, {})
        ending = Ending(None)
        try:
            ending = _pump(
                process, pipes, started, seconds, lambda: bool(signals) or must_stop(), poll
            )
        finally:
            if leaves and ending.status is not None:
                orphans.guard.release(process.pid)
            else:
                _end(process, thorough=ending.status is None or ending.abandoned)
        for file, sink in files.items():
            sink(os.pread(file, _LAST_WORDS, max(0, os.fstat(file).st_size - _LAST_WORDS)))
        return ending


def _file() -> tuple[int, int]:
    """Two descriptors, as of a pipe, for a file with no name."""
    import tempfile

    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno()), os.dup(file.fileno())


def _start(
    command: str,
    folder: str,
    overlay: Mapping[str, str | None],
    stdout: int,
    stderr: int,
    reports: int,
) -> tuple["subprocess.Popen[bytes]", float]:
    import fcntl

    # Scripts use the low descriptors by number, as in `exec 3>&1`.
    watcher = fcntl.fcntl(reports, fcntl.F_DUPFD_CLOEXEC, 60)
    try:
        shell, script, environment = _invocation(command, overlay, watcher)
        started = time.monotonic()
        process = subprocess.Popen(
            [SHELL_NAME if shell.endswith("bash") else shell, "-c", script],
            executable=shell,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            pass_fds=[watcher],
            start_new_session=True,  # also takes away the terminal, so nothing can prompt
        )
        return process, started
    except ValueError:
        raise BadInput("the command holds a character that no shell accepts. Retype it.") from None
    except OSError as error:
        raise Unavailable(f"cannot run the command in {folder}: {error.strerror}.") from None
    finally:
        os.close(watcher)


def _invocation(
    command: str, overlay: Mapping[str, str | None], watcher: int
) -> tuple[str, str, dict[str, str]]:
    given = {**callers_environment(), **overlay}
    environment = {name: value for name, value in given.items() if value is not None}
    bash = find_bash()
    if bash is None:
        if any(mark in command.strip().replace("||", "") for mark in ("|", ";", "\n", "$(", "`")):
            raise Unavailable(
                "this command has several parts, and without bash a failed part would go unseen. "
                "Install bash, or move the command into a script."
            )
        return "/bin/sh", command, environment

    # A second shell would hide its failed parts. Only `echo` reads differently in bash.
    while inner := inner_script(command):
        shell, script = inner
        if shell == "zsh" or (shell != "bash" and "echo" in script and "\\" in script):
            break
        command = script
    if "trap" in command:
        command += "\n\nexit"  # its own EXIT trap replaces the watcher's
    if "POSIXLY_CORRECT" in environment:  # bash would not read BASH_ENV, so the watcher sets it
        environment["RULEOUT_POSIX"] = environment.pop("POSIXLY_CORRECT")
    environment |= {
        "RULEOUT_BASH_ENV": environment.get("BASH_ENV", ""),
        "RULEOUT_WATCH": os.path.join(os.path.dirname(__file__), "watch.bash"),
        "RULEOUT_WATCH_FD": str(watcher),
        "BASH_ENV": "$RULEOUT_WATCH",  # bash expands this, and must not expand the path itself
    }
    return bash, command, environment


def callers_environment() -> dict[str, str]:
    """This process's environment, without the locale that Python adds to it.

    What a command writes for a CI job's summary or outputs is dropped: half of its runs are on
    files that nobody committed.
    """
    environment = {k: os.devnull if k in _JOB_FILES else v for k, v in os.environ.items()}
    if environment.get("LC_CTYPE") in _COERCED and (given := _locale_at_start()) is not None:
        del environment["LC_CTYPE"]
        environment |= given
    return environment


@cache
def _locale_at_start() -> dict[str, str] | None:
    """LC_CTYPE as the caller had it, or None if Python left it alone."""
    if not (sys.flags.utf8_mode or "PYTHONUTF8" in os.environ):
        return None  # the C locale turns this mode on, too
    try:
        with open("/proc/self/environ", "rb") as file:
            pairs = (os.fsdecode(entry).partition("=") for entry in file.read().split(b"\0"))
            return {name: value for name, _, value in pairs if name == "LC_CTYPE"}
    except OSError:
        return None if "PYTHONUTF8" in os.environ else {}


def find_bash() -> str | None:
    return _bash_in(os.environ.get("PATH", os.defpath))


@cache
def _bash_in(search_path: str) -> str | None:
    folders = filter(os.path.isabs, (*search_path.split(os.pathsep), "/bin"))
    paths = (os.path.join(folder, "bash") for folder in folders)
    return next((path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), None)


def _pump(
    process: "subprocess.Popen[bytes]",
    readers: dict[int, Sink],
    started: float,
    seconds: float,
    must_stop: Callable[[], bool],
    poll: Poll | None,
) -> Ending:
    outputs = list(readers)[:2]
    poller = select.poll()
    for descriptor in readers:
        poller.register(descriptor, select.POLLIN)
    exited_at = None
    now, pause = started, 2e-5
    while True:
        output_open = any(descriptor in readers for descriptor in outputs)
        if not readers and exited_at is None:
            # The pipes close as the shell exits, a moment before its status can be had.
            time.sleep(pause)
            pause = min(2 * pause, _TICK)
        # A background process can hide the shell's end, so look often enough to time it to 5%.
        wait = min(_TICK, max(0.005, (now - started) / 20))
        is_waiting = readers and (output_open or exited_at is None)
        ready = poller.poll(1000 * wait if is_waiting else 0)
        for descriptor, _ in ready:
            if data := os.read(descriptor, 1 << 16):
                readers[descriptor](data)
            else:
                poller.unregister(descriptor)
                del readers[descriptor]
        now = time.monotonic()
        if must_stop():
            return Ending(None, now - started)
        if exited_at is None:
            if (poll(process) if poll else process.poll()) is not None:
                exited_at = now
            elif now >= started + seconds:
                return Ending(None, now - started)
        elif not (output_open or ready) or now >= exited_at + _GRACE:
            code = process.returncode
            if ready and now < exited_at + 4 * _GRACE:
                continue  # on a busy machine, what is already in the pipes may still be unread
            return Ending(code if code >= 0 else 128 - code, exited_at - started, output_open)


def _end(process: "subprocess.Popen[bytes]", *, thorough: bool) -> None:
    try:
        orphans.end(process.pid, thorough=thorough, reap=process.poll)
    finally:
        orphans.guard.release(process.pid)
        with suppress(subprocess.TimeoutExpired):  # it may belong to root by now
            process.wait(_GRACE)


@contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Note a signal that would end this process, and deliver it once the child is gone."""
    received: list[int] = []
    previous = {}
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
            if signal.getsignal(number) not in (signal.SIG_IGN, None):
                previous[number] = signal.signal(number, lambda got, _: received.append(got))
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
