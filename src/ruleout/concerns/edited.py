"""What a sign of a false fix is read from: a changed file, and the failure that is gone."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from ruleout.concerns import inline
from ruleout.concerns.code import Statement, block, statements
from ruleout.concerns.examples import Examples
from ruleout.worktree import lines

Hits = Iterator[tuple[Statement, str]]

_LOGS = re.compile(
    r"(?i)(self \. )?_?(log\w*|console|echo|puts|warn\w*|e?print\w*|fmt|traceback)\b"
    r"|\w+ \. printStackTrace"
)
_IDLE = re.compile(
    r"((pass|continue|break|return|Ok|None|null|nil|undefined|True|False|true|false|else|0|\W"
    r"|((\w+ \. )?[A-Z]\w*|dict|list|set|tuple|str) (?=\( (nil|0)? ?\)|\{ \})) ?)*"
)


class Sign(NamedTuple):
    path: str
    first: int
    last: int
    why: str
    is_gone: bool = False  # the lines are those of the old file


class Failure(NamedTuple):
    """What is known of the failure that the change removes."""

    examples: Examples
    message: Callable[[str], object] | None = None  # the probe's `--match`, on one line of code
    output: str = ""

    def points_at(self, path: str, statement: Statement) -> bool:
        """Whether the output names one of its lines."""
        place = rf"""(?<![\w.-]){re.escape(os.path.basename(path))}(?::|", line )(\d{{1,9}})"""
        numbers = map(int, re.findall(place, self.output))
        return any(statement.first <= number <= statement.last for number in numbers)

    def is_said_by(self, statement: Statement) -> bool:
        return bool(self.message and any(map(self.message, statement.literals)))


class Edited:
    """One source file, before and after the lines that are in question."""

    def __init__(self, path: str, old: str, new: str):
        self.path, self.old, self.new = path, statements(path, old), statements(path, new)
        self._texts = old, new

    @cached_property
    def _changed(self) -> tuple[set[int], set[int]]:
        """The places of the statements that went, and of those that came. Indenting is neither."""
        old, new = (
            [f"{s.text} {s.literals!r}\n".encode() for s in side] for side in (self.old, self.new)
        )
        gone, come, shift = set[int](), set[int](), 0
        for edit in lines.edits(old, new):
            gone.update(range(edit.start, edit.end))
            come.update(range(edit.start + shift, edit.start + shift + len(edit.lines)))
            shift += len(edit.lines) - (edit.end - edit.start)
        return gone, come

    @property
    def removed(self) -> list[Statement]:
        return [self.old[at] for at in sorted(self._changed[0])]

    def added(self) -> Iterator[tuple[Statement, list[Statement]]]:
        """Each new statement, with the block under it."""
        return ((self.new[at], block(self.new, at)) for at in sorted(self._changed[1]))

    def is_new(self, statement: Statement) -> bool:
        return statement.first in self._new_lines

    @cached_property
    def _new_lines(self) -> set[int]:
        return {self.new[at].first for at in self._changed[1]}

    @property
    def adds_nothing(self) -> bool:
        """That does anything."""
        return all(is_idle(one.text) or one.words[0] == "_" for one, _ in self.added())

    @cached_property
    def old_source(self) -> list[Statement]:
        """What the file had before, less the tests that stand in it."""
        tests = inline.test_lines(self.path, self._texts[0])
        return [statement for statement in self.old if statement.first not in tests]

    @cached_property
    def known(self) -> set[str]:
        return {literal for statement in self.old_source for literal in statement.literals}


def is_idle(text: str) -> bool:
    """Whether a statement only logs, leaves, or gives an empty value."""
    return bool(_IDLE.fullmatch(text) or _LOGS.match(text))
