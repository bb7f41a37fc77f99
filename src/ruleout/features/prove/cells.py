"""Single runs of old or new tests on old or new source, of as few tests as will do."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence

from ruleout.concerns.roles import Role
from ruleout.methods.experiment import Seen
from ruleout.project import mask
from ruleout.runners import selecting
from ruleout.runners.comparing import never_started
from ruleout.runners.results import FAILED, PASSED, Results, Test
from ruleout.running.change import Change
from ruleout.running.runner import Run, Runner
from ruleout.running.sides import SideRunner, SideSetup
from ruleout.shell.commands import paths_named
from ruleout.shell.trial import TIMED_OUT
from ruleout.text import clip, printable
from ruleout.worktree.paths import is_test, parents, within

WHOLE = ""  # the name of a command that counts as one test
_SLOWER, _LEAST_SECONDS = 5, 30  # a run hangs if it takes so much longer than with the change
_FIRST_SECONDS = 60  # for the changed tests, before anything has been timed
# With these a command may leave out a changed file on purpose, as one that needs a live system.
_LEAVES_OUT = re.compile(
    r"::|ignore[= -]|Ignore|deselect|exclude|--(lib|doc|bins?|test[= ]\w+ )|-run\b"
)


class Cells:
    """Each run is made once. `has_timeout` says that the user chose the probe's time limit."""

    def __init__(self, sides: SideRunner, change: Change, has_timeout: bool):
        self.sides, self.change, self._has_timeout = sides, change, has_timeout
        self.project, self.probe = sides.runner.project, sides.runner.definition
        self.folder = sides.runner.folder
        self.command = selecting.keep_going(self.probe.command, self.folder)
        self.has_fix = not all(map(is_prose, change.switched))
        self.new = change.new
        self.old = change.at(new_source=False, new_tests=False)
        self.without = change.at(new_source=False, new_tests=self.has_fix)
        self._runs: dict[tuple[str, str], Run] = {}
        self._limits: dict[tuple[str, str], float] = {}

    @property
    def whole(self) -> Run:
        """All of the command, with the change."""
        return self.run(self.new, self.command)

    def run(self, snapshot: str, command: str) -> Run:
        """One that was stopped is made again, if the suite has since turned out to be slow."""
        key, limit = (snapshot, command), self.limit(snapshot, command)
        if key not in self._runs or (hangs(self._runs[key]) and self._limits[key] < limit):
            self._runs[key], self._limits[key] = self.again(snapshot, command), limit
        return self._runs[key]

    def again(self, snapshot: str, command: str) -> Run:
        side = "with" if snapshot == self.new else "without"
        self.project._ticker(lambda: f"{side} the change: {clip(self.shown(command), 200)}")
        probe = self.probe._replace(command=command, timeout=self.limit(snapshot, command))
        return self.sides.run(SideSetup(snapshot), Runner(self.project, probe, None))

    def limit(self, snapshot: str, command: str) -> float:
        timed = self._runs.get((self.new, command)) or self._runs.get((self.new, self.command))
        if self._has_timeout or (snapshot, command) == (self.new, self.command):
            return self.probe.timeout
        return self.patience(timed) if timed else _FIRST_SECONDS

    def patience(self, timed: Run) -> float:
        longest = _LEAST_SECONDS + _SLOWER * timed.seconds
        return self.probe.timeout if self._has_timeout else round(longest)

    def shown(self, name: str) -> str:
        return mask(self.project, printable(name or self.probe.command))

    def test_files(self, snapshot: str) -> list[str]:
        """The changed files of tests that the snapshot has, from the command's folder."""
        held = (one for one in self.change.files if one.has_question)
        paths = [one.path for one in held if _holds_tests(one.path, one.role)]
        return self._here(p for p in paths if self.change.tree.store.version(snapshot, p))

    def first_command(self) -> str | None:
        """For the changed tests, if it is plain beforehand that the command runs them."""
        paths = self.change.tree.store.versions(self.new)
        places = {*paths, *(up for path in paths for up in parents(path))}
        named = paths_named(self.probe.command.replace("/...", ""), self.probe.folder) & places
        files = self.test_files(self.without)
        named_here = self._here(named)
        if _LEAVES_OUT.search(self.probe.command) or (
            named and not all(within(file, named_here) for file in files)
        ):
            return None
        command = self._of_files(files, self.without)
        return None if command == self.command else command

    def changed_tests(self, snapshot: str) -> str | None:
        """The command for the changed tests that the whole command runs. None if there are none."""
        files = self.test_files(snapshot)
        ran = {test.file for test in tests_of(self.whole).values()}
        if ran and "" not in ran:
            kept = self.test_files(self.new)
            files = [file for file in files if file in ran or file not in kept]
        return self._of_files(files, snapshot) if files else None

    def _of_files(self, files: Sequence[str], snapshot: str) -> str:
        every = self.change.tree.store.versions(snapshot)
        tests = (p for p in every if is_test(os.path.basename(p)) and _holds_tests(p, Role.TEST))
        others = self._here(tests)
        if others and set(others) <= set(files):
            return self.command
        return selecting.only_files(self.command, self.folder, files) or self.command

    def only(self, tests: Sequence[Test]) -> str | None:
        return selecting.only(self.command, self.folder, tests)

    def _here(self, paths: Iterable[str]) -> list[str]:
        folder = self.probe.folder
        return [os.path.relpath(path, folder) for path in paths if within(path, [folder])]

    def failed(self, run: Run) -> list[str]:
        """What fails on the old source. `--match` picks the failure, even one to compile."""
        results = run.tests or Results()
        named = [name for name in results.failed if not _cannot_import(results.tests[name])]
        if self.probe.how == "match":
            return (list(results.failed) or [WHOLE]) if run.seen is Seen.PRESENT else []
        is_one = hangs(run) or (run.seen is Seen.PRESENT and not results.unbuilt)
        return named or [WHOLE] * (is_one and not results.failed)

    def mended(self, run: Run, command: str) -> list[str]:
        """The tests that fail in this run on the old source, and pass with the change."""
        whole, failed = self.whole, self.failed(run)
        if failed != [WHOLE]:
            return [name for name in failed if passes(whole, name, run)]
        # A part of the suite may fail as a command for being a part, as on a floor for coverage.
        is_own = command == self.command or hangs(run) or not (run.tests and run.tests.is_green)
        return failed if is_own and passes(whole, WHOLE) else []


def is_prose(path: str) -> bool:
    return (
        re.search(r"(?i)\.(mdx?|rst|adoc)$|(^|/)(change(log|s)|news|authors)(\.txt)?$", path)
        is not None
    )


def tests_of(run: Run | None) -> Mapping[str, Test]:
    return run.tests.tests if run and run.tests else {}


def hangs(run: Run) -> bool:
    return run.exit_code == TIMED_OUT


def passes(run: Run, name: str, failure: Run | None = None) -> bool:
    """Where a runner names only failures, its counts must show that no more were left out."""
    results = run.tests
    if name == WHOLE:
        return run.exit_code == 0 and not (results and (results.ran == 0 or not results.is_green))
    if results is None:
        return False
    if (result := results.result_of(name)) or results.names_all:
        return result == PASSED
    before = (failure and failure.tests) or results
    is_full = (results.ran or 0) >= (before.ran or 0) and results.skipped <= before.skipped
    return is_full and not (results.stopped or results.unreadable or results.unbuilt)


def is_unbuilt(run: Run) -> bool:
    """Whether some tests did not get as far as running. So it is when the set-up failed."""
    if run.tests and (run.tests.tests or run.tests.unbuilt):
        return bool(run.tests.unbuilt) or any(map(_cannot_import, run.tests.tests.values()))
    return run.exit_code is None or bool(run.exit_code and never_started(run.excerpt()))


def _cannot_import(test: Test) -> bool:
    is_import = test.result == FAILED and test.error in ("ImportError", "ModuleNotFoundError")
    return is_import and test.place.rpartition(":")[0] == test.file


def _holds_tests(path: str, role: Role) -> bool:
    name = os.path.basename(path)
    if name.endswith((".py", ".go")):
        return role is Role.TEST and is_test(name) and name != "conftest.py"
    return role is Role.TEST or name.endswith(".rs")
