"""Writing a case's views."""

import os
from typing import NamedTuple

from ruleout.errors import RuleoutError
from ruleout.ops.cases import Case
from ruleout.ops.project import case_folder, shown


class Published(NamedTuple):
    report: str
    problems: list[str]


def publish(case: Case) -> Published:
    """Seal a case and rewrite its views. The record is already written, so a failure is a note."""
    from ruleout.ops.sealing import seal_case

    problems = []
    try:
        seal_case(case.project, case.id)
    except RuleoutError as error:
        problems.append(f"Not sealed: {error.message} Once that is mended: ruleout seal")
    report = os.path.join(case_folder(case.project, case.id), "investigation-report.md")
    return Published(shown(case.project, report), problems)
