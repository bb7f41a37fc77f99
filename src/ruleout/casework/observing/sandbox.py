"""Codex runs a command with no sockets, and hides the machine's other processes from it.

There `curl` and `pgrep` find a running server down, and say so as they would of a dead one.
"""

import os

from ruleout.case.payloads import ObservedDetails
from ruleout.case.vocabulary import is_live

_WHERE = "in Codex's sandbox, with no network and no view of other processes"


def remarks(source: str) -> ObservedDetails:
    """The record says where the command ran, and a reading from a live source is doubtful."""
    if os.environ.get("CODEX_SANDBOX_NETWORK_DISABLED") != "1":
        return {}
    doubt = f"it ran {_WHERE}. Ask for leave to run it outside the sandbox."
    return {"ran": _WHERE, "doubt": doubt} if is_live(source) else {"ran": _WHERE}
