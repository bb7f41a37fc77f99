"""Codex itself, with its commands in its own sandbox."""

import shlex
import subprocess
from pathlib import Path

import pytest

from tests.agents.real import scripted
from tests.agents.released import set_up_by_the_release
from tests.agents.test_hooks import PROPOSAL
from tests.proof import bugs

pytestmark = pytest.mark.outside

OPEN = 'ruleout open total --symptom "the total is wrong" -- bash app.sh'
TRY = f"ruleout try fix --edits {bugs.CHAIN}"


def test_a_cause_is_proved_with_no_socket_and_no_writable_git_or_home(story, agents):
    bugs.plant()
    story("setup codex")
    run = agents.codex(
        "touch .git/mine; touch ~/mine; ruleout serve --port 0",
        OPEN,
        f"sed -i s/a=bad/a=good/ settings && {TRY}",
        "ruleout accept",
        prompt="$ruleout Why is the total wrong?",
    )
    limits, opened, tried, accepted = run.results
    assert limits.count("Read-only file system") == 2 and "cannot listen" in limits
    assert "the symptom shows" in opened and "E2 removes" in tried
    assert "Accepted fix: confirmed by experiment" in accepted
    assert "<skill>\\n<name>ruleout</name>" in run.context
    assert "a=good" in Path("settings").read_text()
    assert story("verify investigations/total/case.jsonl")["ok"]


def test_a_case_from_the_sandbox_outlives_git_clean(story, agents, monkeypatch):
    bugs.plant()
    story("setup codex")
    bugs.commit()
    assert "the symptom shows" in agents.codex(OPEN).results[0]
    bugs.git("clean", "-qxdf")
    monkeypatch.setenv("XDG_STATE_HOME", str(agents.home / ".local/state"))
    assert "total: open" in story.text("status")


def test_an_experiment_that_dies_with_the_sandbox_is_not_forgotten(story, agents):
    hold = "if [ -e .ruleout/hold -a $a = bad ]; then touch .ruleout/held; sleep 600; fi"
    story("setup codex")
    bugs.opened(story, f"{hold}\n{bugs.STEADY}")
    bugs.edit("a=bad", "a=good")
    Path(".ruleout/hold").touch()
    left = agents.codex(
        ("exec_command", {"cmd": TRY, "yield_time_ms": 250}),
        "until [ -e .ruleout/held ]; do sleep 0.1; done",
    )
    assert "experiment has switched this project's files" in left.context
    assert "a=bad" in Path("settings").read_text()  # the watcher had no chance
    resumed = agents.codex("cat settings", "ruleout status")
    assert "a=good" in resumed.results[0]
    assert "what it had switched was restored" in resumed.results[1]


def test_in_a_linked_worktree_the_remedy_is_named_and_works(story, agents, scratch, monkeypatch):
    (main := scratch / "the main").mkdir()
    monkeypatch.chdir(main)
    bugs.plant()
    bugs.git("worktree", "add", "-q", "../side")
    monkeypatch.chdir("../side")
    opened, doctor = agents.codex(OPEN, "ruleout doctor", trusted=main).results
    remedy = opened.partition("start it as: ")[2].splitlines()[0]
    assert remedy == f"mkdir -p '{main}/.ruleout' && codex --add-dir '{main}/.ruleout'"
    assert "exited with code 1" in doctor and remedy in doctor
    first, _, flags = remedy.partition(" && codex ")
    subprocess.run(shlex.split(first), check=True)
    fix = f"sed -i s/a=bad/a=good/ settings && {TRY} && ruleout accept"
    run = agents.codex(OPEN, fix, flags=shlex.split(flags), trusted=main)
    assert "confirmed by experiment" in run.results[1]


def test_a_closed_project_and_a_store_out_of_reach_are_named_with_their_remedy(agents):
    bugs.plant()
    env = {"RULEOUT_STORE": f"postgresql://nobody@127.0.0.1:{scripted.PORT}/ledger"}
    [said] = agents.codex("ruleout list", flags=["-s", "read-only"], env=env).results
    flags = said.partition("start it as: codex ")[2].split()
    assert flags == ["-s", "workspace-write", "-c", "sandbox_workspace_write.network_access=true"]
    reach = f"touch mine && echo > /dev/tcp/127.0.0.1/{scripted.PORT} && echo reached"
    assert agents.codex(reach, flags=flags).results[0].endswith("reached\n")


def test_the_shell_and_the_server_share_a_ledger_once_setup_has_run_again(story, agents, scratch):
    bugs.plant()
    set_up_by_the_release("codex")
    story("setup codex --remove")
    story("setup codex")
    run = agents.codex(
        OPEN,
        ("mcp__ruleout.status", {}),
        flags=["-c", "mcp_servers.ruleout.required=true"],  # or it starts in the background
        env={"RULEOUT_STORE": scratch / "elsewhere.db"},
    )
    assert "total: open" in run.results[1]
    assert not Path(".ruleout/ledger.db").exists()


def test_a_teammate_without_ruleout_is_not_blocked(story, agents):
    bugs.plant()
    story("setup codex")
    agents.uninstall_ruleout()
    assert "a=bad" in agents.codex("cat settings").results[0]


def test_the_status_and_the_user_s_consent_arrive_and_a_patch_is_held(story, agents):
    bugs.plant()
    story("setup codex --hold-edits")
    story.confirmed()(PROPOSAL)
    patch = "*** Begin Patch\n*** Add File: new.txt\n+a\n*** End Patch\n"
    run = agents.codex(
        'ruleout skip-model --reply "yes, skip the model"',
        f"apply_patch <<'END'\n{patch}END",
        prompt="yes, skip the model",
    )
    assert "drops: open" in str(run.requests[0])
    assert story.condition("TC28")["basis"] == "computed"
    assert "is held" in run.results[1] and not Path("new.txt").exists()
