"""The single write path: build a record, solve, let the rules look, and append it."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from ruleout.case import events, schema
from ruleout.case.entries import Entry
from ruleout.case.hypothesis_status import hypothesis_statuses, surplus
from ruleout.case.payloads import Event
from ruleout.case.payloads.parts import Solved
from ruleout.case.readings import is_solved
from ruleout.case.replay import apply, replay
from ruleout.case.state import State, derived
from ruleout.case.timeline import Move, moves
from ruleout.case.vocabulary import EDITION, Phase
from ruleout.casework.cases import Case
from ruleout.casework.pending import Pending, new_record
from ruleout.errors import RuleoutError
from ruleout.gate.advice.steps import next_steps
from ruleout.gate.audit import audit, check_write, may_refuse, name_of
from ruleout.gate.conditions.elimination import conflict
from ruleout.gate.rule import AuditContext, Step
from ruleout.ledger import Record
from ruleout.project import copies
from ruleout.quick_typing import NamedTuple
from ruleout.text import listed

Solver = Callable[[State], Solved]
_SOLVER_RESULTS = {"unknown": "timeout", "contradiction": "unsat", "nothing-fits": "unsat"}
_DEAD_ENDS = {
    "nothing-fits": "Nothing fits: the cause is not in the model.",
    "unknown": "The solver ran out of time, which rules nothing out.",
}
_TRIES_OUTSIDE_THE_LOCK = 3


class Receipt(NamedTuple):
    """What a write did. The last fields are set only for the records that have them."""

    id: str
    case: str
    text_sha256: str
    record_sha256: str
    summary: str
    state: str
    moved: list[Move]
    candidates: list[tuple[str, ...]]
    weakened: list[str]  # in no candidate, and not ruled out as one of several causes
    notes: list[str]
    next: list[str]
    steps: list[Step]
    reliability: str | None = None
    check: str | None = None
    outcome: str | None = None
    problem: str | None = None  # why the evidence counts for nothing
    solver_result: str | None = None
    qualifiers: list[str] | None = None
    path: str | None = None
    symptom: str | None = None  # what a look at it found
    runs: dict[str, int] | None = None  # of such a look: present, absent and broken
    ok: bool = True  # false where the record is written, and a probe has never shown the symptom
    proof: list[str] | None = None
    doubt: str | None = None  # another fair reading would differ, and what settles that
    surplus: list[str] | None = None  # in no candidate, though nothing refutes them
    similar: Sequence[object] | None = None  # of `open`: earlier cases with a like symptom


class Written(NamedTuple):
    case: Case  # with the new record folded in
    entry: Entry
    moved: list[Move]
    notes: list[str]

    def receipt(self, summary: str, *notes: str, **more: Any) -> Receipt:
        state, context = self.case.state, self.case.audit_context()
        steps = next_steps(context, 1)
        return Receipt(
            self.entry.label,
            self.case.id,
            self.entry.record.text_sha256,
            self.entry.hash,
            summary,
            state.phase,
            self.moved,
            context.candidates,
            [name for name, now in hypothesis_statuses(state).items() if now.may_contribute],
            [*notes, *self.notes],
            [step.command for step in steps],
            steps,
            surplus=surplus(state) or None,
            **more,
        )


def commit(
    case: Case,
    build: Callable[[Case], Pending],
    *,
    solver: Solver | None = None,
    within: Callable[[Record], None] | None = None,
) -> Written:
    """Write the record that `build` makes of the case as it is at that moment.

    Building and solving happen outside the lock, and again if the case moved meanwhile.
    `within` runs in the same transaction.
    """
    project, ledger = case.project, case.source
    ledger.ensure_types(schema.TYPES)
    for attempt in range(_TRIES_OUTSIDE_THE_LOCK + 1):
        pending, notes = judged(case, build(case), solver)
        with ledger.transaction(case.id):
            if ledger.records(case.id, after=case.records[-1].position):
                case = Case(project, case.id, ledger.records(case.id), ledger)
                if attempt < _TRIES_OUTSIDE_THE_LOCK:
                    continue
                pending, notes = judged(case, build(case), solver)
            record = ledger.append(pending.draft(case.id), writer=project._writer)
            if within:
                within(record)
        break
    copies.keep(project, case.id)
    return _folded(case, record, notes)


def _folded(case: Case, record: Record, notes: list[str]) -> Written:
    before, phase = hypothesis_statuses(case.state), case.state.phase
    entry = case.extend(record)
    state = case.state
    if phase is not Phase.OPEN and state.phase is Phase.OPEN:
        broken = listed(map(name_of, entry.facts.get("reopens", ())), 4)
        notes.append("The case is open again" + (f": it now fails {broken}." if broken else "."))
    if phase is not Phase.OPEN and entry is not state.decision:
        from ruleout.casework.publishing import publish

        # A decided case's report and seal are out in the open, and must not fall behind.
        notes += publish(case).problems
    verdict = state.verdict
    if verdict and verdict.entry is entry and not verdict.candidates:
        notes.append(_DEAD_ENDS.get(verdict.state) or conflict(state))
    return Written(case, entry, moves(before, hypothesis_statuses(state)), notes)


def judged(case: Case, pending: Pending, solver: Solver | None) -> tuple[Pending, list[str]]:
    """The record with the solver's verdict, and with the conditions that it breaks.

    A copy is of something that has happened already, so nothing refuses it.
    """
    state, is_copy = case.state, "copied" in pending.facts
    accepted = state.phase is Phase.ACCEPTED
    solvable = state.model is not None or pending.event in (Event.MODELLED, Event.TAINTED)
    notes: list[str] = []
    if not (accepted or solvable or may_refuse(pending.event)):
        return pending, notes
    after = _preview(case, pending)
    if may_refuse(pending.event) and not is_copy:
        check_write(AuditContext(after, time.time()))
    if _needs_solving(after):
        from ruleout.casework.verdicts import solve_stored

        try:
            pending = _with_verdict(pending, (solver or solve_stored)(after))
        except RuleoutError as error:
            if pending.event is Event.MODELLED and not is_copy:
                raise
            notes.append(f"Recorded, but not solved: {error.message}")
        if accepted:
            after = _preview(case, pending)
    if accepted and after.phase is Phase.ACCEPTED and after.decision is not after.entries[-1]:
        broken = _newly_blocking(state, after)
        pending = pending.noting({"reopens": broken}) if broken else pending
    return pending, notes


def would_break(case: Case, label: str, solver: Solver | None = None) -> list[str]:
    """The conditions that would newly fail if one record were withdrawn. Nothing is written."""
    from ruleout.casework.verdicts import solve_stored

    pending = new_record(case.state, events.TAINTED({"targets": [label]}), "")
    after = _preview(case, pending)
    if _needs_solving(after):
        after = _preview(case, pending.noting({"solved": (solver or solve_stored)(after)}))
    return _newly_blocking(case.state, after)


def _needs_solving(state: State) -> bool:
    return state.model is not None and not is_solved(state)


def _with_verdict(pending: Pending, verdict: Solved) -> Pending:
    if "hypotheses" in pending.facts:
        result = {"solver_result": _SOLVER_RESULTS.get(verdict["state"], "sat")}
        pending = pending._replace(attributes={**pending.attributes, **result})
    return pending.noting({"solved": verdict})


def _newly_blocking(before: State, after: State) -> list[str]:
    return [id for id in _blocking(after) if id not in _blocking(before)]


@derived
def _blocking(state: State) -> list[str]:
    return [c.rule.id for c in audit(AuditContext(state, time.time())) if c.blocks]


def _preview(case: Case, pending: Pending) -> State:
    """The state as it would be, had the record been written."""
    last, draft = case.records[-1], pending.draft(case.id)
    unwritten = last._replace(
        **draft._asdict(), position=last.position + 1, record_sha256="", text_sha256=""
    )
    after = case.state.copy()
    apply(after, unwritten)
    # An older edition reads the earlier records in its own way too.
    is_current = case.state.edition == after.edition == EDITION
    return after if is_current else replay(case.id, [*case.records, unwritten])
