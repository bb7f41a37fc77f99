"""What git, builds and other commands meet while an experiment has switched the files."""

import io
import os
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

import ruleout
from ruleout import limits
from ruleout.errors import Conflict
from ruleout.project import own_files
from ruleout.running.runner import tree_of
from ruleout.worktree import snapshots
from ruleout.worktree.switch import Switch
from tests.proof.bugs import CHAIN, STEADY, edit, git, opened, plant, write
from tests.support import RULEOUT
from tests.switching.project import Project
from tests.switching.test_switch import SWITCHING, kill_with_its_watcher

TRY = f"try fix --edits {CHAIN}"
GIT = "git -c user.name=a -c user.email=a@example.com"


def armed(story, action):
    """The probe stands in for the user, and does this in each run of the experiment."""
    opened(story, f'[ ! -e "$ARMED" ] || {{ {action}; }}\n{STEADY}')
    edit("a=bad", "a=good")


@pytest.fixture
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("outside") / "log"


@pytest.mark.parametrize("place", ["main", "linked"])
def test_git_can_look_but_not_commit_stash_or_check_out(story, log, monkeypatch, place):
    if place == "linked":
        git("init", "-q")
        git("commit", "-q", "--allow-empty", "-m", "start")
        git("worktree", "add", "-q", str(log.parent / "linked"))
        monkeypatch.chdir(log.parent / "linked")
    words = "'commit -qam x' 'stash -q' 'checkout -q -- .' status diff 'describe --always --dirty'"
    armed(story, f'for w in {words}; do {GIT} $w >/dev/null 2>&1 && echo $w; done >> "$ARMED"')
    log.touch()
    monkeypatch.setenv("ARMED", str(log))
    assert story(TRY)["result"] == "removes"
    assert {line.split()[0] for line in log.read_text().splitlines()} == {
        "status",
        "diff",
        "describe",
    }
    git("commit", "-qam", "the fix")


def test_do_and_undo_may_use_git(story):
    opened(story, "! git diff --cached --quiet")
    tried = story(f"try it {CHAIN} --do 'git rm -q --cached app.sh' --undo 'git add app.sh'")
    assert tried["result"] == "removes"


def test_it_works_from_a_hook_where_git_holds_the_lock(story):
    armed(story, ":")
    write(".git/hooks/pre-commit", f"#!/bin/sh\nexec '{RULEOUT}' {TRY}\n")
    os.chmod(".git/hooks/pre-commit", 0o755)
    git("commit", "-qam", "the fix")
    assert "a=good" in git("show", "HEAD:settings")
    story("accept")


def test_a_head_that_moves_even_so_is_named(story, monkeypatch):
    armed(story, f'rm -f "$ARMED" .git/index.lock; {GIT} commit -qam mine --allow-empty')
    write(".git/armed", "")
    monkeypatch.setenv("ARMED", ".git/armed")
    said = story(TRY, 1)["error"]["message"]
    assert git("rev-parse", "HEAD")[:12] in said


def test_git_clean_is_named_and_costs_no_edit(story, monkeypatch):
    armed(story, "git clean -qxdf")
    monkeypatch.setenv("ARMED", ".git")
    assert story(TRY, 1)["error"]["code"] == "cleaned-meanwhile"
    assert "a=good" in Path("settings").read_text()
    git("commit", "-qam", "the fix")


def test_readers_and_experiments_keep_out_of_each_others_way(story):
    armed(story, ":")
    project = ruleout.Project()
    tree = tree_of(project)
    with Switch(tree) as switch:
        switch.to(tree.at_commit("HEAD", switch.origin))
        for line in (
            "observe --again E1",
            "observe --source reproduction -- cat settings",
            "observe --source reproduction --file settings",
            "open other --symptom wrong -- bash app.sh",
        ):
            assert story.refused(line)["code"] == "busy"
        watch = "checkpoint create --task peek --confidence 0.9 --watch settings"
        assert "experiment is running" in story.text(watch, 1)
        assert "peek" not in story.text("checkpoint list")
        assert "experiment: running" in story.text("status")
    assert not story("status")["experiment"] and "other" not in story.text("list")
    with own_files(project), pytest.raises(Conflict, match="is reading"):
        Switch(tree).__enter__()


def killed(story, side):
    """An experiment and its watcher die, with the files switched and a set-up due."""
    armed(story, ":")
    project = Project(Path.cwd(), init=False)
    project.tree = tree = tree_of(ruleout.Project())
    project.folder = tree.folder
    snapshot = tree.with_file(tree.snapshot(), side, b"switched")
    script = SWITCHING.replace("../log", ".git/log")
    words = [sys.executable, "-c", script, tree.root, tree.folder, "waits", snapshot]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as campaign:
        campaign.probe = int(campaign.stdout.readline())
        kill_with_its_watcher(project, campaign)


@pytest.mark.parametrize("first", ["hook prompt", "checkpoint list", "python"])
def test_whatever_comes_next_restores_but_only_a_command_runs_commands(story, monkeypatch, first):
    killed(story, "settings")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"{}")))
    if first == "python":
        with ruleout.Project() as project:
            ruleout.status(project)
    else:
        story.call(first)
    assert "a=good" in Path("settings").read_text()
    assert Path(".git/log").exists() == (first == "checkpoint list")
    git("commit", "-qam", "the fix")
    story.text("status")
    assert Path(".git/log").read_text() == "restored\n"


def test_a_hook_writes_no_file_that_a_sandbox_guards(story, monkeypatch):
    write(".codex/config.toml", "mine")
    killed(story, ".codex/config.toml")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"{}")))
    assert "ruleout status" in story.text("hook start")
    assert Path(".codex/config.toml").read_text() == "switched"
    story.text("status")
    assert Path(".codex/config.toml").read_text() == "mine"


BUILD = """import os, shutil
if not os.path.exists("built") or int(os.stat("settings")[8]) > int(os.stat("built")[8]):
    shutil.copyfile("settings", "built")
"""


@pytest.mark.parametrize(
    "probe",
    [
        f"--setup '{sys.executable} -S build.py' -- grep -q a=good built",
        f"-- '{sys.executable} -S build.py; grep -q a=good built'",
    ],
)
def test_a_build_that_counts_whole_seconds_sees_every_switch(story, probe):
    write("build.py", BUILD)
    write(".gitignore", "built\n")
    plant()
    story(f"open total --symptom wrong {probe}")
    edit("a=bad", "a=good")
    assert story(TRY)["result"] == "removes"
    assert os.stat("settings").st_mtime <= time.time()
    subprocess.run([sys.executable, "-S", "build.py"], check=True)
    assert "a=good" in Path("built").read_text()


@pytest.mark.parametrize("coin", [0, 1])
def test_an_edit_that_bytecode_has_missed_is_seen_from_the_first_run(story, monkeypatch, coin):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    write("rate.py", "assert 2 == 1\n")
    plant()
    story(f"open total --symptom wrong -- {sys.executable} -Sc 'import rate'")
    seen = os.stat("rate.py").st_mtime_ns
    write("rate.py", "assert 1 == 1\n")
    os.utime("rate.py", ns=(seen, seen + 1))
    fixed = SimpleNamespace(getrandbits=lambda _: coin)
    monkeypatch.setattr("ruleout.running.loop.SystemRandom", lambda: fixed)
    assert story(f"{TRY} --runs 1", 1)["runs"]["changed"]["present"] == 0


def test_each_side_has_the_modes_and_folders_that_it_had(story, log):
    write("private/key", "k")
    os.chmod("private/key", 0o600)
    os.chmod("private", 0o700)
    os.makedirs("spool/new")
    look = "import os; print(*(oct(os.stat(p)[0])[-3:] for p in ('private', 'private/key')))"
    opened(
        story,
        f'[ -e private ] || exit 0; {sys.executable} -Sc "{look}" >> {log}; ! [ -d spool/new ]',
    )
    git("rm", "-qr", "private")
    os.removedirs("spool/new")
    assert story(TRY)["result"] == "removes"
    assert set(log.read_text().splitlines()) == {"700 600"}
    assert not (os.path.exists("spool") or os.path.exists("private"))


def test_a_reader_that_holds_the_inode_sees_each_side(story, log):
    plant(f". {log}\n{STEADY}")
    os.link("settings", log)
    story("open total --symptom wrong -- bash app.sh")
    edit("a=bad", "a=good")
    assert story(TRY)["result"] == "removes"
    assert log.samefile("settings") and "a=good" in log.read_text()


def test_the_files_of_an_open_case_are_never_dropped(story, monkeypatch):
    armed(story, ":")
    edit("a=good", "a=worse")
    story("open other --symptom wrong -- bash app.sh")
    later = snapshots._today() + limits.SNAPSHOT_DAYS + 1
    monkeypatch.setattr(snapshots, "_today", lambda: later)
    edit("a=worse", "a=good")
    story(TRY)
    assert story(f"{TRY} --case total")["result"] == "removes"


def test_damaged_copies_are_made_anew_from_git(story):
    armed(story, ":")
    (copies,) = Path(".ruleout/trees").glob("*/snapshots.db")
    os.truncate(copies, copies.stat().st_size // 2)
    assert story.refused(TRY)["code"] == "damage"
    assert story(TRY)["result"] == "removes"
