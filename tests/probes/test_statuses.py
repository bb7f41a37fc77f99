"""Which exit code a command of several parts is recorded with, in a real shell."""

import sys
from pathlib import Path

import pytest

from ruleout.errors import Unavailable
from ruleout.masking import Masker
from ruleout.shell import processes
from ruleout.shell.capture import capture

PRODUCER = f"{sys.executable} -c 'for n in range(10**7): print(n)'"


def run(command):
    Path("app.log").write_text("alpha\nbeta\n")
    with capture(command, ".", Masker(), 30) as result:
        return result


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("true", 0),
        ("exit 7", 7),
        ("kill -9 $$", 137),
        ("no-such-program", 127),
        ("cat missing.log", 1),
        # An error never passes as grep's "no".
        ("cat missing.log | grep -c x", 2),
        ("cat missing.log 2>/dev/null | grep -c x", 2),
        ("cat app.log missing.log | grep -c alpha", 2),
        ("cat missing.log | grep -c x || true", 2),
        ("grep x missing.log | wc -l", 2),
        ("grep x missing.log | grep -c y", 2),
        ("cat missing.log | wc -l", 2),
        ("false | grep -c x", 2),
        ("(exit 1) | grep -c x", 2),
        ("no-such-program | grep -c x", 127),
        ("grep -c x < missing.log", 2),
        ("cd missing && grep -c x app.log", 2),
        ("cat missing.log; grep -c x app.log", 2),
        ("sh -c 'cat missing.log | grep -c x'", 2),
        ("trap 'echo bye' EXIT; cat missing.log | wc -l", 2),
        # An honest "no" stays 1.
        ("grep -c x app.log", 1),
        ("cat app.log | grep -c x", 1),
        ("cat app.log | grep x | grep -c y", 1),
        ("LC_ALL=C grep x app.log | wc -l", 1),
        ("false | tail -1", 1),
        # Failures that a later command would hide.
        ("false; true", 1),
        ("sh -c 'exit 5'; echo done", 5),
        ('echo "$(sh -c "exit 4")"', 4),
        ('echo "lost: $(grep x missing.log | wc -l)"', 2),
        ("n=$(grep x missing.log | wc -l); echo $n", 2),
        ("for f in missing.log app.log; do grep -c a $f; done", 2),
        ("{ grep x missing.log; echo; } | wc -l", 2),
        ("f() { grep x missing.log; true; }; f", 2),
        ("grep x missing.log | wc -l && echo fine", 2),
        ("IFS=,; grep x missing.log | wc -l", 2),
        # Failures that the command provides for.
        ("grep -c x app.log || true", 0),
        ("grep x app.log | wc -l || true", 0),
        ("n=$(grep -c x app.log) || true", 0),
        ("n=$(grep -c x app.log || true); echo $n", 0),
        ("if grep -q x app.log; then echo yes; else echo no; fi", 0),
        ('if [ -n "$(grep x app.log)" ]; then echo yes; fi', 0),
        ("! grep -q x app.log", 0),
        ("false; echo status=$?", 0),
        ("set -eu; echo fine | cat", 0),
        ("cat app.log | while read line; do echo $line; done", 0),
        # Parts cut short by their reader.
        ("yes | head -1", 0),
        ("yes | cat | head -1", 0),
        ("n=$(yes | head -1); echo $n", 0),
        (f"{PRODUCER} | head -1", 0),
        (f"{PRODUCER} | grep 1 | head -1", 0),
        (f"{sys.executable} -c 'print(1); 1/0' | head -1", 1),
    ],
)
def test_the_most_telling_status_is_recorded(command, code):
    assert run(command).exit_code == code


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        ("yes | grep -q y && echo found || echo absent", "found\n"),
        ("false; echo $?", "1\n"),
        ('false | true; echo "${PIPESTATUS[*]}"', "1 0\n"),
        ("echo last >/dev/null; echo $_", "last\n"),
        ("env | grep -c '^RULEOUT_WATCH\\|^BASH_ENV'", "0\n"),
        ("exec 3>&1; echo three >&3", "three\n"),
        ("sh -c 'echo \"a\\nb\"'", "a\nb\n"),
    ],
)
def test_watching_changes_nothing_that_the_command_sees(command, printed, monkeypatch):
    monkeypatch.delenv("BASH_ENV", raising=False)
    assert run(command).stdout == printed


def test_a_status_other_than_the_shells_is_explained():
    assert "ruleout: cat exited 1 in a pipeline" in run("cat missing.log | grep -c x").stderr
    assert run("cat app.log | grep -c x").stderr == ""


def test_the_users_bash_env_is_still_read(monkeypatch):
    Path("env.sh").write_text("greeting=hello\n")
    monkeypatch.setenv("BASH_ENV", "./env.sh")
    assert run("echo $greeting").stdout == "hello\n"


def test_without_bash_only_commands_that_hide_nothing_run(monkeypatch):
    monkeypatch.setattr(processes, "find_bash", lambda: None)
    assert run("grep -c alpha app.log && exit 3").exit_code == 3
    with pytest.raises(Unavailable, match="Install bash"):
        run("cat missing.log | wc -l")
