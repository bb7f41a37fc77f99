"""An old commit's files are those of `git checkout`, and a patch finds its own files."""

import hashlib
import shutil
import signal
import subprocess

import pytest

from ruleout.errors import BadInput
from ruleout.worktree import repository
from ruleout.worktree.patches import Patch
from tests.searching.histories import opened
from tests.switching.project import Program, Project


@pytest.fixture
def work(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("work"))


def then(work, commit, path):
    return work.tree.read(work.tree.at_commit(commit, work.tree.snapshot()), path)


def test_a_filter_runs_in_the_worktree_and_may_not_fail_in_silence(work):
    work.git("config", "filter.loud.smudge", "./tools/loud %f")
    work.git("config", "filter.loud.clean", "tr A-Z a-z")
    tool = {"tools/loud": Program("#!/bin/sh\ntr a-z A-Z\n"), ".gitattributes": "a filter=loud\n"}
    old = work.commit({**tool, "a": "ONE\n"})
    work.commit({"a": "two\n", ".gitattributes": None})
    assert then(work, old, "a") == b"ONE\n"
    work.commit({"tools": None})
    with pytest.raises(BadInput, match="tools/loud"):
        then(work, old, "a")


def test_a_removed_submodule_comes_from_git_or_is_named(story, repo, work):
    work.commit({"l": "1"})
    repo.start()
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(work.root), "lib")
    old = repo.commit({})
    repo.git("rm", "-q", "lib")
    repo.regress()
    assert "lib/l" in repository.committed(str(repo.root), old)
    assert then(Project(repo.root, init=False), old, "lib/l") == b"1"
    shutil.rmtree(repo.root / ".git/modules")
    opened(story)
    assert "the submodule lib, which this clone lacks" in story.text(f"bisect --good {old}")


def test_lfs_objects_are_found_where_they_are_stored(work):
    digest = hashlib.sha256(b"large").hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize 5\n"
    old = work.commit({"a": pointer})
    work.git("config", "lfs.storage", "apart")
    work.write({"a": "large", f".git/apart/objects/{digest[:2]}/{digest[2:4]}/{digest}": "large"})
    assert then(work, old, "a") == b"large"


def test_modes_stay_where_git_does_not_trust_them(work):
    old = work.commit({"run": "one"})
    work.git("config", "core.fileMode", "false")
    work.commit({"run": Program("two")})
    assert work.tree.file(work.tree.at_commit(old, work.tree.snapshot()), "run").mode == "100755"


def test_a_partial_clone_fetches_a_commits_files_together(work, tmp_path_factory):
    old = work.commit({name: f"old {name}" for name in "abcd"})
    work.commit({name: f"new {name}" for name in "abcd"})
    work.git("config", "uploadpack.allowFilter", "true")
    there = tmp_path_factory.mktemp("partial")
    work.git("clone", "-q", "--filter=blob:none", work.root.as_uri(), str(there))
    before = len(list(there.rglob("*.pack")))
    assert then(Project(there, init=False), old, "c") == b"old c"
    assert len(list(there.rglob("*.pack"))) == before + 1


def test_a_git_that_is_stopped_has_a_reason():
    done = subprocess.run(["sh", "-c", "kill -XFSZ $$"], capture_output=True)
    assert signal.strsignal(signal.SIGXFSZ) in repository.complaint(done)


def test_a_relative_patch_goes_to_the_file_whose_hash_it_names(work):
    work.commit({"a": "limit=1\n", "sub/a": "limit=1\nsub\n", "same": "1\n", "sub/same": "1\n"})
    before = work.tree.snapshot()

    def made(name):
        work.write({f"sub/{name}": "changed\n"})
        return Patch.parse(work.git("-C", "sub", "-c", "diff.relative=true", "diff", name))

    versions = work.tree.store.versions(before)
    for here in (".", "sub"):
        patch = made("a").placed(versions, here)
        assert work.tree.changed(before, work.tree.apply(before, patch)) == ["sub/a"]
    with pytest.raises(BadInput, match="--no-relative"):
        made("same").placed(versions, "sub")
    with pytest.raises(BadInput, match="colours"):
        Patch.parse(work.git("-c", "color.ui=always", "diff"))
