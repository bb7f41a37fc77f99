"""A case judged afresh: its conditions, its Markdown views and, in a bundle, its verdicts."""

import os
import time
from collections.abc import Sequence
from typing import NamedTuple

from ruleout import limits
from ruleout.calls import Call
from ruleout.case.facts import Cause
from ruleout.case.fixes import Outcome, latest_fix
from ruleout.case.replay import verdicts
from ruleout.case.state import State
from ruleout.case.vocabulary import EDITION, Phase
from ruleout.casework.cases import Case
from ruleout.casework.sealing import seal_of
from ruleout.gate import audit as rules
from ruleout.gate.concerns import fix_result, waivers
from ruleout.gate.qualifiers import proofs_of, qualifiers
from ruleout.ledger import Store
from ruleout.ledger.records import MANGLED
from ruleout.project import Project, case_folder, shown
from ruleout.reports.references import VIEWS
from ruleout.reports.view_digest import Standard
from ruleout.text import read_text
from ruleout.worktree.git import Worktree


class AuditFinding(NamedTuple):
    subject: str
    message: str
    remedy: Call
    why: str
    waived: bool


class AuditCondition(NamedTuple):
    id: str
    name: str
    result: str
    basis: str
    statement: str
    findings: list[AuditFinding]
    how: str = ""  # where a measurement meets it


class Audit(NamedTuple):
    ok: bool
    case: str
    state: str
    cause: list[str]
    conditions: list[AuditCondition]
    qualifiers: list[str]
    reasons: dict[str, list[str]]  # for each qualifier
    strict: bool
    edition: int = EDITION  # of the gate that judged it
    advice: Sequence[str] = ()  # always empty; released programs read the key
    unsealed: bool = False  # accepted, and the tree holds no seal of it
    failed_fix: str | None = None  # says so, while the latest fix did not work
    proof: Sequence[str] = ()
    lacking: Sequence[str] = ()  # the proofs that were required, and that the case does not have
    view_faults: Sequence[str] = ()  # with `strict`: how the views differ from the records
    waivers: Sequence[str] = ()  # of concerns, each with its reason


def audit_case(
    case: Case,
    *,
    strict: bool = False,
    only: Sequence[str] = (),
    named: Cause = (),
    require: Sequence[str] = (),
) -> Audit:
    context = case.audit_context(named, verified=True)
    conditions = rules.audit(context, only or rules.RULES)
    reasons = qualifiers(context)
    fix = latest_fix(case.state) if case.state.edition >= 2 else None
    failed_fix = fix_result(case.state) if fix and fix.outcome is Outcome.FAILED else None
    confirmed = case.state.phase is Phase.ACCEPTED and not (
        reasons or failed_fix or case.is_unsealed()
    )
    proof = [str(name) for name in proofs_of(context)]
    lacking = [name for name in require if name not in proof]
    views = _own_view_faults(case) if strict else []
    return Audit(
        not (lacking or views)
        and not any(condition.blocks for condition in conditions)
        and (confirmed or not strict),
        case.id,
        case.state.phase,
        list(context.cause),
        [_listed(condition) for condition in conditions],
        list(reasons),
        reasons,
        strict,
        case.state.edition,
        [],
        case.is_unsealed(),
        failed_fix,
        proof,
        lacking,
        views,
        waivers(case.state),
    )


def _listed(condition: rules.Condition) -> AuditCondition:
    rule = condition.rule
    findings = [
        AuditFinding(f.subject, f.message, f.remedy.command, f.remedy.why, f in condition.waived)
        for f in (*condition.findings, *condition.waived)
    ]
    statement = rules.statement(rule)
    return AuditCondition(
        rule.id, rule.slug, condition.result, condition.basis, statement, findings, condition.how
    )


def views_in(folder: str) -> dict[str, str]:
    """A view that is missing says nothing, so a team may keep any of them out of git."""
    files = {name: os.path.join(folder, name) for name in VIEWS}
    return {n: read_text(f, limits.BUNDLE_BYTES) for n, f in files.items() if os.path.isfile(f)}


def view_faults(project: Project, folder: str, state: State, sealed: int) -> list[str]:
    """A sentence for each view that does not say what the records do. `sealed` is their count."""
    standard = Standard(state, sealed, time.time())
    faults = {name: standard.fault(text) for name, text in views_in(folder).items()}
    return [f"{shown(project, os.path.join(folder, n))} {how}." for n, how in faults.items() if how]


def _own_view_faults(case: Case) -> list[str]:
    project = case.project
    seal = seal_of(project, case.id)
    sealed = seal.size if seal else len(case.records)
    return view_faults(project, case_folder(project, case.id), case.state, sealed)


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
