"""Worktrees, commits and stray files, against real git."""

import json
import subprocess
from pathlib import Path

import pytest

from ruleout import Project, list_cases, open_case
from ruleout.casework.observing.workspace import stray_files
from ruleout.worktree.git import Worktree, find_worktree, head_commit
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


@pytest.fixture
def submodules(repo, tmp_path):
    """`lib/a b` in the repository, and `deep` in that."""
    allow = ("-c", "protocol.file.allow=always")
    git("clone", "-q", ".", "../inner")
    git("-C", "../inner", *allow, "submodule", "-q", "add", repo, "deep")
    git("-C", "../inner", "commit", "-qm", "Nest")
    git(*allow, "submodule", "-q", "add", str(tmp_path / "inner"), "lib/a b")
    git(*allow, "submodule", "-q", "update", "--init", "--recursive")
    git("commit", "-qm", "Nest")


def test_stray_files_inside_submodules(repo, submodules):
    assert stray_files(repo) == ([], [])
    write("lib/a b/src/new.py", "lib/a b/x.log", "lib/a b/deep/notes.txt", "lib/a b/.ruleout/case")
    new, notes = "lib/a b/src/new.py", "lib/a b/deep/notes.txt"
    assert stray_files(repo) == stray_files(repo, ["lib"]) == ([notes, new], ["lib/a b/x.log"])
    assert stray_files(repo, source_only=True) == ([new], [])
    assert stray_files(repo, [f"{repo}/lib/a b/src"]) == ([new], [])
    assert stray_files(repo, ["src"]) == ([], [])
    git("submodule", "-q", "deinit", "--force", "lib/a b")
    assert stray_files(repo) == ([], [])
    write(new)
    assert stray_files(repo) == (["lib/a b/"], [])


def cases(folder):
    with Project(folder) as project:
        return [case.case for case in list_cases(project).cases]


def begin(folder, slug):
    with Project(folder) as project:
        open_case(project, slug, symptom=f"{slug} goes wrong")


def test_a_case_is_found_from_inside_a_submodule(repo, submodules, story, monkeypatch):
    begin(repo, "outer")
    git("clone", "-q", ".", "vendored")
    assert cases("vendored") == []  # no submodule, so another project
    monkeypatch.chdir("lib/a b/deep/src")
    assert story("status")["case"] == "outer"
    assert story("setup claude --dry-run")["root"] == f"{repo}/lib/a b/deep"


def test_a_submodule_keeps_a_store_of_its_own(repo, submodules):
    begin("lib/a b/src", "inner")
    begin(repo, "outer")
    assert (cases("lib/a b/deep"), cases("lib/a b"), cases(repo)) == (
        ["inner"],
        ["inner"],
        ["outer"],
    )


@pytest.fixture(params=["apart.git", "apart/.git"])
def apart(request, repo, tmp_path):
    """The git folder lies outside the main worktree. This is where the release put side's store."""
    (tmp_path / "apart").mkdir()
    git("init", "-q", "--separate-git-dir", tmp_path / request.param)
    git("worktree", "add", "-q", "../side")
    return tmp_path / request.param.removesuffix("/.git")


@pytest.mark.parametrize("order", [(".", "../side"), ("../side", ".")])
def test_a_separate_git_folder_has_one_ledger(apart, order):
    begin(order[0], "first")
    begin(order[1], "second")
    assert sorted(cases(".")) == sorted(cases("../side")) == ["first", "second"]


def test_a_case_outlives_git_clean_with_a_separate_git_folder(apart):
    begin(".", "first")
    git("clean", "-qxdf")
    assert cases("../side") == cases(".") == ["first"]


def test_two_ledgers_of_a_separate_git_folder_are_each_still_found(repo, apart):
    for folder, slug in ((repo, "main"), (apart, "side")):
        with Project(store=f"{folder}/.ruleout/ledger.db", case=slug) as project:
            open_case(project, slug, symptom="it goes wrong")
    assert (cases("."), cases("../side")) == (["main"], ["side"])


def test_a_moved_main_worktree_is_found_again(repo, apart, tmp_path, monkeypatch):
    begin(".", "first")
    monkeypatch.chdir(Path(repo).rename(tmp_path / "moved"))
    assert cases(".") == cases("../side") == ["first"]
