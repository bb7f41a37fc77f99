"""Which recorded commands may run here: those that were recorded here, or were allowed once."""

import os
from collections.abc import Iterable

from ruleout.calls import Call
from ruleout.errors import Refused
from ruleout.ledger.hashes import sha256
from ruleout.project import Project, copies, state_folder
from ruleout.worktree.git import is_committed


def _token(project: Project, command: str) -> str:
    # Bound to the folder, so that a list which was copied from elsewhere allows nothing.
    return sha256(f"{os.path.realpath(state_folder(project))}\0{command}")


def _list(project: Project) -> str:
    return os.path.join(state_folder(project), "trusted")


def _granted(project: Project) -> set[str]:
    try:
        with open(_list(project), encoding="utf-8", errors="replace") as file:
            return set(file.read().split())
    except FileNotFoundError:
        return set()


def is_trusted(project: Project, command: str) -> bool:
    # In CI the folder is predictable, so a commit could bring a list that was made for it.
    return _token(project, command) in _granted(project) and not is_committed(_list(project))


def grant(project: Project, commands: Iterable[str]) -> None:
    if new := {_token(project, command) for command in commands} - _granted(project):
        target = os.path.join(state_folder(project, create=True), "trusted")
        with open(target, "a", encoding="utf-8") as file:
            file.write("".join(f"{token}\n" for token in sorted(new)))
        copies.keep_file(project, target)


def demand(project: Project, command: str, allowed: bool, retry: Call) -> None:
    """Go on only if the command is trusted, or the caller passed `--trust`."""
    if allowed:
        grant(project, [command])
    elif not is_trusted(project, command):
        message = f"this command was recorded elsewhere. Read it before it runs:\n  {command}"
        raise Refused(message, code="untrusted", remedy=retry.plus(trust=True))
