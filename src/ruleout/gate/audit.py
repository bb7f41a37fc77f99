"""Every rule, decided."""

from collections.abc import Iterable
from enum import StrEnum

from ruleout.case.payloads import Event
from ruleout.case.vocabulary import Proof
from ruleout.errors import Refused
from ruleout.gate.conditions import (  # noqa: F401  (importing them registers their rules)
    causes,
    conduct,
    elimination,
    evidence,
    groundwork,
    kinds,
)
from ruleout.gate.rule import INSTEAD, REGISTRY, AuditContext, Finding, Met, Note, Rule, advice
from ruleout.quick_typing import NamedTuple

RULES = {id: REGISTRY[id] for id in sorted(REGISTRY, key=lambda id: (id[0], int(id.lstrip("TCX"))))}


class Result(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    NOT_APPLICABLE = "n/a"
    WAIVED = "waived"
    UNCHECKED = "unchecked"


class Condition(NamedTuple):
    rule: Rule
    result: Result
    basis: str  # computed or declared
    findings: list[Finding]
    waived: list[Finding]
    how: str = ""  # where a measurement meets it

    @property
    def blocks(self) -> bool:
        return self.result in (Result.FAIL, Result.UNCHECKED)


def name_of(id: str) -> str:
    """What replies call a condition: `classes-covered` for TC8. Any other word stays as it is."""
    return RULES[id].slug if id in RULES else id


def statement(rule: Rule) -> str:
    """When the condition passes, in one sentence."""
    return (rule.decide.__doc__ or rule.slug).split("\n")[0]


def decide(case: AuditContext, rule: Rule) -> Condition:
    said: list[Finding | Note | Met]
    if case.proof is not Proof.ELIMINATION:
        from ruleout.gate.conditions import accounting, experiment  # noqa: F401  (as above)
    # Every accounting is a computation with a residual, whatever the kind of its case.
    kind = None if (case.proof, rule.id) == (Proof.ACCOUNTING, "TC26") else rule.kind
    if rule.since > case.state.edition or (kind and kind not in case.state.kinds):
        said = [Note.NOT_APPLICABLE]
    elif rule.of_cause and not case.cause:
        said = [Note.UNCHECKED]
    else:
        said = list(INSTEAD.get((case.proof, rule.id), rule.decide)(case))
    excused = {
        subject
        for waiver in case.state.standing(Event.WAIVED)
        if waiver.facts["condition"] == rule.id
        for subject in waiver.facts["subjects"]
    }
    found = [item for item in said if isinstance(item, Finding)]
    waived = [f for f in found if rule.waivable and f.waivable and f.subject in excused]
    findings = [f for f in found if f not in waived]
    if findings:
        result = Result.FAIL
    elif Note.UNCHECKED in said:
        result = Result.UNCHECKED
    elif waived:
        result = Result.WAIVED
    else:
        result = Result.NOT_APPLICABLE if Note.NOT_APPLICABLE in said else Result.PASS
    basis = "declared" if Note.DECLARED in said or result is Result.WAIVED else "computed"
    how = " ".join(item.how for item in said if isinstance(item, Met))
    return Condition(rule, result, basis, findings, waived, how)


def audit(case: AuditContext, only: Iterable[str] = RULES) -> list[Condition]:
    return [decide(case, RULES[id]) for id in only]


def refusal(id: str, finding: Finding, more: str = "") -> Refused:
    return Refused(
        finding.message + more, code=f"{id} {name_of(id)}", remedy=advice(finding.remedy)
    )


def may_refuse(event: Event) -> bool:
    return any(event in rule.refuses for rule in RULES.values())


def check_write(case: AuditContext) -> None:
    """Refuse the newest record, if a rule names it as the offender."""
    last = case.state.entries[-1]
    if "switch" in last.facts or "witness" in last.facts:
        return  # a measurement needs no groundwork but its probe
    for rule in RULES.values():
        if last.event in rule.refuses:
            for finding in decide(case, rule).findings:
                if finding.offender == last.label:
                    raise refusal(rule.id, finding)
