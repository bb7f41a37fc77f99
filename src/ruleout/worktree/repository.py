"""Read the user's git repository. Only a filter, or a partial clone's fetch, writes in `.git`."""

import os
import re
import shutil
import signal
import stat
import subprocess
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from ruleout import limits
from ruleout.errors import BadInput, NotFound, Unavailable
from ruleout.worktree.disk import look, read_file
from ruleout.worktree.paths import checked
from ruleout.worktree.snapshots import File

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
_PATHS_AT_ONCE = 500
_DEEPEN = "This clone is shallow: run `git fetch --unshallow --tags`, or `git fetch --deepen N`."
# A git hook exports these, and they would point a submodule's git at its parent.
_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\noid sha256:([0-9a-f]{64})\nsize \d+\n")


class Committed(NamedTuple):
    version: str
    repository: str  # "", or a submodule's path and a slash
    commit: str
    git_folder: str = ""  # of a submodule that today's files lack


class History(NamedTuple):
    good: str
    parents: dict[str, list[str]]  # of each later commit, oldest first
    subjects: dict[str, str]
    forked: bool  # what was called good is no ancestor, so `good` is their last in common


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
    said = "; ".join(re.sub("^(fatal|error): ", "", line) for line in lines[:4]).rstrip(".")
    code = done.returncode
    return said or (
        f"it was stopped: {signal.strsignal(-code)}" if code < 0 else f"it exited {code}"
    )


class GitFailed(BadInput):
    """Git could not answer, which says nothing about the files."""


def _git(root: str, *words: str, given: bytes = b"", **variables: str) -> str:
    environment = {name: value for name, value in os.environ.items() if name not in _LOCATIONS}
    environment |= {
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_TERMINAL_PROMPT": "0",
        "LC_ALL": "C",
        **variables,
    }
    settings = (word for setting in _SETTINGS for word in ("-c", setting))
    done = run_git(root, (*settings, *words), given, environment)
    if b"not a git repository" in done.stderr:
        raise GitFailed(f"switching files needs git, and {root} is not in git. Run `git init`.")
    if done.returncode:
        raise GitFailed(f"git cannot read {root}: {complaint(done)}.")
    return os.fsdecode(done.stdout)


def _rows(root: str, *words: str, **variables: str) -> list[str]:
    return _git(root, *words, given=b"", **variables).split("\0")[:-1]


def listed_files(root: str, *options: str) -> list[str]:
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
    for row in listed_files(root, "--stage", "--others", "--exclude-standard"):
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
    skipped = (row[2:] for row in listed_files(root) if row[0] == "S")
    return {path for path in skipped if not os.path.lexists(f"{root}/{path}")}


def commit_of(root: str, rev: str) -> str | None:
    name = f"{rev}^{{commit}}"
    answer = _git(root, "cat-file", "--batch-check", given=os.fsencode(name) + b"\n").split()
    return answer[0] if answer[1:2] == ["commit"] else None


def parting(root: str, commit: str) -> str:
    """Where HEAD parted from a commit. If a shallow clone does not show that, the commit itself."""
    with suppress(GitFailed):
        return _git(root, "merge-base", commit, "HEAD").strip()
    return commit


def changed_since(root: str, commit: str) -> set[str]:
    """The paths in which the working files differ from a commit. A submodule is one path."""
    # Unlike `diff`, this never writes the index. Counting lines tells an edit from a touch.
    how = ("--numstat", "-z", "--relative", "--ignore-submodules=none")
    edited = _rows(root, "diff-index", *how, commit, "--")
    untracked = listed_files(root, "--others", "--exclude-standard")
    return {row.split("\t", 2)[2] for row in edited} | {row[2:] for row in untracked}


def text_at(root: str, commit: str, path: str) -> str:
    """A file as a checkout of the commit would have it. Nothing, if the commit lacks it."""
    rows = _rows(root, "--literal-pathspecs", "ls-tree", "-z", commit, "--", path)
    file = rows and file_in_git(root, path, f"100644 {rows[0].split()[2]}")
    return os.fsdecode(file.content) if file else ""


def changed_by_others(root: str, commit: str) -> set[str]:
    """The files that other authors' commits have changed since this one, as after a pull."""
    me = _git(root, "config", "--default=", "user.email").strip()
    log = ("log", "-z", "--no-renames", "--name-only", "--format=%x01%ae", f"{commit}..HEAD", "--")
    commits = (part.split("\0") for part in _git(root, *log).split("\x01")[1:])
    theirs = (paths for author, *paths in commits if me and author.lower() != me.lower())
    return {path.removeprefix("\n") for paths in theirs for path in paths}


def is_sparse(root: str) -> bool:
    # The last value is the one that is set here, for every call.
    values = _git(root, "config", "--type=bool", "--get-all", "core.sparseCheckout").split()
    return values[-2:-1] == ["true"]


def is_shallow(root: str) -> bool:
    return _git(root, "rev-parse", "--is-shallow-repository").strip() == "true"


def blob(root: str, digest: str) -> bytes | None:
    head, _, content = _git(root, "cat-file", "--batch", given=digest.encode()).partition("\n")
    return os.fsencode(content)[:-1] if " blob " in head else None


def has_parent(root: str, commit: str) -> bool:
    """True also where a shallow clone lacks that parent."""
    return "\nparent " in _git(root, "cat-file", "commit", commit).partition("\n\n")[0]


def subject_of(root: str, commit: str) -> str:
    return _git(root, "rev-list", "-1", "--format=%x00%s", commit, "--").partition("\0")[2].strip()


def history(root: str, good: str, bad: str) -> History:
    """The commits between a good one and a bad one."""
    shallow = is_shallow(root)
    ends = [commit_of(root, rev) for rev in (good, bad)]
    first, last = ends
    if first is None or last is None:
        remedy = _DEEPEN if shallow else "See `git log --oneline`."
        raise NotFound(f"git knows no commit {bad if first else good!r}. {remedy}")
    if first == last:
        raise BadInput(f"{good} and {bad} are one commit. Give an older one as --good.")
    # With a dash, git marks the commits at which the walk stopped.
    walked = _git(root, "rev-list", "--boundary", last, f"^{first}").split()
    if not walked:
        raise BadInput(f"{bad} is older than {good}. --good is the older commit.")
    if len(walked) > limits.SEARCHED_COMMITS:
        raise BadInput(
            f"there are over {limits.SEARCHED_COMMITS:,} commits from {good} to {bad}, which is"
            " the limit. Give a later --good."
        )
    if not any(commit.startswith("-") for commit in walked):
        remedy = _DEEPEN if shallow else "Give one of its ancestors as --good."
        raise BadInput(f"no history joins {good} to {bad}. {remedy}")
    start = _git(root, "merge-base", first, last).strip()
    parents, subjects = {}, {}
    for walk in (["--no-walk", start], ["--topo-order", "--reverse", last, f"^{start}"]):
        for row in _git(root, "rev-list", "--format=%x00%H %P%x00%s", *walk).split("\n"):
            if row.startswith("\0"):
                names, _, subject = row[1:].partition("\0")
                commit, *above = names.split()
                parents[commit], subjects[commit] = above, subject
    del parents[start]
    if shallow and any(has_parent(root, c) for c, above in parents.items() if not above):
        raise BadInput(f"some commits between {good} and {bad} are missing. {_DEEPEN}")
    return History(start, parents, subjects, start != first)


def committed(root: str, commit: str | None) -> dict[str, Committed]:
    """The files of a commit, and those of its submodules that this clone can give."""
    return {path: entry for path, entry in _walk(root, commit) if entry} if commit else {}


def lacking_submodules(root: str, commit: str) -> list[str]:
    """Those that the commit has, that have since been removed, and that this clone never had."""
    return [path for path, entry in _walk(root, commit) if entry is None]


def _walk(
    root: str, commit: str, prefix: str = "", git_folder: str = ""
) -> Iterator[tuple[str, Committed | None]]:
    here, aside = _place(root, prefix, git_folder)
    for row in _rows(here, "ls-tree", "-rz", commit, **aside):
        facts, _, name = row.partition("\t")
        mode, _, digest = facts.split()
        path = prefix + name
        if mode != _SUBMODULE:
            yield path, Committed(f"{mode} {digest}", prefix, commit, git_folder)
        elif os.path.exists(f"{root}/{path}/.git"):
            if commit_of(f"{root}/{path}", digest) is None:
                raise BadInput(f"the submodule {path} lacks commit {digest[:12]}. Fetch it there.")
            yield from _walk(root, digest, f"{path}/")
        # A submodule that the user has today and leaves empty stays empty, as in a checkout.
        elif git_folder or not _git(here, "ls-tree", "HEAD", "--", name).startswith(_SUBMODULE):
            kept = _kept_submodule(here, commit, name, digest, aside)
            yield from _walk(root, digest, f"{path}/", kept) if kept else [(path, None)]


def _place(root: str, prefix: str, git_folder: str) -> tuple[str, dict[str, str]]:
    """Where to run git for a repository, and with which variables."""
    if git_folder:
        return root, {"GIT_DIR": git_folder, "GIT_WORK_TREE": root}
    return f"{root}/{prefix}", {}


def _kept_submodule(here: str, commit: str, path: str, digest: str, aside: dict[str, str]) -> str:
    """Git keeps the repository of a submodule that was moved or removed. This is its folder."""
    with suppress(GitFailed):
        for row in _rows(here, "config", "-z", "--list", f"--blob={commit}:.gitmodules", **aside):
            if found := re.fullmatch(rf"submodule\.(.+)\.path\n{re.escape(path)}", row):
                asked = ("rev-parse", "--git-path", f"modules/{checked(found[1])}")
                folder = os.path.join(here, _git(here, *asked, given=b"", **aside).rstrip("\n"))
                _git(here, "cat-file", "-e", digest, GIT_DIR=folder, GIT_WORK_TREE=here)
                return folder
    return ""


def checked_out(root: str, wanted: Mapping[str, Committed]) -> Iterator[tuple[str, File]]:
    """These files as a checkout would write them, with the user's line endings and filters."""
    for prefix, commit, git_folder in {entry[1:] for entry in wanted.values()}:
        here, aside = _place(root, prefix, git_folder)
        asked = ("rev-parse", "--absolute-git-dir", "--show-prefix")
        private, inside = _git(here, *asked, given=b"", **aside).split("\n")[:2]
        names = {p: inside + p[len(prefix) :] for p, e in wanted.items() if e.repository == prefix}
        settings = _settings(here, aside)
        if any(name.endswith(".promisor") for name in settings):
            _fetch_together(here, commit, [path[len(prefix) :] for path in names], aside)
        # The files go to a worktree of their own, so that the commit's attributes are in force.
        with tempfile.TemporaryDirectory() as scratch:
            os.mkdir(out := f"{scratch}/files")
            apart = {"GIT_DIR": private, "GIT_WORK_TREE": out, "GIT_INDEX_FILE": f"{scratch}/index"}
            listing = os.fsencode("\0".join(names.values()))
            _git(here, "read-tree", "--no-recurse-submodules", commit, given=b"", **apart)
            words = (*_filters(settings), "-C", out, "checkout-index", "-z", "--stdin")
            _git(here, *words, given=listing, RULEOUT_WORKTREE=here, **apart)
            for path, name in names.items():
                mode, content = read_file(f"{out}/{name}")
                if settings.get("core.filemode") == "false":
                    mode = _mode_on_disk(root, path, mode)
                yield path, File(mode, _past_lfs(here, aside, content, path))


def _settings(here: str, aside: dict[str, str]) -> dict[str, str]:
    rows = _rows(here, "config", "-z", "--list", **aside)
    return dict(row.partition("\n")[::2] for row in rows)


def _fetch_together(here: str, commit: str, paths: list[str], aside: dict[str, str]) -> None:
    """A partial clone would fetch each file by itself. To count lines, it fetches all at once."""
    words = ("--literal-pathspecs", "diff-tree", "-r", "--shortstat", commit, "HEAD", "--")
    for at in range(0, len(paths), _PATHS_AT_ONCE):
        _git(here, *words, *paths[at : at + _PATHS_AT_ONCE], given=b"", **aside)


def _filters(settings: Mapping[str, str]) -> Iterator[str]:
    """Each filter runs in the user's worktree, as in a checkout, and may not fail in silence."""
    at_home = 'cd "$RULEOUT_WORKTREE" && unset GIT_WORK_TREE GIT_INDEX_FILE;'
    for name, command in settings.items():
        if command and (found := re.fullmatch(r"(filter\..+)\.(smudge|process)", name)):
            yield from ("-c", f"{name}={at_home} {command}", "-c", f"{found[1]}.required=true")


def _mode_on_disk(root: str, path: str, committed: str) -> str:
    """Where git is told not to trust modes, the one that it has on record means nothing."""
    facts = look(root, path)
    if committed == "120000" or not (facts and stat.S_ISREG(facts.st_mode)):
        return committed
    return "100755" if facts.st_mode & stat.S_IXUSR else "100644"


def _past_lfs(here: str, aside: dict[str, str], content: bytes, path: str) -> bytes:
    """The content, or what it points to."""
    if not (pointer := _LFS_POINTER.fullmatch(content)):
        return content
    common = _git(here, "rev-parse", "--git-common-dir", given=b"", **aside).rstrip("\n")
    storage = os.path.join(here, common, _settings(here, aside).get("lfs.storage") or "lfs")
    digest = pointer[1].decode()
    try:
        return read_file(f"{storage}/objects/{digest[:2]}/{digest[2:4]}/{digest}")[1]
    except FileNotFoundError:
        raise BadInput(f"that version of {path} is not here. Run `git lfs fetch --all`.") from None


def with_a_filter(root: str, paths: Collection[str]) -> set[str]:
    listing = os.fsencode("\0".join(paths))
    rows = _git(root, "check-attr", "-z", "--stdin", "filter", given=listing).split("\0")
    values = zip(rows[::3], rows[2::3], strict=False)
    return {path for path, value in values if value not in ("unspecified", "unset")}


def version_in_git(root: str, path: str, file: File) -> str:
    """The mode and the hash that `git add` would give the file."""
    how = "--no-filters" if file.mode == "120000" else f"--path={path}"
    # An empty `process`, as in the usual settings here, would switch off LFS's `clean` too.
    lfs = ("-c", "filter.lfs.process=git-lfs filter-process") if shutil.which("git-lfs") else ()
    digest = _git(root, *lfs, "hash-object", how, "--stdin", given=file.content)
    return f"{file.mode} {digest.strip()}"


def file_in_git(root: str, path: str, version: str) -> File | None:
    """That version as a checkout would write it at this path. None if git lacks it."""
    mode, digest = version.split()
    if _git(root, "cat-file", "--batch-check", given=digest.encode()).split()[1] != "blob":
        return None
    how = ["blob"] if mode == "120000" else ["--filters", f"--path={path}"]
    words = (*_filters(_settings(root, {})), "cat-file", *how, digest)
    content = os.fsencode(_git(root, *words, RULEOUT_WORKTREE=root))
    return File(mode, _past_lfs(root, {}, content, path))
