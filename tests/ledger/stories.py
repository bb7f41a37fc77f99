"""A schema, and short ways to write records under it."""

import sqlite3
from contextlib import closing

from ruleout.ledger import Draft

PREV = {"kind": "single", "target_types": ["Step"], "chain_predecessor": True}
SCHEMA = {
    "types": {
        "Note": {"links": {"about": {"kind": "many", "target_types": ["Step", "Note"]}}},
        "Step": {"links": {"prev": PREV}},
        "Signoff": {
            "links": {"of": {"kind": "single", "target_types": ["Step"], "required": True}}
        },
    }
}


def draft(text, **changes):
    return Draft("Note", "case", "a title", text, {}, {})._replace(**changes)


def note(store, text, writer=None, **changes):
    return store.append(draft(text, **changes), writer=writer)


def step(store, text, package="case", **changes):
    with store.transaction(package):
        head = store.head(package, "Step")
        links = {"prev": head.record_sha256} if head else {}
        return note(store, text, type="Step", work_package_id=package, links=links, **changes)


def keyed(*keys):
    return {"ruleout": {"v": 1, "keys": list(keys)}}


def items(store):
    return [record.item() for record in store.scan()]


def raw_sql(location, script, *, triggers=False):
    """Change a store behind its back, as its administrator could."""
    if "://" in location:
        import psycopg

        with psycopg.connect(location, autocommit=True) as connection:
            role = "origin" if triggers else "replica"
            connection.execute(f"SET search_path = ruleout; SET session_replication_role = {role}")
            connection.execute(script)
        return
    with closing(sqlite3.connect(location)) as connection:
        found = connection.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'")
        drops = "".join(f"DROP TRIGGER {name};" for (name,) in found.fetchall() if not triggers)
        connection.executescript(drops + script)
