"""Ending a command's processes, even once ruleout has been killed outright.

A guard is one idle shell for all the commands of this process. It is told which sessions are
running through a pipe that only this process holds, so its input ends when this process does,
however that comes about. It then runs this file, which for that reason imports nothing of ours.
"""

import atexit
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

_PATIENCE = 0.5  # how long a process has to obey SIGTERM
_SCRIPT = """trap "" HUP INT TERM; cd /; left=
while read -r line; do left=$line; done
[ -z "$left" ] || exec "$0" -I -S "$1" $left"""


def end(session: int, *, thorough: bool, reap: Callable[[], object] = lambda: None) -> None:
    """SIGTERM and then SIGKILL, to the leader's group or to every group of the session."""
    groups = {session} | (_groups_in(session) if thorough else set())
    try:
        deadline = time.monotonic() + _PATIENCE
        groups = _signal(groups, signal.SIGTERM)
        while groups and time.monotonic() < deadline:
            time.sleep(0.01)
            reap()
            groups = _signal(groups, 0)
    finally:
        _signal(groups, signal.SIGKILL)


def _signal(groups: set[int], number: int) -> set[int]:
    """The groups that were there to receive it."""
    reached = set()
    for group in groups:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)
            reached.add(group)
    return reached


def _groups_in(session: int) -> set[int]:
    """`timeout` and job control start groups of their own. Only Linux can list them cheaply."""
    groups = set()
    for name in os.listdir("/proc") if os.path.isdir("/proc") else ():
        with suppress(OSError):
            if name.isdigit() and os.getsid(int(name)) == session:
                groups.add(os.getpgid(int(name)))
    return groups


class _Guard:
    def __init__(self) -> None:
        self._pipe: int | None = None
        self._pid = 0
        self.forget()

    def forget(self) -> None:
        """A forked child must not keep its parent's pipe open."""
        self._lock = threading.Lock()
        self._sessions: set[int] = set()
        self.listeners: list[Callable[[int | None], None]] = []  # told of each start and end
        self._close()

    def start(self) -> None:
        with self._lock:
            if self._pipe is not None:
                return
            read_end, write_end = os.pipe()
            silenced = [(os.POSIX_SPAWN_OPEN, n, os.devnull, os.O_WRONLY, 0) for n in (1, 2)]
            try:
                self._pid = os.posix_spawn(
                    "/bin/sh",
                    ["sh", "-c", _SCRIPT, sys.executable, os.path.abspath(__file__)],
                    os.environ,
                    file_actions=[(os.POSIX_SPAWN_DUP2, read_end, 0), *silenced],
                    setpgroup=0,  # a client may kill our whole group
                )
            except OSError:
                os.close(write_end)
                raise
            finally:
                os.close(read_end)
            self._pipe = write_end

    def watch(self, session: int) -> None:
        with self._lock:
            self._sessions.add(session)
            self._tell()
        for listener in self.listeners:
            listener(session)

    def release(self, session: int) -> None:
        with self._lock:
            self._sessions.discard(session)
            self._tell()
        for listener in self.listeners:
            listener(None)

    def stop(self) -> None:
        if self._pipe is not None:
            self._close()
            with suppress(ChildProcessError):
                os.waitpid(self._pid, 0)

    def _tell(self) -> None:
        try:
            if self._pipe is not None:
                os.write(self._pipe, " ".join(map(str, self._sessions)).encode() + b"\n")
        except BrokenPipeError:  # somebody ended it, and the next command starts another
            self.stop()

    def _close(self) -> None:
        if self._pipe is not None:
            os.close(self._pipe)
            self._pipe = None


guard = _Guard()
atexit.register(guard.stop)
os.register_at_fork(after_in_child=guard.forget)

if __name__ == "__main__":
    for word in sys.argv[1:]:
        end(int(word), thorough=True)
