"""Codex runs a command with no sockets, and hides the machine's other processes from it.

There `curl` and `pgrep` find a running server down, and say so as they would of a dead one.
"""

import os

from ruleout.case.vocabulary import UNCLEAR, is_live
from ruleout.casework.observing.gathering import Gathered

_WHERE = "in Codex's sandbox, with no network and no view of other processes"


def noted(got: Gathered, source: str) -> Gathered:
    """The record says where the command ran, and a reading from a live source is doubtful."""
    if os.environ.get("CODEX_SANDBOX_NETWORK_DISABLED") != "1" or not got.facts.get("captured"):
        return got
    got = got._replace(details=got.details | {"ran": _WHERE})
    if not is_live(source) or (got.facts.get("symptom") == UNCLEAR and not got.problem):
        return got
    why = f"ran {_WHERE}. Ask for leave to run it outside the sandbox."
    return (
        got._replace(problem=f"{got.problem} It {why}") if got.problem else got.doubted(f"it {why}")
    )
