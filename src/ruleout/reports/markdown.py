"""The five Markdown views of a case."""

from ruleout.reports import references as files
from ruleout.reports.logs import log
from ruleout.reports.markup import document
from ruleout.reports.postmortem import postmortem, verdict_lines
from ruleout.reports.references import preamble, work_package
from ruleout.reports.report_data import ReportData
from ruleout.reports.view_digest import stamped

_LOGS = {
    files.EVIDENCE_LOG: "Evidence log",
    files.HYPOTHESIS_LOG: "Hypothesis log",
    files.MODEL_LOG: "Model change log",
}


def report(case: ReportData) -> str:
    refer = files.References(case.state)
    start = preamble(case.state, "Investigation report", case.now)
    return document((start, *verdict_lines(case, refer), *postmortem(case, refer)))


def views(case: ReportData) -> dict[str, str]:
    """Each view's text, by its file's name."""
    state, now, refer = case.state, case.now, files.References(case.state)
    verdict = [*verdict_lines(case, refer), f"The postmortem: [{files.REPORT}]({files.REPORT})."]
    found = {
        files.REPORT: report(case),
        files.WORK_PACKAGE: document((work_package(state, now), *verdict)),
    }
    for file, title in _LOGS.items():
        found[file] = document((preamble(state, title, now), *verdict, *log(case, refer, file)))
    return {name: stamped(state, text) for name, text in found.items()}
