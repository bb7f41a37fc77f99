"""Checkpoints are not lost, not mixed up, and do not open the gate on old knowledge."""

import shutil
import subprocess
from pathlib import Path

import pytest

from ruleout import checkpoint
from ruleout.checkpoint import Project
from tests.postgres import cluster, postgres_url  # noqa: F401

CREATE = ("create", "--task", "Read it", "--confidence", "0.95")


def git(*words):
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *author, *words], check=True, capture_output=True)


def test_git_clean_loses_no_checkpoint_and_no_taint(cli):
    git("init")
    first = cli(*CREATE)["checkpoint_id"]
    cli("taint", "--from", cli(*CREATE)["checkpoint_id"], "--reason", "wrong")
    cli(*CREATE, "--chain", "side")
    before = cli("list", "--json"), cli("list", "--json", "--chain", "side")
    git("clean", "-xdff")
    assert cli("find-valid")["checkpoint_id"] == first
    assert (cli("list", "--json"), cli("list", "--json", "--chain", "side")) == before


@pytest.mark.parametrize("change", [lambda path: path.write_text("new"), Path.unlink])
def test_the_gate_is_closed_until_a_checkpoint_has_seen_the_new_file(cli, change):
    Path("schema.txt").write_text("old")
    cli(*CREATE, "--watch", "schema.txt")
    assert cli("gate")["success"]
    change(Path("schema.txt"))
    assert "schema.txt" in cli("gate")["error"]
    cli(*CREATE)
    assert not cli("gate")["success"]
    cli(*CREATE, "--watch", "schema.txt")
    assert cli("gate")["success"]
    assert not cli(*CREATE, "--watch", "tpyo.txt")["success"]


@pytest.fixture(params=["sqlite", "postgres"])
def shared(request, scratch):
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return str(scratch / "shared.db")


def test_clones_that_share_a_store_each_keep_their_own_chain(shared):
    def create(clone):
        with Project(clone, store=shared) as project:
            checkpoint.create(project, task=clone, confidence=1)
            found = checkpoint.list_(project).checkpoints
        assert {one["state"]["task_description"] for one in found} == {clone}
        return len(found), found[0].get("chain", "main")

    for clone in ("one", "two"):
        git("init", clone)
    assert create("one") == (1, "main")
    git("-C", "one", "add", "-A")
    git("-C", "one", "commit", "-m", "Commit the views")
    git("clone", "one", "three")
    assert [create(clone)[0] for clone in ("two", "three", "one")] == [1, 1, 2]
    git("-C", "two", "clean", "-xdff")
    assert create("two")[0] == 2
    shutil.move("two", "moved")
    with Project("moved", store=shared) as project:
        assert len(checkpoint.list_(project).checkpoints) == 2


def test_a_clone_that_wrote_to_main_before_it_kept_its_name_stays_there(scratch):
    git("init")
    with Project(store=scratch / "shared.db") as project:
        checkpoint.create(project, task="before", confidence=1)
        Path(".git/ruleout-chain").unlink()
        assert checkpoint.create(project, task="after", confidence=1).sequence == 2
