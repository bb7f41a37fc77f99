"""Run the manual's examples from the pages themselves.

A page takes part when its first line after the title is `<!-- examples: run -->`. Its blocks
run in order, in one shell, in an empty folder that has a link to `examples/`:

- In a `console` block, `$ ` starts a command, which a final backslash continues. The lines up
  to the next command are its reply. `...` stands for any text, or alone for any lines.
  Hashes and times may differ.
- A block with `title="PATH"` after its language is saved as that file.
- A block right after `<!-- examples: skip -->` is left alone.

`UPDATE_EXAMPLES=1 pytest tests/docs/test_examples.py` rewrites the replies that differ.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.story import FALSE_ALARM
from tests.support import REPO

pytestmark = pytest.mark.slow

RUN = "<!-- examples: run -->"
SKIP = "<!-- examples: skip -->"
END = "--- end of reply ---"
BLOCK = re.compile(rf"^({SKIP}\s*)?^(`{{3,}})([^\n]*)\n(.*?)^\2$", re.M | re.S)
EXCHANGE = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M)
VARYING = {
    "TIME": r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|\+00:00| UTC)?",
    "HASH": r"\b[0-9a-f]{12,64}\b",
    "SECONDS": r"\b\d+\.\d+ ?s\b|(?<=seconds: )[\d.]+",
}


class Step(NamedTuple):
    command: str
    reply: str = ""
    at: int = 0  # where the reply starts in the page


def takes_part(text):
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    return lines[1:2] == [RUN]


def steps(text):
    for block in BLOCK.finditer(text):
        skipped, _, info, body = block.groups()
        if skipped:
            continue
        if title := re.search(r'title="([^"]+)"', info):
            folder, path = map(shlex.quote, (os.path.dirname(title[1]) or ".", title[1]))
            yield Step(f"mkdir -p {folder} && printf %s {shlex.quote(body)} > {path}")
        elif info.strip() == "console":
            for found in EXCHANGE.finditer(body):
                yield Step(found[1], found[2], block.start(4) + found.start(2))


def replies(commands):
    script = "".join(f"{command}\necho '{END}'\n" for command in commands)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    printed = subprocess.run(
        ["bash", "-c", script],
        env={**os.environ, "PATH": path, "NO_COLOR": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    ).stdout
    *found, rest = printed.split(f"{END}\n")
    assert len(found) == len(commands), f"the shell stopped at: {commands[len(found)]}\n{rest}"
    return found


def steady(reply):
    for name, pattern in VARYING.items():
        reply = re.sub(pattern, name, reply)
    return [line.rstrip() for line in reply.rstrip().splitlines()]


def matches(shown, printed):
    pattern = "".join(
        r"(?:.*\n)*" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in steady(shown)
    )
    return re.fullmatch(pattern, "".join(f"{line}\n" for line in steady(printed))) is not None


def differences(text):
    """Each step whose reply differs, with what was printed."""
    found = list(steps(text))
    assert found, "the page has no examples"
    printed = replies([step.command for step in found])
    for step, reply in zip(found, printed, strict=True):
        # An elision must not hide a doubt about an example that is meant to be sound.
        assert FALSE_ALARM.findall(reply) == FALSE_ALARM.findall(step.reply), reply
    return [
        pair for pair in zip(found, printed, strict=True) if not matches(pair[0].reply, pair[1])
    ]


def updated(text, wrong):
    for step, printed in reversed(wrong):
        assert step.at, printed
        elided = [line for line in step.reply.splitlines(True) if line.endswith(" ...\n")]
        lines = printed.splitlines(True)
        reply = "".join(next((e for e in elided if matches(e, line)), line) for line in lines)
        text = text[: step.at] + reply + text[step.at + len(step.reply) :]
    return text


PAGES = [
    str(page.relative_to(REPO))
    for page in (REPO / "README.md", *sorted((REPO / "docs").rglob("*.md")))
    if takes_part(page.read_text(encoding="utf-8"))
]


@pytest.mark.parametrize("name", PAGES)
def test_a_page_shows_the_real_replies(name):
    Path("examples").symlink_to(REPO / "examples")
    text = (REPO / name).read_text(encoding="utf-8")
    wrong = differences(text)
    if wrong and os.environ.get("UPDATE_EXAMPLES"):
        (REPO / name).write_text(updated(text, wrong), encoding="utf-8")
    elif wrong:
        told = (f"$ {s.command}\n--- shown\n{s.reply}--- printed\n{got}" for s, got in wrong)
        pytest.fail("\n".join([*told, "UPDATE_EXAMPLES=1 rewrites these."]), pytrace=False)


def test_the_tutorial_and_the_worked_examples_take_part():
    worked = [str(page.relative_to(REPO)) for page in (REPO / "docs/examples").glob("*.md")]
    assert len(worked) >= 2
    assert {"docs/tutorial.md", *worked} <= set(PAGES)


def test_a_wrong_reply_is_caught_and_can_be_updated():
    page = (
        '```text title="a folder/it\'s.txt"\n$HOME\n```\n'
        "```console\n$ cd 'a folder'\n$ cat \\\n  it*\nsomething else\n```\n"
        f"{SKIP}\n```console\n$ exit 1\n```\n"
    )
    wrong = differences(page)
    assert [printed for _, printed in wrong] == ["$HOME\n"]
    assert updated(page, wrong) == page.replace("something else", "$HOME")


@pytest.mark.parametrize(
    ("shown", "printed", "same"),
    [
        ("E1 ...: 96\n", "E1 direct: 96\n", True),
        ("E1 ...\n", "E1 direct\nWarning\n", False),
        ("E1\n...\nnext\n", "E1\na\nb\nnext\n", True),
        (
            "sha 0123456789ab at 2026-01-02T03:04:05Z\n",
            "sha ba9876543210 at 2027-01-01 00:00\n",
            True,
        ),
        ("3 left.\n", "2 left.\n", False),
        ("", "refused\n", False),
    ],
)
def test_only_hashes_times_and_elisions_may_differ(shown, printed, same):
    assert matches(shown, printed) is same
