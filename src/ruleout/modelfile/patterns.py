"""Looking for the outcomes' patterns in output of any size, in bounded memory."""

from collections.abc import Iterable, Iterator

from ruleout.regex import compiled

_WINDOW = 4 * 1024 * 1024
_OVERLAP = 64 * 1024


def matching(patterns: Iterable[str], chunks: Iterable[str]) -> set[str]:
    """The patterns that occur in the output."""
    waiting = {pattern: compiled(pattern.encode()) for pattern in patterns}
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
