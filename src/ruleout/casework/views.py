"""Checking the Markdown views in a case's folder, which are what a reviewer reads."""

import os
import time

from ruleout import limits
from ruleout.case.state import State
from ruleout.casework.cases import Case
from ruleout.casework.sealing import seal_of
from ruleout.project import Project, case_folder, shown
from ruleout.reports.references import VIEWS
from ruleout.reports.view_digest import Standard
from ruleout.text import read_text


def views_in(folder: str) -> dict[str, str]:
    """A view that is missing says nothing, so a team may keep any of them out of git."""
    files = {name: os.path.join(folder, name) for name in VIEWS}
    return {n: read_text(f, limits.BUNDLE_BYTES) for n, f in files.items() if os.path.isfile(f)}


def view_faults(project: Project, folder: str, state: State, sealed: int) -> list[str]:
    """A sentence for each view that does not say what the records do. `sealed` is their count."""
    standard = Standard(state, sealed, time.time())
    faults = {name: standard.fault(text) for name, text in views_in(folder).items()}
    return [f"{shown(project, os.path.join(folder, n))} {how}." for n, how in faults.items() if how]


def own_view_faults(case: Case) -> list[str]:
    project = case.project
    seal = seal_of(project, case.id)
    sealed = seal.size if seal else len(case.records)
    return view_faults(project, case_folder(project, case.id), case.state, sealed)
