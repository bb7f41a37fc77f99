"""How `frozen/bdf9de4-*` was written, with that release installed:

    python -m tests.released.make_bdf9de4 FOLDER

FOLDER is a new scratch folder. This refuses to replace what is frozen.
"""

import json
import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path

from tests.released import surface
from tests.released.calling import FROZEN, LOOK, MODEL, REVIEW, WHY, commit, do, world
from tests.released.make import anonymous, answers, inside

PROJECT = FROZEN / "bdf9de4-project.tar.xz"
SURFACE = FROZEN / "bdf9de4-surface.json"


def write(**files):
    for name, content in files.items():
        Path(name).write_text(f"{content}\n")


def experiment():
    write(limit=10)
    commit()
    do("""open experiment --symptom refused -- 'echo "limit is $(cat limit)"; grep -q 100 limit'""")
    write(limit=100)
    do(f"try limit --edits {WHY}", "accept")


def bisection():
    for number, rate in enumerate((1, 1, 2, 2)):
        write(rate=rate, notes=number)
        commit()
    do("open bisection --symptom doubled -- grep -qx 1 rate", "bisect --good HEAD~3")
    do(f"accept {WHY}")


def shrinking():
    write(lines="a\nb\nbad\nc")
    commit()
    do("open shrinking --symptom lost --match bad -- cat lines", "shrink lines", f"accept {WHY}")


def accounting():
    do("open accounting --symptom lost --source production-db --lists -- seq 101 140")
    do("observe --source production-logs -- echo the queue is full")
    do(f"account queue --witness E2 {WHY} -- seq 101 141")
    do("accept --alternative 'the deploy came later'")


def elimination():
    Path("model.toml").write_text(MODEL)
    do("open elimination --symptom lost", 'scope --layer db-row --query "cat world/symptom"', LOOK)
    do("model model.toml", "run --all", REVIEW, "accept")


def unfinished():
    write(size=1, colour="red")
    commit()
    do("""open unfinished --symptom small -- 'echo "size is $(cat size)"; grep -qx 2 size'""")
    write(colour="blue")
    do(f"try colour --edits {WHY}", "note 'It is not the colour.'")
    write(colour="red")


STORIES = (experiment, bisection, shrinking, accounting, elimination, unfinished)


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
    os.environ["XDG_STATE_HOME"] = str(scratch / "state")
    with inside(scratch / "project"):
        subprocess.run(["git", "init", "-q", "-b", "main", "--template="], check=True)
        world()
        Path(".gitignore").write_text("tooling-inventory.md\n")  # it describes the machine
        for tell in STORIES:
            tell()
            commit()
        do("checkpoint create --task 'Read the schema' --confidence 0.9")
        names = [tell.__name__ for tell in STORIES]
        asked = [f"{question} --case {name}" for name in names for question in ("status", "audit")]
        Path("replies.json").write_text(json.dumps(answers(*asked, "checkpoint list")))
        os.remove("investigations/tooling-inventory.md")
        with tarfile.open(PROJECT, "x:xz") as archive:
            archive.add(".", filter=anonymous)
    with inside(scratch / "served"), tarfile.open(FROZEN / "project.tar.xz") as archive:
        archive.extractall(filter="data")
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
    with open(SURFACE, "x") as file:
        file.write(one_entry_a_line(found, 2) + "\n")


if __name__ == "__main__":
    make(Path(sys.argv[1]).resolve())
