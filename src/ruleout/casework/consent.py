"""The user's own reply to a proposal, as a hook heard it."""

import os

from ruleout import limits
from ruleout.case.entries import Entry
from ruleout.case.state import State
from ruleout.files import write_file
from ruleout.project import Project, mask, state_folder
from ruleout.text import printable


def reply_file(project: Project, proposal: Entry) -> str:
    return os.path.join(state_folder(project), f"reply-{proposal.hash[:16]}")


def keep_reply(project: Project, state: State, prompt: str) -> None:
    """For a hook: keep what the user just said, if a skip is waiting for their answer."""
    if state.open_proposal is None:
        return
    said = mask(project, printable(prompt[: limits.KEPT_OUTPUT_BYTES]))
    state_folder(project, create=True)
    write_file(reply_file(project, state.open_proposal), said)
