"""`kind`: switching the conditions of a kind of case on or off."""

from typing import Annotated

from ruleout.case import events
from ruleout.case.vocabulary import KINDS
from ruleout.casework import inputs
from ruleout.casework.cases import Case, load_to_write
from ruleout.casework.pending import Pending, report_version
from ruleout.casework.writing import Receipt, commit
from ruleout.command.arguments import Arg
from ruleout.project import Project


def kind(
    project: Project,
    kind: Annotated[str, Arg("The kind", choices=KINDS)],
    *,
    off: Annotated[bool, "Switch it off"] = False,
) -> Receipt:
    """Switch a case kind on or off. Each kind adds its own conditions."""
    name = inputs.one_of(kind, KINDS, "kind")
    title = f"Kind {name} is {'off' if off else 'on'}"

    def build(case: Case) -> Pending:
        state = case.state
        kinds = [known for known in state.kinds if known != name] + ([name] if not off else [])
        return report_version(state, events.KINDS({"kinds": kinds}), title)

    return commit(load_to_write(project), build).receipt(title.lower())
