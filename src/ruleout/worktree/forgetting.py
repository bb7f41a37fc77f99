"""Taking an erased text out of the snapshots, which hold copies of the working files."""

import json
import os
import re
import sqlite3
import zlib
from collections.abc import Collection
from contextlib import closing

from ruleout.worktree import locks
from ruleout.worktree.errors import disk_errors
from ruleout.worktree.repository import run_git


def forget(root: str, folder: str, lines: Collection[str]) -> None:
    """Drop each stored file that holds one of these lines, and every snapshot that has the file.

    A file that git holds is left alone: it would still be there, and its snapshots may be needed.
    """
    file = f"{folder}/snapshots.db"
    if not (lines and os.path.isfile(file)):
        return
    needles = [line.encode(errors="replace") for line in lines]
    with (
        locks.switch_lock(folder),
        disk_errors(f"erase the text from {file}", sqlite3.Error),
        closing(sqlite3.connect(file, timeout=120)) as database,
        database,
    ):
        database.execute("PRAGMA secure_delete = ON")
        database.execute("BEGIN IMMEDIATE")
        names = [name for (name,) in database.execute("SELECT name FROM kept")]

        def read(name: str) -> bytes:
            [(data,)] = database.execute("SELECT data FROM kept WHERE name = ?", [name])
            return zlib.decompress(data)

        files = _unknown_to_git(root, [n for n in names if re.fullmatch("[0-9a-f]{40}", n)])
        gone = {name for name in files if any(map(read(name).__contains__, needles))}
        if not gone:
            return
        snapshots = {n[9:]: json.loads(read(n)) for n in names if n.startswith("snapshot ")}
        spoilt = {
            name
            for name, (_, changes, *_) in snapshots.items()
            if any(version and version[7:] in gone for version in changes.values())
        }
        spoilt |= {name for name, (base, *_) in snapshots.items() if base in spoilt}
        rows = [*gone, "last", *(f"snapshot {name}" for name in spoilt)]
        database.executemany("DELETE FROM kept WHERE name = ?", zip(rows))
        database.executemany("DELETE FROM used WHERE snapshot = ?", zip(spoilt))


def _unknown_to_git(root: str, blobs: list[str]) -> list[str]:
    asked = "".join(f"{blob}\n" for blob in blobs).encode()
    offline = os.environ | {"GIT_NO_LAZY_FETCH": "1"}
    said = run_git(root, ("cat-file", "--batch-check"), asked, offline).stdout.decode()
    known = set(re.findall(r"(?m)^(\w+) blob ", said))
    return [blob for blob in blobs if blob not in known]
