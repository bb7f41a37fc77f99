"""A project's own patterns to mask, for what only it knows to be private."""

import re
import warnings
from collections.abc import Iterator
from typing import Any

from ruleout import limits
from ruleout.errors import BadInput
from ruleout.masking.secrets import Span
from ruleout.text import read_text

_QUOTES = "\"'"


class OwnPatterns:
    """The patterns in a file of one a line."""

    def __init__(self, path: str):
        self._patterns: list[Any] = []
        for number, line in enumerate(read_text(path, limits.MODEL_BYTES).split("\n"), 1):
            line = line.strip()
            if not line or line.startswith("#"):
                continue
            try:
                self._patterns.append(_compiled(line))
            except ValueError as error:
                raise BadInput(f"{path}, line {number}: {error}") from None

    def spans(self, text: str) -> Iterator[Span]:
        text = text.encode(errors="replace").decode()  # RE2 takes no lone surrogate
        for pattern in self._patterns:
            group = pattern.groupindex.get("secret", 0)
            for found in pattern.finditer(text):
                start, end = _inside_quotes(text, *found.span(group))
                if start < end:
                    yield Span(start, end, "custom")


def _compiled(pattern: str) -> Any:
    try:
        from ruleout.regex import compiled
    except ImportError:
        return _without_re2(pattern)
    return compiled(pattern, groups=True)


def _without_re2(pattern: str) -> re.Pattern[str]:
    """Checkpoints work with the standard library alone, and must mask there too."""
    try:
        # Python only warns of `[[:digit:]]`, and then reads it otherwise than RE2 does.
        with warnings.catch_warnings(action="error"):
            return re.compile(pattern, re.MULTILINE | re.ASCII)
    except (re.error, Warning, OverflowError, RecursionError) as error:
        raise ValueError(f"not a valid pattern: {error}. Mend it, or install google-re2.") from None


def _inside_quotes(text: str, start: int, end: int) -> tuple[int, int]:
    """`\\S+` also takes the quotes around a value, and TOML and JSON cannot do without them."""
    found = text[start:end]
    opening = found[: len(found) - len(found.lstrip(_QUOTES + "\\[{ "))]
    closing = found[len(found.rstrip(_QUOTES + "\\]}, ")) :]
    if any(quote in opening for quote in _QUOTES):
        start += max(map(opening.rfind, _QUOTES)) + 1
    if any(quote in closing for quote in _QUOTES):
        end -= len(closing.lstrip("]}, "))
    return start, end
