"""What git's view of a worktree leaves out: exact permissions, and folders that hold no file.

A snapshot is named by its content alone, so that a clone can make it again. These are kept beside
the snapshots.
"""

import os
import stat
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress

from ruleout.worktree.snapshots import Snapshots

FOLDER = "folder"  # in place of a version
_USUAL = {"100644": 0o644, "100755": 0o755, FOLDER: 0o755}

Modes = dict[str, dict[str, int]]  # of each path that ever had an unusual one, by version


def note_modes(
    store: Snapshots, now: Mapping[str, tuple[str, int]], before: Mapping[str, str]
) -> None:
    """`now` has each path's version and mode, and `before` its version in the last snapshot."""
    known: Modes = store.recall("modes") or {}
    is_news = False
    for path, (version, mode) in now.items():
        usual, mode = _USUAL.get(version[:6]), stat.S_IMODE(mode)
        if usual is None or (mode == usual and path not in known):
            continue
        if path not in known and (was := before.get(path, ""))[:6] in _USUAL:
            known[path] = {was: _USUAL[was[:6]]}
        is_news |= known.setdefault(path, {}).get(version) != mode
        known[path][version] = mode
    if is_news:
        store.remember("modes", known)


def empty_folders(root: str, full: Collection[str], covers: Callable[[str], bool]) -> list[str]:
    """The folders with no file anywhere in them. `full` are those known to hold some."""
    found = []
    for folder in full:
        with suppress(OSError), os.scandir(f"{root}/{folder}") as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False) and entry.name != ".git":
                    path = f"{folder}/{entry.name}".removeprefix("/")
                    found += _hollow(root, path) if path not in full and covers(path) else []
    return sorted(found)


def _hollow(root: str, path: str) -> list[str]:
    """The folder and those inside it, unless there is a file among them."""
    found = [path]
    with suppress(OSError), os.scandir(f"{root}/{path}") as entries:
        for entry in entries:
            inner = entry.is_dir(follow_symlinks=False) and _hollow(root, f"{path}/{entry.name}")
            if not inner:
                return []
            found += inner
        return found
    return []
