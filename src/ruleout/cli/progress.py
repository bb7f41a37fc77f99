"""Progress on stderr, once work has run for a while."""

import sys
import time
from collections.abc import Callable

from ruleout.commands.paint import Paint
from ruleout.text import clip


class Progress:
    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._due = time.monotonic() + 1.0
        self._drawn = False

    def count(self, what: str, done: int, total: int) -> None:
        """In place on a terminal, else in lines."""
        self._show(lambda: f"{what}: {done:,}" + (f" of {total:,}" if total else ""))

    def tick(self, line: Callable[[], str]) -> None:
        """On a terminal only: an agent would pay for every line, and read them when all is over."""
        if self._live:
            self._show(line)

    def clear(self) -> None:
        if self._drawn:
            print("\x1b[K", end="", file=sys.stderr, flush=True)

    def _show(self, line: Callable[[], str]) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + (0.2 if self._live else 5.0)
        self._drawn = self._live
        text = clip(line(), max(Paint.for_stream(sys.stderr).width - 1, 20))
        print(f"\x1b[K{text}\r" if self._live else f"{text}\n", end="", file=sys.stderr, flush=True)
