"""The skills' scripts, and the plugin, run from a copy as they are once installed."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ruleout.agents.clients import CLIENTS
from tests.agents.test_hooks import payload
from tests.mcp.harness import serving
from tests.support import REPO, RULEOUT

REPORT = ("--work-package-id", "wp", "--title", "Report", "--text", "It breaks", "--version", "1")


@pytest.fixture
def plugin(tmp_path_factory):
    return shutil.copytree(REPO / "plugin", tmp_path_factory.mktemp("cache") / "a plugin")


@pytest.fixture
def script(plugin):
    def run(name, *words, code=0, python=(), **env):
        (file,) = plugin.glob(f"skills/*/scripts/{name}")
        words = [*python, file, *words]
        done = subprocess.run(words, env=os.environ | env, capture_output=True, text=True)
        assert done.returncode == code, done.stdout + done.stderr
        return (done.stdout or done.stderr).strip()

    return run


def test_a_raw_case_is_written_audited_and_rendered(script, plugin):
    def record(name, text, *words):
        return script(name, "--work-package-id", "wp", "--title", text, "--text", text, *words)

    report = script("record_report.py", *REPORT)
    named = ("--hypothesis-id", "H1", "--event")
    event = record("record_h_event.py", "A race", *named, "created", "--prev-hyp", report)
    record("record_evidence.py", "96 rows", "--evidence-id", "E1", "--parent-hyp-event", event)
    record("record_model_change.py", "A model", "--prev-model", report, "--parent-hyp-event", event)
    for name, ids in (("audit.py", ["TC30", "TC35"]), ("check_rejection_reasons.py", ["TC35"])):
        assert [c["id"] for c in json.loads(script(name, "wp", "--json"))["conditions"]] == ids
    rejection = ("status-changed", "--new-status", "rejected", "--prev-hyp", event)
    record("record_h_event.py", "No reason given", *named, *rejection)
    assert "TC35" in script("check_rejection_reasons.py", "wp", code=1)
    script("materialize.py", "wp", "out put")
    assert "96 rows" in Path("out put/evidence-log.md").read_text()
    assert script("audit.py", code=2) == "usage: audit.py WORK_PACKAGE"
    assert not list(plugin.rglob("__pycache__"))


def test_the_workspace_check_fails_on_a_stray_file(script):
    subprocess.run(["git", "init", "-q"], check=True)
    script("check_workspace_clean.sh")
    Path("stray.py").touch()
    assert "stray.py" in script("check_workspace_clean.sh", "--source-only", code=1)


def test_ruleout_is_found_off_the_path(script, scratch):
    words = ("checkpoint.py", "confidence-chain", "0.5", "0.5")
    assert json.loads(script(*words, python=[sys.executable], PATH=""))["confidence"] == 0.25
    (scratch / "python").symlink_to(os.path.realpath(sys.executable))
    bare = {"python": [scratch / "python", "-S"], "PATH": "", "PYTHONPATH": ""}
    assert "not found" in script(*words, code=3, **bare)
    assert "0.25" in script(*words, **bare | {"PYTHONPATH": str(REPO / "src")})
    (Path.home() / ".local/bin").mkdir(parents=True)
    (Path.home() / ".local/bin/ruleout").symlink_to(RULEOUT)
    assert "0.25" in script(*words, **bare)


def test_both_skills_find_ruleout_the_same_way(plugin):
    first, second = plugin.glob("skills/*/scripts/_launch.py")
    assert first.read_text() == second.read_text()


def test_a_script_writes_to_the_named_server_or_to_the_store(script, monkeypatch, tmp_path_factory):
    def holders(text, **env):
        script("record_report.py", "--work-package-id", text, "--title", "t", "--text", text, **env)
        found = {
            name: subprocess.run([RULEOUT, "status", "--case", text], cwd=at, capture_output=True)
            for name, at in folders.items()
        }
        return [name for name, done in found.items() if done.returncode == 0]

    folders = {"named": tmp_path_factory.mktemp("named"), "local": "."}
    monkeypatch.delenv("HASHHARNESS_HTTP_URL", raising=False)
    with serving(folders["named"]) as named:
        assert holders("one", HASHHARNESS_HTTP_URL=named.url) == ["named"]
        script("audit.py", "one", HASHHARNESS_HTTP_URL=named.url)
        script("materialize.py", "one", "out", HASHHARNESS_HTTP_URL=named.url)
        assert Path("out/investigation-report.md").exists()
        assert holders("two") == ["local"]


def plugin_hook(plugin, event, **env):
    hooks = json.loads((plugin / "hooks/hooks.json").read_text())["hooks"]
    (group,) = hooks[CLIENTS["claude"].events[event]]
    assert group.get("matcher") == CLIENTS["claude"].hook(event, "").get("matcher")
    return subprocess.run(
        group["hooks"][0]["command"],
        shell=True,
        env=os.environ | {"CLAUDE_PLUGIN_ROOT": str(plugin)} | env,
        input=payload("claude", event),
        capture_output=True,
        text=True,
    )


def test_the_plugin_s_hooks_run_and_hold_edits_only_on_request(story, plugin):
    story.confirmed()
    assert '"block"' in plugin_hook(plugin, "stop").stdout
    assert "drops: open" in plugin_hook(plugin, "start").stdout
    assert plugin_hook(plugin, "prompt").returncode == 0
    assert plugin_hook(plugin, "edit").stdout == ""
    assert '"deny"' in plugin_hook(plugin, "edit", RULEOUT_HOLD_EDITS="1").stdout


def test_without_the_command_the_plugin_says_so_once(plugin, scratch):
    (scratch / "sh").symlink_to(shutil.which("sh"))
    start, stop = (plugin_hook(plugin, event, PATH=str(scratch)) for event in ("start", "stop"))
    assert (start.returncode, stop.returncode, stop.stderr) == (1, 0, "")
    assert "Install it" in start.stderr


def test_the_marketplace_leads_to_a_plugin_whose_server_answers(plugin):
    (listed,) = json.loads((REPO / ".claude-plugin/marketplace.json").read_text())["plugins"]
    manifest = json.loads((REPO / listed["source"] / ".claude-plugin/plugin.json").read_text())
    assert manifest["name"] == listed["name"]
    server = json.loads((plugin / ".mcp.json").read_text())["mcpServers"]["ruleout"]
    words = [word.replace("${CLAUDE_PLUGIN_ROOT}", str(plugin)) for word in server["args"]]
    ping = b'{"jsonrpc":"2.0","id":1,"method":"ping"}\n'
    assert json.loads(subprocess.check_output([server["command"], *words], input=ping))["id"] == 1
