"""Reading one run of a probe as present, absent or broken.

Absent is the dangerous reading, since it is what proves a cause and a fix. So it always needs a
command that succeeded, and if that is a test runner, one that ran the tests which once failed.
"""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ruleout.case.measures import MEASURE
from ruleout.methods.experiment import Seen
from ruleout.modelfile import doubts
from ruleout.modelfile.doubts import Doubt
from ruleout.modelfile.matchers import Output
from ruleout.modelfile.outcomes import read_outcome
from ruleout.runners.comparing import Showing, left_out, never_started, other_failure, showing
from ruleout.runners.results import Results
from ruleout.running.definitions import FAILS, Definition
from ruleout.shell import failures, listing
from ruleout.shell.trial import TIMED_OUT, Ran

if TYPE_CHECKING:
    from ruleout.shell.usage import Usage

# A program that aborts, or reads memory that is not its own, has failed by itself. Any other
# signal came from outside.
_CRASHES = (132, 134, 135, 136, 139)


class Reading(NamedTuple):
    """`why` and `doubt` may quote the output, so they are masked before anyone sees them."""

    seen: Seen
    why: str = ""  # it is broken
    doubt: Doubt | str | None = None
    value: float | None = None
    ids: Sequence[str] = ()


class Reader:
    """Reads the runs of one probe. `first` is None until the symptom has shown."""

    def __init__(self, definition: Definition, first: Showing | None):
        self.definition = definition
        self.first = first
        self.check = definition.check()
        self.matcher = self.check and next(
            iter(self.check.outcomes[Seen.PRESENT].matchers.values())
        )
        self._asks_grep = re.search(doubts.SEARCHES, definition.command) is not None

    def read(
        self, ran: Ran, tests: Results | None, args: str = "", usage: "Usage | None" = None
    ) -> Reading:
        how = self.definition.how
        if how == MEASURE:
            # Any reading may be the low one that proves a fix, so each needs the care of absent.
            reading = self._measured(ran, usage)
            is_sound = reading.seen is Seen.PRESENT
            return self._if_whole(reading, ran, tests, args) if is_sound else reading
        reading = self._fails(ran, tests) if how == FAILS else getattr(self, f"_{how}")(ran)
        assert isinstance(reading, Reading)
        if reading.seen is Seen.PRESENT and how in ("number", "lists"):
            return reading._replace(doubt=reading.doubt or self._new_error(ran))
        return self._if_whole(reading, ran, tests, args) if reading.seen is Seen.ABSENT else reading

    def _if_whole(self, reading: Reading, ran: Ran, tests: Results | None, args: str) -> Reading:
        must_pass = self.definition.how == FAILS
        gap = left_out(tests, self.first and self.first.tests, args, must_pass=must_pass)
        if gap.why and gap.certain:
            return _broken(gap.why)
        doubt = reading.doubt or gap.why or (None if tests else self._new_error(ran))
        return reading._replace(doubt=doubt)

    def _new_error(self, ran: Ran) -> Doubt | None:
        """A client may report an error, print 0 and exit 0. An exit code needs no such care."""
        if self.definition.how in (FAILS, "exit") or (self.first and self.first.complained):
            return None
        return doubts.of_stderr(ran.stderr.text())

    def _fails(self, ran: Ran, tests: Results | None) -> Reading:
        code = ran.exit_code
        if self._succeeded(ran):
            return Reading(Seen.ABSENT)
        is_crash = code in _CRASHES or (ran.why and ran.why.kind == failures.CRASH)
        if not code or ((ran.why or code >= TIMED_OUT) and not is_crash):
            return self._failed(ran)
        if self.first and code != self.first.exit_code:
            was = f"The symptom is exit {self.first.exit_code}."
            return _broken(f"{self._failed(ran).why} {was}")
        why = other_failure(showing(code, ran.stdout.text(), ran.stderr.text(), tests), self.first)
        return _broken(why) if why else Reading(Seen.PRESENT)

    def _exit(self, ran: Ran) -> Reading:
        assert self.matcher
        if self.matcher.accepts(ran.exit_code):
            return Reading(Seen.PRESENT)
        return Reading(Seen.ABSENT) if self._succeeded(ran) else self._failed(ran)

    def _match(self, ran: Ran) -> Reading:
        assert self.matcher
        for chunks in (ran.chunks, ran.errors):
            found = self.matcher.measure([self.matcher], Output("the probe", chunks, ran.exit_code))
            if any(map(self.matcher.accepts, found.values)):
                return Reading(Seen.PRESENT)
        if self._succeeded(ran):
            return Reading(Seen.ABSENT)
        return _broken(f"{self._failed(ran).why} The pattern is not in its output.")

    def _number(self, ran: Ran) -> Reading:
        from ruleout.modelfile.numbers import comparisons

        return self._compared(ran, ran.chunks, comparisons(self.definition.test)[0].bound.unit)

    def _seconds(self, ran: Ran) -> Reading:
        # A threshold with no unit is in seconds, so there is nothing to doubt.
        return self._compared(ran, lambda: [f"{ran.seconds:.4f} s"], "s")._replace(doubt=None)

    def _measured(self, ran: Ran, usage: "Usage | None") -> Reading:
        if not self._succeeded(ran):
            return self._failed(ran)
        if not self.check:
            taken = getattr(usage or ran, self.definition.test)
            return Reading(Seen.PRESENT, value=round(float(taken), 6))
        seen, problem, _, number = read_outcome(self.check, ran.chunks, 0)
        if seen != Seen.PRESENT or not math.isfinite(value := float(number.base)):
            return _broken(problem or "a ratio needs a number of 0 or more, where lower is better.")
        if not self.definition.extract and _is_ambiguous(ran):
            return _broken("the output's last number is ambiguous. Print it with no comma.")
        return Reading(Seen.PRESENT, value=value)

    def _compared(self, ran: Ran, chunks: Callable[[], Iterable[str]], unit: str) -> Reading:
        assert self.check
        if not self._may_have_measured(ran):
            return self._failed(ran)
        seen, problem, doubt, number = read_outcome(self.check, chunks, 0)
        if seen is None:
            return _broken(problem)
        if seen == Seen.ABSENT and not self._succeeded(ran):
            return self._failed(ran)
        return Reading(Seen(seen), doubt=doubt, value=number.counted_in(unit))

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
        if fault := ran.why.what if ran.why else never_started(_said(ran)):
            return _broken(f"it never reached an answer: {fault.rstrip('.')}.")
        return _broken(f"it exited {ran.exit_code}.")


def _is_ambiguous(ran: Ran) -> bool:
    """`3,5` may be one number or two."""
    from ruleout.modelfile.numbers import last_number

    return len(set(last_number(ran.chunks()) or ())) > 1


def _said(ran: Ran) -> str:
    return f"{ran.stdout.text()}\n{ran.stderr.text()}"


def _broken(why: str) -> Reading:
    return Reading(Seen.BROKEN, why)
