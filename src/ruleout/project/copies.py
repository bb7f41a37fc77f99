"""A spare copy of each case, in the user's state folder, so that `git clean -xdf` loses none.

The copy of a case is one line for each record, and a write appends to it. It always follows the
store: where the store no longer holds the copy's last record, or has erased a text, it is written
afresh. It is read only when the whole store is gone, so it never papers over a store that lost
records. Failing to keep it is never an error, since a sandbox may forbid it.
"""

import json
import os
import time
from contextlib import suppress
from typing import IO, Any

from ruleout.errors import RuleoutError, Unavailable
from ruleout.files import write_atomically, write_file
from ruleout.ledger import Record, Store, open_store
from ruleout.ledger.hashes import sha256
from ruleout.ledger.records import REDACTION, RETIRED
from ruleout.project import (
    NOTICE,
    Project,
    case_folder,
    case_pointer,
    copies_folder,
    identity,
    location,
    state_folder,
    store,
)
from ruleout.text import WITHHELD, listed

_HASH_BYTES = 64
_ORPHAN_SECONDS = 30 * 24 * 3600


def keep(project: Project, case: str) -> None:
    """Bring the copy of a case up to the store."""
    import fcntl

    with suppress(OSError, RuleoutError):
        if not (place := _made(project)):
            return
        ledger = store(project)
        with open(_file(place, case), "a+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            last = ledger.by_record(_last_hash(file))
            new = ledger.every_record(case, after=last.position if last else 0)
            if last is None or any(record.type in (REDACTION, RETIRED) for record in new):
                file.truncate(0)
                last, new = None, ledger.records(case)
            file.write(b"".join(_lines(ledger, last, new)))


def keep_current(project: Project, case: str) -> None:
    """Catch up on a case whose commands could not write here, and on its being the current one."""
    keep(project, case)
    keep_file(project, case_pointer(project))


def is_ahead(project: Project, case: str) -> bool | None:
    """Whether the store once held a record of the case that it lacks. None with no copy to tell."""
    with suppress(OSError):
        if place := copies_folder(project):
            with open(_file(place, case), "rb") as file:
                return store(project).by_record(_last_hash(file)) is None
    return None


def refresh(project: Project, case: str) -> None:
    """Write a case's copy afresh, if it has one. An erased text must not stay behind in it."""
    place = copies_folder(project)
    if not (place and os.path.exists(file := _file(place, case))):
        return
    try:
        os.unlink(file)
    except OSError as error:
        message = f"the spare copy {file} still holds the text ({error.strerror}). Delete it."
        raise Unavailable(message) from None
    keep(project, case)


def keep_file(project: Project, path: str) -> None:
    """Copy one of the small files that lie beside the store."""
    with suppress(OSError, RuleoutError):
        if place := _made(project):
            _copy(path, os.path.join(place, "files"))


def _copy(path: str, folder: str) -> None:
    """A key stays as private as it was."""
    with open(path, "rb") as file:
        mode = os.fstat(file.fileno()).st_mode & 0o777
        write_atomically(os.path.join(folder, os.path.basename(path)), file.read(), mode=mode)


def _file(place: str, case: str) -> str:
    return os.path.join(place, f"{sha256(case)[:32]}.case")


def _last_hash(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _HASH_BYTES - 1))
    return file.read().decode(errors="replace").removesuffix("\n")


def _lines(ledger: Store, last: Record | None, records: list[Record]) -> list[bytes]:
    """Each line ends in its record's hash, so the end of the file says how far it has got."""
    lines, schema = [], last and last.schema_sha256
    for record in records:
        entry: dict[str, Any] = {"record": record.item(), "writer": record.writer}
        if record.schema_sha256 and record.schema_sha256 != schema:
            entry["schemas"] = ledger.schema_history(schema := record.schema_sha256)
        lines.append(f"{json.dumps(entry)} {record.record_sha256}\n".encode())
    return lines


def _made(project: Project) -> str | None:
    place = copies_folder(project)
    if place and not os.path.isdir(place):
        os.makedirs(place, mode=0o700, exist_ok=True)
        write_file(os.path.join(place, "repository"), project._worktree.main)
        _drop_orphans(os.path.dirname(place))
    return place


def _drop_orphans(top: str) -> None:
    """Delete the copies of repositories that are gone, once nothing has been added for a month."""
    import shutil

    for place in os.scandir(top):
        with suppress(OSError, ValueError):
            newest = max(entry.stat().st_mtime for entry in os.scandir(place))
            if time.time() - newest > _ORPHAN_SECONDS:
                with open(os.path.join(place, "repository"), encoding="utf-8") as file:
                    if identity(file.read()) != place.name:
                        shutil.rmtree(place)


def restore(project: Project, place: str) -> None:
    """Make the missing store again, from the cases that no bundle in the tree holds in full."""
    import fcntl

    with suppress(OSError), open(os.path.join(place, "repository"), "rb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if os.path.exists(location(project)):
            return
        names = (name for name in os.listdir(place) if name.endswith(".case"))
        copies = filter(None, (_read(os.path.join(place, name)) for name in names))
        if wanted := [entries for entries in copies if not _is_bundled(project, entries)]:
            _rebuild(project, place, sorted(wanted, key=lambda e: e[0]["record"]["created_at"]))


def _read(path: str) -> list[dict[str, Any]]:
    """The records as far as they are whole: a crash may have cut the last line."""
    entries = []
    with open(path, "rb") as file, suppress(ValueError, KeyError, TypeError):
        for line in file:
            entry = json.loads(line.rpartition(b" ")[0])
            entries.append(entry | {"case": entry["record"]["work_package_id"]})
    return entries


def _is_bundled(project: Project, entries: list[dict[str, Any]]) -> bool:
    own = case_folder(project, entries[0]["case"])
    with suppress(OSError, KeyError), open(os.path.join(own, "case.jsonl"), "rb") as file:
        last = f'"record_sha256":"{entries[-1]["record"]["record_sha256"]}"'
        held = file.read()
        is_whole = last.encode() in held and f'\\n{WITHHELD}"'.encode() not in held
        return is_whole and os.path.exists(os.path.join(own, "seal"))
    return False


def _rebuild(project: Project, place: str, copies: list[list[dict[str, Any]]]) -> None:
    from ruleout.ledger import restoring

    own, partial = state_folder(project, create=True), f"{location(project)}.restoring"
    for leftover in (partial, f"{partial}-wal", f"{location(project)}-wal"):
        with suppress(FileNotFoundError):
            os.unlink(leftover)
    done, lost = [], []
    with open_store(partial) as ledger:
        for entries in copies:
            items, case = [entry["record"] for entry in entries], entries[0]["case"]
            schemas = {v["record_sha256"]: v for e in entries for v in e.get("schemas", ())}
            writers = {e["record"].get("record_sha256"): e.get("writer") for e in entries}
            try:
                restoring.restore(ledger, list(schemas.values()), items, writers=writers)
                done.append(f"{case} ({len(items)} records, to {items[-1]['created_at'][:19]})")
            except RuleoutError as error:
                lost.append(f" {case} was not restored: {error.message}")
    with suppress(FileNotFoundError):
        for entry in os.scandir(os.path.join(place, "files")):
            _copy(entry.path, own)
    write_file(
        os.path.join(own, NOTICE),
        f"The store was gone. Restored from the copy in {place}: {listed(done) or 'nothing'}."
        f"{''.join(lost)} Anything later is lost. To start afresh, delete that copy and {own}.",
    )
    os.replace(partial, location(project))
