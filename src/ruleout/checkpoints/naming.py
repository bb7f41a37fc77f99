"""Which chain a worktree's checkpoints go to.

A repository's own store has one chain for each worktree. Several clones may share a named store,
and then the first to write has the usual name. Each later one gets a name of its own.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ruleout.checkpoints.chain import Chain
from ruleout.checkpoints.folder import has_shown
from ruleout.checkpoints.tree import MAIN_CHAIN
from ruleout.errors import BadInput
from ruleout.files import write_file
from ruleout.ledger.hashes import sha256
from ruleout.project import Project, has_store, root, state_folder, store
from ruleout.text import clip
from ruleout.worktree.git import git_folder


def chain_name(project: Project, given: str | None) -> str:
    """The chain that the caller named, else this worktree's own."""
    if given is not None:
        if not given.strip() or len(given) > 200 or not given.isprintable():
            raise BadInput(
                f"the chain {clip(given, 60)!r} needs a printable name of 1 to 200 letters."
            )
        return given.strip()
    worktree = project._worktree.name
    usual = f"worktree-{worktree}" if worktree else MAIN_CHAIN
    if not _may_share(project):
        return usual
    with suppress(OSError), open(_kept_at(project), encoding="utf-8") as file:
        return file.read().strip() or usual
    is_taken = has_store(project) and Chain(store(project), usual).summary().checkpoints
    if not is_taken or has_shown(project, usual):
        return usual
    clone = f"{os.uname().nodename} {os.path.realpath(root(project))!r}"
    return f"{usual}-{sha256(clone)[:8]}"


@contextmanager
def writing_to(project: Project, given: str | None) -> Iterator[Chain]:
    """That chain, locked. The worktree keeps the chain that it has written to."""
    while True:
        chain = Chain(store(project), chain_name(project, given), project._writer)
        with chain.locked():
            if chain_name(project, given) != chain.name:  # another clone has just taken it
                continue
            if given is None and _may_share(project) and not os.path.exists(_kept_at(project)):
                with suppress(OSError):  # a sandbox may forbid it, and the views then tell
                    write_file(_kept_at(project), f"{chain.name}\n")
            yield chain
            return


def _may_share(project: Project) -> bool:
    """A team's servers stand for no clone, and must all agree on the chain."""
    return bool(project._location) and not project._writer


def _kept_at(project: Project) -> str:
    """In git's folder, which neither `git clean` nor a clone touches."""
    return os.path.join(git_folder(root(project)) or state_folder(project), "ruleout-chain")
