"""What is particular to a store in PostgreSQL."""

import os
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from ruleout.errors import BadInput, Conflict, Unavailable
from ruleout.ledger import open_store
from ruleout.ledger.verification import verify_store
from tests.ledger.stories import SCHEMA, items, note, raw_sql, step
from tests.postgres import PASSWORD


@pytest.fixture
def location(postgres_url):
    return postgres_url


def cut_off(cluster, pid):
    cluster.sql(f"SELECT pg_terminate_backend({pid}, 10000)")


def backend(store):
    return store.db.run("SELECT pg_backend_pid()")[0][0]


def test_writers_to_different_cases_do_not_wait(store, location, monkeypatch):
    monkeypatch.setattr("ruleout.ledger.database.LOCK_SECONDS", 0.05)
    with open_store(location) as other, store.transaction("held"):
        step(store, "slow", "held")
        step(other, "quick", "free")
        assert other.packages() == ["free"]
    assert verify_store(store) == []


def test_one_text_racing_into_two_cases_is_stored_once(store, location):
    outcomes = []

    def rival(other):
        with pytest.raises(Conflict, match=r"already exists.*cannot be updated"):
            note(other, "same", work_package_id="other")
        outcomes.append("refused")

    with open_store(location) as other:
        thread = threading.Thread(target=rival, args=(other,))
        with store.transaction("case"):
            note(store, "same")
            thread.start()
            while thread.is_alive() and not store.db.run(
                "SELECT 1 FROM pg_locks WHERE NOT granted"
            ):
                time.sleep(0.01)
        thread.join()
    assert (outcomes, store.count(), verify_store(store)) == (["refused"], 1, [])


def test_a_connection_lost_while_idle_is_made_again(store, cluster):
    cut_off(cluster, backend(store))
    note(store, "once")
    cut_off(cluster, backend(store))
    assert store.count() == 1


def test_a_connection_lost_in_a_transaction_writes_no_part_of_it(store, cluster):
    with pytest.raises(Unavailable, match="Nothing was written"), store.transaction("case"):
        note(store, "before")
        cut_off(cluster, backend(store))
        with pytest.raises(Unavailable, match="was lost"):
            note(store, "during")
        note(store, "after")
    assert store.count() == 0


def test_a_connection_lost_at_the_commit_is_not_retried(store, cluster):
    note(store, "before")
    with pytest.raises(Unavailable, match="may have been stored"), store.transaction("case"):
        note(store, "in doubt")
        cut_off(cluster, backend(store))
    assert store.count() == 1


def test_a_swallowed_failure_is_not_acknowledged(store):
    note(store, "before")
    with pytest.raises(Unavailable, match="nothing was written"), store.transaction("case"):
        note(store, "rolled back")
        with pytest.raises(Unavailable):
            store.db.run("SELECT 1 / 0")


def test_database_defaults_do_not_weaken_the_store(store, location):
    with open_store(location + "?options=-csynchronous_commit%3Doff") as lax:
        assert lax.db.run("SHOW synchronous_commit") == [("on",)]
    with open_store(location + "?options=-cdefault_transaction_read_only%3Don") as standby:
        assert verify_store(standby) == []
        with pytest.raises(Unavailable, match="read-only"):
            note(standby, "new")
    with pytest.raises(Exception, match="append-only"):
        raw_sql(location, "TRUNCATE records", triggers=True)


def test_no_message_shows_the_password(store, cluster):
    assert store.name == f"postgresql://ruleout@127.0.0.1:{cluster.port}/reused"
    place = f"127.0.0.1:{cluster.port}"
    for url in (
        f"postgresql://ruleout:{PASSWORD}x@{place}/reused",
        f"postgresql://ruleout@{place}/absent?password={PASSWORD}",
        f"postgresql://ruleout:{PASSWORD}%zz@{place}/reused",
        f"postgresql://ruleout:x@{PASSWORD}@{place}/reused",
        f"postgresql://{place}/{PASSWORD}@{place}/reused",
        f"postgresql://127.0.0.1:{PASSWORD}",
    ):
        with pytest.raises((BadInput, Unavailable)) as caught:
            open_store(url)
        assert PASSWORD not in caught.value.message


def test_redaction_rewrites_the_table(store, cluster):
    def on_disk():
        cluster.sql("CHECKPOINT")
        path = store.db.run("SELECT pg_relation_filepath('records')")[0][0]
        return b"hunter2" in Path(cluster.data, path).read_bytes()

    secret = note(store, "hunter2")
    assert on_disk()
    store.redact(secret, "why", "R1")
    assert not on_disk()


def test_a_dump_restores(store, location, cluster, tmp_path):
    store.redact(step(store, "a\0b"), "why", "R1")
    copy, dump = cluster.new_database(), tmp_path / "ledger.dump"
    for program, *words in (
        ("pg_dump", "--format=custom", "--schema=ruleout", f"--file={dump}", location),
        ("pg_restore", "--no-owner", "--single-transaction", f"--dbname={copy}", dump),
    ):
        subprocess.run([os.path.join(cluster.bin, program), *words], check=True)
    with open_store(copy) as restored:
        assert items(restored) == items(store)
        step(restored, "goes on")
        assert verify_store(restored) == []


def test_a_role_that_cannot_rewrite_the_table_is_told_so(cluster, postgres_url):
    with open_store(postgres_url) as owner:
        owner.set_schema(SCHEMA, None)
        leak = note(owner, "a secret")
        cluster.sql(
            f"""CREATE ROLE guest LOGIN PASSWORD '{PASSWORD}';
            GRANT USAGE ON SCHEMA ruleout TO guest;
            GRANT ALL ON ALL TABLES IN SCHEMA ruleout TO guest;
            GRANT ALL ON ALL SEQUENCES IN SCHEMA ruleout TO guest""",
            "reused",
        )
        with (
            open_store(postgres_url.replace("//ruleout:", "//guest:")) as guest,
            pytest.raises(Unavailable, match=r"may linger.*owner"),
        ):
            guest.redact(leak, "leaked", "N1")
        owner.redact(leak, "leaked", "N2")
        assert [record.text is None for record in owner.scan()] == [True, False]


def test_writers_share_pgbouncer_in_transaction_mode(cluster, location):
    def write(package):
        with open_store(pooled) as own:
            for number in range(12):  # the driver would prepare a statement at its sixth use
                step(own, f"{package} {number}", package)
                assert len(own.records(package)) == number + 1

    with cluster.pooled(location) as pooled, open_store(pooled) as store:
        store.set_schema(SCHEMA, None)
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(write, "abcd"))
        assert (store.count(), verify_store(store)) == (48, [])


def test_a_case_goes_through_pgbouncer_and_leaves_its_sessions_as_they_were(
    cluster, location, story, monkeypatch
):
    import psycopg

    with cluster.pooled(location) as pooled:
        monkeypatch.setenv("RULEOUT_STORE", pooled)
        story.confirmed()('redact E1 --reason "private"')
        assert story("verify")["ok"]
        with psycopg.connect(pooled) as one, psycopg.connect(pooled) as two:
            for session in (one, two):
                assert session.execute("SHOW search_path").fetchone() == ('"$user", public',)
                assert session.execute("SHOW lock_timeout").fetchone() == ("0",)


def test_a_missing_password_points_to_a_file_that_works(location, scratch, monkeypatch):
    monkeypatch.delenv("PGPASSWORD", raising=False)
    monkeypatch.delenv("PGPASSFILE", raising=False)
    monkeypatch.setenv("HOME", str(scratch))
    bare = location.replace(f":{PASSWORD}", "")
    with pytest.raises(Unavailable, match=r"no password supplied.*~/\.pgpass"):
        open_store(bare)
    (scratch / ".pgpass").write_text(f"*:*:*:ruleout:{PASSWORD}\n")
    (scratch / ".pgpass").chmod(0o600)
    open_store(bare).close()
