"""pytest. A hook reports each test. Its output is read where the hook cannot reach, as in tox."""

import re
from collections.abc import Sequence

from ruleout.runners import hooked
from ruleout.runners.invocations import Invocation
from ruleout.runners.protocol import Runner
from ruleout.runners.results import FAILED, PASSED, SKIPPED, Results, Test, add

_RESULTS = {"PASSED": PASSED, "XPASS": PASSED, "SKIPPED": SKIPPED, "XFAIL": SKIPPED}
_WORDS = "PASSED|XPASS|SKIPPED|XFAIL|FAILED|ERROR"
_NAME = r"[^\s:][^:]*\.\w+::[^\s\[]+(?:\[.*?\])?"
_COUNT = r"\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|errors?|warnings?)"
_VALUED = (
    r"-[kmpcoWnr]|--(ignore|ignore-glob|deselect|rootdir|confcutdir|basetemp|junit-?xml|cov"
    r"|cov-config|config-file|log-file)"
)
_BARE = (
    r"-[qvxsl]+|-[rnpW].+|--(quiet|verbose|exitfirst|lf|ff|sw|no-\S+|strict\S*|doctest-modules"
    r"|disable-\S+|showlocals|continue-on-collection-errors|runxfail)"
)


class Pytest(Runner):
    NAME = "pytest"
    PROGRAM = r"py\.?test"
    SIGNS = ("::", "%]", "passed", "failed", "skipped", "deselected", " error", " warning", " ran ")
    variables = staticmethod(hooked.python_variables)

    def read(self, line: str) -> None:
        if found := re.match(rf"=* ?({_COUNT}(?:, \d+ [a-z ]+)*|no tests ran) in [\d.]+ ?s", line):
            self.count(found[1])
        elif found := re.fullmatch(r"([.sFExX]+) +\[ *\d+%\]", line):
            self.counts.update(f"mark {mark}" for mark in found[1])
        elif "::" in line:
            self._named(re.sub(r"^\[gw\d+\] \[ *\d+%\] ", "", line))
        elif found := re.match(r"_+ ERROR collecting (.+?) _+$|ERROR (\S+\.py)(?: - |$)", line):
            self.unbuilt[found[1] or found[2]] = None
        elif re.match(r"!+ .*(stopping after |Interrupted)", line):
            self.stopped = True

    def _named(self, line: str) -> None:
        found = re.match(rf"(?P<word>{_WORDS}) (?P<name>{_NAME})(?: - (?P<why>.*)| *)$", line)
        found = found or re.match(rf"(?P<name>{_NAME}) (?P<word>{_WORDS})\b(?P<why>)", line)
        if found:
            name, result = found["name"], _RESULTS.get(found["word"], FAILED)
            add(self.tests, Test(name, result, name.partition("::")[0]))
            if error := re.match(r"(assert) |(?:\w+\.)*(\w+)(?::|$)", found["why"] or ""):
                self.explain(name, "AssertionError" if error[1] else error[2])

    def results(self) -> Results | None:
        marks = {key[-1]: n for key, n in self.counts.items() if key.startswith("mark ")}
        if marks and not self.spoke:  # -qq prints no summary
            words = {".": "passed", "X": "passed", "s": "skipped", "x": "skipped"}
            self.count(", ".join(f"{n} {words.get(mark, 'failed')}" for mark, n in marks.items()))
        self.counts["error"] -= min(
            len(self.unbuilt), self.counts["error"] + self.counts["errors"]
        )  # pytest counts a file that did not load as a test
        return super().results()

    @staticmethod
    def only(call: Invocation, tests: Sequence[Test]) -> list[str] | None:
        options = call.options(_VALUED, _BARE)
        return None if options is None else [*options, *(test.name for test in tests)]

    @staticmethod
    def only_files(call: Invocation, files: Sequence[str]) -> list[str] | None:
        options = call.options(_VALUED, _BARE)
        return None if options is None else [*options, *map(call.path, files)]

    @classmethod
    def neighbours(cls, call: Invocation, tests: Sequence[Test]) -> list[str] | None:
        options = call.options(_VALUED, _BARE, without="-k|--lf|--last-failed")
        files = dict.fromkeys(test.name.partition("::")[0] for test in tests)
        return None if options is None else [*options, *files]

    @staticmethod
    def keep_going(call: Invocation) -> list[str] | None:
        # The last word wins, also over an -x in the project's settings.
        added = ["--maxfail=0", "--continue-on-collection-errors"]
        return None if "--" in call.args else [*call.args, *added]
