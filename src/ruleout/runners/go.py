"""go test. It has no side channel, so it is made verbose where nothing else reads its output."""

import os
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress

from ruleout.runners.hooked import VARIABLE
from ruleout.runners.invocations import Invocation, any_of
from ruleout.runners.protocol import Asking, Runner
from ruleout.runners.results import FAILED, PASSED, SKIPPED, Results, Test, of_all

_RESULTS = {"PASS": PASSED, "FAIL": FAILED, "SKIP": SKIPPED}
_VALUED = r"--?(run|skip|tags|coverprofile|coverpkg|o|exec|modfile|overlay|outputdir|count|timeout)"
_BARE = r"--?(v|race|short|cover|failfast|json|x|a|trimpath|benchmem|msan|asan|fullpath)"
_CACHED = "go test replayed a cached result, so no test ran. Add -count=1."
_MOST_PLACES = 10_000


class Go(Runner):
    NAME = "go"
    PROGRAM = "go test"
    SIGNS = ("ok  \t", "FAIL\t", "?   \t", "=== RUN", "--- ", '"Action":')

    def __init__(self, folder: str):
        super().__init__(folder)
        # A package is named only after its tests. With -json, packages take turns.
        self._pending: dict[str, dict[str, Test]] = {}
        self._failures: dict[str, tuple[str, str]] = {}
        self._current = ""
        self._is_empty = False  # in the current folder's package, only a warning says so

    def read(self, line: str, source: str = "") -> None:
        if line.startswith('{"') and '"Action":"output"' in line and not source:
            import json

            with suppress(ValueError, KeyError):
                event = json.loads(line)
                self.read(event["Output"].rstrip("\n"), event["Package"])
        elif found := re.match(r"=== (?:RUN|CONT|NAME) +(\S+)", line):
            self._current = found[1]
            self.counts["verbose"] = 1
        elif found := re.search(r"--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$", line):
            self._current, pending = found[2], self._pending.setdefault(source, {})
            if found[2] not in pending or found[1] == "FAIL":
                pending[found[2]] = Test(found[2], _RESULTS[found[1]])
        elif found := re.match(r"\s+(\S+\.go:\d+): ", line):
            if len(self._failures) < _MOST_PLACES:  # the last is kept, as logs come first
                self._failures[self._current] = ("", found[1])
        elif line.startswith("testing: warning: no tests to run"):
            self._is_empty = True
        elif line.startswith(("panic: ", "fatal error: ")):
            self._failures[self._current] = ("panic", "")
            self.stopped = True
            running = Test(self._current, FAILED)
            if self._current:
                self._pending.setdefault(source, {}).setdefault(self._current, running)
        elif found := re.match(r"(ok  |FAIL|\?   )\t(\S+)[\t ](.*)", line):
            self._package(found[1] == "FAIL", found[2], found[3], self._pending.pop(source, {}))

    def _package(self, failed: bool, package: str, rest: str, tests: Mapping[str, Test]) -> None:
        self.spoke = True
        if re.search(r"\[(build|setup) failed\]", rest):
            self.unbuilt[package] = None
        elif "[no test" not in rest and (tests or not self._is_empty):
            self.counts.update(tested=1, cached="(cached)" in rest, failed=failed)
        for title, test in tests.items():
            error, place = (
                self._failures.get(title, ("", "")) if test.result == FAILED else ("", "")
            )
            place = place and os.path.join(self._folder_of(package), place)
            name, file = f"{package}::{title}", place.rpartition(":")[0]
            self.tests[name] = Test(name, test.result, file, error, place)
        self._failures, self._current, self._is_empty = {}, "", False

    def _folder_of(self, package: str) -> str:
        parts = package.split("/")
        tails = ("/".join(parts[at:]) for at in range(1, len(parts)))
        return next((t for t in tails if os.path.isdir(os.path.join(self.folder, t))), "")

    def results(self) -> Results | None:
        if not self.spoke:
            return None
        found, tested = of_all(self.tests, self.unbuilt), self.counts["tested"]
        return found._replace(
            ran=found.ran if self.counts["verbose"] or not tested else None,
            failures=found.failures or self.counts["failed"],
            stopped=self.stopped,
            unreadable=_CACHED if tested and self.counts["cached"] == tested else "",
        )

    @staticmethod
    def variables(asking: Asking) -> dict[str, str]:
        """Other go commands pass over the flags that they do not know, as `-test.v` is."""
        own = asking.environment.get("GOFLAGS") or _stored_flags(asking.environment)
        flags = ["-count=1", *["-test.v"] * asking.may_print]
        starter = os.path.join(asking.scratch, "start")
        if not (re.search(r"\s", starter) or {"GOOS", "GOARCH"} & set(asking.environment)):
            # The tests get the user's own flags back, for any go command that they run.
            with open(os.open(starter, os.O_WRONLY | os.O_CREAT, 0o700), "w") as file:
                restore = f"case $1 in *.test) GOFLAGS={shlex.quote(own)}; unset {VARIABLE};; esac"
                file.write(f'#!/bin/sh\n{restore}\nexec "$@"\n')
            flags.append(f"-exec={starter}")
        return {"GOFLAGS": " ".join([*flags, own]).strip()}

    @staticmethod
    def only(call: Invocation, tests: Sequence[Test]) -> list[str] | None:
        titles = (test.name.partition("::")[2].partition("/")[0] for test in tests)
        packages = Go.neighbours(call, tests)
        return packages and [f"-run=^{any_of(titles)}$", *packages]

    @staticmethod
    def only_files(call: Invocation, files: Sequence[str]) -> list[str] | None:
        folders = (os.path.join(".", os.path.dirname(call.path(file))) for file in files)
        return _in_packages(call, list(folders))

    @classmethod
    def neighbours(cls, call: Invocation, tests: Sequence[Test]) -> list[str] | None:
        return _in_packages(call, [test.name.partition("::")[0] for test in tests])

    @staticmethod
    def keep_going(call: Invocation) -> list[str] | None:
        return call.without("--?failfast")


def _in_packages(call: Invocation, packages: list[str]) -> list[str] | None:
    options = call.options(_VALUED, _BARE, without="--?run")
    if options is None or "-args" in options or "command-line-arguments" in packages:
        return None
    # A flag of the tests' own ends the list of packages, so these come first.
    return [*dict.fromkeys(packages), *options]


def _stored_flags(environment: Mapping[str, str]) -> str:
    """What `go env -w` stored, which the variable would hide. Asking go takes longer than a run."""
    home = environment.get("HOME", "")
    settings = environment.get("XDG_CONFIG_HOME") or f"{home}/.config"
    if sys.platform == "darwin":
        settings = f"{home}/Library/Application Support"
    with suppress(OSError), open(environment.get("GOENV") or f"{settings}/go/env", "rb") as file:
        return "".join(re.findall(r"(?m)^GOFLAGS=(.*)", os.fsdecode(file.read()))[-1:]).strip()
    return ""
