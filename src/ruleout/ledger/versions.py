"""The chain of schema versions, and versions that came with imported records."""

import json
from collections.abc import Iterator

from ruleout.errors import BadInput, Conflict
from ruleout.ledger.database import Database
from ruleout.ledger.hashes import canonical, is_hash, sha256, version_hash
from ruleout.ledger.records import MANGLED, Json, checked_json, damage, now
from ruleout.ledger.schemas import check_schema


class Versions:
    def __init__(self, db: Database):
        self._db = db
        self._newest: tuple[str, Json] | None = None

    def head(self, *, lock: bool = False) -> str | None:
        sql = "SELECT hash FROM ledger WHERE name = 'schemas'"
        found = self._db.run(sql + self._db.for_update if lock else sql)
        if not found:
            raise damage("its schema head is missing")
        return head_of(found[0][0])

    def newest(self) -> tuple[str, Json] | None:
        return self.at(self.head())

    def at(self, head: str | None) -> tuple[str, Json] | None:
        """The head's hash and payload. The payload is shared, so callers must not change it."""
        if head is None:
            return None
        if self._newest is None or self._newest[0] != head:
            version = self.get(head)
            if version is None:
                raise damage(f"schema version {head} is missing")
            if version_faults(version):
                raise damage(f"schema version {head} was edited")
            self._newest = head, version["payload"]
        return self._newest

    def get(self, sha: str) -> Json | None:
        if not is_hash(sha):
            return None
        columns = "prev_sha256, payload_sha256, created_at, payload"
        sql = f"SELECT {columns} FROM schemas WHERE record_sha256 = ?"
        for prev, payload_sha256, created_at, payload in self._db.run(sql, (bytes.fromhex(sha),)):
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

    def ancestry(self, sha: str | None) -> Iterator[Json]:
        """That version and each one before it, newest first."""
        seen = set()
        while sha is not None:
            version = self.get(sha)
            if version is None or sha in seen:
                raise damage(f"the schema chain breaks at version {sha}")
            seen.add(sha)
            yield version
            sha = version["prev_schema_sha256"]

    def append(self, payload: Json, expected_prev: str | None) -> Json:
        text = checked_json("schema", payload)
        check_schema(payload)
        with self._db.transaction():
            head = self.head(lock=True)
            if head != expected_prev:
                given = ascii(expected_prev).strip("'")
                raise Conflict(
                    f"Schema head moved: expected_prev={given}, current={head}. "
                    "Read the newest version and try again."
                )
            created_at, payload_sha256 = now(), sha256(text)
            sha = version_hash(created_at, payload_sha256, head)
            version = {
                "record_sha256": sha,
                "prev_schema_sha256": head,
                "payload_sha256": payload_sha256,
                "created_at": created_at,
                "payload": json.loads(text),
            }
            self.insert(version, imported=False)
            self.advance(sha, 1)
        return version

    def insert(self, version: Json, *, imported: bool) -> None:
        prev = version["prev_schema_sha256"]
        self._db.run(
            "INSERT INTO schemas VALUES (?, ?, ?, ?, ?, ?)",
            (
                bytes.fromhex(version["record_sha256"]),
                None if prev is None else bytes.fromhex(prev),
                bytes.fromhex(version["payload_sha256"]),
                int(imported),
                version["created_at"],
                canonical(version["payload"]),
            ),
        )

    def advance(self, head: str, steps: int) -> None:
        sql = "UPDATE ledger SET hash = ?, number = number + ? WHERE name = 'schemas'"
        self._db.run(sql, (bytes.fromhex(head), steps))


def head_of(stored: object) -> str | None:
    if not isinstance(stored, bytes | None):
        raise damage("its schema head is unreadable")
    return None if stored is None else stored.hex()


def version_faults(version: Json) -> list[str]:
    """What is wrong with one version, taken alone."""
    faults = []
    try:
        payload_sha256, prev = version["payload_sha256"], version["prev_schema_sha256"]
        if sha256(canonical(version["payload"])) != payload_sha256:
            faults.append("schema payload_sha256 does not match the payload")
        if version_hash(version["created_at"], payload_sha256, prev) != version["record_sha256"]:
            faults.append("schema version record_sha256 does not match its fields")
        if not isinstance(version["created_at"], str) or not (prev is None or is_hash(prev)):
            raise TypeError
        check_schema(version["payload"])
    except MANGLED:
        faults.append("schema version is unreadable")
    except BadInput as error:
        faults.append(f"schema version is malformed: {error.message}")
    return faults
