"""The audit: every condition, with its result."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from ruleout.case.facts import Cause
from ruleout.case.vocabulary import Phase
from ruleout.ops import inputs
from ruleout.ops.arguments import Arg
from ruleout.ops.cases import Case, load
from ruleout.ops.project import Project
from ruleout.rules import audit as rules
from ruleout.rules.qualifiers import qualifiers


class AuditFinding(NamedTuple):
    subject: str
    message: str
    remedy: str
    why: str
    waived: bool


class AuditCondition(NamedTuple):
    id: str
    name: str
    result: str
    basis: str
    statement: str
    findings: list[AuditFinding]


class Audit(NamedTuple):
    ok: bool
    case: str
    state: str
    cause: list[str]
    conditions: list[AuditCondition]
    qualifiers: list[str]
    reasons: dict[str, list[str]]  # for each qualifier
    strict: bool


def audit(
    project: Project,
    *,
    strict: Annotated[bool, "Fail unless the case is accepted with no qualifier"] = False,
    only: Annotated[
        Sequence[str], Arg("Decide only these, such as TC30,TC35", metavar="IDS", spread=True)
    ] = (),
    cause: Annotated[
        Sequence[str], Arg("Audit as if accepting these", metavar="NAME", spread=True)
    ] = (),
) -> Audit:
    """Decide every condition. The exit code is 1 if any fails or is unchecked.

    Where the store lacks the case, as in CI, its committed bundle is audited.
    """
    ids = [inputs.one_of(id, rules.RULES, "condition") for id in inputs.split(only)]
    case = load(project, remote=True)
    named = tuple(inputs.hypothesis_named(case.state, name) for name in inputs.split(cause))
    return audit_case(case, strict=strict, only=ids, named=named)


def audit_case(
    case: Case, *, strict: bool = False, only: Sequence[str] = (), named: Cause = ()
) -> Audit:
    inquiry = case.inquiry(named, verified=True)
    conditions = rules.audit(inquiry, only or rules.RULES)
    reasons = qualifiers(inquiry)
    confirmed = case.state.phase is Phase.ACCEPTED and not reasons
    return Audit(
        not any(condition.blocks for condition in conditions) and (confirmed or not strict),
        case.id,
        case.state.phase,
        list(inquiry.cause),
        [_listed(condition) for condition in conditions],
        list(reasons),
        reasons,
        strict,
    )


def _listed(condition: rules.Condition) -> AuditCondition:
    rule = condition.rule
    findings = [
        AuditFinding(f.subject, f.message, f.remedy.command, f.remedy.why, f in condition.waived)
        for f in (*condition.findings, *condition.waived)
    ]
    statement = rules.statement(rule)
    return AuditCondition(
        rule.id, rule.slug, condition.result, condition.basis, statement, findings
    )
