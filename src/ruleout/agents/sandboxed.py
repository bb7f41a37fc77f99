"""What the hooks do for commands that ran in a client's sandbox. Hooks run outside it."""

from ruleout.agents.payloads import Json, Payload
from ruleout.casework.cases import Case
from ruleout.project import copies, is_switched

_SWITCHED = (
    "A ruleout experiment has switched this project's files, and has not finished."
    " If it is still running, wait for it: the end of this session may kill it."
    " Then run `ruleout status`, which puts back whatever is still switched."
)


def attend(event: str, case: Case, payload: Payload) -> Json | None:
    """Keep the case's spare copy, and speak up about an experiment that has not ended.

    A sandbox forbids writing the copy. And when it ends it kills all its processes at once, so
    the watcher that would restore an experiment's files dies too. By now the hook has restored
    them, unless the experiment still runs or there are commands to run, which no hook does.
    """
    if event not in ("start", "stop"):
        return None
    copies.keep_current(case.project, case.id)
    if not is_switched(case.project):
        return None
    if event == "start":
        return payload.add_context(_SWITCHED)
    return None if payload.must_stop else payload.send_back(_SWITCHED)
