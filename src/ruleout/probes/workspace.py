"""Files that are here and not in git: the usual reason why a run differs from CI's."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from ruleout import limits
from ruleout.errors import BadInput, Unavailable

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
    untracked = _others(root, paths)
    ignored = _others(root, paths, "--ignored", "--directory")
    # git also names a folder that is not ignored itself, but holds only ignored files.
    parents = {os.path.dirname(path.rstrip("/")) + "/" for path in ignored}
    ignored = [path for path in ignored if path not in parents]
    if source_only:
        if any(path.endswith("/") and not _is_generated(path) for path in ignored):
            ignored = _others(root, paths, "--ignored")
        untracked, ignored = ([p for p in found if _is_source(p)] for found in (untracked, ignored))
    return Strays(untracked, ignored)


def _others(root: str, paths: Sequence[str], *options: str) -> list[str]:
    import subprocess

    listing = ["ls-files", "-z", "--others", "--exclude-standard", *options, "--", *paths]
    try:
        done = subprocess.run(
            ["git", "--literal-pathspecs", *listing],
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
    found = done.stdout.decode(errors="backslashreplace").split("\0")
    return sorted(path for path in found if path and not _is_own(path))


def _is_own(path: str) -> bool:
    return path.startswith("investigations/") or any(f in _OWN_FOLDERS for f in path.split("/"))


def _is_generated(path: str) -> bool:
    return not set(_GENERATED_FOLDERS.split()).isdisjoint(path.split("/")[:-1])


def _is_source(path: str) -> bool:
    name = os.path.basename(path)
    is_code = "." in name and name.rpartition(".")[2].lower() in _SOURCE_ENDINGS.split()
    is_known = name in _SOURCE_NAMES or name.startswith(".env.")
    return (is_code or is_known) and not _is_generated(path)
