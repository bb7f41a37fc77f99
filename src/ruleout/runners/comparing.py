r"""Setting a run beside the one that first failed: is it the same failure, and did its tests run?

A runner exits 0 also when it found no test, and when the failing test was skipped. Names settle
that where the results give them, and counts do otherwise.

>>> red = results_in("FAILED t.py::test_sum - assert 3 == 4\n1 failed, 8 passed in 0.12s")
>>> left_out(results_in("9 passed in 0.11s"), red)
Gap(why='', certain=True)
>>> left_out(results_in("8 passed, 1 skipped in 0.11s"), red).why[:74]
'8 tests ran, and 9 did when the symptom showed, so t.py::test_sum may have'
"""

import os
import re
from collections.abc import Collection
from typing import NamedTuple

from ruleout.runners.results import FAILED, SKIPPED, Results, Test, family, is_within
from ruleout.runners.signatures import Signature, differs, signature
from ruleout.runners.watching import results_in
from ruleout.text import clip, counted, listed

_TELL = "Verbose output would tell."
_MOST_COMPARED = 200


class Showing(NamedTuple):
    """How a run failed. Later runs are compared with the one in which the symptom first showed."""

    exit_code: int | None
    tests: Results | None
    fault: str  # the line that says that some code was not found, parsed or built
    errors: set[str]  # the kinds of exception that it names
    complained: bool = False  # on stderr, so that an error there is nothing new
    signature: Signature = Signature()
    output: tuple[str, str] | None = None  # the ends of stdout and stderr, unless withheld
    is_exact: bool = False  # the same test failing in another way is another failure
    echoed: Collection[str] = ()  # the words of an input that is being shrunk


class Gap(NamedTuple):
    """Why a green run says nothing of the symptom. If not `certain`, it is only in doubt."""

    why: str = ""
    certain: bool = True


def showing(code: int | None, stdout: str, stderr: str, tests: Results | None = None) -> Showing:
    """Without `tests`, they are read from the output."""
    said = f"{stdout}\n{stderr}"
    tests, signed = tests or results_in(said), signature(stdout, stderr)
    fault, output = never_started(said), (stdout, stderr)
    return Showing(code, tests, fault, errors_in(said), signature=signed, output=output)


def other_failure(now: Showing, first: Showing | None) -> str:
    """Why a failure is plainly not the symptom, if it is so."""
    tests, known = now.tests, first.tests if first else None
    if first and tests and known and (pairs := _failed_in_both(tests, known)):
        return _other_way(pairs, now, first) if first.is_exact else ""
    # A test that fails for want of a module is a symptom like any other.
    if now.fault and not (first.fault if first else tests and tests.failed):
        return f"it failed before it could show anything: {now.fault}"
    # A runner that crashes may itself be the symptom.
    is_expected = known.unreadable if known else tests and tests.stopped
    if tests and tests.unreadable and not (tests.failed or is_expected):
        return tests.unreadable
    if tests and tests.ran == 0 and not (tests.unreadable or (first and first.fault)):
        unbuilt = f": {listed(tests.unbuilt, 3)} did not load" if tests.unbuilt else ""
        return f"no test ran{unbuilt}."
    if tests and known and tests.failed and known.failed:
        return f"another test failed: {listed(tests.failed, 3)}, not {listed(known.failed, 3)}."
    if tests and known and known.failed and tests.names_all:
        return f"it failed, and {listed(known.failed, 3)} did not."
    if known and not known.is_green and (tests is None or tests.is_green):
        return "it failed, and no test did, as one had when the symptom showed."
    if first is None or (tests and not tests.is_green):
        return ""
    if first.errors and now.errors:
        return _other_error(now.errors, first.errors)
    before, after = first.signature, now.signature
    if not (first.is_exact or after.alarms):  # one of two faults was mended, and it now says so
        return ""
    if first.echoed and first.output and now.output:
        before, after = (signature(*ends, first.echoed) for ends in (first.output, now.output))
    return "it failed with another message than at first." if differs(before, after) else ""


def _failed_in_both(tests: Results, known: Results) -> list[tuple[Test, Test]]:
    """Each as it fails now, and as it first did. In a race, any parameter of a test may fail."""
    failed = dict.fromkeys(tests.failed)
    failing = {family(name): tests.tests[name] for name in failed}
    pairs = []
    for name in known.failed[:_MOST_COMPARED]:
        within = (test for test in failing.values() if is_within(test.name, name, known.is_bare))
        same = tests.tests[name] if name in failed else failing.get(family(name))
        if same := same or next(within, None):
            pairs.append((same, known.tests[name]))
    return pairs


def _other_way(pairs: list[tuple[Test, Test]], now: Showing, first: Showing) -> str:
    # A test that fails only through its subtests has no way of its own.
    told = [pair for pair in pairs if all(test.error or test.spot for test in pair)]
    if not told:
        return _other_error(now.errors, first.errors)
    reasons = [failed_otherwise(*pair, same_source=bool(first.echoed)) for pair in told]
    return reasons[0] if all(reasons) else ""


def failed_otherwise(now: Test, first: Test, same_source: bool = False) -> str:
    """How a test's failure differs from its first, if it does.

    Between commits the line that raises may be rewritten, so there another line counts only if it
    is in another file, or is another of the test's own.
    """
    if now.error and first.error and now.error != first.error:
        return _other_error({now.error}, {first.error})
    if not (now.spot and first.spot) or now.spot == first.spot:
        return ""
    file, before = (test.place.rpartition(":")[0] for test in (now, first))
    is_elsewhere = same_source or file != before or (file == now.file and now.place != first.place)
    return f"it failed at {now.place}, not at {first.place}." if is_elsewhere else ""


def other_error(said: str, first: Showing) -> str:
    """By the exceptions that the output names, and nothing else."""
    return _other_error(errors_in(said), first.errors)


def _other_error(errors: set[str], first: set[str]) -> str:
    if errors and first and not errors & first:
        return f"it failed with {listed(sorted(errors))}, not {listed(sorted(first))}."
    return ""


def errors_in(said: str) -> set[str]:
    """Pytest puts a mark before an exception, and gives a failed `assert` no name."""
    mark = r"(?m)^(?:E +|FAILED \S+ - )"
    named = re.findall(rf"{mark}?(?:\w+\.)*(\w+(?:Error|Exception))(?:$|:| \[)", said)
    return {*named, *["AssertionError"] * bool(re.search(f"{mark}assert ", said))}


def left_out(
    green: Results | None, red: Results | None, args: str = "", must_pass: bool = True
) -> Gap:
    """Whether a run that exited 0 left out what failed in `red`, the run that showed the symptom.

    With `args`, words were added to the command, and leaving out other tests may be their point.
    Clear `must_pass` where the symptom is something else than the failure of those tests.
    """
    if green and green.unreadable:
        return Gap(green.unreadable)
    if green and green.ran == 0:
        return Gap("no test ran.")
    if red is None or red.is_green:
        return Gap()
    which = clip(listed(red.failed, 3), 200) or "the test that failed"
    if green is None:
        return Gap(f"no test runner reported, so {which} did not run.")
    now = {name: green.result_of(name, red.is_bare) for name in red.failed}
    for result, words in ((SKIPPED, "was skipped"), (FAILED, "still fails, despite the exit code")):
        names = clip(listed([name for name in now if now[name] == result], 3), 200)
        if result in now.values() and (must_pass or result == SKIPPED):
            return Gap(f"{names} failed when the symptom showed, and {words}.")
    if now and None not in now.values():
        return Gap()
    if now and green.names_all:
        which = clip(listed([name for name in now if now[name] is None], 3), 200)
        return Gap(f"{which} failed when the symptom showed, and is not among the tests that ran.")
    excluded, others = _exclusions(args)
    if any(word in name for word in excluded for name in red.failed):
        return Gap(f"the added words leave out {which}, which failed when the symptom showed.")
    if green.ran is None or red.ran is None or (excluded and red.failed and not others):
        return Gap()
    fewer = f"{counted(green.ran, 'test')} ran, and {red.ran} did when the symptom showed"
    more = f"{counted(green.skipped, 'test')} skipped, and {red.skipped} when the symptom showed"
    if green.ran < red.ran:
        return Gap(f"{fewer}, so {which} may have been left out. {_TELL}", certain=not args)
    if green.skipped > red.skipped:
        return Gap(
            f"{more}, so {which} may be among them. {_TELL}", certain=not (args or red.stopped)
        )
    return Gap()


def _exclusions(args: str) -> tuple[list[str], str]:
    """What the words tell a runner to leave out, and the rest of the words."""
    flags = "--deselect|--ignore|--?skip|--exclude|--testPathIgnorePatterns"
    pattern = rf"""(?:(?:{flags})[= ]["']?|-k ?["']not )([^\s"']+)["']?"""
    words = [os.path.normpath(word) for word in re.findall(pattern, args)]
    return words, re.sub(pattern, "", args).strip()


_NEVER_STARTED = (
    # Python, and its runners
    r"(?:E +)?(?:ModuleNotFound|Import|Syntax|Indentation|Tab)Error\b",
    r"_+ ERROR collecting |.*: No module named |.*: can't open file |ERROR: (?:file or|not found)",
    # Node, and its runners
    r"Error(?: \[\w+\])?: Cannot find (?:module|package) |npm (?:error|ERR!) Missing script",
    r" *● Test suite failed to run|.* Failed Suites \d",
    # Compilers and make
    r"FAIL\t.* \[(?:build|setup) failed\]|\S+\.go:\d+:\d+: |error: could not compile ",
    r"\S+(?::\d+(?::\d+)?:|\(\d+,\d+\):) (?:fatal )?error\b|.*: undefined reference to ",
    r"make(?:\[\d+\])?: \*\*\* No (?:rule to make|targets specified)",
    # Shells, and any program's own usage
    r"\S+: (?:-c: )?(?:line \d+: )?(?:syntax error|cd: )|[Uu]sage: ",
)


def never_started(text: str) -> str:
    """The line that shows that code was not found, parsed or built, if there is one."""
    found = re.search(f"(?m)^(?:{'|'.join(_NEVER_STARTED)}).*", text)
    return found[0].strip("_ ") if found else ""
