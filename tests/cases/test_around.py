"""What surrounds a command: its environment and end, the reply, the spare copy and the seal."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.probes.test_capture import has_ended, wait_until
from tests.support import RULEOUT

OBSERVE = [RULEOUT, "observe", "--source", "reproduction", "--"]


def git(*words):
    subprocess.run(["git", *words], check=True, capture_output=True)


@pytest.fixture
def repository(story):
    git("init", "-q")
    return story


def spare_files():
    return [path for path in Path(os.environ["XDG_STATE_HOME"]).rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    "given", [{}, {"LC_CTYPE": "C.UTF-8"}, {"LANG": "C", "POSIXLY_CORRECT": "y"}, {"LC_CTYPE": "C"}]
)
def test_the_command_gets_the_callers_environment(story, given):
    if given == {"LC_CTYPE": "C"} and sys.platform != "linux":
        pytest.skip("only Linux keeps the environment that a process started with")
    story.opened()
    environment = {"PATH": os.environ["PATH"], "HOME": os.getcwd(), **given}
    subprocess.run([*OBSERVE, "env >seen; true"], env=environment, check=True)
    subprocess.run(["bash", "-c", "env >wanted; true"], env=environment, check=True)
    seen, wanted = (set(Path(name).read_text().splitlines()) for name in ("seen", "wanted"))
    assert seen == wanted


@pytest.mark.parametrize("start", ["trap '' TERM;", "set -m;"])
def test_the_command_ends_when_ruleout_is_killed(story, start):
    if "-m" in start and sys.platform != "linux":
        pytest.skip("only Linux lists a session's groups")
    story.opened()
    command = f"{start} sleep 60 & echo $! >new; mv new pid; wait"
    with subprocess.Popen([*OBSERVE, command], start_new_session=True) as process:
        wait_until(Path("pid").exists)
        os.killpg(process.pid, 9)
    wait_until(lambda: has_ended("pid"))


def test_a_reply_shows_2_kb_whole_and_both_ends_of_more(story):
    look = "observe --source reproduction --"
    whole = story.opened().text(f"{look} 'seq 500; echo \"a   warning\" >&2'")
    assert "".join(f"  {n}\n" for n in range(1, 501)) + "stderr:\n  a   warning\n" in whole
    ends = story.text(f"{look} seq 50000")
    assert "\n  1\n  2\n" in ends and "\n  49999\n  50000\n" in ends
    assert "all of it: ruleout show E2" in ends and "25000" not in ends
    assert "x" * 1500 in story.text(f"{look} echo {'x' * 1500}")


def test_an_open_case_survives_git_clean(repository):
    story = repository.ready()
    before = story("log")
    git("clean", "-xdfq")
    assert "The store was gone. Restored from the copy in" in story.text("status")
    assert "Restored" not in story.text("status")
    assert story("log") == before and story("verify")["ok"]
    assert story.world(queue="yes")("run queue_seen")["outcome"] == "yes"  # still trusted
    story("accept queue")
    git("clean", "-xdfq")
    assert "accepted queue" in story.text("status")


def test_masked_output_can_still_be_compared_after_git_clean(repository):
    repository.opened().world(symptom="password=hunter2Zx9").look()
    git("clean", "-xdfq")
    repository.world(symptom="password=hunter3Zx9")
    assert "the symptom is gone" in repository.text("observe --again E1 --outcome absent")
    keys = [Path(".ruleout/digest.key"), *(p for p in spare_files() if p.name == "digest.key")]
    assert [key.stat().st_mode & 0o777 for key in keys] == [0o600, 0o600]


def test_a_committed_case_is_read_from_its_bundle(repository):
    repository.ready()("accept queue")
    shutil.rmtree(".ruleout")
    shutil.rmtree(os.environ["XDG_STATE_HOME"])
    assert repository("verify")["seals"][0]["bundle"]


def test_a_later_repository_at_the_same_path_gets_no_case(repository):
    repository.confirmed()
    git("clean", "-xdfq")
    shutil.rmtree(".git")
    git("init", "-q")
    assert "no case is open" in repository.text("status", 2)


def test_the_copy_does_not_hide_a_rollback(repository):
    story = repository.ready()
    shutil.copy(".ruleout/ledger.db", "older")
    story("accept queue")
    shutil.copy("older", ".ruleout/ledger.db")
    assert not story("verify", 1)["ok"]
    assert "records that this store lacks" in story.text('note "written on the older store"')
    Path("investigations/drops/case.jsonl").unlink()
    shutil.rmtree(".ruleout")
    said = story.text("verify", 1)
    assert "Restored" in said and "does not match its seal" in said


def test_a_copy_that_was_cut_short_restores_what_is_whole(repository):
    repository.confirmed()
    (copy,) = (path for path in spare_files() if path.suffix == ".case")
    copy.write_bytes(copy.read_bytes()[:-200])
    git("clean", "-xdfq")
    assert "drops (2 records" in repository.text("status")


def test_a_redaction_reaches_the_copy(repository):
    repository.opened()('observe --source production-logs --text "the word is swordfish"')
    assert any(b"swordfish" in path.read_bytes() for path in spare_files())
    repository('redact E1 --reason "a secret"')
    assert not any(b"swordfish" in path.read_bytes() for path in spare_files())
    git("clean", "-xdfq")
    assert "Verified 4 records" in repository.text("verify")


def test_a_state_folder_that_cannot_be_written_is_no_error(repository, monkeypatch):
    Path("file").write_text("")
    monkeypatch.setenv("XDG_STATE_HOME", os.path.abspath("file"))
    assert repository.confirmed()("status")["evidence_count"] == 1


def test_a_project_of_its_own_such_as_the_demo_leaves_no_copy(repository, monkeypatch):
    Path("demo/.ruleout").mkdir(parents=True)
    Path("demo/.ruleout/standalone").write_text("")
    monkeypatch.chdir("demo")
    repository.world(symptom="96").confirmed()
    assert spare_files() == []


def test_an_accepted_case_with_no_seal_is_named(story):
    story.ready()("accept queue")
    assert story("audit --strict")["ok"] and "unsealed" not in story.text("status")
    for name in ("seal", "case.jsonl"):
        Path("investigations/drops", name).unlink()
    assert "unsealed: " in story.text("status")
    assert "unsealed drops" in story.text("verify")
    assert "--strict needs a seal" in story.text("audit --strict", 1)
    story("seal")
    assert story("audit --strict")["ok"]


@pytest.mark.parametrize(
    ("file", "client_says", "is_held"),
    [("app.py", False, True), ("vendor/a.py", True, True), ("vendor/a.py", False, False)],
)
def test_an_edit_is_held_from_a_nested_repository(repository, file, client_says, is_held):
    repository.opened()
    git("init", "-q", "vendor")
    edit = {"tool_name": "Edit", "tool_input": {"file_path": os.path.abspath(file)}}
    sent = json.dumps({"hook_event_name": "PreToolUse", "cwd": os.path.abspath("vendor")} | edit)
    environment = os.environ | ({"CLAUDE_PROJECT_DIR": os.getcwd()} if client_says else {})
    done = subprocess.run(
        [RULEOUT, "hook", "edit"], input=sent, env=environment, capture_output=True, text=True
    )
    assert (done.returncode, "deny" in done.stdout) == (0, is_held)
