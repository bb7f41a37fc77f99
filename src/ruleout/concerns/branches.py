"""A condition and what follows from it, in whichever form a language writes the two."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from ruleout.concerns.code import LITERAL, Statement

_HEADS = ("if", "elif", "elsif", "case", "when")
_JOINTS = ("and", "or", "&&", "||")
_EQUALITY = re.compile(
    r"(?i)(?<![!<>])==|\b(in|is|case|when|let|eq|matches|(deep)?equals?(fold)?)\b| = 0 \]"
)
_RULE = re.compile(r" (%|<=?|>=?|!==?|not|\. \.) |\b(len|length|typeof)\b")
_TRIVIAL = re.compile(r"\s*\W?\s*|[01]")


class Branch(NamedTuple):
    condition: Statement
    outcome: list[Statement]
    is_arm: bool = False  # of a `match`, whose pattern needs no sign of equality

    def _equations(self) -> Iterator[Statement]:
        words = self.condition.words
        joints = [-1, *(at for at, word in enumerate(words) if word in _JOINTS), len(words)]
        for start, end in pairwise(joints):
            clause = self.condition.part(start + 1, end)
            if (self.is_arm or _EQUALITY.search(clause.text)) and not _RULE.search(clause.text):
                yield clause

    @property
    def pins(self) -> list[str]:
        """The values that something must equal. A range or a remainder is a rule, and pins none."""
        values = (value for clause in self._equations() for value in clause.literals)
        return telling([piece for value in values for piece in _pieces(value)])

    @property
    def asks_more(self) -> bool:
        """Than whether some values are equal."""
        clauses = sum(map(self.condition.words.count, _JOINTS)) + 1
        return sum(bool(clause.literals) for clause in self._equations()) < clauses

    @property
    def is_a_choice(self) -> bool:
        """Whether any one of its pins will do."""
        return bool({"or", "||", "in", "|"}.intersection(self.condition.words))

    @property
    def subject(self) -> set[str]:
        """The names that it compares."""
        words = (word for clause in self._equations() for word in clause.words)
        return {word for word in words if word.isidentifier()} - {*_HEADS, "else", "in"}


def _pieces(value: str) -> list[str]:
    """A list of numbers may be compared as text."""
    return re.findall(r"\d+", value) if re.fullmatch(r"\W?\d+(, ?\d+)+\W?", value) else [value]


def telling(literals: Sequence[str]) -> list[str]:
    """Less 0, 1 and single marks, which are the edge cases of any program."""
    return [one for one in literals if not _TRIVIAL.fullmatch(one)]


def branch_of(statement: Statement, body: list[Statement]) -> Branch | None:
    words, part = statement.words, statement.part
    depths = list(accumulate((word in "([") - (word in ")]") for word in words))

    def first(wanted: Sequence[str], start: int = 0, is_outside: bool = False) -> int:
        places = (at for at in range(start, len(words)) if words[at] in wanted)
        return next((at for at in places if not (is_outside and depths[at])), len(words))

    head = first(_HEADS)
    if head < len(words):
        end = first(("return", "then", "{", "="), head + 1, is_outside=True)
        if words[end - 1] in ("==", "in") or "let" in words[head:end]:
            end = first(("return", "{"), end + 1, is_outside=True)
        if {*words[:head]} <= {"}", "else"} or words[end : end + 1] == ["{"]:
            return Branch(part(head, end), [part(end, first(("else",), end)), *body])
        return Branch(part(head, first(("else",), head)), [part(0, head)])
    if (arrow := first(("=>",))) < len(words) and LITERAL in words[:arrow]:
        return Branch(part(0, arrow), [part(arrow), *body], is_arm=True)
    if (mark := first(("?",))) < len(words):
        return Branch(part(0, mark), [part(mark + 1, first((":",), mark))])
    if "=" in words and "==" in words:  # a condition that is kept for later
        return Branch(part(first(("=",)) + 1), [])
    return None
