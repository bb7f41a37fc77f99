"""An accounting as a reader meets it: one bar of all the occurrences, split by cause."""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from ruleout.case.facts import Cause, Evidence, named
from ruleout.case.hypothesis_status import accounting_of, hypothesis_statuses
from ruleout.case.proofs.accountings import Accounting, witnesses
from ruleout.case.vocabulary import Status
from ruleout.gate.rule import AuditContext
from ruleout.text import clip, counted, listed

_COLOURS = 8
_TEXT_WIDTH = 50
_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"


class Part(NamedTuple):
    """A stretch of the bar. What several causes explain goes to the first of them."""

    name: str
    size: int
    tone: str  # a class of the style sheet
    letter: str  # that draws it in text


class Line(NamedTuple):
    """One accounted hypothesis."""

    name: str
    label: str
    status: Status
    is_cause: bool
    tone: str  # of its part of the bar, if it has one
    explained: int
    shared: int  # with the causes before it
    spared: int
    source: str
    command: str
    witnesses: list[tuple[Evidence, str]]  # each with the start of its output

    @property
    def rate(self) -> str:
        """Rounded down, so that 49.6% does not pass for half, nor 99.6% for all."""
        predicted = self.explained + self.spared
        return f"{100 * self.explained // predicted}%" if predicted else "none"


class Split:
    """All that the views say of the accountings."""

    meaning = "This shows which records were hit. Only a witness speaks for why."

    def __init__(self, own: Accounting, cause: Cause):
        self._own, self._cause = own, cause
        self.total = own.table.total
        self.lines = [self._line(name) for name in dict.fromkeys((*cause, *own.records))]
        self.parts = [part for part in self._parts() if part.size]
        left = own.left(cause) if own.unexplained(cause) else "None is unexplained"
        self.lead = f"{own.look.label} lists {counted(self.total, 'occurrence')}. {left}."
        self.command = own.look.command or "(redacted)"
        self.usual = f"{own.usual.label}: {own.usual.entry.record.title}." if own.usual else ""

    def _line(self, name: str) -> Line:
        own, cause = self._own, self._cause
        record, at = own.records[name], cause.index(name) if name in cause else None
        return Line(
            name,
            record.label,
            hypothesis_statuses(own.state)[name].status,
            at is not None,
            "" if at is None else f"part-{(at + 1) % _COLOURS}",
            own.table.explained([name]),
            own.table.shared(name, cause[: at or 0]),
            own.table.spared(name),
            record.source,
            record.command or "(redacted)",
            [(e, _start(e.output)) for e in witnesses(own.state, name)],
        )

    def _parts(self) -> Iterator[Part]:
        for at, line in enumerate(line for line in self.lines if line.is_cause):
            letter = _LETTERS[at % len(_LETTERS)]
            yield Part(line.name, line.explained - line.shared, line.tone, letter)
        left = self._own.unexplained(self._cause)
        usual = min(left, self._own.set_aside)
        yield Part("happen anyway", usual, "plain", "-")
        yield Part("unexplained besides" if usual else "unexplained", left - usual, "rest-of", "?")

    @property
    def answer(self) -> str:
        if not self._cause:
            return "No cause explains the occurrences"
        if tied := [line.name for line in self.lines if line.status is Status.UNDISTINGUISHED]:
            return f"The ids do not tell these apart: {listed(tied, 3)}"
        said = f"{named(self._cause)} explains {self._own.table.explained(self._cause):,} of"
        blunt = ", but does not single them out" if self._own.blunt(self._cause) else ""
        return f"{said} {self.total:,}{blunt}"

    def stretches(self) -> Iterator[tuple[Part, float, float]]:
        """Each part with its start and width in percent. The smallest can still be seen."""
        widths = [max(0.5, 100 * part.size / self.total) for part in self.parts]
        widths = [100 * width / sum(widths) for width in widths]
        return zip(self.parts, accumulate(widths, initial=0.0), widths, strict=False)

    def as_text(self) -> str:
        bar = "".join(
            part.letter * max(1, round(width * _TEXT_WIDTH / 100))
            for part, _, width in self.stretches()
        )
        room = len(f"{self.total:,}")
        key = (f"{part.letter} {part.size:>{room},} {part.name}" for part in self.parts)
        return "\n".join([f"|{bar}|", *key])


def _start(output: str) -> str:
    lines = output.splitlines() or ["(redacted)"]
    more = f" (and {counted(len(lines) - 1, 'more line')})" if lines[1:] else ""
    return clip(lines[0], 300) + more


def split_of(case: AuditContext) -> Split | None:
    """By the case's cause if that was accounted, and else by those that lead."""
    own = accounting_of(case.state)
    return Split(own, case.cause if own.has(case.cause) else own.leaders) if own else None
