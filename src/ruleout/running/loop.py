"""The one loop that runs a probe, and its log of runs."""

import os
import signal
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from random import SystemRandom
from typing import TypeVar

from ruleout.errors import RuleoutError
from ruleout.methods.experiment import Counts, Result, Seen, Side, Tally, encode
from ruleout.project import Project
from ruleout.running.budget import Budget
from ruleout.running.runner import Run
from ruleout.worktree.errors import disk_errors

T = TypeVar("T")
R = TypeVar("R")
_FAILURES_KEPT = 3
_WORTH_SAYING = 10  # seconds


class RunLog:
    """What the runs showed, by the name of their side.

    With a `file`, each run is also noted there as it ends, so that not even `kill -9` loses one,
    or lets anyone roll again.
    """

    def __init__(self, file: str | None = None):
        self._file = file
        self.counts: dict[str, Counts] = defaultdict(Counts)
        self.first: dict[tuple[str, Seen], Run] = {}
        self.last: dict[tuple[str, Seen], Run] = {}
        self.failures: dict[str, list[Run]] = defaultdict(list)  # the first with the symptom
        self.values: dict[str, list[float]] = defaultdict(list)
        self.doubt = ""

    def add(self, side: str, run: Run, note: str = "") -> None:
        if self._file:
            with disk_errors("note a run"), open(self._file, "a", encoding="ascii") as file:
                file.write(note)
        self.counts[side] = self.counts[side].plus(run.seen)
        self.first.setdefault((side, run.seen), run)
        self.last[side, run.seen] = run
        if run.seen is Seen.PRESENT and len(self.failures[side]) < _FAILURES_KEPT:
            self.failures[side].append(run)
        if run.value is not None:
            self.values[side].append(run.value)
        self.doubt = self.doubt or run.doubt

    def notes(self) -> str:
        """All that is in the file, also from earlier calls that were killed."""
        if self._file:
            with suppress(FileNotFoundError), open(self._file, encoding="latin-1") as file:
                return file.read()
        return ""

    def drop_notes(self) -> None:
        if self._file:
            with suppress(FileNotFoundError):
                os.unlink(self._file)


class Loop:
    """All its runs share one budget. When that has no room, each method simply ends."""

    def __init__(self, project: Project, budget: Budget, log: RunLog | None = None):
        self._project, self.budget, self.log = project, budget, log or RunLog()

    def expect(self, runs: int, seconds: float) -> None:
        """Say how long so many runs of this length take. If nobody will stop them, allow for it."""
        budget, total = self.budget, min(runs, self.budget.runs or runs) * seconds
        if budget.is_default and self._project._can_wait:
            budget.fits = 2 * runs
        if total >= _WORTH_SAYING:
            took = f"{total:.0f} seconds" if total < 120 else f"{total / 60:.0f} minutes"
            said = f"The repeats should take up to about {took}, at {seconds:.2f} s a run."
            if total > budget.seconds and not budget.fits:
                said += f" It stops after {budget.seconds:.0f} seconds, unless you raise --budget."
            self._project._say(said)

    def each(
        self, choose: Callable[[], T | None], run: Callable[[T], R], progress: Callable[[T], str]
    ) -> Iterator[tuple[T, R]]:
        """Run what `choose` gives, until it gives None. The caller may log each result."""
        while self.budget.has_room() and (chosen := choose()) is not None:
            self._project._ticker(partial(progress, chosen))
            with self.budget.one_run():
                result = run(chosen)
            yield chosen, result

    def repeat(self, run: Callable[[], R], most: int, what: str) -> Iterator[R]:
        """Up to `most` runs of one thing. `what` names them in the line of progress."""
        turns = partial(next, iter(range(most)), None)
        runs = self.each(turns, lambda _: run(), lambda done: f"{done} of {most} {what}")
        return (result for _, result in runs)

    def compare(
        self,
        tally: Tally,
        run: Callable[[Side], Run],
        progress: Callable[[], str],
        until: Callable[[], object] | None = None,
    ) -> None:
        """An experiment: a coin picks each side. By default it ends when the tally is decided."""
        coin = SystemRandom()

        def choose() -> Side | None:
            is_over = until() if until else tally.result is not Result.UNDECIDED
            return None if is_over else tally.next_side(lambda: bool(coin.getrandbits(1)))

        for side, got in self.each(choose, run, lambda _: progress()):
            value = "" if got.value is None else repr(float(got.value))
            self.log.add(side, got, encode([(side, got.seen)]) + value)
            tally.add(side, got.seen, got.value)


@contextmanager
def if_cut_short(record: Callable[[], str | None]) -> Iterator[None]:
    """On an error or a signal, call `record`, which gives the label of what it wrote, if any."""
    try:
        yield
    except BaseException as error:
        with suppress(RuleoutError, OSError):  # the notes keep the runs till next time
            if label := record():
                error.add_note(f"{label} keeps the runs; the same call goes on.")
        raise


@contextmanager
def interruptible() -> Iterator[None]:
    """An agent's shell ends a command with SIGTERM, which must leave a record as Ctrl-C does."""
    ending = [signal.SIGTERM, signal.SIGHUP]
    if threading.current_thread() is not threading.main_thread():
        ending = []
    taken = [number for number in ending if signal.getsignal(number) is signal.SIG_DFL]
    for number in taken:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
