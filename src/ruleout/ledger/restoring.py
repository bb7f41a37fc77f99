"""Taking in records that were written elsewhere, with their hashes and times."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sized
from typing import Any

from ruleout.errors import BadInput, Conflict, Damage
from ruleout.ledger import schemas
from ruleout.ledger.checker import Checker
from ruleout.ledger.hashes import canonical
from ruleout.ledger.items import item_faults, meta_of
from ruleout.ledger.packages import Package
from ruleout.ledger.records import REDACTION, Json, check_string, name_of
from ruleout.ledger.store import Progress, Store
from ruleout.ledger.versions import version_faults
from ruleout.limits import RECORD_NAME_BYTES, RECORD_TEXT_BYTES


def restore(
    store: Store,
    versions: list[Json],
    items: Iterable[Json],
    heads: Mapping[tuple[str, str], str] | None = None,
    writers: Mapping[str, str | None] | None = None,
    progress: Progress | None = None,
    continuing: str | None = None,
    whole: bool = True,
) -> int:
    """Add items as they were first written, all or none, and say how many were new.

    `versions` go oldest first, and `items` hold whole packages, each link's target first.
    `heads` is keyed by (work package, type) and `writers` by record hash. Of the package
    `continuing`, the items are only those that the caller knows to follow the store's. Unless
    they are `whole`, the redaction of an erased text may be yet to come.
    """
    total = len(items) if isinstance(items, Sized) else 0
    with store.db.transaction(None):
        _restore_versions(store, versions)
        intake = _Intake(store, continuing)
        for done, item in enumerate(items, 1):
            intake.take(item, writers)
            if progress and (done % 1000 == 0 or done == total):
                progress("records", done, total)
        if not whole:
            intake.textless.clear()
        intake.finish(heads or {})
    return intake.added


def _refusal(what: str) -> Damage:
    return Damage(f"{what}. Nothing was imported.")


def _restore_versions(store: Store, versions: list[Json]) -> None:
    """The last version becomes the head if it descends from the store's, or the store has none."""
    for version in versions:
        if faults := version_faults(version):
            raise _refusal(f"a schema version is damaged: {'; '.join(faults)}")
    head = store.schema_head(lock=True)
    given = {version["record_sha256"]: version for version in versions}
    new = {sha: version for sha, version in given.items() if not store.schema_version(sha)}
    for sha, version in new.items():
        prev = version["prev_schema_sha256"]
        if prev is not None and prev not in given and not store.schema_version(prev):
            raise _refusal(f"schema version {sha} follows {prev}, which is missing")
    adopted: list[str] = []
    step: Any = versions[-1]["record_sha256"] if versions else None
    while step in new:
        adopted.append(step)
        step = new[step]["prev_schema_sha256"]
    if step != head:
        adopted = []
    for sha in (*new.keys() - adopted, *reversed(adopted)):
        store.add_version(new[sha], is_head=sha in adopted)


class _Intake:
    def __init__(self, store: Store, continuing: str | None):
        self.store = store
        self.continuing = continuing
        self.checker = Checker(store)
        self.added = 0
        self.grown: dict[str, Package] = {}
        self.shared: Counter[str] = Counter()  # records of each package that were here already
        self.textless: list[tuple[str, str]] = []
        self.redacting: set[str] = set()

    def take(self, item: Json, writers: Mapping[str, str | None] | None) -> None:
        if faults := item_faults(item):
            sha = item.get("record_sha256") if isinstance(item, dict) else None
            raise _refusal(f"record {sha!a} is damaged: {'; '.join(faults)}")
        name, sha, kind = name_of(item["work_package_id"]), item["record_sha256"], item["type"]
        sql = "SELECT record_sha256 FROM records WHERE text_sha256 = ?"
        stored = self.store.db.run(sql, (bytes.fromhex(item["text_sha256"]),))
        if stored == [(bytes.fromhex(sha),)]:
            self.shared[name] += 1
            return
        package = self._growing(name)
        if stored:
            raise Conflict(
                f"the text of record {sha} already exists in another record and cannot be "
                "updated. Nothing was imported; import into a new store instead."
            )
        links, schema = item.get("links", {}), item.get("schema_sha256")
        faults, _ = self.checker.against_schema(kind, links, schema)
        if faults:
            raise _refusal(f"record {sha} does not verify: {'; '.join(faults).rstrip('.')}")
        meta, writer = meta_of(item), None if writers is None else writers.get(sha)
        _check_limits(sha, kind, item["text"], meta, writer)
        db = self.store.db
        position = db.run(f"SELECT {db.next_position}")[0][0]
        package.add(db, position, item, meta, canonical(links), writer)
        self.added += 1
        if schema and schemas.predecessor(schemas.rules_of(self.checker.payload(schema), kind)):
            package.heads[kind] = sha
        else:
            package.heads.pop(kind, None)
        if item["text"] is None:
            self.textless.append((name, sha))
        if kind == REDACTION:
            self.redacting.add(name)

    def _growing(self, name: str) -> Package:
        if name not in self.grown:
            check_string("work_package_id", name, RECORD_NAME_BYTES)
            package = Package.load(self.store.db, name)
            if self.shared[name] != package.size and name != self.continuing:
                raise Conflict(
                    f"{name} has diverged: the store and the source each hold records that the "
                    "other lacks. Nothing was imported. If it is a case, --merge joins the two."
                )
            self.grown[name] = package
        return self.grown[name]

    def finish(self, heads: Mapping[tuple[str, str], str]) -> None:
        # A package that gained nothing may be ahead of the source, so its heads stay.
        for (name, kind), sha in heads.items():
            if name in self.grown:
                head = self.store.by_record(sha)
                if head is None or (head.work_package_id, head.type) != (name, kind):
                    raise _refusal(f"Head record not found for {kind} in {name}: {sha}")
                self.grown[name].heads[kind] = sha
        for package in self.grown.values():
            package.save(self.store.db)
        for name, sha in self.textless:
            if not self.checker.is_redacted(name, sha):
                raise _refusal(f"record {sha} has no text, and no redaction accounts for that")
        for name in self.redacting:
            self._apply_redactions(name)

    def _apply_redactions(self, name: str) -> None:
        """A secret that was erased at the source does not stay behind in this copy."""
        for target in self.store.redactions(name):
            record = self.store.by_record(target)
            if record and record.work_package_id == name and record.text is not None:
                self.store.erase(target)


def _check_limits(sha: str, kind: str, text: str | None, meta: str, writer: str | None) -> None:
    try:
        check_string("its type", kind, RECORD_NAME_BYTES)
        check_string("its text", text or "")
        check_string("its writer", "" if writer is None else writer, RECORD_NAME_BYTES)
        check_string(
            "its title with its attributes", meta, 2 * RECORD_TEXT_BYTES + 4 * RECORD_NAME_BYTES
        )
    except BadInput as error:
        raise BadInput(f"record {sha} cannot be imported: {error.message}") from None
