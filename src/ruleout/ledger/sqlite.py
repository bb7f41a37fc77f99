"""The ledger in one SQLite file."""

import _sqlite3 as sqlite3  # all that `sqlite3` adds is dates, which are slow to load
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from ruleout.errors import BadInput, Damage, RuleoutError, Unavailable
from ruleout.ledger import database
from ruleout.ledger.database import TABLES, Database, Params
from ruleout.ledger.records import COLUMNS, Row, damage
from ruleout.text import WITHHELD

APPLICATION_ID = 0x524C4F54  # "RLOT"
INDEX_EVERY = 500
MEMORY = ":memory:"
_SETTINGS = (
    "synchronous = FULL",
    "fullfsync = ON",  # macOS's plain fsync stops at the drive's cache
    "wal_autocheckpoint = 4000",
    "journal_size_limit = 67108864",
)
_REFUSE = "BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END"
_UNCHANGED = " AND ".join(f"new.{name} IS old.{name}" for name in Row._fields if name != "text")
_RECORDS_HOLD = f"""CREATE TRIGGER records_hold BEFORE UPDATE ON records
    WHEN NOT ({_UNCHANGED} AND CASE WHEN new.text IS NULL THEN EXISTS (
        SELECT 1 FROM records WHERE package = old.package AND type = 'Redaction'
        AND instr(meta, '"target":"' || lower(hex(old.record_sha256))))
    ELSE substr(old.text, -{len(WITHHELD)}) IS '{WITHHELD}' END) {_REFUSE}"""
_LAYOUT = (
    *TABLES.split(";"),
    "CREATE INDEX records_by_package ON records (package)",
    "CREATE INDEX records_by_type ON records (package, type)",
    f"CREATE TRIGGER records_stay BEFORE DELETE ON records {_REFUSE}",
    _RECORDS_HOLD,
    f"CREATE TRIGGER packages_stay BEFORE DELETE ON packages {_REFUSE}",
    f"CREATE TRIGGER packages_grow BEFORE UPDATE ON packages WHEN new.size < old.size {_REFUSE}",
    f"CREATE TRIGGER keys_stay BEFORE DELETE ON keys {_REFUSE}",
    f"CREATE TRIGGER keys_hold BEFORE UPDATE ON keys {_REFUSE}",
    f"CREATE TRIGGER schemas_stay BEFORE DELETE ON schemas {_REFUSE}",
    f"CREATE TRIGGER schemas_hold BEFORE UPDATE ON schemas {_REFUSE}",
    f"PRAGMA application_id = {APPLICATION_ID}",
)


class Sqlite(Database):
    next_position = "(SELECT coalesce(max(position), 0) + 1 FROM records)"

    def __init__(self, path: str):
        super().__init__()
        self.name = path if path == MEMORY else os.path.abspath(path)
        path = self.name
        if os.path.isdir(path):
            raise Unavailable(f"the store at {path} is a folder. Name a file, such as ledger.db.")
        try:
            os.makedirs(os.path.dirname(path) or os.curdir, exist_ok=True)
            self._connection = self._connect()
        except OSError as error:
            raise Unavailable(f"cannot create the store at {path}: {error.strerror}.") from None
        except sqlite3.Error as error:
            raise self._translated(error) from None
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def _connect(self) -> sqlite3.Connection:
        target, real = self.name, os.path.realpath(self.name)
        writable = os.access(real, os.W_OK) and os.access(os.path.dirname(real), os.W_OK)
        self._frozen = not writable and os.path.exists(real) and not os.path.exists(real + "-wal")
        if self._frozen:
            # Even a reader makes -wal and -shm files. This one cannot, or would leave behind
            # read-only ones that lock the owner out.
            from urllib.parse import quote

            target = f"file:{quote(os.fsencode(real))}?immutable=1"
            self._stamp = self._changed_at()
        connection = sqlite3.connect(
            target,
            timeout=database.LOCK_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            uri=self._frozen,
        )
        connection.text_factory = bytes
        return connection

    def _changed_at(self) -> tuple[int, bool]:
        real = os.path.realpath(self.name)
        try:
            return os.stat(real).st_mtime_ns, os.path.exists(real + "-wal")
        except OSError:
            return 0, False

    def _prepare(self) -> None:
        for setting in _SETTINGS:
            self.run(f"PRAGMA {setting}")
        if self.run("PRAGMA application_id") != [(APPLICATION_ID,)]:
            self._create()
        self.check_format(self.counter("format"))

    def _create(self) -> None:
        with self.snapshot():
            if not self._is_blank():
                return
        deadline = time.monotonic() + database.LOCK_SECONDS
        while True:
            try:
                self._connection.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.Error as error:
                # This one statement does not wait for a lock by itself.
                if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise self._translated(error) from None
                time.sleep(0.01)
        with self.transaction():
            if self._is_blank():
                for statement in _LAYOUT:
                    self.run(statement)

    def _is_blank(self) -> bool:
        if self.run("PRAGMA application_id") == [(APPLICATION_ID,)]:
            return False
        tables = {name for (name,) in self.run("SELECT name FROM sqlite_master")}
        if {b"ledger", b"records", b"packages"} <= tables:
            return False  # restored from an SQL dump, which leaves the application id out
        if {b"items", b"heads"} <= tables:
            from shlex import quote

            raise Unavailable(
                f"{self.name} is a hashharness store. Import it into a store of ruleout's own.",
                remedy=f"ruleout import {quote(self.name)}",
            )
        if tables:
            raise Unavailable(f"{self.name} is another program's database, not a ruleout store.")
        return True

    def close(self) -> None:
        self._connection.close()

    def run(self, sql: str, params: Params = ()) -> list[Any]:
        try:
            return self._execute(sql, params).fetchall()
        except (sqlite3.Error, UnicodeError, OverflowError) as error:
            raise self._failed(error) from None

    def stream(self, where: str, params: Params, order: str = "position") -> Iterator[Row]:
        matching = f"FROM records WHERE {where} ORDER BY {order}"
        sql = f"SELECT {COLUMNS} {matching}"
        if order != "position":
            # Sort the positions alone, or whole texts pile up in memory. LIMIT keeps their order.
            positions = f"(SELECT position AS wanted {matching} LIMIT -1)"
            sql = f"SELECT {COLUMNS} FROM {positions} CROSS JOIN records ON position = wanted"
        try:
            yield from map(Row._make, self._execute(sql, params))
        except (sqlite3.Error, UnicodeError, OverflowError) as error:
            raise self._failed(error) from None

    def _execute(self, sql: str, params: Params) -> sqlite3.Cursor:
        if self.failure:
            raise self.failure
        if self._frozen and not self._connection.in_transaction:
            self._thaw()
        return self._connection.execute(sql, params)

    def _thaw(self) -> None:
        """SQLite never notices a change to a file opened as immutable, so check for one here."""
        if self._stamp != self._changed_at():
            self._connection.close()
            self._connection = self._connect()
            for setting in _SETTINGS:
                self._connection.execute(f"PRAGMA {setting}")

    def begin(self, *, write: bool) -> None:
        self.run("BEGIN IMMEDIATE" if write else "BEGIN")

    def lock(self, packages: Sequence[str] | None) -> None:
        """BEGIN IMMEDIATE has locked the whole file."""

    def written(self, position: int) -> None:
        if position % INDEX_EVERY == 0:
            self.after_commit.append(self._index)

    def _index(self) -> None:
        """A fault in the index can undo a whole transaction, so this gets one of its own."""
        from ruleout.ledger import trigrams

        with suppress(Unavailable, Damage), self.transaction():
            trigrams.extend(self)

    def candidates(self, needle: str) -> tuple[str, Params]:
        from ruleout.ledger import trigrams

        return trigrams.candidates(self, needle, backlog=INDEX_EVERY) or super().candidates(needle)

    def forget_text(self) -> None:
        from ruleout.ledger import trigrams

        trigrams.clear(self)
        super().forget_text()

    def allow_filling(self) -> None:
        from ruleout.ledger import trigrams

        self.run("DROP TRIGGER IF EXISTS records_hold")
        self.run(_RECORDS_HOLD)
        trigrams.clear(self)

    def _rewrite(self) -> None:
        self.run("VACUUM")
        if self.run("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            raise Unavailable("another process is still reading the old text. Let it end.")

    def structure_faults(self) -> list[str]:
        found = [
            line.decode(errors="replace") for (line,) in self.run("PRAGMA integrity_check(10)")
        ]
        return [] if found == ["ok"] else found

    def _failed(self, error: Exception) -> RuleoutError:
        if isinstance(error, UnicodeEncodeError):
            return BadInput(database.SURROGATE)
        if isinstance(error, OverflowError):
            return BadInput("the request holds a number that is too large.")
        translated = self._translated(error)
        if self.depth and not self._connection.in_transaction:
            self.failure = translated  # SQLite rolled back, so later writes must not go through
        return translated

    def _translated(self, error: Exception) -> RuleoutError:
        store = f"the store at {self.name}"
        match _code(error):
            case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED | sqlite3.SQLITE_PROTOCOL:
                return Unavailable(f"{store} is locked by another process. Try again when it ends.")
            case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
                return Unavailable(f"{store} is read-only. Allow writing to it and to its folder.")
            case sqlite3.SQLITE_FULL:
                return Unavailable(f"the disk that holds {store} is full. Free some space.")
            case sqlite3.SQLITE_IOERR:
                return Unavailable(f"the disk that holds {store} is full or failing. Check it.")
            case sqlite3.SQLITE_CANTOPEN:
                return Unavailable(f"cannot open {store}. Its folder may be read-only or full.")
            case sqlite3.SQLITE_CONSTRAINT:
                return damage(f"a write was refused ({error})")
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB | sqlite3.SQLITE_ERROR | -1:
                return Unavailable(
                    f"{store} is corrupt ({error}). Restore it from a backup, or move it aside "
                    "and import each investigations/*/case.jsonl."
                )
        return Unavailable(f"{store} cannot be used: {error}")


def _code(error: Exception) -> int:
    if isinstance(error, UnicodeDecodeError):  # SQLite's complaint quoted mangled bytes
        return -1
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
