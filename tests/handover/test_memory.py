"""`search` finds earlier cases, and `open` names those with a like symptom."""

import shutil
from pathlib import Path

import pytest

from tests.mcp.harness import serving
from tests.postgres import cluster, postgres_url  # noqa: F401
from tests.sealing.stores import unguarded

CASES = {
    "locked": ("checkout hangs at night", "sqlite3.OperationalError: database is locked"),
    "scattered": ("the database grows", "worker blocked\nthe user is locked out"),
    "export": ("the nightly export is slow", 'ECONNRESET from "C:\\s3" 数据库已锁定 Größe 5000'),
}


def fill(story):
    for slug, (symptom, output) in CASES.items():
        story(["open", slug, "--symptom", symptom])
        story(["observe", "--source", "production-logs", "--text", output])
        story("note handed-over")
        story("seal --share E1")
    return story


def found(story, query):
    return [match["case"] for match in story(["search", query])["matches"]]


QUERIES = {
    "database locked": ["locked", "scattered"],
    "LOCKED database": ["locked", "scattered"],
    "database locks": ["locked", "scattered"],
    "checkout OperationalError": ["locked"],
    "operational error": ["locked"],
    '"database is locked"': ["locked"],
    "“is locked out” database": ["scattered"],
    '"locked database"': [],
    '"is lock"': [],
    "database econnreset": [],
    "export of invoices is slow": ["export"],
    "CONNRES": ["export"],
    'from "C:\\s3"': ["export"],
    "已锁定 export": ["export"],
    "größe export": ["export"],
    "econnreset 500": [],
    "'); DROP TABLE records; %": [],
    "\\": ["export"],
}


@pytest.mark.parametrize("where", ["sqlite", "indexed", "postgresql", "committed"])
def test_words_match_in_any_order_across_records(story, where, request, monkeypatch):
    if where == "postgresql":
        monkeypatch.setenv("RULEOUT_STORE", request.getfixturevalue("postgres_url"))
    if where == "indexed":
        monkeypatch.setattr("ruleout.ledger.sqlite.INDEX_EVERY", 2)
    story('open accented --symptom "the café\'s re\u0301sume\u0301"')
    story("note handed-over")
    fill(story)
    if where == "committed":
        shutil.rmtree(".ruleout")
    assert found(story, "cafe") == found(story, "resume") == ["accented"]
    assert {query: found(story, query) for query in QUERIES} == QUERIES
    assert Path(".ruleout").exists() == (where != "committed")
    assert [one["case"] for one in story('open again --symptom "slow export"')["similar"]] == [
        "export"
    ]


def test_the_best_line_is_shown_and_a_withdrawn_one_is_marked(story):
    fill(story)("use locked")
    lines = "the database opened\n" + "noise\n" * 300 + "then the database was locked again"
    story(["observe", "--source", "production-logs", "--text", lines])
    story("taint E1 --reason 'another host'")
    said = story.text("search 'locked database' --limit 1")
    assert "  E2: then the database was locked again\n  E1 (withdrawn): sqlite3" in said
    assert "The best 1 of 2." in said


def test_what_a_pull_has_brought_is_found(team):
    team.ann.confirmed()
    ann, bob = team.pair()
    bob.saw("a quince in the queue"), bob.push(), ann.pull()
    assert found(ann, "queue quince") == ["drops"]


@pytest.mark.parametrize("position", [1, 2])
def test_an_unreadable_record_hides_no_other_case(story, position):
    fill(story)
    unguarded(".ruleout/ledger.db", f"UPDATE records SET meta = '{{' WHERE position = {position}")
    matches = story("search 'database locked'")["matches"]
    assert [(m["case"], m["summary"]["state"]) for m in matches] == [
        ("scattered", "open"),
        ("locked", "damaged"),
    ]
    assert story('open again --symptom "checkout hangs at night"')["similar"] == []


def test_an_edited_bundle_shows_no_verdict(story):
    story.ready()("accept")
    shutil.rmtree(".ruleout")
    bundle = Path("investigations/drops/case.jsonl")
    bundle.write_text(bundle.read_text().replace("provider lies", "provider cheats"))
    assert story("search cheats")["matches"][0]["summary"]["verdict"] == "damaged"


def test_over_mcp(story, scratch):
    fill(story)
    with serving(scratch) as client:
        said = client.text("status", action="search", text="locked database")
        assert said.index("locked  ") < said.index("scattered  ")
        assert "Seen before in export" in client.text("open", slug="new", symptom="slow export")


@pytest.mark.parametrize("where", ["stored", "committed"])
def test_open_names_an_earlier_case_with_its_cause_and_how_to_recheck_it(story, where):
    story.ready()("accept")
    if where == "committed":
        shutil.rmtree(".ruleout")
    said = story.text('open again --symptom "orders are missing for some webhooks"')
    assert (
        "Seen before in drops: 2% of webhooks never become orders\n  cause: queue: a cond" in said
    )
    assert "\n  ruleout recheck drops\n" in said
    assert story("recheck drops")["cases"][0]["case"] == "drops"


def test_at_most_three_are_named_and_those_with_a_cause_come_first(story):
    story.ready()("accept")
    for number in range(4):
        story(f'open twin{number} --symptom "orders are missing for webhooks"')
    similar = story('open again --symptom "orders are missing for webhooks"')["similar"]
    assert [one["cause"] for one in similar] == [["queue"], [], []]
    assert similar[1]["next"].startswith("ruleout status --case twin")


@pytest.mark.parametrize(
    ("earlier", "now", "alike"),
    [
        ("takings double, one run in seven", "the daily takings are sometimes doubled", True),
        ("database is locked during checkout", "checkout fails: database locked", True),
        ("login times out", "Login timed out again", True),
        ("test_totals fails now and then", "test_totals is failing in CI", True),
        ("the login page is slow", "the export page is slow", False),
        ("tests fail sometimes in production", "the test fails sometimes on upload", False),
        ("orders go missing", "orders show the wrong currency", False),
        ("the nightly export is slow", "emails bounce", False),
        ("it fails", "it fails", False),
    ],
)
def test_which_symptoms_are_alike(story, earlier, now, alike):
    story(["open", "earlier", "--symptom", earlier])
    assert len(story(["open", "now", "--symptom", now])["similar"]) == alike


def test_a_redacted_symptom_is_not_recalled(story):
    story('open old --symptom "quince marmalade burns"'), story("note done")
    story("redact R1 --reason private")
    assert story('open new --symptom "quince marmalade burns"')["similar"] == []
