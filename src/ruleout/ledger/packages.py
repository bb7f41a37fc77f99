"""Where a work package ends: its size, its last entry hash and the head of each chain.

Links only point backwards, so they cannot show that the last record was deleted. This row can: a
package of five that loses its fifth still says five. Every record is written through here, so the
row and the records change together.
"""

import json
from typing import Any

from ruleout.ledger.database import Database
from ruleout.ledger.hashes import canonical, entry_hash, sha256
from ruleout.ledger.records import COLUMNS, MANGLED, Json, Row, damage, key_hashes, shown

_PACKAGE_COLUMNS = "name, size, entry_sha256, heads, state_sha256"
_INSERT = f"INSERT INTO records ({COLUMNS}) VALUES ({', '.join('?' * len(Row._fields))})"
_SAVE = f"""INSERT INTO packages ({_PACKAGE_COLUMNS}) VALUES (?, ?, ?, ?, ?) ON CONFLICT (name)
    DO UPDATE SET size = excluded.size, entry_sha256 = excluded.entry_sha256,
    heads = excluded.heads, state_sha256 = excluded.state_sha256"""


class Package:
    def __init__(self, name: str):
        self.name = name
        self.size = 0
        self.entry = b""
        self.heads: dict[str, str] = {}

    @classmethod
    def load(cls, db: Database, name: str) -> "Package":
        """Raises Damage if the row was edited or deleted, since a new write would hide that."""
        sql = f"SELECT {_PACKAGE_COLUMNS} FROM packages WHERE name = ?"
        found = db.run(sql, (name,))
        if not found and db.run("SELECT 1 FROM records WHERE package = ? LIMIT 1", (name,)):
            found = db.run(sql, (name,))  # its first record may have committed in between
            if not found:
                raise damage(f"the size and heads of {name} were deleted")
        return cls.parse(found[0]) if found else cls(name)

    @classmethod
    def parse(cls, row: Any) -> "Package":
        name, size, entry, heads, state = row
        try:
            package = cls(name.decode())
            package.size, package.entry, package.heads = size, entry, json.loads(heads.decode())
            if package._state(heads.decode()) == state:
                return package
        except MANGLED:
            pass
        raise damage(f"the size or heads of {shown(name)} were edited")

    def _state(self, heads: str) -> bytes:
        state = f"{self.size},{self.entry.hex()},{heads},{self.name}"
        return bytes.fromhex(sha256(state))

    def add(
        self, db: Database, position: int, item: Json, meta: str, links: str, writer: str | None
    ) -> None:
        """Write a checked item after the last one. Call `save` before the transaction ends."""
        text, meta_hash, links_hash, record = (
            bytes.fromhex(item[name])
            for name in ("text_sha256", "meta_sha256", "links_sha256", "record_sha256")
        )
        schema, binding = (
            bytes.fromhex(item[name]) if item.get(name) else None
            for name in ("schema_sha256", "schema_binding_sha256")
        )
        db.new_packages += not self.size
        self.size += 1
        written_by = None if writer is None else writer.encode()
        self.entry = entry_hash(
            self.entry, position, self.size, record, schema, binding, written_by
        )
        place = position, self.name, self.size, item["type"]
        hashes = text, meta_hash, links_hash, record, schema, binding, self.entry
        db.run(_INSERT, (*place, *hashes, writer, meta, links, item["text"]))
        for key in key_hashes(item.get("attributes"), self.name):
            db.run("INSERT INTO keys VALUES (?, ?)", (key, position))
        db.written(position)

    def save(self, db: Database) -> None:
        heads = canonical(self.heads)
        db.run(_SAVE, (self.name, self.size, self.entry, heads, self._state(heads)))
