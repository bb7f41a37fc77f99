"""Where a git worktree lies and what it has checked out, read from git's files.

Every command asks, and starting `git` would cost more than the rest of most commands.
"""

import os
from collections.abc import Iterator
from contextlib import suppress

from ruleout.quick_typing import NamedTuple

# With `--separate-git-dir`, git records nowhere which worktree is the main one. This file does.
_MAIN = "ruleout-main"


class Worktree(NamedTuple):
    root: str
    main: str  # the root of the main worktree, where the shared store lives
    name: str  # "" for the main worktree, else git's id for the linked one


def find_worktree(folder: str, *, climb: bool = True) -> Worktree:
    """The worktree that holds `folder`. Outside git, the nearest folder with a store.

    With `climb`, a submodule that has no store counts as part of a superproject that has one.
    """
    folder = os.path.abspath(folder)
    for root in _upward(folder):
        if os.path.exists(f"{root}/.ruleout/standalone"):  # a project inside another's checkout
            return Worktree(root, root, "")
        private = git_folder(root)
        if private is None:
            continue
        common = _common_folder(private)
        if common != private:
            return Worktree(root, _main_root(common), os.path.basename(private))
        if _has_state(root):
            return Worktree(root, root, "")
        if _has_state(early := _folder_of(common)):  # a linked worktree had the first case
            return Worktree(root, early, "")
        return (_superproject(root) if climb else None) or Worktree(root, root, "")
    root = next(filter(_has_state, _upward(folder)), folder)
    return Worktree(root, root, "")


def mark_main(worktree: Worktree) -> None:
    """Lead linked worktrees to this one's store, where git cannot. A sandbox may forbid it."""
    root = worktree.root
    if root != worktree.main or not os.path.isfile(f"{root}/.git"):
        return
    common = git_folder(root)
    if common and _has_state(root) and _named_main(common) != os.path.realpath(root):
        with suppress(OSError), open(f"{common}/{_MAIN}", "wb") as file:
            file.write(os.fsencode(os.path.realpath(root)) + b"\n")


def head_commit(root: str) -> str | None:
    """The commit checked out at `root`. None outside git, and before the first commit."""
    private = git_folder(root)
    if private is None:
        return None
    common = _common_folder(private)
    head = _first_line(f"{private}/HEAD")
    if head.startswith("ref:"):
        ref = head[4:].strip()
        head = _first_line(f"{common}/{ref}") or _packed(common, ref)
    if len(head) in (40, 64) and not head.strip("0123456789abcdef"):
        return head
    if head or os.path.isdir(f"{common}/reftable"):
        return _ask_git(root)
    return None


def is_committed(file: str) -> bool:
    """Whether the commit that is checked out holds this file. It starts `git`."""
    folder, name = os.path.split(os.path.realpath(file))
    return _ask_git(folder, f"HEAD:./{name}") is not None


def _upward(folder: str) -> Iterator[str]:
    while True:
        yield folder
        parent = os.path.dirname(folder)
        if parent == folder:
            return
        folder = parent


def git_folder(root: str) -> str | None:
    """`.git`, or the folder that it names in a linked worktree or a submodule."""
    found = os.path.join(root, ".git")
    if os.path.isfile(found):
        line = _first_line(found)
        if not line.startswith("gitdir:"):
            return None
        found = os.path.normpath(os.path.join(os.path.realpath(root), line[7:].strip()))
    return found if os.path.exists(f"{found}/HEAD") else None


def _common_folder(private: str) -> str:
    named = _first_line(f"{private}/commondir")
    return os.path.normpath(os.path.join(private, named)) if named else private


def _has_state(folder: str) -> bool:
    return os.path.isdir(f"{folder}/.ruleout")


def _main_root(common: str) -> str:
    fallback = _folder_of(common)
    return fallback if _has_state(fallback) else _named_main(common) or fallback


def _folder_of(common: str) -> str:
    """Where the store lies if no main worktree is known, as in a bare repository."""
    return os.path.dirname(common) if os.path.basename(common) == ".git" else common


def _named_main(common: str) -> str | None:
    for named in _values(f"{common}/config", "worktree"):  # as a submodule's git folder does
        return os.path.normpath(os.path.join(common, named))
    marked = _first_line(f"{common}/{_MAIN}")
    found = marked and git_folder(marked)  # it may have been moved since
    return marked if found and os.path.samefile(found, common) else None


def _superproject(root: str) -> Worktree | None:
    """The worktree of which `root` is a submodule, if a case was ever opened there."""
    outer = next((up for up in _upward(root) if up != root and git_folder(up)), None)
    if outer and os.path.relpath(root, outer) in _values(f"{outer}/.gitmodules", "path"):
        found = find_worktree(outer)
        return found if _has_state(found.main) else None
    return None


def _values(config: str, key: str) -> Iterator[str]:
    for line in _lines(config):
        name, _, value = line.partition("=")
        if name.strip() == key:
            yield value.strip().strip('"')


def _packed(common: str, ref: str) -> str:
    lines = _lines(f"{common}/packed-refs")
    return next((line.split()[0] for line in lines if line.endswith(f" {ref}")), "")


def _ask_git(root: str, name: str = "HEAD") -> str | None:
    import subprocess

    try:
        done = subprocess.run(
            ["git", "rev-parse", "--quiet", "--verify", name],
            cwd=root,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=10,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout.decode(errors="replace").strip() or None


def _lines(path: str) -> Iterator[str]:
    try:
        with open(path, "rb") as file:
            for line in file:
                yield os.fsdecode(line.rstrip(b"\r\n"))
    except OSError:
        return


def _first_line(path: str) -> str:
    return next(_lines(path), "")
