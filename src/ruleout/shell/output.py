"""A stream of any size and encoding: what the record keeps of it, and all of it as text."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator

from ruleout import limits
from ruleout.masking import Masker
from ruleout.text import BOM, encoding_of, printable

BLOCK = 1024 * 1024
_HALF = limits.KEPT_OUTPUT_BYTES // 2 - 64  # leaves room for the line that marks the cut
# Masking sees this much beyond each cut, so that it knows a secret which the cut divides.
_MARGIN = 16 * 1024
_WINDOW = 4 * (limits.KEPT_OUTPUT_BYTES // 2 + _MARGIN)  # UTF-32 takes four bytes a letter
_LONGEST_LINE = 4 * BLOCK
# Each control character becomes a byte that no UTF-8 holds.
_UNCONTROLLED = bytes.maketrans(bytes([*range(9), 11, 12, *range(14, 32), 127]), b"\xff" * 30)


class Ends:
    """The first and last bytes of a stream, and its length."""

    def __init__(self) -> None:
        self.length = 0
        self._head = bytearray()
        self._tail = bytearray()

    def add(self, data: bytes) -> None:
        self.length += len(data)
        room = _WINDOW - len(self._head)
        self._head += data[:room]
        self._tail += data[max(room, len(data) - _WINDOW) :]
        del self._tail[:-_WINDOW]

    def add_file(self, file: io.BufferedReader, size: int) -> None:
        """Take a file's two ends without reading what lies between."""
        self.add(file.read(_WINDOW))
        between = max(0, size - 2 * _WINDOW)
        self.length += between
        file.seek(between, io.SEEK_CUR)
        self.add(file.read(max(0, size - self.length)))

    def text(self) -> str:
        """Both ends, unmasked. They are all of it, unless the stream was very long."""
        if not self.length:
            return ""
        codec = _codec(bytes(self._head[:256]))
        if self.length == len(self._head) + len(self._tail):
            return _text(self._head + self._tail, codec)
        return f"{_text(self._head, codec)}\n{_text(self._tail, codec)}"

    def kept(self, masker: Masker) -> tuple[str, bool]:
        """The masked head and tail, and whether anything between them was left out."""
        codec = _codec(bytes(self._head[:256]))
        if self.length == len(self._head) + len(self._tail):
            whole = _text(self._head + self._tail, codec).removeprefix(BOM)
            return _kept(whole, self.length, masker)
        head = _text(self._head, codec).removeprefix(BOM)
        tail = _text(self._tail[(len(self._tail) - self.length) % 4 :], codec)
        return _joined(head, tail, self.length, masker), True


def keep(text: str, masker: Masker) -> str:
    """Pasted text as a record keeps it: masked, printable, and cut to its head and tail."""
    return _kept(_clean(text), len(text.encode(errors="replace")), masker)[0]


def as_text(blocks: Iterable[bytes]) -> Iterator[str]:
    """The whole stream, unmasked, in pieces that end at line ends unless a line is enormous."""
    decoder = None
    pending = ""
    for block in blocks:
        is_first = decoder is None
        if decoder is None:
            codec = _codec(block[:256])
            letters = codecs.getincrementaldecoder(codec)()
            decoder = io.IncrementalNewlineDecoder(letters, translate=True)
        # To spell out each byte of a long binary stream would take twenty times as long.
        is_binary = codec == "utf-8" and len(block) > BLOCK // 2 and _is_binary(block)
        letters.errors = "replace" if is_binary else "backslashreplace"
        if is_binary:
            block = re.sub(rb"\x1b\[[0-9;]*m", b"", block).translate(_UNCONTROLLED)
        pending += decoder.decode(block).removeprefix(BOM * is_first)
        cut = pending.rfind("\n") + 1
        if len(pending) - cut > _LONGEST_LINE:
            cut = pending.rfind(" ", -BLOCK) + 1 or len(pending)
        if cut:
            yield pending[:cut] if is_binary else printable(pending[:cut])
            pending = pending[cut:]
    if decoder is not None and (rest := pending + decoder.decode(b"", final=True)):
        yield printable(rest)


def _is_binary(block: bytes) -> bool:
    """By samples from all over it, as a program's file has stretches of plain text."""
    samples = b"".join(block[at : at + 256] for at in range(0, len(block), BLOCK // 32))
    text = samples.translate(_UNCONTROLLED).decode(errors="replace")
    return 4 * text.count("\ufffd") > len(text)


def _codec(start: bytes) -> str:
    # Windows programs write UTF-16 to a pipe with no mark. Read as UTF-8, no secret would match.
    return encoding_of(start, unmarked=True)


def _text(data: bytes | bytearray, codec: str) -> str:
    return _clean(data.decode(codec, "backslashreplace"))


def _clean(text: str) -> str:
    if "\0" in text:  # UTF-16 amid other output
        text = re.sub(r"(?:[ -~\r\n]\x00){8,}", lambda found: found[0][::2], text)
    return printable(text.replace("\r\n", "\n").replace("\r", "\n"))


def _kept(text: str, length: int, masker: Masker) -> tuple[str, bool]:
    if len(text) > 2 * (_HALF + _MARGIN):
        return _joined(text, text, length, masker), True
    masked = masker.mask(text)
    if len(masked.encode()) <= limits.KEPT_OUTPUT_BYTES:
        return masked, False
    return _around_cut(masked, masked, length), True


def _joined(head: str, tail: str, length: int, masker: Masker) -> str:
    head, tail = head[: _HALF + _MARGIN], tail[-_HALF - _MARGIN :]
    # A word that began before the window may be the rest of a very long secret.
    word = re.match(r"[\w+/=.%-]*", tail)
    start = max(_MARGIN, word.end() if word else 0)
    return _around_cut(
        masker.mask_part(head, 0, max(0, len(head) - _MARGIN)),
        masker.mask_part(tail, min(start, len(tail)), len(tail)),
        length,
    )


def _around_cut(head: str, tail: str, length: int) -> str:
    head = head.encode()[:_HALF].decode(errors="ignore")
    tail = tail.encode()[-_HALF:].decode(errors="ignore")
    # Half a line misleads, so cut at a line's end where one is near.
    if (end := head.rfind("\n", -1024)) >= 0:
        head = head[:end]
    tail = tail[tail.find("\n", 0, min(1024, len(tail) - 1)) + 1 :]
    return f"{head}\n[... cut: {length:,} bytes in all ...]\n{tail}"
