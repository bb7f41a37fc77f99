"""vitest. A hook reports each test. Its output is read where the hook cannot reach."""

import re
from collections.abc import Sequence

from ruleout.runners import hooked
from ruleout.runners.invocations import Invocation
from ruleout.runners.jest import title_pattern
from ruleout.runners.protocol import Runner
from ruleout.runners.results import FAILED, PASSED, SKIPPED, Test, add

_VALUED = r"-[ct]|--(config|testNamePattern|project|exclude|reporter|outputFile\S*|environment)"
_BARE = r"-u|--(run|coverage|silent|globals|no-\S+|passWithNoTests|typecheck|update|allowOnly)"


class Vitest(Runner):
    NAME = "vitest"
    PROGRAM = r"vitest(?:\.mjs)?"
    SIGNS = (" Tests  ", "No test files found", " FAIL  ", " ✓ ", " ↓ ")
    variables = staticmethod(hooked.node_variables)
    _failing = ""

    def read(self, line: str) -> None:
        summary = r" +Tests  (no tests|\d+ [a-z].*\(\d+\))|No test files found, exiting.*"
        if found := re.fullmatch(summary, line):
            self.count(found[1] or "")
        elif found := re.fullmatch(r" FAIL  (?:\|.+?\| )?(.+?) \[ .+ \]", line):
            self.unbuilt[found[1]], self._failing = None, ""
        elif found := re.fullmatch(r" FAIL  (?:\|.+?\| )?((.+?) > .+)", line):
            self._failing = found[1]
            add(self.tests, Test(found[1], FAILED, found[2]))
        elif found := re.fullmatch(r" ([✓↓]) (?:\|.+?\| )?((.+?) > .+?)(?: \d+m?s)?", line):
            add(self.tests, Test(found[2], PASSED if found[1] == "✓" else SKIPPED, found[3]))
        elif found := re.match(r"(\w*Error): ", line):
            self.explain(self._failing, found[1])

    @staticmethod
    def only(call: Invocation, tests: Sequence[Test]) -> list[str] | None:
        files = Vitest.neighbours(call, tests)
        return files and [*files, f"--testNamePattern={title_pattern(tests)}"]

    @staticmethod
    def only_files(call: Invocation, files: Sequence[str]) -> list[str] | None:
        options = call.options(_VALUED, _BARE, without="-t|--testNamePattern|--run")
        if options is None or {"related", "bench", "list"} & set(call.args):
            return None
        return ["run", *map(call.path, files), *options]

    @staticmethod
    def keep_going(call: Invocation) -> list[str] | None:
        return [*call.without("--bail"), "--bail=0"]
