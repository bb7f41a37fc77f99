"""One stored record, checked against its hashes, its schema and the records that it links to."""

import json
from functools import lru_cache
from hashlib import sha256

from ruleout.errors import BadInput, Damage
from ruleout.ledger import schemas
from ruleout.ledger.hashes import binding_hash, record_hash
from ruleout.ledger.items import BAD_TIME, MISMATCH, read_time
from ruleout.ledger.records import MANGLED, Json, Row, name_of, shown
from ruleout.ledger.store import Store
from ruleout.ledger.versions import version_faults
from ruleout.ledger.withholding import stands_in

_REMEMBERED = 20_000
_DECODER = json.JSONDecoder()


def hex_of(stored: object) -> str:
    return stored.hex() if isinstance(stored, bytes) else ""


def _digest(stored: object) -> bytes:
    return sha256(stored).digest() if isinstance(stored, bytes) else b"not text"


def parsed(stored: bytes) -> Json | None:
    try:
        value, _ = _DECODER.raw_decode(stored.decode())  # the hash covers anything after it
    except MANGLED:
        return None
    return value if isinstance(value, dict) else None


class Checker:
    """Remembers schemas and recent link targets, so it should live for one verification only."""

    def __init__(self, store: Store):
        self._store = store
        self._version = lru_cache(100)(self._read_version)
        self._chain: set[str] | str | None = None  # its versions, or why they are not known
        self._types: dict[str, str] = {}
        self._redacted: dict[str, set[str]] = {}

    def check(self, row: Row, meta: Json | None) -> tuple[list[str], list[str]]:
        """The record's errors in hashharness's order, and the hashes that it refers to."""
        errors = []
        sha, kind = hex_of(row.record_sha256), shown(row.type)
        text = row.text_sha256 if row.text is None else _digest(row.text)
        if text != row.text_sha256 and meta and stands_in(shown(row.text), meta.get("attributes")):
            text = row.text_sha256
        meta_hash, links_hash = _digest(row.meta), _digest(row.links)
        if text != row.text_sha256:
            errors.append(MISMATCH["text_sha256"])
        elif row.text is None and not self.is_redacted(shown(row.package), sha):
            errors.append("text_sha256 does not match: the text is gone, with no redaction")
        if meta is None or read_time(meta.get("created_at")) is None:
            errors.append(BAD_TIME)
        if meta_hash != row.meta_sha256:
            errors.append(MISMATCH["meta_sha256"])
        elif (
            meta is None
            or meta.get("type") != kind
            or name_of(meta.get("work_package_id")) != shown(row.package)
        ):
            errors.append("the record is filed under another package or type than its own")
        schema = None if row.schema_sha256 is None else hex_of(row.schema_sha256)
        faults, referenced = self.against_schema(kind, parsed(row.links), schema)
        errors += faults
        if links_hash != row.links_sha256:
            errors.append(MISMATCH["links_sha256"])
        if record_hash(hex_of(text), meta_hash.hex(), links_hash.hex()) != sha:
            errors.append(MISMATCH["record_sha256"])
        binding = row.binding_sha256
        if binding is not None and binding_hash(sha, schema or "") != hex_of(binding):
            errors.append(MISMATCH["schema_binding_sha256"])
        # Most links lead to a recent record, whose type then needs no look-up.
        if len(self._types) >= _REMEMBERED:
            self._types.clear()
        self._types[sha] = kind
        return errors, referenced

    def against_schema(
        self, kind: str, links: Json | None, schema: str | None
    ) -> tuple[list[str], list[str]]:
        payload, faults = (None, []) if schema is None else self._version(schema)
        if links is None:
            return [*faults, "links must be an object"], []
        if payload is None:
            # With no schema of its own, a record is not held to whichever is newest today.
            targets = schemas.targets_of(links)
            lost = [f"Link target not found: {sha}" for sha in targets if not self._exists(sha)]
            return faults + lost, targets
        try:
            rules = schemas.rules_of(payload, kind)
            supplied = links if links.keys() <= rules.keys() else schemas.supplied(rules, links)
            stored, referenced = schemas.checked_links(kind, rules, supplied, self._type_of)
        except BadInput as error:
            return [*faults, error.message], schemas.targets_of(links)
        if stored != links:
            return [*faults, "stored links do not match the hashes derived from them"], referenced
        return faults, referenced

    def payload(self, schema: str) -> Json:
        return self._version(schema)[0] or {"types": {}}

    def is_redacted(self, package: str, sha: str) -> bool:
        if package not in self._redacted:
            try:
                self._redacted = {package: set(self._store.redactions(package))}
            except Damage:
                return False
        return sha in self._redacted[package]

    def _type_of(self, sha: str) -> str | None:
        return self._types.get(sha) or self._store.type_of(sha)

    def _exists(self, sha: str) -> bool:
        """The oldest hashharness stores link by the hash of the text."""
        sql = "SELECT 1 FROM records WHERE text_sha256 = ?"
        return self._type_of(sha) is not None or bool(
            self._store.db.run(sql, (bytes.fromhex(sha),))
        )

    def _read_version(self, sha: str) -> tuple[Json | None, list[str]]:
        try:
            version = self._store.schema_version(sha)
        except Damage:
            return None, [f"schema version {sha} is unreadable"]
        if version is None:
            return None, [f"schema_sha256 references missing version {sha}"]
        faults = version_faults(version)
        return None if faults else version["payload"], faults + self._standing(sha)

    def _standing(self, sha: str) -> list[str]:
        if self._chain is None:
            try:
                self._chain = {each["record_sha256"] for each in self._store.schema_history()}
            except Damage as error:
                self._chain = error.message
        if isinstance(self._chain, str):
            return [f"schema history unavailable: {self._chain}"]
        sql = "SELECT 1 FROM schemas WHERE record_sha256 = ? AND imported = 1"
        if sha in self._chain or self._store.db.run(sql, (bytes.fromhex(sha),)):
            return []
        return [f"schema version {sha} is not in the canonical chain"]
