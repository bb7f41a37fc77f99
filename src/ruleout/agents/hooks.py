"""What each hook does while a case is open."""

import json
import os

from ruleout.agents.payloads import Json, Payload
from ruleout.case.readings import unused_leave
from ruleout.case.state import State
from ruleout.case.vocabulary import Phase
from ruleout.casework.cases import Case, load
from ruleout.command.paint import PLAIN
from ruleout.errors import NotFound
from ruleout.files import write_file
from ruleout.gate.rule import can_experiment
from ruleout.project import Project, case_folder, copies, is_switched, root, shown, state_folder
from ruleout.text import clip

_SWITCHED = (
    "A ruleout experiment has switched this project's files, and has not finished."
    " If it is still running, wait for it: the end of this session may kill it."
    " Then run `ruleout status`, which puts back whatever is still switched."
)
_SESSIONS_KEPT = 50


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


def answer(event: str, project: Project, payload: Payload) -> Json | None:
    try:
        case = load(project)
    except NotFound:  # the current case's store has been deleted
        return None
    if warning := attend(event, case, payload):
        return warning
    if case.state.phase is not Phase.OPEN:
        return None
    hooks = {"start": _start, "prompt": _prompt, "stop": _stop, "edit": _edit}
    return hooks[event](case, payload)


def _start(case: Case, payload: Payload) -> Json:
    # Compaction comes in the middle of a turn, whose work must still count when it stops.
    if payload.text("source") != "compact":
        _catch_up(case, payload.session)
    return payload.add_context(
        "A ruleout case is open in this project. If your task concerns it, go on from `next:`"
        f" with the ruleout skill.\n\n{_status(case)}"
    )


def _prompt(case: Case, payload: Payload) -> None:
    if case.state.open_proposal and payload.typed:
        from ruleout.casework.consent import keep_reply

        keep_reply(case.project, case.state, payload.typed)
    _catch_up(case, payload.session)


def _stop(case: Case, payload: Payload) -> Json | None:
    worked_on = _catch_up(case, payload.session)
    # A proposal waits for the user, and stopping is how the agent asks.
    if not worked_on or payload.must_stop or case.state.open_proposal:
        return None
    return payload.send_back(
        "The ruleout case has no verdict yet. Go on from `next:`, or end it with"
        ' `ruleout close --inconclusive "..."`. If you need the user, stop again, and tell them'
        f" that no cause is established.\n\n{_status(case)}"
    )


def _edit(case: Case, payload: Payload) -> Json | None:
    project = case.project
    top = os.path.realpath(root(project)) + os.sep
    notes = os.path.realpath(os.path.dirname(case_folder(project, case.id))) + os.sep
    held = [p for p in payload.edited_paths() if p.startswith(top) and not p.startswith(notes)]
    # An experiment takes the edits out again as it needs, so they spoil nothing.
    if not held or can_experiment(case.state) or _has_leave(case.state):
        return None
    return payload.deny(
        f"The edit of {clip(shown(project, held[0]), 200)} is held: the ruleout case"
        f" {clip(case.id, 64)} is open, and a change now would spoil its evidence.\n"
        "If the bug shows in this checkout, show it, and then edit freely:"
        " ruleout observe --probe -- COMMAND\n"
        "Else reach a verdict before you fix it: ruleout next\n"
        'To add logging or a probe: ruleout change "..." --kind observability\n'
        'To intervene now: ruleout change "..." --evidence ID\n'
        "Files under investigations/ are never held."
    )


def _has_leave(state: State) -> bool:
    return any(all(map(state.stands, leave.evidence)) for leave in unused_leave(state))


def _status(case: Case) -> str:
    from ruleout.features.inspect.status import render as status
    from ruleout.features.inspect.status import status_of

    return PLAIN.finish(status(status_of(case), PLAIN))


def _catch_up(case: Case, session: str) -> bool:
    """Note that a session has reached the case's last record. True if it had not before."""
    file = os.path.join(state_folder(case.project, create=True), "sessions.json")
    try:
        with open(file, encoding="utf-8") as opened:
            reached = dict(json.load(opened))
    except (OSError, ValueError, TypeError):  # only a reminder depends on it
        reached = {}
    key, last = clip(f"{session} {case.id}", 200), case.records[-1].record_sha256
    if reached.pop(key, None) == last:
        return False
    recent = [*reached.items(), (key, last)][-_SESSIONS_KEPT:]
    write_file(file, json.dumps(dict(recent)))
    return True
