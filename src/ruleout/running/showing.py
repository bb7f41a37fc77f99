"""How a symptom first showed, and the part of that which may be committed."""

from collections.abc import Callable

from ruleout.case.payloads.parts import Reading
from ruleout.modelfile import doubts
from ruleout.runners.cargo import without_line
from ruleout.runners.comparing import Showing as Showing
from ruleout.runners.comparing import showing
from ruleout.runners.results import FAILED, Results, Test
from ruleout.runners.signatures import Signature
from ruleout.runners.unittest import dotted
from ruleout.text import WITHHELD

_MOST_NAMES = 500
_CUT_SHORT = "its results were not whole."


def showing_of(code: int | None, stdout: str, stderr: str, read: Reading | None = None) -> Showing:
    """From the output on record. A probe stores its tests' results, which the output may lack."""
    has_results = read is not None and "failures" in read
    found = showing(code, stdout, stderr, _tests_in(read) if read and has_results else None)
    if (tests := found.tests) and not has_results:
        # A name that was masked would equal none in a later run.
        named = {name: test for name, test in tests.tests.items() if "[masked:" not in name}
        found = found._replace(tests=tests._replace(tests=named, is_bare=True))
    return found._replace(complained=doubts.of_stderr(stderr) is not None)


def showing_from(code: int | None, read: Reading) -> Showing:
    """Where the output is withheld."""
    return Showing(
        code,
        _tests_in(read),
        WITHHELD if read.get("never_started") else "",
        set(read.get("errors", ())),
        read.get("complained", False),
        Signature(*map(tuple, read.get("signature", ()))),
    )


def of_tests(tests: Results, mask: Callable[[str], str] = str) -> Reading:
    """Counts, and the names, error types and places of the failures. It quotes no message."""
    failed = [name for name in tests.failed[:_MOST_NAMES] if mask(name) == name]
    found: Reading = {
        "tests": [tests.ran, tests.skipped, tests.failures],
        "failed": failed,
        "stopped": tests.stopped,
    }
    if not tests.is_bare:
        # A place has a spot only if it is a line of a file, and not just of that form.
        found["failures"] = [
            [test.file, test.error, test.spot and test.place, test.spot]
            for test in (tests.tests[name] for name in failed)
        ]
    if tests.unbuilt:
        found["unbuilt"] = list(map(mask, tests.unbuilt[:_MOST_NAMES]))
    if tests.unreadable:
        found["unreadable"] = True
    return found


def _tests_in(read: Reading) -> Results | None:
    if "tests" not in read:
        return None
    if is_bare := "failures" not in read:
        failed = [Test(without_line(dotted(name)), FAILED) for name in read["failed"]]
    else:
        rows = zip(read["failed"], read["failures"], strict=False)
        failed = [Test(name, FAILED, *row) for name, row in rows]
    ran, skipped, failures = read["tests"]
    return Results(
        {test.name: test for test in failed},
        ran,
        skipped or 0,
        failures or 0,
        tuple(read.get("unbuilt", ())),
        read["stopped"],
        _CUT_SHORT if read.get("unreadable") else "",
        is_bare,
    )
