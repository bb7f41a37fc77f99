"""The private store of file contents and of snapshots.

A snapshot maps each path to a *version*: git's mode and git's hash of the exact bytes, such as
`100644 e69de29b...`. The bytes are copied here, because git may prune its own, holds them only as
its filters left them, and touches an object that another repository borrows.

A snapshot's id is the sum of its entries' hashes. So a snapshot that differs from another in one
file is named and stored at the cost of one file, however large the tree is.
"""

import hashlib
import json
import os
import re
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from ruleout import limits
from ruleout.errors import Damage, NotFound
from ruleout.worktree.disk import version_of
from ruleout.worktree.errors import disk_errors

EMPTY = "0" * 20
LARGE = "large"  # in place of a mode: the file is known by its size and time alone

Changes = Mapping[str, str | None]  # None deletes the path

_MOST_CHANGES = 1000  # a snapshot further than this from its base becomes a base itself
_SIGNS_OF_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
_SCHEMA = """
    PRAGMA auto_vacuum = FULL;
    CREATE TABLE IF NOT EXISTS kept (name TEXT PRIMARY KEY, data BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS used (snapshot TEXT PRIMARY KEY, day INTEGER NOT NULL);
"""


class File(NamedTuple):
    mode: str
    content: bytes  # of a symlink, its target


class _Snapshot(NamedTuple):
    base: str
    changes: dict[str, str | None]


def is_large(version: str | None) -> bool:
    return version is not None and version.startswith(LARGE)


class Snapshots:
    def __init__(self, folder: str):
        self._known = {EMPTY: _Snapshot(EMPTY, {})}
        self._doing = f"keep a copy of the files in {folder}"
        self._place = f"{folder}/snapshots.db"
        with self._errors():
            os.makedirs(folder, 0o700, exist_ok=True)
            self._database = sqlite3.connect(self._place, timeout=120, check_same_thread=False)
            self._database.executescript(_SCHEMA)

    def __del__(self) -> None:
        if hasattr(self, "_database"):
            self._database.close()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        """A damaged store is put aside, so that the next command starts a new one."""
        with disk_errors(self._doing, sqlite3.Error):
            try:
                yield
            except (sqlite3.DatabaseError, zlib.error, UnicodeDecodeError) as error:
                # A flipped bit in the schema is reported as a mistake in the statement.
                code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
                if code not in _SIGNS_OF_DAMAGE:
                    raise
                with suppress(FileNotFoundError):
                    os.rename(self._place, f"{self._place}.damaged")
                raise Damage(
                    f"{self._place} was damaged, and is put aside. It held only copies. Run this"
                    " again: what git can supply is then made anew."
                ) from None

    @contextmanager
    def writing(self) -> Iterator[None]:
        """What is stored inside this block is kept whole or not at all."""
        try:
            with self._errors(), self._database:
                self._database.execute("BEGIN IMMEDIATE")  # what is found here must not be pruned
                yield
        except BaseException:
            self._known = {EMPTY: self._known[EMPTY]}
            raise

    def check(self) -> None:
        """Read all of it, so that damage is found and put aside now."""
        with self._errors():
            if self._database.execute("PRAGMA integrity_check").fetchall() != [("ok",)]:
                raise sqlite3.DatabaseError
            for (data,) in self._database.execute("SELECT CAST(data AS BLOB) FROM kept"):
                zlib.decompress(data or b"")

    def has(self, snapshot: str) -> bool:
        return snapshot in self._known or self._holds(f"snapshot {snapshot}")

    def version(self, snapshot: str, path: str) -> str | None:
        base, changes = self._load(snapshot)
        return changes[path] if path in changes else self._load(base).changes.get(path)

    def versions(self, snapshot: str) -> dict[str, str]:
        base, changes = self._load(snapshot)
        return {path: v for path, v in (self._load(base).changes | changes).items() if v}

    def changes(self, a: str, b: str) -> dict[str, str | None]:
        """What turns `a` into `b`."""
        first, second = self._load(a), self._load(b)
        if second.base == a:
            return dict(second.changes)
        if first.base in (b, second.base):
            paths = first.changes.keys() | (() if first.base == b else second.changes.keys())
            wanted = {path: self.version(b, path) for path in paths}
            return {path: v for path, v in wanted.items() if v != self.version(a, path)}
        return differences(self.versions(a), self.versions(b))

    def derive(self, snapshot: str, changes: Changes) -> str:
        total = int(snapshot, 16)
        for path, version in changes.items():
            total += _weight(path, version) - _weight(path, self.version(snapshot, path))
        name = f"{total % 16 ** len(EMPTY):0{len(EMPTY)}x}"
        if not self.has(name):
            base, earlier = self._load(snapshot)
            if base == EMPTY and len(earlier) > _MOST_CHANGES:
                base, earlier = snapshot, {}
            merged = {**earlier, **changes}
            if len(merged) > _MOST_CHANGES:
                base, merged = EMPTY, {**self.versions(snapshot), **changes}
            whole = self._load(base).changes
            made = _Snapshot(base, {p: v for p, v in merged.items() if v != whole.get(p)})
            self.remember(f"snapshot {name}", made)
            self._known[name] = made
        self._use(name)
        return name

    def keep(self, snapshot: str) -> None:
        """Note that the snapshot is still wanted."""
        with self.writing():
            self._use(snapshot)

    def prune(self, needed: Callable[[], Iterable[str]] = tuple) -> None:
        """Drop the snapshots that have long gone unused, and the files that only they hold.

        `needed` names those that stay even so. It is asked only if any would go.
        """
        oldest = _today() - limits.SNAPSHOT_DAYS
        if not self._ask("SELECT 1 FROM used WHERE day < ?", oldest):
            return
        staying = list(needed())
        with self.writing():
            for snapshot in filter(self.has, staying):
                self._use(snapshot)
            if not self._database.execute("DELETE FROM used WHERE day < ?", [oldest]).rowcount:
                return
            live = {name for (name,) in self._database.execute("SELECT snapshot FROM used")}
            live.update((self.recall("last") or [])[:1])
            live |= {self._load(name).base for name in live}
            wanted = {
                "last",
                *(f"{kind} {name}" for name in live for kind in ("snapshot", "folders")),
            }
            wanted.update(v[7:] for name in live for v in self._load(name).changes.values() if v)
            held = self._database.execute("SELECT name FROM kept").fetchall()
            gone = (row for row in held if row[0] not in wanted and _is_prunable(row[0]))
            self._database.executemany("DELETE FROM kept WHERE name = ?", gone)
        self._known = {EMPTY: self._known[EMPTY]}

    def _use(self, snapshot: str) -> None:
        again = "DO UPDATE SET day = excluded.day WHERE day < excluded.day"
        self._ask(
            f"INSERT INTO used VALUES (?, ?) ON CONFLICT (snapshot) {again}", snapshot, _today()
        )

    def add(self, file: File) -> str:
        version = version_of(*file)
        if not self._holds(version[7:]):
            self._put(version[7:], file.content)
        return version

    def file(self, version: str) -> File:
        if (content := self._get(version[7:])) is None:
            raise Damage("a stored copy of a file is missing. Show the symptom here again.")
        return File(version[:6], content)

    def remember(self, name: str, value: object) -> None:
        self._put(name, json.dumps(value).encode())

    def recall(self, name: str) -> Any:
        return json.loads(self._get(name) or b"null")

    def _load(self, snapshot: str) -> _Snapshot:
        if snapshot not in self._known:
            found = self.recall(f"snapshot {snapshot}")
            if found is None:
                raise NotFound(
                    f"the files of snapshot {snapshot} are not kept in this worktree. "
                    "Show the symptom here again."
                )
            self._known[snapshot] = _Snapshot(*found)
        return self._known[snapshot]

    def _holds(self, name: str) -> bool:
        return self._ask("SELECT 1 FROM kept WHERE name = ?", name) is not None

    def _get(self, name: str) -> bytes | None:
        row = self._ask("SELECT CAST(data AS BLOB) FROM kept WHERE name = ?", name)
        with self._errors():
            return None if row is None else zlib.decompress(row[0] or b"")

    def _put(self, name: str, data: bytes) -> None:
        self._ask("REPLACE INTO kept VALUES (?, ?)", name, zlib.compress(data, 1))

    def _ask(self, statement: str, *values: object) -> Any:
        with self._errors():
            return self._database.execute(statement, values).fetchone()


def differences(a: Mapping[str, str], b: Mapping[str, str]) -> dict[str, str | None]:
    gone = dict.fromkeys(a.keys() - b.keys())
    return {**gone, **{path: version for path, version in b.items() if a.get(path) != version}}


def _today() -> int:
    return int(time.time() // 86_400)


def _is_prunable(name: str) -> bool:
    return re.fullmatch(r"(snapshot|folders) \w+|[0-9a-f]{40}", name) is not None


def _weight(path: str, version: str | None) -> int:
    if version is None:
        return 0
    return int.from_bytes(hashlib.sha256(os.fsencode(f"{version} {path}")).digest())
