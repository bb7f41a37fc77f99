"""How long, and how often, a probe may run."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ruleout import limits
from ruleout.errors import BadInput


class _Unstated(float):
    """Equal to the usual budget, and told apart from the same number that a user gives."""


UNSTATED = _Unstated(limits.BUDGET_SECONDS)


def checked_seconds(value: float, what: str) -> float:
    if not (math.isfinite(value) and 0 < value <= 86400):
        raise BadInput(f"{what} is {value}. Give a number of seconds above 0, and within a day.")
    return value


class Budget:
    """Its clock starts with the first run, which is always made."""

    def __init__(self, seconds: float, runs: int | None = None):
        self.seconds, self.runs = seconds, runs
        self.made = 0
        self._start: float | None = None
        self._longest = 0.0
        self.is_default = False  # the user named no time
        self.fits = 0  # it grows to hold so many of the longest run

    @classmethod
    def from_flags(cls, seconds: float | None, runs: int | None = None) -> "Budget":
        if runs is not None and runs < 1:
            raise BadInput("--runs takes a number above 0.")
        budget = cls(checked_seconds(UNSTATED if seconds is None else seconds, "--budget"), runs)
        budget.is_default = isinstance(budget.seconds, _Unstated)
        return budget

    @property
    def seconds_left(self) -> float:
        return self.seconds - (0 if self._start is None else time.monotonic() - self._start)

    def has_room(self) -> bool:
        """Whether one more run would fit, if it took as long as the longest so far."""
        return not self.made or (self.made != self.runs and self._longest <= self.seconds_left)

    @property
    def is_out_of_time(self) -> bool:
        return self.made != self.runs and not self.has_room()

    @property
    def limit_of_a_run(self) -> float | None:
        """A time that the user named also ends a run that hangs, but not one that is just slow."""
        return None if self.is_default else max(self.seconds_left, 2 * self._longest)

    def rest(self) -> "Budget | None":
        """What is left for the next piece of work, unless no run would fit in it."""
        runs = self.runs and self.runs - self.made
        return Budget(self.seconds_left, runs) if self.has_room() else None

    @contextmanager
    def one_run(self) -> Iterator[None]:
        began = time.monotonic()
        self._start = self._start or began
        yield
        self.made += 1
        self._longest = max(self._longest, time.monotonic() - began)
        self.seconds = max(self.seconds, min(self.fits * self._longest, limits.FITTED_SECONDS))
