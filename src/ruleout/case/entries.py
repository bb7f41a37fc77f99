"""A ledger record as the case reads it.

What the fold needs is in the attributes. Commands, output and prose are in the text, which
`redact` can erase: a header line, one line of public details in JSON, and then the content. In a
record that holds anything private, a line of private details comes before the content, and a copy
may end with `WITHHELD` in place of both.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, Protocol, cast

from ruleout.case.payloads import Details, Event, Facts
from ruleout.quick_typing import NamedTuple
from ruleout.text import WITHHELD, counted

# These can mean nothing else, so they switch the kind on.
_TRANSPORT = (
    *("nxdomain", "getaddrinfo", "enotfound", "econnrefused", "etimedout", "connection refused"),
    *("name or service not known", "could not resolve host", "name resolution", "socket timeout"),
    *("bad gateway", "gateway timeout", "internal server error", "5xx", "http 50"),
    *("dns lookup", "dns look-up"),
)
# These only suggest it: "a 500 euro refund", "the DNS settings page".
_MAYBE_TRANSPORT = r"\bdns\b|\b50[0234]s?\b|refus.*connect|connect.*(refus|time)|health.?check"
_DEAD_TARGET = r"never (start|came up)|crash|exit(s|ed)\b|not running|is down|fail\w* to start"
CONSENT = "yes, skip the model"
EVENT_VERSION = 3  # the record version that this ruleout writes, and the newest that it reads
REDACTED = "[redacted]"
IN_THE_TEXT = "[in the text]"
OWN = "_"  # the key, among the details, of what is none: the salt, the prose, what is withheld
LABEL = r"\b[A-Z][0-9]+(?:\.[0-9]+)?\b"


def speaks_of_transport(symptom: str) -> bool:
    return any(term in symptom.lower() for term in _TRANSPORT)


def hints_at_transport(symptom: str) -> bool:
    return re.search(_MAYBE_TRANSPORT, symptom.lower()) is not None


def speaks_of_a_dead_target(chain: str) -> bool:
    return re.search(_DEAD_TARGET, chain.lower()) is not None


def agrees_to_skip(reply: str, *, loosely: bool = False) -> bool:
    """Only the reply that was asked for, or a plain yes. Asking again costs one line.

    Editions before 3 took free words, so their acceptances stand unless the reply opens with a no.
    """
    if loosely and re.search(r"(?i)skip|without|model", reply):
        return not re.match(r"(?i)\W*(no\W*[,.!]|never|do ?n.?t|why)", reply)
    words = re.findall(r"[^\s.,!\"'`]+", reply.lower())
    return words in (["yes"], CONSENT.replace(",", "").split())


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
        self.facts = self.stored = facts  # as the attributes hold them, `stored` has no prose
        self.native = native
        self.label: str = facts["label"]
        self.event = Event(facts["event"])
        self.position = record.position
        self.hash = record.record_sha256
        if "prose" in facts:
            self.facts = _worded(facts, self._text.prose)
        if "parts" in facts and "tree" in facts:
            self.facts = cast(Facts, {"products": [], **self._text.facts, **self.facts})

    @cached_property
    def _text(self) -> "_Text":
        return _parsed(self.record.text if self.native else None)

    @property
    def withheld(self) -> int | None:
        """How many bytes of output this copy lacks. None if it lacks nothing, output or other."""
        return self._text.withheld

    @property
    def content(self) -> str:
        text = self.record.text
        if text is None or not self.native:
            return REDACTED if text is None else text
        if self._text.content is None:
            size = counted(self.withheld or 0, "byte")
            return f"[{size} withheld. Where it was recorded: ruleout show {self.label}]"
        return self._glossed(self._text.content)

    @cached_property
    def details(self) -> Details:
        found = self._text.details
        if "copied" in self.facts:
            found = json.loads(self._glossed(json.dumps(found, ensure_ascii=False)))
        return cast(Details, found)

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
    """Of a record that has no private part."""
    return REDACTED if text is None else text.split("\n", 2)[-1]


class _Text(NamedTuple):
    details: dict[str, Any]
    content: str | None  # None if it is withheld
    withheld: int | None = None
    prose: object = None
    facts: Mapping[str, Any] = {}  # the private ones


def _parsed(text: str | None) -> _Text:
    lines = (text or "").split("\n", 2)
    with suppress(AttributeError, IndexError, KeyError, TypeError, ValueError):
        details, rest = dict(json.loads(lines[1]).items()), lines[-1]
        own = details.pop(OWN, {})
        if "withheld" not in own:
            return _Text(details, rest, None, own.get("prose"))
        if rest == WITHHELD:
            return _Text(details, own.get("content"), int(own["withheld"]), own.get("prose"))
        line, _, content = rest.partition("\n")
        details |= json.loads(line)
        return _Text(details, content, None, own.get("prose"), details.pop(OWN)["facts"])
    return _Text({}, lines[-1])


def _worded(stored: Any, prose: Any) -> Any:
    """Facts with their prose put back. Only a stand-in gives way to what the text says."""
    if isinstance(stored, dict):
        said = prose if isinstance(prose, dict) else {}
        return {key: _worded(value, said.get(key)) for key, value in stored.items()}
    if isinstance(stored, str) and IN_THE_TEXT in stored:
        return prose if isinstance(prose, str) else stored.replace(IN_THE_TEXT, REDACTED)
    return stored
