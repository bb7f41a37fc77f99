"""How `frozen/` was written: `python -m tests.released.make FOLDER`, with the release installed.

FOLDER is a new scratch folder. This refuses to replace what is frozen.
"""

import contextlib
import json
import lzma
import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from tests.released import surface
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


def without_help(arguments):
    """Help may be reworded. Only the values that it lists, as in `Its kind: a, b`, are kept."""
    for about in [*arguments["flags"].values(), *arguments["positionals"]]:
        if listed := re.search(r": ([\w-]+(?:, [\w-]+)+)$", about.pop("help", "")):
            about["values"] = listed[1].split(", ")
    return arguments


def without_descriptions(schema):
    if not isinstance(schema, dict):
        return schema
    return {
        key: without_descriptions(value)
        for key, value in schema.items()
        if not (key == "description" and isinstance(value, str))
    }


def one_entry_a_line(value, depth):
    if depth == 0 or not isinstance(value, dict | list):
        return json.dumps(value)
    if isinstance(value, list):
        return "[\n" + ",\n".join(one_entry_a_line(one, depth - 1) for one in value) + "\n]"
    rows = (f"{json.dumps(key)}: {one_entry_a_line(one, depth - 1)}" for key, one in value.items())
    return "{\n" + ",\n".join(rows) + "\n}"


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
        routes, offered = surface.served()
        tools = {server: surface.tools(server) for server in surface.SERVERS} | {"serve": offered}
    found = {
        "commands": {name: without_help(surface.arguments_of(name)) for name in surface.commands()},
        "routes": routes,
        "tools": without_descriptions(tools),
        "signatures": surface.signatures(),
        "errors": surface.errors(),
    }
    with inside(scratch / "command"):
        found["replies"] = surface.replies()
    with inside(scratch / "python"):
        found["results"] = surface.results()
    (FROZEN / "surface.json").write_text(one_entry_a_line(found, 2) + "\n")


if __name__ == "__main__":
    make(Path(sys.argv[1]).resolve())
