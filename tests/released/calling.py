"""The command line, called in this process, and the small world that the samples investigate."""

import contextlib
import io
import json
import shlex
import subprocess
import tarfile
from pathlib import Path

from ruleout.cli.main import main

FROZEN = Path(__file__).with_name("frozen")
CHAIN = "a condition -> a mechanism -> a change of state -> no order"
WHY = f'--chain "{CHAIN}"'
CLASSES = (
    "concurrency,shared-state,lifecycle,caching,async-boundaries,external-systems,"
    "partial-observability,config,data-migration,tenant-isolation,auth-state,deployment-drift,"
    "artifact-versions,build-pipeline"
)
REVIEW = f'review --alternative "the provider miscounts" --class {CLASSES}="not on this path"'
LOOK = "observe --for symptom --source production-db -- cat world/symptom"
BASE = f"""\
format = 1

[assumptions.current_build]
claim = "Production runs this checkout"
kind = "identity"
check = "build"
holds = "same"

[hypotheses.old_worker]
negates = "current_build"
chain = "{CHAIN}"

[checks.build]
source = "deployed-config"
run = "cat world/build"
outcomes = ["same", "different"]
"""


def rival(name, outcomes='["yes", "no"]', run=None, more='otherwise = "no"'):
    """A hypothesis, and the check `NAME_seen` for which it predicts yes."""
    return f"""
[hypotheses.{name}]
chain = "{CHAIN}"
predicts = {{ {name}_seen = "yes" }}

[checks.{name}_seen]
source = "production-db"
run = "{run or f"cat world/{name}"}"
outcomes = {outcomes}
{more}
"""


MODEL = BASE + rival("queue") + rival("lock")


def world(**files):
    """Write the files that the checks read. By default a full queue has lost 96 orders."""
    Path("world").mkdir(exist_ok=True)
    usual = {"symptom": 96, "build": "same", "queue": "yes", "lock": "no"}
    for name, content in (usual | files).items():
        Path("world", name).write_text(f"{content}\n")


def commit():
    author = ["-c", "user.name=sample", "-c", "user.email=sample@example.com"]
    for words in (["add", "-A"], [*author, "commit", "-qm", "Work", "--allow-empty"]):
        subprocess.run(["git", *words], check=True)


def unpack(sample, folder):
    with tarfile.open(sample) as archive:
        for member in archive:
            target = folder / member.name
            if member.isdir():
                target.mkdir(parents=True, exist_ok=True)
            elif member.isfile():
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(archive.extractfile(member).read())


def call(line):
    """A command's exit code and standard output. `--json` goes straight after its name."""
    name, *rest = shlex.split(line)
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(io.StringIO()):
        code = main([name, "--json", *rest])
    return code, printed.getvalue()


def ask(line):
    """A command's reply, whatever its exit code."""
    return json.loads(call(line)[1])


def do(*lines):
    """Run commands that must succeed, and return the last reply."""
    for line in lines:
        code, printed = call(line)
        assert code == 0, f"{line}: {printed}"
    return json.loads(printed)
