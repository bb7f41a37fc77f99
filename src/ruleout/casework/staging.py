"""The `git add` that a reply offers."""

import os
from collections.abc import Iterable
from contextlib import suppress
from shlex import join

from ruleout.case.probe import probe_of
from ruleout.case.state import State
from ruleout.errors import RuleoutError
from ruleout.probes.commands import paths_named
from ruleout.probes.switching import repository
from ruleout.project import Project, root, shown

_SCRIPTS = (".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl")


def git_add(project: Project, typed: Iterable[str]) -> str:
    flags = []
    with suppress(RuleoutError):  # outside git
        flags = ["--sparse"] if repository.is_sparse(root(project)) else []
    return join(["git", "add", *flags, *typed])


def untracked_scripts(project: Project, state: State) -> list[str]:
    """Those that the probe names, and that a clone would lack. Data may be private, so is left."""
    if (look := probe_of(state)) is None:
        return []
    top, details = root(project), look.entry.details
    commands, folder = f"{look.command}\n{details.get('setup', '')}", details.get("folder", "")
    named = {os.path.relpath(path, top) for path in paths_named(commands, f"{top}/{folder}")}
    scripts = [
        path
        for path in sorted(named)
        if os.path.isfile(f"{top}/{path}")
        and (path.endswith(_SCRIPTS) or os.access(f"{top}/{path}", os.X_OK))
    ]
    with suppress(RuleoutError):
        tracked = repository.working_paths(top) if scripts else {}
        return [shown(project, f"{top}/{p}") for p in scripts if tracked.get(p) is False]
    return []
