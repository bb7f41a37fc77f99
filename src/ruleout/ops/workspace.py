"""Check that a local run used nothing that CI lacks."""

import os
from collections.abc import Sequence
from typing import Annotated, NamedTuple

from ruleout.errors import BadInput
from ruleout.ops.arguments import Arg
from ruleout.ops.project import Project, path, root
from ruleout.probes.workspace import stray_files


class Workspace(NamedTuple):
    ok: bool
    untracked: list[str]
    ignored: list[str]


def workspace(
    project: Project,
    paths: Annotated[
        Sequence[str],
        Arg("Where to look; by default the whole worktree", metavar="PATH", local=True),
    ] = (),
    *,
    source_only: Annotated[
        bool, "Only code and configuration, outside dependency and build folders"
    ] = False,
) -> Workspace:
    """List the untracked and ignored files, which a fresh checkout would not have."""
    for given in paths:
        if not os.path.lexists(path(project, given)):
            raise BadInput(f"{given} does not exist. Check the path.")
    strays = stray_files(root(project), [path(project, given) for given in paths], source_only)
    return Workspace(not (strays.untracked or strays.ignored), strays.untracked, strays.ignored)
