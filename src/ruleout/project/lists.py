"""The lists of ids that accountings compare. They lie beside the store, and are never committed.

Ids can be personal data, so a record holds only a list's digest. That is keyed: a plain digest of a
few short ids would give them away to anyone who tried every number.
"""

import os
import stat
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from ruleout.errors import Unavailable
from ruleout.files import write_atomically
from ruleout.project import Project, state_folder
from ruleout.project.digests import Digests


def _digest(project: Project, text: str) -> str:
    return next(iter(Digests(project).of(["ids"], [text]).values()))


def _file(project: Project, digest: str) -> str:
    # The digest may come from an imported record, so it must not be able to name another file.
    return os.path.join(state_folder(project), "ids", "".join(filter(str.isalnum, digest)))


def keep(project: Project, ids: Sequence[str], earlier: str | None = None) -> str:
    """Save a list, and give its digest: that of `earlier`, if only the order differs from it."""
    text = "\n".join(ids)
    digest = _digest(project, text)
    known = read(project, earlier) if earlier and earlier != digest else None
    if earlier and known and Counter(known).items() == Counter(ids).items():
        return earlier
    target = _file(project, digest)
    try:
        write_atomically(target, text.encode(), mode=0o600)
    except OSError as error:
        raise Unavailable(f"cannot write {target}: {error.strerror}.") from None
    return digest


def read(project: Project, digest: str) -> list[str] | None:
    """The list, unless it is not here or is no longer as it was saved."""
    with suppress(OSError, UnicodeError), open(_file(project, digest), "rb") as file:
        text = file.read().decode()
        if _digest(project, text) == digest:
            return text.split("\n") if text else []
    return None


def erase(project: Project, digest: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(_file(project, digest))


def _mark(project: Project, file: os.stat_result, size: int) -> str:
    return _file(project, f"printed{file.st_dev}x{file.st_ino}x{size}")


def note_printing(project: Project, ids: Sequence[str]) -> None:
    """Remember the file that these are about to be printed to, if the output goes to one.

    Its content would not give it away: a true prediction can be the very same list.
    """
    with suppress(OSError):
        if ids and stat.S_ISREG((out := os.fstat(1)).st_mode):
            write_atomically(_mark(project, out, len("\n".join(ids).encode()) + 1), b"")


def was_printed_to(project: Project, path: str) -> bool:
    with suppress(OSError, ValueError):
        found = os.stat(path)
        return os.path.exists(_mark(project, found, found.st_size))
    return False
