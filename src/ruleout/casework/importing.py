"""Taking in records from a bundle or another store, with their hashes and times."""

import os
from collections.abc import Iterator, Sequence
from glob import glob
from typing import NamedTuple

from ruleout import project as projects
from ruleout.calls import call
from ruleout.case.payloads import Event
from ruleout.casework import sealing
from ruleout.casework.bundle_sync import fill_from
from ruleout.casework.cases import (
    check_all_readable,
    known_cases,
    load,
    stored_cases,
    stored_records,
)
from ruleout.casework.committed import MERGE, files_of, may_have_news
from ruleout.casework.merging.joining import join, only
from ruleout.casework.publishing import publish, stage_command
from ruleout.errors import BadInput, Damage
from ruleout.files import write_file
from ruleout.ledger import Store, foreign, tokens
from ruleout.ledger.records import Json
from ruleout.ledger.restoring import restore
from ruleout.ledger.signing.bundles import Bundle, is_bundle, read_bundle, versions_to_restore
from ruleout.ledger.store import Progress
from ruleout.ledger.verification import verify_store
from ruleout.project import Project, copies, shown, store
from ruleout.text import counted, decode
from ruleout.worktree.repository import run_git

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


# They are asked of git, since the file with its markers also holds lines that git merged by itself,
# and so is neither side's signed text.
def sides_of(project: Project, file: str) -> list[Bundle]:
    """From the index; or, if the markers were added or even committed, from the commits."""
    folder, name = os.path.split(file)

    def git(*words: str) -> str:
        return decode(run_git(folder, words, b"", os.environ).stdout)

    last = git("log", "-1", "--format=%H", "--", name).strip()
    for revisions in (
        (":2", ":3"),
        ("HEAD", "MERGE_HEAD"),
        ("HEAD", "REBASE_HEAD"),
        (f"{last}^1", f"{last}^2"),
    ):
        texts = [git("cat-file", "blob", f"{revision}:./{name}") for revision in revisions]
        if all(text and "\n<<<<<<<" not in f"\n{text}" for text in texts):
            try:
                return [read_bundle(text) for text in texts]
            except Damage as error:
                raise Damage(
                    f"one side of {shown(project, file)} is damaged: {error.message}."
                ) from None
    where = shown(project, file)
    raise Damage(
        f"{where} holds conflict markers, and git no longer has its two sides. For each, run"
        f" `git show COMMIT:./{where} > side.jsonl` and `{MERGE} side.jsonl`. Then delete that"
        " bundle and its seal, and run `ruleout note` again."
    )


class Imported(NamedTuple):
    kind: str  # bundle, bundles, hashharness, ruleout or checkpoints
    added: int
    present: int | None  # the source's records that the store held already, where that is known
    case: str | None = None
    key: str | None = None
    notes: tuple[str, ...] = ()
    merged: Sequence[str] = ()  # the cases that had diverged
    next: Sequence[str] = ()


def take_in(project: Project, path: str, *, merge: bool = False) -> Imported:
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
        return _database(project, source, merge)
    if is_bundle(source) or sealing.is_conflicted(source):
        return _bundle(project, source, merge)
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


def _bundle(project: Project, file: str, merge: bool) -> Imported:
    conflicted = merge and sealing.is_conflicted(file)
    sides = sides_of(project, file) if conflicted else [sealing.open_bundle(project, file)]
    seal, notes, added, merged = sides[-1].seal, [], 0, False
    case, where = seal.case, shown(project, file)
    for each, source in sides:
        with source:
            linked = [name for name in source.packages() if name != case]
            notes += [f"It also holds records of {name}, which it links to." for name in linked]
            before = store(project).count() if projects.has_store(project) else 0
            joined = join(project, source, case, str(each.key), merge=merge, path=where)
            # Only a plain import can add records of the packages that the case links to.
            grown = store(project).count() - before
            added += grown if linked and not joined.merged else joined.added
            size, merged = source.count(), merged or joined.merged
            notes += joined.notes
    if projects.current_case(project) is None:
        projects.make_current(project, case)
    done = Imported("bundle", added, max(size - added, 0), case, str(seal.key), tuple(notes))
    files = files_of(project, case)
    if conflicted and os.path.realpath(file) == os.path.realpath(files[1]):
        # The bundle stays until it is written over, since it tells which output is shared.
        if sealing.is_conflicted(files[0]):
            os.unlink(files[0])  # the store holds both sides now, and so does git
    elif not merged:
        if case in stored_cases(project) and load(project, case).is_unsealed():
            write_file(files[0], seal.note)  # the case came with a seal, which goes on guarding it
        return done
    return _published(project, case, done)


def _published(project: Project, case: str, done: Imported) -> Imported:
    """The merged case replaces the committed files, and with them any conflict in its views."""
    merged = load(project, case)
    state, notes = merged.state, [*done.notes, *publish(merged).problems]
    steps = [stage_command(project, case)]
    if state.decision is None and state.reopenings and "reopens" in state.reopenings[-1].facts:
        last = state.reopenings[-1]
        why = last.content if last.event is Event.MERGED else f"{last.label} goes against it"
        notes.append(f"The case is open again: {why}.")
        steps.append(call("next", case=case))
    return done._replace(notes=tuple(notes), merged=[case], next=steps)


def merge_committed(project: Project) -> Imported:
    """Merge every case whose committed bundle has a conflict, or has diverged from the store."""
    done = []
    for case in known_cases(project):
        file = files_of(project, case)[1]
        records = stored_records(project, case)
        if sealing.is_conflicted(file) or (records and may_have_news(project, case, records)):
            done.append(_bundle(project, file, merge=True))
    if len(done) == 1:
        return done[0]
    return Imported(
        "bundles",
        sum(each.added for each in done),
        None,
        notes=tuple(f"{each.case}: {note}" for each in done for note in each.notes),
        merged=[case for each in done for case in each.merged],
        next=[step for each in done for step in each.next],
    )


def _database(project: Project, file: str, merge: bool) -> Imported:
    where = shown(project, file)
    with foreign.private_copy(file) as copy:
        with foreign.sqlite_source(copy) as found:
            if found:
                return _hashharness(project, found)
        with foreign.ruleout_store(copy, where) as source:
            if faults := verify_store(source, _stage(project, "verifying")):
                raise Damage(
                    f"{where} is damaged: {faults[0].record}: {faults[0].message} "
                    f"({counted(len(faults), 'fault')} in all). Nothing was imported."
                )
            notes = ["Tokens are not imported: make new ones."] if tokens.listed(source) else []
            both = [case for case in stored_cases(project) if merge and source.count(case)]
            added, merged = _copy(project, source, but=both), []
            for case in both:
                with only(source, case, source.records(case)) as side:
                    joined = join(project, side, case, None, merge=True, path=where)
                added += joined.added
                notes += [f"{case}: {note}" for note in joined.notes]
                merged += [case] if joined.merged else []
            done = Imported("ruleout", added, source.count() - added, notes=tuple(notes))
    for case in merged:
        done = _published(project, case, done)
    return done._replace(merged=merged)


def _hashharness(project: Project, source: foreign.Source) -> Imported:
    found = foreign.contents(source, project._progress)
    progress = _stage(project, "importing", found.size)
    added = restore(
        store(project, create=True), found.versions, found.items, found.heads, progress=progress
    )
    strays = counted(found.off_chain, "schema version")
    notes = [f"Records name {strays} outside the source's history."] if found.off_chain else []
    return Imported("hashharness", added, found.size - added, notes=tuple(notes))


def _copy(project: Project, source: Store, but: Sequence[str]) -> int:
    check_all_readable(source)
    versions = versions_to_restore(source, source.scan())
    heads = {
        (name, kind): sha for name in source.packages() for kind, sha in source.heads(name).items()
    }
    writers: dict[str, str | None] = {}

    def items() -> Iterator[Json]:
        for record in source.scan():
            # Only the item in hand is looked up, so a large store's writers need not pile up.
            writers.clear()
            writers[record.record_sha256] = record.writer
            if record.work_package_id not in but:
                yield record.item()

    progress = _stage(project, "importing", source.count())
    added = restore(store(project, create=True), versions, items(), heads, writers, progress)
    for name in source.packages():
        if source.redactions(name):
            copies.refresh(project, name)
    for name in filter(source.count, stored_cases(project)):
        fill_from(project, name, (record.text for record in source.records(name)))
    return added


def _stage(project: Project, name: str, size: int = 0) -> Progress:
    return lambda _, done, total: project._progress(name, done, size or total)
