"""An append-only store of hash-linked records, on SQLite or PostgreSQL."""

from ruleout.ledger.records import Draft, Record
from ruleout.ledger.store import Store, open_store

__all__ = ["Draft", "Record", "Store", "open_store"]
