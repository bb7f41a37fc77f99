"""Write one side's files over the user's, once the journal can bring each of those back."""

import errno
import os
import stat
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache

from ruleout.worktree import disk
from ruleout.worktree.disk import drop_bytecode, is_empty, look, read_file, version_of
from ruleout.worktree.errors import EditedMeanwhile, InTheWay
from ruleout.worktree.folders import FOLDER, Modes
from ruleout.worktree.journal import INODE, Journal
from ruleout.worktree.paths import parents
from ruleout.worktree.snapshots import File
from ruleout.worktree.tree import Tree

Plan = dict[str, str | None]  # the version of each path that differs from the user's; None deletes
_Mark = tuple[int, int, int, int] | None


class Writer:
    """It writes only paths that it holds. A `Switch` sees to the locks and to restoring."""

    def __init__(self, tree: Tree, journal: Journal, waits: bool):
        self.tree, self._journal, self._waits = tree, journal, waits
        self.began: Plan = {}  # the version that each held path first had
        self._placed: dict[str, tuple[str | None, _Mark]] = {}
        self._unseen: set[str] = set()  # held, and not yet dated anew
        self._owners: dict[str, os.stat_result] = {}
        self._inodes: Counter[tuple[int, int]] = Counter()  # how many held paths share each
        self._file = lru_cache(64)(lambda version: tree.store.file(version))

    def hold(self, paths: list[str], origin: str, started: int) -> None:
        """`origin` is the snapshot of the user's files, which was taken at `started`."""
        for path in paths:
            facts, version = look(self.tree.root, path), self._version_at(path)
            expected = self.tree.store.version(origin, path)
            was_ignored = not expected and facts and facts.st_ctime_ns < started
            if version != expected and not was_ignored:
                raise _edited(path)
            if facts and version:
                self._journal.write("version", path, version)
                self._journal.claim(path, facts.st_size, int(facts.st_mtime), version)
                held = self._note(path, "file")
                try:
                    os.link(f"{self.tree.root}/{path}", held, follow_symlinks=False)
                except OSError:  # another file system, or one without hard links
                    disk.copy(f"{self.tree.root}/{path}", held)
                if stat.S_ISREG(facts.st_mode):
                    self._owners[path] = facts
                    self._inodes[facts.st_dev, facts.st_ino] += 1
            else:
                self._note(path, "folder" if facts else "nothing")
            self.began[path] = version
            self._placed[path] = version, _mark(facts)
        self._unseen.update(paths)

    def hold_again(self, origin: str) -> None:
        """Make anew the held files that were deleted along with the journal."""
        for path in self.began:
            if version := self.tree.store.version(origin, path):
                held = self._journal.originals[path][1]
                if not os.path.lexists(held):
                    _write(held, self._file(version), *self._manner(path, version))

    def write(self, plan: Plan) -> bool:
        """Whether any file had to change."""
        wanted = {path: plan.get(path, began) for path, began in self.began.items()}
        steps = [path for path, version in wanted.items() if version != self._placed[path][0]]
        # A cache may have missed the user's own edit, so that is put there anew as well.
        placed = {path: v for path in [*steps, *self._unseen] if (v := wanted[path])}
        self._copy_aside(placed)
        if self._waits and (steps or placed):
            disk.await_next_second()
        for path in steps:
            if path not in placed:
                self._remove(path)
        for path, version in placed.items():
            self._place(path, version)
        self._unseen.clear()
        return bool(steps)

    def check(self) -> None:
        for path, (version, mark) in self._placed.items():
            if (found := _mark(look(self.tree.root, path))) != mark:
                if self._version_at(path) != version:
                    raise _edited(path)
                self._placed[path] = version, found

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
                disk.copy(held, held)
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
            disk.move(place, held)
        else:
            os.rmdir(place)
        return True

    def make_folder(self, path: str) -> None:
        self._note(path, "nothing")
        os.mkdir(place := f"{self.tree.root}/{path}")
        if mode := self._modes.get(path, {}).get(FOLDER):
            os.chmod(place, mode | stat.S_IRWXU)

    def missing_folders(self) -> Iterator[str]:
        """No patch can hold an empty folder, so those of the baseline are on every side."""
        root = self.tree.root
        for path in self.tree.empty_folders:
            above = look(root, path.rpartition("/")[0] or ".")
            if above and stat.S_ISDIR(above.st_mode) and look(root, path) is None:
                yield path

    def _make_room(self, path: str) -> None:
        for folder in reversed(list(parents(path))):
            if (facts := look(self.tree.root, folder)) is None:
                self.make_folder(folder)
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
            _write(spare := disk.spare_for(place), file, mode, own)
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
        if not disk.is_regular(inode if is_absent else place):
            return False
        self._journal.write("writing", path, time.time())
        try:
            disk.rewrite(inode if is_absent else place, file.content, mode)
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
