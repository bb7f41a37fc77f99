"""Writing a case's views, and its report."""

import os
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, NamedTuple

from ruleout.errors import BadInput, RuleoutError
from ruleout.ops import checkpoint_links, inventory, sealing
from ruleout.ops.arguments import Arg
from ruleout.ops.cases import Case, load
from ruleout.ops.project import Project, case_folder, has_store, mask, path, root, shown, write_file
from ruleout.reports import markdown
from ruleout.reports.dossier import Dossier, Seal, Surroundings
from ruleout.reports.references import REPORT

if TYPE_CHECKING:
    from ruleout.checkpoints.tree import CaseCheckpoint


class Published(NamedTuple):
    report: str
    problems: list[str]


class Report(NamedTuple):
    case: str
    verdict: str
    qualifiers: list[str]
    text: str  # the postmortem, in Markdown
    path: str | None  # where that was written
    html: str | None
    problems: list[str]


class Materialized(NamedTuple):
    case: str
    verdict: str
    qualifiers: list[str]
    folder: str
    files: list[str]


def report(
    project: Project,
    *,
    html: Annotated[
        str | None, Arg("Write it as one self-contained page", metavar="FILE", local=True)
    ] = None,
) -> Report:
    """Print the postmortem as Markdown, and rewrite the case's views."""
    if html == "-":
        raise BadInput("--html needs a file: the page is not printed.")
    if html is not None:
        _check_replaceable(project, path(project, html))
    case = load(project, remote=True)
    dossier = dossier_of(case)
    if project._remote:
        text, where, problems = markdown.report(dossier), None, []
    else:
        views = markdown.views(dossier)
        text, problems = views[REPORT], _rewrite(case, views)
        where = None if problems else _report_path(case)
    if html is not None:
        from ruleout.ops.fragility import single_points
        from ruleout.reports.html import report_page

        write_file(path(project, html), report_page(dossier, single_points(case, dossier)))
        html = shown(project, path(project, html))
    return Report(case.id, dossier.verdict, list(dossier.qualifiers), text, where, html, problems)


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
    dossier = dossier_of(case)
    views = markdown.views(dossier)
    _write(target, views)
    qualifiers = list(dossier.qualifiers)
    return Materialized(case.id, dossier.verdict, qualifiers, shown(project, target), list(views))


def publish(case: Case) -> Published:
    """Seal a case and rewrite its views. The record is already written, so a failure is a note."""
    problems = []
    try:
        sealing.seal_case(case.project, case.id)
    except (RuleoutError, OSError) as error:
        problems.append(f"Not sealed: {error} Once that is mended: ruleout seal")
    try:
        write_views(case)
    except Exception as error:
        # Even a fault of ours must not make a recorded decision look as if it had been refused.
        problems.append(_not_rewritten(error))
    return Published(_report_path(case), problems)


def write_views(case: Case) -> None:
    _write(case_folder(case.project, case.id), markdown.views(dossier_of(case)))


def dossier_of(case: Case) -> Dossier:
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    return Dossier(case.inquiry(verified=True), surroundings(case.project, case.id), now)


def surroundings(project: Project, case_id: str) -> Surroundings:
    seal = None
    if info := sealing.seal_of(project, case_id):
        bundle = os.path.join(case_folder(project, case_id), sealing.BUNDLE)
        seal = Seal(*info, os.path.relpath(bundle, root(project)))
    points: list[CaseCheckpoint] = []
    if has_store(project):
        points = checkpoint_links.of_case(project, case_id)
    tools = [(name, grade, mask(project, how)) for name, grade, how in inventory.tools(project)]
    return Surroundings(tools, points, seal)


def _report_path(case: Case) -> str:
    return shown(case.project, os.path.join(case_folder(case.project, case.id), REPORT))


def _write(folder: str, views: dict[str, str]) -> None:
    for name, text in views.items():
        write_file(os.path.join(folder, name), text)


def _rewrite(case: Case, views: dict[str, str]) -> list[str]:
    try:
        _write(case_folder(case.project, case.id), views)
    except RuleoutError as error:
        return [_not_rewritten(error)]
    return []


def _not_rewritten(error: Exception) -> str:
    return f"The views were not rewritten: {error} Once that is mended: ruleout materialize"


def _check_replaceable(project: Project, target: str) -> None:
    """A slip such as `--html model.toml` must not cost the user that file."""
    if not os.path.exists(target):
        return
    if os.path.isfile(target):
        with suppress(OSError), open(target, "rb") as file:
            start = file.read(64).lstrip().lower()
            if not start or start.startswith((b"<!doctype html", b"<html")):
                return
    raise BadInput(f"{shown(project, target)} exists and is not an HTML page. Name a new file.")
