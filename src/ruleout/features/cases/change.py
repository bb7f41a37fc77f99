"""`change`: leave to intervene, or a change that happened."""

import time
from collections.abc import Sequence
from typing import Annotated

from ruleout.calls import BLANK, call
from ruleout.case import events
from ruleout.case import vocabulary as words
from ruleout.case.facts import Evidence
from ruleout.case.payloads import Changed
from ruleout.case.readings import disturbances, origins, sound, stale_since, unused_leave
from ruleout.case.state import State
from ruleout.casework import inputs
from ruleout.casework.cases import Case, load_to_write
from ruleout.casework.pending import Pending, new_record
from ruleout.casework.writing import Receipt, commit
from ruleout.command.arguments import Arg, Text
from ruleout.gate import remedies
from ruleout.gate.audit import refusal
from ruleout.gate.conditions.evidence import joint_confidence
from ruleout.gate.rule import Finding, Step
from ruleout.project import Project
from ruleout.text import listed, unknown

_NOW = float("inf")


def change(
    project: Project,
    text: Annotated[str, "What is changed"],
    *,
    evidence: Annotated[
        Sequence[str], Arg("Direct evidence of the state to change", metavar="ID", spread=True)
    ] = (),
    irreversible: Annotated[bool, "It cannot be undone"] = False,
    done: Annotated[bool, "It has happened"] = False,
    outside: Annotated[bool, "It is somebody else's deploy or migration, and has happened"] = False,
    kind: Annotated[Text, Arg("What it is for", choices=words.CHANGE_KINDS)] = None,
    affects: Annotated[
        Sequence[str],
        Arg(
            "Sources or origins that it makes stale; the default is all",
            metavar="SOURCE",
            spread=True,
        ),
    ] = (),
) -> Receipt:
    """Ask whether you may change the system or, with --done, record a change that happened.

    A change can destroy evidence, so the go-ahead, called leave, needs fresh direct evidence of
    the state to be changed. A change that is done is always recorded, and makes earlier direct
    evidence stale until it is observed again. An `observability` change, such as a new log line,
    needs no leave and makes nothing stale.
    """
    what = inputs.prose(project, text, "the change")
    kind = kind and inputs.one_of(kind, words.CHANGE_KINDS, "kind")
    done = done or outside

    def build(case: Case) -> Pending:
        state = case.state
        cited = inputs.evidence_named(state, evidence)
        facts: Changed = {
            "done": done,
            "outside": outside,
            "irreversible": irreversible,
            "kind": kind or "other",
            "affects": _affected(state, affects),
            "evidence": [e.label for e in cited if state.stands(e.label)],
        }
        if kind != "observability" and not done:
            _check_leave(state, cited, irreversible)
        elif done and not outside:
            facts = _with_leave(state, facts, kind, what)
        title = "Outside change" if outside else "Change" if done else "Leave for a change"
        links = {"citedEvidence": [state.by_label[label].hash for label in facts["evidence"]]}
        title = f"{title} ({facts['kind']})"
        return new_record(state, events.CHANGED(facts), title, what)._replace(links=links)

    written = commit(load_to_write(project), build)
    state, made = written.case.state, written.case.state.changes[-1]
    if not done:
        flags = f"--kind {made.kind} --done"
        return written.receipt("has leave", f"Once it is made, record it again with {flags}.")
    stale = [e.label for e in sound(state) if stale_since(state, e, _NOW) is made]
    notes = []
    if stale and state.phase is words.Phase.OPEN:
        notes.append(f"Stale until observed again: {listed(stale)}.")
    if unseen := [name for name in made.affects if name not in origins(state)]:
        notes.append(f"No evidence so far comes from {listed(unseen)}.")
    return written.receipt(
        "is on record" + (f", with leave {made.leave}" if made.leave else ""), *notes
    )


def _affected(state: State, given: Sequence[str]) -> list[str]:
    """A mistyped name would make nothing stale, so one that is nearly a known name is an error."""
    from difflib import get_close_matches

    known = list(dict.fromkeys((*words.SOURCES, *origins(state))))
    names = [
        inputs.identifier(n, "--affects") if n not in known else n for n in inputs.split(given)
    ]
    for name in names:
        if name not in known and get_close_matches(name, words.SOURCES, 1, 0.8):
            raise unknown("source", name, known)
    return names


def _with_leave(state: State, facts: Changed, kind: str | None, what: str) -> Changed:
    """The leave with the same words, else the oldest. It speaks where this call is silent."""
    for leave in sorted(unused_leave(state), key=lambda leave: leave.entry.content != what):
        same = leave.entry.content == what
        enough = leave.entry.facts["irreversible"] or not facts["irreversible"]
        observing = kind == "observability" or (same and kind is None)
        fits = observing if leave.kind == "observability" else kind != "observability"
        if enough and fits and all(map(state.stands, leave.evidence)):
            affects = facts["affects"] or (list(leave.affects) if same else [])
            kind = kind or leave.kind
            return {**facts, "leave": leave.entry.label, "kind": kind, "affects": affects}
    return facts


def _check_leave(state: State, cited: list[Evidence], irreversible: bool) -> None:
    def is_fresh(e: Evidence) -> bool:
        usable = e.direct and not e.failed and state.stands(e.label)
        later = any(c.entry.position > e.position and c.touches(e) for c in disturbances(state))
        return usable and not (later if e.after_fix else stale_since(state, e, _NOW))

    fresh = [e.label for e in state.evidence.values() if is_fresh(e)]
    if fresh:
        why = f"ID shows the state to be changed; fresh and direct: {listed(fresh[::-1], 6)}"
        remedy = Step(call("change", BLANK, evidence="ID"), why)
    else:
        remedy = remedies.observe_for("", "look at the state first, then ask again")
    needed = words.ENOUGH_IF_IRREVERSIBLE if irreversible else words.ENOUGH_CONFIDENCE
    joint = joint_confidence(cited, time.time())
    if not cited:
        message = "Leave needs fresh direct evidence of the state to be changed."
    elif unfit := [e.label for e in cited if e.label not in fresh]:
        message = f"{listed(unfit)} is stale, withdrawn, failed or not direct."
    elif joint < needed:
        message = f"The evidence's joint confidence is {joint:.2f}, below {needed}."
        remedy = remedies.observe_for("", "get surer evidence, then ask again")
    else:
        return
    raise refusal("TC34", Finding("leave", message, remedy))
