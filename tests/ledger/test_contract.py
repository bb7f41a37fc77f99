"""What a store promises. Every test runs on SQLite and on PostgreSQL."""

import hashlib
import json

import pytest

from ruleout import limits
from ruleout.errors import BadInput, Conflict, NotFound, Unavailable
from ruleout.ledger import open_store
from ruleout.ledger.hashes import canonical
from ruleout.ledger.search import search
from ruleout.ledger.verification import verify_store
from tests.ledger.stories import PREV, SCHEMA, keyed, note, raw_sql, step

ABSENT = "0" * 64


def digest(value):
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(text.encode()).hexdigest()


def nested(depth):
    value = {}
    for _ in range(depth - 1):
        value = {"a": value}
    return value


def test_canonical_json_is_pythons():
    value = {"\U0001f525": [1, 1.0, 1e22, -0.0], "\uff5e": '/\x7f\u2028\n\x01"'}
    expected = '{"\uff5e":"/\x7f\u2028\\n\\u0001\\"","\U0001f525":[1,1.0,1e+22,-0.0]}'
    assert canonical(value) == expected


def test_an_item_follows_the_hash_formulas(store):
    targets = sorted((step(store, text).record_sha256 for text in "ab"), reverse=True)
    item = note(store, "café", attributes={"n": 1.0}, links={"about": targets}).item()
    meta = {k: item[k] for k in ("attributes", "created_at", "title", "type", "work_package_id")}
    listed = hashlib.sha256("\n".join(sorted(targets)).encode()).hexdigest()
    assert len(item) == 13
    assert item["links"] == {"about": targets, "aboutHash": listed}
    assert item["text_sha256"] == hashlib.sha256("café".encode()).hexdigest()
    assert (item["meta_sha256"], item["links_sha256"]) == (digest(meta), digest(item["links"]))
    parts = {k: item[k] for k in ("links_sha256", "meta_sha256", "text_sha256")}
    assert item["record_sha256"] == digest(parts)
    assert item["schema_sha256"] == store.schema_history()[-1]["record_sha256"]
    bound = {k: item[k] for k in ("record_sha256", "schema_sha256")}
    assert item["schema_binding_sha256"] == digest(bound)


def test_any_string_reads_back_in_another_connection(store, location):
    for odd in ("", "a\0b", "'; DROP TABLE records; -- ? %s %b", "\\x00\r\n", "007", "🔥\uffff"):
        fields = {"title": odd, "work_package_id": odd, "attributes": {odd: [odd, 10**40]}}
        written = note(store, odd, writer=odd, **fields)
        with open_store(location) as other:
            assert other.records(odd) == [written]
            assert (other.by_text(written.text_sha256).text, written.writer) == (odd, odd)
    assert verify_store(store) == []


def test_reading_a_package(store):
    first, _ = step(store, "1"), note(store, "elsewhere", work_package_id="Case_2")
    second, third = step(store, "2"), note(store, "3")
    assert store.records("case") == [first, second, third]
    assert store.records("case", after=first.position) == [second, third]
    assert (store.first("case"), store.last("case")) == (first, third)
    assert store.last("case", "Step") == second
    assert (store.count("case"), store.count("none"), store.count()) == (3, 0, 4)
    assert [record.text for record in store.scan(first.position)] == ["elsewhere", "2", "3"]
    assert store.packages() == ["Case_2", "case"]
    assert (store.packages("C"), store.packages("%")) == (["Case_2"], [])
    assert store.by_record(second.record_sha256) == second
    assert store.by_record(second.text_sha256) is store.by_text("nonsense") is None
    assert store.by_prefix(third.text_sha256[:9].upper()) == [third]
    assert store.by_prefix(third.record_sha256[:8]) == [third]
    assert store.by_prefix("xyz") == store.by_prefix("") == []


def test_keys_are_found_within_a_package_or_across_the_store(store):
    one = note(store, "1", attributes=keyed("k", "k", "x" * 9000))
    two = note(store, "2", attributes=keyed("k"), work_package_id="other")
    three = note(store, "3", attributes=keyed("k", 7))
    assert store.keyed("k") == [one, two, three]
    assert store.keyed("k", work_package_id="case") == [one, three]
    assert store.keyed("k", after=one.position, limit=1) == [two]
    assert store.keyed("k", newest_first=True, limit=2) == [three, two]
    assert (store.keyed("x" * 9000), store.keyed("absent")) == ([one], [])


def test_refusals_say_why_and_write_nothing(store):
    old, head, other = step(store, "old"), step(store, "head"), note(store, "taken")
    loop = {}
    loop["a"] = loop["b"] = loop
    big = limits.RECORD_TEXT_BYTES
    signoff = {"type": "Signoff"}
    for changes, kind, fragment in [
        ({"type": "Nope", "links": 1}, BadInput, "is not defined in schema"),
        ({"links": [], "attributes": 1}, BadInput, "links must be an object"),
        ({"links": {"about": [], "aboutHash": ABSENT}}, BadInput, "Unknown link fields"),
        (signoff, BadInput, "Missing required link"),
        (signoff | {"links": {"of": None}}, BadInput, "must be a sha256 string"),
        ({"links": {"about": ABSENT}}, BadInput, "must be a list of sha256 strings"),
        ({"links": {"about": ["A" * 64]}}, BadInput, "invalid sha256"),
        ({"links": {"about": [old.text_sha256]}}, NotFound, "target not found"),
        (signoff | {"links": {"of": other.record_sha256}}, BadInput, r"\[Step\] but got Note"),
        ({"attributes": [], "text": "taken"}, BadInput, "attributes must be an object"),
        ({"type": "Step", "text": "taken"}, Conflict, "already exists.*cannot be updated"),
        ({"type": "Step"}, Conflict, f"must equal current head {head.record_sha256}"),
        (
            {"type": "Step", "links": {"prev": old.record_sha256}},
            Conflict,
            f"head moved.*{head.record_sha256}",
        ),
        (
            {"type": "Step", "work_package_id": "new", "links": {"prev": old.record_sha256}},
            Conflict,
            "must be omitted for the first item",
        ),
        ({"attributes": {"a": [float("nan")]}}, BadInput, "not JSON"),
        ({"attributes": {"a": b""}}, BadInput, "not JSON"),
        ({"attributes": {"a": 10**5000}}, BadInput, "not JSON"),
        ({"attributes": {"\ud800": 1}}, BadInput, "surrogate"),
        ({"attributes": nested(101)}, BadInput, "limit of 100 levels"),
        ({"attributes": loop}, BadInput, "not JSON"),
        ({"title": 5}, BadInput, "title must be a string"),
        ({"work_package_id": None}, BadInput, "work_package_id must be a string"),
        ({"work_package_id": "é" * 501}, BadInput, "limit of 1,000 bytes"),
        ({"text": "\ud800"}, BadInput, "surrogate"),
        ({"text": "é" * (big // 2 + 1)}, BadInput, "limit of 8,388,608 bytes"),
    ]:
        with pytest.raises(kind, match=fragment):
            note(store, **{"text": "fresh"} | changes)
    assert (store.count(), store.packages(), verify_store(store)) == (3, ["case"], [])
    assert note(store, "deepest", attributes=nested(100)).attributes == nested(100)
    with pytest.raises(BadInput, match="surrogate"):
        store.records("\ud800")


def test_schema_versions_form_a_chain(blank):
    assert (blank.schema(), blank.schema_history()) == ({"types": {}}, [])
    with pytest.raises(BadInput, match="No schema set"):
        note(blank, "early")
    first = blank.set_schema(SCHEMA | {"extra": 1}, None)
    with pytest.raises(Conflict, match=f"expected_prev=None, current={first['record_sha256']}"):
        blank.set_schema(SCHEMA, None)
    second = blank.set_schema(SCHEMA, first["record_sha256"])
    assert blank.schema_history() == [first, second]
    assert blank.schema_version(first["record_sha256"])["payload"]["extra"] == 1
    assert blank.schema_version(ABSENT) is None
    hashed = {k: second[k] for k in ("created_at", "payload_sha256", "prev_schema_sha256")}
    assert (second["record_sha256"], second["payload_sha256"]) == (digest(hashed), digest(SCHEMA))
    for links, fragment in [
        ([], "must be an object"),
        ({"a": 1}, "must be an object"),
        ({"a": PREV | {"kind": "few"}}, "unsupported kind"),
        ({"a": PREV | {"target_types": [""]}}, "non-empty target_types"),
        ({"a": PREV | {"kind": "many"}}, "only kind=single"),
        ({"a": PREV, "b": PREV}, "at most one"),
    ]:
        with pytest.raises(BadInput, match=fragment):
            blank.set_schema({"types": {"T": {"links": links}}}, second["record_sha256"])
    with pytest.raises(BadInput, match="'types' mapping"):
        blank.set_schema({}, second["record_sha256"])


def test_ensure_types_adds_only_what_is_missing(store):
    store.ensure_types({"Step": {"links": {"prev": PREV}}, "Note": {}})
    assert len(store.schema_history()) == 1
    rule = {"kind": "many", "target_types": ["New"]}
    for _ in range(2):
        store.ensure_types({"New": {}, "Note": {"links": {"see": rule, "about": rule}}})
    types = store.schema()["types"]
    assert len(store.schema_history()) == 2
    assert types.keys() == {"New", "Note", "Signoff", "Step"}
    assert types["Note"]["links"]["about"]["target_types"] == ["Step", "Note", "New"]
    assert types["Note"]["links"]["see"] == rule


def test_a_head_is_derived_when_a_type_becomes_a_chain(blank):
    loose = {"types": {"Step": {"links": {"prev": PREV | {"chain_predecessor": False}}}}}
    version = blank.set_schema(loose, None)
    step(blank, "1")
    tip = step(blank, "2")
    for text in "ab":
        note(blank, text, type="Step", work_package_id="forked")
    blank.set_schema(SCHEMA, version["record_sha256"])
    assert blank.tips("Step") == {"case": tip}
    with pytest.raises(Conflict, match="unreferenced tips"):
        blank.head("forked", "Step")
    with pytest.raises(Conflict, match="must equal current head"):
        note(blank, "3", type="Step")
    newest = step(blank, "3")
    assert (blank.heads("case"), verify_store(blank)) == ({"Step": newest.record_sha256}, [])


def test_tips_of_any_type(store):
    note(store, "1")
    last, other = note(store, "2"), step(store, "3", "other")
    assert store.tips("Note") == {"case": last}
    assert store.tips("Step", ["absent", "other", "case", "other"]) == {"other": other}
    assert store.head("case", "Step") is store.head("case", "Nope") is None


def test_a_transaction_is_all_or_nothing(store, location):
    with open_store(location) as other:
        with pytest.raises(KeyError), store.transaction("case"):
            step(store, "lost")
            assert (store.count("case"), other.count("case")) == (1, 0)
            raise KeyError
        assert store.packages() == []
        with store.transaction("case"):
            step(store, "kept")
            with pytest.raises(KeyError), store.transaction("inner"):
                step(store, "undone", "inner")
                raise KeyError
            step(store, "also kept")
        assert [record.text for record in other.scan()] == ["kept", "also kept"]
        assert verify_store(other) == []


def test_a_refused_write_does_not_spoil_its_batch(store, location):
    with store.transaction():
        note(store, "1")
        with pytest.raises(Conflict):
            note(store, "1", work_package_id="other")
        note(store, "2")
    with open_store(location) as other:
        assert [record.text for record in other.scan()] == ["1", "2"]


def test_a_second_connection_never_reads_stale(store, location):
    with open_store(location) as other:
        for number in range(4):
            written = step((store, other)[number % 2], str(number))
            assert store.head("case", "Step") == other.head("case", "Step") == written
        other.ensure_types({"New": {}})
        assert note(store, "new", type="New").type == "New"


def test_a_snapshot_stands_still(store, location):
    with open_store(location) as other, store.snapshot():
        assert store.count() == 0
        note(other, "meanwhile")
        assert store.count() == 0
    assert store.count() == 1


def test_a_held_lock_is_reported(store, location, monkeypatch):
    monkeypatch.setattr("ruleout.ledger.database.LOCK_SECONDS", 0.05)
    with open_store(location) as other:
        with store.transaction("case"):
            with pytest.raises(Unavailable, match="locked by another process"):
                note(other, "waits")
            assert other.records("case") == []
        assert note(other, "waits").text == "waits"


def test_the_database_itself_refuses_changes(store, location):
    secret = note(store, "1", attributes=keyed("k"))
    note(store, "2")
    store.redact(secret, "why", "R1")
    for statement in (
        "UPDATE records SET text = 'x'",
        "UPDATE records SET text = NULL WHERE position = 2",
        "UPDATE records SET text = NULL, writer = 'x' WHERE position = 1",
        "UPDATE packages SET size = 0",
        "UPDATE keys SET position = 9",
        "UPDATE schemas SET imported = 1",
        *(f"DELETE FROM {table}" for table in ("records", "packages", "keys", "schemas")),
    ):
        with pytest.raises(Exception, match="append-only"):
            raw_sql(location, statement, triggers=True)
    assert verify_store(store) == []


def test_a_newer_format_is_refused_by_name(store, location):
    raw_sql(location, "UPDATE ledger SET number = 2 WHERE name = 'format'")
    with pytest.raises(Unavailable, match=r"has format 2.*up to format 1"):
        open_store(location)


def test_redaction_keeps_the_hashes(store):
    secret, after = step(store, "hunter2"), step(store, "after")
    notice = store.redact(secret, "a password", "R1", writer="ci")
    assert notice.attributes["ruleout"] == {
        "v": 3,
        "event": "redacted",
        "label": "R1",
        "target": secret.record_sha256,
    }
    assert notice.text.endswith("a password")
    assert store.records("case") == [secret._replace(text=None), after, notice]
    assert store.redact(secret, "again", "R2") == notice
    assert (search(store, "hunter2"), verify_store(store)) == ([], [])


def test_a_redaction_rolls_back_with_its_transaction(store):
    secret = note(store, "hunter2")
    with pytest.raises(KeyError), store.transaction("case"):
        store.redact(secret, "why", "R1")
        raise KeyError
    assert store.records("case") == [secret]
