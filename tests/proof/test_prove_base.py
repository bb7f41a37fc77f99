"""Where `prove` takes a change to begin, in the clones that people and CI really have."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from ruleout.errors import BadInput, NotFound
from ruleout.features.prove.base import find_base
from tests.proof.bugs import commit, git, write


def work(name):
    write(name, name)
    return commit(name)


def base(since=None, has_edits=False):
    return find_base(".", since, has_edits).commit


@pytest.fixture
def history():
    """`fix` has two commits, and left main before main's last."""
    git("init", "-qb", "main")
    found = {"first": work("a"), "fork": work("b")}
    git("checkout", "-qb", "fix")
    found |= {"half": work("c"), "tip": work("d")}
    git("checkout", "-q", "main")
    found["main"] = work("e")
    git("checkout", "-q", "fix")
    return found


@pytest.fixture
def cloned(history, tmp_path_factory, monkeypatch):
    def make(*options):
        home = tmp_path_factory.mktemp("clone")
        git("clone", "-q", "--bare", ".", str(home / "server"))
        git("-C", str(home / "server"), "symbolic-ref", "HEAD", "refs/heads/main")
        git("clone", "-q", *options, (home / "server").as_uri(), str(home / "work"))
        monkeypatch.chdir(home / "work")

    return make


def follow_the_advice():
    with pytest.raises(NotFound) as error:
        base()
    subprocess.run(re.search("`(git fetch.*?)`", error.value.message)[1], shell=True, check=True)
    return base()


def test_a_branch_begins_where_it_left_the_default_one(history):
    assert base() == base(has_edits=True) == base("main") == history["fork"]
    assert base("HEAD~1") == history["half"]


def test_on_the_base_it_is_head_or_its_parent(history):
    for place in (["main"], ["-b", "fresh"], ["--detach"]):
        git("checkout", "-q", *place)
        assert (base(), base(has_edits=True)) == (history["fork"], history["main"])


def test_a_nearer_release_branch_wins_and_another_branch_does_not(history):
    git("branch", "my-copy", history["half"])
    git("branch", "release/1.0", history["first"])
    assert base() == history["fork"]
    git("branch", "2.1.x", history["half"])
    assert base() == history["half"]


@pytest.mark.parametrize("variable", ["GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"])
def test_the_pull_request_names_its_base(history, monkeypatch, variable):
    git("branch", "stacked", history["half"])
    monkeypatch.setenv(variable, "stacked")
    assert base() == history["half"]


def test_gitlab_needs_only_the_commit_that_it_names(history, cloned, monkeypatch):
    cloned("--depth=1", "--branch=fix")
    monkeypatch.setenv("CI_MERGE_REQUEST_DIFF_BASE_SHA", history["fork"])
    git("fetch", "-q", "--depth=1", "origin", history["fork"])
    assert base() == history["fork"]


@pytest.mark.parametrize("options", [["--depth=1"], ["--depth=2"], ["--single-branch"]])
def test_a_clone_that_lacks_the_base_is_told_how_to_fetch_it(history, cloned, options):
    cloned(*options, "--branch=fix")
    assert follow_the_advice() == history["fork"]


def test_a_merge_commit_is_compared_with_the_base_as_it_is_now(history, cloned, monkeypatch):
    git("checkout", "-qb", "merged", "main")
    git("merge", "-q", "fix")
    cloned("--depth=1", "--branch=merged")
    git("checkout", "-q", "--detach")
    ends = {"base": {"sha": history["fork"]}, "head": {"sha": history["tip"]}}
    write("../event", json.dumps({"pull_request": ends}))
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(Path("../event").resolve()))
    monkeypatch.setenv("GITHUB_BASE_REF", "main")
    assert follow_the_advice() == history["main"]


def test_what_is_no_commit_is_named():
    git("init", "-q")
    with pytest.raises(BadInput, match="nothing is committed"):
        base()
    work("a")
    for since in ("nowhere", "--all", "", "a\nb"):
        with pytest.raises(NotFound, match="git knows no commit"):
            base(since)
