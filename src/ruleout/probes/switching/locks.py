"""Who may switch a worktree's files, and what the next command does after a campaign was killed.

Two locks die with their holders. `lock` is held by ruleout alone, and means that a campaign runs.
`guard` is shared with the watcher, so whoever takes it has waited for the restoring to end.
"""

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ruleout.errors import Conflict, Unavailable

from .errors import disk_errors
from .journal import Journal, Report

_PATIENCE = 0.3  # another command may hold the lock for a moment, only to look


@contextmanager
def campaign_lock(folder: str, patience: float = _PATIENCE) -> Iterator[None]:
    with _opened(f"{folder}/lock") as lock:
        deadline = time.monotonic() + patience
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            if time.monotonic() >= deadline:
                raise Conflict(
                    "another experiment is running in this worktree. Wait for it to end.",
                    code="busy",
                )
            time.sleep(0.02)
        yield


@contextmanager
def guard(folder: str) -> Iterator[int]:
    with _opened(f"{folder}/guard") as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield descriptor


def key(folder: str) -> list[int]:
    """What marks a journal as written here. One that came with a clone must not be obeyed."""
    facts = os.stat(f"{folder}/guard")
    return [facts.st_ino, facts.st_mtime_ns]


def recover_unless_running(root: str, folder: str) -> str | None:
    with suppress(Conflict), campaign_lock(folder, patience=0), guard(folder):
        return finish(root, folder)
    return None


def require_own_files(root: str, folder: str) -> None:
    """Make sure that the working files are the user's, and not a side of some experiment."""
    if os.path.exists(f"{folder}/campaign/journal"):
        with campaign_lock(folder), guard(folder):
            if report := _settle(root, folder):
                with suppress(OSError), open(f"{folder}/campaign/report", "w") as file:
                    json.dump(report, file)


def finish(root: str, folder: str) -> str | None:
    """With both locks held: restore what is left, and say what happened since the kill."""
    report = _settle(root, folder)
    tidy(folder)
    if report is None:
        return None
    opening = "An experiment was cut short, and what it had switched was restored."
    return " ".join([opening, *report.edited, *report.failed])


def tidy(folder: str) -> None:
    """Remove the campaign's folder. Anything unexpected in it may be the user's, and is kept."""
    with suppress(FileNotFoundError):
        os.unlink(f"{folder}/campaign/report")
    with disk_errors("tidy up"), suppress(FileNotFoundError):
        if os.listdir(f"{folder}/campaign"):
            os.rename(f"{folder}/campaign", f"{folder}/kept-{time.time_ns()}")
        else:
            os.rmdir(f"{folder}/campaign")


def require_restored(report: Report) -> None:
    if report.stuck:
        said = " ".join([*report.stuck, *report.edited])
        raise Unavailable(f"{said} Mend that, and the next ruleout command restores the rest.")


def _settle(root: str, folder: str) -> Report | None:
    """The watcher's report, and that of restoring whatever it could not."""
    earlier = None
    with suppress(OSError, ValueError, TypeError), open(f"{folder}/campaign/report") as file:
        earlier = Report(*json.load(file))
    if not os.path.exists(f"{folder}/campaign/journal"):
        return earlier
    with disk_errors("restore the files of an experiment that was cut short"):
        journal = Journal(root, folder).load()
        if journal.key != key(folder) and (journal.originals or journal.due):
            aside = f"{folder}/kept-{time.time_ns()}"
            os.rename(f"{folder}/campaign", aside)
            raise Unavailable(
                "this folder was copied in the middle of an experiment, so some files may be "
                f"switched. Check `git diff`; the journal and the originals are in {aside}."
            )
        report = journal.restore(late=True)
    report.edited[:0] = earlier.edited if earlier else []
    require_restored(report)
    return report


@contextmanager
def _opened(place: str) -> Iterator[int]:
    with disk_errors("take the lock for experiments"):
        os.makedirs(os.path.dirname(place), 0o700, exist_ok=True)
        descriptor = os.open(place, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
