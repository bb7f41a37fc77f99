"""Writing a case's views and its report, and the `git add` that a reply offers for them."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from shlex import join
from typing import NamedTuple

from ruleout.case.probe import probe_of
from ruleout.case.state import State
from ruleout.casework import sealing
from ruleout.casework.cases import Case
from ruleout.casework.committed import MERGE, files_of
from ruleout.casework.withholding.sharing import is_committed_place, to_publish
from ruleout.checkpoints import links as checkpoint_links
from ruleout.errors import RuleoutError
from ruleout.files import write_file
from ruleout.project import Project, case_folder, has_store, inventory, mask, root, shown
from ruleout.reports import markdown
from ruleout.reports.references import REPORT, VIEWS
from ruleout.reports.report_data import ReportData, Seal, Surroundings
from ruleout.shell.commands import paths_named
from ruleout.worktree import repository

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


class Published(NamedTuple):
    report: str
    problems: list[str]


def publish(case: Case, *, afresh: bool = False) -> Published:
    """Seal a case and rewrite its views. The record is already written, so a failure is a note."""
    problems = []
    try:
        sealing.seal_case(case.project, case.id)
    except (RuleoutError, OSError) as error:
        problems.append(f"Not sealed: {error} Once that is mended: ruleout seal")
        if getattr(error, "remedy", None) == MERGE:
            # The views stay too: they belong with the colleague's bundle, until the merge.
            return Published(report_path(case), [f"Not sealed: {error}"])
    try:
        write_views(case, afresh=afresh)
    except Exception as error:
        # Even a fault of ours must not make a recorded decision look as if it had been refused.
        problems.append(not_rewritten(error))
    return Published(report_path(case), problems)


def write_views(case: Case, *, afresh: bool = False) -> None:
    write_own(case, own_views(case, report_data_of(public(case)), afresh=afresh))


def own_views(case: Case, data: ReportData, *, afresh: bool = False) -> dict[str, str]:
    """Logs that are in the case's folder are kept in step, until a decision starts it afresh."""
    folder = case_folder(case.project, case.id)
    has_logs = any(os.path.exists(f"{folder}/{name}") for name in VIEWS if name.endswith("log.md"))
    return markdown.views(data, every=has_logs and not afresh)


def write_own(case: Case, views: dict[str, str]) -> None:
    folder = case_folder(case.project, case.id)
    write_folder(folder, views)
    for name in set(VIEWS) - set(views):
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(folder, name))


def public(case: Case) -> Case:
    """The case as its committed bundle would show it."""
    records = to_publish(case.project, case.id, case.records)
    return Case(case.project, case.id, records, case.source)


def report_data_for(case: Case, target: str) -> tuple[Case, ReportData]:
    """For a file or a folder: without the output under `investigations/`, and whole elsewhere."""
    whole = not is_committed_place(case.project, target)
    case = case if whole else public(case)
    return case, report_data_of(case, whole=whole)


def report_data_of(case: Case, *, whole: bool = False) -> ReportData:
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    around = surroundings(case.project, case.id)._replace(whole=whole)
    return ReportData(case.audit_context(verified=True), around, now)


def surroundings(project: Project, case_id: str) -> Surroundings:
    seal = None
    if info := sealing.seal_of(project, case_id):
        seal = Seal(*info, os.path.relpath(files_of(project, case_id)[1], root(project)))
    points = checkpoint_links.of_case(project, case_id) if has_store(project) else []
    tools = [(name, grade, mask(project, how)) for name, grade, how in inventory.tools(project)]
    return Surroundings(tools, points, seal)


def report_path(case: Case) -> str:
    return shown(case.project, os.path.join(case_folder(case.project, case.id), REPORT))


def stage_command(project: Project, case_id: str, *more: str) -> str:
    folder = case_folder(project, case_id)
    paths = filter(os.path.exists, (folder, f"{os.path.dirname(folder)}/.gitattributes"))
    return git_add(project, [*(shown(project, path) for path in paths), *more])


def write_folder(folder: str, views: dict[str, str]) -> None:
    for name, text in views.items():
        write_file(os.path.join(folder, name), text)


def not_rewritten(error: Exception) -> str:
    return f"The views were not rewritten: {error} Once that is mended: ruleout materialize"
