"""cargo test. Stable Rust has no machine-readable results, so its output is read."""

import re
from collections import deque
from collections.abc import Sequence

from ruleout.runners.invocations import Invocation
from ruleout.runners.protocol import Runner
from ruleout.runners.results import FAILED, PASSED, SKIPPED, Results, Test, add, numbered

_RESULTS = {"ok": PASSED, "FAILED": FAILED, "ignored": SKIPPED}
_LINE = r" ?(?:- )?\(line (\d+)\)"
_VALUED = r"-[pjFZ]|--(package|features|test|bin|example|bench|target|target-dir|profile|exclude)"
_BARE = (
    r"-[qvr]+|--(quiet|verbose|release|offline|locked|frozen|workspace|all|lib|doc|bins|tests"
    r"|examples|benches|all-\S+|no-\S+|nocapture|exact|ignored|include-ignored|show-output)"
)
_TARGETS = "--(lib|doc|bins?|tests?|examples?|bench|benches|all-targets)"


def without_line(name: str) -> str:
    """A doctest's name holds its line, which a fix may move."""
    return re.sub(rf"{_LINE}$", "", name)


class Cargo(Runner):
    NAME = "cargo"
    PROGRAM = r"cargo(?: \+\S+)? (?:test|t)"
    SIGNS = ("test result: ", "running ", " Running ", " Doc-tests ", "could not compile")

    def __init__(self, folder: str):
        super().__init__(folder)
        self._targets: deque[str] = deque(maxlen=10_000)  # stderr names them, in stdout's order
        self._target = self._running = self._failing = ""

    def read(self, line: str) -> None:
        if found := re.match(r" +(?:Running (?:unittests )?(.+\.rs) \(|Doc-tests )", line):
            self._targets.append(found[1] or "")
        elif re.fullmatch(r"running \d+ tests?", line):
            self._target = self._targets.popleft() if self._targets else ""
            self.counts["open"] += 1
        elif found := re.match(r"test result: \w+\. (.*)", line):
            self.count(found[1])
            self.counts["open"] -= 1
            self._failing = ""
        elif found := re.match(
            r"error: could not compile `([^`]+)` \((?:test \"(.+?)\"|.*test\))", line
        ):
            self.unbuilt[f"tests/{found[2]}.rs" if found[2] else found[1]] = None
        elif re.match(r"error: \d+ targets? failed", line):
            self.counts["went on"] = 1
        elif found := re.match(r"---- (.+) stdout ----$|(.+) --- FAILED$", line):
            self._failing = self._name(found[1] or found[2])
            add(self.tests, Test(self._failing, FAILED, self._file(self._failing)))
        elif found := re.match(r"thread '.*panicked at (.+:\d+):\d+:$", line):
            self.explain(self._failing, place=found[1])
        else:
            self._result(line)

    def _result(self, line: str) -> None:
        """With --nocapture, what a test prints comes between its name and its result."""
        modes = "should panic|compile fail|compile"
        if found := re.match(rf"test (.+?)(?: - (?:{modes}))? \.\.\. (.*)", line):
            self._running, line = self._name(found[1]), found[2]
        if self._running and (found := re.fullmatch(r"(ok|FAILED|ignored)(?:, .*)?", line)):
            add(self.tests, Test(self._running, _RESULTS[found[1]], self._file(self._running)))
            self._running = ""

    def _name(self, title: str) -> str:
        return f"{self._target}::{title}" if self._target.startswith("tests/") else title

    def _file(self, name: str) -> str:
        found = re.match(r"(.+?\.rs)(?:::| - )", name)
        return found[1] if found else ""

    def results(self) -> Results | None:
        is_cut = self.counts["open"] > 0 and bool(self.tests or self.spoke)
        self.spoke = self.spoke or is_cut or bool(self.unbuilt)
        if (found := super().results()) is None:
            return None

        def line(test: Test) -> int:
            return int(at[1]) if (at := re.search(_LINE, test.name)) else 0

        ordered = sorted(self.tests.values(), key=line)
        return found._replace(
            tests=numbered(test._replace(name=without_line(test.name)) for test in ordered),
            # It runs no further target after one that fails.
            stopped=is_cut or bool(found.failures and not self.counts["went on"]),
            unreadable="a test program ended before its summary." if is_cut else "",
        )

    @staticmethod
    def telling(call: Invocation) -> list[str] | None:
        return [word for word in call.args if word not in ("-q", "--quiet")]

    @staticmethod
    def only(call: Invocation, tests: Sequence[Test]) -> list[str] | None:
        # A doctest's filter is split at spaces, so its file stands for it.
        titles = (re.sub(r"^tests/.+?\.rs::| .*", "", test.name) for test in tests)
        return _rewritten(call, [], list(dict.fromkeys(titles)))

    @staticmethod
    def only_files(call: Invocation, files: Sequence[str]) -> list[str] | None:
        found = [re.fullmatch(r"tests/([^/]+?)(?:/main)?\.rs", call.path(file)) for file in files]
        targets = [f"--test={target[1]}" for target in found if target]
        return _rewritten(call, targets, []) if len(targets) == len(files) else None

    @classmethod
    def neighbours(cls, call: Invocation, tests: Sequence[Test]) -> list[str] | None:
        return _rewritten(call, [], [])

    @staticmethod
    def keep_going(call: Invocation) -> list[str] | None:
        return ["--no-fail-fast", *(word for word in call.args if word != "--no-fail-fast")]


def _rewritten(call: Invocation, targets: list[str], filters: list[str]) -> list[str] | None:
    """Cargo's own arguments come before `--`, and those of the tests after it."""
    at = call.args.index("--") if "--" in call.args else len(call.args)
    own = call._replace(args=call.args[:at]).options(_VALUED, _BARE, _TARGETS if targets else "")
    passed = call._replace(args=call.args[at + 1 :]).options("--skip", _BARE, "--exact")
    return None if own is None or passed is None else [*own, *targets, "--", *passed, *filters]
