"""Usage errors of the commands that have a parser of their own."""

import json
import re

import pytest

from ruleout.cli.main import main
from ruleout.cli.overview import PROGRAMS
from ruleout.command.catalog import OPS

# `checkpoint` has replies of its own, and a hook that exits with 2 would block the agent.
EXIT_CODES = {name: 1 if name == "hook" else 2 for name in PROGRAMS if name != "checkpoint"}


@pytest.mark.parametrize("name", EXIT_CODES)
def test_a_usage_error_is_json_when_asked(name, capsys):
    for words in ([name, "--bogus", "--json"], ["--json", name, "--bogus"]):
        assert main(words) == EXIT_CODES[name]
        reply = json.loads(capsys.readouterr().out)
        assert reply["ok"] is False
        assert reply["error"]["next"] == f"ruleout {name} --help"


@pytest.mark.parametrize("name", EXIT_CODES)
def test_a_usage_error_is_otherwise_text_with_an_example(name, capsys):
    assert main([name, "--bogus"]) == EXIT_CODES[name]
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "For example:" in printed.err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("mcp --tools all", "invalid choice: 'all'"),
        ("serve --port http", "invalid int value: 'http'"),
        ("serve --max-inflight -1", "must be 0 or more"),
        ("hashharness", "HASHHARNESS_HTTP_PORT must be a whole number"),
    ],
)
def test_a_server_that_cannot_start_says_why_in_json(line, cause, capsys, monkeypatch):
    monkeypatch.setenv("HASHHARNESS_HTTP_PORT", "eighty")
    assert main([*line.split(), "--json"]) == 2
    assert cause in json.loads(capsys.readouterr().out)["error"]["message"]


def test_checkpoint_reports_a_usage_error_in_its_own_reply(capsys):
    assert main(["checkpoint", "get", "--json"]) == 1
    reply = json.loads(capsys.readouterr().out)
    assert reply["success"] is False
    assert "For example: ruleout checkpoint get cp_3f2a" in reply["error"]


def test_help_shows_a_few_commands_and_the_way_to_all(capsys):
    def named(*words):
        assert main(list(words)) == 0
        said = capsys.readouterr().out
        return re.findall(r"(?m)^  ([a-z-]+)  +[A-Z]", said), said

    few, said = named("--help")
    assert few[:3] == ["prove", "open", "try"] and len(few) <= 10 and "ruleout help all" in said
    assert named("help", "all") == named("--help", "--all")
    assert set(named("help", "all")[0]) == {*OPS, *PROGRAMS}
