"""What is particular to a store in a file."""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from ruleout.errors import BadInput, Unavailable
from ruleout.ledger import open_store, tokens
from ruleout.ledger.search import search
from ruleout.ledger.verification import verify_store
from tests.ledger.stories import SCHEMA, note, step
from tests.support import REPO


def test_the_sample_of_format_1_opens_verifies_and_grows(tmp_path):
    """Never regenerate the sample: it stands for the stores that users already have."""
    path = shutil.copy(Path(__file__).with_name("format-1.sqlite"), tmp_path)
    with open_store(path) as store:
        assert verify_store(store) == []
        texts = [record.text for record in store.records("case")]
        assert texts[:3] == ["first", None, "café\0 🔥"]
        assert [record.writer for record in store.keyed("k", work_package_id="case")] == ["ci"]
        assert [record.work_package_id for record in search(store, "IMPORTED")] == ["other"]
        assert tokens.listed(store) == [("ci", True)]
        assert step(store, "more").links == {"prev": store.records("case")[1].record_sha256}
        assert verify_store(store) == []


def test_a_store_in_memory_makes_no_file(tmp_path):
    with open_store(":memory:") as store:
        store.set_schema(SCHEMA, None)
        store.redact(note(store, "1"), "why", "R1")
        assert (verify_store(store), list(tmp_path.iterdir())) == ([], [])


BREAKAGES = {
    "garbled": "UPDATE trigrams_data SET block = x'ffffffffffffffffffff'",
    # What SQLite 3.54 does on a garbled index, made to happen on any version.
    "undoing the transaction": """CREATE TRIGGER broken BEFORE UPDATE ON ledger
        WHEN new.name = 'indexed' AND new.number > 0 BEGIN SELECT RAISE(ROLLBACK, 'broken'); END""",
}


@pytest.mark.parametrize("breakage", BREAKAGES)
def test_a_broken_search_index_costs_no_record_and_no_match(source, monkeypatch, breakage):
    monkeypatch.setattr("ruleout.ledger.sqlite.INDEX_EVERY", 2)
    for number in range(3):
        note(source, f"early {number}")
    assert source.db.counter("indexed") == 2
    source.db.run(BREAKAGES[breakage])
    with open_store(source.name) as later:
        for number in range(3):
            note(later, f"late {number}")
        assert (len(search(later, "early")), later.count()) == (3, 6)
        later.redact(search(later, "early 1")[0], "why", "N1")
        assert len(search(later, "early")) == 2


def test_commits_are_synced(source):
    assert source.db.run("PRAGMA synchronous") == [(2,)]


def test_redaction_leaves_no_copy_in_any_file(source, tmp_path, monkeypatch):
    monkeypatch.setattr("ruleout.ledger.sqlite.INDEX_EVERY", 4)
    source.db.run("PRAGMA secure_delete = OFF")  # as most builds of SQLite have it
    secret = "ЖЩЮ"

    def on_disk():
        content = b"".join(path.read_bytes() for path in tmp_path.glob("source.db*"))
        # The index holds it in lower case, and shares its first byte with the term before.
        return secret.encode() in content, secret.lower().encode()[1:] in content

    with open_store(source.name) as bystander:
        records = [note(source, secret), note(source, f"{secret} padding " * 3000)]
        for number in range(40):
            note(source, f"{number} " * 100)
        assert (len(search(bystander, secret)), on_disk()) == (2, (True, True))
        for number, record in enumerate(records):
            source.redact(record, "why", f"R{number}")
        assert on_disk() == (False, False)
        assert (len(search(bystander, "39 39")), verify_store(bystander)) == (1, [])


def test_a_redaction_that_a_reader_holds_up_says_so(source, tmp_path):
    secret = note(source, "hunter2")
    source.db.run("PRAGMA busy_timeout = 20")
    with open_store(source.name) as reader, reader.snapshot():
        reader.count()
        with pytest.raises(Unavailable, match=r"may linger.*redact the same record again"):
            source.redact(secret, "why", "R1")
    source.redact(secret, "why", "R2")
    assert source.count() == 2
    assert not any(b"hunter2" in path.read_bytes() for path in tmp_path.glob("source.db*"))


def test_a_batch_that_fills_the_disk_acknowledges_nothing_it_lost(source):
    source.db.run(f"PRAGMA max_page_count = {source.db.run('PRAGMA page_count')[0][0] + 5}")
    returned = []
    try:
        with source.transaction():
            for text in ("before", "x" * 100_000, "after"):
                try:
                    returned.append(note(source, text))
                except Unavailable as error:
                    assert "is full" in error.message
    except Unavailable as error:
        assert "is full" in error.message
        returned = []
    assert source.records("case") == returned
    assert (note(source, "later").text, verify_store(source)) == ("later", [])


AS_A_READER = """
import os, sys, urllib.parse
from ruleout.errors import Unavailable
from ruleout.ledger import open_store, sqlite, trigrams
from ruleout.ledger.search import search
from ruleout.ledger.verification import verify_store
from tests.ledger.stories import note

if os.geteuid() == 0:  # root may write to anything
    os.setuid(65534)
store = open_store(sys.argv[1])
print(verify_store(store), len(search(store, "kept")))
try:
    note(store, "new")
except Unavailable as error:
    print(error.message, flush=True)
input()
print(store.count())
"""


@pytest.mark.parametrize("folder_mode", [0o555, 0o777])
def test_a_read_only_store_can_be_read(folder_mode):
    with tempfile.TemporaryDirectory(suffix=" ?#%") as folder:
        path = os.path.join(folder, "ledger.db")
        with open_store(path) as store:
            store.set_schema(SCHEMA, None)
            note(store, "kept")
        os.chmod(path, 0o444)
        os.chmod(folder, folder_mode)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(
            [sys.executable, "-c", AS_A_READER, path], cwd=REPO, **pipes
        ) as reader:
            assert reader.stdout.readline() == "[] 1\n"
            assert "is read-only" in reader.stdout.readline()
            assert os.listdir(folder) == ["ledger.db"]
            os.chmod(folder, 0o755)
            os.chmod(path, 0o644)
            with open_store(path) as store:
                note(store, "by its owner")
            assert reader.communicate("\n")[0] == "2\n"


def test_what_is_not_a_store_is_refused_and_left_alone(tmp_path):
    (tmp_path / "text").write_text("not a database\n" * 100)
    with open_store("whole"):
        pass
    (tmp_path / "cut").write_bytes((tmp_path / "whole").read_bytes()[:10_000])
    for name, tables in (("theirs", ["users"]), ("harness", ["items", "heads"])):
        with closing(sqlite3.connect(name)) as other:
            other.executescript("".join(f"CREATE TABLE {table} (a);" for table in tables))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for name, words in [
        ("text", "is corrupt"),
        ("cut", "is corrupt"),
        ("theirs", "another program's database"),
        ("harness", "is a hashharness store"),
        (".", "is a folder"),
        ("text/inside", "cannot create"),
    ]:
        with pytest.raises(Unavailable, match=words):
            open_store(name)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    with pytest.raises(BadInput, match="postgresql:// URL"):
        open_store("mysql://user:password@127.0.0.1/db")
