"""Whether a change breaks the tests around the one that it mends."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from ruleout import limits
from ruleout.project import mask
from ruleout.runners import selecting
from ruleout.runners.results import FAILED, PASSED, SKIPPED, Test, family
from ruleout.running.cure import Concern, Cure
from ruleout.running.definitions import Definition
from ruleout.running.runner import Run, Runner
from ruleout.shell.trial import TIMED_OUT
from ruleout.text import clip, counted

GONE = "gone"
_ALL = ""  # the name of a command as one test
_FATES = {FAILED: "fails", SKIPPED: "is skipped", GONE: "no longer runs"}
# Whether each rerun has the change. A test that fails at random agrees with these and the first
# two runs once in 256 at most, and one that fails every second or third time never does.
_RERUNS = (True, True, False, False, False, True)
_MOST_NAMED = 5
_SLOWER, _LEAST_SECONDS = 10, 30  # past both, a run with the change is taken to hang


class Neighbours(NamedTuple):
    ran: int  # with the change, other than those that catch the bug
    concerns: list[Concern]


def breaks_tests(cure: Cure, clean: Run | None = None) -> Neighbours:
    """Runs the probe's suite, and the failing tests' files or packages unless it holds those.

    `clean` is a run with the change of the command that gave the cure's failure.
    """
    runner, own = cure.sides.runner, {test.name for test in cure.failed}
    near = selecting.neighbours(runner.command, runner.folder, cure.failed)
    pairs = [(runner.command, cure.failure, clean)] if clean and clean.tests else []
    for command in filter(None, (cure.probe.suite, near)):
        command = selecting.keep_going(command, runner.folder)
        before = _run(cure, command, False, limits.SETUP_SECONDS)
        after = _run(cure, command, True, max(_LEAST_SECONDS, _SLOWER * before.seconds))
        pairs.append((command, before, after))
        if after.tests and own <= after.tests.tests.keys():
            break
    broken: dict[str, str] = {}
    for command, before, after in reversed(pairs):
        worse = {name: how for name, how in worsened(before, after).items() if name not in broken}
        broken |= confirmed(cure, command, worse, before, after)
    ran = max((_others(before, after, own) for _, before, after in pairs), default=0)
    return Neighbours(ran, as_concerns(cure, broken))


def worsened(before: Run, after: Run) -> dict[str, str]:
    """Each test that may have passed and now does not, as failed, skipped or gone."""
    if _result(after, _ALL) == FAILED:
        return {_ALL: FAILED} if _result(before, _ALL) == PASSED else {}
    was, now = (run.tests.tests if run.tests else {} for run in (before, after))
    found = {}
    for name, test in now.items():
        earlier = _result(before, name)
        # A crash may have kept it from running before, which its reruns will show.
        if test.result != PASSED and (
            earlier == PASSED or (test.result, earlier) == (FAILED, GONE)
        ):
            found[name] = test.result
    if after.tests and after.tests.names_all and not after.tests.stopped:
        # A name may hold a value that the change alters, so one that has come takes its place.
        come = Counter(_kin(test) for name, test in now.items() if name not in was)
        for name in (name for name in was if name not in now and was[name].result == PASSED):
            come[_kin(was[name])] -= 1
            if come[_kin(was[name])] < 0:
                found[name] = GONE
    return found


def confirmed(
    cure: Cure, command: str, worse: dict[str, str], before: Run, after: Run
) -> dict[str, str]:
    """Those of `worse` that every rerun bears out. Only they are rerun, where that can be."""
    gone = {name: how for name, how in worse.items() if how == GONE}
    names = [name for name in worse if name not in gone]
    known = after.tests.tests if after.tests and _ALL not in worse else {}
    tests = [known[name] for name in names if name in known]
    few = selecting.only(command, cure.sides.runner.folder, tests)
    seconds = max(_LEAST_SECONDS, _SLOWER * before.seconds)
    kept, unseen = _rerun(cure, few or command, names, seconds)
    if few and unseen:  # they may fail only after another test
        kept += _rerun(cure, command, unseen, seconds)[0]
    return {name: worse[name] for name in kept} | gone


def as_concerns(cure: Cure, broken: dict[str, str]) -> list[Concern]:
    found = [
        Concern(
            "breaks-tests",
            clip(mask(cure.sides.runner.project, name), 200) or "the suite",
            f"it passed without the change, and {_FATES[how]} with it",
        )
        for name, how in sorted(broken.items())[:_MOST_NAMED]
    ]
    if more := len(broken) - len(found):
        found[-1] = found[-1]._replace(why=f"{found[-1].why}, like {counted(more, 'other test')}")
    return found


def _rerun(
    cure: Cure, command: str, names: Sequence[str], seconds: float
) -> tuple[list[str], list[str]]:
    """The tests on which all reruns agree, and those that passed each time with the change."""
    kept, unseen, turns = list(names), list(names), list(_RERUNS)

    def choose() -> bool | None:
        return turns.pop(0) if turns and (kept or (unseen and turns[0])) else None

    once = partial(_run, cure, command, seconds=seconds)
    for is_fixed, run in cure.loop.each(choose, once, lambda _: "rerunning the tests that broke"):
        kept = [name for name in kept if (_result(run, name) == PASSED) != is_fixed]
        unseen = [name for name in unseen if _result(run, name) == PASSED or not is_fixed]
    # Where the budget has ended first, nothing has cleared them.
    return kept, [name for name in unseen if name not in kept]


def _run(cure: Cure, command: str, is_fixed: bool, seconds: float) -> Run:
    side = cure.fixed if is_fixed else cure.without
    tests = Definition(command, cure.probe.folder, timeout=seconds, junit=cure.probe.junit)
    return cure.sides.run(side._replace(args=""), Runner(cure.sides.runner.project, tests, None))


def _result(run: Run, name: str) -> str:
    tests = run.tests
    if name == _ALL:
        has_results = tests and (tests.tests or tests.ran) and run.exit_code != TIMED_OUT
        return PASSED if has_results or run.exit_code == 0 else FAILED
    if tests is None or run.exit_code == TIMED_OUT:
        return GONE
    # Some runners name only the tests that fail.
    return tests.result_of(name) or (GONE if tests.names_all or tests.stopped else PASSED)


def _kin(test: Test) -> str:
    return test.file or family(test.name).partition("/")[0]


def _others(before: Run, after: Run, own: set[str]) -> int:
    """A command with no results is one test, unless it fails either way and so says nothing."""
    tests = after.tests
    if tests is None or tests.ran is None:
        return int(0 in (before.exit_code, after.exit_code))
    return max(tests.ran - len(own & tests.tests.keys() if tests.names_all else own), 0)
