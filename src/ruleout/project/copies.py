"""A spare copy of each case and checkpoint chain, where `git clean` does not reach.

A copy is one line for each record, and a write appends to it. It follows the store: where the
store has erased a text it is written afresh. But a copy with records that the store lacks is put
aside, never overwritten. It is read only when the whole store is gone, so it never papers over a
store that lost records. Failing to keep it is never an error, since a sandbox may forbid it.
"""

import fcntl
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
from ruleout.ledger.sqlite import MEMORY
from ruleout.project import (
    NOTICE,
    Project,
    case_pointer,
    copies_folder,
    give_notice,
    identity,
    is_filled,
    location,
    state_folder,
    store,
)
from ruleout.text import listed

_HASH_BYTES = 64
_ORPHAN_SECONDS = 30 * 24 * 3600


def keep(project: Project, case: str) -> None:
    """Bring the copy of a case up to the store."""
    with suppress(OSError, RuleoutError):
        _keep(project, case, afresh=False)


def _keep(project: Project, case: str, afresh: bool) -> None:
    if not (place := _made(project)):
        return
    ledger, path = store(project), _file(place, case)
    with open(path, "a+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        last = ledger.by_record(_last_hash(file))
        if last is None:
            _put_aside(project, case, path)
        new = ledger.every_record(case, after=last.position if last else 0)
        if afresh or last is None or any(record.type in (REDACTION, RETIRED) for record in new):
            file.truncate(0)
            last, new = None, ledger.records(case)
        file.write(b"".join(_lines(ledger, last, new)))


def _put_aside(project: Project, case: str, path: str) -> None:
    """The store lacks the copy's last line. Unless that line is merely torn, keep that history."""
    entries = _read(path)
    last = entries[-1]["record"]["record_sha256"] if entries else None
    if last and store(project).by_record(last) is None:
        aside = f"{path}.{last[:12]}"
        with open(path, "rb") as file:
            write_atomically(aside, file.read())
        give_notice(
            project,
            f"The spare copy of {case} has records that this store lacks. It is kept as {aside}.",
        )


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
    if not (place and os.path.exists(path := _file(place, case))):
        return
    try:
        _keep(project, case, afresh=True)
        for entry in os.scandir(place):
            if entry.path.startswith(f"{path}."):
                _erase_from(entry.path, store(project))
    except OSError as error:
        message = f"the spare copy {path} still holds the text ({error.strerror}). Delete it."
        raise Unavailable(message) from None


def _erase_from(aside: str, ledger: Store) -> None:
    lines = []
    for entry in _read(aside):
        sha = entry["record"]["record_sha256"]
        if (held := ledger.by_record(sha)) and held.text is None:
            entry["record"]["text"] = None
        lines.append(f"{json.dumps(entry)} {sha}\n")
    write_file(aside, "".join(lines))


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
    """Make the missing store again."""
    with suppress(OSError), open(os.path.join(place, "repository"), "rb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if is_filled(location(project)):
            return
        names = (name for name in os.listdir(place) if name.endswith(".case"))
        if copies := list(filter(None, (_read(os.path.join(place, name)) for name in names))):
            _rebuild(project, place, sorted(copies, key=lambda entries: _time(entries[0])))


def _read(path: str) -> list[dict[str, Any]]:
    """The records as far as they are whole: a crash may have cut the last line."""
    entries = []
    with open(path, "rb") as file, suppress(ValueError, KeyError, TypeError):
        for line in file:
            entry = json.loads(line.rpartition(b" ")[0])
            entries.append(entry | {"case": entry["record"]["work_package_id"]})
    return entries


def _time(entry: dict[str, Any]) -> str:
    return str(entry["record"]["created_at"])


def _take_in(where: str, entries: list[dict[str, Any]]) -> None:
    from ruleout.ledger import restoring

    schemas = {v["record_sha256"]: v for e in entries for v in e.get("schemas", ())}
    writers = {e["record"].get("record_sha256"): e.get("writer") for e in entries}
    with open_store(where) as ledger:
        items = [entry["record"] for entry in entries]
        restoring.restore(ledger, list(schemas.values()), items, writers=writers)


def _rebuild(project: Project, place: str, copies: list[list[dict[str, Any]]]) -> None:
    from heapq import merge

    own, partial = state_folder(project, create=True), f"{location(project)}.restoring"
    for leftover in (partial, f"{partial}-wal", f"{location(project)}-wal"):
        with suppress(FileNotFoundError):
            os.unlink(leftover)
    sound, lost = [], []
    for entries in copies:
        try:
            _take_in(MEMORY, entries)
            sound.append(entries)
        except RuleoutError as error:
            lost.append(f" {entries[0]['case']} was not restored: {error.message}")
    # In the order of writing, since a checkpoint rests on the evidence that came before it.
    _take_in(partial, list(merge(*sound, key=_time)))
    done = [f"{e[0]['case']} ({len(e)} records, to {_time(e[-1])[:19]})" for e in sound]
    with suppress(FileNotFoundError):
        for entry in os.scandir(os.path.join(place, "files")):
            _copy(entry.path, own)
    write_file(
        os.path.join(own, NOTICE),
        f"The store was gone. Restored from the copy in {place}: {listed(done) or 'nothing'}."
        f"{''.join(lost)} Anything later is lost. To start afresh, delete that copy and {own}.",
    )
    os.replace(partial, location(project))
