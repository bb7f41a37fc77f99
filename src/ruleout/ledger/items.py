"""An item's own hashes, checked with no store."""

from datetime import datetime
from typing import Any

from ruleout.ledger.hashes import binding_hash, canonical, is_hash, record_hash, sha256
from ruleout.ledger.records import MANGLED, Json
from ruleout.ledger.withholding import stands_in

_HASHES = ("text_sha256", "meta_sha256", "links_sha256", "record_sha256")
_REQUIRED = ("type", "work_package_id", "title", "text", "created_at", *_HASHES)
BAD_TIME = "created_at must be an ISO 8601 time with an offset"


def read_time(created_at: Any) -> datetime | None:
    try:
        parsed = datetime.fromisoformat(created_at)
    except (TypeError, ValueError):
        return None
    return None if parsed.tzinfo is None else parsed


def hashed_time(created_at: Any) -> str | None:
    """A time as hashharness prints it again before hashing, if it is one."""
    time = read_time(created_at)
    return None if time is None else time.isoformat()


def meta_of(item: Json) -> str:
    """The canonical text behind meta_sha256. An item with no attributes was hashed with none."""
    meta = {
        key: item[key] for key in ("attributes", "title", "type", "work_package_id") if key in item
    }
    return canonical(meta | {"created_at": hashed_time(item["created_at"]) or item["created_at"]})


def item_faults(item: Json) -> list[str]:
    """Empty if the item is whole. A text of None passes, so the caller must find its redaction."""
    if not isinstance(item, dict):
        return ["an item must be an object"]
    if missing := [key for key in _REQUIRED if key not in item]:
        return [f"the item lacks {', '.join(missing)}"]
    schema, binding = item.get("schema_sha256"), item.get("schema_binding_sha256")
    text, links = item["text"], item.get("links", {})
    if not (isinstance(text, str | None) and isinstance(item["type"], str)):
        return ["text and type must be strings"]
    if not isinstance(links, dict):
        return ["links must be an object"]
    faults = []
    try:
        text_hash = item["text_sha256"] if text is None else sha256(text)
        if text and text_hash != item["text_sha256"] and stands_in(text, item.get("attributes")):
            text_hash = item["text_sha256"]
        meta_hash, links_hash = sha256(meta_of(item)), sha256(canonical(links))
    except MANGLED:
        return ["the item holds a lone surrogate, or something else that is not JSON"]
    if text_hash != item["text_sha256"] or not is_hash(text_hash):
        faults.append("text_sha256 does not match the text")
    if read_time(item["created_at"]) is None:
        faults.append(BAD_TIME)
    if meta_hash != item["meta_sha256"]:
        faults.append("meta_sha256 does not match the title, type, package, time and attributes")
    if links_hash != item["links_sha256"]:
        faults.append("links_sha256 does not match the links")
    record = item["record_sha256"]
    if not is_hash(text_hash) or record_hash(text_hash, meta_hash, links_hash) != record:
        faults.append("record_sha256 does not match the record")
    if schema is not None and not is_hash(schema):
        faults.append("schema_sha256 is not a hash")
    elif binding is not None and not (
        schema and is_hash(record) and binding_hash(record, schema) == binding
    ):
        faults.append("schema_binding_sha256 does not match the record and its schema")
    return faults
