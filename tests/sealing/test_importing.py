"""Import from hashharness's two kinds of store, from a ruleout store and from a bundle."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from ruleout.case.schema import TYPES
from ruleout.errors import BadInput, Conflict, Damage, Refused
from ruleout.features.archive.export import export
from ruleout.features.archive.import_ import import_
from ruleout.features.archive.verify import verify
from ruleout.ledger import Draft, open_store, tokens
from ruleout.project import Project, store
from tests.sealing.stores import (
    SCHEMA,
    digest,
    files_in,
    fill,
    item,
    open_database,
    unguarded,
    version,
    write_database,
    write_folder,
)
from tests.support import ruleout, shared


@pytest.fixture
def project():
    with Project() as opened:
        yield opened


@pytest.fixture(params=[write_folder, write_database], ids=["folder", "sqlite"])
def take(request, project, tmp_path_factory):
    """Imports a hashharness store with the given contents."""

    def imported(*contents, **more):
        source = request.param(tmp_path_factory.mktemp("a source") / "data", *contents, **more)
        return import_(project, str(source))

    return imported


def texts(project, case="kiln"):
    assert verify(project).faults == []
    return [record.text for record in store(project).records(case)]


def after(earlier, text, second, **more):
    return item(text, second, links={"prevReport": earlier["record_sha256"]}, **more)


@pytest.mark.parametrize("name", ["sqlite-store.db", "files-store"])
def test_the_sample_stores_import_with_every_item_unchanged(name, project, scratch):
    sample = shared(f"data/hashharness/{name}")
    if sample.is_dir():
        items = [json.loads(path.read_text()) for path in sample.glob("items/*.json")]
    else:
        with closing(sqlite3.connect(shutil.copyfile(sample, scratch / "copy"))) as db:
            items = [json.loads(text) for (text,) in db.execute("SELECT payload FROM items")]
    assert ruleout("import", sample).stdout.startswith("Imported 25 records")
    assert ruleout("verify").stdout.startswith("Verified 25 records")
    assert [store(project).by_text(each["text_sha256"]).item() for each in items] == items
    assert len(store(project).schema_history()) == 2
    assert import_(project, str(sample))[:3] == ("hashharness", 0, 25)


def test_rows_that_lie_only_in_the_log_are_read_and_the_source_is_untouched(project, scratch):
    for name in ("live", "killed"):
        (scratch / name).mkdir()
    with closing(open_database(scratch / "live/hh.db", [item("in the log")])):
        for name in ("hh.db", "hh.db-wal"):
            shutil.copyfile(scratch / "live" / name, scratch / "killed" / name)
    before = files_in(scratch / "killed")
    assert b"in the log" not in before[scratch / "killed/hh.db"]
    (scratch / "link.db").symlink_to("killed/hh.db")
    assert import_(project, "link.db").added == 1
    assert texts(project) == ["in the log"]
    assert files_in(scratch / "killed") == before


def test_links_order_records_before_time_does(take, project):
    first = item("first", 30)
    offset = item("third", type="Evidence", created_at="2025-01-31T23:00:40-01:00")
    take([after(first, "second", 10), offset, item("last", 50, type="Evidence"), first])
    assert texts(project) == ["first", "second", "third", "last"]


def test_a_deep_chain_written_by_a_clock_that_ran_backwards(project, scratch):
    chain = [item("0", 3000)]
    for number in range(1, 1500):
        chain.append(after(chain[-1], str(number), 3000 - number))
    stages = []
    project._progress = lambda *stage: stages.append(stage)
    import_(project, str(write_database(scratch / "hh.db", chain)))
    assert {("reading", 1500, 0), ("importing", 1000, 1500)} <= set(stages)
    assert texts(project) == [each["text"] for each in chain]


def test_a_type_with_no_chain_has_the_tip_that_hashharness_gave(take, project, scratch):
    """That is the greatest (created_at, text_sha256), even where the clock stepped back."""
    about = {"kind": "single", "target_types": ["Note"]}
    schema = version({"types": {"Note": {"links": {"about": about}}}})

    def note(text, second, package, **more):
        return item(text, second, type="Note", work_package_id=package, schema=schema, **more)

    latest = note("latest", 30, "kiln")
    reply = note("stamped earlier", 10, "kiln", links={"about": latest["record_sha256"]})
    tied = [note(text, 5, "lift") for text in "abcd"]
    # The source's head is from a time when Note was a chain.
    take([latest, reply, note("between", 20, "kiln"), *tied], [schema], heads=[reply])
    wanted = {"kiln": "latest", "lift": max("abcd", key=digest)}

    def tips(ledger):
        return {name: tip.text for name, tip in ledger.tips("Note").items()}

    assert texts(project) == ["latest", "stamped earlier", "between"]
    assert tips(store(project)) == wanted
    with Project(store=scratch / "moved.db") as moved:
        import_(moved, ".ruleout/ledger.db")
        assert tips(store(moved)) == wanted
        store(project).append(Draft("Note", "kiln", "", "written since", {}, {}))
        import_(moved, ".ruleout/ledger.db")
        assert tips(store(project)) == tips(store(moved)) == wanted | {"kiln": "written since"}
        assert verify(project).ok and verify(moved).ok


def test_the_stored_head_decides_a_fork(take, project):
    first = item("first")
    kept = after(first, "kept", 1)
    take([first, kept, after(first, "never acknowledged", 2)], heads=[kept])
    assert len(texts(project)) == 3
    assert store(project).head("kiln", "Report").text == "kept"
    export(Project(case="kiln"), "kiln.jsonl")
    with Project(store="other.db") as other:
        import_(other, "kiln.jsonl")
        assert store(other).head("kiln", "Report").text == "kept"


def test_legacy_and_untyped_items_keep_their_hashes_through_a_bundle(take, project):
    oldest = item("no attributes, no schema", schema=None, without=["attributes"])
    items = [
        oldest | {"stored_at": "yesterday"},
        item("links by text", 1, schema=None, links={"prevReport": oldest["text_sha256"]}),
        item("numbers", 2, type="Evidence", attributes={"a": 1, "b": 1.0, "c": float("nan")}),
        item("odd title", 3, type="Evidence", title=["a", 1]),
        item("zulu", 4, type="Evidence") | {"created_at": "2025-02-01T00:00:04Z"},
    ]
    take([*items, item("odd package", 5, work_package_id=7)])
    assert texts(project, "7") == ["odd package"]
    export(Project(case="kiln"), "kiln.jsonl")
    with Project(store="other.db") as other:
        import_(other, "kiln.jsonl")
        assert texts(other) == [each["text"] for each in items]
        hashes = [record.record_sha256 for record in store(other).scan()]
    assert hashes == [each["record_sha256"] for each in items]


def test_a_schema_from_before_versions_becomes_the_first_one(take, project):
    for _ in range(2):
        take([item("old", schema=None)], versions=[], bare={"types": TYPES})
    assert [each["payload"] for each in store(project).schema_history()] == [{"types": TYPES}]
    assert texts(project) == ["old"]


def test_versions_off_the_chain_come_only_where_a_record_names_them(take, project):
    used, unused, head = (version({"types": TYPES}, SCHEMA, second) for second in (1, 2, 3))
    result = take([item("raced", schema=used)], versions=[SCHEMA, used, unused, head])
    assert result.notes == ("Records name 1 schema version outside the source's history.",)
    assert store(project).schema_history() == [SCHEMA, head]
    assert store(project).schema_version(unused["record_sha256"]) is None
    assert texts(project) == ["raced"]


GOOD = item("good")
REFUSED = {
    "edited": ([item("x", 1) | {"text": "y"}], {}, Damage, "text_sha256 does not match"),
    "no time": ([item("x", created_at="noon")], {}, Damage, "created_at must"),
    "lost target": ([after(item("lost"), "x", 1)], {}, Damage, "target not found"),
    "lost head": ([], {"heads": [item("lost", work_package_id="z")]}, Damage, "Head record"),
    "lost schema": ([], {"versions": [version({"types": {}}, SCHEMA)]}, Damage, "chain breaks"),
    "no text": ([item("x", 1) | {"text": None}], {}, Damage, "no redaction"),
    "surrogate": ([item("x", 1) | {"title": "\ud800"}], {}, Damage, "surrogate"),
    "claims capture": ([item("x", attributes={"ruleout": {}})], {}, Refused, "any client"),
}


@pytest.mark.parametrize(("items", "more", "error", "message"), REFUSED.values(), ids=REFUSED)
def test_one_bad_record_keeps_all_of_them_out(take, project, items, more, error, message):
    with pytest.raises(error, match=message):
        take([GOOD, *items], **more)
    assert store(project, create=True).count() == 0
    assert store(project).schema_history() == []


def test_leftovers_are_skipped_but_a_torn_record_is_named(project, scratch):
    folder = write_folder(scratch / "data", [GOOD])
    for name in ("items/.x.json.tmp", "items/x.lock", "heads.json.lock"):
        (folder / name).write_text("{")
    assert import_(project, "data").added == 1
    (folder / f"items/{digest('torn')}.json").write_text("")
    with pytest.raises(Damage, match=f"items/{digest('torn')}.json is damaged"):
        import_(project, "data")


def test_a_second_import_adds_what_is_new_unless_both_sides_grew(take, project):
    second = after(GOOD, "second", 1)
    take([GOOD])
    assert take([GOOD, second])[1:3] == (1, 1)
    store(project).append(Draft("Evidence", "kiln", "", "local", {}, {}))
    with pytest.raises(Conflict, match="diverged"):
        take([GOOD, second, after(second, "third", 2)])
    assert texts(project) == ["good", "second", "local"]


def test_a_ruleout_store_moves_whole(project, scratch):
    with open_store(str(scratch / "old/ledger.db")) as source:
        fill(fill(source), "lift").redact(source.records("kiln")[2], "a secret", "N1")
        tokens.add(source, "ci", "digest", True)
        result = import_(project, "old")
        assert list(store(project).scan()) == list(source.scan())
        assert store(project).schema_history() == source.schema_history()
    assert result[:3] == ("ruleout", 11, 0)
    assert result.notes == ("Tokens are not imported: make new ones.",)
    assert verify(project).ok


def test_a_damaged_ruleout_store_is_not_made_whole_by_moving_it(project):
    fill(open_store("old.db")).close()
    unguarded("old.db", "DELETE FROM records WHERE position = 5")
    with pytest.raises(Damage, match="record 5 is missing"):
        import_(project, "old.db")


def test_a_bundle_joins_a_store_that_has_another_schema_history(project):
    with Project(store="theirs.db", case="lift") as theirs:
        fill(store(theirs, create=True), "lift")
        key = export(theirs, "lift.jsonl").key
    history = fill(store(project, create=True)).schema_history()
    assert import_(project, "lift.jsonl")[:5] == ("bundle", 5, 0, "lift", key)
    assert import_(project, "lift.jsonl")[1:3] == (0, 5)
    assert len(texts(project, "lift")) == 5
    assert store(project).schema_history() == history


def test_what_is_no_store_is_refused_and_leaves_none(project, scratch):
    (scratch / "notes.txt").write_text("hello")
    (scratch / "investigations/kiln").mkdir(parents=True)
    (scratch / "torn.db").write_bytes(b"SQLite format 3\0" + b"x" * 5000)
    with closing(sqlite3.connect("shop.db")) as db:
        db.execute("CREATE TABLE orders (id)")
    for name, message in {
        "absent": "cannot read",
        "investigations": "holds no bundle, store or checkpoint. Name one case's case.jsonl",
        "notes.txt": "does not start as a bundle",
        "shop.db": "shop.db is another program's database",
        "torn.db": "cannot be read",
    }.items():
        with pytest.raises((BadInput, Damage), match=message):
            import_(project, name)
    assert not (scratch / ".ruleout").exists()
