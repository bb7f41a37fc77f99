"""The audit of a case, as data."""

from collections.abc import Sequence
from typing import NamedTuple

from ruleout.calls import Call
from ruleout.case.facts import Cause
from ruleout.case.fixes import Outcome, latest_fix
from ruleout.case.vocabulary import EDITION, Phase
from ruleout.casework.cases import Case
from ruleout.gate import audit as rules
from ruleout.gate.concerns import waivers
from ruleout.gate.qualifiers import proofs_of, qualifiers
from ruleout.gate.uncertainties import fix_result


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
    views = []
    if strict:
        from ruleout.casework.views import own_view_faults

        views = own_view_faults(case)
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
