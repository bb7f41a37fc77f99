"""The commits between a good one and a bad one."""

from typing import NamedTuple

from ruleout import limits
from ruleout.errors import BadInput, NotFound
from ruleout.worktree import repository
from ruleout.worktree.repository import _git, commit_of, has_parent

_DEEPEN = "This clone is shallow: run `git fetch --unshallow --tags`, or `git fetch --deepen N`."


class History(NamedTuple):
    good: str
    parents: dict[str, list[str]]  # of each later commit, oldest first
    subjects: dict[str, str]
    forked: (
        bool  # the commit that was called good is no ancestor, so `good` is their last in common
    )


def subject_of(root: str, commit: str) -> str:
    return _git(root, "rev-list", "-1", "--format=%x00%s", commit, "--").partition("\0")[2].strip()


def between(root: str, good: str, bad: str) -> History:
    is_shallow = repository.is_shallow(root)
    ends = [commit_of(root, rev) for rev in (good, bad)]
    first, last = ends
    if first is None or last is None:
        remedy = _DEEPEN if is_shallow else "See `git log --oneline`."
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
        remedy = _DEEPEN if is_shallow else "Give one of its ancestors as --good."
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
    if is_shallow and any(has_parent(root, c) for c, above in parents.items() if not above):
        raise BadInput(f"some commits between {good} and {bad} are missing. {_DEEPEN}")
    return History(start, parents, subjects, start != first)
