"""Output stays in the store: what a bundle without it can do, and how it is had again."""

import json
import shutil
import sqlite3
import sys
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from ruleout.case.payloads import Details, Event
from ruleout.casework.withholding.disclosure import PUBLIC_DETAILS, parts_of
from ruleout.ledger.withholding import in_parts
from tests.handover.conftest import team  # noqa: F401
from tests.handover.team import BUNDLE, FOLDER
from tests.postgres import cluster, postgres_url  # noqa: F401
from tests.proof.bugs import CHAIN, edit, opened, write
from tests.proof.conftest import seeded_coin  # noqa: F401
from tests.released.calling import unpack
from tests.released.make_version_2 import SAMPLE
from tests.sealing.stores import unguarded

ROW = "17|Quillfeather|12 Mill Lane"
TESTS = """\
import unittest, check
class T(unittest.TestCase):
    def test_a(self): check.check()
    def test_b(self): assert open("settings").read() != "worse"
"""


def committed(folder="investigations"):
    return "".join(file.read_text() for file in Path(folder).rglob("*") if file.is_file())


@pytest.fixture
def pair(team):  # noqa: F811
    team.ann.world(symptom=ROW).confirmed()
    return team.pair()


def test_every_detail_is_known_to_be_public_or_private():
    private = {"stderr", "problem", "doubt", "matched", "masked_digests", "workspace", "written"}
    assert Details.__annotations__.keys() - PUBLIC_DETAILS == private | {"taken_out"}
    assert "x" * 9 not in parts_of(Event.NOTED, {}, {"new": "x" * 9}, "", {}).public


def test_a_view_says_how_much_is_withheld_and_how_to_see_it(pair):
    ann, bob = pair
    assert ROW in ann.text("show E1")
    said = f"{len(ROW) + 1} bytes withheld. Where it was recorded: ruleout show E1"
    assert said in bob.text("show E1") and said in Path(FOLDER, "evidence-log.md").read_text()
    assert "ruleout seal --share E1" in bob("report")["text"]
    assert "not in this store" in bob.refused("seal --share E1", 2)["message"]


def test_the_same_output_never_has_the_same_digests(story):
    story.confirmed().look()
    story("seal")
    lines = map(json.loads, Path(BUNDLE).read_text().splitlines())
    owns = [line["record"]["attributes"]["ruleout"] for line in lines if "record" in line]
    assert len({digest for own in owns for digest in own.get("parts", ())}) == 4


def test_shared_output_stays_published_whoever_seals_next(pair):
    ann, bob = pair
    bob("note 'I have it without'")
    bob.push(note=None)
    ann.pull()
    assert ROW in ann.text("show E1")
    assert f"Published of E1:\n  | {ROW}" in ann.text("seal --share E1")
    assert ROW in Path(FOLDER, "evidence-log.md").read_text()
    ann.push(note=None)
    bob.pull()
    assert ROW in bob.text("show E1")
    ann.push()
    bob("note 'meanwhile'")
    bob.merge()
    assert ROW in Path(BUNDLE).read_text() and ROW in bob.text("show E1")


@pytest.mark.parametrize("where", ["sqlite", "postgresql"])
def test_a_fuller_copy_fills_the_gap_and_a_thinner_one_erases_nothing(pair, where, request):
    ann, bob = pair
    if where == "postgresql":
        bob.store = request.getfixturevalue("postgres_url")
    bob(f"import {BUNDLE}")
    assert bob("verify")["ok"] and not bob("search Quillfeather")["matches"]
    assert "holds all the output" in ann.text("export ../whole.jsonl")
    bob("import ../whole.jsonl")
    for person in pair:
        person(f"import {BUNDLE}")
        assert ROW in person.text("show E1") and person("search Quillfeather")["matches"]
        person("note again")
        assert person("verify")["ok"] and ROW not in committed()


def test_a_store_of_an_older_release_can_be_filled(pair, tmp_path_factory):
    ann, bob = pair
    older = tmp_path_factory.mktemp("older")
    unpack(SAMPLE, older)
    bob.store = str(older / ".ruleout/ledger.db")
    ann("export ../whole.jsonl")
    bob(f"import {BUNDLE}")
    bob("import ../whole.jsonl")
    assert ROW in bob.text("show E1 --case drops")


def test_output_survives_a_merge_made_without_it_and_git_clean(pair):
    ann, bob = pair
    ann.world(log="Featherstone")("observe --source production-logs -- cat world/log")
    ann.push()
    bob.saw("something else")
    bob.merge()
    ann.pull()
    ann("note 'after the merge'")
    ann.commit(note=None).git("clean", "-xdfq")
    assert "Featherstone" in ann.text("show E3") and ann("verify")["ok"]
    assert "Featherstone" not in committed()
    ann("seal --share E3")
    assert "Featherstone" in committed() and ann(f"verify {BUNDLE}")["ok"]


@pytest.mark.parametrize("part", ["public", "rest"])
def test_a_text_in_parts_cannot_be_forged(story, part):
    story.confirmed()
    unguarded(".ruleout/ledger.db")
    with closing(sqlite3.connect(".ruleout/ledger.db")) as db, db:
        [(text,)] = db.execute("SELECT text FROM records WHERE type = 'Evidence'")
        _, public, rest = text.split("\n", 2)
        parts = {"public": public, "rest": rest}
        parts[part] = parts[part].replace("cat", "dog").replace("96", "69")
        db.execute("UPDATE records SET text = ? WHERE text = ?", (in_parts(**parts), text))
    assert "does not match" in story("verify", 1)["faults"][0]["message"]


def test_a_report_outside_the_folder_is_whole_and_says_so(pair):
    ann, _ = pair
    for line, place in (("report --html out/page.html", "out"), ("materialize views", "views")):
        assert "holds all the output" in ann.text(line)
        assert "Quillfeather" in committed(place) and "holds all the output" in committed(place)
    assert committed("out").count("holds all the output") == 1
    assert "Quillfeather" not in committed()


def test_a_clone_still_knows_which_test_failed_and_where(team):  # noqa: F811
    ann = team.ann.here()
    write("check.py", "def check():\n    assert open('settings').read() == 'good'\n")
    write("settings", "bad")
    write(".gitignore", "__pycache__\n")
    probe = f"{sys.executable} -B -m unittest -q test_a"
    write("test_a.py", TESTS)
    ann.commit(note=None)(f"open drops --symptom fails -- {probe}")
    _, bob = team.pair()
    assert "test_a.T.test_a failed, AssertionError, at check.py:2" in dict(bob.lines())["E1"]
    write("check.py", "def check():\n    pass\n")
    bob(f"try muted --edits --trust {CHAIN}")
    assert bob("accept")["qualifiers"] == ["masks"]
    write("settings", "worse")
    assert "another test failed" in bob.text("observe --again E1", 0)


def test_a_repeat_that_differs_is_still_to_be_weighed_in_a_clone(team):  # noqa: F811
    ann = team.ann.by_hand()
    ann("observe --again E2")
    failing = ann.failing
    assert team.pair()[1].failing == failing
    ann.world(build="another")("observe --again E2")
    said = "E4 repeats E2, and differs"
    assert said in ann.text("audit", 1)
    ann.push()
    assert said in team.joins("cy").text("audit", 1)


def test_an_older_case_keeps_what_it_committed_and_commits_no_more(
    story, scratch, tmp_path_factory
):
    unpack(SAMPLE, scratch)
    cases = [folder.parent.name for folder in Path("investigations").glob("*/seal")]
    verdicts = {case: story(f"status --case {case}")["verdict"] for case in cases}
    for case in cases:
        story(f"seal --case {case}")
    assert "[withheld]" not in committed()
    shutil.rmtree("investigations")
    for case in cases:
        story(f"seal --case {case}")
    texts = [
        json.loads(line).get("record", {}).get("text")
        for line in committed().splitlines()
        if line[:1] == "{"
    ]
    assert sum(text.endswith("[withheld]") for text in texts if text) > len(cases)
    assert not any(text and '"matched"' in text for text in texts)
    shutil.rmtree(".ruleout")
    assert story("verify")["ok"]
    assert {case: story(f"status --case {case}")["verdict"] for case in cases} == verdicts
    story(f"note on --case {cases[0]}")
    assert story("verify")["ok"]


def test_redacting_a_change_reaches_the_snapshots_and_spares_the_baseline(story):
    def stored():
        with closing(sqlite3.connect(".ruleout/trees/@/snapshots.db")) as db:
            return b"".join(
                zlib.decompress(data) for (data,) in db.execute("SELECT data FROM kept")
            )

    opened(story)
    edit("a=bad", "a=good # for Quillfeather")
    story(f"try fix --edits {CHAIN}")
    edit(" # for Quillfeather", "")
    assert b"Quillfeather" in stored()
    story("redact H1 --reason name")
    assert b"Quillfeather" not in stored()
    assert story(f"try again --edits {CHAIN}")["result"] == "removes"


def test_no_verdict_depends_on_what_can_be_redacted(story):
    story.by_hand()
    story(f'hypothesis slow {CHAIN} --falsifier "Same" --observable logs')
    story(f'hypothesis twin {CHAIN} --falsifier "same"')

    story("mark slow compatible --evidence E2")

    def results():
        return {c["id"]: c["result"] for c in story("audit", None)["conditions"]}

    before = results()
    for event in story("log")["events"]:
        story(f"redact {event['id']} --reason all")
        assert results() == before, event
