"""The commit from which the change under review starts."""

import json
import os
import re
import shlex
from contextlib import suppress
from typing import NamedTuple

from ruleout.errors import BadInput, NotFound
from ruleout.worktree.repository import GitFailed, _git, commit_of, is_shallow

_TRUNKS = ("main", "master", "trunk", "develop")
_RELEASE = re.compile(
    r"(releases?|stable|maint(enance)?|support|lts)([/_-]?v?\d.*|/.*)?|v?\d+(\.(\d+|x))+(-\w+)?"
    r"|v\d+|\d+(-\d+)*-stable"
)
_TARGETS = (
    "GITHUB_BASE_REF",
    "CI_MERGE_REQUEST_TARGET_BRANCH_NAME",
    "CI_EXTERNAL_PULL_REQUEST_TARGET_BRANCH_NAME",
)
_OR_NAME_IT = "Or name the commit before the change with --since."


class Base(NamedTuple):
    commit: str
    name: str  # as it reads after "since"

    def __str__(self) -> str:
        short = self.commit[:7]
        return short if self.commit.startswith(self.name) else f"{self.name} ({short})"


def find_base(root: str, since: str | None, has_edits: bool) -> Base:
    head = commit_of(root, "HEAD")
    if head is None:
        raise BadInput("nothing is committed yet, so there is no change. Commit the bug first.")
    if since is not None:
        return _given(root, since)
    branches = _branches(root)
    if base := _of_pull_request(root, head, branches) or _of_branch(root, head, branches):
        return base
    return Base(head, "HEAD") if has_edits else _parent(root, head, "HEAD's parent")


def _given(root: str, since: str) -> Base:
    """What a branch has gained since this one left it is no part of the change."""
    if commit := "\n" not in since and commit_of(root, since):
        return Base(_fork(root, commit) or commit, since)
    is_relative = re.search(r"[~^]", since)
    if is_shallow(root) and is_relative:
        raise NotFound(f"this shallow clone lacks {since}. Run `git fetch --unshallow`.")
    fetch = "" if is_relative else f", or fetch it: `{_fetching(root, since)}`"
    raise NotFound(f"git knows no commit {since!r}. See `git log --oneline`{fetch}.")


def _of_pull_request(root: str, head: str, branches: dict[str, str]) -> Base | None:
    event, variable = _github_event(), os.environ.get
    target = next(filter(None, map(variable, _TARGETS)), "")
    named = event.get("base") or variable("CI_MERGE_REQUEST_DIFF_BASE_SHA")
    if not (target or named):
        return None
    name, parents = target or "the pull request's base", _parents(root, head)
    # CI checks out a merge into the base as it is now, which may be later than the one it names.
    tip = event.get("head") or variable("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA")
    is_merged = parents[1:] == [tip] if tip else variable("GITHUB_REF", "").endswith("/merge")
    if is_merged and len(parents) == 2:
        return _parent(root, head, name)
    known = [ref for ref, branch in branches.items() if branch == target]
    known += [named] if named and commit_of(root, named) else []
    if nearest := _nearest(root, known):
        return None if nearest.commit == head else Base(nearest.commit, name)
    if named in known and not event:  # GitLab names the very commit at which the branch left
        return Base(str(named), name)
    if len(parents) == 2 and not (tip or _current(root)):
        return _parent(root, head, name)
    raise _not_here(root, target or str(named))


def _github_event() -> dict[str, str]:
    """The commits that the event names as its `base` and `head`."""
    with (
        suppress(OSError, ValueError, LookupError, TypeError),
        open(os.environ["GITHUB_EVENT_PATH"], "rb") as file,
    ):
        event = json.load(file)
        if "merge_group" in event:
            return {"base": event["merge_group"]["base_sha"]}
        return {end: event["pull_request"][end]["sha"] for end in ("base", "head")}
    return {}


def _of_branch(root: str, head: str, branches: dict[str, str]) -> Base | None:
    """None on the base itself."""
    current, default = _current(root), _default(root, branches)
    bases = [ref for ref, branch in branches.items() if branch == default]
    bases += [ref for ref, branch in branches.items() if _RELEASE.fullmatch(branch)]
    if current in {branches[ref] for ref in bases}:
        return None
    if nearest := _nearest(root, bases):
        return None if nearest.commit == head else nearest
    if not current and len(_parents(root, head)) == 2:  # as CI checks out a pull request
        return _parent(root, head, "the merge's first parent")
    if is_shallow(root) or (not default and _git(root, "remote").strip()):
        raise _not_here(root, default)
    return None


def _default(root: str, branches: dict[str, str]) -> str:
    stated = os.environ.get("CI_DEFAULT_BRANCH", "")
    usual = next((name for name in _TRUNKS if name in branches.values()), "")
    for remote in ("upstream", "origin"):
        with suppress(GitFailed):
            ref = _git(root, "symbolic-ref", "-q", f"refs/remotes/{remote}/HEAD").strip()
            # A clone of someone's checkout takes whichever branch that happened to be on.
            url = _git(root, "remote", "get-url", remote).strip()
            is_checkout = os.path.exists(os.path.join(root, url.removeprefix("file://"), ".git"))
            return stated or (usual if is_checkout else "") or branches.get(ref, usual)
    return stated or usual


def _branches(root: str) -> dict[str, str]:
    """Each local or remote branch's ref, and its name without the remote's."""
    refs = _git(root, "for-each-ref", "--format=%(refname)", "refs/remotes", "refs/heads").split()
    return {ref: re.sub(r"^refs/(heads|remotes/[^/]+)/", "", ref) for ref in refs}


def _nearest(root: str, refs: list[str]) -> Base | None:
    """Of the points at which HEAD left these, the latest. In a tie, the first ref names it."""
    forks: dict[str, str] = {}
    for ref in refs:
        if fork := _fork(root, ref):
            forks.setdefault(fork, re.sub(r"^refs/(heads|remotes)/", "", ref))

    def distance(fork: str) -> int:
        return int(_git(root, "rev-list", "--count", f"{fork}..HEAD"))

    nearest = min(forks, key=distance, default="")
    return Base(nearest, forks[nearest]) if nearest else None


def _fork(root: str, rev: str) -> str:
    with suppress(GitFailed):
        return _git(root, "merge-base", "--end-of-options", rev, "HEAD").strip()
    return ""


def _current(root: str) -> str:
    return _git(root, "branch", "--show-current").strip()


def _parents(root: str, commit: str) -> list[str]:
    """Also those that a shallow clone lacks."""
    header = _git(root, "cat-file", "commit", commit).partition("\n\n")[0]
    return re.findall(r"(?m)^parent (\w+)", header)


def _parent(root: str, head: str, name: str) -> Base:
    parents = _parents(root, head)
    if not parents:
        return Base(head, "HEAD")
    if not commit_of(root, parents[0]):
        raise NotFound(
            f"this shallow clone lacks the commit before the change, {parents[0][:7]}. Run"
            f" `git fetch --deepen=1 origin {head}`, or check out with a depth of 2."
        )
    return Base(parents[0], name)


def _not_here(root: str, branch: str) -> NotFound:
    return NotFound(
        f"this clone does not show where the branch left {branch or 'the default branch'}. Run"
        f" `{_fetching(root, branch or 'HEAD')}`. {_OR_NAME_IT}"
    )


def _fetching(root: str, rev: str) -> str:
    """A clone of one branch keeps no other, unless it is told where."""
    name = rev.removeprefix("origin/")
    is_commit = re.fullmatch(r"[0-9a-f]{7,}", name)
    wanted = name if is_commit else f"{name}:refs/remotes/origin/{name.replace('HEAD', 'main')}"
    return f"git fetch {'--unshallow ' * is_shallow(root)}origin {shlex.quote(wanted)}"
