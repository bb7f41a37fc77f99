"""One warm JVM with Alloy in it: starting it, asking it, and ending it."""

import json
import os
import selectors
import subprocess
import sys
import time
from contextlib import AbstractContextManager
from typing import Any

from ruleout.errors import Unavailable
from ruleout.solvers.alloy import jar as alloy_jar
from ruleout.solvers.alloy import java
from ruleout.solvers.backend import Undecided
from ruleout.solvers.child_process import ChildProcess
from ruleout.text import clip

# Starting and parsing are not solving, so the solver's time limit does not pay for them.
SETUP_SECONDS = 60.0

_JVM_OPTIONS = (
    # The optimising compiler costs a run of some seconds more CPU time than it saves.
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-Xms64m",
    "-Xss8m",
    "-XX:-UsePerfData",
    "-Dfile.encoding=UTF-8",
    "-Djava.awt.headless=true",
)
_FOLDERS = ("java.io.tmpdir", "java.util.prefs.userRoot")


class Worker(AbstractContextManager["Worker"]):
    """A running host (see `host.py`). A request that runs out of time ends it."""

    def __init__(self, runtime: java.Java, jar: str):
        self.runtime = runtime
        self.child = ChildProcess()
        self._log = os.path.join(self.child.folder, "stderr")
        host = os.path.join(os.path.dirname(__file__), "host.py")
        command = [sys.executable, "-P", host, runtime.library, jar, *_JVM_OPTIONS]
        command += [f"-D{name}={self.child.folder}" for name in _FOLDERS]
        try:
            with open(self._log, "wb") as log:
                self._process = self.child.start(
                    command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log
                )
            self.version: str = self._receive(SETUP_SECONDS)["answer"]
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.child.close()

    def ask(self, seconds: float, *request: object) -> dict[str, Any]:
        """Raises Undecided if no reply comes in time."""
        assert self._process.stdin
        try:
            self._process.stdin.write(f"{json.dumps(request)}\n".encode())
            self._process.stdin.flush()
        except BrokenPipeError:
            raise self._died() from None
        return self._receive(seconds)

    def _receive(self, seconds: float) -> dict[str, Any]:
        assert self._process.stdout
        deadline = time.monotonic() + seconds
        received = bytearray()
        with selectors.DefaultSelector() as selector:
            selector.register(self._process.stdout, selectors.EVENT_READ)
            while True:
                line, ended, _ = received.partition(b"ruleout:")[2].partition(b"\n")
                if ended:
                    return dict(json.loads(line))
                # A day is as good as for ever, and the system call takes no more than weeks.
                if not selector.select(min(deadline - time.monotonic(), 86400)):
                    self.close()
                    raise Undecided("the time limit was reached")
                block = os.read(self._process.stdout.fileno(), 1 << 20)
                if not block:
                    raise self._died()
                received += block

    def _died(self) -> Undecided:
        with open(self._log, encoding="utf-8", errors="replace") as log:
            lines = [line for line in log if line.strip()]
        self.close()
        said = [line for line in lines if not line.startswith((" ", "\t", "WARNING", "Traceback"))]
        return Undecided(f"Java stopped: {clip(' '.join(said[-4:]), 300) or 'no message'}")


def start_worker() -> Worker:
    """Alloy on the first Java that can run it. Raises Unavailable with all that was tried."""
    tried: list[str] = []
    places: list[str] = []
    jar = alloy_jar.find_jar(places)
    if jar is None:
        raise Unavailable(_missing("Alloy is not installed", places), remedy=alloy_jar.INSTALL)
    _require_alloy_in(jar)
    for runtime in java.runtimes(tried):
        try:
            return Worker(runtime, jar)
        except (Undecided, OSError) as error:
            tried.append(f"{runtime.origin}: {runtime.program} could not start Alloy: {error}")
    problem = f"Alloy needs Java {java.OLDEST} or later, and none was found"
    raise Unavailable(_missing(problem, tried), remedy=java.INSTALL)


def _require_alloy_in(jar: str) -> None:
    """A damaged jar would otherwise be blamed on every Java in turn."""
    import zipfile

    try:
        with zipfile.ZipFile(jar) as archive:
            archive.getinfo("org/alloytools/alloy/cli/SimpleReporter.class")
    except (OSError, KeyError, zipfile.BadZipFile):
        raise Unavailable(
            f"{jar} is not a jar of Alloy {alloy_jar.VERSION}. Replace it.",
            remedy=alloy_jar.INSTALL,
        ) from None


def _missing(problem: str, tried: list[str]) -> str:
    return "\n  ".join([f"{problem}. Tried:", *tried])
