"""Where a git worktree lies and what it has checked out, read from git's files.

Every command asks, and starting `git` would cost more than the rest of most commands.
"""

import os
from collections.abc import Iterator
from typing import NamedTuple


class Worktree(NamedTuple):
    root: str
    main: str  # the root of the main worktree, where the shared store lives
    name: str  # "" for the main worktree, else git's id for the linked one


def find_worktree(folder: str) -> Worktree:
    """The worktree that holds `folder`. Outside git, the nearest folder with a store."""
    folder = os.path.abspath(folder)
    for root in _upward(folder):
        if os.path.exists(f"{root}/.ruleout/standalone"):  # a project inside another's checkout
            return Worktree(root, root, "")
        private = _git_folder(root)
        if private is None:
            continue
        common = _common_folder(private)
        if common == private:
            return Worktree(root, root, "")
        return Worktree(root, _main_root(common), os.path.basename(private))
    root = next((up for up in _upward(folder) if os.path.isdir(f"{up}/.ruleout")), folder)
    return Worktree(root, root, "")


def head_commit(root: str) -> str | None:
    """The commit checked out at `root`. None outside git, and before the first commit."""
    private = _git_folder(root)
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


def _upward(folder: str) -> Iterator[str]:
    while True:
        yield folder
        parent = os.path.dirname(folder)
        if parent == folder:
            return
        folder = parent


def _git_folder(root: str) -> str | None:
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


def _main_root(common: str) -> str:
    if os.path.basename(common) == ".git":
        return os.path.dirname(common)
    for line in _lines(f"{common}/config"):  # a submodule's git folder names its worktree
        key, _, value = line.partition("=")
        if key.strip() == "worktree":
            return os.path.normpath(os.path.join(common, value.strip().strip('"')))
    return common  # a bare repository has no main worktree


def _packed(common: str, ref: str) -> str:
    lines = _lines(f"{common}/packed-refs")
    return next((line.split()[0] for line in lines if line.endswith(f" {ref}")), "")


def _ask_git(root: str) -> str | None:
    import subprocess

    try:
        done = subprocess.run(
            ["git", "rev-parse", "--quiet", "--verify", "HEAD"],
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
