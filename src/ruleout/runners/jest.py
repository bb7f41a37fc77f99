"""jest. A hook reports each test. Its output is read where the hook cannot reach."""

import re
from collections.abc import Sequence

from ruleout.runners import hooked
from ruleout.runners.invocations import Invocation, any_of
from ruleout.runners.protocol import Runner
from ruleout.runners.results import FAILED, PASSED, SKIPPED, Test, add, unnumbered

_VALUED = r"-[ctw]|--(config|testNamePattern|testPathPatterns?|outputFile|coverageDirectory|env)"
_BARE = r"-[ieu]|--(ci|verbose|silent|runInBand|coverage|forceExit|json|no-\S+|runTestsByPath|bail)"
_SELECTS = "-t|--testNamePattern|--testPathPatterns?|--runTestsByPath"


def title_pattern(tests: Sequence[Test]) -> str:
    """Jest and vitest match it with a test's groups and title. A file's own failure needs all."""
    titles = [unnumbered(test.name).partition(" > ")[2].split(" > ") for test in tests]
    joint = "( | > )"  # a title may itself hold what joins the groups in a name
    return "|".join(joint.join(any_of([part]) for part in parts) + "( |$)" for parts in titles)


class Jest(Runner):
    NAME = "jest"
    PROGRAM = r"jest(?:\.js)?"
    SIGNS = ("Tests: ", "No tests found", "FAIL ", "PASS ")
    variables = staticmethod(hooked.node_variables)

    def __init__(self, folder: str):
        super().__init__(folder)
        self._file = self._failing = ""
        self._groups: list[str] | None = None  # None once the file's list of tests has ended

    def read(self, line: str) -> None:
        if found := re.fullmatch(r"Tests: +(.*\d total)|No tests found, exiting.*", line):
            self.count(found[1] or "")
        elif found := re.fullmatch(r"(?:PASS|FAIL) (.+?)(?: \([\d.]+ m?s.*\))?", line):
            self._file, self._groups, self._failing = found[1].removeprefix("./"), [], ""
        elif line.startswith("  ● "):
            self._groups, self._failing = None, ""
            if line == "  ● Test suite failed to run":
                self.unbuilt[self._file] = None
            elif line != "  ● Console":
                self._failing = " > ".join([self._file, *line[4:].split(" \u203a ")])
                add(self.tests, Test(self._failing, FAILED, self._file))
        elif self._failing:
            if found := re.match(r"    (?:(\w+Error):|expect\()", line):
                self.explain(self._failing, found[1] or "AssertionError")
        elif self._groups is not None and (title := line.lstrip(" ")) != line:
            del self._groups[max(0, (len(line) - len(title)) // 2 - 1) :]
            found = re.fullmatch(r"(?:([✓√])|○ skipped|✎ todo) (.+?)(?: \(\d+ m?s\))?", title)
            if found:
                name = " > ".join([self._file, *self._groups, found[2]])
                add(self.tests, Test(name, PASSED if found[1] else SKIPPED, self._file))
            else:
                self._groups.append(title)

    @staticmethod
    def only(call: Invocation, tests: Sequence[Test]) -> list[str] | None:
        files = Jest.neighbours(call, tests)
        return files and [f"--testNamePattern={title_pattern(tests)}", *files]

    @staticmethod
    def only_files(call: Invocation, files: Sequence[str]) -> list[str] | None:
        options = call.options(_VALUED, _BARE, without=_SELECTS)
        return None if options is None else ["--runTestsByPath", *map(call.path, files), *options]

    @staticmethod
    def keep_going(call: Invocation) -> list[str] | None:
        return [*call.without("-b|--bail"), "--bail=0"]
