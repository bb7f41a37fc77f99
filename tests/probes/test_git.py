"""Worktrees, commits and stray files, against real git."""

import json
import subprocess
from pathlib import Path

import pytest

from ruleout.probes.git import Worktree, find_worktree, head_commit
from ruleout.probes.workspace import stray_files
from tests.support import ruleout


def git(*words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    return subprocess.check_output(["git", *identity, *words], text=True).strip()


def write(*paths):
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("x\n")


@pytest.fixture
def repo(tmp_path, monkeypatch):
    git("init", "-q", "the repo")
    monkeypatch.chdir("the repo")
    Path(".gitignore").write_text("*.log\n.env\nnode_modules/\nlocal/\n")
    write("src/app.py")
    git("add", ".")
    git("commit", "-qm", "Start")
    return str(tmp_path / "the repo")


def test_linked_worktrees_share_the_main_one(repo, tmp_path):
    git("worktree", "add", "-q", "../side")
    side = str(tmp_path / "side")
    git("-C", side, "commit", "-qm", "More", "--allow-empty")
    assert find_worktree("src") == Worktree(repo, repo, "")
    assert find_worktree("../side/src") == Worktree(side, repo, "side")
    assert head_commit(side) == git("-C", side, "rev-parse", "HEAD") != head_commit(repo)


@pytest.mark.parametrize("step", ["status", "pack-refs --all", "checkout -q --detach"])
def test_the_commit_is_gits(repo, step):
    git(*step.split())
    assert head_commit(repo) == git("rev-parse", "HEAD")


def test_outside_git_the_nearest_store_is_the_root(tmp_path):
    write("a/b/file")
    assert find_worktree("a/b").root == str(tmp_path / "a/b")
    write("a/.ruleout/ledger.db")
    assert find_worktree("a/b").main == str(tmp_path / "a")
    assert head_commit("a") is None
    git("init", "-q", "new")
    assert head_commit("new") is None


def test_stray_files(repo):
    write(".ruleout/ledger.db", "investigations/x/model.toml", ".praescientia/chain.json")
    assert stray_files(repo) == ([], [])
    write("src/né w.py", "notes.txt", "logs/a.log", ".env", "node_modules/m/i.js", "local/fix.py")
    assert stray_files(repo) == (
        ["notes.txt", "src/né w.py"],
        [".env", "local/", "logs/a.log", "node_modules/"],
    )
    assert stray_files(repo, source_only=True) == (["src/né w.py"], [".env", "local/fix.py"])
    assert stray_files(repo, ["src"]) == (["src/né w.py"], [])


def test_the_workspace_command(repo):
    assert ruleout("workspace").returncode == 0
    write("notes.txt")
    dirty = ruleout("workspace", cwd="src")
    assert (dirty.returncode, dirty.stdout.splitlines()[1]) == (1, "untracked  notes.txt")
    assert json.loads(ruleout("workspace", "--json").stdout)["untracked"] == ["notes.txt"]
    assert ruleout("workspace", "src").returncode == 0
    assert ruleout("workspace", "--source-only").returncode == 0
    assert ruleout("workspace", "typo").returncode == 2
    assert ruleout("workspace", cwd="..").returncode == 2
