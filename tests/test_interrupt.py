"""Ctrl-C while the command is still loading."""

import signal
import subprocess
import sys
import tomllib

import pytest

from tests.support import REPO

# The installed script, with a Ctrl-C at the first import of one module.
SCRIPT = """\
import os, sys
def interrupt(event, arguments):
    if event == "import" and arguments[0] == {module!r}:
        os.kill(os.getpid(), 2)
sys.addaudithook(interrupt)
from {0} import {1}
{1}()
"""


def interrupted(module, words, **options):
    project = tomllib.loads((REPO / "pyproject.toml").read_text())["project"]
    script = SCRIPT.format(*project["scripts"]["ruleout"].split(":"), module=module)
    command = [sys.executable, "-c", script, *words]
    return subprocess.run(command, capture_output=True, text=True, input="", **options)


@pytest.mark.usefixtures("unmeasured")
@pytest.mark.parametrize(
    ("module", "command"),
    [
        ("typing", "status"),
        ("ruleout.cli", "status"),
        ("ruleout.text", "--help"),
        ("ruleout.ledger", "status"),
        ("ruleout.mcp_server.dispatch", "mcp"),
    ],
)
def test_it_ends_with_no_traceback(module, command):
    def usual():  # a test run in the background inherits "ignore"
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    done = interrupted(module, [command], preexec_fn=usual)
    assert (done.stdout, done.stderr) == ("", "")
    assert done.returncode in (130, -signal.SIGINT)


def test_a_background_job_goes_on():
    def ignore():
        signal.signal(signal.SIGINT, signal.SIG_IGN)

    assert interrupted("ruleout.text", ["--version"], preexec_fn=ignore).returncode == 0
