"""Put the working files into one snapshot's state after another, and restore them at the end."""

import json
import os
import stat
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from functools import cached_property, lru_cache
from types import TracebackType

from ruleout import limits
from ruleout.errors import RuleoutError, Unavailable
from ruleout.probes import orphans

from . import journal, locks
from .errors import EditedMeanwhile, InTheWay, disk_errors
from .journal import Journal, Report, drop_bytecode, is_empty, look, read_file, version_of
from .paths import parents, within
from .snapshots import File
from .tree import Tree

_Mark = tuple[int, int, int, int] | None


class Switch:
    """One campaign's hold on a worktree. Leaving the `with` block restores, as does being killed.

    `products` are files or folders that the probe writes. They are never switched: with a new
    mtime, the other side's build would pass for up to date.
    """

    def __init__(self, tree: Tree, products: Iterable[str] = ()):
        self.tree = tree
        self.recovered: str | None = None  # what `recover` had to say on entering
        self._products = list(products)
        self._journal = Journal(tree.root, tree.folder)
        self._watcher: subprocess.Popen[bytes] | None = None
        self._began: dict[str, str | None] = {}  # the version that each touched path first had
        self._placed: dict[str, tuple[str | None, _Mark]] = {}
        self._owners: dict[str, os.stat_result] = {}
        self._plan = lru_cache(16)(self._differences)
        self._file = lru_cache(64)(lambda version: tree.store.file(version))

    def __enter__(self) -> "Switch":
        with ExitStack() as stack:
            stack.enter_context(locks.campaign_lock(self.tree.folder))
            self._guard = stack.enter_context(locks.guard(self.tree.folder))
            self.recovered = locks.finish(self.tree.root, self.tree.folder)
            orphans.guard.listeners.append(self.running)
            stack.callback(orphans.guard.listeners.remove, self.running)
            self._locks = stack.pop_all()
        self.tree.in_campaign = True
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        with self._locks, disk_errors("restore the files"):
            self.tree.in_campaign = False
            report = self._restore()
            locks.require_restored(report)
            locks.tidy(self.tree.folder)
            if "origin" in vars(self):
                with suppress(RuleoutError):  # as on a full disk; it can wait
                    self.tree.store.prune()
        also = [error.message] if isinstance(error, RuleoutError) else []
        if report.edited:
            cause = [] if isinstance(error, EditedMeanwhile) else also
            said = " ".join([*cause, *report.edited, *report.failed])
            raise EditedMeanwhile(f"{said} Merge what you need, and run this again.") from None
        if report.failed:
            raise Unavailable(" ".join([*also, *report.failed]), code="not-restored") from None

    @cached_property
    def origin(self) -> str:
        """The snapshot of the user's files, taken when it is first needed."""
        self._started = time.time_ns()
        return self.tree.snapshot()

    def to(self, snapshot: str) -> bool:
        """Make the files those of `snapshot`, and say whether that changed any."""
        plan = self._plan(snapshot)
        with disk_errors("switch the files"):
            self.check()
            if fresh := plan.keys() - self._began.keys():
                self._hold(sorted(fresh))
            wanted = ((path, plan.get(path, began)) for path, began in self._began.items())
            steps = {path: version for path, version in wanted if version != self._placed[path][0]}
            for path in [path for path, version in steps.items() if version is None]:
                self._remove(path)
            for path, version in steps.items():
                if version is not None:
                    self._place(path, version)
        return bool(steps)

    def check(self) -> None:
        """Raise `EditedMeanwhile` if a switched file is not as it was put. `to` does this too."""
        for path, (version, mark) in self._placed.items():
            if (found := _mark(look(self.tree.root, path))) != mark:
                if self._version_at(path) != version:
                    raise _edited(path)
                self._placed[path] = version, found

    def on_restore(
        self, command: str, folder: str | None = None, *, on: bool = True, early: bool = False
    ) -> int:
        """Have a shell command run once the files are back. The result is for `toggle`.

        Commands run in the order of these calls, in `folder` or else the root. An `early` one runs
        before the files are back: an `--undo` must meet the files of its `--do`, not the user's.
        """
        number = len(self._journal.commands)
        folder = os.path.abspath(folder or self.tree.root)
        with disk_errors("write the journal"):
            self._begin()
            self._journal.write("command", number, command, folder, limits.RESTORING_SECONDS)
            if early:
                self._journal.write("early", number)
            self.toggle(number, on)
            self._journal.sync()
        return number

    def toggle(self, command: int, on: bool) -> None:
        """Turn an `--undo` on before its `--do` starts, and off once it has been run."""
        if on != (command in self._journal.due):
            with disk_errors("write the journal"):
                self._journal.write("due", command, on)

    def running(self, group: int | None) -> None:
        """Name the process group of the run under way, for the watcher to end if ruleout dies."""
        if self._watcher and self._watcher.stdin:
            with suppress(BrokenPipeError):
                self._watcher.stdin.write(b"%d\n" % (group or 0))

    def _differences(self, snapshot: str) -> dict[str, str | None]:
        left = [*self._products, *self.tree.unswitchable(self.origin, snapshot)]
        changes = self.tree.store.changes(self.origin, snapshot).items()
        return {p: v for p, v in changes if self.tree.covers(p) and not within(p, left)}

    def _begin(self) -> None:
        if self._watcher:
            return
        os.makedirs(f"{self.tree.folder}/campaign", exist_ok=True)
        self._watcher = subprocess.Popen(
            [sys.executable, "-ISB", journal.__file__, self.tree.root, self.tree.folder],
            bufsize=0,
            cwd="/",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            pass_fds=[self._guard],
            start_new_session=True,
        )
        if self._watcher.wait():
            raise Unavailable("cannot start the process that restores the files. Try again.")
        self._journal.write("key", locks.key(self.tree.folder))

    def _restore(self) -> Report:
        if self._watcher is None:
            return Report([], [], [])
        if self._journal.rewrite_if_deleted():  # as by `git clean -x` in a set-up command
            for path in self._began:
                if version := self.tree.store.version(self.origin, path):
                    held = self._journal.originals[path][1]
                    if not os.path.lexists(held):
                        _write(held, self._file(version), self._owners.get(path))
        self._journal.close()
        self.running(None)
        try:
            return Report(*json.loads(self._watcher.communicate()[0]))
        except ValueError:  # the watcher was killed
            return Journal(self.tree.root, self.tree.folder).load().restore()

    def _hold(self, paths: list[str]) -> None:
        """Keep the user's own files safe, before any of these paths is first written."""
        self._begin()
        for path in paths:
            facts, version = look(self.tree.root, path), self._version_at(path)
            expected = self.tree.store.version(self.origin, path)
            was_ignored = not expected and facts and facts.st_ctime_ns < self._started
            if version != expected and not was_ignored:
                raise _edited(path)
            if facts and version:
                self._journal.write("version", path, version)
                self._journal.claim(path, facts.st_size, int(facts.st_mtime), version)
                held = self._note(path, "file")
                try:
                    os.link(f"{self.tree.root}/{path}", held, follow_symlinks=False)
                except OSError:  # another file system, or one without hard links
                    journal.copy(f"{self.tree.root}/{path}", held)
                if stat.S_ISREG(facts.st_mode):
                    self._owners[path] = facts
            else:
                self._note(path, "folder" if facts else "nothing")
            self._began[path] = version
            self._placed[path] = version, _mark(facts)
        self._journal.sync()

    def _note(self, path: str, was: str) -> str:
        if path not in self._journal.originals:
            self._journal.write("was", path, was)
        return self._journal.originals[path][1]

    def _version_at(self, path: str) -> str | None:
        if _mark(look(self.tree.root, path)) is None:
            return None
        return version_of(*read_file(f"{self.tree.root}/{path}"))

    def _remove(self, path: str) -> None:
        os.unlink(f"{self.tree.root}/{path}")
        drop_bytecode(f"{self.tree.root}/{path}")
        self._placed[path] = None, None
        for folder in parents(path):
            if not self._remove_folder(folder):
                break

    def _remove_folder(self, path: str) -> bool:
        """Only an empty one goes. The user's own is held, so a shell that is in it stays valid."""
        place = f"{self.tree.root}/{path}"
        if not is_empty(place):
            return False
        held = self._note(path, "folder")
        if self._journal.originals[path][0] == "folder" and not os.path.lexists(held):
            journal.move(place, held)
        else:
            os.rmdir(place)
        return True

    def _make_room(self, path: str) -> None:
        for folder in reversed(list(parents(path))):
            if (facts := look(self.tree.root, folder)) is None:
                self._note(folder, "nothing")
                os.mkdir(f"{self.tree.root}/{folder}")
            elif not stat.S_ISDIR(facts.st_mode):
                raise InTheWay([folder])
        if look(self.tree.root, path) and not self._remove_folder(path):
            raise InTheWay(f"{path}/{name}" for name in os.listdir(f"{self.tree.root}/{path}"))

    def _place(self, path: str, version: str) -> None:
        place, file = f"{self.tree.root}/{path}", self._file(version)
        if (path, version) not in self._journal.versions:
            self._journal.write("version", path, version)
        if self._placed[path][0] is None:
            self._make_room(path)
        spare = journal.spare_for(place)
        _write(spare, file, self._owners.get(path))
        self._journal.stamp(spare, path, len(file.content), version)
        mark = _mark(os.lstat(spare))
        if _mark(look(self.tree.root, path)) != self._placed[path][1]:
            raise _edited(path)
        os.rename(spare, place)
        drop_bytecode(place)
        self._placed[path] = version, mark


def _write(place: str, file: File, like: os.stat_result | None) -> None:
    if file.mode == "120000":
        os.symlink(file.content, place)
        return
    runs = file.mode == "100755"
    descriptor = os.open(place, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o777 if runs else 0o666)
    with open(descriptor, "wb") as out:
        if like:
            mode = stat.S_IMODE(like.st_mode)
            if runs != bool(mode & stat.S_IXUSR):
                mode = mode | (mode & 0o444) >> 2 if runs else mode & ~0o111
            with suppress(PermissionError):
                os.fchown(descriptor, like.st_uid, like.st_gid)
            os.fchmod(descriptor, mode)
        if sys.platform == "linux":
            with suppress(OSError):  # else ext4 writes the file to disk at each rename
                os.posix_fallocate(descriptor, 0, len(file.content))
        out.write(file.content)


def _mark(facts: os.stat_result | None) -> _Mark:
    """What any write to a file changes. A folder counts as no file."""
    if facts is None or stat.S_ISDIR(facts.st_mode):
        return None
    return facts.st_ino, facts.st_mode, facts.st_size, facts.st_mtime_ns


def _edited(path: str) -> EditedMeanwhile:
    return EditedMeanwhile(
        f"{path} was changed while the experiment ran. Nothing is lost. "
        "Leave the files alone until it ends, and run this again."
    )
