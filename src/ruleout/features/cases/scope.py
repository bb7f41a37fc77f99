"""`scope`: where the symptom can be seen today."""

from typing import Annotated

from ruleout.case import events
from ruleout.case.payloads import Scoped, ScopedDetails
from ruleout.case.vocabulary import LAYERS
from ruleout.casework import inputs
from ruleout.casework.cases import Case, load_to_write
from ruleout.casework.pending import Pending, hypothesis_event
from ruleout.casework.writing import Receipt, commit
from ruleout.command.arguments import Arg
from ruleout.project import Project, inventory
from ruleout.shell.commands import command_key

Text = str | None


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
    details: ScopedDetails = {"gap": inputs.prose(project, gap, "--gap")} if gap else {}

    def build(case: Case) -> Pending:
        facts: Scoped = {"layer": layer, "gap": bool(gap), "command_key": command_key(query)}
        label, title = case.state.revision_label("H0"), f"Symptom claimed at the {layer} layer"
        pending = hypothesis_event(
            case.state, events.SCOPED(facts, details), title, {"event": "symptom-claimed"}, label
        )
        return pending._replace(content=query)

    written = commit(load_to_write(project), build)
    inventory.note_ceiling(project, written.case.id, layer, query, details.get("gap"))
    return written.receipt(f"the symptom shows at the {layer} layer")
