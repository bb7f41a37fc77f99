import json
import subprocess

import pytest

from ruleout.errors import BadInput
from ruleout.worktree.errors import DoesNotApply
from ruleout.worktree.ownership import pieces, with_pieces
from ruleout.worktree.patches import Patch
from tests.switching.project import AFTER, BEFORE, Project

LINES = "".join(f"line {n}\n" for n in range(40))
SMALL = "--- a/src/a.txt\n+++ b/src/a.txt\n@@ -1,3 +1,3 @@\n é\n \n-old\n+new\n"


def test_every_kind_of_change_survives_json_and_git_takes_it(project, scratch):
    a, b, tree = project.state(BEFORE), project.state(AFTER), project.tree
    patch = tree.diff(a, b)
    stored = json.dumps(patch.text, ensure_ascii=False).encode()
    assert Patch.parse(json.loads(stored)) == patch
    assert patch.paths == tree.changed(a, b)
    assert patch.binary == ["image.bin", "latin.txt"]
    assert "+++ b/with space/naïve 名.txt" in patch.text
    assert (tree.apply(a, patch), tree.apply(b, patch, reverse=True)) == (b, a)
    reviewer = Project(scratch / "reviewer")
    reviewer.write(BEFORE)
    reviewer.git("apply", given=patch.text.encode())
    assert reviewer.tree.snapshot() == b


@pytest.mark.parametrize(
    "words",
    [
        ["show", "--binary", "-M"],
        ["show", "--binary", "--no-prefix", "--no-renames"],
        ["show", "--binary", "-U0"],
        ["format-patch", "-1", "--stdout"],
    ],
)
def test_what_git_writes_is_read(project, words):
    project.commit({**BEFORE, "old name.txt": LINES})
    a = project.tree.snapshot()
    project.commit({**AFTER, "old name.txt": None, "moved/new name.txt": LINES + "more\n"})
    saved = subprocess.run(["git", *words], cwd=project.root, capture_output=True).stdout
    assert project.tree.apply(a, Patch.parse(saved)) == project.tree.snapshot()


@pytest.mark.parametrize(
    "saved",
    [
        SMALL.encode("utf-8-sig"),
        SMALL.replace("\n", "\r\n").encode(),
        SMALL.replace("\n", "\r\n").encode("utf-16"),
        SMALL.replace("\n", "\r\n").rstrip().encode(),
        SMALL.replace("\n \n", "\n\n").rstrip().encode(),
        SMALL.replace("a/src/a.txt", "src/a.txt.orig\t2026-01-01").replace("b/src", "src").encode(),
        SMALL.replace("a/src/a.txt", "./src/a.txt")
        .replace("b/src/a.txt", "src/a.txt.new")
        .encode(),
        f"Try this:\n```diff\n{SMALL}```\n".encode(),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_patch_is_read_as_people_save_it(project, scratch, saved, end):
    (scratch / "fix.patch").write_bytes(saved)
    a = project.state({"src/a.txt": "é\n\nold\n".replace("\n", end)})
    patched = project.tree.apply(a, Patch.read(scratch / "fix.patch"))
    assert project.tree.read(patched, "src/a.txt") == "é\n\nnew\n".replace("\n", end).encode()


def test_plain_diff_of_two_folders_adds_and_deletes(project, scratch):
    sides = {"old": {"a b": "1\n", "d/gone": "x\n"}, "new": {"a b": "2\n", "d/come": "y\n"}}
    for name, files in sides.items():
        Project(scratch / name, init=False).write(files)
    saved = subprocess.run(["diff", "-ruN", "old", "new"], capture_output=True).stdout
    a, b = project.state(sides["old"]), project.state({"d/gone": None, **sides["new"]})
    assert project.tree.apply(a, Patch.parse(saved)) == b


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SMALL.replace("src/", "../"), "leaves the worktree"),
        (SMALL.replace("src/", ".git/"), "enters .git"),
        (SMALL.replace("a/src", "/etc").replace("b/src", "/etc"), "leaves the worktree"),
        ("diff --git a/x b/y\nrename from x\nrename to ../y\n", "leaves the worktree"),
        (SMALL.replace("+new\n", ""), "damaged at line"),
        (SMALL + "+more\n", "damaged at line 8"),
        ("just words\n", "not a unified diff"),
        ("diff --git a/x b/x\nindex 1..2\nBinary files a/x and b/x differ\n", "--binary"),
    ],
)
def test_a_bad_patch_is_refused_by_its_cause(text, cause):
    with pytest.raises(BadInput, match=cause):
        Patch.parse(text)


def test_moved_lines_are_found_and_changed_ones_are_not(project):
    tree = project.tree
    patch = tree.diff(project.state({"a": LINES}), project.state({"a": LINES.replace("20", "x")}))
    moved = tree.apply(project.state({"a": "top\n" + LINES}), patch)
    assert tree.read(moved, "a").decode() == "top\n" + LINES.replace("20", "x")
    with pytest.raises(DoesNotApply, match="a: patch does not apply"):
        tree.apply(project.state({"a": LINES.replace("20", "y")}), patch)


def test_some_hunks_apply_alone_even_among_repeated_lines(project):
    block = "".join(f"{n}\n" for n in range(9))
    last = block.replace("4", "four")
    tree, a = project.tree, project.state({"a": "top\n" + block * 4})
    patch = tree.diff(a, project.state({"a": "new\n" * 9 + "top\n" + block + last + block * 2}))
    assert len(patch.hunks) == 2
    alone = tree.apply(a, patch.only(patch.hunks[1:]))
    assert tree.read(alone, "a").decode() == "top\n" + block + last + block * 2


def test_pieces_are_finer_than_hunks(project):
    tree, a = project.tree, project.state({"a": "1\n2\n3\n", "gone": "x"})
    b = project.state({"a": "one\ntwo\n3\n", "gone": None})
    every = pieces(tree, a, b)
    assert [piece.path for piece in every] == ["a", "a", "gone"]
    assert with_pieces(tree, a, b, every) == b
    assert with_pieces(tree, a, b, every[1:2]) == tree.with_file(a, "a", b"1\ntwo\n3\n")
