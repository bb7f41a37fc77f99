"""The npm packages that tests drive, each set installed once into a cache.

`python -m tests.npm` installs them all, so that no test has to wait for the network.
"""

import fcntl
import hashlib
import os
import shutil
import subprocess
from pathlib import Path

from tests.support import REPO, require


def installed(source):
    """A copy of a folder that holds a `package.json`, with its `node_modules`."""
    pins = hashlib.sha256((source / "package.json").read_bytes()).hexdigest()[:12]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = cache / "ruleout-tests" / f"node-{pins}"
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # parallel test workers share the folder
        for file in source.iterdir():
            copy = folder / file.name
            if file.is_file() and (not copy.exists() or copy.read_text() != file.read_text()):
                shutil.copy(file, copy)
        if not (folder / "done").exists():
            npm = require(shutil.which("npm"), "npm")
            words = [npm, "install", "--no-package-lock", "--no-audit", "--no-fund"]
            done = subprocess.run(words, cwd=folder, capture_output=True, text=True, timeout=600)
            require(done.returncode == 0, f"(npm said: {done.stderr[-300:]}) {source}")
            (folder / "done").touch()
    return folder


MCP_CLIENT = REPO / "tests/mcp/node"
AGENTS = REPO / "tests/agents/real/npm"
RUNNERS = REPO / "tests/runners/npm"

if __name__ == "__main__":
    for source in (MCP_CLIENT, AGENTS, RUNNERS):
        print(installed(source))
