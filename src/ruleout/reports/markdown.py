"""The Markdown views of a case."""

from ruleout.reports import references as files
from ruleout.reports.logs import log
from ruleout.reports.markup import code, document, plain
from ruleout.reports.postmortem import postmortem, verdict_lines
from ruleout.reports.references import preamble, work_package
from ruleout.reports.report_data import ReportData
from ruleout.reports.view_digest import stamped
from ruleout.text import clip

_LOGS = {
    files.EVIDENCE_LOG: "Evidence log",
    files.HYPOTHESIS_LOG: "Hypothesis log",
    files.MODEL_LOG: "Model change log",
}


def report(case: ReportData, alone: bool = False) -> str:
    """That of an experiment starts with what failed, and ends with how it was made."""
    state, refer = case.state, files.References(case.state, alone)
    body = (*verdict_lines(case, refer), *postmortem(case, refer))
    if not case.is_experiment:
        return document((preamble(state, "Investigation report", case.now), *body))
    probe = "".join(f"{code(clip(words, 120))}: " for _, words in case.probe[:1])
    start = (f"# {plain(clip(state.symptom, 200))}", probe + plain(clip(case.failure, 600)))
    return document((*start, *body, files.imprint(state, case.now)))


def views(case: ReportData, every: bool = True) -> dict[str, str]:
    """Each view's text, by its file's name. An experiment can do with its report alone."""
    if case.is_experiment and not every:
        return {files.REPORT: stamped(case.state, report(case, alone=True))}
    state, now, refer = case.state, case.now, files.References(case.state)
    verdict = [*verdict_lines(case, refer), f"The postmortem: [{files.REPORT}]({files.REPORT})."]
    found = {
        files.REPORT: report(case),
        files.WORK_PACKAGE: document((work_package(state, now), *verdict)),
    }
    for file, title in _LOGS.items():
        found[file] = document((preamble(state, title, now), *verdict, *log(case, refer, file)))
    return {name: stamped(state, text) for name, text in found.items()}
