"""Real processes that race, die and run out of room. No acknowledged record may be lost."""

import random
import resource
import signal
import subprocess
import sys
import time
from itertools import pairwise

import pytest

from ruleout.ledger import open_store
from ruleout.ledger.verification import verify_store
from tests.ledger.writer import labelled
from tests.support import REPO

pytestmark = pytest.mark.slow


@pytest.fixture
def writer():
    started = []

    def start(*words, **options):
        command = [sys.executable, "-m", "tests.ledger.writer", *map(str, words)]
        started.append(
            subprocess.Popen(command, cwd=REPO, stdout=subprocess.PIPE, text=True, **options)
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
        process.stdout.close()


def output(process):
    lines = process.stdout.read().splitlines()
    assert process.wait() in (0, -signal.SIGKILL)
    return lines


def until_acknowledged(process, count):
    lines = []
    while count:
        lines.append(process.stdout.readline().strip())
        assert lines[-1], "the writer ended early"
        count -= not lines[-1].startswith("!")
    return lines


def assert_sound(location, lines):
    """Everything acknowledged is there, in one chain with no label twice, and it can go on."""
    with open_store(location) as store:
        labelled(store, "afterwards")
        records = store.records("case")
        assert verify_store(store) == []
    assert {line for line in lines if line[0] != "!"} <= {r.record_sha256 for r in records}
    assert [r.title for r in records] == [f"E{n + 1}" for n in range(len(records))]
    assert all(b.links == {"prev": a.record_sha256} for a, b in pairwise(records))
    return records[:-1]


def file_limit(size):
    """Past it a write fails as on a full disk, and no privilege is needed to set it."""
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def test_sixteen_writers_race_to_make_a_store_and_extend_one_chain(location, writer):
    lines = [line for each in [writer(location, n, 8) for n in range(16)] for line in output(each)]
    assert len(assert_sound(location, lines)) == len(lines) == 16 * 8
    with open_store(location) as store:
        assert {f"Type{n}" for n in range(16)} <= store.schema()["types"].keys()


def test_kill_9_during_writes(location, writer):
    chance, lines = random.Random(1), []
    for turn in range(4):
        pair = [writer(location, 2 * turn + n, 100_000, 20_000) for n in range(2)]
        for process in pair:
            lines += until_acknowledged(process, 3)
            time.sleep(chance.uniform(0, 0.02))
            process.kill()
            lines += output(process)
    assert len(lines) <= len(assert_sound(location, lines)) <= len(lines) + 8


def assert_filled_up(location, lines):
    refusals = [line for line in lines if line[0] == "!"]
    assert 0 < len(refusals) < len(lines)
    assert all("is full" in line for line in refusals), refusals
    assert len(assert_sound(location, lines)) == len(lines) - len(refusals)


def test_a_full_disk_under_sqlite(tmp_path, writer):
    location = str(tmp_path / "ledger.db")
    assert_filled_up(location, output(writer(location, 0, 20, 100_000, **file_limit(1_500_000))))


def test_a_full_disk_under_postgres(cluster, postgres_url, writer):
    cluster.stop()
    cluster.start(**file_limit(17_000_000))  # just room for a segment of its log
    try:
        lines = output(writer(postgres_url, 0, 10, 2_000_000))
    finally:
        cluster.stop()
        cluster.start()
    assert_filled_up(postgres_url, lines)


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_the_database_restarts_under_load(cluster, postgres_url, writer, mode):
    writers = [writer(postgres_url, 2 * n, 100_000) for n in range(3)]
    lines = [line for process in writers for line in until_acknowledged(process, 3)]
    cluster.stop(mode)
    cluster.start()
    for process in writers:
        while not (line := process.stdout.readline().strip()).startswith("!"):
            assert line, "the writer ended early"
            lines.append(line)
        lines += [line, *until_acknowledged(process, 3)]
        process.kill()
        lines += output(process)
    assert all("was lost" in line or "cannot connect" in line for line in lines if line[0] == "!")
    assert_sound(postgres_url, lines)


UNDER_A_CAP = """
import resource, sys
from ruleout.errors import BadInput
from ruleout.ledger import open_store
from ruleout.ledger.search import search
from ruleout.ledger.verification import verify_store
from ruleout.limits import RECORD_TEXT_BYTES as MOST
from tests.ledger.stories import note, step

store = open_store(sys.argv[1])
resource.setrlimit(resource.RLIMIT_DATA, (128 << 20, 128 << 20))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
deep = []
for _ in range(100_000):
    deep = [deep]
for over in ({"text": "x" * (MOST + 1)}, {"title": "x" * (MOST + 1)}, {"attributes": {"a": deep}}):
    try:
        note(store, **{"text": "small"} | over)
    except BadInput as error:
        print(error.message)
with store.transaction("case"):
    for number in range(1200):
        step(store, str(number))
for number in range(17):
    note(store, f"{number:02}".ljust(MOST))
print(verify_store(store), sum(1 for _ in store.scan()), search(store, "absent"))
"""


def test_limits_and_a_store_larger_than_memory(store, location):
    command = [sys.executable, "-c", UNDER_A_CAP, location]
    done = subprocess.run(command, cwd=REPO, capture_output=True, text=True)
    assert done.stdout.splitlines() == [
        "text is over the limit of 8,388,608 bytes.",
        "title is over the limit of 8,388,608 bytes.",
        "attributes is nested past the limit of 100 levels.",
        "[] 1217 []",
    ], done.stderr
