"""What differs between two snapshots, parted into the tests and the fix."""

import os
from collections.abc import Sequence
from functools import cached_property, partial

from ruleout.concerns.roles import Role, Roles
from ruleout.concerns.sorting import Content, Sorted, sort, text_of
from ruleout.running.definitions import Definition
from ruleout.worktree.snapshots import File, is_large
from ruleout.worktree.tree import Tree


class Change:
    """`tests` and `fix` are the user's globs, from the root or from the command's folder."""

    def __init__(
        self,
        tree: Tree,
        probe: Definition,
        old: str,
        new: str,
        tests: Sequence[str] = (),
        fix: Sequence[str] = (),
    ):
        self.tree, self.probe, self.old, self.new = tree, probe, old, new
        self._globs = [
            [*globs, *(os.path.normpath(os.path.join(probe.folder, glob)) for glob in globs)]
            for globs in (tests, fix)
        ]

    @cached_property
    def roles(self) -> Roles:
        tree, sides = self.tree, (self.old, self.new)
        paths = {path for side in sides for path in tree.store.versions(side)}
        return Roles(self.probe.command, self.probe.folder, paths, partial(_texts, tree, sides))

    @cached_property
    def files(self) -> list[Sorted]:
        """Every changed file that can be switched."""
        tree, sides = self.tree, (self.old, self.new)
        paths = {*tree.changed(*sides)} - {*tree.unswitchable(*sides)}
        contents = {path: (tree.read(self.old, path), tree.read(self.new, path)) for path in paths}
        return sort(self.roles, contents, *self._globs)

    @cached_property
    def switched(self) -> list[str]:
        """The files in which the fix has lines. One may hold changed tests as well."""
        return [one.path for one in self.files if one.has_answer or _is_a_mode(one)]

    @property
    def held(self) -> list[str]:
        """The files in which the tests have lines."""
        return [one.path for one in self.files if one.has_question]

    @property
    def manifests(self) -> list[str]:
        """The manifests and lock files that are new on every side."""
        stay = (one for one in self.files if one.role is Role.MANIFEST and not one.has_answer)
        return [one.path for one in stay if one.old != self.tree.read(self.old, one.path)]

    def at(self, *, new_source: bool, new_tests: bool) -> str:
        """The snapshot of one of the four sides. Files that cannot be switched are as in `new`."""
        files: dict[str, File | None] = {}
        for one in self.files:
            with_tests = ((one.old, one.held), (one.fixed, one.new))[new_source]
            is_new = new_tests if one.role.is_question and not one.has_answer else new_source
            files[one.path] = self._file(one.path, with_tests[new_tests], is_new)
        return self.tree.with_files(self.new, files)

    def _file(self, path: str, content: Content, is_new: bool) -> File | None:
        """The mode goes with the source, unless the file is all test."""
        old, new = (self.tree.file(side, path) for side in (self.old, self.new))
        like = (new or old) if is_new else (old or new)
        return None if content is None or like is None else File(like.mode, content)


def text_in(tree: Tree, snapshot: str, path: str) -> str:
    """Nothing for a file that is missing, or too large to have been kept."""
    is_kept = not is_large(tree.store.version(snapshot, path))
    return text_of(tree.read(snapshot, path)) if is_kept else ""


def _texts(tree: Tree, sides: Sequence[str], path: str) -> str:
    """A script that once ran the tests is theirs, whatever it has become."""
    versions = {tree.store.version(side, path): side for side in sides}
    return "\n".join(filter(None, (text_in(tree, side, path) for side in versions.values())))


def _is_a_mode(one: Sorted) -> bool:
    return one.old == one.new and one.role is Role.SOURCE
