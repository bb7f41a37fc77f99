"""Users' regular expressions, run by RE2 in time linear in the output."""

from collections.abc import Iterable, Iterator
from typing import Any

import re2

from ruleout.text import clip

_WINDOW = 4 * 1024 * 1024
_OVERLAP = 64 * 1024


def compiled(pattern: str) -> Any:
    """`^` and `$` match at every line, as in grep. Raises ValueError for a bad pattern."""
    if not pattern:
        raise ValueError("an empty pattern matches everything. Remove it, or use '\\A\\z'.")
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    try:
        re2.compile(pattern.encode(), options)  # alone first, so that an error quotes only it
        return re2.compile(b"(?m)" + pattern.encode(), options)
    except re2.error as error:
        cause = error.args[0]
        cause = cause.decode(errors="replace") if isinstance(cause, bytes) else str(cause)
        raise ValueError(
            f"not a valid pattern: {clip(cause, 120)}. "
            "Use RE2's syntax, which has no look-around and no backreferences."
        ) from None


def matching(patterns: Iterable[str], chunks: Iterable[str]) -> set[str]:
    """The patterns that occur in the output."""
    waiting = {pattern: compiled(pattern) for pattern in patterns}
    found: set[str] = set()
    for window, start, end in _windows(chunks):
        found |= {p for p in waiting.keys() - found if waiting[p].search(window, start, end)}
        if len(found) == len(waiting):
            break
    return found


def _windows(chunks: Iterable[str]) -> Iterator[tuple[bytes, int, int]]:
    """Overlapping stretches, each with the range to search.

    The byte left on either side of the range keeps anchors from matching at a cut.
    """
    pieces: list[bytes] = []
    size = start = 0
    for chunk in chunks:
        if size >= _WINDOW and chunk:
            window = b"".join(pieces)
            yield window, start, len(window) - 1
            pieces, size, start = [window[-_OVERLAP:]], 0, 1
        pieces.append(chunk.encode(errors="replace"))
        size += len(pieces[-1])
    # The last line's end starts no further, empty line for `^$` to match.
    window = b"".join(pieces).removesuffix(b"\n")
    yield window, start, len(window)
