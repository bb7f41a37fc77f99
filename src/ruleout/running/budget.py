"""How long, and how often, a probe may run."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ruleout.errors import BadInput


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

    @classmethod
    def from_flags(cls, seconds: float, runs: int | None = None) -> "Budget":
        if runs is not None and runs < 1:
            raise BadInput("--runs takes a number above 0.")
        return cls(checked_seconds(seconds, "--budget"), runs)

    @property
    def seconds_left(self) -> float:
        return self.seconds - (0 if self._start is None else time.monotonic() - self._start)

    def has_room(self) -> bool:
        """Whether one more run would fit, if it took as long as the longest so far."""
        return not self.made or (self.made != self.runs and self._longest <= self.seconds_left)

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
