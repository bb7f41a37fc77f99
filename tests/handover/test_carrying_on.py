"""A colleague carries on from a clone or a pull, with no import."""

import shutil
from pathlib import Path

import pytest

from tests.handover.team import BUNDLE, FOLDER
from tests.proof.bugs import CHAIN, edit, write


def test_a_note_leaves_the_case_ready_to_commit_and_a_clone_sees_where_it_stands(team):
    ann = team.ann.confirmed()
    ann('note "an old thought" --doubt "an old doubt"')
    said = ann.text('note "looks like the queue" --doubt "logs are sampled" --next "count them"')
    assert f"git add {FOLDER}" in said
    ann.push(note=None)
    bob = team.joins("bob")
    status = bob.text("status")
    assert "note: looks like the queue\ndoubts: logs are sampled\nplans: count them\n" in status
    assert bob("verify")["ok"]
    assert not (bob.folder / ".ruleout").exists()


def test_the_first_write_takes_the_case_in_and_so_does_one_after_a_pull(team):
    team.ann.confirmed()
    ann, bob = team.pair()
    assert bob.saw("queue full") == "E2"
    bob.push()
    ann.pull()
    assert ann("status")["evidence"]["E2"] == "queue full"
    assert ann("verify")["ok"]
    assert ann.saw("and again") == "E3"
    ann.push()
    bob.pull()
    assert bob.saw("once more") == "E4"
    assert bob("verify")["ok"]


def test_a_strangers_commands_still_need_trust(team):
    team.ann.confirmed().model()
    _, bob = team.pair()
    assert bob.refused("run build")["code"] == "untrusted"
    assert bob("run build --trust")["outcome"] == "same"


def test_an_older_branch_hides_nothing_of_the_store(team):
    ann = team.ann.confirmed().commit()
    ann.saw("later")
    ann.commit().git("checkout", "-q", "HEAD^")
    assert "E2" in ann("status")["evidence"]
    assert ann("verify")["ok"]


def test_a_store_that_lost_records_is_not_taken_for_one_that_is_behind(team):
    ann = team.ann.confirmed()
    shutil.copyfile(".ruleout/ledger.db", "../older.db")
    ann.saw("later")
    ann.commit()
    shutil.copyfile("../older.db", ".ruleout/ledger.db")
    (fault,) = ann("verify", 1)["faults"]
    assert (fault["label"], fault["next"]) == ("E2", f"ruleout import {BUNDLE}")
    assert "diverged" not in fault["message"]
    ann(fault["next"])
    assert ann("verify")["ok"]


def test_git_clean_loses_no_record_that_the_pulled_bundle_lacks(team):
    team.ann.confirmed()
    ann, bob = team.pair()
    bob.saw("one"), bob.saw("two"), bob.push()
    ann.saw("only mine")
    ann.pull()
    shutil.rmtree(ann.folder / ".ruleout")
    assert ann("status")["evidence"]["E2"] == "only mine"


@pytest.fixture
def probed(team):
    return team.ann.probing()


def test_edits_can_be_tried_in_a_clone(team, probed):
    _, bob = team.pair()
    edit("a=bad", "a=good")
    refusal = bob.refused(f"try fix --edits {CHAIN}")
    assert refusal["code"] == "untrusted"
    assert bob(refusal["next"])["result"] == "removes"
    assert bob("accept")["qualifiers"] == []


def test_a_colleagues_committed_edits_can_be_tried_again(team, probed):
    write("more", "not committed when the symptom showed")
    probed("taint E1 --reason redo")
    probed("observe --for symptom --source reproduction --probe -- bash app.sh")
    edit("a=bad", "a=good")
    probed(f"try fix --edits {CHAIN} --runs 4", 1)
    _, bob = team.pair()
    assert bob("try fix --trust")["result"] == "removes"
    assert bob("show E4")["fields"]["rests_on"] == ["E2", "E3"]


def test_where_the_files_cannot_be_made_again_the_remedy_works(team, probed):
    write("scratch.txt", "never committed")
    probed("taint E1 --reason redo")
    probed("observe --for symptom --source reproduction --probe -- bash app.sh")
    Path("scratch.txt").unlink()
    _, bob = team.pair()
    edit("a=bad", "a=good")
    remedy = bob.refused(f"try fix --edits {CHAIN} --trust", 2)["next"]
    assert remedy.startswith("ruleout observe --again E2 --since ")
    assert bob(remedy)["symptom"] == "present"
    assert bob(f"try fix --edits {CHAIN}")["result"] == "removes"
    assert bob("accept")["qualifiers"] == []
