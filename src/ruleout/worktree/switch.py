"""Put the working files into one snapshot's state after another, and restore them at the end."""

import json
import os
import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, lru_cache
from types import TracebackType

from ruleout import limits
from ruleout.errors import Conflict, RuleoutError, Unavailable
from ruleout.shell import orphans
from ruleout.worktree import dates, locks
from ruleout.worktree.errors import EditedMeanwhile, disk_errors
from ruleout.worktree.git import git_folder, head_commit
from ruleout.worktree.journal import Journal, Report, watcher_command
from ruleout.worktree.paths import parents, within
from ruleout.worktree.tree import Tree
from ruleout.worktree.writer import Plan, Writer


class Switch:
    """One switch's hold on a worktree. Leaving the `with` block restores, as does being killed.

    `products` are files or folders that the probe writes. They are never switched: with a new
    mtime, the other side's build would pass for up to date. With `waits`, each switch waits for
    the next second, and dates no file ahead of the clock.
    """

    def __init__(self, tree: Tree, products: Iterable[str] = (), *, waits: bool = False):
        self.tree = tree
        self._waits = waits
        self._repositories = {""}  # the worktree, and the submodules in which files are held
        self.recovered: str | None = None  # what `recover` had to say on entering
        self._products = list(products)
        self._journal = Journal(tree.root, tree.folder)
        self._writer = Writer(tree, self._journal, waits)
        self._watcher: subprocess.Popen[bytes] | None = None
        self._plan = lru_cache(16)(self._differences)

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
                self._hold(self._plan(snapshot))

    def to(self, snapshot: str) -> bool:
        """Make the files those of `snapshot`, and say whether that changed any."""
        plan = self._plan(snapshot)
        with disk_errors("switch the files"):
            self.check()
            self._hold(plan)
            has_changed = self._writer.write(plan)
            for path in self._writer.missing_folders():
                self._begin()
                self._writer.make_folder(path)
        return has_changed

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
        self._writer.check()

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

    def _differences(self, snapshot: str) -> Plan:
        left = [*self._products, *self.tree.unswitchable(self.origin, snapshot)]
        changes = self.tree.store.changes(self.origin, snapshot).items()
        return {p: v for p, v in changes if self.tree.covers(p) and not within(p, left)}

    def _begin(self) -> None:
        if self._watcher:
            return
        os.makedirs(f"{self.tree.folder}/campaign", exist_ok=True)
        self._journal.write("key", locks.key(self.tree.folder))
        self._watcher = subprocess.Popen(
            watcher_command(self.tree.root, self.tree.folder),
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
        root, paths = self.tree.root, self._writer.began
        if paths and not (builds or dates.built_this_second(root, paths, self._started / 1e9)):
            with suppress(OSError):
                self._journal.write("unbuilt")
        if self._journal.rewrite_if_deleted():  # as by `git clean -x` in a set-up command
            self._writer.hold_again(self.origin)
        self._journal.close()
        self.running(None)
        try:
            return Report(*json.loads(self._watcher.communicate()[0]))
        except ValueError:  # the watcher was killed
            return Journal(self.tree.root, self.tree.folder).load().restore()

    def _hold(self, plan: Plan) -> None:
        """Keep the user's own files safe, before any of these paths is first written."""
        if not (paths := sorted(plan.keys() - self._writer.began.keys())):
            return
        self._begin()
        self._writer.hold(paths, self.origin, self._started)
        folders = {folder for path in paths for folder in parents(path)}
        self._repositories.update(f for f in folders if git_folder(f"{self.tree.root}/{f}"))
        self._lock_git()
        self._journal.sync()
