"""How `version-2.tar.xz` was written: `python -m tests.released.make_version_2 FOLDER`.

FOLDER is a new scratch folder. This refuses to replace the sample.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from tests.released.calling import MODEL, REVIEW, WHY, do, world
from tests.released.make import anonymous, answers, inside

SAMPLE = Path(__file__).with_name("version-2.tar.xz")


def experiment():
    do("open experiment --symptom lost -- grep -q no world/queue")
    world(lock="yes")
    do(f"try decoy --edits {WHY}")
    world(queue="no")
    do(f"try queue --edits {WHY}", "accept")


def bisection():
    do("""open bisection --symptom lost -- 'test "${RULEOUT_VALUE:-4}" -lt 3'""")
    do("bisect --over 1,2,3,4", f"accept {WHY}")


def shrinking():
    world(lines="a\nb\nbad\nc")
    do("open shrinking --symptom lost --match bad -- cat world/lines")
    do("shrink world/lines", f"accept {WHY}")


def accounting():
    do("open accounting --symptom lost --source production-db --lists -- seq 101 143")
    do("observe --source production-logs -- echo the queue is full")
    do("observe --source production-db -- echo 3", "account --usual 3 --evidence E3")
    do(f"account deploy {WHY} -- seq 1 1000", f"account queue --witness E2 {WHY} -- seq 101 140")
    do("accept")


def doubtful():
    world(symptom=96, queue='{"depth": 900, "cap": 1000}', lock="3 waits in 60 s")
    model = MODEL.replace(
        'queue"\noutcomes = ["yes", "no"]',
        'queue"\nextract = "depth"\noutcomes = { yes = { number = "> 500" }, no = {} }',
    ).replace(
        'lock"\noutcomes = ["yes", "no"]', 'lock"\noutcomes = { no = { number = "> 9" }, yes = {} }'
    )
    Path("model.toml").write_text(model)
    do("open doubtful --symptom lost --source production-db --number '> 0' -- cat world/symptom")
    do("model model.toml", "run --all", REVIEW, "accept")


def merged():
    do("open merged --symptom lost -- false", "export first.jsonl", "note ours")
    with inside(Path("../colleague").resolve()):
        do("import ../project/first.jsonl", "note theirs", "export theirs.jsonl")
    do("import --merge ../colleague/theirs.jsonl")


STORIES = (experiment, bisection, shrinking, accounting, doubtful, merged)


def make(scratch):
    os.environ["XDG_STATE_HOME"] = str(scratch / "state")
    with inside(scratch / "project"):
        subprocess.run(["git", "init", "-q"], check=True)
        for tell in STORIES:
            world()
            tell()
        os.remove("investigations/tooling-inventory.md")  # it describes the machine
        shutil.rmtree(".git")
        names = [tell.__name__ for tell in STORIES]
        asked = (f"{question} --case {name}" for name in names for question in ("status", "audit"))
        Path("replies.json").write_text(json.dumps(answers(*asked)))
        with tarfile.open(SAMPLE, "x:xz") as archive:
            for path in (".ruleout/ledger.db", "investigations", "replies.json"):
                archive.add(path, filter=anonymous)


if __name__ == "__main__":
    make(Path(sys.argv[1]).resolve())
