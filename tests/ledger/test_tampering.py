"""Each way to change a store behind its back is detected, and named."""

import random
from contextlib import suppress

import pytest

from ruleout.errors import Damage, RuleoutError
from ruleout.ledger import open_store
from ruleout.ledger.records import Row
from ruleout.ledger.search import search
from ruleout.ledger.verification import check_chain, check_package, verify_package, verify_store
from tests.ledger.stories import SCHEMA, keyed, note, raw_sql, step


def fill(store):
    """Positions 1 to 3 are a chain, 4 a leaf, 5 the case's last record, and 6 another package."""
    records = [step(store, f"step {n}", writer="ci") for n in (1, 2, 3)]
    store.ensure_types({"New": {}})
    records.append(note(store, "leaf", links={"about": [records[0].record_sha256]}))
    records.append(note(store, "last", attributes=keyed("k")))
    records.append(note(store, "alone", work_package_id="other"))
    assert verify_store(store) == []
    return records


def edit(column, value, position=2):
    return f"UPDATE records SET {column} = {value} WHERE position = {position};"


def delete(position):
    return f"DELETE FROM records WHERE position = {position};"


def of(column, position):
    return f"(SELECT {column} FROM records WHERE position = {position})"


SWAP = edit("position", 9, 4) + edit("position", 4, 5) + edit("position", 5, 9)
STRIP = edit("binding_sha256", "NULL") + edit("schema_sha256", "NULL")
REBIND = edit("schema_sha256", of("schema_sha256", 4))
FIRST_SCHEMA = of("schema_sha256", 1)
# The script, the position of the record to be named (or the name), and the words to be used.
IN_PACKAGE = {
    "text": (edit("text", "'x'"), 2, "text_sha256 does not match"),
    "text gone": (edit("text", "NULL"), 2, "no redaction"),
    "meta": (edit("meta", of("meta", 3)), 2, "meta_sha256 does not match"),
    "links": (edit("links", "'{}'"), 2, "links_sha256 does not match"),
    "writer": (edit("writer", "'someone'"), 2, "writer"),
    "writer gone": (edit("writer", "NULL"), 2, "writer"),
    "writer blank": (edit("writer", "''", 4), 4, "writer"),
    "type": (edit("type", "'Note'", 1), 1, "filed under another"),
    "moved in": (edit("package", "'case'", 6), 6, "filed under another"),
    "first deleted": (delete(1), 2, "record 1 is missing"),
    "middle deleted": (delete(2), 3, "record 2 is missing"),
    "leaf deleted": (delete(4), 5, "record 4 is missing"),
    "last deleted": (delete(5), 4, "record 5 is missing from the end"),
    "head deleted": (delete(3), 3, "Head record not found"),
    "all deleted": ("DELETE FROM records WHERE package = 'case'", "case", "whole package"),
    "reordered": (SWAP, 4, "out of order"),
    "reordered across packages": (edit("position", 9, 5), 5, "place in the order"),
    "binding stripped": (STRIP, 2, "binding was stripped"),
    "rebound": (REBIND, 2, "schema_binding_sha256 does not match"),
    "key dropped": ("DELETE FROM keys", 5, "missing from the index"),
    "heads": ("UPDATE packages SET heads = '{}'", "case", "heads of case were edited"),
    "size": (delete(5) + "UPDATE packages SET size = 4", "case", "size or heads"),
    "end deleted": ("DELETE FROM packages WHERE name = 'case'", None, "size and heads"),
    "schema edited": ("""UPDATE schemas SET payload = '{"types":{}}'""", 1, "payload_sha256"),
    "schema redated": ("UPDATE schemas SET created_at = 'x'", 1, "version record_sha256"),
    "schema deleted": ("DELETE FROM schemas WHERE prev_sha256 IS NULL", 1, "missing version"),
    "schema rolled back": (f"UPDATE ledger SET hash = {FIRST_SCHEMA}", 4, "not in the canonical"),
}
IN_STORE = {
    "package and its end deleted": (
        delete(6) + "DELETE FROM packages WHERE name = 'other'",
        "store",
        "whole package was deleted",
    ),
    "key added": ("INSERT INTO keys SELECT key, 1 FROM keys", 1, "a key that it lacks"),
    "moved out": (edit("package", "'nowhere'", 6), 6, "has lost its size"),
}


@pytest.mark.parametrize("name", IN_PACKAGE | IN_STORE)
def test_a_tamper_is_named(store, location, name):
    script, culprit, words = (IN_PACKAGE | IN_STORE)[name]
    records = fill(store)
    raw_sql(location, script)
    named = records[culprit - 1].record_sha256 if isinstance(culprit, int) else culprit
    passes = [verify_store(store)]
    if name in IN_PACKAGE:
        passes.append(verify_package(store, "case"))
        assert not all(check["ok"] for check in check_package(store, "case"))
    for faults in passes:
        assert any(words in f.message and named in (f.record, None) for f in faults), faults


def test_an_edit_is_laid_on_one_record_only(store, location):
    records = fill(store)
    raw_sql(location, edit("text", "'x'") + edit("writer", "'x'"))
    assert {fault.record for fault in verify_store(store)} == {records[1].record_sha256}
    assert [check_chain(store, r.text_sha256)[0]["ok"] for r in records] == [
        True,
        False,
        True,
        True,
        True,
        True,
    ]
    assert check_chain(store, records[2].text_sha256)[0]["referenced_hashes"] == [
        records[1].record_sha256
    ]


def test_writing_on_does_not_cover_damage(store, location):
    fill(store)
    raw_sql(location, delete(5))
    note(store, "later")
    assert any("record 5 is missing" in fault.message for fault in verify_package(store, "case"))
    for script in ("UPDATE packages SET size = 9", "DELETE FROM packages"):
        raw_sql(location, script)
        with pytest.raises(Damage):
            note(store, "later still")


def test_a_mangled_value_is_damage_and_never_a_crash(tmp_path):
    """SQLite lets any column hold any type."""
    original = tmp_path / "original.db"
    with open_store(str(original)) as store:
        store.set_schema(SCHEMA, None)
        records = fill(store)
    junk = ["7", "1.5", "x'ff00'", "''", "'[]'", "'{}'", "'null'", f"'{'[' * 5000}'"]
    junk.append("""'{"title":"\\ud800","attributes":{"ruleout":{"keys":["\\ud800"]}}}'""")
    columns = [("records", name, "position = 2") for name in Row._fields[1:]]
    for name in ("name", "size", "entry_sha256", "heads", "state_sha256"):
        columns.append(("packages", name, "name = 'case'"))
    for name in ("record_sha256", "prev_sha256", "payload_sha256", "imported", "payload"):
        columns.append(("schemas", name, "prev_sha256 IS NOT NULL"))
    columns += [("ledger", name, "name = 'schemas'") for name in ("hash", "number")]
    columns += [("keys", name, "key = (SELECT min(key) FROM keys)") for name in ("key", "position")]
    raw_sql(str(original), "")
    for table, column, where in columns:
        for value in junk:
            copy = tmp_path / "copy.db"
            copy.write_bytes(original.read_bytes())
            with open_store(str(copy)) as store:
                store.db.run("PRAGMA synchronous = OFF")
                store.db.run(f"UPDATE {table} SET {column} = {value} WHERE {where}")
                assert verify_store(store), (table, column, value)
                use(store, records, Damage)


def test_a_corrupt_file_is_reported_and_never_a_crash(tmp_path):
    original = tmp_path / "original.db"
    with open_store(str(original)) as store:
        store.set_schema(SCHEMA, None)
        records = fill(store)
    chance, content, noticed = random.Random(1), original.read_bytes(), 0
    used = [at for at, byte in enumerate(content) if byte]
    for number in range(150):
        mangled = bytearray(content)
        for at in chance.sample(used, 3):
            mangled[at] = chance.randrange(256)
        copy = tmp_path / f"{number}.db"
        copy.write_bytes(mangled)
        try:
            with open_store(str(copy)) as store:
                if verify_store(store):
                    noticed += 1
                else:
                    assert list(store.scan()) == records
                use(store, records, RuleoutError)
        except RuleoutError:
            noticed += 1
    assert noticed > 100


def use(store, records, allowed):
    for call in (
        lambda: store.records("case"),
        lambda: list(store.scan()),
        lambda: search(store, "step", field="all"),
        lambda: store.keyed("k"),
        lambda: store.tips("Step"),
        lambda: store.schema_history(),
        lambda: check_package(store, "case"),
        lambda: [check_chain(store, record.text_sha256)[0] for record in records],
        lambda: step(store, "more"),
    ):
        with suppress(allowed):
            call()
