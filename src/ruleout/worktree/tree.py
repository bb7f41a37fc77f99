"""A worktree's files as snapshots, and new snapshots made from old. No working file is written."""

import os
import stat
import time
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from functools import cached_property

from ruleout import limits
from ruleout.errors import BadInput, NotFound
from ruleout.text import listed
from ruleout.worktree import folders, locks, repository, scratch_repository
from ruleout.worktree.disk import SPARE, look, read_file
from ruleout.worktree.errors import DoesNotApply, InTheWay
from ruleout.worktree.patches import Patch
from ruleout.worktree.paths import checked, parents, within
from ruleout.worktree.snapshots import EMPTY, LARGE, Changes, File, Snapshots, differences, is_large

_OWN_NAMES = frozenset({".ruleout", ".praescientia", "__pycache__", SPARE})
_SETTLED_NS = 2 * 10**9  # a file changed more lately could change again within one clock tick


class Tree:
    """The worktree at `root`, with a private `folder` of its own for what is stored.

    Every path is from the root. `excluded` names more files or folders that no snapshot holds; a
    database's `-wal`, `-shm` and `-journal` files go with it.
    """

    def __init__(
        self,
        root: str | os.PathLike[str],
        folder: str | os.PathLike[str],
        excluded: Iterable[str | os.PathLike[str]] = (),
    ):
        self.root = os.path.realpath(root)
        self.folder = os.path.realpath(folder)
        self.is_switching = False
        self.empty_folders: list[str] = []  # those that every side is to have
        places = (os.path.join(self.root, place) for place in (self.folder, *excluded))
        names = [
            "investigations",
            *(os.path.relpath(os.path.realpath(p), self.root) for p in places),
        ]
        endings = ("/", "-wal/", "-shm/", "-journal/")
        self._excluded = tuple(name + ending for name in names for ending in endings)

    @cached_property
    def store(self) -> Snapshots:
        return Snapshots(self.folder)

    def covers(self, path: str) -> bool:
        """False for ruleout's own files and for Python's bytecode, which are never switched."""
        return not f"{path}/".startswith(self._excluded) and _OWN_NAMES.isdisjoint(path.split("/"))

    @cached_property
    def local(self) -> set[str]:
        """The files marked skip-worktree or assume-unchanged: local settings, never switched."""
        rows = repository.listed_files(self.root, "-v", "--recurse-submodules")
        return {row[2:] for row in rows if row[0] == "S" or row[0].islower()}

    def snapshot(self) -> str:
        """Keep the working files as they are now. Only files whose `stat` changed are read."""
        if not self.is_switching:
            locks.require_own_files(self.root, self.folder)
            vars(self).pop("local", None)
        settled = time.time_ns() - _SETTLED_NS
        found = self._look()
        with self.store.writing():
            recalled: tuple[str, dict[str, int]] = self.store.recall("last") or (EMPTY, {})
            last, marks = recalled
            before = self.store.versions(last)
            versions, new_marks = {}, {}
            for path, facts in found.items():
                mark = hash((facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns))
                if facts.st_size > limits.SWITCHED_FILE_BYTES:
                    versions[path] = f"{LARGE} {facts.st_size} {facts.st_mtime_ns}"
                elif marks.get(path) == mark:
                    versions[path] = before[path]
                else:
                    try:
                        versions[path] = self.store.add(File(*read_file(f"{self.root}/{path}")))
                    except FileNotFoundError:
                        continue
                    except PermissionError:
                        versions[path] = f"{LARGE} {facts.st_size} {facts.st_mtime_ns}"
                if facts.st_ctime_ns < settled:
                    new_marks[path] = mark
            name = self.store.derive(last, differences(before, versions))
            if (name, new_marks) != (last, marks):
                self.store.remember("last", (name, new_marks))
            if not self.is_switching:
                modes = {path: (version, found[path].st_mode) for path, version in versions.items()}
                self._note_the_rest(name, modes, before)
        return name

    def _note_the_rest(
        self, snapshot: str, modes: dict[str, tuple[str, int]], before: Mapping[str, str]
    ) -> None:
        direct = {path.rpartition("/")[0] for path in modes}
        full = {"", *direct, *(up for folder in direct for up in parents(folder))}
        empty = folders.empty_folders(self.root, full, self.covers)
        for path in [*full - {""}, *empty]:
            with suppress(OSError):
                modes[path] = folders.FOLDER, os.lstat(f"{self.root}/{path}").st_mode
        folders.note_modes(self.store, modes, before)
        if empty != (self.store.recall(f"folders {snapshot}") or []):
            self.store.remember(f"folders {snapshot}", empty)

    def start_from(self, baseline: str) -> None:
        """Every side is to be made from this snapshot, which is therefore still wanted."""
        self.store.keep(baseline)
        self.empty_folders = self.store.recall(f"folders {baseline}") or []

    def _look(self) -> dict[str, os.stat_result]:
        found = {}
        untracked: Counter[str] = Counter()
        real = {"": True}  # git still lists the files of a folder that has become a symlink
        for path, tracked in repository.working_paths(self.root).items():
            folder = path.rpartition("/")[0]
            if folder not in real:
                real[folder] = os.path.realpath(f"{self.root}/{folder}") == f"{self.root}/{folder}"
            if not (real[folder] and self.covers(path)):
                continue
            try:
                facts = os.lstat(f"{self.root}/{path}")
            except (FileNotFoundError, NotADirectoryError, PermissionError):
                continue
            if stat.S_ISREG(facts.st_mode) or stat.S_ISLNK(facts.st_mode):
                found[path] = facts
                if not tracked and facts.st_size <= limits.SWITCHED_FILE_BYTES:
                    untracked[path.partition("/")[0]] += facts.st_size
        if untracked.total() > limits.UNTRACKED_BYTES:
            raise BadInput(
                f"the untracked files are over the limit of {limits.UNTRACKED_BYTES:,} bytes, "
                f"mostly in {untracked.most_common(1)[0][0]}. Name that in .gitignore."
            )
        return found

    def is_ignored(self, path: str) -> bool:
        """Whether a file is there that no snapshot would hold."""
        return self._is_on_disk(path) and path not in repository.working_paths(self.root)

    def has(self, snapshot: str) -> bool:
        return self.store.has(snapshot)

    def changed(self, a: str, b: str) -> list[str]:
        return sorted(self.store.changes(a, b))

    def unswitchable(self, a: str, b: str) -> list[str]:
        """The changed files that stay as they are: local, too large to copy, or unreadable."""
        changed = self.changed(a, b)
        return [
            p for p in changed if p in self.local or self._is_large(a, p) or self._is_large(b, p)
        ]

    def file(self, snapshot: str, path: str) -> File | None:
        version = self.store.version(snapshot, path)
        if is_large(version):
            raise _too_large(path)
        return None if version is None else self.store.file(version)

    def read(self, snapshot: str, path: str) -> bytes | None:
        """None if the snapshot has no such file. Of a symlink, its target."""
        file = self.file(snapshot, path)
        return None if file is None else file.content

    def mixed(self, a: str, b: str, paths: Iterable[str]) -> str:
        """`a`, with these files and folders as they are in `b`."""
        places = {os.path.normpath(path) for path in paths}
        changes = self.store.changes(a, b).items()
        return self._derive(a, {p: v for p, v in changes if places & {".", p, *parents(p)}})

    def with_file(self, snapshot: str, path: str, content: bytes | None) -> str:
        """The snapshot with this content at `path`, or for None without that file."""
        mode = "100644" if (old := self.file(snapshot, path)) is None else old.mode
        return self.with_files(snapshot, {path: None if content is None else File(mode, content)})

    def with_files(self, snapshot: str, files: Mapping[str, File | None]) -> str:
        if own := [path for path in files if not self.covers(checked(path))]:
            raise BadInput(f"ruleout never switches its own files: {listed(own)}. Leave them out.")
        with self.store.writing():
            changes = {path: file and self.store.add(file) for path, file in files.items()}
        for path, version in changes.items():
            if version != self.store.version(snapshot, path) and path in self.local:
                raise DoesNotApply(
                    f"{path} is marked skip-worktree or assume-unchanged, so it is never switched."
                    " Take the mark off with `git update-index`."
                )
        return self._derive(snapshot, changes)

    def diff(self, a: str, b: str) -> Patch:
        paths = sorted({*self.changed(a, b)} - {*self.unswitchable(a, b)})
        if not paths:
            return Patch()
        return Patch.parse(scratch_repository.diff(self._files(a, paths), self._files(b, paths)))

    def apply(self, snapshot: str, patch: Patch, reverse: bool = False) -> str:
        """Lines may have moved, or have other line endings. Else this raises `DoesNotApply`."""
        if not patch:
            return snapshot
        before = self._files(snapshot, patch.paths)
        try:
            after = scratch_repository.apply(before, _encoded(patch), reverse)
        except DoesNotApply:
            ends = {p: "\r\n" if b"\r\n" in file.content else "\n" for p, file in before.items()}
            after = scratch_repository.apply(before, _encoded(patch.with_line_ends(ends)), reverse)
        return self.with_files(snapshot, {**dict.fromkeys(before), **after})

    def at_commit(
        self, rev: str, onto: str, keep: Iterable[str] = (), placed: Container[str] = ()
    ) -> str:
        """The tracked files as a checkout of `rev` has them; others, and `keep`, as in `onto`.

        Raises `InTheWay` if that would replace an untracked file. Those that a switch has
        `placed` are not the user's.
        """
        kept = list(keep)
        wanted = repository.committed(self.root, self._commit(rev))
        head = repository.committed(self.root, repository.commit_of(self.root, "HEAD"))
        tracked = {p for p, known in repository.working_paths(self.root).items() if known} | {*head}
        here = self.store.versions(onto)

        def stays(path: str) -> bool:
            if path in self.local or not self.covers(path) or within(path, kept):
                return True
            is_alike = (
                path in head and path in wanted and head[path].version == wanted[path].version
            )
            return is_alike and is_large(here.get(path))

        differing = {p: e for p, e in wanted.items() if e.version != here.get(p) and not stays(p)}
        changes: dict[str, str | None] = {**self._check_out(differing)}
        changes |= {p: None for p in here if p in tracked and p not in wanted and not stays(p)}
        changes = {path: version for path, version in changes.items() if version != here.get(path)}
        if large := [path for path in changes if is_large(here.get(path))]:
            raise _too_large(large[0])
        strangers = {p for p in changes if p not in tracked and (p in here or self._is_on_disk(p))}
        strangers = {p for p in strangers if p in here or p not in placed}
        if strangers := strangers | self._clashes(onto, changes):
            raise InTheWay(strangers)
        return self._derive(onto, changes)

    def revert(self, snapshot: str, commit: str) -> str:
        """The snapshot with a commit taken out. A merge is compared with its first parent."""
        name = self._commit(commit)
        made = repository.committed(self.root, name)
        was = repository.committed(self.root, repository.commit_of(self.root, f"{name}^"))
        if not was and repository.has_parent(self.root, name):
            raise BadInput(f"the parent of {commit} is not here. Run `git fetch --unshallow`.")
        a, b = ({p: entry.version for p, entry in side.items()} for side in (made, was))
        paths = [path for path in differences(a, b) if self.covers(path)]
        after, before = (self._check_out({p: s[p] for p in paths if p in s}) for s in (made, was))
        files = {}
        for path in paths:
            now = self.file(snapshot, path)
            base, old = (self.store.file(s[path]) if path in s else None for s in (after, before))
            if now in (base, old):
                files[path] = old
            elif now and base and old and (merged := scratch_repository.merge(now, base, old)):
                files[path] = merged
            else:
                raise DoesNotApply(
                    f"{commit} does not come out cleanly: {path} has changed there since. "
                    "Take it out by hand, and try those edits."
                )
        return self.with_files(snapshot, files)

    def _commit(self, rev: str) -> str:
        if name := repository.commit_of(self.root, rev):
            return name
        raise NotFound(f"git knows no commit {rev!r}. See `git log --oneline`.")

    def _check_out(self, wanted: Mapping[str, repository.Committed]) -> dict[str, str]:
        versions = {}
        with self.store.writing():
            for path, file in repository.checked_out(self.root, wanted):
                if len(file.content) > limits.SWITCHED_FILE_BYTES:
                    raise _too_large(path)
                versions[path] = self.store.add(file)
        return versions

    def _derive(self, snapshot: str, changes: Changes) -> str:
        if clashes := self._clashes(snapshot, changes):
            raise DoesNotApply(
                f"a file and a folder would have one name: {listed(sorted(clashes))}. "
                "Take in the change that removes the other."
            )
        with self.store.writing():
            return self.store.derive(snapshot, changes)

    def _clashes(self, snapshot: str, changes: Changes) -> set[str]:
        """The files that stand where a new file needs a folder, or lie in a folder of its name."""
        new = {p for p, v in changes.items() if v and not self.store.version(snapshot, p)}
        if not new:
            return set()
        paths = {p for p, v in {**self.store.versions(snapshot), **changes}.items() if v}
        below = tuple(f"{path}/" for path in new)
        above = {parent for path in new for parent in parents(path)}
        return (paths & above) | {path for path in paths if path.startswith(below)}

    def _files(self, snapshot: str, paths: Iterable[str]) -> dict[str, File]:
        return {path: file for path in paths if (file := self.file(snapshot, path))}

    def _is_large(self, snapshot: str, path: str) -> bool:
        return is_large(self.store.version(snapshot, path))

    def _is_on_disk(self, path: str) -> bool:
        facts = look(self.root, path)
        return facts is not None and not stat.S_ISDIR(facts.st_mode)


def _encoded(patch: Patch) -> bytes:
    return patch.text.encode(errors="surrogateescape")


def _too_large(path: str) -> BadInput:
    return BadInput(
        f"{path} cannot be switched: it is unreadable, or over the limit of "
        f"{limits.SWITCHED_FILE_BYTES:,} bytes. Change it with --do and --undo."
    )
