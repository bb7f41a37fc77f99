"""Texts that travel without their private part. This is stored format.

The text of a case record is a header line, a public line, and the rest. Where the rest is private,
the attributes hold a digest of each of the last two, and each has a salt of its own. So a text
that comes in parts can be checked though its own hash does not fit, with the rest or without it.
"""

from collections.abc import Iterable
from typing import Any

from ruleout.ledger.hashes import sha256
from ruleout.ledger.records import MANGLED, Record
from ruleout.text import WITHHELD

_HEADER = "[in parts]"
_WITH_OUTPUT = ("observed", "tried", "accounted", "stated", "searched")


def in_parts(public: str, rest: str = WITHHELD) -> str:
    return f"{_HEADER}\n{public}\n{rest}"


def is_in_parts(record: Record) -> bool:
    return (record.text or "").startswith(f"{_HEADER}\n")


def is_withheld(record: Record) -> bool:
    text = record.text or ""
    return "ruleout" in record.attributes and text.split("\n", 2)[2:] == [WITHHELD]


def stands_in(text: str, attributes: Any) -> bool:
    """Whether a text is that of the record with these attributes, in parts.

    A record from before version 3 has no digests, and neither has a copy of one. Only the
    signature of the bundle that it came in vouches for its public line.
    """
    try:
        header, public, rest = text.split("\n", 2)
        own = attributes["ruleout"]
        if header != _HEADER:
            return False
        if "parts" in own:
            first, second = own["parts"]
            return bool(sha256(public) == first and (rest == WITHHELD or sha256(rest) == second))
        is_old = own["v"] < 3 or "copied" in own
        return bool(is_old and rest == WITHHELD and own["event"] in _WITH_OUTPUT)
    except MANGLED:
        return False


class Fuller:
    """Texts in which the private part of a record may be found. None is taken on trust."""

    def __init__(self, texts: Iterable[str | None]):
        self._by_hash: dict[str, str] = {}
        self._by_public: dict[str, str] = {}
        for text in texts:
            parts = (text or "").split("\n", 2)
            if text and parts[2:] not in ([], [WITHHELD]):
                self._by_hash[sha256(text)] = text
                self._by_public[parts[1]] = parts[2]

    def whole(self, record: Record) -> str | None:
        """The whole text of a record, or of one that a merge made a copy of."""
        if found := self._by_hash.get(record.text_sha256):
            return found
        for public in (record.text or "").split("\n", 2)[1:2]:
            if (rest := self._by_public.get(public)) is not None:
                text = in_parts(public, rest)
                if stands_in(text, record.attributes):
                    return text
                if record.text and record.text.split("\n", 2)[2:] == [rest]:
                    return record.text
        return None
