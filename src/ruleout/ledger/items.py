"""An item's own hashes: making them, and checking them with no store."""

from typing import TYPE_CHECKING, Any

from ruleout.ledger.hashes import binding_hash, canonical, is_hash, record_hash, sha256
from ruleout.ledger.records import MANGLED, Json
from ruleout.ledger.withholding import stands_in

if TYPE_CHECKING:
    from datetime import UTC, datetime
else:  # Python 3.11's `datetime` first defines all of it in Python, and then throws that away.
    from _datetime import UTC, datetime

MISMATCH = {
    "text_sha256": "text_sha256 does not match the text",
    "meta_sha256": "meta_sha256 does not match the title, type, package, time and attributes",
    "links_sha256": "links_sha256 does not match the links",
    "record_sha256": "record_sha256 does not match the record",
    "schema_binding_sha256": "schema_binding_sha256 does not match the record and its schema",
}
_HASHES = ("text_sha256", "meta_sha256", "links_sha256", "record_sha256")
_REQUIRED = ("type", "work_package_id", "title", "text", "created_at", *_HASHES)
BAD_TIME = "created_at must be an ISO 8601 time with an offset"


def now() -> str:
    return datetime.now(UTC).isoformat()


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


def hashes_of(text_hash: str, meta: str, links: str, schema: str | None) -> Json:
    """The hashes of an item with this canonical meta and links."""
    meta_hash, links_hash = sha256(meta), sha256(links)
    record = record_hash(text_hash, meta_hash, links_hash)
    return {
        "text_sha256": text_hash,
        "meta_sha256": meta_hash,
        "links_sha256": links_hash,
        "record_sha256": record,
        "schema_sha256": schema,
        "schema_binding_sha256": schema and binding_hash(record, schema),
    }


def item_faults(item: Json) -> list[str]:
    """Empty if the item is whole. A text of None passes, so the caller must find its redaction."""
    if not isinstance(item, dict):
        return ["an item must be an object"]
    if missing := [key for key in _REQUIRED if key not in item]:
        return [f"the item lacks {', '.join(missing)}"]
    text, links, schema = item["text"], item.get("links", {}), item.get("schema_sha256")
    if not (isinstance(text, str | None) and isinstance(item["type"], str)):
        return ["text and type must be strings"]
    if not isinstance(links, dict):
        return ["links must be an object"]
    if schema is not None and not is_hash(schema):
        return ["schema_sha256 is not a hash"]
    if not is_hash(item["text_sha256"]):
        return [MISMATCH["text_sha256"]]
    try:
        text_hash = item["text_sha256"]
        if text is not None and not stands_in(text, item.get("attributes")):
            text_hash = sha256(text)
        true = hashes_of(text_hash, meta_of(item), canonical(links), schema)
    except MANGLED:
        return ["the item holds a lone surrogate, or something else that is not JSON"]
    # An item from before bindings has none.
    claimed = _HASHES if item.get("schema_binding_sha256") is None else MISMATCH
    faults = [MISMATCH[name] for name in claimed if item[name] != true[name]]
    return faults if read_time(item["created_at"]) else [BAD_TIME, *faults]
