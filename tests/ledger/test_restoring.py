import json

import pytest

from ruleout.errors import Conflict, Damage
from ruleout.ledger import hashes
from ruleout.ledger.hashes import canonical, sha256
from ruleout.ledger.items import item_faults
from ruleout.ledger.restoring import restore
from ruleout.ledger.verification import verify_store
from tests.ledger.stories import SCHEMA, items, keyed, note, step
from tests.support import shared


def copy(source, target, **options):
    return restore(target, source.schema_history(), items(source), **options)


def handmade(text, links=None, schema=None, **changes):
    meta = {"type": "Step", "work_package_id": "case", "title": "t"}
    meta |= {"created_at": "2024-01-01T00:00:00+00:00", **changes}
    parts = sha256(text), sha256(canonical(meta)), sha256(canonical(links or {}))
    item = meta | dict(zip(("text_sha256", "meta_sha256", "links_sha256"), parts, strict=True))
    item |= {"text": text, "links": links or {}, "record_sha256": hashes.record_hash(*parts)}
    if schema:
        binding = hashes.binding_hash(item["record_sha256"], schema)
        item |= {"schema_sha256": schema, "schema_binding_sha256": binding}
    return item


def test_hashharness_records_keep_every_field(blank):
    def load(pattern):
        files = shared("data/hashharness/files-store").glob(pattern)
        return sorted((json.loads(f.read_text()) for f in files), key=lambda v: v["created_at"])

    versions, given = load("schemas/*.json"), load("items/*.json")
    assert restore(blank, versions, iter(given)) == 25
    assert (items(blank), blank.schema_history(), verify_store(blank)) == (given, versions, [])


def test_a_repeat_adds_only_what_is_new(blank, source):
    first = step(source, "1", attributes=keyed("k"))
    reports = []
    writers = {first.record_sha256: "ci"}
    assert copy(source, blank, writers=writers, progress=lambda *r: reports.append(r)) == 1
    assert (copy(source, blank), reports) == (0, [("records", 1, 1)])
    source.ensure_types({"New": {}})
    second = step(source, "2")
    assert copy(source, blank) == 1
    assert blank.schema_history() == source.schema_history()
    assert [record.writer for record in blank.keyed("k")] == ["ci"]
    third = step(blank, "3")
    assert copy(source, blank, heads={("case", "Step"): second.record_sha256}) == 0
    assert (blank.head("case", "Step"), verify_store(blank)) == (third, [])


def test_a_foreign_schema_chain_stays_beside_the_stores_own(store, source):
    own = store.schema_history()
    source.ensure_types({"Theirs": {}})
    theirs = note(source, "theirs", type="Theirs")
    assert copy(source, store) == 1
    assert store.schema_history() == own
    assert store.schema_history(theirs.schema_sha256) == source.schema_history()
    assert (store.head("case", "Theirs").text, verify_store(store)) == ("theirs", [])


def test_a_diverged_package_is_a_conflict(blank, source):
    step(source, "1")
    copy(source, blank)
    step(blank, "ours")
    note(source, "unrelated", work_package_id="other")
    step(source, "theirs")
    with pytest.raises(Conflict, match="case has diverged"):
        copy(source, blank)
    assert blank.packages() == ["case"]


def test_anything_wrong_restores_nothing(blank, source):
    step(source, "1")
    source.ensure_types({"New": {}})
    step(source, "2")
    (old, new), (one, two) = source.schema_history(), items(source)
    for versions, given, heads, words in [
        ([old, new], [one, two | {"text": "edited"}], None, "text_sha256 does not match"),
        ([old, new], [one, two | {"text": None}], None, "no redaction"),
        ([old, new], [one, {"text": "x"}], None, "lacks type"),
        ([old, new], [one, 5], None, "must be an object"),
        ([old, new], [two], None, "target not found"),
        ([old], [one, two], None, "missing version"),
        ([new], [], None, "which is missing"),
        ([old, new | {"payload": SCHEMA}], [], None, "payload_sha256"),
        ([old, None], [], None, "unreadable"),
        ([old], [one], {("case", "Step"): two["record_sha256"]}, "Head record not found"),
    ]:
        with pytest.raises(Damage, match=words):
            restore(blank, versions, given, heads)
    assert (blank.count(), blank.schema_history(), verify_store(blank)) == (0, [], [])


def test_the_given_head_says_which_branch_counts(store):
    schema = store.schema_history()[0]["record_sha256"]
    root = handmade("root", schema=schema, attributes={})
    links = {"prev": root["record_sha256"]}
    kept, lost = (handmade(text, links, schema, attributes={}) for text in ("kept", "lost"))
    restore(store, [], [root, kept, lost], {("case", "Step"): kept["record_sha256"]})
    assert step(store, "next").links == {"prev": kept["record_sha256"]}
    assert verify_store(store) == []


def test_legacy_items_verify_and_can_travel_on(store, source):
    bare = handmade("no attributes") | {"stored_at": "x", "created_at": "2024-01-01T00:00:00Z"}
    odd = handmade("odd", title=[1], work_package_id=7, attributes={"n": float("nan")})
    oldest = handmade("linked by text", {"prev": bare["text_sha256"]}, attributes={})
    assert restore(store, [], [bare, odd, oldest]) == 3
    assert [(r.title, r.item()["title"]) for r in store.records("7")] == [("[1]", [1])]
    assert store.first("case").attributes == {}
    assert restore(source, [], items(store)) == 3
    assert verify_store(store) == verify_store(source) == []


def test_a_redaction_travels(blank, source):
    early = step(source, "copied, then redacted")
    copy(source, blank)
    source.redact(early, "why", "R1")
    source.redact(step(source, "redacted, then copied"), "why", "R2")
    assert copy(source, blank) == 3
    assert (items(blank), verify_store(blank)) == (items(source), [])
    assert blank.first("case").text is None


def test_an_edit_of_any_field_is_a_fault(source):
    item = step(source, "1").item()
    assert item_faults(item) == []
    for key in item:
        for value in ("0" * 64, 5, ["\ud800"], {"a": 1}):
            assert item_faults(item | {key: value}), (key, value)
