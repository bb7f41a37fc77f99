import subprocess
from pathlib import Path

import pytest

from ruleout import Project
from ruleout.casework.cases import load
from ruleout.casework.observing.probing import Prober

# It counts its runs in the file `n`, and fails on runs 3, 8, 13 and so on.
ONE_IN_FIVE = (
    "n=$(($(cat n 2>/dev/null || echo 0) + 1)); echo $n > n\n"
    "if [ $((n % 5)) = 3 ]; then echo FAIL; exit 1; fi; echo ok"
)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text + "\n")


def git(*words):
    who = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
    return subprocess.run(["git", *who, *words], check=True, capture_output=True, text=True).stdout


def commit():
    git("add", "-A")
    git("commit", "-qm", "a step")


def state():
    with Project() as project:
        return load(project).state


@pytest.fixture
def opened(story):
    """Open a case whose probe is the script, and give the reply."""

    def open_with(script, flags="", code=0):
        write("probe.sh", script)
        return story(f"open c --symptom wrong {flags} -- bash probe.sh", code)

    return open_with


@pytest.fixture
def prober():
    with Project() as project:
        yield lambda trust=False: Prober(load(project), trust)
