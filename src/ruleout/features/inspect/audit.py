"""`audit`: every condition, with its result."""

from collections.abc import Sequence
from typing import Annotated

from ruleout.case.vocabulary import Phase, Proof
from ruleout.casework import inputs
from ruleout.casework.auditing import Audit, AuditCondition, audit_case
from ruleout.casework.cases import load
from ruleout.command.arguments import Arg
from ruleout.command.paint import Paint
from ruleout.project import Project


def audit(
    project: Project,
    *,
    strict: Annotated[
        bool, "Fail unless the case is accepted with no qualifier or failed fix"
    ] = False,
    only: Annotated[
        Sequence[str], Arg("Decide only these, by name or id", metavar="CONDITION", spread=True)
    ] = (),
    cause: Annotated[
        Sequence[str], Arg("Audit as if accepting these", metavar="NAME", spread=True)
    ] = (),
    require: Annotated[
        Sequence[str],
        Arg("Fail unless it is accepted by this proof", metavar="PROOF", choices=tuple(Proof)),
    ] = (),
) -> Audit:
    """Decide every condition. The exit code is 1 if any fails or is unchecked.

    Where the store lacks the case, as in CI, its committed bundle is audited.
    """
    ids = [inputs.condition_named(given) for given in inputs.split(only)]
    case = load(project, remote=True)
    named = tuple(inputs.hypothesis_named(case.state, name) for name in inputs.split(cause))
    proofs = [str(inputs.one_of(name, Proof, "proof")) for name in inputs.split(require)]
    return audit_case(case, strict=strict, only=ids, named=named, require=proofs)


_SHOWN_FINDINGS = 4


def render(result: Audit, paint: Paint) -> str:
    lines = []
    groups: dict[str, list[str]] = {}
    met: dict[str, list[str]] = {}
    for condition in result.conditions:
        if condition.findings:
            lines += _findings(condition, paint)
        elif condition.how:
            met.setdefault(condition.how, []).append(condition.name)
        else:
            basis = f" ({condition.basis})" if condition.result == "pass" else ""
            groups.setdefault(condition.result + basis, []).append(condition.name)
    lines += [f"{paint(', '.join(names), 'bold')}: {how}" for how, names in met.items()]
    lines += [
        f"{paint(group, 'bold')}: {', '.join(names)}" for group, names in sorted(groups.items())
    ]
    if "pass (declared)" in groups:
        lines.append(
            paint("declared: it rests on what was stated, or how evidence was labelled", "dim")
        )
    for name, reasons in result.reasons.items():
        lines += [
            f"{paint('qualifier', 'warn')} {name}: {why}" for why in reasons[:_SHOWN_FINDINGS]
        ]
    lines += (paint(said, "warn") for said in result.waivers)
    if result.unsealed:
        lines.append(f"{paint('unsealed', 'warn')}: restore its seal from git, or: ruleout seal")
    lines += [f"{paint('view', 'bad')}: {fault}" for fault in result.view_faults]
    if result.failed_fix:
        lines.append(paint(result.failed_fix, "bad"))
    return "\n".join([*lines, _conclusion(result, paint)])


def _findings(condition: AuditCondition, paint: Paint) -> list[str]:
    tone = "warn" if condition.result == "waived" else "bad"
    lines = [f"{paint(condition.result, tone)} {condition.id} {condition.name}"]
    for finding in condition.findings[:_SHOWN_FINDINGS]:
        lines.append(f"  {finding.message}" + (" (waived)" if finding.waived else ""))
        if not finding.waived:
            lines.append(f"  mend: {finding.remedy.because(finding.why)}")
    if more := len(condition.findings[_SHOWN_FINDINGS:]):
        lines.append(f"  and {more} more")
    return lines


def _conclusion(result: Audit, paint: Paint) -> str:
    failing = sum(condition.result == "fail" for condition in result.conditions)
    unchecked = sum(condition.result == "unchecked" for condition in result.conditions)
    said = f"{failing} failing, {unchecked} unchecked"
    if not (failing or unchecked):
        said = "no condition fails" + ("" if result.ok else f", but {_lacks(result)}")
    by = f" by {' and '.join(result.proof)}" if result.proof else ""
    return f"{result.case} ({result.state}{by}): {paint(said, 'good' if result.ok else 'bad')}"


def _lacks(result: Audit) -> str:
    if result.lacking:
        return f"it is not accepted by {' or by '.join(result.lacking)}"
    if result.view_faults:
        return "the views are not the record's: ruleout materialize"
    if result.unsealed:
        return "--strict needs a seal"
    if result.state != Phase.ACCEPTED:
        return "--strict needs an accepted case"
    return f"--strict allows no {'qualifier' if result.qualifiers else 'fix that did not work'}"
