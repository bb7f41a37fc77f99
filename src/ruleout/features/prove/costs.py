"""What the change costs: tests that fail with it, and old tests that it overturns or removes."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ruleout.concerns.code import CODE, statements
from ruleout.concerns.examples import code_of, titles_of
from ruleout.concerns.roles import Role
from ruleout.concerns.sorting import Sorted, text_of
from ruleout.features.prove.cells import WHOLE, Cells, hangs, passes, tests_of
from ruleout.runners import selecting
from ruleout.runners.results import FAILED, PASSED, SKIPPED, Results, family, is_within
from ruleout.running.cure import Cure
from ruleout.running.neighbours import GONE, confirmed
from ruleout.running.runner import Run
from ruleout.worktree import lines

_MOST_TESTS, _MOST_LINES = 50, 40  # that are looked up in the files, and quoted from them


class Failures(NamedTuple):
    """The tests that fail with the change, by how they fared before it."""

    new: Sequence[str] = ()
    passed: Sequence[str] = ()
    failed: Sequence[str] = ()
    flaky: Sequence[str] = ()


def failures(cells: Cells, cure: Cure) -> Failures:
    """`cure` has the old files on one side, and the new on the other."""
    whole = cells.whole
    now = whole.tests or Results()
    if not (now.failed or now.unbuilt):
        if passes(whole, WHOLE):
            return Failures()
        before = cells.run(cells.old, cells.command)
        # Old tests that fail are no excuse for a command that now ends before its tests.
        is_worse = passes(before, WHOLE) or (hangs(whole), not now.tests) > (
            hangs(before),
            not tests_of(before),
        )
        return Failures(passed=[WHOLE]) if is_worse else Failures(failed=[WHOLE])
    added = set(cells.test_files(cells.new)) - set(cells.test_files(cells.old))
    new = [name for name in now.failed if now.tests[name].file in added]
    new += [name for name in now.unbuilt if name in added]
    older = [now.tests[name] for name in now.failed if now.tests[name].file not in added]
    unloaded = [name for name in now.unbuilt if name not in added]
    if not (older or unloaded):
        return Failures(new)
    near = not unloaded and selecting.neighbours(cells.command, cells.folder, older)
    before = cells.run(cells.old, near or cells.command)
    if not tests_of(before):
        before = cells.run(cells.old, cells.command)
    was = before.tests or Results()
    failed, suspects = [name for name in unloaded if name in was.unbuilt], {}
    for test in older:
        result = was.result_of(test.name)
        if result == FAILED or any(is_within(test.name, group) for group in was.unbuilt):
            failed.append(test.name)
        elif passes(before, test.name):
            suspects[test.name] = FAILED
        else:
            new.append(test.name)
    passed = confirmed(cure, cells.command, suspects, whole, whole) if suspects else {}
    flaky = [name for name in suspects if name not in passed]
    return Failures(new, [*passed, *(n for n in unloaded if n not in failed)], failed, flaky)


class OldTests:
    """The changed tests as they were, run with the change. `scope` names their new versions."""

    def __init__(self, cells: Cells, scope: Collection[str], caught: Sequence[str]):
        self._cells, self._now = cells, tests_of(cells.whole)
        self.new: list[str] = []
        self.overturned: list[str] = []
        self.removed: list[str] = []
        self.lost: dict[str, str] = {}  # those that passed, and have nothing in their place
        self._passed: set[str] = set()
        self._held = [one for one in cells.change.files if one.has_question]
        if not (self._held and self._now):
            return
        command = self._command(caught)
        fixed = cells.change.at(new_source=True, new_tests=False)
        after = cells.run(fixed, command) if command else None
        if command and after and (not after.tests or after.tests.unbuilt or after.tests.stopped):
            self._compare(cells.run(cells.old, command), after, command, scope)
        else:
            self._compare(after, after, command, scope)
        self._find_lost(caught)

    def _command(self, caught: Sequence[str]) -> str | None:
        cells = self._cells
        if any(one.role in (Role.SETTINGS, Role.SCRIPT, Role.MANIFEST) for one in self._held):
            return cells.command
        if all(one.old is None for one in self._held):
            return None if cells.test_files(cells.new) else cells.command
        tests = [self._now[name] for name in caught if name in self._now]
        near = selecting.neighbours(cells.command, cells.folder, tests)
        return cells.changed_tests(cells.old) or near or cells.command

    def _compare(
        self, listing: Run | None, after: Run | None, command: str | None, scope: Collection[str]
    ) -> None:
        cells, was, now = self._cells, tests_of(listing), self._now
        if listing and not (listing.tests and listing.tests.names_all):
            return
        added = set(cells.test_files(cells.new)) - set(cells.test_files(cells.old))
        covers_all = command == cells.command
        self.new = [
            name
            for name in (now if covers_all else scope)
            if name in now and name not in was and (command or now[name].file in {"", *added})
        ]
        failing = [test for test in tests_of(after).values() if test.result == FAILED]
        before = listing
        if failing and command and listing is after:
            before = cells.run(cells.old, cells.only(failing) or command)
        self.overturned = [t.name for t in failing if before and passes(before, t.name)]
        self._passed = {n for n, test in was.items() if test.result == PASSED}
        self._passed.update(self.overturned)
        self.removed = [
            name
            for name, test in was.items()
            if test.result != SKIPPED and (name not in now or now[name].result == SKIPPED)
        ]
        # What fails with the change in its new version too is not overturned, but broken.
        self.overturned = [n for n in self.overturned if n not in now or now[n].result != FAILED]

    def _find_lost(self, caught: Sequence[str]) -> None:
        """A test that has only moved to another file is neither new nor removed."""
        gone = {_title(name) for name in self.removed if name not in self._now}
        moved = gone & set(map(_title, self.new))
        self.new = [name for name in self.new if _title(name) not in moved]
        self.removed = [n for n in self.removed if n in self._now or _title(n) not in moved]
        families, spare = set(map(_family, self.new)), len(set(self.new) - set(caught))
        for at, name in enumerate(n for n in self.removed if n in self._passed):
            if name in self._now:
                self.lost[name] = SKIPPED
            elif _family(name) in families or (at < _MOST_TESTS and self._is_rewritten(name)):
                continue
            elif spare and name not in self.overturned:
                spare -= 1
            else:
                self.lost[name] = GONE

    def _is_rewritten(self, name: str) -> bool:
        """Whether a new test's name stands where this one's did."""
        old, new = titles_of([name]), titles_of(self.new[:_MOST_TESTS])
        edits = (pair for one in self._held for pair in _edits(one))
        texts = ((text_of(b"".join(gone)), text_of(b"".join(e.lines))) for e, gone in edits)
        return any(any(t in a for t in old) and any(t in b for t in new) for a, b in texts)

    def lines(self) -> list[str]:
        """The old and new lines of the tests that were overturned or removed."""
        titles = titles_of([*self.overturned, *self.removed][:_MOST_TESTS])
        own, others = list[str](), list[str]()
        for one in self._held if titles else ():
            code = statements(one.path, text_of(one.old)) if CODE.search(one.path) else []
            spots = {n for s in code_of(code, titles) for n in range(s.first, s.last + 1)}
            for edit, gone in _edits(one):
                is_own = spots.intersection(
                    range(edit.start + 1, max(edit.end, edit.start + 1) + 1)
                )
                marked = [*(("-", line) for line in gone), *(("+", line) for line in edit.lines)]
                rows = [f"{mark} {text_of(line).strip()}" for mark, line in marked if line.strip()]
                (own if is_own else others if gone else []).extend(rows)
        return [self._cells.shown(row) for row in (own or others)[:_MOST_LINES]]


def newly_skipped(cells: Cells, known: Collection[str]) -> dict[str, str]:
    """The source can skip a test too, which nothing in the tests' files would show."""
    tests = tests_of(cells.whole).values()
    skipped = [test for test in tests if test.result == SKIPPED and test.name not in known]
    if not (skipped and cells.has_fix):
        return {}
    before = tests_of(cells.run(cells.without, cells.only(skipped) or cells.command))
    ran = (test.name for test in skipped if test.name in before)
    return {name: SKIPPED for name in ran if before[name].result == PASSED}


def _edits(one: Sorted) -> Iterator[tuple[lines.Edit, Sequence[bytes]]]:
    """Each edit to the tests in a file, with the lines that it takes out."""
    old = lines.split(one.old or b"")
    if b"\0" not in (one.old or b"") + (one.held or b""):
        for edit in lines.edits(old, lines.split(one.held or b"")):
            yield edit, old[edit.start : edit.end]


def _title(name: str) -> str:
    return name.partition("::" if "::" in name else " > ")[2] or name.rpartition(".")[2]


def _family(name: str) -> str:
    """In Go, the rows of a table are subtests."""
    package, joint, title = family(name).rpartition("::")
    return package + joint + title.partition("/")[0] if joint else title
