"""The chain of schema versions, and versions that came with imported records."""

import json
from collections.abc import Callable
from typing import Any

from ruleout.errors import BadInput, Conflict
from ruleout.ledger.database import Database
from ruleout.ledger.hashes import canonical, is_hash, sha256
from ruleout.ledger.items import now
from ruleout.ledger.records import MANGLED, Json, checked_json, damage
from ruleout.ledger.schemas import check_schema, with_types


class SchemaHistory:
    """The part of a store that keeps its schema."""

    def __init__(self, db: Database):
        self.db = db
        self._newest: tuple[str, Json] | None = None

    def schema_head(self, *, lock: bool = False) -> str | None:
        sql = "SELECT hash FROM ledger WHERE name = 'schemas'"
        found = self.db.run(sql + self.db.for_update if lock else sql)
        if not found:
            raise damage("its schema head is missing")
        return head_of(found[0][0])

    def schema(self) -> Json:
        """The newest version's payload. It is shared, so callers must not change it."""
        head = self.schema_head()
        return self._payload(head) if head else {"types": {}}

    def _payload(self, head: str) -> Json:
        if self._newest is None or self._newest[0] != head:
            version = self.schema_version(head)
            if version is None or version_faults(version):
                raise damage(f"schema version {head} {'was edited' if version else 'is missing'}")
            self._newest = head, version["payload"]
        return self._newest[1]

    def schema_version(self, sha: str) -> Json | None:
        if not is_hash(sha):
            return None
        columns = "prev_sha256, payload_sha256, created_at, payload"
        sql = f"SELECT {columns} FROM schemas WHERE record_sha256 = ?"
        for prev, payload_sha256, created_at, payload in self.db.run(sql, (bytes.fromhex(sha),)):
            try:
                return {
                    "record_sha256": sha,
                    "prev_schema_sha256": None if prev is None else prev.hex(),
                    "payload_sha256": payload_sha256.hex(),
                    "created_at": created_at.decode(),
                    "payload": json.loads(payload.decode()),
                }
            except MANGLED:
                raise damage(f"schema version {sha} is unreadable") from None
        return None

    def schema_history(self, at: str | None = None) -> list[Json]:
        """The store's chain of versions, or the one that leads to `at`, oldest first."""
        return history(at or self.schema_head(), self.schema_version, damage)

    def set_schema(self, payload: Json, expected_prev: str | None) -> Json:
        check_schema(payload)
        payload = checked_json("schema", payload)
        with self.db.transaction():
            head = self.schema_head(lock=True)
            if head != expected_prev:
                given = ascii(expected_prev).strip("'")
                raise Conflict(
                    f"Schema head moved: expected_prev={given}, current={head}. "
                    "Read the newest version and try again."
                )
            version = new_version(payload, head, now())
            self.add_version(version, is_head=True)
        return version

    def ensure_types(self, types: Json) -> None:
        """Add a version only if a type or link is missing. Everyone else's types are kept."""
        if with_types(have := self.schema(), types) == have:
            return
        with self.db.transaction():
            head, have = self.schema_head(lock=True), self.schema()
            if (wanted := with_types(have, types)) != have:
                self.set_schema(wanted, head)

    def add_version(self, version: Json, *, is_head: bool) -> None:
        """One that does not become the head is kept for the imported records that name it."""
        sha, prev, payload = (
            version[key] and bytes.fromhex(version[key])
            for key in ("record_sha256", "prev_schema_sha256", "payload_sha256")
        )
        rest = int(not is_head), version["created_at"], canonical(version["payload"])
        self.db.run("INSERT INTO schemas VALUES (?, ?, ?, ?, ?, ?)", (sha, prev, payload, *rest))
        if is_head:
            sql = "UPDATE ledger SET hash = ?, number = number + 1 WHERE name = 'schemas'"
            self.db.run(sql, (sha,))


def new_version(payload: Json, prev: str | None, created_at: str) -> Json:
    hashed = {
        "prev_schema_sha256": prev,
        "payload_sha256": sha256(canonical(payload)),
        "created_at": created_at,
    }
    return {"record_sha256": sha256(canonical(hashed)), **hashed, "payload": payload}


def history(
    sha: Any, read: Callable[[str], Json | None], broken: Callable[[str], Exception]
) -> list[Json]:
    """A version and those before it, oldest first."""
    found: dict[str, Json] = {}
    while sha is not None:
        version = read(sha) if is_hash(sha) and sha not in found else None
        if version is None or version.get("record_sha256") != sha:
            raise broken(f"the schema chain breaks at version {sha}")
        found[sha] = version
        sha = version.get("prev_schema_sha256")
    return list(reversed(found.values()))


def head_of(stored: object) -> str | None:
    if not isinstance(stored, bytes | None):
        raise damage("its schema head is unreadable")
    return None if stored is None else stored.hex()


def version_faults(version: Json) -> list[str]:
    """What is wrong with one version, taken alone."""
    faults = []
    try:
        prev, created_at = version["prev_schema_sha256"], version["created_at"]
        true = new_version(version["payload"], prev, created_at)
        if version["payload_sha256"] != true["payload_sha256"]:
            faults.append("schema payload_sha256 does not match the payload")
        elif version["record_sha256"] != true["record_sha256"]:
            faults.append("schema version record_sha256 does not match its fields")
        if not isinstance(created_at, str) or not (prev is None or is_hash(prev)):
            raise TypeError
        check_schema(version["payload"])
    except MANGLED:
        faults.append("schema version is unreadable")
    except BadInput as error:
        faults.append(f"schema version is malformed: {error.message}")
    return faults
