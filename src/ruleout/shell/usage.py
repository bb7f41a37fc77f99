"""The CPU time and the memory that a command takes, with all that it starts."""

import os
import re
import sys
from contextlib import suppress
from subprocess import Popen


class Usage:
    """`poll` stands in for the process's own, and is called every 5 to 50 ms."""

    def __init__(self, watches_memory: bool):
        self.cpu = 0.0  # seconds
        self.memory = 0  # bytes: the most that its processes held at one time
        self._samples = watches_memory and os.path.exists("/proc/self/status")

    def poll(self, process: "Popen[bytes]") -> int | None:
        if self._samples:
            self._sample(process.pid)
        pid, status, used = os.wait4(process.pid, os.WNOHANG)
        if pid:
            process.returncode = os.waitstatus_to_exitcode(status)
            self.cpu = used.ru_utime + used.ru_stime
            # The kernel misses no brief peak of one process, but counts the child as having
            # begun with this process's own.
            largest = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
            if not self.memory or largest > 1.05 * _held("self")[0]:
                self.memory = max(self.memory, largest)
        return process.returncode

    def _sample(self, session: int) -> None:
        total = 0
        for name in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError):
                if os.getsid(int(name)) == session:
                    peak, now = _held(name)
                    total += now
                    self.memory = max(self.memory, peak, total)


def _held(process: str) -> tuple[int, int]:
    """At its peak, and now. One that has ended holds nothing."""
    with open(f"/proc/{process}/status", "rb") as file:
        sizes = dict(re.findall(rb"Vm(HWM|RSS):\s*(\d+)", file.read()))
    return int(sizes.get(b"HWM", 0)) * 1024, int(sizes.get(b"RSS", 0)) * 1024
