"""A server that a set-up or a `--do` starts in the background outlives that command."""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.proof.bugs import CHAIN, edit, plant, write

# It reads its settings once, and prints at each request, which a closed pipe would not survive.
SERVER = """\
import os
settings = open("settings").read()
os.mkfifo(".git/answers.new")
os.rename(".git/answers.new", ".git/answers")
while True:
    open(".git/asked").read()
    print("asked", flush=True)
    with open(".git/answers", "w") as answers:
        answers.write(settings + os.environ.get("MODE", ""))
"""
RESTART = f"""\
[ -e .git/pid ] && kill -9 $(cat .git/pid)
rm -f .git/asked .git/answers; mkfifo .git/asked
{sys.executable} -S server.py & echo $! > .git/pid
until [ -e .git/answers ]; do sleep 0.01; done
"""
ASK = "echo > .git/asked; answer=$(cat .git/answers); [[ $answer == *a=good* ]]"


def answer():
    write(".git/asked", "")
    return Path(".git/answers").read_text()


@pytest.fixture(autouse=True)
def served(scratch):
    write("server.py", SERVER)
    write("restart.sh", RESTART)
    plant(ASK)
    yield
    with suppress(OSError):
        os.kill(int((scratch / ".git/pid").read_text()), signal.SIGKILL)


def test_a_set_up_restarts_a_server_for_each_side_and_for_the_user(story):
    story('open total --symptom wrong --timeout 30 --setup "bash restart.sh" -- bash app.sh')
    edit("a=bad", "a=good")
    assert story(f"try fix --edits {CHAIN}")["result"] == "removes"
    assert "a=good" in answer()


def test_do_and_undo_may_each_start_one(story):
    assert os.system("bash restart.sh >/dev/null") == 0
    story("open total --symptom wrong --timeout 30 -- bash app.sh")
    change = '--do "MODE=a=good bash restart.sh" --undo "bash restart.sh"'
    assert story(f"try mode {change} {CHAIN}")["result"] == "removes"
    assert "a=good" not in answer()
