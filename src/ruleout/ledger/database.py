"""What the store needs of a database, and the transaction nesting that both databases share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from ruleout.errors import RuleoutError, Unavailable
from ruleout.ledger.records import COLUMNS, Row, damage

FORMAT = 1
LOCK_SECONDS = 30.0
SURROGATE = "the request holds a lone surrogate, which is not valid Unicode."
Params = Sequence[Any]
# In SQLite's words. Each database adds its own guards, and its indexes by package.
TABLES = f"""
CREATE TABLE ledger (name TEXT PRIMARY KEY, number INTEGER, hash BLOB) WITHOUT ROWID;
INSERT INTO ledger (name, number)
    VALUES ('format', {FORMAT}), ('schemas', 0), ('packages', 0), ('indexed', 0);
CREATE TABLE records (
    position INTEGER PRIMARY KEY, package TEXT NOT NULL, ordinal INTEGER NOT NULL,
    type TEXT NOT NULL, text_sha256 BLOB NOT NULL, meta_sha256 BLOB NOT NULL,
    links_sha256 BLOB NOT NULL, record_sha256 BLOB NOT NULL, schema_sha256 BLOB,
    binding_sha256 BLOB, entry_sha256 BLOB NOT NULL, writer TEXT,
    meta TEXT NOT NULL, links TEXT NOT NULL, text TEXT);
CREATE UNIQUE INDEX records_by_text ON records (text_sha256);
CREATE UNIQUE INDEX records_by_hash ON records (record_sha256);
CREATE TABLE packages (name TEXT PRIMARY KEY, size INTEGER NOT NULL,
    entry_sha256 BLOB NOT NULL, heads TEXT NOT NULL, state_sha256 BLOB NOT NULL) WITHOUT ROWID;
CREATE TABLE keys (key BLOB, position INTEGER, PRIMARY KEY (key, position)) WITHOUT ROWID;
CREATE TABLE schemas (record_sha256 BLOB PRIMARY KEY, prev_sha256 BLOB,
    payload_sha256 BLOB NOT NULL, imported INTEGER NOT NULL, created_at TEXT NOT NULL,
    payload TEXT NOT NULL);
CREATE TABLE tokens (name TEXT PRIMARY KEY, digest TEXT NOT NULL UNIQUE,
    can_write INTEGER NOT NULL, created_at TEXT NOT NULL)"""


class Database(ABC):
    """Runs SQL with `?` placeholders, gives strings back as bytes, and raises only our errors."""

    name: str  # fit to show: it never holds a password
    for_update = ""
    next_position: str  # as an SQL expression

    def __init__(self) -> None:
        self.depth = 0
        self.failure: RuleoutError | None = None  # what ended the open transaction early
        self.new_packages = 0
        self.after_commit: list[Callable[[], None]] = []

    @abstractmethod
    def run(self, sql: str, params: Params = ()) -> list[Any]:
        """Every row of one statement."""

    @abstractmethod
    def stream(self, where: str, params: Params, order: str = "position") -> Iterator[Row]:
        """Matching records in the order of a unique column, in bounded memory."""

    @abstractmethod
    def begin(self, *, write: bool) -> None: ...

    @abstractmethod
    def lock(self, packages: Sequence[str] | None) -> None:
        """Hold these packages' write locks, or every package's, until the transaction ends."""

    @abstractmethod
    def _rewrite(self) -> None:
        """Write the records' files afresh, so that no old copy of a row is left in them."""

    @abstractmethod
    def allow_filling(self) -> None:
        """Let this transaction complete withheld texts. An older store's guard forbids that."""

    @abstractmethod
    def close(self) -> None: ...

    def written(self, position: int) -> None:  # noqa: B027
        """A record was just added at this position."""

    def abandon(self, cause: BaseException) -> None:
        """A write stopped part way, so the open transaction must never commit."""
        stopped = Unavailable("a write was interrupted, so nothing was written.")
        self.failure = self.failure or (cause if isinstance(cause, RuleoutError) else stopped)

    def commit(self) -> None:
        self.run("COMMIT")

    def forget_text(self) -> None:
        """A text was just erased: drop every copy of it once the erasure commits."""
        self.after_commit.append(self._scrub)

    def _scrub(self) -> None:
        try:
            self._rewrite()
        except Unavailable as error:
            raise Unavailable(
                "the redaction is recorded, but the text may linger in the store's files: "
                f"{error.message} Then redact the same record again."
            ) from None

    def candidates(self, needle: str) -> tuple[str, Params]:
        """A condition that every record holding this lower-case string meets."""
        return "1 = 1", ()

    def structure_faults(self) -> list[str]:
        """What the database finds wrong with its own files."""
        return []

    def check_format(self, found: object) -> None:
        if not isinstance(found, int) or found < 1:
            raise damage(f"{self.name} does not say which format it has")
        if found > FORMAT:
            raise Unavailable(
                f"the store at {self.name} has format {found}, and this version of ruleout "
                f"reads up to format {FORMAT}. Upgrade ruleout."
            )

    def select(self, where: str, params: Params = ()) -> list[Row]:
        found = self.run(f"SELECT {COLUMNS} FROM records WHERE {where}", params)
        return list(map(Row._make, found))

    def counter(self, name: str) -> int:
        found = self.run("SELECT number FROM ledger WHERE name = ?", (name,))
        if not found or not isinstance(found[0][0], int):
            raise damage(f"its count of {name} is missing")
        return int(found[0][0])

    @contextmanager
    def transaction(self, packages: Sequence[str] | None = ()) -> Iterator[None]:
        """Commit every write in the block, or none. A nested failure undoes only its own."""
        outermost = not self.depth
        if outermost:
            self.begin(write=True)
        else:
            self.run("SAVEPOINT part")
        self.depth += 1
        before = self.new_packages, len(self.after_commit)
        try:
            self.lock(packages)
            yield
            if not outermost:
                self.run("RELEASE part")
            else:
                if self.new_packages:
                    # Last of all, because every writer that starts a package needs this row.
                    count = "UPDATE ledger SET number = number + ? WHERE name = 'packages'"
                    self.run(count, (self.new_packages,))
                self.commit()
        except BaseException:
            self.new_packages = before[0]
            del self.after_commit[before[1] :]
            self._undo(outermost)
            raise
        finally:
            self.depth -= 1
        if outermost:
            self._finish()

    def _undo(self, outermost: bool) -> None:
        if outermost:
            self.failure = None
            with suppress(RuleoutError):  # the database may have rolled back by itself
                self.run("ROLLBACK")
            self.failure = None
            return
        try:
            self.run("ROLLBACK TO part")
            self.run("RELEASE part")
        except RuleoutError as error:
            self.failure = error

    def _finish(self) -> None:
        self.new_packages = 0
        steps, self.after_commit = self.after_commit, []
        for step in dict.fromkeys(steps):
            step()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Every read in the block sees the store at one moment. No writer has to wait for it."""
        if self.depth:
            yield
            return
        self.begin(write=False)
        self.depth = 1
        try:
            yield
        finally:
            self._undo(outermost=True)
            self.depth = 0
