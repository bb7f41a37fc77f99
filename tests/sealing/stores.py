"""Small stores to seal, bundle and damage, and hashharness stores built from the wire contract."""

import hashlib
import json
import sqlite3
from contextlib import closing

from ruleout.case.schema import TYPES
from ruleout.ledger import Draft, open_store


def fill(store, case="kiln", word="hot"):
    """A report, an event, two pieces of evidence by two writers, and an event that cites both."""
    store.ensure_types(TYPES)

    def add(kind, text, writer=None, **links):
        draft = Draft(kind, case, text, f"{case} {text} {word}", {"n": 1.0}, links)
        return store.append(draft, writer=writer).record_sha256

    report = add("Report", "report")
    event = add("HypothesisEvent", "claim \u2028 caf\u00e9\r\n", prevHyp=report)
    store.ensure_types({"Aside": {}})
    seen = [add("Evidence", f"seen by {who}", who, parentHypEvent=event) for who in ("ci", "ops")]
    add("HypothesisEvent", "decision", prevHyp=event, citedEvidence=seen)
    return store


def filled(**options):
    return fill(open_store(":memory:"), **options)


def unguarded(path, *statements):
    """Edit a store's file as someone with the sqlite3 shell would."""
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type='trigger'").fetchall():
            db.execute(f"DROP TRIGGER {name}")
        for statement in statements:
            db.execute(statement)


def digest(value):
    if not isinstance(value, str):
        value = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(value.encode()).hexdigest()


def version(payload, prev=None, second=0):
    fields = {
        "created_at": f"2025-01-01T00:00:{second:02}+00:00",
        "payload_sha256": digest(payload),
        "prev_schema_sha256": prev and prev["record_sha256"],
    }
    return {**fields, "record_sha256": digest(fields), "payload": payload}


SCHEMA = version({"types": TYPES})


def item(text, second=0, *, links=None, schema=SCHEMA, without=(), **meta):
    """An item as hashharness writes one, made without ruleout's own hashing."""
    meta = {
        "type": "Report",
        "work_package_id": "kiln",
        "title": text,
        "attributes": {},
        "created_at": f"2025-02-01T00:{second // 60:02}:{second % 60:02}+00:00",
        **meta,
    }
    meta = {key: value for key, value in meta.items() if key not in without}
    links = links or {}
    hashes = {"links_sha256": digest(links), "meta_sha256": digest(meta)}
    hashes["text_sha256"] = digest(text)
    made = {**meta, **hashes, "text": text, "links": links, "record_sha256": digest(hashes)}
    if schema:
        bound = {"record_sha256": made["record_sha256"], "schema_sha256": schema["record_sha256"]}
        made |= bound | {"schema_binding_sha256": digest(bound)}
    return made


def write_folder(path, items, versions=(SCHEMA,), heads=(), bare=None):
    for name in ("items", "schemas"):
        (path / name).mkdir(parents=True)
    for each in items:
        (path / "items" / f"{each['text_sha256']}.json").write_text(json.dumps(each, indent=2))
    for each in versions:
        (path / "schemas" / f"{each['record_sha256']}.json").write_text(json.dumps(each, indent=2))
        (path / "schemas" / "HEAD").write_text(each["record_sha256"])
    if heads:
        stored = {f"{h['work_package_id']}\0{h['type']}": h["record_sha256"] for h in heads}
        (path / "heads.json").write_text(json.dumps(stored))
    if bare:
        (path / "schema.json").write_text(json.dumps(bare))
    return path


def open_database(path, items, versions=(SCHEMA,), heads=(), bare=None):
    """The connection stays open, as a running server's does, so the rows lie in the log."""
    db = sqlite3.connect(path, isolation_level=None)
    db.executescript("""PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; BEGIN;
        CREATE TABLE items (text_sha256 TEXT PRIMARY KEY, work_package_id TEXT, payload TEXT);
        CREATE TABLE schema_versions (record_sha256 TEXT PRIMARY KEY, payload TEXT);
        CREATE TABLE schema_head (id INTEGER PRIMARY KEY, record_sha256 TEXT);
        CREATE TABLE schema_kv (id INTEGER PRIMARY KEY, payload TEXT);
        CREATE TABLE heads (work_package_id TEXT, item_type TEXT, record_sha256 TEXT);""")
    for each in items:
        row = each["text_sha256"], each["work_package_id"], json.dumps(each)
        db.execute("INSERT INTO items VALUES (?, ?, ?)", row)
    for each in versions:
        row = each["record_sha256"], json.dumps(each)
        db.execute("INSERT INTO schema_versions VALUES (?, ?)", row)
        db.execute("REPLACE INTO schema_head VALUES (1, ?)", row[:1])
    for each in heads:
        row = each["work_package_id"], each["type"], each["record_sha256"]
        db.execute("INSERT INTO heads VALUES (?, ?, ?)", row)
    if bare:
        db.execute("INSERT INTO schema_kv VALUES (1, ?)", (json.dumps(bare),))
    db.execute("COMMIT")
    return db


def write_database(path, *contents, **more):
    open_database(path, *contents, **more).close()
    return path


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
