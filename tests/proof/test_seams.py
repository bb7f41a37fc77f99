"""Where searching, trying and rechecking meet, and where the files move on between them."""

import os
import random
import shlex
import sys
from pathlib import Path

import pytest

import ruleout
from ruleout.worktree.patches import Patch
from tests.proof.bugs import CHAIN, commit, edit, git, opened, plant, proved, write

pytestmark = pytest.mark.slow

PYTHON = f"{sys.executable} -S"


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    coin = random.Random(5)
    monkeypatch.setattr("ruleout.running.loop.SystemRandom", lambda: coin)


def recheck(story, code=0):
    return story("recheck --trust", code)["cases"][0]


def test_a_reverted_fix_fails_though_the_probe_was_weakened_too(story):
    proved(story)("accept")
    commit()
    edit("a=good", "a=bad")
    edit("[ $a = good ]", "true", "app.sh")
    entry = recheck(story, 1)
    assert entry["result"] == "not-shown" and "not in these files" in entry["notes"][0]
    story("change 'a is no longer read' --kind fix --done")
    assert recheck(story)["result"] == "absent"


def test_a_probe_that_looks_at_another_checkout_passes_nothing(
    story, tmp_path_factory, monkeypatch
):
    plant()
    probe = shlex.quote(f"cd {shlex.quote(os.getcwd())} && bash app.sh")
    assert "relative paths" in story.text(f"open total --symptom wrong -- {probe}")
    edit("a=bad", "a=good")
    story(f"try fix --edits {CHAIN}")
    story("accept")
    assert recheck(story)["result"] == "holds"
    commit()
    git("clone", "-q", ".", clone := str(tmp_path_factory.mktemp("clone")))
    monkeypatch.chdir(clone)
    edit("a=good", "a=worse")
    entry = recheck(story, 1)
    assert entry["result"] == "broken" and "relative paths" in entry["notes"][-1]


@pytest.mark.parametrize(
    ("slip", "bug"),
    [
        ("E       TypeError: no sum", "E       assert 11 == 21"),
        ("FAILED t.py::test_a - assert 1", "FAILED t.py::test_a - KeyError: 'vat'"),
    ],
)
def test_bisect_does_not_follow_the_same_test_failing_otherwise(story, slip, bug):
    summary = "FAILED t.py::test_a\n1 failed in 0.01s\n"
    write("said", "1 passed in 0.01s\n")
    good = plant("cat said; ! grep -q failed said")
    write("said", f"{slip}\n{summary}")
    first = commit()
    write("said", f"{bug}\n{summary}")
    second = commit()
    story("open total --symptom wrong -- bash app.sh")
    found = story(f"bisect --good {good}")
    assert (found["culprit"], found["range"]) == (None, [first, second])


def test_a_pulled_fix_does_not_pass_for_an_idle_edit(story):
    opened(story)
    git("config", "user.email", "me@example.com")
    edit("a=bad", "a=good")
    commit("by a colleague")
    write("mine", "idle\n")
    assert "have changed settings" in story.refused(f"try it --edits {CHAIN}", 2)["message"]
    assert story(f"try it --edits mine {CHAIN}")["result"] == "persists"
    git("config", "user.email", "test@example.com")
    assert story(f"try own --edits {CHAIN}")["result"] == "removes"


def test_the_fix_of_a_found_commit_is_one_more_try(story):
    good = plant(settings="a=good\nb=good\n")
    edit("a=good", "a=bad")
    commit()
    story("open total --symptom wrong -- bash app.sh")
    story(f"bisect --good {good}")
    assert story(f"accept {CHAIN}")["next"][0].startswith("ruleout try NAME --edits")
    edit(". ./settings", "exit 0\n. ./settings", "app.sh")
    assert story(f"try muted --edits {CHAIN}")["result"] == "removes"
    assert recheck(story)["result"] == "skipped"
    git("checkout", "app.sh")
    edit("a=bad", "a=good")
    assert story(f"try mend --edits {CHAIN}")["next"] == ["ruleout report"]
    assert "(the edits of mend) worked" in story.text("status")
    assert recheck(story)["result"] == "holds"


def test_shrink_keeps_a_header_and_overwrites_no_other_file(story):
    write("in.csv", "name,qty\na,1\nb,x\nc,3\n")
    write("sum.py", "import csv\nsum(int(r['qty']) for r in csv.DictReader(open('in.csv')))\n")
    plant()
    story(f"open total --symptom crash -- {PYTHON} sum.py")
    assert "holds lines that" in story.refused("shrink in.csv --out sum.py", 2)["message"]
    write("least.csv", "a,1\n")
    found = story("shrink in.csv --out least.csv")
    assert (found["name"], found["result"]) == ("in_csv_line_3", "removes")
    assert Path("least.csv").read_text() == "name,qty\nb,x\n"


def test_whoever_fixed_it_first_is_told_how_to_go_on(story):
    plant()
    edit("a=bad", "a=good")
    (note,) = story("open total --symptom wrong -- bash app.sh", 1)["notes"]
    story(note[note.index("ruleout observe") :])
    assert story(f"try fix --edits {CHAIN}")["result"] == "removes"


def test_redacting_a_change_erases_its_copy(story):
    opened(story)
    story(f"try it --env CUSTOMER=Ingeborg {CHAIN}")
    story("redact H1 --reason personal")
    files = (path for path in Path().rglob("*") if path.is_file())
    assert not [path for path in files if b"Ingeborg" in path.read_bytes()]


def test_a_patch_with_mixed_line_ends_reads_as_a_clean_one():
    head = "diff --git a/n b/n\nnew file mode 100644\n--- /dev/null\n+++ b/n\n@@ -0,0 +1,2 @@\n"
    lines = f"{head}+one\n+two\n".splitlines()
    for odd in (0, 1):
        mixed = "".join(line + ("\r\n", "\n")[(at + odd) % 2] for at, line in enumerate(lines))
        assert Patch.parse(mixed) == Patch.parse("\n".join(lines))
    assert "+one\r\n" in Patch.parse(f"{head}+one\r\n+two\r\n").text


def test_a_fix_does_not_hold_just_because_later_code_needs_it(story):
    fails = "{ printf 'E   %s\\nFAILED t.py::test_a\\n1 failed in 0.01s\\n' \"$1\"; exit 1; }"
    check = "[ $a = good ] || fail 'assert 11 == 21'"
    opened(story, f"fail() {fails}\n{check}\necho 1 passed in 0.01s")
    edit("a=bad", "a=good")
    story(f"try fix --edits {CHAIN}")
    story("accept")
    assert recheck(story)["result"] == "holds"
    commit()
    edit("assert 11 == 21", "NameError: helper", "app.sh")
    commit()
    entry = recheck(story)
    assert entry["result"] == "absent" and "NameError, not AssertionError" in entry["notes"][0]


def test_python_may_give_paths_numbers_and_true(story):
    opened(story)
    with ruleout.Project() as project:
        assert ruleout.bisect(project, over=[1, 2]).ending == "good-shows"
        ruleout.shrink(project, Path("settings"), out=Path("least"))
        assert Path("least").exists()
        edit("a=bad", "a=good")
        chain = shlex.split(CHAIN)[1]
        assert ruleout.try_(project, "fix", edits=True, chain=chain).result == "removes"
        assert ruleout.shrink(project, edits=Path("settings")).places == ["settings:1"]


def test_a_needed_line_that_cannot_go_is_to_be_changed(story):
    found = opened(story)("shrink settings", 1)
    assert (found["needed"], found["result"]) == (["a=bad"], "broken")
    assert found["next"][0].startswith("ruleout try NAME --edits")
