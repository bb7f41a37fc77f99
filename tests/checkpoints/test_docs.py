"""The examples in docs/checkpoints.md, run from the page."""

import os
import re
import subprocess

from tests.support import REPO, RULEOUT

PAGE = (REPO / "docs/checkpoints.md").read_text()


def blocks(language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL))


def comparable(transcript):
    """Ids become their order of appearance, and times go."""
    order = {}
    numbered = re.sub(
        r"cp_\w{16}", lambda one: f"cp_{order.setdefault(one[0], len(order))}", transcript
    )
    return re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", "TIME", numbered)


def test_the_walk_through_prints_what_the_page_shows():
    environment = {**os.environ, "PATH": os.path.dirname(RULEOUT) + os.pathsep + os.environ["PATH"]}
    commands = re.findall(r"^\$ (.*)", blocks("console"), re.MULTILINE)
    transcript = ""
    for command in commands:
        done = subprocess.run(command, shell=True, env=environment, capture_output=True, text=True)
        assert done.returncode == ('"success": false' in done.stdout), done.stderr
        transcript += f"$ {command}\n{done.stdout}"
    assert len(commands) > 5
    assert comparable(transcript) == comparable(blocks("console"))


def test_the_python_example_runs():
    names = {}
    exec(blocks("python"), names)
    assert names["found"].differences[0].key == "rows"
