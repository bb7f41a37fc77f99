"""Users' text on its way in (any encoding) and out (nothing that a terminal would obey)."""

import json
import os
import re
from collections.abc import Iterable

from ruleout.errors import BadInput, NotFound

BOM = "\ufeff"
WITHHELD = "[withheld]"  # the last line of a record's text, in place of its private part
_ESCAPE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])"
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def encoding_of(start: bytes, *, unmarked: bool = False) -> str:
    """The codec for bytes that start so: the one that a byte-order mark names, else UTF-8.

    Its byte order is fixed, so it can read from the middle of a file or add to the end of one, and
    it reads the mark as the character `BOM`. With `unmarked`, UTF-16 with no mark is known too.
    """
    named = json.detect_encoding(start)
    if named in ("utf-16", "utf-32"):
        return named + ("-le" if start[0] == 0xFF else "-be")
    if unmarked and named.startswith("utf-16-"):
        # The library goes by one NUL byte, which `find -print0` prints too. Read as UTF-16, such
        # output is a jumble of other scripts, so the guess stands only if it gives Latin letters.
        sample = start.decode(named, "ignore")
        latin = len(sample.encode("latin-1", "ignore"))
        if latin > max(1, 0.8 * len(sample)) and "\0" not in sample:
            return named
    return "utf-8"


def decode(data: bytes) -> str:
    """Text with LF line ends. Bytes that are not valid stay visible, as `\\xNN`."""
    text = data.decode(encoding_of(data), "backslashreplace").removeprefix(BOM)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: str | os.PathLike[str], limit: int) -> str:
    """A user's file, however it was saved. Refused if it holds more than `limit` bytes."""
    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe, which only reading can measure
            data = file.read(limit + 1) if size <= limit else b""
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}. Check the path.") from None
    if max(size, len(data)) > limit:
        raise BadInput(f"{path} is over the limit of {limit:,} bytes. Use a smaller file.")
    return decode(data)


def printable(text: str) -> str:
    """The text without terminal escapes, and with other control characters spelled out."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    text = re.sub(_ESCAPE, "", text.replace("\r\n", "\n"))
    return re.sub(_CONTROL, lambda found: ascii(found[0])[1:-1], text)


def unaccented(text: str) -> str:
    """Latin letters without their accents. The rest keeps its place, once the text is composed."""
    if text.isascii():
        return text
    from unicodedata import normalize

    return re.sub("[\u00c0-\u024f]", lambda x: normalize("NFD", x[0])[0], normalize("NFC", text))


def clip(text: str, width: int) -> str:
    """One printable line of at most `width` bytes."""
    line = " ".join(printable(text[: width * 8]).split())
    data = line.encode()
    return line if len(data) <= width else data[: width - 3].decode(errors="ignore") + "..."


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def listed(names: Iterable[str], most: int = 12) -> str:
    """Names joined by commas; those past `most` are counted."""
    every = list(names)
    shown = ", ".join(every[:most])
    return shown if len(every) <= most else f"{shown} and {len(every) - most} more"


def suggestion(given: str, valid: Iterable[str]) -> str:
    """The nearest valid spelling, if one is near, and the valid names."""
    from difflib import get_close_matches

    names = list(valid)
    if not names:
        return "There are none yet."
    near = get_close_matches(given, names, 1)
    return (f"Did you mean {near[0]}? " if near else "") + f"Valid: {listed(names, 40)}."


def unknown(what: str, given: str, valid: Iterable[str]) -> NotFound:
    """The error for a name that is not among the valid ones."""
    return NotFound(f"unknown {what} {clip(given, 80)!r}. {suggestion(given, valid)}")


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
