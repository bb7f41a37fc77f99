"""A process that extends one chain and prints each record's hash once it is acknowledged.

Usage: python -m tests.ledger.writer LOCATION NAME COUNT [TEXT_BYTES]
"""

import os
import sys
import time

from ruleout.errors import Conflict, Unavailable
from ruleout.ledger import open_store
from tests.ledger.stories import SCHEMA, note, step


def labelled(store, text):
    """As an operation writes: lock, read, choose the next label, append."""
    with store.transaction("case"):
        return step(store, text, title=f"E{store.count('case') + 1}")


def swapped(store, text):
    """As a raw client writes: read the head with no lock, and lose if it moves."""
    while True:
        head = store.head("case", "Step")
        links = {"prev": head.record_sha256} if head else {}
        try:
            title = f"E{int(head.title[1:]) + 1 if head else 1}"
            return note(store, text, type="Step", title=title, links=links)
        except Conflict as error:
            assert "already exists" not in error.message


def main(location, name, count, size="0"):
    write = swapped if int(name) % 2 else labelled
    with open_store(location) as store:
        store.ensure_types(SCHEMA["types"] | {f"Type{name}": {}})
        for number in range(int(count)):
            text = f"{name} {number} {os.urandom(int(size) // 2).hex()}"
            try:
                os.write(1, f"{write(store, text).record_sha256}\n".encode())
            except Unavailable as error:
                os.write(1, f"! {error.message}\n".encode())
                time.sleep(0.05)


if __name__ == "__main__":
    main(*sys.argv[1:])
