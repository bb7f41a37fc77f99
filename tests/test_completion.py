"""Completion, by pressing Tab in real shells."""

import contextlib
import os
import pty
import select
import shutil
import subprocess
from pathlib import Path

import pytest

from ruleout.case.vocabulary import SOURCES
from ruleout.cli.parsing import all_parsers
from tests.support import RULEOUT, require

# What is typed, and the word that Tab makes of its end.
TABS = {
    "ruleout hypot": "hypothesis",
    "ruleout --json --case drops sta": "status",
    "ruleout observe --ok": "--ok-exit",
    "ruleout observe --source repr": "reproduction",
    "ruleout observe --trust --for 'a b' --source live": "live-api",
    "ruleout observe -- cat mod": "model.toml",
    "ruleout checkpoint find": "find-valid",
    "ruleout checkpoint gate --irr": "--irreversible",
    "ruleout setup cur": "cursor",
    "ruleout mark qu": "queue",
    "ruleout mark queue rej": "rejected",
    "ruleout model mod": "model.toml",
    "ruleout use dr": "drops",
    "ruleout status --case ot": "other",
    "ruleout run --case drops lock_": "lock_seen",
    "ruleout taint --source pro": "production-db",
    "ruleout show M": "M1",
    "ruleout observe --again E": "E1",
    "ruleout audit --only X2": "X2",
    "ruleout close --inconclusive mod": "mod",
}
SHELLS = {
    "bash": (["--norc", "--noprofile", "-i"], "source ./script"),
    "zsh": (["-f", "-i"], 'autoload -U compinit; compinit -u -D; eval "$(<script)"'),
}


@pytest.fixture
def cases(story, scratch, monkeypatch):
    monkeypatch.setenv("HOME", str(scratch))
    monkeypatch.setenv("TERM", "dumb")
    monkeypatch.setenv("PATH", os.path.dirname(RULEOUT) + os.pathsep + os.environ["PATH"])
    story.confirmed().model()
    story('open other --symptom "something else"')
    story("use drops")
    return story


@contextlib.contextmanager
def terminal(*words):
    """Yields a function that types a line, and waits for it to have run."""
    outer, inner = pty.openpty()
    shell = subprocess.Popen(words, stdin=inner, stdout=inner, stderr=inner, start_new_session=True)

    def enter(line):
        os.write(outer, f"{line} ; echo ready$((1 + 1))\n".encode())
        shown = b""
        while b"ready2" not in shown:
            assert select.select([outer], [], [], 30)[0], shown
            shown += os.read(outer, 4096)

    try:
        yield enter
    finally:
        shell.kill()
        shell.wait()
        os.close(outer)
        os.close(inner)


@pytest.mark.outside
@pytest.mark.parametrize("name", SHELLS)
def test_tab_completes(cases, name):
    flags, load = SHELLS[name]
    Path("script").write_text(cases.text(f"completion {name}"))
    with terminal(require(shutil.which(name), name), *flags) as enter:
        enter(load + '; ruleout() { echo "${@: -1}" >> typed; }')
        for line in TABS:
            enter(line + "\t")
    assert dict(zip(TABS, Path("typed").read_text().splitlines(), strict=True)) == TABS


@pytest.mark.outside
def test_zsh_loads_the_script_from_its_function_path(cases):
    Path("functions").mkdir()
    Path("functions/_ruleout").write_text(cases.text("completion zsh"))
    with terminal(require(shutil.which("zsh"), "zsh"), "-f", "-i") as enter:
        enter("fpath+=$PWD/functions; autoload -U compinit; compinit -u -D")
        enter('ruleout() { echo "$@" >> typed; }')
        enter("ruleout hypot\t")
        cases('open later --symptom "since the script was loaded"')
        enter("ruleout use lat\t")
    assert Path("typed").read_text() == "hypothesis\nuse later\n"


def fish_offers(cases, lines):
    Path("script").write_text(cases.text("completion fish"))
    program = "source script; for line in $argv; complete -C $line; echo =====; end"
    fish = require(shutil.which("fish"), "fish")
    done = subprocess.run([fish, "-c", program, *lines], capture_output=True, text=True)
    assert done.stderr == ""
    answers = done.stdout.split("=====\n")[:-1]
    return [[row.split("\t")[0] for row in answer.splitlines()] for answer in answers]


@pytest.mark.outside
def test_fish_completes(cases):
    for (line, word), offers in zip(TABS.items(), fish_offers(cases, TABS), strict=True):
        typed = line.split()[-1]
        exact = [offer for offer in offers if offer.startswith(typed)]
        assert (exact or [typed]) == [word], line


@pytest.mark.outside
def test_every_command_and_flag_is_offered(cases):
    parsers = {name: parser for name, _, parser in all_parsers()}
    lines = ["ruleout ", "ruleout observe --source ", *(f"ruleout {name} --" for name in parsers)]
    commands, sources, *flags = fish_offers(cases, lines)
    assert (set(commands), set(sources)) == (set(parsers), set(SOURCES))
    for parser, offers in zip(parsers.values(), flags, strict=True):
        shown = (a for a in parser._actions if a.option_strings and a.help != "==SUPPRESS==")
        assert set(offers) == {action.option_strings[-1] for action in shown}


def test_with_no_case_nothing_is_offered_or_created(story):
    assert story.text("completion --list checks") == story.text("completion --list cases") == ""
    assert not Path(".ruleout").exists()


def test_a_case_id_that_needs_quoting_is_not_offered(cases):
    cases(["record", "report", "--work-package-id", "a b; c", "--title", "t", "--text", "x"])
    assert sorted(cases.text("completion --list cases").splitlines()) == ["drops", "other"]


def test_with_json_the_script_and_a_usage_error_are_each_one_object(story):
    assert story("completion zsh")["script"] == story.text("completion zsh")
    assert "invalid choice: 'tcsh'" in story("completion tcsh", 2)["error"]["message"]
