"""Check that a local run used nothing that CI lacks."""

import os
from collections.abc import Sequence
from typing import Annotated, NamedTuple

from ruleout.casework.observing.workspace import stray_files
from ruleout.command.arguments import Arg
from ruleout.command.paint import Paint
from ruleout.errors import BadInput
from ruleout.project import Project, path, root
from ruleout.text import clip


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


_MOST = 50


def render(result: Workspace, paint: Paint) -> str:
    if result.ok:
        return paint("Clean", "good") + ": no untracked or ignored files."
    lines = [
        f"{paint('Not clean', 'bad')}: {len(result.untracked)} untracked and "
        f"{len(result.ignored)} ignored, which a fresh checkout would not have."
    ]
    for kind, paths in (("untracked", result.untracked), ("ignored", result.ignored)):
        lines += [f"{kind:<9}  {clip(path, 300)}" for path in paths[:_MOST]]
        if len(paths) > _MOST:
            lines.append(paint(f"... and {len(paths) - _MOST} more; --json lists them all", "dim"))
    return "\n".join(lines)
