"""Node 22, the TypeScript client and the conformance suite, installed once into a cache."""

import fcntl
import hashlib
import os
import shutil
import subprocess
from pathlib import Path

from tests.support import require

SOURCE = Path(__file__).with_name("node")


def installed():
    """The folder that holds `node_modules` and the client's script."""
    pins = hashlib.sha256((SOURCE / "package.json").read_bytes()).hexdigest()[:12]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = cache / "ruleout-tests" / f"node-{pins}"
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # parallel test workers share the folder
        for source in SOURCE.iterdir():
            copy = folder / source.name
            if source.is_file() and (not copy.exists() or copy.read_text() != source.read_text()):
                shutil.copy(source, copy)
        if not (folder / "done").exists():
            npm = require(shutil.which("npm"), "npm")
            words = [npm, "install", "--no-package-lock", "--no-audit", "--no-fund"]
            done = subprocess.run(words, cwd=folder, capture_output=True, text=True, timeout=600)
            require(done.returncode == 0, f"(npm said: {done.stderr[-300:]}) the TypeScript client")
            (folder / "done").touch()
    return folder


def node(folder, script, *words, stdin=None):
    command = [folder / "node_modules/.bin/node", folder / script, *words]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
