"""A store whose records are of version 2 opens whole, verifies, and keeps its verdicts."""

import json
import shutil
from pathlib import Path

import pytest

from tests.released.calling import do, unpack
from tests.released.make_version_2 import SAMPLE, STORIES
from tests.released.test_stored import broken


@pytest.fixture
def replies(scratch):
    unpack(SAMPLE, scratch)
    return json.loads(Path("replies.json").read_text())


def test_the_sample_holds_the_events_of_version_2(replies):
    files = Path("investigations").glob("*/case.jsonl")
    entries = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
    facts = [entry["record"]["attributes"]["ruleout"] for entry in entries if "record" in entry]
    events = {own["event"] for own in facts if own["v"] == 2}
    assert events >= {"tried", "accounted", "set-aside", "searched", "merged", "accepted"}


@pytest.mark.parametrize("with_store", [True, False])
def test_each_case_reads_and_verifies_as_it_did(replies, with_store):
    if not with_store:
        shutil.rmtree(".ruleout")
    assert broken(replies) == []
    assert {seal["case"] for seal in do("verify")["seals"]} == {tell.__name__ for tell in STORIES}
