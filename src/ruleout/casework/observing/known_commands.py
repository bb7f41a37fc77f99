"""The key under which a case knows a command."""

from ruleout.case.state import State
from ruleout.probes.commands import command_key
from ruleout.project import Project, mask
from ruleout.text import printable


def key_in(project: Project, state: State, command: str) -> str:
    """A key is made from the masked command, and what is masked can differ between machines."""
    whole = printable(command)
    own = command_key(mask(project, whole))
    known = {e.command_key for e in state.evidence.values()}
    if model := state.model:
        known |= {check.command_key for check in model.checks.values()}
    return command_key(whole) if own not in known and command_key(whole) in known else own
