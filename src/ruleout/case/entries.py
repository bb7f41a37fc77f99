"""A ledger record as the case reads it.

What the fold needs is in the attributes. Commands, output and prose are in the text, which
`redact` can erase: a header line, one line of JSON details, and then the content.
"""

import json
import re
from contextlib import suppress
from functools import cached_property
from typing import Any, Protocol, cast

from ruleout.case.payloads import Details, Event, Facts

EVENT_VERSION = 3  # the record version that this ruleout writes, and the newest that it reads
REDACTED = "[redacted]"
LABEL = r"\b[A-Z][0-9]+(?:\.[0-9]+)?\b"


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
    """One record, with its label and what it states.

    A record is `native` if ruleout wrote it. Any other is a raw write by another client, and its
    facts are a translation of the protocol's attributes. `facts` and `details` are typed for all
    events at once, so test `event`, or use `get`, before reading what only some records have.
    """

    def __init__(self, record: Stored, facts: Facts, *, native: bool):
        self.record = record
        self.facts = facts
        self.native = native
        self.label: str = facts["label"]
        self.event = Event(facts["event"])
        self.position = record.position
        self.hash = record.record_sha256

    @property
    def content(self) -> str:
        text = self.record.text
        return text if text is not None and not self.native else self._glossed(content_of(text))

    @cached_property
    def details(self) -> Details:
        found: object = None
        if self.native and self.record.text is not None:
            with suppress(IndexError, ValueError):
                found = json.loads(self._glossed(self.record.text.split("\n", 2)[1]))
        return cast(Details, found if isinstance(found, dict) else {})

    def _glossed(self, prose: str) -> str:
        """A merge changes nobody's words. Where they cite a label that moved, both are given."""
        moved = self.facts["copied"].get("mentions") if "copied" in self.facts else None
        if not moved:
            return prose
        return re.sub(
            LABEL, lambda m: f"{m[0]} ({moved[m[0]]} here)" if m[0] in moved else m[0], prose
        )

    def linked(self, name: str) -> list[str]:
        """The hashes under one link, single or many."""
        return hashes_under(self.record.links, name)


def identity(record: Stored) -> str:
    """The hash that a record had when it was first written, which its copies carry along."""
    with suppress(KeyError, TypeError):
        return str(record.attributes["ruleout"]["copied"]["record"])
    return record.record_sha256


def hashes_under(links: dict[str, Any], name: str) -> list[str]:
    value = links.get(name)
    return [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, str)]


def content_of(text: str | None) -> str:
    return REDACTED if text is None else text.split("\n", 2)[-1]


def compose(case: str, label: str, details: Details, content: str) -> str:
    """A native record's text. The header makes it unique, so one output can be stored twice."""
    return f"{case} {label}\n{json.dumps(details, ensure_ascii=False)}\n{content}"
