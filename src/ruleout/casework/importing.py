"""Taking in records from a bundle or another store, with their hashes and times."""

import os
from collections.abc import Iterator
from glob import glob
from typing import NamedTuple

from ruleout import project as projects
from ruleout.casework.cases import check_all_readable
from ruleout.casework.sealing import open_bundle
from ruleout.errors import BadInput, Damage
from ruleout.ledger import Store, foreign, tokens
from ruleout.ledger.records import Json
from ruleout.ledger.restoring import restore
from ruleout.ledger.signing.bundles import is_bundle, versions_of
from ruleout.ledger.store import Progress
from ruleout.ledger.verification import verify_store
from ruleout.project import Project, copies, shown, store
from ruleout.text import counted

# Where each kind of store keeps its data, for a user who names the folder around it.
_USUAL_NAMES = (
    "case.jsonl",
    "ledger.db",
    "hashharness.sqlite",
    "data/hashharness.sqlite",
    ".praescientia",
)
_SOURCES = (
    "Name one case's case.jsonl, a file that `ruleout export` wrote, a ledger.db, "
    "hashharness's file or folder, or a .praescientia folder."
)


class Imported(NamedTuple):
    kind: str  # bundle, hashharness, ruleout or checkpoints
    added: int
    present: int | None  # the source's records that the store held already, where that is known
    case: str | None = None
    key: str | None = None
    notes: tuple[str, ...] = ()


def take_in(project: Project, path: str) -> Imported:
    """Add what a file or folder holds, whichever kind of store or bundle it is."""
    if "://" in path:
        raise BadInput("import reads a file or a folder. Get a server's cases with ruleout export.")
    source = projects.path(project, path)
    if os.path.isdir(source) and not foreign.is_folder_store(source):
        inside = (os.path.join(source, name) for name in _USUAL_NAMES)
        source = next(filter(os.path.exists, inside), source)
    if os.path.isdir(source):
        return _folder(project, source)
    if foreign.is_sqlite(source):
        return _database(project, source)
    if is_bundle(source):
        return _bundle(project, source)
    raise BadInput(
        f"{shown(project, source)} is not a SQLite store, and does not start as a bundle does. "
        + _SOURCES
    )


def _folder(project: Project, folder: str) -> Imported:
    if foreign.is_folder_store(folder):
        return _hashharness(project, foreign.folder_source(folder))
    if not any(glob(name, root_dir=folder) for name in ("cp_*.json", "checkpoints")):
        raise BadInput(f"{shown(project, folder)} holds no bundle, store or checkpoint. {_SOURCES}")
    from ruleout.checkpoints.importing import import_folder

    return Imported("checkpoints", import_folder(project, folder), None)


def _bundle(project: Project, file: str) -> Imported:
    seal, source = open_bundle(project, file)
    with source:
        linked = [name for name in source.packages() if name != seal.case]
        notes = [f"It also holds records of {name}, which it links to." for name in linked]
        added = _copy(project, source)
        present = source.count() - added
    if projects.current_case(project) is None:
        projects.make_current(project, seal.case)
    return Imported("bundle", added, present, seal.case, str(seal.key), tuple(notes))


def _database(project: Project, file: str) -> Imported:
    with foreign.private_copy(file) as copy:
        with foreign.sqlite_source(copy) as found:
            if found:
                return _hashharness(project, found)
        with foreign.ruleout_store(copy, shown(project, file)) as source:
            if faults := verify_store(source, _stage(project, "verifying")):
                raise Damage(
                    f"{shown(project, file)} is damaged: {faults[0].record}: {faults[0].message} "
                    f"({counted(len(faults), 'fault')} in all). Nothing was imported."
                )
            notes = ["Tokens are not imported: make new ones."] if tokens.listed(source) else []
            added = _copy(project, source)
            return Imported("ruleout", added, source.count() - added, notes=tuple(notes))


def _hashharness(project: Project, source: foreign.Source) -> Imported:
    found = foreign.contents(source, project._progress)
    progress = _stage(project, "importing", found.size)
    added = restore(
        store(project, create=True), found.versions, found.items, found.heads, progress=progress
    )
    strays = counted(found.off_chain, "schema version")
    notes = [f"Records name {strays} outside the source's history."] if found.off_chain else []
    return Imported("hashharness", added, found.size - added, notes=tuple(notes))


def _copy(project: Project, source: Store) -> int:
    check_all_readable(source)
    # The source's own head goes last, which is how `restore` knows it.
    chain = source.schema_history()
    used = versions_of(source, {record.schema_sha256 for record in source.scan()})
    versions = [version for version in used if version not in chain] + chain
    heads = {
        (name, kind): sha for name in source.packages() for kind, sha in source.heads(name).items()
    }
    writers: dict[str, str | None] = {}

    def items() -> Iterator[Json]:
        for record in source.scan():
            # Only the item in hand is looked up, so a large store's writers need not pile up.
            writers.clear()
            writers[record.record_sha256] = record.writer
            yield record.item()

    progress = _stage(project, "importing", source.count())
    added = restore(store(project, create=True), versions, items(), heads, writers, progress)
    for name in source.packages():
        if source.redactions(name):
            copies.refresh(project, name)
    return added


def _stage(project: Project, name: str, size: int = 0) -> Progress:
    return lambda _, done, total: project._progress(name, done, size or total)
