"""Looking for the outcomes' patterns in output of any size, in bounded memory."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ruleout import limits
from ruleout.errors import BadInput, Unavailable

_WINDOW = 4 * 1024 * 1024
_OVERLAP = 64 * 1024
# These err towards yes, which costs only time: a pattern may match a line's end, and at any length.
_MAY_CROSS_LINES = r"\n|\[[\^:]|\\[nsWDpPCxtaf0-7]|\(\?[imU-]*s|\t"
_MAY_BE_LONG = r"[*+{]"


def stray_control(text: str) -> str:
    """In TOML's double quotes `\\b` is a backspace, which no output holds and no shell wants."""
    found = re.search(r"[\x00-\x08\x0b-\x1f\x7f]", text)
    if found is None:
        return ""
    escape = {"\b": "\\b", "\f": "\\f", "\r": "\\r"}.get(found[0], ascii(found[0])[1:-1])
    return (
        f'holds the control character that {escape} gives in "double quotes". Put the text in'
        " 'single quotes', which keep a backslash."
    )


def misspelling(pattern: str) -> str:
    """What RE2 would take without complaint, and not as its writer meant."""
    pieces = r"(?s)\\Q.*?(?:\\E|\Z)|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*+\]|\{,\d+\}"
    for piece in re.findall(pieces, pattern):
        if piece in ("\\<", "\\>"):
            mend = f"Write \\b for the edge of a word, or {piece[1]} alone for that character."
            return f"{piece} is a plain {piece[1]} in RE2. {mend}"
        if piece.startswith("{"):
            return f"{piece} is plain text in RE2. Write {{0{piece[1:]}."
        if re.fullmatch(r"\[:[a-z]{4,6}:\]", piece):
            return f"{piece} is a list of letters in RE2. Write [{piece}]."
    return stray_control(pattern)


def matching(patterns: Iterable[str], chunks: Callable[[], Iterable[str]]) -> set[str]:
    """The patterns that occur in the output. Each call of `chunks` gives all of it."""
    from ruleout.regex import compiled

    waiting = {pattern: compiled(pattern.encode()) for pattern in patterns}
    found: set[str] = set()
    cuts = set()  # the last byte of each window that another follows
    for window, start, end in _windows(chunks()):
        found |= {p for p in waiting.keys() - found if waiting[p].search(window, start, end)}
        if len(found) == len(waiting):
            break
        cuts.add(window[end:])
    cuts.discard(b"")

    def may_span_a_cut(pattern: str) -> bool:
        is_long = re.search(_MAY_BE_LONG, pattern) or 4 * len(pattern) >= _OVERLAP
        return bool(cuts and is_long and (cuts != {b"\n"} or re.search(_MAY_CROSS_LINES, pattern)))

    doubtful = {p: waiting[p] for p in waiting.keys() - found if may_span_a_cut(p)}
    return found | _in_one_piece(doubtful, chunks()) if doubtful else found


def _in_one_piece(patterns: dict[str, Any], chunks: Iterable[str]) -> set[str]:
    """A match may be longer than the windows overlap, so the output is searched as one file."""
    import mmap
    import tempfile

    try:
        with tempfile.TemporaryFile() as file:
            for chunk in chunks:
                file.write(chunk.encode(errors="replace"))
                if file.tell() > limits.SPOOL_BYTES:
                    raise BadInput(
                        f"the output is over the limit of {limits.SPOOL_BYTES:,} bytes for a match"
                        " that may be of any length. Filter it, or match within one short line."
                    )
            file.flush()
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as whole:
                end = len(whole) - (whole[-1:] == b"\n")
                with memoryview(whole)[:end] as text:
                    return {p for p, regex in patterns.items() if regex.search(text)}
    except OSError as error:
        raise Unavailable(
            f"cannot hold the output in a temporary file: {error.strerror}. Free some space."
        ) from None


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
