"""Run one shell command to its end or its time limit, and leave none of its processes behind."""

import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from ruleout.errors import BadInput, Unavailable
from ruleout.probes.commands import inner_script
from ruleout.probes.statuses import SHELL_NAME

Sink = Callable[[bytes], None]

_TICK = 0.05
# How long output may trail the shell's exit, and how long a process has to obey SIGTERM.
_GRACE = 0.5


class Ending(NamedTuple):
    status: int | None  # None if the command had to be stopped
    abandoned: bool = False  # a background process still held the output open


def run(
    command: str,
    folder: str,
    overlay: Mapping[str, str | None],
    seconds: float,
    sinks: tuple[Sink, Sink, Sink],
    must_stop: Callable[[], bool],
) -> Ending:
    """Feed stdout, stderr and the watcher's reports to `sinks`."""
    with _deferred_signals() as signals, ExitStack() as reading:
        with ExitStack() as writing:
            pipes = [os.pipe() for _ in sinks]
            for read_end, write_end in pipes:
                reading.callback(os.close, read_end)
                writing.callback(os.close, write_end)
            process = _start(command, folder, overlay, *(write_end for _, write_end in pipes))
        readers = {read_end: sink for (read_end, _), sink in zip(pipes, sinks, strict=True)}
        ending = Ending(None)
        try:
            deadline = time.monotonic() + seconds
            ending = _pump(process, readers, deadline, lambda: bool(signals) or must_stop())
        finally:
            _end(process, thorough=ending.status is None or ending.abandoned)
        return ending


def _start(
    command: str,
    folder: str,
    overlay: Mapping[str, str | None],
    stdout: int,
    stderr: int,
    reports: int,
) -> "subprocess.Popen[bytes]":
    import fcntl

    # Scripts use the low descriptors by number, as in `exec 3>&1`.
    watcher = fcntl.fcntl(reports, fcntl.F_DUPFD_CLOEXEC, 60)
    try:
        shell, script, environment = _invocation(command, overlay, watcher)
        return subprocess.Popen(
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
    except ValueError:
        raise BadInput("the command holds a character that no shell accepts. Retype it.") from None
    except OSError as error:
        raise Unavailable(f"cannot run the command in {folder}: {error.strerror}.") from None
    finally:
        os.close(watcher)


def _invocation(
    command: str, overlay: Mapping[str, str | None], watcher: int
) -> tuple[str, str, dict[str, str]]:
    environment = {
        name: value for name, value in {**os.environ, **overlay}.items() if value is not None
    }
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
    environment.pop("POSIXLY_CORRECT", None)  # bash would not read BASH_ENV
    environment |= {
        "RULEOUT_BASH_ENV": environment.get("BASH_ENV", ""),
        "RULEOUT_WATCH": os.path.join(os.path.dirname(__file__), "watch.bash"),
        "RULEOUT_WATCH_FD": str(watcher),
        "BASH_ENV": "$RULEOUT_WATCH",  # bash expands this, and must not expand the path itself
    }
    return bash, command, environment


def find_bash() -> str | None:
    folders = (folder for folder in (*os.get_exec_path(), "/bin") if os.path.isabs(folder))
    paths = (os.path.join(folder, "bash") for folder in folders)
    return next((path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), None)


def _pump(
    process: "subprocess.Popen[bytes]",
    readers: dict[int, Sink],
    deadline: float,
    must_stop: Callable[[], bool],
) -> Ending:
    outputs = list(readers)[:2]
    poller = select.poll()
    for descriptor in readers:
        poller.register(descriptor, select.POLLIN)
    exited_at = None
    while True:
        output_open = any(descriptor in readers for descriptor in outputs)
        ready = poller.poll(1000 * _TICK if output_open else 0 if exited_at else 1)
        for descriptor, _ in ready:
            if data := os.read(descriptor, 1 << 18):
                readers[descriptor](data)
            else:
                poller.unregister(descriptor)
                del readers[descriptor]
        now = time.monotonic()
        if must_stop():
            return Ending(None)
        if exited_at is None:
            if process.poll() is not None:
                exited_at = now
            elif now >= deadline:
                return Ending(None)
        elif not (output_open or ready) or now >= exited_at + _GRACE:
            code = process.returncode
            if ready and now < exited_at + 4 * _GRACE:
                continue  # on a busy machine, what is already in the pipes may still be unread
            return Ending(code if code >= 0 else 128 - code, abandoned=output_open)


def _end(process: "subprocess.Popen[bytes]", *, thorough: bool) -> None:
    groups = {process.pid} | (_groups_in_session(process.pid) if thorough else set())
    try:
        patience = time.monotonic() + _GRACE
        groups = _signal(groups, signal.SIGTERM)
        while groups and time.monotonic() < patience:
            time.sleep(0.01)
            process.poll()
            groups = _signal(groups, 0)
    finally:
        _signal(groups, signal.SIGKILL)
        with suppress(subprocess.TimeoutExpired):  # it may belong to root by now
            process.wait(_GRACE)


def _signal(groups: set[int], number: int) -> set[int]:
    """The groups that were there to receive it."""
    reached = set()
    for group in groups:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)
            reached.add(group)
    return reached


def _groups_in_session(session: int) -> set[int]:
    """`timeout` and job control start groups of their own. Only Linux can list them cheaply."""
    groups = set()
    for name in os.listdir("/proc") if os.path.isdir("/proc") else ():
        with suppress(OSError):
            if name.isdigit() and os.getsid(int(name)) == session:
                groups.add(os.getpgid(int(name)))
    return groups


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
