"""Colour, for a terminal only."""

import os
from typing import TextIO

from ruleout.text import printable

_CODES = {"good": "32", "bad": "31", "warn": "33", "dim": "2", "bold": "1"}
STATUS_TONES = {
    "accepted": "good",
    "compatible": "good",
    "weakened": "warn",
    "undistinguished": "warn",
    "rejected": "dim",
    "active": "",
}
# Tones travel as unguessable marks, so that `finish` can strip every escape in users' text.
_MARK = f"\ue000{os.urandom(4).hex()}"


class Paint:
    """Call it to give text a tone; `finish` makes the whole reply safe to print."""

    def __init__(self, colour: bool = False, width: int = 100):
        self.colour = colour
        self.width = width

    @classmethod
    def for_stream(cls, stream: TextIO) -> "Paint":
        if not stream.isatty():
            return cls()
        colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        return cls(colour, os.get_terminal_size(stream.fileno()).columns or 100)

    def __call__(self, text: str, tone: str) -> str:
        return f"{_MARK}{_CODES[tone]}m{text}{_MARK}0m" if self.colour and tone else text

    def finish(self, reply: str) -> str:
        return printable(reply).replace(_MARK, "\x1b[")


PLAIN = Paint()
