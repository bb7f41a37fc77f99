"""What a checkpoint takes from outside the ledger: files' digests, and the open case."""

import hashlib
import os
from collections.abc import Callable, Sequence

from ruleout.checkpoints.tree import GONE, Basis, Checkpoint
from ruleout.errors import BadInput, Refused
from ruleout.project import Project, own_files, path, root, store


def pin(
    project: Project, files: Sequence[str], earlier: Callable[[], Sequence[Checkpoint]]
) -> dict[str, str]:
    """Each file's digest, by a path that holds wherever the worktree is moved.

    A file that an earlier checkpoint watched may be gone, and the new one then has seen that.
    """
    pinned = {}
    for given in files:
        absolute = path(project, given)
        inside = os.path.relpath(absolute, root(project))
        name = absolute if inside.startswith("../") else inside
        found = digest(project, name)
        if found is None and name not in watched_by(earlier()):
            raise BadInput(f"cannot watch {given}: it is not a file. Check the path.")
        pinned[name] = found or GONE
    return pinned


def digest(project: Project, name: str) -> str | None:
    """A watched file's SHA-256, or None if it is gone."""
    absolute = os.path.join(root(project), name)
    try:
        with own_files(project):
            if not os.path.isfile(absolute):
                return None
            with open(absolute, "rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise BadInput(f"cannot read the watched file {name}: {error.strerror}.") from None


def changed_files(project: Project, checkpoints: Sequence[Checkpoint]) -> list[str]:
    """The watched files that are not as the newest checkpoint to watch each one saw them."""
    changed = []
    for name, pinned in watched_by(checkpoints).items():
        try:
            if pinned != (digest(project, name) or GONE):
                changed.append(name)
        except BadInput:  # it could be read when it was pinned
            changed.append(name)
    return changed


def watched_by(checkpoints: Sequence[Checkpoint]) -> dict[str, str]:
    return {name: pinned for one in checkpoints for name, pinned in one.content.watched.items()}


def basis_in(project: Project, case: str | None, rests_on: Sequence[str]) -> Basis | None:
    """What a checkpoint made now rests on. Call it under the case's lock."""
    if case is not None and store(project).first(case) is not None:
        from ruleout.casework.cases import load

        state = load(project).state
        if state.phase == "open":
            named = [state.find(reference) for reference in rests_on]
            for entry in named:
                if entry.label in state.tainted:
                    raise Refused(f"{entry.label} is tainted, so no checkpoint can rest on it.")
            evidence = (one.entry for one in state.evidence.values() if not named)
            fallen = [entry.hash for entry in evidence if not state.stands(entry.label)]
            return Basis(case, {entry.hash: entry.label for entry in named}, fallen)
    if rests_on:
        raise BadInput("--rests-on names records of an open case, and no case is open.")
    return None
