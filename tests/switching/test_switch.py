import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from ruleout.errors import Conflict, Unavailable
from ruleout.worktree.errors import EditedMeanwhile, InTheWay
from ruleout.worktree.locks import recover
from ruleout.worktree.switch import Switch
from ruleout.worktree.tree import Tree
from tests.support import require
from tests.switching.project import AFTER, BEFORE, Project, eventually

SWITCHING = """
import itertools, subprocess, sys, time
from ruleout.worktree.switch import Switch
from ruleout.worktree.tree import Tree
root, folder, manner, *sides = sys.argv[1:]
with Switch(Tree(root, folder)) as switch:
    switch.on_restore("echo restored >> ../log")
    switch.origin
    if manner == "waits":
        switch.to(sides[0])
        probe = subprocess.Popen(["sleep", "60"], start_new_session=True, stdout=subprocess.DEVNULL)
        switch.running(probe.pid)
        print(probe.pid, flush=True)
        time.sleep(60)
    print(0, flush=True)
    for side in itertools.cycle(sides):
        switch.to(side)
"""


@pytest.fixture
def start(project):
    """Start a campaign in a process group of its own, as a shell would."""
    started = []

    def start(manner, *sides):
        process = subprocess.Popen(
            [sys.executable, "-c", SWITCHING, project.root, project.folder, manner, *sides],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        started.append(process)
        process.probe = int(process.stdout.readline())
        return process

    yield start
    for process in started:
        process.kill()
        process.communicate()


def kill_with_its_watcher(project, campaign):
    """As a power cut would. The watcher is the one process that names this project's folder."""
    listing = subprocess.run(["ps", "-Awwo", "pid=,args="], capture_output=True, text=True).stdout
    wanted = f" {project.root} {project.folder}"
    (watcher,) = (int(row.split()[0]) for row in listing.splitlines() if row.endswith(wanted))
    for process in (watcher, campaign.pid, campaign.probe):
        if process:
            os.kill(process, signal.SIGKILL)
    campaign.wait()


def is_running(process):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(process)], capture_output=True).stdout
    return state.strip()[:1] not in (b"", b"Z")


def kept(project):
    return [place.read_text() for place in project.folder.glob("kept-*")]


@pytest.mark.parametrize("folder", ["beside", "on another file system"])
@pytest.mark.parametrize("ending", [0, 1])
def test_every_kind_of_change_is_switched_and_restored(project, ending, folder, request):
    if folder != "beside":
        require(os.path.isdir("/dev/shm"), "a second file system")
        project.folder = Path(tempfile.mkdtemp(dir="/dev/shm"))
        request.addfinalizer(lambda: shutil.rmtree(project.folder))
        project.tree = Tree(project.root, project.folder)
    a, before = project.state(BEFORE), project.picture()
    b, after = project.state(AFTER), project.picture()
    with Switch(project.tree) as switch:
        assert not switch.to(b)
        for side, picture in [(a, before), (b, after), (a, before), (b, after)][: 3 + ending]:
            assert switch.to(side)
            assert not switch.to(side)
            assert project.picture() == picture
    assert project.picture() == after
    assert sorted(os.listdir(project.folder)) == ["guard", "lock", "snapshots.db"]
    assert recover(project.root, project.folder) is None


def test_modes_hard_links_and_folders_are_the_users_own_again(project, scratch):
    a = project.state({"secret": "1", "empty/new": "x"})
    project.write({"secret": "2", "empty/new": None, "private/file": "x"})
    (project.root / "secret").chmod(0o400)
    (project.root / "private").chmod(0o2710)
    os.link(project.root / "secret", scratch / "twin")
    picture, inode = project.picture(), (project.root / "private").stat().st_ino
    with Switch(project.tree) as switch:
        switch.to(a)
        assert (project.root / "secret").stat().st_mode & 0o777 == 0o400
        assert (scratch / "twin").read_text() == "1"
    assert project.picture() == picture
    assert (project.root / "secret").samefile(scratch / "twin")
    assert (project.root / "private").stat().st_ino == inode


@pytest.mark.parametrize("seed", range(int(os.environ.get("SWITCH_SEEDS", "4"))))
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL", "the watcher too"])
def test_any_ending_at_any_moment_restores(project, scratch, start, how, seed):
    project.commit(BEFORE)
    a, b = project.tree.snapshot(), project.state(AFTER)
    project.git("add", "plain.txt")
    picture, git = project.picture(), project.git_picture()
    campaign = start("switches", a, b, project.tree.mixed(b, a, ["plain.txt", "deleted"]))
    time.sleep(random.Random(f"{how}{seed}").random() ** 2 / 10)
    if how == "the watcher too":
        kill_with_its_watcher(project, campaign)
        assert "was cut short" in recover(project.root, project.folder)
    else:
        os.killpg(campaign.pid, getattr(signal, how))
        campaign.wait()
    if how == "SIGKILL":
        eventually((scratch / "log").exists)
    assert project.picture() == picture
    assert project.git_picture() == git
    recover(project.root, project.folder)
    assert (scratch / "log").read_text() == "restored\n"
    assert sorted(os.listdir(project.folder)) == ["guard", "lock", "snapshots.db"]


def test_one_experiment_at_a_time_and_a_dead_one_blocks_nobody(project, start):
    a, b = project.state({"a": "1"}), project.state({"a": "2"})
    campaign = start("waits", a)
    assert recover(project.root, project.folder) is None
    assert project.read("a") == "1"
    for attempt in (Switch(project.tree).__enter__, project.tree.snapshot):
        with pytest.raises(Conflict, match="another experiment is running"):
            attempt()
    campaign.kill()
    campaign.wait()
    with Switch(project.tree) as switch:
        assert "was cut short" in switch.recovered
        assert switch.origin == b
    assert not is_running(campaign.probe)


@pytest.mark.parametrize("then", ["switches again", "ends"])
def test_an_edit_made_meanwhile_stops_it_and_both_versions_are_kept(project, then):
    a, b = project.state({"a": "1", "z": "1"}), project.state({"a": "2", "z": "2"})
    said = "a was edited while it was switched.* the edited one is .*kept-"
    with pytest.raises(EditedMeanwhile, match=said), Switch(project.tree) as switch:
        switch.to(a)
        project.write({"a": "3"})
        if then == "switches again":
            switch.to(b)
            pytest.fail("it went on")
    assert (project.tree.snapshot(), kept(project)) == (b, ["3"])


def test_an_edit_before_the_first_switch_stays_where_it_is(project):
    a, b = project.state({"a": "1"}), project.state({"a": "2"})
    with pytest.raises(EditedMeanwhile, match="a was changed"), Switch(project.tree) as switch:
        switch.to(b)
        project.write({"a": "3"})
        switch.to(a)
    assert project.read("a") == "3"


def test_work_done_after_the_watcher_died_too_stays_in_place(project, start):
    a, _ = project.state({"a": "1", "b": "1"}), project.state({"a": "2", "b": "2"})
    kill_with_its_watcher(project, start("waits", a))
    project.write({"a": "days of work"})
    assert "yours from before is" in recover(project.root, project.folder)
    assert (project.read("a"), project.read("b"), kept(project)) == ("days of work", "2", ["2"])


def test_a_journal_that_came_with_a_copy_is_not_obeyed(project, scratch, start):
    kill_with_its_watcher(project, start("waits", project.state({"a": "1"})))
    shutil.copytree(project.root, scratch / "copy")
    copy = Project(scratch / "copy", init=False)
    with pytest.raises(Unavailable, match="copied in the middle of an experiment"):
        recover(copy.root, copy.folder)
    assert not (scratch / "log").exists()
    assert recover(copy.root, copy.folder) is None


def test_products_and_mere_touches_are_not_edits(project):
    a, b = project.state({"a": "1", "out/x": "1"}), project.state({"a": "2", "out/x": "2"})
    with Switch(project.tree, products=["out"]) as switch:
        switch.to(a)
        assert project.read("out/x") == "2"
        project.write({"out/x": "3", "a": "1"})
        switch.to(b)
    assert (project.read("a"), project.read("out/x"), kept(project)) == ("2", "3", [])


def test_ignored_files_are_never_lost(project):
    a = project.state({"d": "file", "x.log": "old"})
    project.write({".gitignore": "*.log", "d": None, "d/y.log": "mine", "x.log": "mine"})
    picture = project.picture()
    with pytest.raises(InTheWay, match=r"d/y\.log"), Switch(project.tree) as switch:
        switch.to(project.tree.with_file(switch.origin, "x.log", b"old"))
        assert project.read("x.log") == "old"
        switch.to(a)
    assert project.picture() == picture


def test_a_set_up_that_cleans_ruleouts_folder_away_costs_no_edit(project):
    project.commit({"a": "1"})
    a, _ = project.tree.snapshot(), project.state({"a": "my fix"})
    with Switch(project.tree) as switch:
        switch.to(a)
        project.git("clean", "-qfdx")
    assert project.read("a") == "my fix"


def test_commands_run_after_restoring_in_order_and_only_if_on(project, scratch):
    a, _ = project.state({"a": "1"}), project.state({"a": "2"})
    with Switch(project.tree) as switch:
        undo = switch.on_restore("printf undo, >> log", scratch, on=False)
        undone = switch.on_restore("printf never, >> ../log")
        switch.on_restore("cat a >> ../log")
        switch.toggle(undo, True)
        switch.toggle(undone, False)
        switch.to(a)
    assert (scratch / "log").read_text() == "undo,2"


def test_outside_git_commands_still_run_and_a_failure_is_told(scratch):
    plain = Project(scratch / "plain", init=False)
    with pytest.raises(Unavailable, match=r"exited 3 \(no\)"), Switch(plain.tree) as switch:
        switch.on_restore("echo no; exit 3")
        switch.on_restore("touch ran")
    assert (plain.root / "ran").exists()


def test_a_write_that_fails_half_way_restores(project):
    a = project.state({**BEFORE, "plain.txt": "x" * 300_000})
    project.write(AFTER)
    picture, limit = project.picture(), resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(Unavailable, match="cannot switch"), Switch(project.tree) as switch:
        switch.to(switch.origin)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limit[1]))
        try:
            switch.to(a)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    assert project.picture() == picture


def test_restoring_needs_no_room_to_write(project, start):
    a = project.state({**BEFORE, "m.py": "1"})
    project.write({**AFTER, "m.py": "2"})
    picture = project.picture()
    kill_with_its_watcher(project, start("waits", a))
    script = "import sys, ruleout.worktree.locks as locks; locks.recover(*sys.argv[1:])"
    subprocess.run(
        [sys.executable, "-Bc", script, project.root, project.folder],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
        check=True,
    )
    assert project.picture() == picture
