"""How a symptom first showed, as read from its output."""

import re
from typing import NamedTuple

from ruleout.modelfile import doubts
from ruleout.probes import runners
from ruleout.probes.runners import Tally


class Showing(NamedTuple):
    """How the symptom first showed. Later runs are compared with it."""

    exit_code: int | None
    tests: Tally | None
    fault: str  # the line that says that some code was not found, parsed or built
    errors: set[str]  # the kinds of exception that it names
    complained: bool  # on stderr, so that an error there is nothing new
    is_exact: bool = False  # the same test failing with another exception is another failure


def showing_of(code: int | None, stdout: str, stderr: str) -> Showing:
    said = f"{stdout}\n{stderr}"
    tests = runners.tally(said)
    if tests:  # a name that was masked would equal none in a later run
        tests = tests._replace(failed=tuple(n for n in tests.failed if "[masked:" not in n))
    complained = doubts.of_stderr(stderr) is not None
    fault = runners.never_started(said)
    return Showing(code, tests, fault, errors_in(said), complained)


def errors_in(said: str) -> set[str]:
    """Pytest puts a mark before an exception, and gives a failed `assert` no name."""
    mark = r"(?m)^(?:E +|FAILED \S+ - )"
    named = re.findall(rf"{mark}?(?:\w+\.)*(\w+(?:Error|Exception))(?:$|:| \[)", said)
    return {*named, *["AssertionError"] * bool(re.search(f"{mark}assert ", said))}
