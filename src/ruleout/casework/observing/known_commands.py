"""The key under which a case knows a command, whichever version's rules masked it there."""

from ruleout.case.state import State
from ruleout.probes.commands import command_key
from ruleout.probes.masking import MARK
from ruleout.project import Project, mask
from ruleout.text import printable


def key_in(project: Project, state: State, command: str) -> str:
    """A key is made from the masked command, so new masking rules would make it another command."""
    whole = printable(command)
    own = command_key(mask(project, whole))
    known = {e.command_key: e.command or "" for e in state.evidence.values()}
    if model := state.model:
        known |= {check.command_key: model.command(name) for name, check in model.checks.items()}
    if own in known:
        return own
    if command_key(whole) in known:
        return command_key(whole)
    for key, stored in known.items():
        if key and MARK in stored:
            from ruleout.probes.masking.recognising import was_made_from

            if was_made_from(stored, whole, project._masker.mask):
                return key
    return own
