"""Read the user's git repository. Nothing here writes under `.git`."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from ruleout.errors import BadInput, Unavailable

from .journal import read_file
from .snapshots import File

_SUBMODULE = "160000"
_SETTINGS = (
    "core.fsmonitor=false",
    "core.splitIndex=false",
    "core.sparseCheckout=false",
    "core.symlinks=true",
    "core.hooksPath=/dev/null",
    # LFS would write under .git, and may download. Its objects are read directly instead.
    "filter.lfs.process=",
    "filter.lfs.smudge=",
    "filter.lfs.required=false",
)
# A git hook exports these, and they would point a submodule's git at its parent.
_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\noid sha256:([0-9a-f]{64})\nsize \d+\n")


class Committed(NamedTuple):
    version: str
    repository: str  # "", or a submodule's path and a slash
    commit: str


def run_git(
    folder: str, words: tuple[str, ...], given: bytes, environment: Mapping[str, str]
) -> "subprocess.CompletedProcess[bytes]":
    try:
        return subprocess.run(
            ["git", *words], cwd=folder, input=given, env=environment, capture_output=True
        )
    except OSError as error:
        raise Unavailable(f"cannot run git: {error.strerror}. Install it.") from None


def complaint(done: "subprocess.CompletedProcess[bytes]") -> str:
    lines = done.stderr.decode(errors="replace").strip().splitlines()
    return "; ".join(re.sub("^(fatal|error): ", "", line) for line in lines[:4]).rstrip(".")


def _git(root: str, *words: str, given: bytes = b"", **variables: str) -> str:
    environment = {name: value for name, value in os.environ.items() if name not in _LOCATIONS}
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C", **variables}
    settings = (word for setting in _SETTINGS for word in ("-c", setting))
    done = run_git(root, (*settings, *words), given, environment)
    if b"not a git repository" in done.stderr:
        raise BadInput(f"switching files needs git, and {root} is not in git. Run `git init`.")
    if done.returncode:
        raise BadInput(f"git cannot read {root}: {complaint(done)}.")
    return os.fsdecode(done.stdout)


def _rows(root: str, *words: str, **variables: str) -> list[str]:
    return _git(root, *words, given=b"", **variables).split("\0")[:-1]


def _listing(root: str, *options: str) -> list[str]:
    """Git touches a split index whenever it reads one, so it is given a copy."""
    private, common = _git(root, "rev-parse", "--absolute-git-dir", "--git-common-dir").splitlines()
    names = os.listdir(private)
    if not any(name.startswith("sharedindex.") for name in names):
        return _rows(root, "ls-files", "-zt", *options)
    with tempfile.TemporaryDirectory() as copy:
        for name in names:
            if name in ("HEAD", "index") or name.startswith("sharedindex."):
                shutil.copyfile(f"{private}/{name}", f"{copy}/{name}")
        with open(f"{copy}/commondir", "wb") as file:
            file.write(os.fsencode(os.path.join(root, common)))
        return _rows(root, "ls-files", "-zt", *options, GIT_DIR=copy, GIT_WORK_TREE=root)


def working_paths(root: str) -> dict[str, bool]:
    """Each path that is not ignored, and whether it is tracked. Some may have been deleted.

    The files of submodules and of nested repositories are listed like any others.
    """
    found: dict[str, bool] = {}
    for row in _listing(root, "--stage", "--others", "--exclude-standard"):
        tracked = row[0] != "?"
        path = row.partition("\t")[2] if tracked else row[2:].rstrip("/")
        nested = row[2:8] == _SUBMODULE if tracked else row.endswith("/")
        if nested and os.path.exists(f"{root}/{path}/.git"):
            inner = working_paths(f"{root}/{path}")
            found |= {f"{path}/{name}": tracked and known for name, known in inner.items()}
        else:
            found[path] = tracked
    return found


def left_out_by_sparse_checkout(root: str) -> set[str]:
    skipped = (row[2:] for row in _listing(root) if row[0] == "S")
    return {path for path in skipped if not os.path.lexists(f"{root}/{path}")}


def commit_of(root: str, rev: str) -> str | None:
    name = f"{rev}^{{commit}}"
    answer = _git(root, "cat-file", "--batch-check", given=os.fsencode(name) + b"\n").split()
    return answer[0] if answer[1:2] == ["commit"] else None


def changed_since(root: str, commit: str) -> set[str]:
    """The paths in which the working files differ from where HEAD parted from a commit.

    A shallow clone may not show where that was, and then it is the commit itself.
    """
    with suppress(BadInput):
        commit = _git(root, "merge-base", commit, "HEAD").strip()
    # Unlike `diff`, this never writes the index. Counting lines tells an edit from a touch.
    edited = _rows(root, "diff-index", "--numstat", "-z", "--relative", commit, "--")
    untracked = _listing(root, "--others", "--exclude-standard")
    return {row.split("\t", 2)[2] for row in edited} | {row[2:] for row in untracked}


def changed_by_others(root: str, commit: str) -> set[str]:
    """The files that other authors' commits have changed since this one, as after a pull."""
    me = _git(root, "config", "--default=", "user.email").strip()
    log = ("log", "-z", "--no-renames", "--name-only", "--format=%x01%ae", f"{commit}..HEAD", "--")
    commits = (part.split("\0") for part in _git(root, *log).split("\x01")[1:])
    theirs = (paths for author, *paths in commits if me and author.lower() != me.lower())
    return {path.removeprefix("\n") for paths in theirs for path in paths}


def has_parent(root: str, commit: str) -> bool:
    """True also where a shallow clone lacks that parent."""
    return "\nparent " in _git(root, "cat-file", "commit", commit).partition("\n\n")[0]


def committed(root: str, commit: str | None, prefix: str = "") -> dict[str, Committed]:
    """The files of a commit, with those of the submodules that are checked out."""
    found: dict[str, Committed] = {}
    if commit is None:
        return found
    for row in _rows(f"{root}/{prefix}", "ls-tree", "-rz", commit):
        facts, _, name = row.partition("\t")
        mode, _, digest = facts.split()
        path = prefix + name
        if mode != _SUBMODULE:
            found[path] = Committed(f"{mode} {digest}", prefix, commit)
        elif os.path.exists(f"{root}/{path}/.git"):
            if commit_of(f"{root}/{path}", digest) is None:
                raise BadInput(f"the submodule {path} lacks commit {digest[:12]}. Fetch it there.")
            found |= committed(root, digest, f"{path}/")
    return found


def checked_out(root: str, wanted: Mapping[str, Committed]) -> Iterator[tuple[str, File]]:
    """These files as a checkout would write them, with the user's line endings and filters."""
    for prefix, commit in {(entry.repository, entry.commit) for entry in wanted.values()}:
        here = f"{root}/{prefix}"
        places = _git(here, "rev-parse", "--absolute-git-dir", "--git-common-dir", "--show-prefix")
        private, common, inside = places.split("\n")[:3]
        names = {p: inside + p[len(prefix) :] for p, e in wanted.items() if e.repository == prefix}
        with tempfile.TemporaryDirectory() as scratch:
            os.mkdir(out := f"{scratch}/files")
            aside = {"GIT_DIR": private, "GIT_WORK_TREE": out, "GIT_INDEX_FILE": f"{scratch}/index"}
            listing = os.fsencode("\0".join(names.values()))
            _git(out, "read-tree", "--no-recurse-submodules", commit, given=b"", **aside)
            _git(out, "checkout-index", "-z", "--stdin", given=listing, **aside)
            for path, name in names.items():
                mode, content = read_file(f"{out}/{name}")
                if pointer := _LFS_POINTER.fullmatch(content):
                    content = _lfs_object(os.path.join(here, common), pointer[1].decode(), path)
                yield path, File(mode, content)


def _lfs_object(common: str, digest: str, path: str) -> bytes:
    try:
        return read_file(f"{common}/lfs/objects/{digest[:2]}/{digest[2:4]}/{digest}")[1]
    except FileNotFoundError:
        raise BadInput(f"that version of {path} is not here. Run `git lfs fetch --all`.") from None
