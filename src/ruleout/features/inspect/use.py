"""`use`: choosing the current case."""

from typing import Annotated

from ruleout.casework.cases import load
from ruleout.features.inspect.status import Overview, render, status_of
from ruleout.project import Project, make_current

__all__ = ["render", "use"]


def use(project: Project, slug: Annotated[str, "The case to carry on with"]) -> Overview:
    """Make a case the current one in this worktree, and show its status."""
    case = load(project, slug)
    make_current(project, case.id)
    return status_of(case)
