import json

import pytest

from ruleout.checkpoint import Project
from ruleout.cli.main import main


@pytest.fixture
def project():
    with Project() as opened:
        yield opened


@pytest.fixture
def cli(capsys):
    """`ruleout checkpoint` in this process. It checks what every reply has in common."""

    def run(*words):
        code = main(["checkpoint", *map(str, words)])
        printed = capsys.readouterr()
        reply = json.loads(printed.out)
        assert code == (0 if reply["success"] else 1)
        assert printed.err == ("" if reply["success"] else printed.out)
        return reply

    return run
