"""The case commands on PostgreSQL, after a lost store, and on a store that cannot be used."""

import resource
import shlex
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.mcp.harness import serving
from tests.postgres import PASSWORD, cluster, postgres_url  # noqa: F401
from tests.sealing.stores import files_in
from tests.sealing.story import CASE, investigate
from tests.support import REPO, RULEOUT

WRITES = [
    "open another --symptom slow",
    "observe --source production-logs --text seen",
    "note thinking",
    "taint E3 --reason stale",
    "redact E4 --reason address",
    "close --inconclusive tired",
    "record report --work-package-id raw --title t --text raw",
    "token ci",
    f"import {shlex.quote(str(REPO / 'tests/ledger/format-1.sqlite'))}",
]


def lasting(folder):
    """SQLite makes and removes its -wal and -shm as it likes."""
    found = files_in(folder).items()
    return {path: data for path, data in found if not path.name.endswith(("-wal", "-shm"))}


def test_a_whole_case_on_postgresql(postgres_url, story, scratch, monkeypatch):  # noqa: F811
    monkeypatch.setenv("RULEOUT_STORE", postgres_url)
    investigate()
    story.text("checkpoint create --task 'mend the queue' --confidence 0.9")
    story("redact E4 --reason address")
    story("audit --strict")
    story("export accepted.jsonl")
    assert story("verify accepted.jsonl")["seals"][0]["recheck"]["cause"] == ["full_queue"]
    assert story("taint E3 --reason stale")["state"] == "open"
    verified = story("verify")
    assert (verified["seals"][0]["size"], verified["seals"][0]["unsealed"]) == (11, 0)
    shared = {"RULEOUT_STORE": postgres_url}
    with serving(scratch, env=shared) as server, closing(server.connect()) as connection:
        connection.request("GET", f"/case?id={CASE}")
        page = connection.getresponse().read()
    assert b"full_queue" in page
    (scratch / "orders.log").unlink()
    everything = b"".join([page, *files_in(scratch).values()])
    assert b"ada.quince" not in everything and PASSWORD.encode() not in everything
    assert not (scratch / ".ruleout/ledger.db").exists()


def test_checkpoint_files_restore_a_lost_store(accepted, story, scratch):
    for task in ("first", "second"):
        story.text(f"checkpoint create --task {task} --confidence 0.9")
    listing = story.text("checkpoint list")
    shutil.rmtree(scratch / ".ruleout")
    files = files_in(scratch / ".praescientia")
    assert [story("import .praescientia")["added"] for _ in range(2)] == [2, 0]
    assert story.text("checkpoint list") == listing
    assert files_in(scratch / ".praescientia") == files
    assert story("verify")["records"] == 11


@pytest.mark.parametrize("line", WRITES, ids=lambda line: line.split()[0])
def test_a_locked_store_takes_no_part_of_a_write(line, accepted, story, scratch, monkeypatch):
    monkeypatch.setattr("ruleout.ledger.database.LOCK_SECONDS", 0.05)
    before = lasting(scratch)
    with closing(sqlite3.connect(".ruleout/ledger.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "is locked" in story.text(line, 3)
        assert story("status")["state"] == "accepted"
    assert lasting(scratch) == before


def test_a_corrupt_store_is_left_alone_and_its_remedy_works(accepted, story, scratch):
    with open(".ruleout/ledger.db", "r+b") as file:
        file.seek(4096)
        file.write(b"x" * 60_000)
    before = lasting(scratch)
    for line in [*WRITES, "status", "audit", "report", "verify", "seal", "export out.jsonl"]:
        assert "is corrupt" in story.text(line, 3)
    assert lasting(scratch) == before
    shutil.move(".ruleout/ledger.db", "aside.db")
    story(f"import investigations/{CASE}/case.jsonl")
    story("audit --strict")


@pytest.mark.usefixtures("unmeasured")  # coverage could not write its own file either
def test_a_write_that_does_not_fit_leaves_the_case_as_it_was(accepted, story, scratch):
    before = lasting(scratch)
    done = subprocess.run(
        [RULEOUT, "note", "a long thought " * 4000],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.count("\n")) == (3, 1)
    assert "is full" in done.stderr
    assert lasting(scratch) == before
    assert story("verify")["records"] == 9
