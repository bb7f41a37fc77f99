"""Turning a draft into a record: stamping its time, hashing it, and checking its predecessor."""

import json

from ruleout.errors import BadInput, Conflict
from ruleout.ledger import hashes
from ruleout.ledger.hashes import canonical, sha256
from ruleout.ledger.records import Draft, Json, Record, check_string, checked_json, now


def stamped(
    draft: Draft,
    position: int,
    text_hash: str,
    links: Json,
    schema: str,
    writer: str | None,
    at: str | None = None,
) -> tuple[Record, str, str]:
    """The record that a draft becomes now, with its canonical meta and links."""
    if not isinstance(draft.attributes, dict | None):
        raise BadInput("attributes must be an object.")
    attributes = json.loads(checked_json("attributes", draft.attributes or {}))
    fields: Json = {
        "attributes": attributes,
        "created_at": at or now(),
        "title": draft.title,
        "type": draft.type,
        "work_package_id": draft.work_package_id,
    }
    meta, links_text = canonical(fields), canonical(links)
    check_string("links", links_text)
    meta_hash, links_hash = sha256(meta), sha256(links_text)
    record_hash = hashes.record_hash(text_hash, meta_hash, links_hash)
    record = Record(
        position=position,
        text=draft.text,
        links=links,
        text_sha256=text_hash,
        meta_sha256=meta_hash,
        links_sha256=links_hash,
        record_sha256=record_hash,
        schema_sha256=schema,
        schema_binding_sha256=hashes.binding_hash(record_hash, schema),
        writer=writer,
        **fields,
    )
    return record, meta, links_text


def check_predecessor(draft: Draft, link: str, named: str | None, head: str | None) -> None:
    chain = f"{draft.type} in {draft.work_package_id}"
    if named == head:
        return
    if head is None:
        raise Conflict(f"Link {link} must be omitted for the first item of {chain}.")
    if named is None:
        raise Conflict(f"Link {link} must equal current head {head} of {chain}.")
    raise Conflict(f"Chain head moved for {chain}: {link} is {named}, but the head is {head}.")
