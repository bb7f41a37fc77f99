import os
import time

import pytest

from ruleout import limits
from ruleout.errors import BadInput, NotFound
from ruleout.worktree import snapshots
from ruleout.worktree.errors import DoesNotApply, InTheWay
from ruleout.worktree.ownership import own_edits
from ruleout.worktree.switch import Switch
from ruleout.worktree.tree import Tree
from tests.switching.project import AFTER, BEFORE, Link, Program, Project


def test_equal_content_has_one_id_however_it_was_reached(project, scratch):
    first = project.state({"a": "1", "b": "2"})
    second = project.state({"a": "3"})
    assert second != first
    assert project.tree.with_file(second, "a", b"1") == first == project.state({"a": "1"})
    assert Project(scratch / "other").state({"b": "2", "a": "1"}) == first
    assert len({first, project.state({"a": Program("1")}), project.state({"a": Link("1")})}) == 3
    assert project.tree.has(first)
    assert not project.tree.has("f" * 20)
    with pytest.raises(NotFound, match="not kept in this worktree"):
        project.tree.changed(first, "f" * 20)


def test_an_edit_that_keeps_the_size_and_the_mtime_is_seen(project, monkeypatch):
    monkeypatch.setattr("ruleout.worktree.tree._SETTLED_NS", 0)
    first = project.state({"a": "1"})
    was = (project.root / "a").stat()
    time.sleep(0.02)
    project.write({"a": "2"})
    os.utime(project.root / "a", ns=(was.st_atime_ns, was.st_mtime_ns))
    assert project.tree.changed(first, project.tree.snapshot()) == ["a"]


def test_snapshots_far_apart_compare_as_near_ones_do(project):
    few = project.state({"a": "1"})
    many = project.state({f"many/{n}": str(n) for n in range(1100)})
    near = project.state({"many/7": "x", "a": None})
    tree = Tree(project.root, project.folder)
    assert tree.changed(many, near) == tree.changed(near, many) == ["a", "many/7"]
    assert len(tree.changed(few, near)) == 1101
    assert tree.mixed(near, few, ["many", "a"]) == few


def test_ignored_files_and_ruleouts_own_are_left_out(project):
    tree = Tree(project.root, project.folder, ["data/store.db"])
    project.write({".gitignore": "*.log\n"})
    first = tree.snapshot()
    left = "x.log investigations/a/b.md .praescientia/x data/store.db data/store.db-wal"
    project.write(dict.fromkeys([*left.split(), "m/__pycache__/m.pyc", "data/store.dbx"], "x"))
    assert tree.changed(first, tree.snapshot()) == ["data/store.dbx"]


def test_bytes_are_exact_and_outlive_gits_history(project):
    project.git("config", "core.autocrlf", "true")
    project.git("config", "filter.upper.clean", "tr a-z A-Z")
    project.commit({".gitattributes": "*.up filter=upper\n", "a.up": "low\n", "w": b"x\r\ny\n"})
    first = project.tree.snapshot()
    project.write({"a.up": "other\n", "w": None})
    project.git("commit", "-qa", "--amend", "-m", "amended")
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "-q", "--prune=now")
    tree = Tree(project.root, project.folder)
    assert [tree.read(first, path) for path in ("a.up", "w", "no")] == [b"low\n", b"x\r\ny\n", None]


def test_a_linked_worktree_works(project, scratch):
    old = project.commit({"a": "1"})
    project.commit({"a": "2"})
    project.git("worktree", "add", "-q", str(scratch / "linked"))
    linked, untouched = Project(scratch / "linked", init=False), project.git_picture()
    with Switch(linked.tree) as switch:
        switch.to(linked.tree.at_commit(old, switch.origin))
        assert (linked.read("a"), project.read("a")) == ("1", "2")
    assert project.git_picture() == untouched


def test_outside_git_it_says_that_it_needs_git(scratch):
    with pytest.raises(BadInput, match="needs git"):
        Project(scratch / "plain", init=False).tree.snapshot()


def test_a_large_file_that_commits_differ_in_can_be_kept(project, monkeypatch):
    monkeypatch.setattr(limits, "SWITCHED_FILE_BYTES", 1000)
    old = project.commit({"a": "1", "dump": "x" * 2000})
    project.commit({"a": "2", "dump": "y" * 2000})
    now = project.tree.snapshot()
    assert project.tree.changed(now, project.tree.at_commit(old, now, keep=["dump"])) == ["a"]


def test_large_files_are_named_and_never_copied_or_switched(project, monkeypatch):
    monkeypatch.setattr(limits, "SWITCHED_FILE_BYTES", 1000)
    first = project.state({"a": "1", "dump": os.urandom(200_000)})
    second = project.state({"a": "2", "dump": "x" * 2000})
    assert project.tree.unswitchable(first, second) == ["dump"]
    assert own_edits(project.tree, first, second, {})[0].paths == ["a"]
    assert (project.folder / "snapshots.db").stat().st_size < 100_000
    with Switch(project.tree) as switch:
        switch.to(first)
        assert (project.read("a"), project.read("dump")) == ("1", "x" * 2000)
    monkeypatch.setattr(limits, "UNTRACKED_BYTES", 1500)
    with pytest.raises(BadInput, match=r"mostly in env\. Name that in \.gitignore"):
        project.state({"env/a": "x" * 900, "env/b": "x" * 900})


def test_submodules_and_nested_repositories_are_switched(project):
    library = Project(project.root / "library")
    library.commit({"l": "1"})
    old = project.commit({"a": "1"})
    library.commit({"l": "2"})
    project.commit({})
    Project(project.root / "nested")
    first = project.state({"nested/n": "1"})
    second = project.state({"library/l": "3", "nested/n": "2"})
    assert project.tree.changed(first, second) == ["library/l", "nested/n"]
    assert project.tree.read(project.tree.revert(first, "HEAD"), "library/l") == b"1"
    with Switch(project.tree) as switch:
        switch.to(project.tree.at_commit(old, first))
        assert (project.read("library/l"), project.read("nested/n")) == ("1", "1")
    assert project.tree.snapshot() == second


def test_a_commit_is_laid_over_the_untracked_files(project):
    old = project.commit(BEFORE)
    before = project.state({"notes": "mine"})
    project.write({"notes": None})
    new = project.commit(AFTER)
    after = project.state({"notes": "mine"})
    dirty = project.state({"plain.txt": "dirty"})
    assert project.tree.at_commit(old, dirty) == before
    assert project.tree.at_commit(new, dirty) == after
    kept = project.tree.at_commit(old, dirty, keep=["plain.txt", "new"])
    assert project.tree.changed(before, kept) == ["new/deep/file.txt", "plain.txt"]
    assert project.tree.revert(after, new) == before
    with pytest.raises(NotFound, match="no commit 'nonsense'"):
        project.tree.at_commit("nonsense", after)


def test_a_commit_has_the_line_endings_of_a_checkout(project):
    old = project.commit({".gitattributes": "*.bat eol=crlf\n", "a.bat": b"1\r\n"})
    project.commit({"a.bat": b"2\r\n"})
    tree = project.tree
    assert tree.read(tree.at_commit(old, tree.snapshot()), "a.bat") == b"1\r\n"


def test_untracked_files_in_a_commits_way_are_named(project):
    old = project.commit(dict.fromkeys(["a", "b/c", "d", "same", "x.log"], "1"))
    project.commit({**dict.fromkeys(["a", "b", "d", "same", "x.log"]), ".gitignore": "*.log"})
    now = project.state({"a": "mine", "b": "mine", "d/e": "mine", "same": "1", "x.log": "mine"})
    with pytest.raises(InTheWay) as raised:
        project.tree.at_commit(old, now)
    assert raised.value.paths == ["a", "b", "d/e", "x.log"]


def test_a_revert_merges_with_later_changes_or_says_why_not(project):
    project.commit({"a": "1\n2\n3\n4\n"})
    commit = project.commit({"a": "1\nbug\n3\n4\n"})
    tree = project.tree
    later = project.state({"a": "0\n1\nbug\n3\nfour\n"})
    assert tree.read(tree.revert(later, commit), "a") == b"0\n1\n2\n3\nfour\n"
    with pytest.raises(DoesNotApply, match="a has changed there since"):
        tree.revert(project.state({"a": "1\nworse\n3\n4\n"}), commit)


@pytest.mark.parametrize("setting", ["core.untrackedCache", "core.splitIndex", "index.sparse"])
def test_nothing_under_a_read_only_git_folder_changes(project, setting):
    project.git("config", setting, "true")
    old = project.commit(BEFORE)
    project.commit(AFTER)
    project.write({"plain.txt": "stashed"})
    project.git("stash", "-q")
    project.write({"plain.txt": "staged"})
    project.git("add", "plain.txt")
    project.write({"plain.txt": "unstaged"})
    for place in [*project.git_picture()]:
        place.chmod(place.stat().st_mode & ~0o222)
    untouched, files, tree = project.git_picture(), project.picture(), project.tree
    time.sleep(0.02)
    now = tree.snapshot()
    then = tree.at_commit(old, now)
    with Switch(tree) as switch:
        assert switch.to(tree.apply(now, tree.diff(now, then)))
        assert not switch.to(tree.revert(tree.at_commit("HEAD", now), "HEAD"))
    assert project.git_picture() == untouched
    assert project.picture() == files


def test_pruning_drops_the_snapshots_that_have_long_gone_unused(project, monkeypatch):
    large = os.urandom(200_000)
    wanted, unused = (project.state({"same": "kept", "file": text}) for text in ("one", large))
    now = project.state({"file": "three"})
    later = snapshots._today() + limits.SNAPSHOT_DAYS + 1
    monkeypatch.setattr(snapshots, "_today", lambda: later)
    project.tree.store.keep(wanted)
    with Switch(project.tree) as switch:
        switch.to(wanted)
    project.tree.store.prune()
    tree = Tree(project.root, project.folder)
    assert not tree.has(unused) and (project.folder / "snapshots.db").stat().st_size < len(large)
    assert [tree.read(wanted, path) for path in ("same", "file")] == [b"kept", b"one"]
    assert tree.snapshot() == now and tree.read(now, "file") == b"three"
    assert project.state({"file": large}) == unused and project.tree.read(unused, "file") == large
