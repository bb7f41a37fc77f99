"""How 70299e1 wrote its files in `frozen/`: `python -m tests.released.make FOLDER`.

FOLDER is a new scratch folder. This refuses to replace what is frozen.
"""

import contextlib
import json
import lzma
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from tests.released.calling import FROZEN, call, do, world
from tests.released.stories import STORIES

QUESTIONS = ("status", "audit", "audit --strict", "log", "matrix")


def inside(folder):
    folder.mkdir(parents=True)
    os.environ["XDG_CONFIG_HOME"] = f"{folder}-config"
    return contextlib.chdir(folder)


def tell_stories():
    world()
    author = ["-c", "user.name=sample", "-c", "user.email=sample@example.com"]
    for words in (["init", "-q"], ["add", "world"], [*author, "commit", "-qm", "Start"]):
        subprocess.run(["git", *words], check=True)
    for case, tell in STORIES.items():
        world()
        tell(case)
        do(f"export bundles/{case}.jsonl --case {case}")
    shutil.rmtree(".git")
    os.remove("investigations/tooling-inventory.md")  # it describes the machine


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def answers(*lines):
    called = {line: call(line) for line in lines}
    return {
        line: {"exit": code, "reply": json.loads(printed)}
        for line, (code, printed) in called.items()
        if code != 2  # a case with no model has no matrix, which is no promise
    }


def ask_about_the_project():
    cases = {
        case: answers(*(f"{q} --case {case}" for q in QUESTIONS), f"verify bundles/{case}.jsonl")
        for case in STORIES
    }
    lists = ("checkpoint list", "checkpoint list --chain side", "checkpoint find-valid")
    return {"cases": cases, "store": answers("verify", "list"), "checkpoints": answers(*lists)}


def make(scratch):
    FROZEN.mkdir()
    with inside(scratch / "project"):
        tell_stories()
        with tarfile.open(FROZEN / "project.tar.xz", "w:xz") as archive:
            archive.add(".", filter=anonymous)
    # Asked as a stranger would: in another folder, without the signing key.
    with inside(scratch / "copy"), tarfile.open(FROZEN / "project.tar.xz") as archive:
        archive.extractall(filter="data")
        replies = json.dumps(ask_about_the_project(), indent=1)
        (FROZEN / "replies.json.xz").write_bytes(lzma.compress(replies.encode()))


if __name__ == "__main__":
    make(Path(sys.argv[1]).resolve())
