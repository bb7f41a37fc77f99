"""Ids as real programs print them."""

import json
import shlex
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from ruleout import limits
from tests.accounting.incident import counts, events, save
from tests.story import CHAIN
from tests.support import require

LOST = events((0, 30))
OPEN = 'open lost --symptom "events are lost" --source production-db --lists --'
ACCOUNT = f'account dropped --chain "{CHAIN}" --'
ROWS = [(id, int(id in LOST), int(at < 27 or at > 57)) for at, id in enumerate(events((0, 60)))]
RIGHT = (30, 27, 2, 3)


def run(story, start, command, code=0):
    return story([*shlex.split(start), command], code)


def refusal(story, command):
    before = story("log")["events"]
    message = run(story, ACCOUNT, command, 1)["error"]["message"]
    assert story("log")["events"] == before
    return message


@pytest.mark.outside
def test_sqlite(story):
    require(shutil.which("sqlite3"), "sqlite3")
    with closing(sqlite3.connect("shop.db")) as database, database:
        database.execute("create table events (id, lost, full)")
        database.executemany("insert into events values (?, ?, ?)", ROWS)
    run(story, OPEN, "sqlite3 shop.db 'select id from events where lost'")
    query = "shop.db 'select id from events where full'"
    for flag in ("-header", "-table", "-box", "-markdown", "-column -header", "-header -csv"):
        assert "header" in refusal(story, f"sqlite3 {flag} {query}")
    assert "quotes" in refusal(story, f"sqlite3 -quote {query}")
    assert "JSON" in refusal(story, f"sqlite3 -json {query}")
    assert "more on each line" in refusal(story, f"sqlite3 {query.replace('id', '*')}")
    assert "no such column" in refusal(story, f"sqlite3 {query.replace('full', 'fuller')}")
    assert counts(run(story, ACCOUNT, f"sqlite3 {query}")) == RIGHT


def test_psql(story, cluster, monkeypatch):
    monkeypatch.setenv("DATABASE", cluster.new_database())
    psql = f'{cluster.bin}/psql -X "$DATABASE"'
    values = ", ".join(map(str, ROWS))
    Path("events.sql").write_text(f"create table events (id, lost, is_full) as values {values}")
    run(story, OPEN, f"{psql} -qAt -f events.sql -c 'select id from events where lost = 1'")
    query = "-c 'select id from events where is_full = 1'"
    assert "a header and a footer" in refusal(story, f"{psql} {query}")
    assert "footer" in refusal(story, f"{psql} -A {query}")
    assert "header" in refusal(story, f"{psql} --csv {query}")
    assert "does not exist" in refusal(story, f"{psql} -At {query.replace('is_', 'was_')}")
    for flags in ("-At", "-t"):
        assert counts(run(story, ACCOUNT, f"{psql} {flags} {query}")) == RIGHT


@pytest.mark.outside
def test_jq_and_grep(story):
    require(shutil.which("jq"), "jq")
    Path("events.json").write_text(json.dumps([{"id": id, "lost": lost} for id, lost, _ in ROWS]))
    save("log", (f"10:00 WARN queue full, dropped {id} (cap 100)" for id, _, full in ROWS if full))
    select = "'.[] | select(.lost == 1) | .id' events.json"
    run(story, OPEN, f"jq {select}")
    assert "the probe has quotes" in refusal(story, "grep -o 'evt_[0-9]*' log.txt")
    run(story, "observe --for symptom --source production-db --lists --", f"jq -r {select}")
    assert "the command has quotes" in refusal(story, "jq '.[].id' events.json")
    assert "null" in refusal(story, "jq -r '.[].event' events.json")
    assert "JSON" in refusal(story, "jq 'map(.id)' events.json")
    assert "more on each line" in refusal(story, "grep dropped log.txt")
    assert "the probe has a prefix" in refusal(story, "grep -oE '[0-9]{6}' log.txt")
    assert "No such file" in refusal(story, "grep -o 'evt_[0-9]*' gone.txt | sort")
    assert run(story, ACCOUNT, "grep -o 'ord_[0-9]*' log.txt")["status"] == "rejected"
    assert counts(run(story, ACCOUNT, "grep -o 'evt_[0-9]*' log.txt")) == RIGHT


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "mark": lambda text: text.encode("utf-8-sig"),
    "two marks": lambda text: text[:55].encode("utf-8-sig") + text[55:].encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "padding": lambda text: text.replace("\n", " \t\xa0\n   ").encode(),
    "blank lines": lambda text: f"\n{text}".replace("\n", "\n\n").encode(),
    "no last line end": lambda text: text.strip().encode(),
    "colour": lambda text: text.replace("evt", "\x1b[1;31mevt\x1b[m").encode(),
}


@pytest.mark.parametrize("side", ["lost", "full"])
@pytest.mark.parametrize("form", SAVED)
def test_how_a_list_was_saved_changes_nothing(story, form, side):
    save("lost", LOST)
    save("full", (id for id, _, full in ROWS if full))
    Path(f"{side}.txt").write_bytes(SAVED[form](Path(f"{side}.txt").read_text()))
    run(story, OPEN, "cat lost.txt")
    assert counts(run(story, ACCOUNT, "cat full.txt")) == RIGHT


@pytest.mark.parametrize(
    "lines", [["id"], ["orderId", "7"], ["event", *LOST], [" id", "----", "(0 rows)"]]
)
def test_a_header_is_no_occurrence(story, lines):
    reply = run(story, OPEN, save("lost", lines), 1)
    assert reply["symptom"] == "unclear" and "header" in reply["problem"]


@pytest.mark.parametrize("ids", [["alice", "bob1", "carol2"], ["david", "eve"], ["-1", "-2"]])
def test_ids_that_are_words_are_no_header(story, ids):
    assert run(story, OPEN, save("lost", ids))["symptom"] == "present"


@pytest.mark.parametrize(
    ("hit", "predicted", "why"),
    [
        ("ab12", "AB12", "another case"),
        ("1042", "1042.0", "decimals"),
        ("1042", "001042", "leading zeros"),
        ("1042", "id=1042", "prefix"),
        ("a1b2c3d4", "a1b2-c3d4", "prefix or a suffix"),
    ],
)
def test_another_spelling_is_named_with_one_id_of_each(incident, hit, predicted, why):
    incident.lost([hit])
    message = refusal(incident, save("full", [predicted]))
    assert why in message
    assert message.split()[-4:] == ["hit:", hit, "predicted:", predicted]


def test_ids_of_another_kind_are_in_doubt(incident):
    incident.lost(LOST)
    assert "Doubtful" in str(incident.account("dropped", ["ann@example.com"])["notes"])
    notes = str(incident.account("dropped", events((40, 50)))["notes"])
    assert "evt_000000" in notes and "evt_000040" in notes and "Doubtful" not in notes


def test_a_list_past_the_limit_is_stopped(incident):
    incident.lost(LOST)
    assert f"limit of {limits.LIST_LINES:,} lines" in refusal(incident, "yes evt_1")
    endless = run(incident, "observe --for symptom --source production-db --lists --", "yes 1", 1)
    assert f"limit of {limits.LIST_LINES:,} lines" in endless["problem"]


def test_the_limit_is_exact(incident, monkeypatch):
    monkeypatch.setattr(limits, "LIST_LINES", 30)
    incident.lost(LOST)
    assert "over the limit" in refusal(incident, save("full", events((0, 31))))


def test_too_many_ways_to_repeat_are_refused(incident, monkeypatch):
    monkeypatch.setattr(limits, "TABLE_ROWS", 20)
    incident.lost([id for times, id in enumerate(LOST) for _ in range(times)])
    assert "finer id" in incident.account("dropped", LOST, code=2)["error"]["message"]


def test_a_rival_that_fell_in_doubt_qualifies_the_verdict(incident):
    incident.lost(LOST)
    incident.witnessed("dropped", LOST)
    incident.account("bounced", ["ann@example.com"])
    assert incident.accepted() == ["doubtful"]


LONG = [str(10**16 + 1013 * n + 7) for n in range(200)]
PADDED = [f"{n:04}" for n in range(900, 1100)]


@pytest.mark.parametrize(
    ("ids", "spoil", "said"),
    [
        (LONG, lambda id: f"{id[:15]}00", "rounded"),
        (LONG, lambda id: str(int(float(id))), "rounded"),
        ([str(10**17 + n) for n in range(150)], lambda id: f"{id[:15]}000", "rounded"),
        (LONG, lambda id: f"{float(id):.2E}", "scientific notation"),
        (PADDED, lambda id: id.lstrip("0"), "leading zeros"),
        ([*PADDED[100:], "7"], lambda id: f"{int(id):,}", "separators"),
    ],
)
@pytest.mark.parametrize("spoiled", ["probe", "command"])
def test_ids_that_a_spreadsheet_spoiled_are_not_judged(story, ids, spoil, said, spoiled):
    lists = {"probe": ids, "command": ids} | {spoiled: list(map(spoil, ids))}
    run(story, OPEN, save("hit", lists["probe"]))
    message = refusal(story, save("predicted", lists["command"]))
    assert f"the ids of the {spoiled} " in message and said in message
    hit, predicted = (line.split()[-1] for line in message.splitlines()[-2:])
    assert hit in lists["probe"] and predicted in lists["command"] and hit != predicted


def test_long_ids_that_merely_lie_close_together_are_judged(story):
    ids = [str(10**17 + n) for n in range(400)]
    run(story, OPEN, save("hit", ids[:1]))
    assert counts(run(story, ACCOUNT, save("predicted", ids))) == (1, 1, 399, 0)


@pytest.mark.parametrize(("count", "qualifiers"), [(20, ["doubtful"]), (30, [])])
def test_a_sound_list_settles_the_doubt_only_about_the_same_ids(incident, count, qualifiers):
    Path("said.txt").write_text("")
    run(incident, OPEN, f"{save('lost', LOST)}; cat said.txt >&2")
    save("lost", LOST[:count])
    Path("said.txt").write_text("ERROR: the connection was lost\n")
    assert "Doubtful" in incident.text("observe --again E1")
    incident.witnessed("dropped", LOST[:count])
    assert incident.accepted() == qualifiers
