"""Reading one run of a probe as present, absent or broken.

Absent is the dangerous reading, since it is what proves a cause and a fix. So it always needs a
command that succeeded, and if that is a test runner, one that ran the tests which once failed.
"""

import json
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from ruleout.case.facts import Evidence
from ruleout.casework.observing.definitions import FAILS, Definition
from ruleout.methods.experiment import Seen
from ruleout.modelfile.matchers import Output
from ruleout.probes import failures, listing, runners
from ruleout.probes.runners import Tally
from ruleout.probes.trial import TIMED_OUT, Ran
from ruleout.text import listed

# A program that aborts, or reads memory that is not its own, has failed by itself. Any other
# signal came from outside.
_CRASHES = (132, 134, 135, 136, 139)
_COMPLAINT = r"(?im)^[^\w\n]*(?:\w+:? ){0,2}(?:error|fatal)\b.*"


class Reading(NamedTuple):
    """`why` and `doubt` may quote the output, so they are masked before anyone sees them."""

    seen: Seen
    why: str = ""  # it is broken
    doubt: str = ""
    value: float | None = None
    ids: Sequence[str] = ()


class Showing(NamedTuple):
    """How the symptom first showed. Later runs are compared with it."""

    exit_code: int | None
    tests: Tally | None
    fault: str  # the line that says that some code was not found, parsed or built
    errors: set[str]  # the kinds of exception that it names
    complained: bool  # on stderr, so that an error there is nothing new


def showing_in(look: Evidence) -> Showing:
    """Read again from the output on record, whose two ends hold a runner's summary."""
    said = f"{look.entry.content}\n{look.entry.details.get('stderr', '')}"
    tests = runners.tally(said)
    if tests:  # a name that was masked would equal none in a later run
        tests = tests._replace(failed=tuple(n for n in tests.failed if "[masked:" not in n))
    complained = re.search(_COMPLAINT, look.entry.details.get("stderr", "")) is not None
    fault = runners.never_started(said)
    return Showing(look.flags.get("exit_code"), tests, fault, _errors(said), complained)


def _errors(said: str) -> set[str]:
    return set(re.findall(r"(?m)^(?:\w+\.)*(\w+(?:Error|Exception))(?:$|:| \[)", said))


def other_failure(said: str, first: Showing | None) -> str:
    """Why a failure is plainly not the symptom, if it is so."""
    tests, known = runners.tally(said), first.tests if first else None
    if tests and known and known.failed and set(tests.failed) & set(known.failed):
        return ""
    if fault := runners.never_started(said):
        # A test that fails for want of a module is a symptom like any other.
        in_a_test = tests and any("_FailedTest" not in name for name in tests.failed)
        if not (first.fault if first else in_a_test):
            return f"it failed before it could show anything: {fault}"
    if tests and tests.ran == 0 and not (first and first.fault):
        return "no test ran."
    if tests and known and tests.failed and known.failed:
        return f"another test failed: {listed(tests.failed, 3)}, not {listed(known.failed, 3)}."
    if known and not known.is_green and (tests is None or tests.is_green):
        return "it failed, and no test did, as one had when the symptom showed."
    errors = _errors(said) if tests is None and first and first.errors else None
    if first and errors and not errors & first.errors:
        return f"it failed with {listed(sorted(errors))}, not {listed(sorted(first.errors))}."
    return ""


class Reader:
    """Reads the runs of one probe. `first` is None until the symptom has shown."""

    def __init__(self, definition: Definition, first: Showing | None):
        self.definition = definition
        self.first = first
        self.matcher = definition.matcher()
        self._picker = definition.picker()
        self._asks_grep = re.search(r"\b([ezf]?grep|rg)\b", definition.command) is not None

    def read(self, ran: Ran, args: str = "") -> Reading:
        reading = getattr(self, f"_{self.definition.how}")(ran)
        assert isinstance(reading, Reading)
        if reading.seen is Seen.PRESENT and self.definition.how in ("number", "lists"):
            return reading._replace(doubt=reading.doubt or self._new_error(ran))
        if reading.seen is not Seen.ABSENT:
            return reading
        tests = runners.tally(_said(ran))
        gap = runners.left_out(tests, self.first and self.first.tests, args)
        if gap.why and gap.certain:
            return _broken(gap.why)
        doubt = reading.doubt or gap.why or ("" if tests else self._new_error(ran))
        return reading._replace(doubt=doubt)

    def _new_error(self, ran: Ran) -> str:
        """A client may report an error, print 0 and exit 0. An exit code needs no such care."""
        if self.definition.how in (FAILS, "exit") or (self.first and self.first.complained):
            return ""
        found = re.search(_COMPLAINT, ran.stderr.text())
        return (
            f"it said on stderr: {found[0]} If that is harmless, add 2>/dev/null." if found else ""
        )

    def _fails(self, ran: Ran) -> Reading:
        code = ran.exit_code
        if self._succeeded(ran):
            return Reading(Seen.ABSENT)
        is_crash = code in _CRASHES or (ran.why and ran.why.kind == failures.CRASH)
        if not code or ((ran.why or code >= TIMED_OUT) and not is_crash):
            return self._failed(ran)
        if self.first and code != self.first.exit_code:
            was = f"The symptom is exit {self.first.exit_code}."
            return _broken(f"{self._failed(ran).why} {was}")
        why = other_failure(_said(ran), self.first)
        return _broken(why) if why else Reading(Seen.PRESENT)

    def _exit(self, ran: Ran) -> Reading:
        assert self.matcher
        if self.matcher.accepts(ran.exit_code):
            return Reading(Seen.PRESENT)
        return Reading(Seen.ABSENT) if self._succeeded(ran) else self._failed(ran)

    def _match(self, ran: Ran) -> Reading:
        assert self.matcher
        for chunks in (ran.chunks, lambda: [ran.stderr.text()]):
            found = self.matcher.measure([self.matcher], Output("the probe", chunks, ran.exit_code))
            if any(map(self.matcher.accepts, found.values)):
                return Reading(Seen.PRESENT)
        if self._succeeded(ran):
            return Reading(Seen.ABSENT)
        return _broken(f"{self._failed(ran).why} The pattern is not in its output.")

    def _number(self, ran: Ran) -> Reading:
        assert self.matcher
        if not self._may_have_measured(ran):
            return self._failed(ran)
        output = Output("the probe", ran.chunks, ran.exit_code)
        if self._picker:
            try:
                picked = self._picker(json.loads("".join(ran.chunks())))
            except (ValueError, RecursionError):
                return _broken("its output is not the JSON that --extract expects.")
            if type(picked) not in (int, float, str):
                return _broken(f"{self.definition.extract} gives no number in its output.")
            output = output._replace(chunks=lambda: [str(picked)])
        found = self.matcher.measure([self.matcher], output)
        reading = self._compared(ran, found.values, found.problem)
        if reading.seen is Seen.BROKEN or self._picker:
            return reading
        return reading._replace(doubt=self._other_number(ran.stdout.text(), reading.seen))

    def _other_number(self, stdout: str, seen: Seen) -> str:
        """A footer such as `Time: 0.3 ms` ends in a number that is not the one asked for."""
        assert self.matcher
        last = stdout.rstrip().rpartition("\n")[2].strip()
        if re.fullmatch(r"[-+]?[\d.,]+", last):
            return ""
        numbers = re.findall(r"(?<![\w.])\d+(?:\.\d+)?(?![\w.])", stdout[-4096:])
        if all(self.matcher.accepts(Decimal(n)) == (seen is Seen.PRESENT) for n in numbers):
            return ""
        mend = "Print the number alone on the last line, or use --extract."
        return f"another number in the output would read otherwise. {mend} It ends: {last}"

    def _seconds(self, ran: Ran) -> Reading:
        if not self._may_have_measured(ran):
            return self._failed(ran)
        return self._compared(ran, [Decimal(f"{ran.seconds:.4f}")], "")

    def _compared(self, ran: Ran, values: Sequence[Decimal], problem: str) -> Reading:
        assert self.matcher
        holds = set(map(self.matcher.accepts, values))
        if len(holds) != 1:
            return _broken(problem)
        if holds == {False} and not self._succeeded(ran):
            return self._failed(ran)
        return Reading(Seen.PRESENT if holds.pop() else Seen.ABSENT, value=float(values[0]))

    def _lists(self, ran: Ran) -> Reading:
        if ran.why:
            return self._failed(ran)
        ids, complaint = listing.ids_in(ran.chunks()), ran.stderr.text().strip()
        is_silent_no = ran.exit_code == 1 and not (ids or complaint or ran.remark)
        if not (is_silent_no or self._succeeded(ran)):
            return self._failed(ran)._replace(ids=ids)
        if why := listing.furniture(ids):
            return Reading(Seen.BROKEN, why, ids=ids)
        if ids:
            return Reading(Seen.PRESENT, value=len(ids), ids=ids)
        if complaint:
            return _broken(f"it listed nothing, and said on stderr: {complaint.splitlines()[-1]}")
        return Reading(Seen.ABSENT, value=0)

    def _succeeded(self, ran: Ran) -> bool:
        """Exit 1 from a silent grep is its answer, that it found nothing."""
        if ran.why:
            return False
        if ran.exit_code in (0, *self.definition.ok_exit):
            return True
        if not self._asks_grep or self.definition.how in (FAILS, "exit") or ran.exit_code != 1:
            return False
        return not (ran.stderr.length or ran.remark) and ran.stdout.text().strip() in ("", "0")

    def _may_have_measured(self, ran: Ran) -> bool:
        """A script may exit 1 because of what it measured. Then it has no error to report."""
        return self._succeeded(ran) or (ran.exit_code == 1 and not (ran.stderr.length or ran.why))

    def _failed(self, ran: Ran) -> Reading:
        if ran.timed_out:
            return _broken(f"it was {ran.remark}")
        if fault := ran.why.what if ran.why else runners.never_started(_said(ran)):
            return _broken(f"it never reached an answer: {fault.rstrip('.')}.")
        return _broken(f"it exited {ran.exit_code}.")


def _said(ran: Ran) -> str:
    return f"{ran.stdout.text()}\n{ran.stderr.text()}"


def _broken(why: str) -> Reading:
    return Reading(Seen.BROKEN, why)
