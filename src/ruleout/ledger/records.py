"""A record before it is written, as it is stored, and as it is read."""

import json
import typing
from typing import Any

from ruleout import limits
from ruleout.errors import BadInput, Damage
from ruleout.ledger.hashes import canonical, key_hash
from ruleout.quick_typing import NamedTuple

Json = dict[str, Any]
REDACTION = "Redaction"
RETIRED = "Retired"
# What decoding raises on a row that something else has edited.
MANGLED = (ValueError, TypeError, KeyError, AttributeError, RecursionError)


def check_string(what: str, value: object, limit: int = limits.RECORD_TEXT_BYTES) -> None:
    if not isinstance(value, str):
        raise BadInput(f"{what} must be a string, not {type(value).__name__}.")
    try:
        too_long = len(value) > limit or (not value.isascii() and len(value.encode()) > limit)
    except UnicodeEncodeError:
        raise BadInput(f"{what} holds a lone surrogate, which is not valid Unicode.") from None
    if too_long:
        raise BadInput(f"{what} is over the limit of {limit:,} bytes.")


def checked_json(what: str, value: object) -> Json:
    """An object as it will read back."""
    if not isinstance(value, dict):
        raise BadInput(f"{what} must be an object.")
    try:
        json.dumps(value, allow_nan=False)
        text = canonical(value)
        check_string(what, text)
        plain: Json = json.loads(text)
        if not limits.is_too_deep(plain):
            return plain
    except RecursionError:
        pass
    except (TypeError, ValueError) as error:
        raise BadInput(f"{what} is not JSON: {error}.") from None
    raise BadInput(f"{what} is nested past the limit of {limits.NESTING_DEPTH} levels.")


def object_in(text: Any) -> Json | None:
    """The JSON object that a text holds, if it holds one."""
    try:
        value = json.loads(text)
    except MANGLED:
        return None
    return value if isinstance(value, dict) else None


class Draft(NamedTuple):
    type: str
    work_package_id: str
    title: str
    text: str
    attributes: Json
    links: Json


class Record(NamedTuple):
    position: int
    type: str
    work_package_id: str
    title: str
    text: str | None  # None once redacted
    attributes: Json
    links: Json
    created_at: str
    text_sha256: str
    record_sha256: str
    schema_sha256: str | None  # None in a record imported from before schemas had versions
    writer: str | None = None
    meta_sha256: str = ""
    links_sha256: str = ""
    schema_binding_sha256: str | None = None
    legacy_meta: Json | None = None  # what was hashed, where the fields above had to tidy it

    def has(self, wanted: Json | None) -> bool:
        """Whether each of these attributes is present, with an equal value."""
        have = self.attributes
        return all(key in have and have[key] == value for key, value in (wanted or {}).items())

    @property
    def own(self) -> Json:
        """What ruleout keeps under its reserved attribute. Another client's record has nothing."""
        own = self.attributes.get("ruleout")
        return own if isinstance(own, dict) else {}

    def item(self) -> Json:
        """The record as hashharness gives it."""
        meta = self.legacy_meta or {
            "type": self.type,
            "work_package_id": self.work_package_id,
            "title": self.title,
            "attributes": self.attributes,
            "created_at": self.created_at,
        }
        return {
            **meta,
            "text": self.text,
            "links": self.links,
            "text_sha256": self.text_sha256,
            "meta_sha256": self.meta_sha256,
            "links_sha256": self.links_sha256,
            "record_sha256": self.record_sha256,
            "schema_sha256": self.schema_sha256,
            "schema_binding_sha256": self.schema_binding_sha256,
        }


class Row(typing.NamedTuple):  # the standard kind is slower to define, and quicker to read
    """A row of `records`. `meta` and `links` are the very bytes that were hashed."""

    position: int
    package: bytes
    ordinal: int
    type: bytes
    text_sha256: bytes
    meta_sha256: bytes
    links_sha256: bytes
    record_sha256: bytes
    schema_sha256: bytes | None
    binding_sha256: bytes | None
    entry_sha256: bytes
    writer: bytes | None
    meta: bytes
    links: bytes
    text: bytes | None


COLUMNS = ", ".join(Row._fields)


def decode(row: Row) -> Record:
    try:
        meta, links = json.loads(row.meta.decode()), json.loads(row.links.decode())
        title, package, attributes = meta["title"], meta["work_package_id"], meta.get("attributes")
        if not isinstance(links, dict) or not isinstance(meta["created_at"], str):
            raise TypeError
        tidy = type(title) is type(package) is str and type(attributes) is dict
        return Record(
            row.position,
            name_of(meta["type"]),
            name_of(package),
            name_of(title),
            None if row.text is None else row.text.decode(),
            attributes if isinstance(attributes, dict) else {},
            links,
            meta["created_at"],
            row.text_sha256.hex(),
            row.record_sha256.hex(),
            None if row.schema_sha256 is None else row.schema_sha256.hex(),
            None if row.writer is None else row.writer.decode(),
            row.meta_sha256.hex(),
            row.links_sha256.hex(),
            None if row.binding_sha256 is None else row.binding_sha256.hex(),
            None if tidy else meta,
        )
    except MANGLED:
        raise damage(f"the record at position {row.position} is unreadable") from None


def damage(what: str) -> Damage:
    return Damage(f"the store is damaged: {what}.", remedy="ruleout verify")


def name_of(value: object) -> str:
    """hashharness let a title or package id be any JSON value."""
    return value if isinstance(value, str) else canonical(value)


def shown(stored: object) -> str:
    """A stored name, whatever state it is in."""
    return stored.decode(errors="replace") if isinstance(stored, bytes) else str(stored)


def keys_of(attributes: object) -> list[str]:
    own = attributes.get("ruleout") if isinstance(attributes, dict) else None
    keys = own.get("keys") if isinstance(own, dict) else None
    return [key for key in keys if isinstance(key, str)] if isinstance(keys, list) else []


def key_hashes(attributes: object, work_package_id: str) -> set[bytes]:
    return {
        key_hash(key, scope) for key in keys_of(attributes) for scope in (None, work_package_id)
    }


def in_force(records: list[Record]) -> list[Record]:
    """The records, less those that were retired and the store's own notes about those."""
    gone: set[str] = set()
    for record in records:
        if record.type in (RETIRED, REDACTION) and record.own.get("label") == RETIRED:
            gone.update((record.record_sha256, *record.own.get("records", ())))
    return [record for record in records if record.record_sha256 not in gone] if gone else records
