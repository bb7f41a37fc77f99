"""Reading hashharness's SQLite file or folder, or a copy of a store, with no write to either."""

import os
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from ruleout import limits
from ruleout.errors import BadInput, Damage, Refused, Unavailable
from ruleout.ledger.hashes import is_hash
from ruleout.ledger.items import BAD_TIME, hashed_time
from ruleout.ledger.records import MANGLED, Json, name_of, object_in
from ruleout.ledger.schemas import predecessor, rules_of, targets_of
from ruleout.ledger.store import Progress, Store, open_store
from ruleout.ledger.versions import history, new_version, version_faults
from ruleout.text import read_text

Heads = dict[tuple[str, str], str]

# hashharness indents its files and escapes all that is not ASCII, at up to six bytes for one.
_FILE_BYTES = 16 * limits.RECORD_TEXT_BYTES
_COPY_ATTEMPTS = 5


class Source(NamedTuple):
    """A store to import, unchecked. Each item has a place, which `read` takes and errors name."""

    places: Iterable[str]
    read: Callable[[str], Json]
    version: Callable[[str], Json | None]
    schema_head: str | None
    heads: Heads
    bare_schema: Json | None = None  # from before schemas had versions


class Contents(NamedTuple):
    """A store in the order in which `Store.restore` takes it."""

    versions: list[Json]
    items: Iterator[Json]
    heads: Heads
    size: int
    off_chain: int  # versions that records name and the source's schema history leaves out


@contextmanager
def private_copy(path: str) -> Iterator[str]:
    """Copy a SQLite file and its log, since SQLite writes beside a file even to read it."""
    names = {end: os.path.realpath(path) + end for end in ("", "-wal", "-journal")}
    with TemporaryDirectory(prefix="ruleout-import-") as folder:
        for _ in range(_COPY_ATTEMPTS):
            copy, before = os.path.join(folder, "store"), _stamps(names.values())
            for stale in os.listdir(folder):
                os.unlink(os.path.join(folder, stale))
            try:
                for end, name in names.items():
                    if name in before:
                        shutil.copyfile(name, copy + end)
            except FileNotFoundError:
                continue  # the log was folded into the file meanwhile
            except OSError as error:
                raise Unavailable(f"cannot copy {path} to {folder}: {error.strerror}.") from None
            if before == _stamps(names.values()):
                yield copy
                return
        raise Unavailable(f"{path} kept changing while it was read. Stop its server, then import.")


def _stamps(names: Iterable[str]) -> dict[str, tuple[int, int]]:
    found = {name: os.stat(name) for name in names if os.path.exists(name)}
    return {name: (about.st_size, about.st_mtime_ns) for name, about in found.items()}


@contextmanager
def sqlite_source(copy: str) -> Iterator[Source | None]:
    """The hashharness store in a private copy, or None if it is another kind of database."""
    try:
        with closing(sqlite3.connect(copy)) as db:
            found = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
            tables = {name for (name,) in found}
            yield _tables(db, tables) if "items" in tables else None
    except (sqlite3.Error, UnicodeDecodeError) as error:
        raise Damage(f"the source cannot be read as hashharness's database: {error}.") from None


def ruleout_store(copy: str, name: str) -> Store:
    """ruleout's own store in a private copy. Errors give the name that the user knows."""
    try:
        return open_store(copy)
    except Unavailable as error:
        raise BadInput(error.message.replace(copy, name)) from None


def _tables(db: sqlite3.Connection, tables: set[str]) -> Source:
    def rows(table: str, columns: str, where: str = "1", *values: str) -> Iterable[Any]:
        sql = f"SELECT {columns} FROM {table} WHERE {where}"
        return db.execute(sql, values) if table in tables else ()

    def payload(table: str, key: str, value: str) -> Json | None:
        found = rows(table, "payload", f"{key} = ?", value)
        return next((_parsed(f"row {value} of {table}", text) for (text,) in found), None)

    heads = rows("heads", "work_package_id, item_type, record_sha256")
    return Source(
        places=(str(key) for (key,) in rows("items", "text_sha256")),
        read=lambda key: payload("items", "text_sha256", key) or {},
        version=lambda sha: payload("schema_versions", "record_sha256", sha),
        schema_head=next((sha for (sha,) in rows("schema_head", "record_sha256")), None),
        heads={(str(package), str(kind)): sha for package, kind, sha in heads},
        bare_schema=payload("schema_kv", "id", "1"),
    )


def is_folder_store(folder: str) -> bool:
    return any(os.path.isdir(os.path.join(folder, name)) for name in ("items", "schemas"))


def folder_source(folder: str) -> Source:
    def text(name: str) -> str | None:
        file = os.path.join(folder, name)
        return read_text(file, _FILE_BYTES) if os.path.exists(file) else None

    def load(name: str) -> Json | None:
        found = text(name)
        return None if found is None else _parsed(name, found)

    # Heads are read before the items, so that a running server cannot move one past them.
    heads = {
        (key.rpartition("\0")[0], key.rpartition("\0")[2]): sha
        for key, sha in (load("heads.json") or {}).items()
    }
    items = os.path.join(folder, "items")
    names = os.listdir(items) if os.path.isdir(items) else []
    return Source(
        places=[f"items/{name}" for name in names if name.endswith(".json") and name[0] != "."],
        read=lambda name: load(name) or {},
        version=lambda sha: load(f"schemas/{sha}.json"),
        schema_head=(text("schemas/HEAD") or "").strip() or None,
        heads=heads,
        bare_schema=load("schema.json"),
    )


def _parsed(place: str, text: Any) -> Json:
    if (value := object_in(text)) is None:
        raise _unreadable(place, "it is not a JSON object")
    return value


def _unreadable(place: str, why: str) -> Damage:
    return Damage(
        f"{place} is damaged: {why}. Nothing was imported. "
        "Restore it, or remove it from a copy of the store and import the copy."
    )


def contents(source: Source, progress: Progress, *, is_ruleout: bool = False) -> Contents:
    """Only hashes and times stay in memory: each item is read again when its turn comes.

    A ruleout server gives items in ledger order, and guards the reserved attribute.
    """
    timed: list[tuple[datetime, str]] = []
    places: dict[str, str] = {}
    schemas: set[str] = set()
    latest: dict[tuple[str, str], tuple[datetime, str, str]] = {}
    for place in source.places:
        item = source.read(place)
        sha, time = item.get("record_sha256"), hashed_time(item.get("created_at"))
        if time is None or not is_hash(sha) or not is_hash(item.get("text_sha256")):
            raise _unreadable(f"record {place}", BAD_TIME if time is None else "it lacks a hash")
        if not is_ruleout:
            _refuse_reserved(item)
        written = datetime.fromisoformat(time)
        timed.append((written, place))
        group = name_of(item.get("work_package_id")), name_of(item.get("type"))
        rank = written, item["text_sha256"], item["record_sha256"]
        latest[group] = max(rank, latest.get(group, rank))
        places[item["record_sha256"]] = place
        if item.get("schema_sha256") is None:
            places[item["text_sha256"]] = place  # the oldest stores link by this hash
        elif is_hash(item["schema_sha256"]):
            schemas.add(item["schema_sha256"])
        progress("reading", len(timed), 0)
    for (package, kind), sha in source.heads.items():
        if not is_hash(sha) or sha not in places:
            raise Damage(f"Head record not found for {kind} in {package}: {sha}.")
    chain = _history(source, source.schema_head) or _first_version(source.bare_schema)
    others = {
        sha: version
        for used in sorted(schemas - chain.keys())
        for sha, version in _history(source, used).items()
        if sha not in chain
    }
    order = timed if is_ruleout else sorted(timed)
    items = _targets_first(source, (place for _, place in order), places)
    versions = [*others.values(), *chain.values()]
    # hashharness takes the latest as the tip, and a link can keep that from coming last here.
    unchained = _unchained_types(versions[-1]) if chain else set()
    tips = {group: rank[-1] for group, rank in latest.items() if group[1] in unchained}
    return Contents(versions, items, source.heads | tips, len(timed), len(others))


def _unchained_types(version: Json) -> set[str]:
    if version_faults(version):
        return set()  # `restore` names the fault
    schema = version["payload"]
    return {kind for kind in schema["types"] if not predecessor(rules_of(schema, kind))}


def _refuse_reserved(item: Json) -> None:
    attributes = item.get("attributes")
    if isinstance(attributes, dict) and "ruleout" in attributes:
        raise Refused(
            f"record {item['record_sha256']} has the attribute `ruleout`, which marks a record as "
            "captured or solved, and comes from a store in which any client could have set it. "
            "Move ruleout's own cases with `ruleout export`.",
            code="reserved",
        )


def _history(source: Source, sha: object) -> dict[str, Json]:
    """A version and those before it, oldest first."""
    found = history(sha, source.version, lambda why: Damage(f"in the source, {why}."))
    return {version["record_sha256"]: version for version in found}


def _first_version(schema: Json | None) -> dict[str, Json]:
    """A bare schema as a version. Its time is fixed, so that a repeated import adds nothing."""
    if schema is None:
        return {}
    try:
        version = new_version(schema, None, "1970-01-01T00:00:00+00:00")
    except MANGLED:
        raise _unreadable("the schema", "it is not valid Unicode") from None
    return {version["record_sha256"]: version}


def _targets_first(
    source: Source, by_time: Iterable[str], places: dict[str, str]
) -> Iterator[Json]:
    """Time order, except where a clock stepped back and a link knows better."""
    entered: set[str] = set()
    for first in by_time:
        stack = [(first, False)]
        while stack:
            place, ready = stack.pop()
            if ready:
                yield source.read(place)
            elif place not in entered:
                entered.add(place)
                item = source.read(place)
                links = item.get("links")
                targets = targets_of(links) if isinstance(links, dict) else []
                due = [places[t] for t in targets if t in places and places[t] not in entered]
                if due:
                    stack += [(place, True), *((target, False) for target in reversed(due))]
                else:
                    yield item


def is_sqlite(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            return file.read(16) == b"SQLite format 3\0"
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}. Check the path.") from None
