"""`note`: the narrative, the doubts and the next steps."""

from collections.abc import Sequence
from typing import Annotated

from ruleout.case import events
from ruleout.case.payloads import NotedDetails
from ruleout.casework import inputs
from ruleout.casework.cases import Case, load_to_write
from ruleout.casework.observing.quoting import in_the_clear
from ruleout.casework.pending import Pending, report_version
from ruleout.casework.publishing import publish, stage_command
from ruleout.casework.writing import Receipt, commit
from ruleout.command.arguments import Arg, Text
from ruleout.errors import BadInput
from ruleout.project import Project


def note(
    project: Project,
    text: Annotated[Text, "The narrative so far"] = None,
    *,
    doubt: Annotated[Sequence[str], Arg("A remaining uncertainty", metavar="TEXT")] = (),
    next: Annotated[Sequence[str], Arg("A next step", metavar="TEXT")] = (),
) -> Receipt:
    """Write a new version of the report: the narrative so far, remaining doubts, next steps.

    It also seals the case and writes its views, so that its folder is ready to commit. Whoever
    pulls that carries on from `ruleout status`.
    """
    if not (text or doubt or next):
        raise BadInput("the note is empty. Give its text, --doubt or --next.")
    content = inputs.prose(project, text, "the note") if text else ""
    details: NotedDetails = {
        "doubts": [inputs.prose(project, line, "--doubt") for line in doubt],
        "next": [inputs.prose(project, line, "--next") for line in next],
    }

    def build(case: Case) -> Pending:
        noted = events.NOTED({"next": bool(next)}, details)
        return report_version(case.state, noted, "Note", content)

    written = commit(load_to_write(project), build)
    case = written.case
    if case.state.decision:  # every write to a decided case publishes it
        return written.receipt("noted")
    published = publish(case)
    ready = f"To hand the case over, commit its folder: {stage_command(project, case.id)}"
    said = [*in_the_clear(case), *(published.problems or [ready])]
    return written.receipt("noted", *said, path=published.report)
