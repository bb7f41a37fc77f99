"""The files before the change and with it."""

import os
from collections.abc import Sequence

from ruleout.concerns.code import CODE
from ruleout.concerns.sorting import _matches
from ruleout.running.change import Change
from ruleout.running.definitions import Definition
from ruleout.text import counted
from ruleout.worktree import lines, repository
from ruleout.worktree.errors import InTheWay
from ruleout.worktree.paths import parents
from ruleout.worktree.tree import Tree

_LEAVINGS = (".log", ".out", ".xml", ".orig", ".rej", ".swp", "~")


class Files:
    """The working files. `tests` and `fix` are the user's globs."""

    def __init__(self, tree: Tree, probe: Definition, tests: Sequence[str], fix: Sequence[str]):
        self._tree, self._probe, self._globs = tree, probe, (tests, fix)
        self.now = tree.snapshot()
        known = repository.working_paths(tree.root)
        untracked = [path for path in tree.store.versions(self.now) if not known.get(path)]
        self._added = self._written_for_it(untracked)

    def _written_for_it(self, untracked: list[str]) -> list[str]:
        """Local settings, logs and installed packages are no part of a change."""
        tree, folder = self._tree, self._probe.folder
        globs = [
            os.path.normpath(f"{up}/{g}") for s in self._globs for g in s for up in (".", folder)
        ]
        installed = {os.path.dirname(p) for p in untracked if p.endswith("/pyvenv.cfg")}
        roles = Change(tree, self._probe, self.now, self.now).roles

        def is_written(path: str) -> bool:
            is_hidden = any(part.startswith(".") for part in path.split("/"))
            if is_hidden or "node_modules/" in path or installed.intersection(parents(path)):
                return False
            if CODE.search(path):
                return True
            if path.endswith(_LEAVINGS):
                return False
            return roles.of(path).is_question or bool(roles.readers_of(path))

        return [path for path in untracked if _matches(path, globs) or is_written(path)]

    @property
    def has_edits(self) -> bool:
        """What a test run leaves behind must not hide the last commit."""
        if repository.commit_of(self._tree.root, "HEAD") is None:
            return True
        return self._tracked_at("HEAD") != self.now or any(map(CODE.search, self._added))

    def since(self, commit: str) -> Change:
        tree, then = self._tree, self._tracked_at(commit)
        old = tree.with_files(then, dict.fromkeys(p for p in self._added if p not in tree.local))
        return Change(tree, self._probe, old, self.now, *self._globs)

    def _tracked_at(self, commit: str) -> str:
        try:
            return self._tree.at_commit(commit, self.now)
        except InTheWay as error:  # git has stopped tracking these, and they are the user's
            self._added = [path for path in self._added if path not in error.paths]
            return self._tree.at_commit(commit, self.now, keep=error.paths)


def size_of(change: Change) -> str:
    added = removed = 0
    for one in change.files:
        old, new = (change.tree.read(side, one.path) or b"" for side in (change.old, change.new))
        for edit in lines.edits(lines.split(old), lines.split(new)):
            added, removed = added + len(edit.lines), removed + edit.end - edit.start
    return f"{counted(len(change.files), 'file')}, +{added:,} -{removed:,} lines"
