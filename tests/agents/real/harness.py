"""The real Codex and Gemini CLI, with no network, an empty environment and a scratch home."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from tests.agents.real import scripted
from tests.support import RULEOUT, require

MODEL = f"http://127.0.0.1:{scripted.PORT}"
CODEX_CONFIG = f"""\
model = "scripted"
model_provider = "scripted"

[model_providers.scripted]
name = "scripted"
base_url = "{MODEL}/v1"
wire_api = "responses"

[sandbox_workspace_write]
exclude_slash_tmp = true  # or it could write to every folder of a test, its home included
"""
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}


class Run(NamedTuple):
    code: int
    printed: str
    requests: list[dict]

    @property
    def context(self):
        """All that the model was last sent, as one text."""
        assert self.requests, self.printed
        return json.dumps(self.requests[-1])

    @property
    def results(self):
        """What the model was told of each tool that it called."""
        assert self.code == 0 and self.requests, self.printed
        last = self.requests[-1]
        parts = (part for turn in last.get("contents", ()) for part in turn["parts"])
        found = [str(p["functionResponse"]["response"]) for p in parts if "functionResponse" in p]
        for item in last.get("input", ()):
            if "output" in item:
                earlier = found.pop() if item["call_id"].startswith("write_stdin") else ""
                found.append(earlier + str(item["output"]))
        return found


def isolated():
    """The words that start a command in a network of its own, with only loopback."""
    unshare = require(shutil.which("unshare"), "unshare")
    ip = require(shutil.which("ip"), "iproute2")
    words = [unshare, "-n", "sh", "-c", f'{ip} link set lo up && exec "$@"', "sh"]
    allowed = subprocess.run([*words, "true"], capture_output=True).returncode == 0
    require(allowed, "(`unshare -n` needs root) a network namespace")
    return words


class Agents:
    def __init__(self, programs, home):
        self.home = home
        self._isolated = isolated()
        self._programs = programs
        # A folder of links, so that a test can take ruleout off the PATH.
        (home / "bin").mkdir()
        (home / "bin/node").symlink_to(programs / "node")
        (home / "bin/ruleout").symlink_to(RULEOUT)
        self._path = f"{home}/bin:/usr/bin:/bin"
        self._save(".profile", f"PATH={self._path}\n")  # Codex runs commands in a login shell

    def uninstall_ruleout(self):
        (self.home / "bin/ruleout").unlink()

    def codex(self, *steps, prompt="Go on.", flags=(), env=None, trusted=None):
        trust = f'\n[projects.{json.dumps(str(trusted or Path.cwd()))}]\ntrust_level = "trusted"\n'
        self._save(".codex/config.toml", CODEX_CONFIG + trust)
        sandbox = [] if "-s" in flags else ["-s", "workspace-write"]
        words = ["exec", *sandbox, "--dangerously-bypass-hook-trust", *flags, prompt]
        return self._run("codex", words, steps, "exec_command", "cmd", env or {})

    def gemini(self, *steps, prompt="Go on.", flags=(), env=None):
        self._save(".gemini/settings.json", json.dumps(GEMINI_SETTINGS))
        self._save(".gemini/trustedFolders.json", json.dumps({os.getcwd(): "TRUST_FOLDER"}))
        words = ["--approval-mode", "yolo", "--model", "gemini-2.5-pro", *flags, "-p", prompt]
        env = {"GEMINI_API_KEY": "made-up", "GOOGLE_GEMINI_BASE_URL": MODEL, **(env or {})}
        return self._run("gemini", words, steps, "run_shell_command", "command", env)

    def _run(self, program, words, steps, shell_tool, key, env):
        """A step that is plain text is a command for the agent's shell."""
        steps = [(shell_tool, {key: step}) if isinstance(step, str) else step for step in steps]
        job = {"command": [str(self._programs / program), *map(str, words)], "steps": steps}
        variables = (f"{k}={v}" for k, v in {"HOME": self.home, "PATH": self._path, **env}.items())
        command = [*self._isolated, "env", "-i", *variables, sys.executable, scripted.__file__]
        done = subprocess.run(command, input=json.dumps(job), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return Run(**json.loads(done.stdout))

    def _save(self, name, text):
        (self.home / name).parent.mkdir(exist_ok=True)
        (self.home / name).write_text(text)
