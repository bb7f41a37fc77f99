"""A solver's process, which cannot outlive ours even if ours is killed outright."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

from ruleout.errors import Unavailable

# Only we hold the other end of this shell's input, so `read` returns when we die, however we die.
_WATCHER = 'trap "" HUP INT TERM; read -r _; rm -rf -- "$0"; kill -s KILL 0'


class ChildProcess(AbstractContextManager["ChildProcess"]):
    """A scratch folder and a process group that end together, on `close` or with this process."""

    def __init__(self) -> None:
        try:
            self.folder = os.path.realpath(tempfile.mkdtemp(prefix="ruleout-"))
        except OSError as error:
            raise Unavailable(
                f"cannot make a scratch folder: {error.strerror}. Set TMPDIR to a writable folder."
            ) from None
        self._watcher = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHER, self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.defpath + os.pathsep + os.environ.get("PATH", "")},
            process_group=0,
        )
        self._processes = [self._watcher]

    def __exit__(self, *_: object) -> None:
        self.close()

    def write(self, relative: str, text: str) -> str:
        """Put a file in the folder, and return its path."""
        path = os.path.join(self.folder, relative)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "w", encoding="utf-8", errors="replace") as file:
            file.write(text)
        return path

    def start(self, command: Sequence[str], **streams: Any) -> "subprocess.Popen[bytes]":
        process = subprocess.Popen(
            command, cwd=self.folder, process_group=self._watcher.pid, **streams
        )
        self._processes.append(process)
        return process

    def run(self, command: Sequence[str], seconds: float) -> tuple[int | None, str]:
        """A command's exit code, or None if it ran out of time, and all that it printed."""
        with tempfile.TemporaryFile(dir=self.folder) as output:
            process = self.start(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
            try:
                code = process.wait(seconds)
            except subprocess.TimeoutExpired:
                process.kill()
                code = None
            output.seek(0)
            return code, output.read().decode(errors="replace")

    def close(self) -> None:
        if not self._processes:
            return
        # The watcher leads the group and is not yet reaped, so the id cannot be anyone else's.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._watcher.pid, signal.SIGKILL)
        for process in self._processes:
            process.wait()
            for pipe in filter(None, (process.stdin, process.stdout)):
                with contextlib.suppress(OSError):
                    pipe.close()
        self._processes = []
        shutil.rmtree(self.folder, ignore_errors=True)
