"""Files that are here and not in git: the usual reason why a run differs from CI's."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ruleout import limits
from ruleout.errors import BadInput, Unavailable
from ruleout.worktree.git import git_folder

_OWN_FOLDERS = (".ruleout", ".praescientia")
_SOURCE_ENDINGS = (
    "bash c cc cfg cjs clj conf cpp cs css cts cxx dart env erl ex exs go gradle graphql groovy h "
    "hpp hs html ini java js json jsx kt kts lua m mjs mk ml mts php pl properties proto pth py "
    "pyi pyx r rb rs scala scss sh sql svelte swift tf toml ts tsx vue xml yaml yml zig"
)
_SOURCE_NAMES = ("Makefile", "Dockerfile", "Gemfile", "Rakefile", "go.work", ".env", ".npmrc")
_GENERATED_FOLDERS = (
    "node_modules .venv venv site-packages __pycache__ .tox .nox .mypy_cache .pytest_cache "
    ".ruff_cache .hypothesis .gradle .next .cache .idea .vscode target dist build coverage htmlcov"
)


class Strays(NamedTuple):
    """Paths from the worktree's root. A folder that is wholly ignored is one entry, `name/`."""

    untracked: list[str]
    ignored: list[str]


def stray_files(root: str, paths: Sequence[str] = (), source_only: bool = False) -> Strays:
    """With `source_only`, just code and configuration, outside dependency and build folders."""
    found = _strays(root, paths, source_only)
    return Strays(*(sorted(path for path in kind if not _is_own(path)) for kind in found))


def _strays(root: str, paths: Sequence[str], source_only: bool) -> Strays:
    untracked = _others(root, paths)
    ignored = _others(root, paths, "--ignored", "--directory")
    # git also names a folder that is not ignored itself, but holds only ignored files.
    parents = {os.path.dirname(path.rstrip("/")) + "/" for path in ignored}
    ignored = [path for path in ignored if path not in parents]
    if source_only:
        if any(p.endswith("/") and not (_is_generated(p) or _is_own(p)) for p in ignored):
            ignored = _others(root, paths, "--ignored")
        untracked, ignored = ([p for p in found if _is_source(p)] for found in (untracked, ignored))
    for name, inside in _submodules(root, paths):
        if git_folder(folder := os.path.join(root, name)):
            inner = _strays(folder, inside, source_only)
            untracked += (f"{_shown(name)}/{path}" for path in inner.untracked)
            ignored += (f"{_shown(name)}/{path}" for path in inner.ignored)
        elif os.path.isdir(folder) and os.listdir(folder):  # not checked out, yet not empty
            untracked.append(f"{_shown(name)}/")
    return Strays(untracked, ignored)


def _submodules(root: str, paths: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """Each one that the paths reach, with where to look in it. Git lists nothing inside one."""
    wanted = [Path(root, path) for path in paths or ["."]]
    for row in _listed(root, "--stage"):
        if row.startswith("160000 "):
            name = row.partition("\t")[2]
            if any(Path(root, name).is_relative_to(path) for path in wanted):
                yield name, []
            elif inside := [str(path) for path in wanted if path.is_relative_to(Path(root, name))]:
                yield name, inside


def _others(root: str, paths: Sequence[str], *options: str) -> list[str]:
    found = _listed(root, "--others", "--exclude-standard", *options, "--", *paths)
    return list(map(_shown, found))


def _shown(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")


def _listed(root: str, *options: str) -> list[str]:
    import subprocess

    try:
        done = subprocess.run(
            ["git", "--literal-pathspecs", "ls-files", "-z", *options],
            cwd=root,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=limits.COMMAND_SECONDS,
        )
    except OSError as error:
        raise Unavailable(f"cannot run git: {error.strerror}. Install it.") from None
    except subprocess.TimeoutExpired:
        raise Unavailable("git took too long to list the files. Name a smaller folder.") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        raise BadInput(f"git cannot list the files in {root}: {said}. Use paths in a git worktree.")
    return os.fsdecode(done.stdout).split("\0")[:-1]


def _is_own(path: str) -> bool:
    return path.startswith("investigations/") or any(f in _OWN_FOLDERS for f in path.split("/"))


def _is_generated(path: str) -> bool:
    return not set(_GENERATED_FOLDERS.split()).isdisjoint(path.split("/")[:-1])


def _is_source(path: str) -> bool:
    name = os.path.basename(path)
    is_code = "." in name and name.rpartition(".")[2].lower() in _SOURCE_ENDINGS.split()
    is_known = name in _SOURCE_NAMES or name.startswith(".env.")
    return (is_code or is_known) and not _is_generated(path)
