"""What a test runner's output says of its tests: pytest, unittest, go test, cargo, jest, vitest.

A runner exits 0 also when it found no test, and when the failing test was skipped. So a green run
is compared with the run that showed the symptom. Names settle it where the output gives them, and
counts do otherwise.

>>> red = tally("FAILED t.py::test_sum - assert 3 == 4\\n1 failed, 8 passed in 0.12s")
>>> left_out(tally("9 passed in 0.11s"), red)
Gap(why='', certain=True)
>>> left_out(tally("8 passed, 1 skipped in 0.11s"), red).why[:74]
'8 tests ran, and 9 did when the symptom showed, so t.py::test_sum may have'
"""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from ruleout.text import clip, counted, listed

_TELL = "Verbose output would tell."


class Tally(NamedTuple):
    ran: int | None = None  # those that passed or failed; None where the runner gives no count
    skipped: int = 0
    failures: int = 0
    failed: tuple[str, ...] = ()  # these three hold only the tests that the output names
    passed: tuple[str, ...] = ()
    unrun: tuple[str, ...] = ()
    stopped: bool = False  # the run ended at a failure, so its counts are not the whole suite's
    cached: bool = False  # the runner replayed an earlier result

    @property
    def is_green(self) -> bool:
        return not (self.failures or self.failed)


class Gap(NamedTuple):
    """Why a green run says nothing of the symptom. If not `certain`, it is only in doubt."""

    why: str = ""
    certain: bool = True


def _all(pattern: str, text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(re.findall(f"(?m){pattern}", text)))


def _counted(summaries: Iterable[str]) -> Tally:
    """Four of the runners end with a line such as `1 failed, 8 passed`."""
    counts: Counter[str] = Counter()
    for number, word in re.findall(r"(\d{1,9}) ([a-z]+)", " ".join(summaries)):
        counts[word] += int(number)
    failures = counts["failed"] + counts["error"] + counts["errors"]
    skipped = counts["skipped"] + counts["ignored"] + counts["xfailed"] + counts["todo"]
    return Tally(counts["passed"] + counts["xpassed"] + failures, skipped, failures)


def _pytest(text: str) -> Tally | None:
    count = r"\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|errors?|warnings?)"
    line = rf"(?m)^=* ?((?:{count}(?:, \d+ [a-z ]+)*|no tests ran)) in [\d.]+ ?s"
    if summaries := re.findall(line, text):
        found = _counted(summaries)
    elif marks := "".join(re.findall(r"(?m)^([.sFExX]+) +\[ *\d+%\]$", text)):  # -qq
        skipped = marks.count("s") + marks.count("x")
        found = Tally(len(marks) - skipped, skipped, marks.count("F") + marks.count("E"))
    else:
        return None

    def named(words: str) -> tuple[str, ...]:
        before = _all(rf"^(?:\[gw\d+\] \[ *\d+%\] )?(?:{words}) (\S+::.+?)(?: - .*| *)$", text)
        return tuple(dict.fromkeys(before + _all(rf"^(\S+::.+?) (?:{words})\b", text)))

    return found._replace(
        failed=named("FAILED|ERROR"),
        passed=named("PASSED"),
        unrun=named("SKIPPED|XFAIL"),
        stopped="stopping after " in text,
    )


def _unittest(text: str) -> Tally | None:
    runs = re.findall(
        r"(?m)^Ran (\d{1,9}) tests? in [\d.]+s\s+(?:OK|FAILED|NO TESTS RAN)(.*)", text
    )
    if not runs:
        return None
    counts: Counter[str] = Counter()
    for word, number in re.findall(r"(\w[\w ]*)=(\d{1,9})", " ".join(end for _, end in runs)):
        counts[word] += int(number)
    skipped = counts["skipped"] + counts["expected failures"]
    test = r"(\w+ \([\w.]+\))"
    verbose = rf"^{test}(?:\n(?!{test[1:-1]}).*)? \.\.\. "  # a docstring takes a line of its own
    return Tally(
        max(0, sum(int(total) for total, _ in runs) - skipped),
        skipped,
        counts["failures"] + counts["errors"],
        _all(rf"^(?:FAIL|ERROR): {test}", text),
        _all(verbose + "ok$", text),
        _all(verbose + "(?:skipped|expected failure)", text),
    )


def _go(text: str) -> Tally | None:
    packages = re.findall(r"(?m)^(ok  |FAIL|\?   )\t\S+[\t ](.*)", text)
    if not packages:
        return None
    failed, passed, unrun = (
        _all(rf"^ *--- {word}: (\S+)", text) for word in ("FAIL", "PASS", "SKIP")
    )
    tested = [rest for _, rest in packages if "[no test" not in rest]
    ran = None  # only -v names the tests that pass
    if not tested or ("no tests to run" in text and len(packages) == 1):
        ran = 0
    elif "=== RUN" in text:
        ran = len(failed) + len(passed)
    failures = sum(word == "FAIL" for word, _ in packages)
    cached = bool(tested) and all("(cached)" in rest for rest in tested)
    return Tally(ran, len(unrun), failures, failed, passed, unrun, cached=cached)


def _cargo(text: str) -> Tally | None:
    summaries = re.findall(r"(?m)^test result: \w+\. (.*)", text)
    if not summaries:
        return None
    found = _counted(summaries)
    named = r"^test (.+?)(?: - should panic)? \.\.\. "
    return found._replace(
        failed=_all(named + "FAILED", text) or _all(r"^---- (.+) stdout ----$", text),
        passed=_all(named + "ok", text),
        unrun=_all(named + "ignored", text),
        stopped=bool(found.failures),  # it runs no further target after one that fails
    )


def _jest(text: str) -> Tally | None:
    summaries = re.findall(r"(?m)^Tests: +(.*\d total)$", text)
    if not summaries:
        return Tally(0) if "No tests found, exiting" in text else None
    # Only a failure is given with its groups, so a test is known by its own title.
    titles = _all(r"^  ● (?:.* \u203a )?(?!Console$|Test suite failed to run)(.+)$", text)
    return _counted(summaries)._replace(
        failed=titles,
        passed=_all(r"^ +[✓√] (.+?)(?: \(\d+ m?s\))?$", text),
        unrun=_all(r"^ +○ skipped (.+)$", text),
    )


def _vitest(text: str) -> Tally | None:
    summaries = re.findall(r"(?m)^ +Tests  (no tests|\d+ [a-z].*\(\d+\))$", text)
    if not summaries:
        return Tally(0) if "No test files found, exiting" in text else None
    return _counted(summaries)._replace(
        failed=_all(r"^ FAIL  (.+ > .+)$", text),
        passed=_all(r"^ ✓ (.+ > .+?)(?: \d+m?s)?$", text),
        unrun=_all(r"^ ↓ (.+ > .+?)(?: \[.*\])?$", text),
    )


# Each with words that its output must hold, which spares most runs the patterns.
_RUNNERS: tuple[tuple[tuple[str, ...], Callable[[str], Tally | None]], ...] = (
    (("s\n", "s =", "s (", "%]"), _pytest),
    (("Ran ",), _unittest),
    (("ok  \t", "FAIL\t", "?   \t"), _go),
    (("test result: ",), _cargo),
    (("Tests: ", "No tests found"), _jest),
    ((" Tests  ", "No test files found"), _vitest),
)


def tally(text: str) -> Tally | None:
    """Of all the runners that spoke in `text`, which is stdout and stderr. None if none did."""
    text += "\n"
    readers = (read for signs, read in _RUNNERS if any(sign in text for sign in signs))
    parts = [found for read in readers if (found := read(text)) is not None]
    if len(parts) < 2:
        return parts[0] if parts else None
    counts = [part.ran for part in parts if part.ran is not None]
    return Tally(
        sum(counts) if len(counts) == len(parts) else None,
        sum(part.skipped for part in parts),
        sum(part.failures for part in parts),
        tuple(name for part in parts for name in part.failed),
        tuple(name for part in parts for name in part.passed),
        tuple(name for part in parts for name in part.unrun),
        any(part.stopped for part in parts),
        any(part.cached for part in parts),
    )


def left_out(green: Tally | None, red: Tally | None, args: str = "") -> Gap:
    """Whether a run that exited 0 left out what failed in `red`, the run that showed the symptom.

    With `args`, words were added to the command, and leaving out other tests may be their point.
    """
    if green and green.ran == 0:
        return Gap("no test ran.")
    if green and green.cached:
        return Gap("go test replayed a cached result, so no test ran. Add -count=1.")
    if red is None or red.is_green:
        return Gap()
    which = clip(listed(red.failed, 3), 200) or "the test that failed"
    if green is None:
        return Gap(f"no test runner reported, so {which} did not run.")
    if unrun := [name for name in red.failed if name in green.unrun]:
        return Gap(
            f"{clip(listed(unrun, 3), 200)} failed when the symptom showed, and was skipped."
        )
    if red.failed and set(red.failed) <= set(green.passed):
        return Gap()
    if red.failed and len(green.passed) == green.ran:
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


def go_flags(command: str, verbose: bool) -> str | None:
    """GOFLAGS for a command that runs `go test`, which else replays a pass and hides a skip."""
    if not re.search(r"\bgo test\b", command):
        return None
    return "-count=1 -v" if verbose else "-count=1"


@cache
def users_go_flags(folder: str, changes: tuple[tuple[str, str | None], ...]) -> str:
    """The variable GOFLAGS, or else what `go env -w` stored, which setting it would hide."""
    import subprocess

    environment = {k: v for k, v in (os.environ | dict(changes)).items() if v is not None}
    try:
        asked = ["go", "env", "GOFLAGS"]
        done = subprocess.run(asked, cwd=folder, env=environment, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return environment.get("GOFLAGS", "")
    return os.fsdecode(done.stdout).strip()
