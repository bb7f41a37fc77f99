"""Files whose lines git would not publish here, named by git's hashes of their two versions.

A filter may encrypt a file or strip it, and a submodule may have fewer readers than its parent.
"""

import os
import re
from collections.abc import Iterable, Mapping, Sequence

from ruleout.errors import BadInput
from ruleout.worktree import repository
from ruleout.worktree.patches import Patch
from ruleout.worktree.paths import checked, parents
from ruleout.worktree.snapshots import EMPTY, File
from ruleout.worktree.tree import Tree

# Each path, with its mode and hash before and after. A side that lacks the file has "".
Versions = Mapping[str, Sequence[str]]


def among(root: str, paths: Iterable[str]) -> set[str]:
    paths = set(paths)
    nested = {path for path in paths if _home(root, path)[0] != root}
    return nested | repository.with_a_filter(root, paths - nested)


def named(tree: Tree, before: str, patch: Patch) -> dict[str, list[str]]:
    sides = (before, tree.apply(before, patch))

    def version(path: str, file: File | None) -> str:
        return repository.version_in_git(*_home(tree.root, path), file) if file else ""

    return {path: [version(path, tree.file(side, path)) for side in sides] for path in patch.paths}


def checked_versions(versions: Versions) -> Versions:
    """They may be a stranger's, and will be given to git."""
    for path, (old, new) in versions.items():
        checked(path)
        if not all(
            re.fullmatch(r"((100644|100755|120000) [0-9a-f]{40,64})?", v) for v in (old, new)
        ):
            raise BadInput(f"a version of {path!r} is no hash.")
    return versions


def patch_between(tree: Tree, versions: Versions) -> Patch:
    """The change, with its lines as a checkout here would write them."""

    def side(at: int) -> str:
        files = {path: _file(tree.root, path, pair[at]) for path, pair in versions.items()}
        return tree.with_files(EMPTY, files)

    return tree.diff(side(0), side(1))


def _file(root: str, path: str, version: str) -> File | None:
    if not version:
        return None
    home, name = _home(root, path)
    if (file := repository.file_in_git(home, name, version)) is None:
        raise BadInput(
            f"git lacks the version {version[7:19]} of {path}. If it was committed, fetch the"
            " history of the repository that holds it: git fetch --unshallow"
        )
    return file


def _home(root: str, path: str) -> tuple[str, str]:
    """The innermost repository that holds the path, and the path from there."""
    top = next((up for up in parents(path) if os.path.lexists(f"{root}/{up}/.git")), "")
    return (f"{root}/{top}", path[len(top) + 1 :]) if top else (root, path)
