"""What bdf9de4 committed verifies, rechecks and can be carried on, with its store or in a clone."""

import json
import shutil
from pathlib import Path

import pytest

from tests.released.calling import WHY, ask, commit, do, unpack
from tests.released.make_bdf9de4 import PROJECT, STORIES, write
from tests.released.test_stored import broken


@pytest.fixture(params=["with its store", "in a clone"])
def replies(request, scratch):
    unpack(PROJECT, scratch)
    released = json.loads(Path("replies.json").read_text())
    if request.param == "in a clone":
        shutil.rmtree(".ruleout")
        del released["checkpoint list"]
    return released


def test_each_case_reads_and_verifies_as_it_did(replies):
    assert broken(replies) == []
    names = {tell.__name__ for tell in STORIES}
    assert {seal["case"] for seal in do("verify")["seals"]} == names
    do(*(f"verify investigations/{name}/case.jsonl" for name in names))


def test_its_fix_is_rechecked(replies):
    found = {one["case"]: one["result"] for one in do("recheck --trust")["cases"]}
    assert found.pop("experiment") == "holds"
    assert set(found.values()) == {"skipped"}
    write(limit=10)
    assert ask("recheck experiment --trust")["cases"][0]["result"] == "regressed"


@pytest.mark.slow
def test_the_open_case_is_carried_on_and_keeps_its_committed_output(replies):
    do("use unfinished", "observe --again E1 --trust")
    write(size=2)
    assert do(f"try size --edits size --trust {WHY}")["result"] == "removes"
    do("accept", "audit --strict")
    commit()
    assert "size is 1" in Path("investigations/unfinished/case.jsonl").read_text()
    do("verify", "verify investigations/unfinished/case.jsonl")
    assert do("recheck unfinished --trust")["cases"][0]["result"] == "holds"


def test_an_accepted_case_takes_a_note_and_keeps_its_verdict(replies):
    for case in ("experiment", "bisection", "shrinking", "accounting", "elimination"):
        do(f"note 'Read again.' --case {case}", f"audit --strict --case {case}")
        do(f"verify investigations/{case}/case.jsonl")
