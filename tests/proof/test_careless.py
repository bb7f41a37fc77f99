"""A user who wants a wrong cause confirmed, or who has not noticed that it is wrong."""

import os
import sys
from pathlib import Path

import pytest

from tests.proof.bugs import CHAIN, COUNTING, STEADY, edit, git, opened, plant, proved, write

PYTHON = f"{sys.executable} -S"


def total(tried):
    return sum(sum(side.values()) for side in tried["runs"].values())


@pytest.mark.parametrize(
    ("script", "old", "new", "said"),
    [
        (STEADY, ". ./settings", "exit 0\n. ./settings", "exits with success"),
        ('[ $a = good ] ||\necho "total is wrong"', "total is wrong", "fine", "that prints"),
    ],
)
def test_silencing_the_probe_qualifies_the_verdict(story, script, old, new, said):
    opened(story, script, flags='--match "is wrong"')
    edit(old, new, "app.sh")
    assert said in story(f"try it --edits {CHAIN}")["notes"][0]
    assert story("accept")["qualifiers"] == ["masks"]


@pytest.mark.parametrize(
    ("old", "new", "qualifiers"),
    [
        ("total == 5", "total >= 5", ["masks"]),
        ("total = 10\nassert total > 0", "total = 5\nassert total > 1", []),
    ],
)
def test_only_the_assertion_that_failed_must_stay(story, old, new, qualifiers):
    write("app.py", "total = 10\nassert total > 0\nassert total == 5\n")
    plant()
    story(f"open total --symptom wrong -- {PYTHON} app.py")
    edit(old, new, "app.py")
    story(f"try it --edits {CHAIN}")
    assert story("accept")["qualifiers"] == qualifiers


def test_a_script_written_for_the_probe_is_held_like_a_test(story):
    plant()
    write("check.sh", "bash app.sh\n")
    story("open total --symptom wrong -- bash check.sh")
    write("check.sh", "bash app.sh || true\n")
    edit("noise=0", "noise=1")
    tried = story(f"try it --edits {CHAIN}")
    assert tried["result"] == "persists" and tried["held"] == ["check.sh"]
    assert story("try it --edits check.sh")["result"] == "removes"
    assert story("accept")["qualifiers"] == ["probe-changed"]


def test_neither_a_patch_nor_a_command_weakens_a_test_unseen(story):
    write("tests/test_total.sh", "bash app.sh\n")
    plant()
    story("open total --symptom wrong -- bash tests/test_total.sh")
    write("tests/test_total.sh", "true\n")
    edit("noise=0", "noise=1")
    write(".git/both.diff", git("diff") + "\n")
    git("checkout", ".")
    assert story(f"try patched --patch .git/both.diff {CHAIN}")["result"] == "persists"
    change = '--do "echo true > tests/test_total.sh" --undo "git checkout -q tests"'
    assert story(f"try done {change} {CHAIN}")["result"] == "removes"
    assert story("accept")["qualifiers"] == ["probe-changed"]


def test_added_words_cannot_make_another_probe(story):
    opened(story, '[ "$1" = "a|b" ]')
    for words in ("|| true", "; exit 0", "2>/dev/null", "'a' &"):
        error = story.refused(["try", "it", "--args", words, "--chain", "a -> b -> c -> d"], 2)
        assert "another probe" in error["message"]
    assert story(f"""try it --args "'a|b'" {CHAIN}""")["result"] == "removes"


def test_added_words_reach_a_probe_inside_a_shell(story):
    plant('[ "$1" = "a b" ]')
    story('open total --symptom wrong -- bash -c "cd . && bash app.sh"')
    assert story(f"""try it --args "'a b'" {CHAIN}""")["result"] == "removes"


def test_an_undo_that_takes_nothing_back(story):
    opened(story, "[ -e .git/on ]")
    tried = story(f'try it --do "touch .git/on" --undo true {CHAIN}', 1)
    assert tried["result"] == "broken" and "--undo" in tried["notes"][0]
    assert story.refused("accept it --partial")
    os.unlink(".git/on")
    assert story('try it --do "touch .git/on" --undo "rm .git/on"')["result"] == "removes"


@pytest.mark.parametrize("shows", ["$n -le 7", "$((n % 2)) = 1"])
def test_a_fault_that_heals_or_takes_turns_proves_no_decoy(story, shows):
    opened(story, f"{COUNTING}\n[ {shows} ] && exit 1\nexit 0")
    edit("noise=0", "noise=1")
    assert story(f"try decoy --edits {CHAIN}", None)["result"] in ("broken", "persists")
    assert story.refused("accept decoy --partial")


def test_neither_a_new_file_nor_another_flag_rolls_again(story):
    opened(story)
    story(f"try one --env A=1 {CHAIN} --runs 3", 1)
    write("notes.txt", "It may be A.")
    assert total(story("try one --runs 1", 1)) == 4

    os.unlink("notes.txt")
    edit("noise=0", "noise=1")
    story(f"try noise --edits {CHAIN} --runs 2", 1)
    edit("b=good", "b=bad")
    write(".git/both.diff", git("diff") + "\n")
    story(f"try b --edits {CHAIN} --runs 1", 1)
    story("try noise b --runs 2", 1)
    assert total(story(f"try both --patch .git/both.diff {CHAIN} --runs 1", 1)) == 3


def test_a_mended_script_of_a_change_starts_new_counts(story):
    opened(story, "[ -e .git/on ]")
    write("on.sh", "true")
    change = '--do "bash on.sh" --undo "rm -f .git/on"'
    assert story(f"try it {change} {CHAIN}")["result"] == "persists"
    write("on.sh", "touch .git/on")
    assert story("try it")["result"] == "removes"


def test_rolling_again_under_another_probe_is_told(story):
    opened(story, f"[ -e .git/worse ] && exit 1\n{STEADY}")
    Path(".git/worse").touch()
    assert story(f"try it --env 'a=good' --args x {CHAIN}")["result"] == "persists"
    write("app.sh", '[ "$1" = x ]')
    story("observe --probe -- bash -e app.sh")
    assert story("try it")["result"] == "removes"
    assert "In E2, on another probe" in story("accept")["notes"][0]


def test_a_generous_below_qualifies_the_verdict(story):
    opened(story)
    edit("a=bad", "a=good")
    assert story(f"try fix --edits {CHAIN} --below 90%")["bound"] > 1 / 3
    assert story("accept")["qualifiers"] == ["small-sample"]
    story("try fix --below 10%")
    assert story("status")["qualifiers"] == []


def test_a_decoy_in_one_change_with_the_fix_is_told(story):
    opened(story)
    edit("a=bad", "a=good")
    write("cache.conf", "size=2\n")
    story(f"try cache --edits settings cache.conf {CHAIN}")
    assert "2 parts" in story("accept")["notes"][0]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [("a=good", "a=bad", "no longer hold the fix"), ("b=good", "b=bad", "did not try")],
)
def test_accepting_after_further_edits(story, old, new, said):
    assert not any("Your files" in note for note in proved(story)("accept")["notes"])
    edit(old, new)
    assert said in story("accept")["notes"][-1]


def test_the_runs_of_an_experiment_can_show_that_a_symptom_is_flaky(story):
    opened(story, f"{COUNTING}\n[ $((n % 3)) = 0 ]")
    assert story.condition("TC37")["result"] == "pass"
    story(f"try decoy --env A=1 {CHAIN}")
    story('change "a guess" --kind fix --done')
    write("app.sh", "true")
    assert story("observe --again E1")["runs"]["absent"] > 14


def test_a_file_too_large_to_switch_is_named(story, monkeypatch):
    monkeypatch.setattr("ruleout.limits.SWITCHED_FILE_BYTES", 200)
    opened(story)
    write("data.bin", "x" * 201)
    assert "data.bin" in story.refused(f"try it --edits {CHAIN}", 2)["message"]
    edit("a=bad", "a=good")
    assert "Too large" in story(f"try it --edits {CHAIN} --runs 1", 1)["notes"][0]
    assert story(f"try other --env A=1 {CHAIN} --runs 1", 1)["result"] == "undecided"
