"""Looking for the outcomes' patterns in output of any size, in bounded memory."""

import re
from collections.abc import Iterable, Iterator

_WINDOW = 4 * 1024 * 1024
_OVERLAP = 64 * 1024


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


def matching(patterns: Iterable[str], chunks: Iterable[str]) -> set[str]:
    """The patterns that occur in the output."""
    from ruleout.regex import compiled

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
