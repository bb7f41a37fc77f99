"""Canonical JSON and every hash formula. Stored data depends on each byte of these."""

import json
from collections.abc import Iterable
from typing import Any

from ruleout.hashing import digest

_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False)


def canonical(value: Any) -> str:
    """hashharness's canonical form, which is Python's and not RFC 8785."""
    return _ENCODER.encode(value)


def sha256(text: str) -> str:
    return digest(text.encode()).hex()


def is_hash(value: object) -> bool:
    return isinstance(value, str) and len(value) == 64 and not value.strip("0123456789abcdef")


def list_hash(hashes: Iterable[str]) -> str:
    return sha256("\n".join(sorted(hashes)))


# Hex digits need no escaping, so the next two spell out their canonical form: it is 5 times faster.
def record_hash(text: str, meta: str, links: str) -> str:
    return sha256(f'{{"links_sha256":"{links}","meta_sha256":"{meta}","text_sha256":"{text}"}}')


def binding_hash(record: str, schema: str) -> str:
    return sha256(f'{{"record_sha256":"{record}","schema_sha256":"{schema}"}}')


def entry_hash(
    prev: bytes,
    position: int,
    ordinal: int,
    record: bytes,
    schema: bytes | None,
    binding: bytes | None,
    writer: bytes | None,
) -> bytes:
    """The hash that ties a record to its place in this store.

    A record's own hash covers its content only, so that it is the same in every store. This one
    adds its position, its schema, its writer and the entry hash before it in the package. Swapping
    records 3 and 4, for example, leaves both record hashes right and both entry hashes wrong.
    """
    hashes = f"{prev.hex()},{record.hex()},{(schema or b'').hex()},{(binding or b'').hex()}"
    written_by = b"" if writer is None else b"," + writer
    return digest(f"{position},{ordinal},{hashes}".encode() + written_by)


def key_hash(key: str, work_package_id: str | None) -> bytes:
    """A key as the index holds it, either within one package or across the store."""
    return digest(canonical([work_package_id, key]).encode())[:16]
