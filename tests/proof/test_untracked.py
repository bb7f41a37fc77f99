"""Files that are the user's own affair stay out of a change, and out of the record."""

import os
import random
from pathlib import Path

import pytest

from ruleout import limits
from tests.proof.bugs import CHAIN, COUNTING, STEADY, commit, edit, git, opened, plant, write

pytestmark = pytest.mark.slow

TRY = f"try fix {CHAIN} --edits"


def published(story):
    story("note handing-over")
    return "".join(p.read_text() for p in Path("investigations").rglob("*") if p.is_file())


@pytest.mark.parametrize("paths", ["", "."])
def test_only_the_files_that_the_fix_needs_join_it(story, paths):
    write("old.csv", "Quillfeather 1\n")
    plant()
    git("rm", "-q", "--cached", "old.csv")
    git("commit", "-qm", "untrack")
    story("open total --symptom wrong -- bash app.sh")
    for name in ("customers.csv", "old.csv", "zoo/customers.txt"):
        write(name, "Quillfeather 2\n")
    write("extra", "a=good # tulip\n")
    edit("noise=0", ". ./extra")
    assert story(f"{TRY} {paths}")["result"] == "removes"
    story("accept")
    text = published(story)
    assert "tulip" in text and "Quillfeather" not in text and "customers" not in text
    assert Path("customers.csv").read_text() == "Quillfeather 2\n"


def test_a_file_that_a_flaky_symptom_needs_joins(story):
    opened(story, f"{COUNTING}; [ -e extra ] || [ $((n % 3)) != 1 ]")
    write("extra", "tulip\n")
    edit("noise=0", "noise=1")
    assert story(TRY)["result"] == "removes"
    assert "tulip" in published(story)


@pytest.mark.parametrize("paths", ["settings new/notes", "settings new"])
def test_a_named_file_joins(story, paths):
    opened(story)
    edit("a=bad", "a=good")
    write("new/notes", "tulip\n")
    story(f"{TRY} {paths}")
    assert "tulip" in published(story)


def test_a_guess_that_fails_publishes_none_and_still_works_with_another(story):
    script = '[ $a = good ] || { echo "a is wrong"; exit 1; }\n[ $b = good ]'
    opened(story, script, "a=bad\n\n\n\n\n\n\n\nb=bad\n")
    write("extra", "a=good # Quillfeather\n")
    edit("a=bad", ". ./extra")
    assert story(TRY)["result"] == "persists"
    edit("b=bad", "b=good")
    story(f"try other {CHAIN} --edits")
    assert story("try fix other")["result"] == "removes"
    assert "Quillfeather" not in published(story)


def test_an_idle_file_that_is_the_only_edit_is_not_published(story):
    opened(story)
    write("customers.csv", "Quillfeather\n")
    assert story(TRY)["result"] == "persists"
    text = published(story)
    assert "Quillfeather" not in text and "customers" not in text


@pytest.mark.parametrize("mark", ["--skip-worktree", "--assume-unchanged"])
def test_a_local_setting_is_never_switched_or_published(story, mark):
    write("local", "owner=shared\n")
    good = plant(f"cat local >> .git/seen\n{STEADY}", "a=good\nb=good\n")
    edit("a=good", "a=bad")
    write("local", "owner=shared2\n")
    culprit = commit()
    git("update-index", mark, "local")
    write("local", "owner=Quillfeather\n")
    edit("a=bad", "a=good")
    story("open total --symptom wrong --since HEAD -- bash app.sh")
    assert story(f"bisect --good {good}")["culprit"] == culprit
    assert set(Path(".git/seen").read_text().split()) == {"owner=Quillfeather"}
    write("local", "owner=Quillfeather2\n")
    write(".git/seen", "")
    tried = story(TRY)
    assert tried["result"] == "removes" and "skip-worktree" in " ".join(tried["notes"])
    story("accept")
    assert story("recheck --trust")["cases"][0]["result"] == "holds"
    assert set(Path(".git/seen").read_text().split()) == {"owner=Quillfeather2"}
    assert "Quillfeather" not in published(story)


def test_a_large_file_leaves_the_rest_of_the_patch_on_record(story):
    write("image", "")
    opened(story)
    edit("a=bad", "a=good")
    Path("image").write_bytes(random.Random(0).randbytes(limits.RECORDED_PATCH_BYTES))
    assert story(TRY)["result"] == "removes"
    text = published(story)
    assert "+a=good" in text and "GIT binary patch" not in text


def test_a_file_name_need_not_be_utf_8(story):
    name = os.fsdecode(b"caf\xe9")
    write(name, "a=bad\n")
    opened(story, f". ./caf*\n{STEADY}")
    write(name, "a=good\n")
    assert story(TRY)["result"] == "removes"
    story("accept")
    assert story("recheck --trust")["cases"][0]["result"] == "holds"
