"""The journal of a switch, how to restore from it, and the watcher that does so.

Before a path is first switched, the journal names it, and the user's own file is *held*: linked
into the switch's folder. Restoring renames it back, which needs no free space, keeps its owner
and attributes, and can be cut short and begun again at any point.

A file is *rewritten* in place where that is possible, for the sake of readers that hold its inode.
What is held is then a copy, and the link lies beside it. Restoring writes the copy back into the
inode or, failing that, renames the copy.

The watcher is `watch`, run in a session of its own. It restores when its input closes, which
happens however ruleout ends. So that it starts quickly, it loads only `disk`, `orphans` and the
standard library.
"""

import json
import os
import signal
import stat
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from ruleout.shell import orphans
from ruleout.worktree.disk import (
    await_next_second,
    copy,
    discard,
    drop_bytecode,
    is_empty,
    is_regular,
    look,
    move,
    read_file,
    rewrite,
    spare_for,
    version_of,
)

INODE = ".inode"  # after the name of a held copy: the link to the file itself
GIT_LOCK = b"A ruleout experiment has switched the files. If it has ended, run `ruleout status`.\n"

# The caches of these languages know a source by its size and the whole second of its mtime.
_BY_THE_SECOND = (".py", ".pyw", ".rb", ".php")
_SECONDS_AHEAD = 2
_SECOND = 10**9
_WRITING_SECONDS = 10


class Report(NamedTuple):
    edited: list[str]  # a sentence for each file that someone else wrote to
    failed: list[str]  # a sentence for each command that failed
    stuck: list[str]  # a sentence for each file that is not back. The journal is then kept.


def is_our_lock(place: str) -> bool:
    with suppress(OSError):
        return os.lstat(place).st_size == len(GIT_LOCK) and read_file(place)[1] == GIT_LOCK
    return False


class Journal:
    """One JSON list a line, only ever appended to. A last line that was cut short is ignored."""

    def __init__(self, root: str, folder: str):
        self.root, self.folder = root, folder
        self.place = f"{folder}/campaign/journal"
        self.key: object = None
        self.originals: dict[str, tuple[str, str]] = {}  # what each path was, and where it is held
        self.versions: set[tuple[str, str]] = set()  # each path with each version put there
        self.commands: dict[int, tuple[str, str, float]] = {}
        self.due: set[int] = set()
        self.early: set[int] = set()  # the commands that run while the files are still switched
        self.rewritten: set[str] = set()
        self.git_locks: set[str] = set()
        self._writing: tuple[str, float] | None = None  # a path that may be half written
        self._is_built = True  # a build may be of this very second
        self._seconds: dict[tuple[str, int, int], str] = {}
        self._descriptor: int | None = None

    def load(self) -> "Journal":
        with suppress(FileNotFoundError), open(self.place, "rb") as file:
            for line in file:
                with suppress(ValueError):
                    self._note(*json.loads(line))
        return self

    def open(self) -> int:
        if self._descriptor is None:
            how = os.O_RDWR | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW
            self._descriptor = os.open(self.place, how, 0o600)
        return self._descriptor

    def write(self, *entry: Any) -> None:
        line = f"\n{json.dumps(entry)}".encode()
        while line:
            line = line[os.write(self.open(), line) :]
        self._note(*entry)

    def sync(self) -> None:
        if self._descriptor is not None:
            os.fsync(self._descriptor)

    def rewrite_if_deleted(self) -> bool:
        if self._descriptor is None or os.path.exists(self.place):
            return False
        os.makedirs(os.path.dirname(self.place), exist_ok=True)
        with open(self.place, "wb") as file:
            file.write(os.pread(self._descriptor, os.fstat(self._descriptor).st_size, 0))
        return True

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def _note(self, kind: str, *facts: Any) -> None:
        match kind, facts:
            case "key", (key,):
                self.key = key
            case "was", (path, was):
                self.originals[path] = was, f"{self.folder}/campaign/{len(self.originals)}"
            case "version", (path, version):
                self.versions.add((path, version))
            case "second", (path, size, second, version):
                self._seconds[path, size, second] = version
            case "command", (number, command, folder, seconds):
                self.commands[number] = command, folder, seconds
            case "early", (number,):
                self.early.add(number)
            case "due", (number, due):
                (self.due.add if due else self.due.discard)(number)
            case "rewritten", (path,):
                self.rewritten.add(path)
            case "writing", (path, when):
                self._writing = path and (path, when)
            case "git-lock", (place,):
                self.git_locks.add(place)
            case "unbuilt", ():
                self._is_built = False
            case "back", ():
                self.originals.clear()

    def claim(self, path: str, size: int, second: int, version: str) -> bool:
        """Whether this version may bear this second, because no other of its size has."""
        if not path.endswith(_BY_THE_SECOND):
            return True
        if (path, size, second) not in self._seconds:
            self.write("second", path, size, second, version)
        return self._seconds[path, size, second] == version

    def stamp(self, place: str, path: str, version: str, ahead: bool = False) -> None:
        """Give a file the mtime that makes every cache see it: now, or `ahead`, the coming second.

        Python would miss an edit of equal length within one second, so its bytecode is dropped;
        and since that may be kept out of sight, such versions also take a second each.
        """
        size, when = os.lstat(place).st_size, time.time_ns()
        if ahead:  # the fraction keeps the order of two switches within a second
            when = (when // _SECOND + 1) * _SECOND + when % _SECOND // 100
        with suppress(OSError):  # on a full disk, restoring must go on without the claim
            for _ in range(_SECONDS_AHEAD + (not ahead)):
                if self.claim(path, size, when // _SECOND, version):
                    break
                if not ahead:
                    await_next_second()
                when = when + _SECOND if ahead else time.time_ns()
            self.claim(path, size, when // _SECOND, version)
        os.utime(place, ns=(when, when), follow_symlinks=False)

    def unlock_git(self) -> None:
        for place in filter(is_our_lock, self.git_locks):
            with suppress(OSError):  # in a sandbox; the next experiment takes it over
                os.unlink(place)

    def restore(self, late: bool = False, commands: bool = True) -> Report:
        """Put the user's files back, and run the commands that are due, or leave them due.

        A file that someone else wrote is moved aside. But `late`, after the watcher died too, it
        may hold days of work: then it stays, and the original is put aside.
        """
        report = Report([], [], [])
        if commands and self.due & self.early:
            self.unlock_git()
            self._run_all(self.due & self.early, report)
        paths = sorted(self.originals)
        if paths and self._is_built:
            await_next_second()
        for step, order in ((self._clear, paths[::-1]), (self._put_back, paths)):
            for path in order:
                try:
                    step(path, late, report)
                except OSError as error:
                    held = self.originals[path][1]
                    where = f" Yours is safe in {held}." if os.path.lexists(held) else ""
                    report.stuck.append(f"{path} could not be restored: {error.strerror}.{where}")
        self.unlock_git()
        if not report.stuck:
            discard(spare_for(self.place))
            if commands:
                self._run_all(self.due - self.early, report)
            if commands or not self.due:
                discard(self.place)
            else:
                self.write("back")
        self.close()
        return report

    def _run_all(self, numbers: set[int], report: Report) -> None:
        for number in sorted(numbers):
            if failure := _run(*self.commands[number]):
                report.failed.append(failure)
            with suppress(OSError):
                self.write("due", number, False)

    def _clear(self, path: str, late: bool, report: Report) -> None:
        """Take away what the switch put here, unless the original can simply replace it."""
        was, held = self.originals[path]
        place = f"{self.root}/{path}"
        if look(self.root, spare_for(f"/{path}")[1:]):
            os.unlink(spare_for(place))
        facts = look(self.root, path)
        if facts is None or (was != "nothing" and not os.path.lexists(held)):
            return
        if stat.S_ISDIR(facts.st_mode):
            if is_empty(place):
                os.rmdir(place)
                return
            if was != "file":
                return
        elif was == "file" and os.path.samestat(facts, os.lstat(held)):
            os.unlink(held)  # it was never replaced
            return
        elif self._is_torn(path, facts) or (path, version_of(*read_file(place))) in self.versions:
            drop_bytecode(place)
            if was != "file":
                os.unlink(place)
            return
        said = f"{path} was edited while it was switched."
        if not late:
            drop_bytecode(place)
            stays = path in self.rewritten and stat.S_ISREG(facts.st_mode)
            aside = self._put_aside(place, path, copy if stays else move)
            report.edited.append(f"{said} It is back as it began; the edited one is {aside}.")
        elif was == "file":
            aside = self._put_aside(held, path)
            report.edited.append(f"{said} It is left so; yours from before is {aside}.")

    def _is_torn(self, path: str, facts: os.stat_result) -> bool:
        """Whether a rewriting was cut short here, and nobody has written since."""
        torn, when = self._writing or ("", 0)
        return torn == path and facts.st_mtime < when + _WRITING_SECONDS

    def _put_back(self, path: str, late: bool, report: Report) -> None:
        held = self.originals[path][1]
        if os.path.lexists(held):
            self._bring_back(path, report)
        discard(held + INODE)

    def _bring_back(self, path: str, report: Report) -> None:
        was, held = self.originals[path]
        place = f"{self.root}/{path}"
        if was == "folder" and (facts := look(self.root, path)):
            if stat.S_ISDIR(facts.st_mode):
                os.chmod(place, stat.S_IMODE(os.lstat(held).st_mode))
            os.rmdir(held)
            return
        folder = os.path.dirname(place)
        if os.path.realpath(folder) != folder or os.path.isfile(folder):
            aside = self._put_aside(held, path)
            report.edited.append(f"The folder of {path} was replaced meanwhile; yours is {aside}.")
            return
        os.makedirs(folder, exist_ok=True)
        if not (path in self.rewritten and self._write_back(path, held, place)):
            if was == "file":
                with suppress(PermissionError):  # only its owner may set a file's time
                    self.stamp(held, path, version_of(*read_file(held)))
            move(held, place)
        drop_bytecode(place)

    def _write_back(self, path: str, held: str, place: str) -> bool:
        inode = held + INODE if os.path.lexists(held + INODE) else place
        if not (is_regular(inode) and is_regular(held)):
            return False
        mode, content = read_file(held)
        try:
            self.write("writing", path, time.time())
            rewrite(inode, content, os.lstat(held).st_mode)
            self.stamp(inode, path, version_of(mode, content))
            if inode != place:
                os.rename(inode, place)
        except OSError:
            return False
        os.unlink(held)
        return True

    def _put_aside(self, place: str, path: str, how: Callable[[str, str], None] = move) -> str:
        aside = f"{self.folder}/kept-{time.time_ns()}-{os.path.basename(path)[-50:]}"
        how(place, aside)
        return aside


def _run(command: str, folder: str, seconds: float) -> str | None:
    """What went wrong, if anything. Output goes to a file, as a server may keep it open."""
    import shutil
    import subprocess
    import tempfile

    try:
        output = tempfile.TemporaryFile()  # noqa: SIM115
    except OSError:
        output = open(os.devnull, "r+b")  # noqa: SIM115
    with output:
        try:
            process = subprocess.Popen(
                [shutil.which("bash") or "/bin/sh", "-c", command],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            if process.wait(seconds) == 0:
                return None
            output.seek(max(0, output.seek(0, os.SEEK_END) - 300))
            said = " ".join(output.read().decode(errors="replace").split())
            problem = f"exited {process.returncode}" + (f" ({said})" if said else "")
        except subprocess.TimeoutExpired:
            orphans.end(process.pid, thorough=False)
            problem = f"took over {seconds:g} seconds"
        except OSError as error:
            problem = f"could not start ({error.strerror})"
    return f"On restoring, `{command}` {problem}. Run it by hand."


def watcher_command(root: str, folder: str) -> list[str]:
    """It sees no site packages, nor any variable that would lead Python into the worktree."""
    home = __file__.rsplit("/", 3)[0]
    script = f"import sys; sys.path.append(sys.argv[1]); from {__name__} import watch"
    return [sys.executable, "-ISBc", f"{script}; watch(*sys.argv[2:])", home, root, folder]


def watch(root: str, folder: str) -> None:
    """Each line of input names the process group now running, or 0. Its end means: restore."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    journal = Journal(root, folder)
    journal.open()
    if os.fork():  # leave ruleout's descendants, which an agent's shell may kill all together
        os._exit(0)
    group = 0
    for line in sys.stdin.buffer:
        group = int(line)
    if group:
        # A build that outlived the restoring would look newer than its source.
        orphans.end(group, thorough=False)
    with suppress(OSError):
        journal.rewrite_if_deleted()
    journal.close()
    report = json.dumps(journal.load().restore()).encode()
    # Ruleout may be dead and the disk may be full, so the report goes both ways.
    for outlet in (f"{folder}/campaign/report", 1):
        with suppress(OSError), open(outlet, "wb", closefd=outlet != 1) as file:
            file.write(report)
