"""`scope`: where the symptom can be seen today."""

from typing import Annotated

from ruleout.case.vocabulary import LAYERS
from ruleout.casework import inputs
from ruleout.casework.cases import load_to_write
from ruleout.casework.opening import state_scope
from ruleout.casework.writing import Receipt
from ruleout.command.arguments import Arg, Text
from ruleout.project import Project


def scope(
    project: Project,
    *,
    layer: Annotated[str, Arg("The most exact layer that shows the symptom", choices=LAYERS)],
    query: Annotated[str, Arg("The query or command that shows it", metavar="TEXT")],
    gap: Annotated[Text, Arg("What cannot be seen today", metavar="TEXT")] = None,
) -> Receipt:
    """Say where the symptom can be seen most exactly today. The query is noted, not run."""
    layer = inputs.one_of(layer, LAYERS, "layer")
    query = inputs.prose(project, query, "--query")
    gap = inputs.prose(project, gap, "--gap") if gap else None
    written = state_scope(load_to_write(project), layer, query, gap)
    return written.receipt(f"the symptom shows at the {layer} layer")
