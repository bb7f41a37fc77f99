"""However the real command ends, the user's files are whole and no run is lost."""

import json
import os
import pty
import random
import re
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from ruleout.features.experiment.experiment import ExperimentRunner
from tests.proof.bugs import CHAIN, STEADY, edit, git, opened, plant, write
from tests.support import RULEOUT
from tests.switching.project import Project, eventually

pytestmark = pytest.mark.slow

CHAINED = ["--chain", CHAIN.split('"')[1]]
# A bound that takes thousands of runs, so that the experiment is under way when it is ended.
ENDLESS = ["try", "fix", "--edits", ".", "new", "--below", "0.01%", *CHAINED]
LOGGED = f'echo $a >> "$RUNS"\n{STEADY}'


@pytest.fixture
def runs(tmp_path_factory, monkeypatch):
    """Gives the number of runs that have started."""
    log = tmp_path_factory.mktemp("runs") / "log"
    monkeypatch.setenv("RUNS", str(log))
    return lambda: len(log.read_text().split())


@pytest.fixture
def start():
    started = []

    def start(*words, **streams):
        process = subprocess.Popen(
            [RULEOUT, *words],
            **({"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams),
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        started.append(process)
        return process

    yield start
    for process in started:
        process.kill()
        process.communicate()


def fixed(story, script=LOGGED):
    """The fix is staged, beside an edit that is not and a new file."""
    opened(story, script)
    edit("a=bad", "a=good")
    git("add", "settings")
    edit("noise=0", "noise=1")
    write("new/file.sh", "true")
    os.chmod("new/file.sh", 0o755)
    return Project(Path.cwd(), init=False)


def files(project):
    return {p: file for p, file in project.picture().items() if "investigations" not in p}


def total(tried):
    return sum(sum(side.values()) for side in tried["runs"].values())


def test_any_ending_at_any_moment_keeps_the_files_and_the_counts(story, runs, start):
    project, moments = fixed(story), random.Random(7)
    before = files(project), project.git_picture()
    endings = [signal.SIGINT, signal.SIGKILL, signal.SIGTERM, signal.SIGKILL]
    endings *= int(os.environ.get("ENDING_ROUNDS", "1"))
    for ending in endings:
        enough = runs() + moments.randint(2, 12)
        process = start(*ENDLESS)
        eventually(lambda: runs() >= enough or process.poll() is not None, 120)  # noqa: B023
        time.sleep(moments.random() / 50)
        os.killpg(process.pid, ending)
        said = process.communicate()[1]
        if ending == signal.SIGKILL:  # the watcher restores, with no further command
            eventually(lambda: not list(Path(".ruleout").rglob("journal")))
        else:
            assert process.returncode == 130 and "the same call goes on" in said, said
            assert f"{said.rpartition('Stopped.')[2].split()[0]} fix undecided" in story.text(
                "status"
            )
        assert (files(project), project.git_picture()) == before

    story.text("status")  # it tells of the kill, if a file was switched by then
    tried = story("try fix --below 20%")
    assert tried["result"] == "removes" and tried["runs"]["as_was"]["absent"] == 0
    # Only the run under way at each ending may be missing, and the look that opened the case.
    assert 0 <= runs() - 1 - total(tried) <= len(endings)
    assert story("accept")["qualifiers"] == []


def test_a_killed_experiment_takes_its_command_back(story, start):
    opened(story, "[ -e .git/on ] || exit 1\ntouch .git/waiting; sleep 100")
    change = "--do", "touch .git/on", "--undo", "rm .git/on"
    process = start("try", "it", *change, *CHAINED)
    eventually(Path(".git/waiting").exists, 120)
    assert "another experiment" in story("try it", None)["error"]["message"]
    assert "E2" not in story.text("status")
    os.killpg(process.pid, signal.SIGKILL)
    eventually(lambda: not Path(".git/on").exists())


def test_an_undo_never_meets_the_users_own_files(story, start):
    fixed(story, f"[ -e .git/on ] && touch .git/waiting && sleep 100\n{STEADY}")
    mine = Path("settings").read_text()
    undo = "rm .git/on; git show HEAD:settings > settings"
    process = start("try", "it", "--do", "touch .git/on", "--undo", undo, *CHAINED)
    eventually(Path(".git/waiting").exists, 120)
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert Path("settings").read_text() == mine and not Path(".git/on").exists()

    change = '--do "echo a=good >> settings" --undo true'
    assert "--do writes to a file" in story(f"try it {change}", 1)["error"]["message"]
    assert Path("settings").read_text() == mine


def test_killing_an_experiment_hides_no_relapse(story):
    fixed(story, f"[ -e .git/worse ] && exit 1\n{STEADY}")
    story(f"try fix --edits {CHAIN}")
    write(".git/worse", "")
    with pytest.MonkeyPatch.context() as killed:  # it never gets to write its record
        killed.setattr(ExperimentRunner, "_record", lambda self: sys.exit())
        with pytest.raises(SystemExit):
            story("try fix")
    assert story.refused("accept")["code"] == "cut-short"
    assert story("try fix --runs 1")["result"] == "reduces"


def test_an_edit_made_meanwhile_is_kept_and_its_run_is_not_counted(story):
    fixed(story, f"[ -e .git/edit ] && [ $a = bad ] && echo mine >> settings && exit 0\n{STEADY}")
    mine = Path("settings").read_text()
    Path(".git/edit").touch()
    error = story(f"try fix --edits {CHAIN}", None)["error"]
    assert error["code"] == "edited-meanwhile" and Path("settings").read_text() == mine
    (kept,) = Path(".ruleout").rglob("kept-*")
    assert kept.name in error["message"] and kept.read_text().endswith("mine\n")
    os.unlink(".git/edit")
    tried = story("try fix")
    assert tried["result"] == "removes" and tried["runs"]["as_was"]["absent"] == 0


def test_an_edit_of_another_file_meanwhile_is_named_and_can_be_taken(story):
    write("other", "")
    fixed(story, f"[ -e .git/edit ] && echo mine > other\n{STEADY}")
    Path(".git/edit").touch()
    assert "other" in story(f"try fix --edits {CHAIN} --runs 2", 1)["notes"][0]
    os.unlink(".git/edit")
    assert story(f"try more --edits other {CHAIN}", 1)["result"] == "unreached"


def isolated(script, *words):
    """Run a script with mounts of its own, which end with it. None where that cannot be done."""
    command = ["unshare", "--map-root-user", "--mount", "bash", "-ec"]
    with suppress(FileNotFoundError):
        if not subprocess.run([*command, "mount -t tmpfs none ."], capture_output=True).returncode:
            return subprocess.run([*command, script, "-", *words], capture_output=True, text=True)
    return None


FULL_DISK = """
cp -a . "$1"; mount -t tmpfs -o size=4m none "$PWD"; cd "$PWD"; cp -a "$1/." .; shift
ruleout=$1; shift
$ruleout open total --symptom wrong -- bash app.sh
sed -i s/a=bad/a=good/ settings
touch .git/fill
$ruleout "$@" || echo "exit $?"
grep -x a=good settings; ls -A
rm .git/fill .git/filler
$ruleout try fix --below 20% --json
"""


def test_a_full_disk(story, runs, tmp_path_factory):
    fill = '[ -e .git/fill ] && [ $(wc -l < "$RUNS") -gt 4 ] && cat /dev/zero >> .git/filler'
    plant(f"{fill} 2>/dev/null\n{LOGGED}")
    done = isolated(FULL_DISK, tmp_path_factory.mktemp("copy"), RULEOUT, *ENDLESS)
    if done is None:
        pytest.skip("no file system can be mounted here")
    assert done.returncode == 0 and "exit 3\na=good\n" in done.stdout, done.stdout + done.stderr
    assert "Check the free space" in done.stderr and "Traceback" not in done.stderr
    assert ".ruleout-switching" not in done.stdout
    tried = json.loads(done.stdout.splitlines()[-1])
    assert tried["result"] == "removes" and total(tried) >= runs() - 2


def test_a_limit_on_the_size_of_files(story, runs):
    project = fixed(story)
    write("new/file.sh", random.Random(1).randbytes(400_000).hex())
    story(f"try fix --edits . new {CHAIN} --runs 1", 1)
    before = files(project)
    done = subprocess.run(
        [RULEOUT, "try", "fix"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (700_000, 700_000)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 3 and "Traceback" not in done.stderr, done.stderr
    assert files(project) == before
    assert total(story("try fix")) == runs() - 1


def test_a_read_only_git_folder():
    plant()
    script = """mount --bind -o ro .git .git; ! touch .git/x
        $1 open total --symptom wrong -- bash app.sh; sed -i s/a=bad/a=good/ settings
        $1 try fix --edits "${@:2}"; $1 accept"""
    if (done := isolated(script, RULEOUT, *CHAINED)) is None:
        pytest.skip("no file system can be mounted here")
    assert "Accepted fix: confirmed by experiment." in done.stdout, done.stderr


def test_progress_shows_on_a_terminal_and_is_cleared(story, runs, start):
    fixed(story)
    outer, inner = pty.openpty()
    process, shown = start(*ENDLESS, stderr=inner), b""
    os.close(inner)
    while b"with the change\r" not in shown:
        shown += os.read(outer, 4096)
    process.send_signal(signal.SIGINT)
    with suppress(OSError):
        while data := os.read(outer, 4096):
            shown += data
    os.close(outer)
    progress = re.sub(rb"^The repeats should take .*\n", b"", shown)
    assert re.fullmatch(rb"(\x1b\[Kfix: [^\n]* with the change\r)+\x1b\[KStopped\. .*\n", progress)
