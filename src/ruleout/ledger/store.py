"""The store, which appends, reads and erases records in the same way on SQLite and PostgreSQL.

Records are grouped in work packages, and a case is one package. The schema may make a type a
chain: each new record of that type must link to the latest one, which is called the head. If two
writers both read head A and both append after it, the first succeeds and the second gets Conflict.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any

from ruleout.errors import BadInput, Conflict, NotFound
from ruleout.ledger import hashes, schemas
from ruleout.ledger.database import Params
from ruleout.ledger.hashes import canonical, is_hash, sha256
from ruleout.ledger.items import hashes_of, meta_of, now
from ruleout.ledger.packages import Package
from ruleout.ledger.records import (
    REDACTION,
    RETIRED,
    Draft,
    Json,
    Record,
    check_string,
    checked_json,
    damage,
    decode,
    in_force,
    keys_of,
    shown,
)
from ruleout.ledger.versions import SchemaHistory, head_of
from ruleout.ledger.withholding import Fuller, is_withheld
from ruleout.limits import RECORD_NAME_BYTES

Progress = Callable[[str, int, int], None]  # what, done, total (0 when it is not known)


def open_store(location: str) -> "Store":
    """A SQLite file, created if it is absent; a postgresql:// URL; or ":memory:"."""
    if location.startswith(("postgresql://", "postgres://")):
        from ruleout.ledger.postgres import Postgres

        return Store(Postgres(location))
    if "://" in location or "\0" in location:
        raise BadInput("a store must be a file's path or a postgresql:// URL.")
    from ruleout.ledger.sqlite import Sqlite

    return Store(Sqlite(location))


class Store(SchemaHistory, AbstractContextManager["Store"]):
    """One connection to a database. Use it from one thread at a time; many may be open at once."""

    @property
    def name(self) -> str:
        """Fit to show: a URL's password is left out."""
        return self.db.name

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.db.close()

    # Writing

    def transaction(self, *work_package_ids: str) -> AbstractContextManager[None]:
        """Lock these packages for writing until the block ends.

        Its writes are then synced together, or all undone if it raised. Transactions may be nested.
        """
        for name in work_package_ids:
            check_string("work_package_id", name, RECORD_NAME_BYTES)
        return self.db.transaction(work_package_ids)

    def snapshot(self) -> AbstractContextManager[None]:
        """Reads inside all see the same moment. It is not for writing."""
        return self.db.snapshot()

    def append(self, draft: Draft, *, writer: str | None = None, at: str | None = None) -> Record:
        """The store stamps the time. Only a copy of another record gives `at`, that record's."""
        check_string("type", draft.type, RECORD_NAME_BYTES)
        check_string("title", draft.title)
        check_string("text", draft.text)
        if writer is not None:
            check_string("writer", writer, RECORD_NAME_BYTES)
        check_string("work_package_id", draft.work_package_id, RECORD_NAME_BYTES)
        if not self.db.depth:
            with self.db.transaction([draft.work_package_id]):
                return self._append(draft, writer, at)
        # Every refusal comes before the first write, so this needs no savepoint of its own.
        self.db.lock([draft.work_package_id])
        return self._append(draft, writer, at)

    def _append(self, draft: Draft, writer: str | None, at: str | None) -> Record:
        db, name, text_hash = self.db, draft.work_package_id, sha256(draft.text)
        # One statement: each costs a round trip, or a wait for the interpreter's lock.
        sql = f"""SELECT hash, (SELECT 1 FROM records WHERE text_sha256 = ?), {db.next_position},
            packages.name, size, entry_sha256, heads, state_sha256
            FROM ledger LEFT JOIN packages ON packages.name = ? WHERE ledger.name = 'schemas'"""
        found = db.run(sql, (bytes.fromhex(text_hash), name))
        if not found:
            raise damage("its schema head is missing")
        schema_head, taken, position, *end = found[0]
        if (schema := head_of(schema_head)) is None:
            raise BadInput("No schema set. Call set_schema first.")
        rules = schemas.rules_of(self._payload(schema), draft.type)
        links, _ = schemas.checked_links(draft.type, rules, draft.links, self.type_of)
        attributes = checked_json("attributes", draft.attributes)
        item: Json = draft._replace(attributes=attributes, links=links)._asdict()
        item["created_at"] = at or now()
        meta, links_text = meta_of(item), canonical(links)
        check_string("links", links_text)
        item |= hashes_of(text_hash, meta, links_text, schema)
        if taken:
            raise Conflict(
                f"An item with text_sha256={text_hash} already exists and cannot be updated."
            )
        package = Package.load(db, name) if end[0] is None else Package.parse(end)
        if link := schemas.predecessor(rules):
            head = self._chain_head(package, draft.type, link)
            if (named := links.get(link)) != head:
                raise _not_the_head(f"{draft.type} in {name}", link, named, head)
            package.heads[draft.type] = item["record_sha256"]
        else:
            package.heads.pop(draft.type, None)
        try:
            package.add(db, position, item, meta, links_text, writer)
            package.save(db)
        except BaseException as error:
            db.abandon(error)
            raise
        return Record(position, writer=writer, **item)

    def redact(self, record: Record, reason: str, label: str, writer: str | None = None) -> Record:
        """Record a redaction and erase the text. A repeat erases again and adds no record.

        Inside a transaction, the files are scrubbed when the outermost one commits.
        """
        package, target = record.work_package_id, record.record_sha256
        self.ensure_types({REDACTION: {}})
        with self.transaction(package):
            if self.type_of(target) is None:
                raise NotFound(f"Item not found: record_sha256={target}.")
            notice = self.redactions(package).get(target)
            if notice is None:
                own = {"v": 3, "event": "redacted", "label": label, "target": target}
                text = f"{package} {label}\nErased the text of {target}: {reason}"
                draft = Draft(REDACTION, package, "Redaction", text, {"ruleout": own}, {})
                notice = self.append(draft, writer=writer)
            self.erase(target)
        return notice

    def erase(self, record_sha256: str) -> None:
        """Drop a text, inside a transaction. The database refuses unless a redaction names it."""
        sql = "UPDATE records SET text = NULL WHERE record_sha256 = ?"
        self.db.run(sql, (bytes.fromhex(record_sha256),))
        self.db.forget_text()

    def fill(self, package: str, texts: Iterable[str | None]) -> int:
        """Complete the withheld records from these texts and from retired ones. Says how many."""
        held = self.every_record(package)
        if not (lacking := list(filter(is_withheld, held))):
            return 0
        fuller = Fuller([*texts, *(record.text for record in held)])
        found = [(text, record) for record in lacking if (text := fuller.whole(record))]
        if found:
            sql = "UPDATE records SET text = ? WHERE record_sha256 = ? AND text = ?"
            with self.transaction(package):
                self.db.allow_filling()
                for text, record in found:
                    self.db.run(sql, (text, bytes.fromhex(record.record_sha256), record.text))
        return len(found)

    def retire(self, records: list[Record]) -> None:
        """Leave the last records of a package out of `records` from now on. None is deleted.

        This makes room for a history that was merged elsewhere, and holds a copy of each.
        """
        package, hashes = records[0].work_package_id, [each.record_sha256 for each in records]
        self.ensure_types({RETIRED: {}})
        own = {"v": 2, "event": "retired", "label": RETIRED, "records": hashes}
        text = f"{package} {RETIRED}\nA merged history replaces the records up to {hashes[-1]}."
        self.append(Draft(RETIRED, package, "Retired", text, {"ruleout": own}, {}))

    # Reading

    def _all(self, where: str, params: Params) -> list[Record]:
        return [decode(row) for row in self.db.select(where, params)]

    def _one(self, where: str, *params: Any) -> Record | None:
        return next(iter(self._all(where + " LIMIT 1", params)), None)

    def records(self, work_package_id: str, *, after: int = 0) -> list[Record]:
        return in_force(self.every_record(work_package_id, after=after))

    def every_record(self, work_package_id: str, *, after: int = 0) -> list[Record]:
        """Also those that were retired."""
        return self._all("package = ? AND position > ? ORDER BY position", (work_package_id, after))

    def scan(self, after: int = 0) -> Iterator[Record]:
        """Every record in ledger order, in bounded memory."""
        return map(decode, self.db.stream("position > ?", (after,)))

    def first(self, work_package_id: str) -> Record | None:
        return self._one("package = ? ORDER BY position", work_package_id)

    def last(self, work_package_id: str, type: str | None = None) -> Record | None:
        if type is None:
            return self._one("package = ? ORDER BY position DESC", work_package_id)
        return self._one("package = ? AND type = ? ORDER BY position DESC", work_package_id, type)

    def count(self, work_package_id: str | None = None) -> int:
        """The records in one package, or in the whole store."""
        sql = "SELECT count(*) FROM records"
        if work_package_id is None:
            return int(self.db.run(sql)[0][0])
        return int(self.db.run(sql + " WHERE package = ?", (work_package_id,))[0][0])

    def by_text(self, sha: str) -> Record | None:
        return self._one("text_sha256 = ?", bytes.fromhex(sha)) if is_hash(sha) else None

    def by_record(self, sha: str) -> Record | None:
        return self._one("record_sha256 = ?", bytes.fromhex(sha)) if is_hash(sha) else None

    def linked(self, sha: str) -> Record | None:
        """A link's target. The oldest hashharness stores link by the hash of the text."""
        return self.by_record(sha) or self.by_text(sha)

    def reached_from(self, root: Record) -> Iterator[tuple[str, Record | None]]:
        """A record and all that it rests on, each once, depth first. A missing one is None."""
        seen, stack = set(), [root.record_sha256]
        while stack:
            if (sha := stack.pop()) not in seen:
                seen.add(sha)
                yield sha, (record := self.linked(sha))
                stack += reversed(schemas.targets_of(record.links) if record else [])

    def by_prefix(self, hex_prefix: str, limit: int = 2) -> list[Record]:
        """Records whose text hash or record hash starts so."""
        low, high = (hex_prefix.lower().ljust(64, fill) for fill in "0f")
        if not hex_prefix or not is_hash(low):
            return []
        bounds = bytes.fromhex(low), bytes.fromhex(high), limit
        found = {
            record.position: record
            for column in ("record_sha256", "text_sha256")
            for record in self._all(f"{column} BETWEEN ? AND ? ORDER BY {column} LIMIT ?", bounds)
        }
        return [found[position] for position in sorted(found)[:limit]]

    def type_of(self, record_sha256: str) -> str | None:
        if not is_hash(record_sha256):
            return None
        sql = "SELECT type FROM records WHERE record_sha256 = ?"
        found = self.db.run(sql, (bytes.fromhex(record_sha256),))
        return shown(found[0][0]) if found else None

    def packages(self, prefix: str = "") -> list[str]:
        beyond = prefix + "\U0010ffff" * (RECORD_NAME_BYTES // 4 + 1)
        sql = "SELECT name FROM packages WHERE name >= ? AND name < ? ORDER BY name"
        return [shown(name) for (name,) in self.db.run(sql, (prefix, beyond))]

    def keyed(
        self,
        key: str,
        *,
        work_package_id: str | None = None,
        after: int = 0,
        limit: int | None = None,
        newest_first: bool = False,
    ) -> list[Record]:
        """Records whose `attributes["ruleout"]["keys"]` holds the key."""
        check_string("key", key + (work_package_id or ""))
        order = "ORDER BY position DESC" if newest_first else "ORDER BY position"
        listed = f"SELECT position FROM keys WHERE key = ? AND position > ? {order} LIMIT ?"
        params = hashes.key_hash(key, work_package_id), after, 2**62 if limit is None else limit
        found = self._all(f"position IN ({listed}) {order}", params)
        for record in found:
            if key not in keys_of(record.attributes):
                raise damage(f"its index gives record {record.record_sha256} a key that it lacks")
        return found

    def packages_holding(self, needle: str) -> set[str]:
        """Every package with this lower-case string in a text or title, and perhaps some more."""
        where, params = self.db.candidates(needle)
        sql = f"SELECT DISTINCT package FROM records WHERE {where}"
        return {shown(name) for (name,) in self.db.run(sql, params)}

    def first_texts(self, type: str) -> dict[str, str]:
        """The start of each package's first text, where that record is of this type."""
        sql = """SELECT name, substr(text, 1, 2000) FROM packages CROSS JOIN records
            WHERE position = (SELECT min(position) FROM records WHERE package = name)
            AND type = ?"""
        return {shown(name): shown(text) for name, text in self.db.run(sql, (type,)) if text}

    def redactions(self, work_package_id: str) -> dict[str, Record]:
        """A package's redactions, by the hash of the record that each one erased."""
        found = self._all("package = ? AND type = ?", (work_package_id, REDACTION))
        return {str(r.own.get("target")): r for r in found if r.own.get("event") == "redacted"}

    # Heads

    def heads(self, work_package_id: str) -> dict[str, str]:
        """The stored head of each chain in a package, and each imported tip, by type."""
        return Package.load(self.db, work_package_id).heads

    def head(self, work_package_id: str, type: str) -> Record | None:
        """The latest record of this type in the package.

        For a chain that is its head. For any other type it is the last one written, or the tip
        that an import brought if none has been written since.
        """
        return self._tip(work_package_id, type, self.schema()["types"])

    def tips(self, type: str, work_package_ids: Iterable[str] | None = None) -> dict[str, Record]:
        """`head` for many packages, or for all. One with no single head is left out."""
        found = {}
        with self.snapshot():
            types = self.schema()["types"]
            if work_package_ids is None:
                sql = """SELECT name FROM packages WHERE EXISTS
                    (SELECT 1 FROM records WHERE package = name AND type = ?) ORDER BY name"""
                work_package_ids = [shown(name) for (name,) in self.db.run(sql, (type,))]
            for name in dict.fromkeys(work_package_ids):
                try:
                    tip = self._tip(name, type, types)
                except Conflict:
                    continue
                if tip is not None:
                    found[name] = tip
        return found

    def _tip(self, name: str, kind: str, types: Json) -> Record | None:
        link = schemas.predecessor(types[kind].get("links", {})) if kind in types else None
        package = Package.load(self.db, name)
        # A type with no chain keeps the tip that it was imported with, until its next record.
        sha = self._chain_head(package, kind, link) if link else package.heads.get(kind)
        if sha is None:
            return None if link else self.last(name, kind)
        record = self.by_record(sha)
        if record is None:
            raise damage(f"Head record not found for {kind} in {name}: {sha}")
        return record

    def _chain_head(self, package: Package, kind: str, link: str) -> str | None:
        if kind in package.heads or not package.size:
            return package.heads.get(kind)
        # The type became a chain after these records were written.
        members, named = set(), set()
        for row in self.db.stream("package = ? AND type = ?", (package.name, kind)):
            record = decode(row)
            members.add(record.record_sha256)
            named.add(str(record.links.get(link)))
        tips = members - named
        if len(tips) > 1:
            raise Conflict(
                f"{kind} in {package.name} has {len(tips)} unreferenced tips, so it has no head."
            )
        if members and not tips:
            raise Conflict(f"No chain tip found for {kind} in {package.name}.")
        return tips.pop() if tips else None


def _not_the_head(chain: str, link: str, named: str | None, head: str | None) -> Conflict:
    if head is None:
        return Conflict(f"Link {link} must be omitted for the first item of {chain}.")
    if named is None:
        return Conflict(f"Link {link} must equal current head {head} of {chain}.")
    return Conflict(f"Chain head moved for {chain}: {link} is {named}, but the head is {head}.")
