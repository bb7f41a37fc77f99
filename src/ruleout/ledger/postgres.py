"""The ledger in PostgreSQL, in a schema named `ruleout`.

Every string is kept as bytea: text cannot hold NUL, and depends on the database's encoding.
"""

import re
from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import Any

from ruleout.errors import BadInput, Conflict, RuleoutError, Unavailable
from ruleout.ledger import database
from ruleout.ledger.database import TABLES, Database, Params
from ruleout.ledger.records import COLUMNS, Row, damage, shown
from ruleout.text import WITHHELD

try:
    import psycopg
    from psycopg.conninfo import conninfo_to_dict
    from psycopg.pq import TransactionStatus
except ImportError:
    raise Unavailable(
        "a PostgreSQL store needs the psycopg driver.", remedy="pip install 'ruleout[postgres]'"
    ) from None

_STORE_LOCK = "1380732756, 0"  # two-part keys never collide with the packages' one-part keys
_NETWORK = {"connect_timeout": 10, "keepalives_idle": 30, "tcp_user_timeout": 60_000}
_PAGE_ROWS, _PAGE_BYTES = 500, 4 * 1024 * 1024
_KEPT = [name for name in Row._fields if name != "text"]
_ONLY_REDACT = f"""
CREATE OR REPLACE FUNCTION only_redact() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF ({", ".join(f"new.{name}" for name in _KEPT)}) IS NOT DISTINCT FROM
            ({", ".join(f"old.{name}" for name in _KEPT)})
        AND (CASE WHEN new.text IS NULL THEN EXISTS (
            SELECT 1 FROM ruleout.records WHERE package = old.package AND type = 'Redaction'
            AND position(('"target":"' || encode(old.record_sha256, 'hex'))::bytea IN meta) > 0)
        ELSE substr(old.text, length(old.text) - {len(WITHHELD) - 1}) = '{WITHHELD}'::bytea END)
    THEN RETURN new; END IF;
    RAISE 'the ledger is append-only';
END $$;"""
_LAYOUT = f"""
{re.sub("TEXT|BLOB", "bytea", TABLES).replace("INTEGER", "bigint").replace(" WITHOUT ROWID", "")};
CREATE SEQUENCE positions;
-- The planner's samples would keep copies of a redacted text.
ALTER TABLE records ALTER text SET STATISTICS 0;
CREATE INDEX records_by_package ON records (package, position);
CREATE INDEX records_by_type ON records (package, type, position);

CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN RAISE 'the ledger is append-only'; END $$;
{_ONLY_REDACT}
CREATE TRIGGER records_stay BEFORE DELETE OR TRUNCATE ON records EXECUTE FUNCTION refuse();
CREATE TRIGGER records_hold BEFORE UPDATE ON records FOR EACH ROW EXECUTE FUNCTION only_redact();
CREATE TRIGGER packages_stay BEFORE DELETE OR TRUNCATE ON packages EXECUTE FUNCTION refuse();
CREATE TRIGGER packages_grow BEFORE UPDATE ON packages
    FOR EACH ROW WHEN (new.size < old.size) EXECUTE FUNCTION refuse();
CREATE TRIGGER keys_stay BEFORE DELETE OR TRUNCATE ON keys EXECUTE FUNCTION refuse();
CREATE TRIGGER keys_hold BEFORE UPDATE ON keys EXECUTE FUNCTION refuse();
CREATE TRIGGER schemas_stay BEFORE DELETE OR TRUNCATE ON schemas EXECUTE FUNCTION refuse();
CREATE TRIGGER schemas_hold BEFORE UPDATE ON schemas EXECUTE FUNCTION refuse();
"""


def _settings(url: str) -> dict[str, Any]:
    """The URL's parts. In a malformed one any part may be the password, so none is quoted."""
    rest = url.partition("://")[2]
    try:
        settings: dict[str, Any] = conninfo_to_dict(url)
        sound = rest.count("@") == rest.partition("/")[0].count("@") <= 1
        if sound and not settings.get("port", "").strip("0123456789,"):
            return settings
    except (psycopg.Error, UnicodeError):
        pass
    raise BadInput(
        "the store's URL is malformed. Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
        "and percent-encode any @, /, ? or % inside a part."
    )


class Postgres(Database):
    for_update = " FOR UPDATE"
    next_position = "nextval('positions')"

    def __init__(self, url: str):
        super().__init__()
        self._settings: dict[str, Any] = _NETWORK | _settings(url)
        user, host, port, name = (self._settings.get(k) for k in ("user", "host", "port", "dbname"))
        place = f"{f'{user}@' if user else ''}{host or ''}{f':{port}' if port else ''}"
        self.name = f"postgresql://{place}/{name or ''}"
        self._connect()
        try:
            self._create()
            self.check_format(self.counter("format"))
        except BaseException:
            self.close()
            raise

    def _connect(self) -> None:
        try:
            self._connection = psycopg.connect(autocommit=True, **self._settings)
            self._cursor = self._connection.cursor(binary=True)
            # A pooler such as pgbouncer makes up the process id that it reports. It may give each
            # transaction another session, so nothing may be set or prepared for longer than one.
            reported = self._connection.info.backend_pid
            self._pooled = self._fetch("SELECT pg_backend_pid()", ()) != [(reported,)]
            if self._pooled:
                self._connection.prepare_threshold = None
            else:
                self._configure()
        except psycopg.Error as error:
            advice = "Check the URL, and that the database is running."
            if "no password supplied" in str(error):
                advice = "Put it in ~/.pgpass: a coding agent may not pass PGPASSWORD on."
            raise Unavailable(
                f"cannot connect to {self.name}: {_first_line(error)}. {advice}"
            ) from None

    def _configure(self) -> None:
        scope = "LOCAL" if self._pooled else "SESSION"
        self._connection.execute(
            f"""SET {scope} search_path = ruleout; SET {scope} jit = off;
            SET {scope} lock_timeout = {int(database.LOCK_SECONDS * 1000)};
            SELECT set_config('synchronous_commit', 'on', {self._pooled})
            WHERE current_setting('synchronous_commit') = 'off'"""
        )

    def _create(self) -> None:
        present = "SELECT 1 FROM pg_tables WHERE schemaname = 'ruleout' AND tablename = 'ledger'"
        if self.run(present):
            return
        with self.transaction(None):
            if not self.run(present):
                # An administrator may have made the schema for a role that could not.
                made = self.run("SELECT 1 FROM pg_namespace WHERE nspname = 'ruleout'")
                try:
                    self._connection.execute(("" if made else "CREATE SCHEMA ruleout;") + _LAYOUT)
                except psycopg.Error as error:
                    raise self._translated(error) from None

    def close(self) -> None:
        self._connection.close()

    def run(self, sql: str, params: Params = ()) -> list[Any]:
        if self.failure:
            raise self.failure
        try:
            values = [each.encode() if isinstance(each, str) else each for each in params]
        except UnicodeEncodeError:
            raise BadInput(database.SURROGATE) from None
        try:
            try:
                return self._execute(sql, values)
            except psycopg.OperationalError:
                # Every write is in a transaction, so whatever runs outside one is safe to repeat.
                if self.depth or not self._connection.broken:
                    raise
                self._connect()
                return self._execute(sql, values)
        except psycopg.Error as error:
            raise self._translated(error, committing=sql == "COMMIT") from None

    def _execute(self, sql: str, values: Params) -> list[Any]:
        if not self._pooled or self.depth or sql.startswith(("VACUUM", "ROLLBACK")):
            return self._fetch(sql, values)
        if sql.startswith("BEGIN"):
            self._fetch(sql, values)
            self._configure()
            return []
        with self._connection.transaction():
            self._configure()
            return self._fetch(sql, values)

    def _fetch(self, sql: str, values: Params) -> list[Any]:
        self._cursor.execute(sql.replace("?", "%b"), values)
        return self._cursor.fetchall() if self._cursor.rownumber is not None else []

    def stream(self, where: str, params: Params, order: str = "position") -> Iterator[Row]:
        """Page by page, since a pooler keeps no cursor from one transaction to the next."""
        rows = self._page(where, params, order)
        while rows:
            yield from rows
            last = getattr(rows[-1], order)
            rows = self._page(f"{order} > ? AND ({where})", (last, *params), order)

    def _page(self, where: str, params: Params, order: str) -> list[Row]:
        size = "length(meta) + length(links) + coalesce(length(text), 0)"
        earlier = f"ORDER BY {order} ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING"
        sql = f"""SELECT {COLUMNS} FROM (
                SELECT *, sum({size}) OVER ({earlier}) AS before FROM (
                    SELECT * FROM records WHERE {where} ORDER BY {order} LIMIT {_PAGE_ROWS}
                ) AS matching
            ) AS sized WHERE coalesce(before, 0) <= {_PAGE_BYTES} ORDER BY {order}"""
        return list(map(Row._make, self.run(sql, params)))

    def begin(self, *, write: bool) -> None:
        # A writer must see what was committed while it waited for its lock.
        level = "READ COMMITTED" if write else "REPEATABLE READ READ ONLY"
        self.run(f"BEGIN ISOLATION LEVEL {level}")

    def commit(self) -> None:
        if self._connection.info.transaction_status == TransactionStatus.INERROR:
            # COMMIT would roll back and report no error.
            raise Unavailable(f"a statement failed at {self.name}, so nothing was written.")
        self.run("COMMIT")

    def lock(self, packages: Sequence[str] | None) -> None:
        if packages is None:
            self.run(f"SELECT pg_advisory_xact_lock({_STORE_LOCK})")
            return
        digests = {sha256(name.encode()).digest()[:8] for name in packages}
        keys = sorted(int.from_bytes(digest, signed=True) for digest in digests)
        shared = f"SELECT pg_advisory_xact_lock_shared({_STORE_LOCK})"
        self.run(shared + ", pg_advisory_xact_lock(?::bigint)" * len(keys), keys)

    def candidates(self, needle: str) -> tuple[str, Params]:
        """Has the server look for the needle's longest plain run, which no escaping changes."""
        run = max(re.findall(r"[ !#-\[\]-~]+", needle[:200]), key=len, default="")
        if not run:
            return super().candidates(needle)
        body = "coalesce(text, '') || meta"
        lowered = f"""lower(encode({body}, 'escape') COLLATE "C")"""
        # These two are the only other characters that lower-case to ASCII.
        rare = [char for char, plain in (("\u0130", "i"), ("\u212a", "k")) if plain in run]
        holds = f"strpos({lowered}, encode(?, 'escape')) > 0"
        # Any accented Latin letter, composed or not, may stand for a plain one.
        holds += f" OR {lowered} ~ '[\\\\]3(0[3-7]|1[04])'"
        return f"({holds}{f' OR position(? IN {body}) > 0' * len(rare)})", (run, *rare)

    def allow_filling(self) -> None:
        [(guard,)] = self.run("SELECT prosrc FROM pg_proc WHERE oid = 'only_redact'::regproc")
        if WITHHELD not in shown(guard):  # only the tables' owner may do this, and once is enough
            self.run(_ONLY_REDACT)

    def _rewrite(self) -> None:
        # A role that may not vacuum gets only a warning, so look for the new file.
        file = "SELECT pg_relation_filenode('records')"
        before = self.run(file)
        self.run("VACUUM FULL ruleout.records")
        if self.run(file) == before:
            raise Unavailable("only the tables' owner can rewrite them. Connect as that role.")

    def _translated(self, error: psycopg.Error, *, committing: bool = False) -> RuleoutError:
        store, state, said = f"the store at {self.name}", error.sqlstate or "", _first_line(error)
        if self._connection.closed:
            outcome = (
                "The write may have been stored: look for it before you repeat it."
                if committing
                else "Nothing was written; try again."
            )
            lost = Unavailable(f"the connection to {self.name} was lost. {outcome}")
            self.failure = lost if self.depth else None
            return lost
        if error.diag.constraint_name in ("records_by_text", "records_by_hash"):
            return Conflict("An item with that text already exists and cannot be updated.")
        if state in ("40001", "40P01"):
            return Conflict(
                "two writers each waited for the other. Nothing was written; try again."
            )
        if state == "55P03":
            return Unavailable(f"{store} is locked by another process. Try again when it ends.")
        if state in ("25006", "42501"):
            return Unavailable(f"{store} is read-only or closed to this role: {said}.")
        if state == "53100":
            return Unavailable(f"the disk that holds {store} is full. Free some space.")
        if state.startswith("23") or state == "P0001":
            return damage(f"a write was refused ({said})")
        if state.startswith("XX") or state in ("42P01", "42703"):
            return Unavailable(f"{store} is corrupt ({said}). Restore it from a backup.")
        return Unavailable(f"{store} cannot be used: {said}.")


def _first_line(error: Exception) -> str:
    return " ".join(str(error).partition("\n")[0].split()).rstrip(".")
