"""A ledger record as the case reads it.

What the fold needs is in the attributes. Commands, output and prose are in the text, which
`redact` can erase: a header line, one line of JSON details, and then the content.
"""

import json
from functools import cached_property
from typing import Any, Protocol

EVENT_VERSION = 1
REDACTED = "[redacted]"


class Stored(Protocol):
    """The part of a ledger record that a case is folded from."""

    @property
    def position(self) -> int: ...
    @property
    def type(self) -> str: ...
    @property
    def title(self) -> str: ...
    @property
    def text(self) -> str | None: ...
    @property
    def attributes(self) -> dict[str, Any]: ...
    @property
    def links(self) -> dict[str, Any]: ...
    @property
    def created_at(self) -> str: ...
    @property
    def text_sha256(self) -> str: ...
    @property
    def record_sha256(self) -> str: ...
    @property
    def writer(self) -> str | None: ...


class Entry:
    """One record, with its label and what it states. `native` is false for a raw write."""

    def __init__(self, record: Stored, facts: dict[str, Any], *, native: bool):
        self.record = record
        self.facts = facts
        self.native = native
        self.label: str = facts["label"]
        self.event: str = facts["event"]
        self.position = record.position
        self.hash = record.record_sha256

    @property
    def content(self) -> str:
        text = self.record.text
        return text if text is not None and not self.native else content_of(text)

    @cached_property
    def details(self) -> dict[str, Any]:
        if not self.native or self.record.text is None:
            return {}
        try:
            found = json.loads(self.record.text.split("\n", 2)[1])
        except (IndexError, ValueError):
            return {}
        return found if isinstance(found, dict) else {}

    def linked(self, name: str) -> list[str]:
        """The hashes under one link, single or many."""
        return hashes_under(self.record.links, name)


def hashes_under(links: dict[str, Any], name: str) -> list[str]:
    value = links.get(name)
    return [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, str)]


def content_of(text: str | None) -> str:
    return REDACTED if text is None else text.split("\n", 2)[-1]


def compose(case: str, label: str, details: dict[str, Any], content: str) -> str:
    """A native record's text. The header makes it unique, so one output can be stored twice."""
    return f"{case} {label}\n{json.dumps(details, ensure_ascii=False)}\n{content}"
