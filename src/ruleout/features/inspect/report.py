"""`report`: the postmortem, as Markdown or as a page."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, NamedTuple

from ruleout.case.describing import HOLDS_OUTPUT
from ruleout.casework.cases import Case, load
from ruleout.casework.fragility import write_page
from ruleout.casework.publishing import (
    not_rewritten,
    own_views,
    public,
    report_data_of,
    report_path,
    write_own,
)
from ruleout.casework.withholding.sharing import is_committed_place
from ruleout.command.arguments import Arg
from ruleout.command.paint import Paint
from ruleout.errors import BadInput, RuleoutError
from ruleout.gate.qualifiers import in_words
from ruleout.project import Project, path, shown
from ruleout.reports import markdown
from ruleout.reports.references import REPORT


class Report(NamedTuple):
    case: str
    verdict: str
    qualifiers: list[str]
    text: str  # the postmortem, in Markdown
    path: str | None  # where that was written
    html: str | None
    problems: list[str]
    proof: Sequence[str] = ()
    whole: bool = False  # the page holds the output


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
    report_data = report_data_of(case if project._remote else public(case))
    if project._remote:
        text, where, problems = markdown.report(report_data), None, []
    else:
        views = own_views(case, report_data)
        text, problems = views[REPORT], _rewrite(case, views)
        where = None if problems else report_path(case)
    whole = False
    if html is not None:
        write_page(case, path(project, html))
        whole = not is_committed_place(project, path(project, html))
        html = shown(project, path(project, html))
    qualifiers, proof = list(report_data.qualifiers), [str(name) for name in report_data.proofs]
    return Report(
        case.id, report_data.verdict, qualifiers, text, where, html, problems, proof, whole
    )


def _rewrite(case: Case, views: dict[str, str]) -> list[str]:
    try:
        write_own(case, views)
    except (RuleoutError, OSError) as error:
        return [not_rewritten(error)]
    return []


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


def render(result: Report, paint: Paint) -> str:
    verdict = in_words(result.verdict, result.proof)
    said = f"Wrote {result.html} ({verdict})" if result.html else result.text.rstrip("\n")
    warnings = [*result.problems, *[HOLDS_OUTPUT] * result.whole]
    return "\n\n".join([said, *(paint(warning, "warn") for warning in warnings)])
