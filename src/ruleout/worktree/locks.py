"""Who may switch a worktree's files, and what the next command does after a switch was killed.

Two locks die with their holders. `lock` is held by ruleout alone: by one switch, or shared among
the commands that read the files.
`guard` is shared with the watcher, so whoever takes it has waited for the restoring to end.
"""

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

from ruleout.errors import Conflict, Unavailable
from ruleout.worktree.errors import disk_errors

if TYPE_CHECKING:  # Every command that runs another takes a lock, and few need the journal.
    from ruleout.worktree.journal import Journal, Report

_CUT_SHORT = "An experiment was cut short, and what it had switched was restored."
_PATIENCE = 0.3  # another command may hold the lock for a moment, only to look
# A sandbox guards these, since what is in them is run outside it.
_GUARDED = {
    "",
    ".",
    "..",
    ".git",
    ".agents",
    ".claude",
    ".codex",
    ".cursor",
    ".gemini",
    ".mcp.json",
}


@contextmanager
def switch_lock(
    folder: str, patience: float = _PATIENCE, how: int = fcntl.LOCK_EX
) -> Iterator[None]:
    with _opened(f"{folder}/lock") as lock:
        deadline = time.monotonic() + patience
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(lock, how | fcntl.LOCK_NB)
                break
            if time.monotonic() >= deadline:
                said = "another experiment is running in this worktree"
                with suppress(BlockingIOError):
                    fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
                    said = "another ruleout command is reading this worktree's files"
                raise Conflict(f"{said}. Wait for it to end.", code="busy")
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


def take_git_lock(place: str) -> None:
    """Raises `FileExistsError` if it is held."""
    from ruleout.worktree.journal import GIT_LOCK

    with open(place, "xb", buffering=0) as file:
        try:
            file.write(GIT_LOCK)
        except OSError:  # empty, it would pass for git's own, and stay
            os.unlink(place)
            raise


def recover(
    root: str | os.PathLike[str], folder: str | os.PathLike[str], confined: bool = False
) -> str | None:
    """Finish restoring after a switch that was killed, and say what the user should know, if any.

    `confined` is for hooks and servers, which may run outside the sandbox that the switch ran in.
    """
    if not os.path.isdir(f"{folder}/campaign"):
        return None
    root, folder = os.path.realpath(root), os.path.realpath(folder)
    with suppress(Conflict), switch_lock(folder, patience=0), guard(folder):
        return _finish_confined(root, folder) if confined else finish(root, folder)
    return None


def _finish_confined(root: str, folder: str) -> str | None:
    """Restore from outside the sandbox in which the journal may have been written.

    So no command is run, and no file is written that the sandbox itself could not have written.
    What is left undone, the next command does.
    """
    if os.path.islink(f"{folder}/campaign"):
        return None
    journal = _journal(root, folder)
    if journal.key != key(folder) or journal.due & journal.early:
        return None  # an `--undo` must meet the files of its `--do`
    if any(_GUARDED.intersection(path.lower().split("/")) for path in journal.originals):
        return None
    was_switched = bool(journal.originals)
    report = journal.restore(late=True, commands=False)
    said = [_CUT_SHORT, *report.edited, *report.stuck]
    if journal.due:
        said.append("Its set-up is yet to run again: `ruleout status` does that.")
    elif not report.stuck:
        tidy(folder)
    return " ".join(said) if was_switched else None


@contextmanager
def reading(root: str, folder: str, confined: bool) -> Iterator[None]:
    """The working files are the user's own, and no experiment starts until the block ends."""
    if not confined:
        require_own_files(root, folder)
    elif _journal(root, folder).originals:
        raise Conflict("an experiment has switched the files. See `ruleout status`.", code="busy")
    lock = switch_lock(folder, how=fcntl.LOCK_SH)
    with ExitStack() as stack:
        with suppress(Unavailable):  # where the lock cannot be made, nothing can be switched
            lock.__enter__()  # from Python 3.15, `enter_context` loads `inspect`, which is slow
            stack.callback(lock.__exit__, None, None, None)
        yield


def require_own_files(root: str, folder: str) -> None:
    """Make sure that the working files are the user's, and not a side of some experiment."""
    if os.path.exists(f"{folder}/campaign/journal"):
        with switch_lock(folder), guard(folder):
            if report := _settle(root, folder):
                with suppress(OSError), open(f"{folder}/campaign/report", "w") as file:
                    json.dump(report, file)


def finish(root: str, folder: str) -> str | None:
    """With both locks held: restore what is left, and say what happened since the kill."""
    report = _settle(root, folder)
    tidy(folder)
    if report is None:
        return None
    return " ".join([_CUT_SHORT, *report.edited, *report.failed])


def tidy(folder: str) -> None:
    """Remove the switch's folder. Anything unexpected in it may be the user's, and is kept."""
    with suppress(FileNotFoundError):
        os.unlink(f"{folder}/campaign/report")
    with disk_errors("tidy up"), suppress(FileNotFoundError):
        if os.listdir(f"{folder}/campaign"):
            os.rename(f"{folder}/campaign", f"{folder}/kept-{time.time_ns()}")
        else:
            os.rmdir(f"{folder}/campaign")


def require_restored(report: "Report") -> None:
    if report.stuck:
        said = " ".join([*report.stuck, *report.edited])
        raise Unavailable(f"{said} Mend that, and the next ruleout command restores the rest.")


def _settle(root: str, folder: str) -> "Report | None":
    """The watcher's report, and that of restoring whatever it could not."""
    from ruleout.worktree.journal import Report, is_our_lock

    earlier = None
    with suppress(OSError, ValueError, TypeError), open(f"{folder}/campaign/report") as file:
        earlier = Report(*json.load(file))
    if not os.path.exists(f"{folder}/campaign/journal"):
        return earlier
    with disk_errors("restore the files of an experiment that was cut short"):
        journal = _journal(root, folder)
        if journal.key != key(folder) and (journal.originals or journal.due):
            aside = f"{folder}/kept-{time.time_ns()}"
            os.rename(f"{folder}/campaign", aside)
            if is_our_lock(f"{root}/.git/index.lock"):
                os.unlink(f"{root}/.git/index.lock")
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
        descriptor = os.open(place, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _journal(root: str, folder: str) -> "Journal":
    from ruleout.worktree.journal import Journal

    return Journal(root, folder).load()
