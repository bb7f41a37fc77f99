"""What a command leaves for a CI job: a file of Markdown, and lines in its log."""

import os
import re
from collections.abc import Iterable

from ruleout.errors import BadInput
from ruleout.project import Project, path


def writable(project: Project, given: str) -> str:
    """A mistyped path is found out before the runs, and not after them."""
    target = path(project, given)
    place = target if os.path.exists(target) else os.path.dirname(target)
    if os.path.isdir(target) or not os.access(place, os.W_OK):
        raise BadInput(
            f"cannot write the summary to {given!r}. Name a file in a folder that exists."
        )
    return target


def write(target: str, text: str) -> None:
    """An earlier summary, known by its heading, is replaced. Anything else in the file is kept."""
    heading, is_other = text.partition("\n")[0].encode(), False
    if os.path.isfile(target):
        with open(target, "rb") as file:
            is_other = not heading.startswith(file.read(len(heading)))
    with open(target, "a" if is_other else "w", encoding="utf-8") as out:
        out.write(f"\n\n{text}" if is_other else text)


def for_a_log(lines: Iterable[str]) -> str:
    """GitHub obeys `##[name]` anywhere in a line, and Azure `##vso[name]`."""
    return re.sub(r"(?i)##(?=(vso)?\[)", "## ", "\n".join(lines))
