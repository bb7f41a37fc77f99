"""Writing a case as one HTML page."""

from ruleout.casework.cases import Case
from ruleout.casework.publishing import dossier_for
from ruleout.files import write_file


def write_page(case: Case, target: str) -> None:
    from ruleout.casework.fragility import single_points
    from ruleout.reports.html import report_page

    case, dossier = dossier_for(case, target)
    write_file(target, report_page(dossier, single_points(case, dossier)))
