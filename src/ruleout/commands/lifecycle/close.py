"""`close`: the honest exits, with no verdict."""

from typing import Annotated

from ruleout.case import events
from ruleout.case.vocabulary import Phase
from ruleout.casework import inputs
from ruleout.casework.cases import Case, load_to_write
from ruleout.casework.pending import Pending, report_version
from ruleout.casework.writing import Receipt, commit
from ruleout.commands.arguments import Arg
from ruleout.commands.lifecycle.concluding import conclude
from ruleout.errors import BadInput
from ruleout.project import Project

Text = str | None


def close(
    project: Project,
    *,
    inconclusive: Annotated[Text, Arg("Why no cause can be shown", metavar="TEXT")] = None,
    mitigated: Annotated[Text, Arg("What stopped the symptom", metavar="TEXT")] = None,
) -> Receipt:
    """End the case without a verdict. This is always allowed, and later work reopens it."""
    if (inconclusive is None) == (mitigated is None):
        raise BadInput("give one of --inconclusive TEXT and --mitigated TEXT.")
    phase = Phase.MITIGATED if inconclusive is None else Phase.INCONCLUSIVE
    why = inputs.prose(project, inconclusive or mitigated or "", f"--{phase}")

    def build(case: Case) -> Pending:
        pending = report_version(
            case.state, events.CLOSED({"as": str(phase)}), f"Closed as {phase}", "8"
        )
        return pending._replace(content=why)

    return conclude(commit(load_to_write(project), build))
