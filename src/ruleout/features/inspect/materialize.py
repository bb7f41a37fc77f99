"""`materialize`: rewriting a case's Markdown views."""

import os
from typing import Annotated, NamedTuple

from ruleout.case.describing import HOLDS_OUTPUT
from ruleout.casework.cases import load
from ruleout.casework.publishing import report_data_for, write_folder
from ruleout.command.arguments import Arg
from ruleout.command.paint import Paint
from ruleout.errors import BadInput
from ruleout.project import Project, case_folder, path, shown
from ruleout.reports import markdown


class Materialized(NamedTuple):
    case: str
    verdict: str
    qualifiers: list[str]
    folder: str
    files: list[str]
    whole: bool = False  # they hold the output


def materialize(
    project: Project,
    folder: Annotated[
        str | None,
        Arg("Where to write them; the default is the case's folder", metavar="DIR", local=True),
    ] = None,
) -> Materialized:
    """Rewrite the five Markdown views from the ledger."""
    if folder == "":
        raise BadInput("the folder's name is empty. Name one, or leave it out.")
    case = load(project, remote=True)
    target = case_folder(project, case.id) if folder is None else path(project, folder)
    if os.path.exists(target) and not os.path.isdir(target):
        raise BadInput(f"{shown(project, target)} is not a folder. Name a folder, or a new one.")
    _, report_data = report_data_for(case, target)
    views = markdown.views(report_data)
    write_folder(target, views)
    qualifiers = list(report_data.qualifiers)
    where, whole = shown(project, target), report_data.around.whole
    return Materialized(case.id, report_data.verdict, qualifiers, where, list(views), whole)


def render(result: Materialized, paint: Paint) -> str:
    said = f"Wrote {', '.join(result.files)} in {result.folder} ({result.verdict})"
    return f"{said}\n{paint(HOLDS_OUTPUT, 'warn')}" if result.whole else said
