"""Finding damage: in a record, in a work package, or anywhere in the store.

Each pass is a loop over one snapshot, so it needs little memory and holds up no writer.
"""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from ruleout.errors import Damage
from ruleout.ledger.checker import Checker, hex_of, parsed
from ruleout.ledger.hashes import entry_hash
from ruleout.ledger.packages import Package
from ruleout.ledger.records import MANGLED, Json, Row, key_hashes, shown
from ruleout.ledger.store import Progress, Store
from ruleout.ledger.versions import version_faults
from ruleout.text import clip

MOST_FAULTS = 10_000


class Fault(NamedTuple):
    record: str  # a record's or schema version's hash; where that is lost, its package or "store"
    message: str
    work_package_id: str | None = None


def check_chain(store: Store, text_sha256: str) -> list[Json]:
    """hashharness's Check of a record and of all that it rests on. One that is missing fails."""
    checker, checks = Checker(store), []
    sql = """SELECT ordinal, entry_sha256 FROM records WHERE package = ? AND position < ?
        ORDER BY position DESC LIMIT 1"""
    with store.snapshot():
        if (root := store.by_text(text_sha256)) is None:
            return [_missing("text_sha256", text_sha256)]
        for sha, record in store.reached_from(root):
            rows = store.db.select("position = ?", (record.position,)) if record else []
            for row in rows:
                errors, referenced = checker.check(row, parsed(row.meta))
                [before] = store.db.run(sql, (shown(row.package), row.position)) or [(0, b"")]
                checks.append(_check(row, errors + _place_errors(row, *before), referenced))
            if not rows:
                checks.append(_missing("record_sha256", sha))
    return checks


def check_package(store: Store, work_package_id: str) -> list[Json]:
    """A Check of each record by text hash, and then one for each loss that no record shows."""
    with store.snapshot():
        walk = _Walk(store, Checker(store), work_package_id)
        checks = [_check(*found) for found in walk.records()]
        checks.sort(key=lambda check: check["text_sha256"])
        return checks + [_failed_check(fault.message) for fault in walk.end()]


def verify_package(store: Store, work_package_id: str) -> list[Fault]:
    with store.snapshot():
        return _capped(_Walk(store, Checker(store), work_package_id).faults())


def verify_store(store: Store, progress: Progress = lambda what, done, total: None) -> list[Fault]:
    with store.snapshot():
        return _capped(_store_faults(store, progress))


def _capped(faults: Iterator[Fault]) -> list[Fault]:
    found = list(islice(faults, MOST_FAULTS))
    if more := sum(1 for _ in faults):
        found.append(Fault("store", f"{more:,} more faults are not listed"))
    return found


def _check(row: Row, errors: list[str], referenced: list[str]) -> Json:
    return {
        "text_sha256": hex_of(row.text_sha256),
        "record_sha256": hex_of(row.record_sha256),
        "schema_sha256": hex_of(row.schema_sha256) or None,
        "type": shown(row.type),
        "ok": not errors,
        "errors": errors,
        "referenced_hashes": referenced,
    }


def _missing(key: str, sha: str) -> Json:
    return _failed_check(f"Item not found: {key}={clip(sha, 80)}") | {key: sha}


def _failed_check(error: str) -> Json:
    """The Check of a record that is not there to be read."""
    unknown = dict.fromkeys(("text_sha256", "record_sha256", "schema_sha256", "type"))
    return {**unknown, "ok": False, "errors": [error], "referenced_hashes": []}


def _span(first: int, last: int) -> str:
    return f"record {first} is" if first == last else f"records {first} to {last} are"


def _place_errors(row: Row, before: int, entry: bytes) -> list[str]:
    """Whether the record follows the one before it, as it did when it was written."""
    try:
        if row.ordinal > before + 1:
            lost = _span(before + 1, row.ordinal - 1)
            return [f"{lost} missing from {shown(row.package)} before this one: deleted or moved"]
        if row.ordinal <= before:
            return [f"out of order: it was written as record {row.ordinal}, yet follows {before}"]
        covered = row.record_sha256, row.schema_sha256, row.binding_sha256, row.writer
        if entry_hash(entry, row.position, row.ordinal, *covered) == row.entry_sha256:
            return []
    except MANGLED:
        pass
    if row.binding_sha256 is None:
        return ["entry_sha256 does not match: its schema binding was stripped, or its place edited"]
    return ["entry_sha256 does not match: its place in the order, writer or schema was edited"]


class _Walk:
    """One package, from its first record to its stored end."""

    def __init__(self, store: Store, checker: Checker, name: str):
        self.store, self.checker, self.name = store, checker, name
        self.count = self.keys = self.ordinal = 0
        self.entry = b""
        self.last = name

    def faults(self, tick: Callable[[], None] = lambda: None) -> Iterator[Fault]:
        for row, errors, _ in self.records():
            tick()
            for error in errors:
                yield Fault(self.last or f"position {row.position}", error, self.name)
        yield from self.end()

    def records(self) -> Iterator[tuple[Row, list[str], list[str]]]:
        for row in self.store.db.stream("package = ?", (self.name,)):
            meta = parsed(row.meta)
            errors, referenced = self.checker.check(row, meta)
            errors += _place_errors(row, self.ordinal, self.entry)
            if meta and b'"keys"' in row.meta:
                errors += self._key_errors(_keys(meta, self.name), row.position)
            self.count += 1
            self.ordinal = row.ordinal if isinstance(row.ordinal, int) else self.ordinal + 1
            self.entry, self.last = row.entry_sha256, hex_of(row.record_sha256)
            yield row, errors, referenced

    def _key_errors(self, keys: set[bytes], position: int) -> list[str]:
        sql = "SELECT 1 FROM keys WHERE key = ? AND position = ?"
        held = sum(bool(self.store.db.run(sql, (key, position))) for key in keys)
        self.keys += held
        return [] if held == len(keys) else ["one of its keys is missing from the index"]

    def end(self) -> Iterator[Fault]:
        name = self.name
        try:
            package = Package.load(self.store.db, name)
        except Damage as error:
            yield Fault(name, error.message, name)
            return
        if package.size > self.ordinal:
            lost = f"{_span(self.ordinal + 1, package.size)} missing from the end of {name}"
            where = f", after {self.last}" if self.count else ": the whole package was deleted"
            yield Fault(self.last, lost + where, name)
        elif (package.size, package.entry) != (self.ordinal, self.entry):
            yield Fault(self.last, f"{name} does not end with the record last written to it", name)
        sql = "SELECT package, type FROM records WHERE record_sha256 = ?"
        for kind, sha in package.heads.items():
            if self.store.db.run(sql, (bytes.fromhex(sha),)) != [(name.encode(), kind.encode())]:
                yield Fault(sha, f"Head record not found for {kind} in {name}: {sha}", name)


def _keys(meta: Json | None, package: str) -> set[bytes]:
    try:
        return key_hashes(meta.get("attributes"), package) if meta else set()
    except UnicodeError:
        return set()


def _store_faults(store: Store, progress: Progress) -> Iterator[Fault]:
    db, checker = store.db, Checker(store)
    for line in db.structure_faults():
        yield Fault("store", f"the database is corrupt: {line}")
    yield from _schema_faults(store)
    total, done, keys = store.count(), 0, 0

    def tick() -> None:
        nonlocal done
        if (done := done + 1) % 1000 == 0 or done == total:
            progress("records", done, total)

    names = dict.fromkeys(shown(name) for (name,) in db.run("SELECT name FROM packages ORDER BY 1"))
    for name in names:
        walk = _Walk(store, checker, name)
        yield from walk.faults(tick)
        keys += walk.keys
    if done != total:
        yield from _strays(store)
    started = db.run("SELECT number FROM ledger WHERE name = 'packages'")
    if started != [(len(names),)]:
        counted = shown(started[0][0]) if started else "an unknown number of"
        message = f"the store was given {counted} work packages and holds {len(names)}"
        yield Fault("store", f"{message}: a whole package was deleted or added")
    if db.run("SELECT count(*) FROM keys") != [(keys,)]:
        unnamed = Fault("store", "the index of keys does not agree with the records")
        yield from list(_stray_keys(store)) or [unnamed]


def _strays(store: Store) -> Iterator[Fault]:
    """Records that the walk through the packages did not reach."""
    sql = f"""SELECT record_sha256, package FROM records
        WHERE NOT EXISTS (SELECT 1 FROM packages WHERE name = package) LIMIT {MOST_FAULTS}"""
    found = store.db.run(sql)
    for sha, package in found:
        name = shown(package)
        yield Fault(hex_of(sha), f"its package, {name}, has lost its size and heads", name)
    if not found:
        yield Fault("store", "the index of packages does not agree with the records")


def _stray_keys(store: Store) -> Iterator[Fault]:
    for key, position in store.db.run("SELECT key, position FROM keys"):
        rows = store.db.select("position = ?", (position,))
        if not rows:
            yield Fault(f"position {shown(position)}", "it is in the index of keys, but gone")
        elif key not in _keys(parsed(rows[0].meta), name := shown(rows[0].package)):
            yield Fault(
                hex_of(rows[0].record_sha256), "the index gives it a key that it lacks", name
            )


def _schema_faults(store: Store) -> Iterator[Fault]:
    try:
        chain = {version["record_sha256"] for version in store.schema_history()}
        if len(chain) != (count := store.db.counter("schemas")):
            yield Fault("store", f"the schema chain had {count} versions and now has {len(chain)}")
    except Damage as error:
        chain = None
        yield Fault("store", error.message)
    for stored, imported in store.db.run("SELECT record_sha256, imported FROM schemas"):
        sha = hex_of(stored)
        try:
            version = store.schema_version(sha)
            faults = version_faults(version) if version else ["schema version is unreadable"]
            prev = version and version["prev_schema_sha256"]
            if prev and not store.schema_version(prev):
                faults.append(f"schema version follows {prev}, which is missing")
        except Damage as error:
            faults = [error.message]
        if chain is not None and imported != (sha not in chain):
            faults.append("schema version is not in the canonical chain that it was written to")
        yield from (Fault(sha, fault) for fault in faults)
