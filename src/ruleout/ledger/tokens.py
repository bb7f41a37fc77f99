"""The table of a server's tokens. It lies beside the records, and no hash covers it."""

from typing import NamedTuple

from ruleout.errors import Conflict
from ruleout.ledger.items import now
from ruleout.ledger.records import check_string, shown
from ruleout.ledger.store import Store
from ruleout.limits import RECORD_NAME_BYTES


class Token(NamedTuple):
    name: str
    can_write: bool


def add(store: Store, name: str, digest: str, can_write: bool) -> None:
    check_string("A token's name", name, RECORD_NAME_BYTES)
    sql = "INSERT INTO tokens VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING"
    with store.transaction():
        store.db.run(sql, (name, digest, int(can_write), now()))
        if not _select(store, "WHERE name = ? AND digest = ?", name, digest):
            raise Conflict(f"a token named {name} already exists. Revoke it first.")


def listed(store: Store) -> list[Token]:
    return _select(store, "ORDER BY name")


def by_digest(store: Store, digest: str) -> Token | None:
    return next(iter(_select(store, "WHERE digest = ?", digest)), None)


def revoke(store: Store, name: str) -> bool:
    """Whether there was such a token."""
    with store.transaction():
        known = bool(_select(store, "WHERE name = ?", name))
        store.db.run("DELETE FROM tokens WHERE name = ?", (name,))
    return known


def _select(store: Store, clause: str, *params: str) -> list[Token]:
    found = store.db.run(f"SELECT name, can_write FROM tokens {clause}", params)
    return [Token(shown(name), can_write == 1) for name, can_write in found]
