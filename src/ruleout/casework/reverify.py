"""A bundled case judged afresh: its verdicts solved again and its audit repeated."""

import os
from typing import NamedTuple

from ruleout.case.replay import verdicts
from ruleout.case.vocabulary import Phase
from ruleout.casework.auditing import audit_case
from ruleout.casework.cases import Case
from ruleout.ledger import Store
from ruleout.ledger.records import MANGLED
from ruleout.project import Project
from ruleout.worktree.git import Worktree


class Reverified(NamedTuple):
    state: str
    cause: list[str]
    qualifiers: list[str]
    failing: list[str]  # the conditions that fail or are unchecked
    verdicts: int  # how many were solved again
    not_recomputable: list[str]  # records whose verdict came from a model since redacted
    redacted: list[str]


def reverify(ledger: Store, case_id: str) -> tuple[Reverified | None, list[str]]:
    """What a reviewer finds, and the reasons to reject the bundle, if there are any."""
    try:
        return _judged(Case(_nowhere(), case_id, ledger.records(case_id), ledger))
    except (*MANGLED, ArithmeticError, AssertionError, LookupError, StopIteration) as error:
        # Whoever signs a bundle can put anything in its attributes, under perfectly good hashes.
        return None, [f"its records do not state what ruleout writes ({error!r})."]


def _nowhere() -> Project:
    """A project with no files, so that a local case of the same name has no say."""
    project = Project()
    project._worktree = Worktree(os.devnull, os.devnull, "")
    return project


def _judged(case: Case) -> tuple[Reverified, list[str]]:
    solved: list[str] = []
    lost: list[str] = []
    for state, verdict in verdicts(case.state):
        erased = state.model and state.model.entry.record.text is None
        (lost if erased else solved).append(verdict.entry.label)
    failures = []
    if solved:
        from ruleout.casework.verdicts import resolve_again

        failures += resolve_again(case.state)
    audit = audit_case(case)
    failing = [each for each in audit.conditions if each.result in ("fail", "unchecked")]
    accepted = case.state.phase is Phase.ACCEPTED
    if accepted and not case.state.cause:
        failures.append("it is accepted, yet names no cause.")
    for each in failing:
        why = next((found.message for found in each.findings if not found.waived), each.result)
        if accepted:
            failures.append(f"it is accepted, yet {each.id} {each.name} does not pass: {why}")
        elif each.id == "TC30":  # an open case may lack much, but not whole records
            failures.append(f"{each.id} {each.name} does not pass: {why}")
    found = Reverified(
        audit.state,
        audit.cause if accepted else [],
        audit.qualifiers,
        [each.id for each in failing],
        len(solved),
        lost,
        [entry.label for entry in case.state.entries if entry.record.text is None],
    )
    return found, failures
