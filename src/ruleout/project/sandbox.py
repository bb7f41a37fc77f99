"""What Codex's sandbox keeps a command from doing or seeing, and how the user can allow it."""

import os

from ruleout.case.payloads import ObservedDetails
from ruleout.case.vocabulary import is_live
from ruleout.project import Project, location, root, state_folder

_NO_NETWORK = "CODEX_SANDBOX_NETWORK_DISABLED"
_IN_CODEX = (_NO_NETWORK, "CODEX_SANDBOX", "CODEX_THREAD_ID")
_WHERE = "in Codex's sandbox, with no network and no view of other processes"


def obstacle(project: Project) -> str:
    """A sentence or two for the user, or nothing if the sandbox is not in the way."""
    if not any(map(os.environ.get, _IN_CODEX)):
        return ""
    import shlex

    where = location(project)
    folders = {state_folder(project)} | (set() if "://" in where else {os.path.dirname(where)})
    closed = sorted(folder for folder in folders if not _is_writable(folder))
    causes, flags, first = [], [], ""
    if not _is_writable(root(project)):
        causes.append("lets no command write to this project")
        flags += ["-s", "workspace-write"]
    if outside := [f for f in closed if os.path.commonpath([f, root(project)]) != root(project)]:
        causes.append(f"lets no command write to {' or '.join(outside)}")
        flags += (word for folder in outside for word in ("--add-dir", folder))
        # Codex passes over a folder that does not exist when it starts.
        if missing := [folder for folder in outside if not os.path.isdir(folder)]:
            first = f"mkdir -p {shlex.join(missing)} && "
    if "://" in where and os.environ.get(_NO_NETWORK) == "1":
        causes.append("has no network, so the store is out of reach")
        flags += ["-c", "sandbox_workspace_write.network_access=true"]
    if not causes:
        return ""
    return (
        f"Codex's sandbox {', and '.join(causes)}."
        f" Ask the user to start it as: {first}codex {shlex.join(flags)}"
    )


def _is_writable(folder: str) -> bool:
    while not os.path.exists(folder):
        folder = os.path.dirname(folder)
    return os.access(folder, os.W_OK)


def remarks(source: str) -> ObservedDetails:
    """The record says where the command ran, and a reading from a live source is doubtful.

    In the sandbox `curl` and `pgrep` find a running server down, as they would a dead one.
    """
    if os.environ.get(_NO_NETWORK) != "1":
        return {}
    doubt = f"it ran {_WHERE}. Ask for leave to run it outside the sandbox."
    return {"ran": _WHERE, "doubt": doubt} if is_live(source) else {"ran": _WHERE}
