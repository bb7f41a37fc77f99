"""node --test. Into a pipe it writes TAP, or from Node 23 its `spec` form. Both name each test."""

import os
import re
from collections.abc import Sequence

from ruleout.runners.invocations import Invocation, any_of
from ruleout.runners.protocol import Runner
from ruleout.runners.results import (
    FAILED,
    PASSED,
    SKIPPED,
    Results,
    Test,
    numbered,
    of_all,
    unnumbered,
)

_VALUED = r"-r|--(require|import|loader|env-file|test-reporter\S*|test-\w+-pattern)"
_BARE = r"--(experimental-\S+|no-\S+|test-only|test-force-exit|enable-source-maps|expose-gc)"
_TAP = r"( *)(ok|not ok) \d+ - (.*?)( # (?:SKIP|TODO)\b.*)?"
_SPEC = r"( *)([✔✖﹣⚠]) (.*?)(?: \([\d.]+ms\))?( # .*)?"


class Node(Runner):
    NAME = "node"
    PROGRAM = r"(?:node|tsx)(?: \S+)*? --test"
    SIGNS = ("TAP version ", "✔ ", "✖ ", "▶ ", "﹣ ", "\u2139 tests ")

    def __init__(self, folder: str):
        super().__init__(folder)
        self._groups: list[tuple[int, str]] = []  # each with its indent
        self._listed: list[Test] = []
        self._has_ended = False  # the `spec` form then lists the failures again

    def read(self, line: str) -> None:
        if re.fullmatch(r"[#\u2139] duration_ms [\d.]+", line):
            self.spoke = True
        elif line == "✖ failing tests:":
            self._has_ended = True
        elif found := re.fullmatch(r"( *)(?:# Subtest:|▶) (.*)", line):
            self._groups = [*self._around(len(found[1])), (len(found[1]), _plain(found[2]))]
        elif found := re.fullmatch(_TAP, line) or re.fullmatch(_SPEC, line):
            self._has_ended = self._has_ended and found[2] == "✖"
            if not self._has_ended:
                self._test(len(found[1]), found[2], _plain(found[3]), bool(found[4]))
        elif self._listed and self._listed[-1].result == FAILED and not self._has_ended:
            self._listed[-1] = self._detailed(self._listed[-1], line.strip())

    def _around(self, indent: int) -> list[tuple[int, str]]:
        return [group for group in self._groups if group[0] < indent]

    def _test(self, indent: int, mark: str, title: str, is_skipped: bool) -> None:
        self._groups = self._around(indent)
        name = " > ".join([*(group for _, group in self._groups), title])
        result = SKIPPED if is_skipped else PASSED if mark in ("ok", "✔") else FAILED
        if not indent and re.search(r"\.[cm]?[jt]sx?$", title):
            # A file stands as a test where it has none, or where it ended badly.
            path = os.path.join(self.folder, title)
            if os.path.isfile(path):
                name = os.path.relpath(path, self.folder)
        self._listed.append(Test(name, result))

    def _detailed(self, test: Test, line: str) -> Test:
        if found := re.fullmatch(r"location: '(.+):\d+:\d+'", line):
            return test._replace(file=found[1])
        if line == "failureType: 'subtestsFailed'":
            return test._replace(error=_BY_ITS_TESTS)
        if found := re.match(r"name: '(\w+)'$|(\w*Error)(?: \[\w+\])?: ", line):
            return test._replace(error=test.error or found[1] or found[2])
        found = re.search(r"(?:^|\(|file://)(/[^()]+:\d+):\d+\)?$", line)
        if found and not test.place and "node_modules" not in line:
            return test._replace(place=found[1])
        return test

    def results(self) -> Results | None:
        if not self.spoke:
            return None
        groups = {test.name.rpartition(" > ")[0] for test in self._listed}
        tests, unbuilt = [], []
        for test in self._listed:
            if test.result == FAILED and os.path.isfile(os.path.join(self.folder, test.name)):
                unbuilt.append(test.name)
            elif test.name not in groups or (
                test.result == FAILED and test.error not in ("", _BY_ITS_TESTS)
            ):
                tests.append(test)
        return of_all(numbered(tests), unbuilt)

    @staticmethod
    def only(call: Invocation, tests: Sequence[Test]) -> list[str] | None:
        # A subtest runs only if the test around it does, and then all that it holds must match.
        if any(" > " in test.name for test in tests):
            return Node.neighbours(call, tests)
        pattern = any_of(unnumbered(test.name) for test in tests)
        return [f"--test-name-pattern=^{pattern}$", *call.without("--test-name-pattern", ".*")]

    @staticmethod
    def only_files(call: Invocation, files: Sequence[str]) -> list[str] | None:
        options = call.options(_VALUED, _BARE, without="--test-name-pattern")
        return None if options is None else [*options, *map(call.path, files)]


_BY_ITS_TESTS = "subtestsFailed"


def _plain(title: str) -> str:
    return re.sub(r"\\([#\\])", r"\1", title)
