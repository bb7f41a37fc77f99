"""Put the working files into one snapshot's state after another, and restore them at the end."""

import errno
import json
import os
import stat
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, lru_cache
from types import TracebackType

from ruleout import limits
from ruleout.errors import Conflict, RuleoutError, Unavailable
from ruleout.shell import orphans
from ruleout.worktree import dates, journal, locks
from ruleout.worktree.errors import EditedMeanwhile, InTheWay, disk_errors
from ruleout.worktree.folders import FOLDER, Modes
from ruleout.worktree.git import git_folder, head_commit
from ruleout.worktree.journal import (
    INODE,
    Journal,
    Report,
    drop_bytecode,
    is_empty,
    look,
    read_file,
    version_of,
)
from ruleout.worktree.paths import parents, within
from ruleout.worktree.snapshots import File
from ruleout.worktree.tree import Tree

_Mark = tuple[int, int, int, int] | None


class Switch:
    """One switch's hold on a worktree. Leaving the `with` block restores, as does being killed.

    `products` are files or folders that the probe writes. They are never switched: with a new
    mtime, the other side's build would pass for up to date. With `waits`, each switch waits for
    the next second, and dates no file ahead of the clock.
    """

    def __init__(self, tree: Tree, products: Iterable[str] = (), *, waits: bool = False):
        self.tree = tree
        self._waits = waits
        self._unseen: set[str] = set()  # held, and not yet dated anew
        self._inodes: Counter[tuple[int, int]] = Counter()  # how many held paths share each
        self._repositories = {""}  # the worktree, and the submodules in which files are held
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
            stack.enter_context(locks.switch_lock(self.tree.folder))
            self._guard = stack.enter_context(locks.guard(self.tree.folder))
            self.recovered = locks.finish(self.tree.root, self.tree.folder)
            orphans.guard.listeners.append(self.running)
            stack.callback(orphans.guard.listeners.remove, self.running)
            self._locks = stack.pop_all()
        self.tree.is_switching = True
        self._head = head_commit(self.tree.root)
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        with self._locks, disk_errors("restore the files"):
            self.tree.is_switching = False
            report = self._restore()
            locks.require_restored(report)
            locks.tidy(self.tree.folder)
        also = [error.message] if isinstance(error, RuleoutError) else []
        if "origin" in vars(self) and (head := head_commit(self.tree.root)) != self._head:
            moved = (
                f"HEAD moved to {(head or 'a new branch')[:12]} while the experiment ran, so that"
                " commit may hold switched files. Yours are back: compare them, with `git diff`."
            )
            said = " ".join([moved, *also, *report.edited, *report.failed])
            raise Conflict(said, code="head-moved") from None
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

    def hold(self, snapshots: Iterable[str]) -> None:
        """Before the first run: lock git, and keep safe each file that these sides differ in."""
        with disk_errors("switch the files"):
            self._begin()
            for snapshot in snapshots:
                self._hold(sorted(self._plan(snapshot).keys() - self._began.keys()))

    def to(self, snapshot: str) -> bool:
        """Make the files those of `snapshot`, and say whether that changed any."""
        plan = self._plan(snapshot)
        with disk_errors("switch the files"):
            self.check()
            self._hold(sorted(plan.keys() - self._began.keys()))
            wanted = {path: plan.get(path, began) for path, began in self._began.items()}
            steps = [path for path, version in wanted.items() if version != self._placed[path][0]]
            # A cache may have missed the user's own edit, so that is put there anew as well.
            placed = {path: v for path in [*steps, *self._unseen] if (v := wanted[path])}
            self._copy_aside(placed)
            if self._waits and (steps or placed):
                journal.await_next_second()
            for path in steps:
                if path not in placed:
                    self._remove(path)
            for path, version in placed.items():
                self._place(path, version)
            self._unseen.clear()
            self._make_empty_folders()
        return bool(steps)

    def check(self) -> None:
        """Raise `EditedMeanwhile` if a switched file is not as it was put. `to` does this too."""
        if self._watcher:
            if not os.path.exists(self._journal.place):
                raise Conflict(
                    ".ruleout was deleted while the experiment ran, as by `git clean -x`. The"
                    " switched files are back as they began. Show the symptom again, with --since.",
                    code="cleaned-meanwhile",
                )
            self._lock_git()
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

    @contextmanager
    def git_unlocked(self) -> Iterator[None]:
        """For a `--do` or an `--undo`, which may well be a command of git's."""
        self._journal.unlock_git()
        try:
            yield
        finally:
            self._lock_git()

    def _lock_git(self) -> None:
        """While its index is locked, git cannot commit, stash or check out the switched files.

        Git itself may hold the lock, around a hook or for a moment, so each run tries again.
        """
        for repository in self._repositories:
            if not (folder := git_folder(f"{self.tree.root}/{repository}")):
                continue
            place = os.path.normpath(f"{folder}/index.lock")
            with suppress(OSError):
                if place not in self._journal.git_locks:
                    self._journal.write("git-lock", place)
                locks.take_git_lock(place)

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
        self._journal.write("key", locks.key(self.tree.folder))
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
        self._lock_git()

    def _restore(self) -> Report:
        if self._watcher is None:
            return Report([], [], [])
        # A set-up may build anywhere. A probe that builds is taken to do so in the worktree.
        builds = self._waits or self._journal.due - self._journal.early
        root, paths = self.tree.root, self._began
        if paths and not (builds or dates.built_this_second(root, paths, self._started / 1e9)):
            with suppress(OSError):
                self._journal.write("unbuilt")
        if self._journal.rewrite_if_deleted():  # as by `git clean -x` in a set-up command
            for path in self._began:
                if version := self.tree.store.version(self.origin, path):
                    held = self._journal.originals[path][1]
                    if not os.path.lexists(held):
                        _write(held, self._file(version), *self._manner(path, version))
        self._journal.close()
        self.running(None)
        try:
            return Report(*json.loads(self._watcher.communicate()[0]))
        except ValueError:  # the watcher was killed
            return Journal(self.tree.root, self.tree.folder).load().restore()

    def _hold(self, paths: list[str]) -> None:
        """Keep the user's own files safe, before any of these paths is first written."""
        if not paths:
            return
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
                    self._inodes[facts.st_dev, facts.st_ino] += 1
            else:
                self._note(path, "folder" if facts else "nothing")
            self._began[path] = version
            self._placed[path] = version, _mark(facts)
        self._unseen.update(paths)
        folders = {folder for path in paths for folder in parents(path)}
        self._repositories.update(f for f in folders if git_folder(f"{self.tree.root}/{f}"))
        self._lock_git()
        self._journal.sync()

    def _is_for_rewriting(self, path: str, version: str) -> bool:
        """Not if two switched paths are one file, since they may need different contents."""
        own = self._owners.get(path)
        if own is None or version.startswith("120000"):
            return False
        return self._inodes[own.st_dev, own.st_ino] == 1 and os.geteuid() in (0, own.st_uid)

    def _copy_aside(self, versions: dict[str, str]) -> None:
        """A link does not keep a file from being rewritten, so a copy takes its place."""
        new = versions.keys() - self._journal.rewritten
        paths = [path for path in sorted(new) if self._is_for_rewriting(path, versions[path])]
        copies = [self._journal.originals[path][1] for path in paths]
        for path, held in zip(paths, copies, strict=True):
            self._journal.write("rewritten", path)
            if os.path.samestat(os.lstat(held), self._owners[path]):
                os.link(held, held + INODE)
                journal.copy(held, held)
        for place in copies and [*copies, self._journal.place, os.path.dirname(copies[0])]:
            descriptor = os.open(place, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    @cached_property
    def _modes(self) -> Modes:
        return self.tree.store.recall("modes") or {}

    def _manner(self, path: str, version: str) -> tuple[int | None, os.stat_result | None]:
        """The permissions that this version had, or else those of the user's; and its owner."""
        known, own = self._modes.get(path, {}), self._owners.get(path)
        if version in known:
            return known[version], own
        others = (mode for other, mode in known.items() if other != FOLDER)
        if (mode := stat.S_IMODE(own.st_mode) if own else next(others, None)) is None:
            return None, own
        if (runs := version.startswith("100755")) != bool(mode & stat.S_IXUSR):
            mode = mode | (mode & 0o444) >> 2 if runs else mode & ~0o111
        return mode, own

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
            if folder in self.tree.empty_folders or not self._remove_folder(folder):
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

    def _make_folder(self, path: str) -> None:
        self._note(path, "nothing")
        os.mkdir(place := f"{self.tree.root}/{path}")
        if mode := self._modes.get(path, {}).get(FOLDER):
            os.chmod(place, mode | stat.S_IRWXU)

    def _make_empty_folders(self) -> None:
        """No patch can hold an empty folder, so those of the baseline are on every side."""
        root = self.tree.root
        for path in self.tree.empty_folders:
            above = look(root, path.rpartition("/")[0] or ".")
            if above and stat.S_ISDIR(above.st_mode) and look(root, path) is None:
                self._begin()
                self._make_folder(path)

    def _make_room(self, path: str) -> None:
        for folder in reversed(list(parents(path))):
            if (facts := look(self.tree.root, folder)) is None:
                self._make_folder(folder)
            elif not stat.S_ISDIR(facts.st_mode):
                raise InTheWay([folder])
        if look(self.tree.root, path):
            for folder in reversed(self.tree.empty_folders):
                if folder.startswith(f"{path}/") and look(self.tree.root, folder):
                    self._remove_folder(folder)
        if look(self.tree.root, path) and not self._remove_folder(path):
            raise InTheWay(f"{path}/{name}" for name in os.listdir(f"{self.tree.root}/{path}"))

    def _place(self, path: str, version: str) -> None:
        place, file = f"{self.tree.root}/{path}", self._file(version)
        if (path, version) not in self._journal.versions:
            self._journal.write("version", path, version)
        if self._placed[path][0] is None:
            self._make_room(path)
        mode, own = self._manner(path, version)
        if mode and self._is_for_rewriting(path, version) and self._rewrite(path, file, mode):
            self._journal.stamp(place, path, version, ahead=not self._waits)
            mark = _mark(os.lstat(place))
        else:
            _write(spare := journal.spare_for(place), file, mode, own)
            self._journal.stamp(spare, path, version, ahead=not self._waits)
            mark = _mark(os.lstat(spare))
            self._require_untouched(path)
            os.rename(spare, place)
        drop_bytecode(place)
        self._placed[path] = version, mark

    def _require_untouched(self, path: str) -> None:
        if _mark(look(self.tree.root, path)) != self._placed[path][1]:
            raise _edited(path)

    def _rewrite(self, path: str, file: File, mode: int) -> bool:
        """Write into the user's own inode, and say whether that could be done."""
        place, inode = f"{self.tree.root}/{path}", self._journal.originals[path][1] + INODE
        self._require_untouched(path)
        is_absent = self._placed[path][0] is None
        if not journal.is_regular(inode if is_absent else place):
            return False
        self._journal.write("writing", path, time.time())
        try:
            journal.rewrite(inode if is_absent else place, file.content, mode)
        except OSError as error:
            if error.errno != errno.ETXTBSY:  # a program that is running can only be replaced
                raise
            is_written = False
        else:
            is_written = True
            if is_absent:
                os.link(inode, place)
        self._journal.write("writing", None, 0)
        return is_written


def _write(place: str, file: File, mode: int | None, own: os.stat_result | None) -> None:
    if file.mode == "120000":
        os.symlink(file.content, place)
        return
    usual = 0o777 if file.mode == "100755" else 0o666
    descriptor = os.open(place, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode or usual)
    with open(descriptor, "wb") as out:
        if own:
            with suppress(PermissionError):
                os.fchown(descriptor, own.st_uid, own.st_gid)
        if mode:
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
