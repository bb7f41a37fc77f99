"""`waive`: a recorded exception to one condition."""

from typing import Annotated

from ruleout.calls import call
from ruleout.case import events
from ruleout.case.proofs.concerns import KINDS
from ruleout.case.proofs.experiments import experiment_on, experiments
from ruleout.casework import inputs
from ruleout.casework.cases import Case, load_to_write
from ruleout.casework.pending import Pending, new_record
from ruleout.casework.writing import Receipt, commit
from ruleout.command.arguments import Arg
from ruleout.errors import Refused
from ruleout.gate.audit import RULES, decide
from ruleout.gate.concerns import waivers
from ruleout.gate.rule import advice
from ruleout.project import Project
from ruleout.text import listed

WAIVABLE = {id: rule.slug for id, rule in RULES.items() if rule.waivable}


def waive(
    project: Project,
    condition: Annotated[
        str,
        Arg(
            "The condition, by name or id, or a concern",
            choices=(*WAIVABLE.values(), *WAIVABLE, *KINDS),
        ),
    ],
    *,
    reason: Annotated[str, Arg("Why it could not be met", metavar="TEXT")],
) -> Receipt:
    """Waive a condition's present findings. Later findings are not covered.

    Only conditions on the order of events can be waived, and the verdict is then qualified.
    A concern about a true fix can be waived too. It then qualifies nothing, and every view shows
    the reason.
    """
    why = inputs.prose(project, reason, "--reason")
    if condition in KINDS:
        return _concern(project, condition, why)
    rule = RULES[inputs.condition_named(condition)]

    def build(case: Case) -> Pending:
        findings = decide(case.audit_context(), rule).findings
        subjects = [f.subject for f in findings if f.waivable and rule.waivable]
        if not subjects:
            remedy = advice(findings[0].remedy) if findings else call("audit")
            if not rule.waivable:
                message = f"{rule.slug} cannot be waived. Only {listed(WAIVABLE.values())} can."
            elif findings:
                message = f"only the timing of {rule.slug} can be waived. {findings[0].message}"
            else:
                message = f"{rule.slug} has no finding to waive."
            raise Refused(message, code="not-waivable", remedy=remedy)
        waived = events.WAIVED({"condition": rule.id, "subjects": subjects})
        return new_record(case.state, waived, f"Waived {rule.slug}", why)

    written = commit(load_to_write(project), build)
    return written.receipt(f"waives {rule.slug}", "The verdict will carry the qualifier `waived`.")


def _concern(project: Project, kind: str, why: str) -> Receipt:
    """That of the cause, or else that of the latest change to have one."""

    def build(case: Case) -> Pending:
        state = case.state
        own = experiment_on(state, case.audit_context().cause)
        for one in filter(None, [own, *reversed(experiments(state).values())]):
            if subjects := [c.subject for c in one.concerns(state) if c.kind == kind]:
                waived = events.WAIVED({"condition": kind, "subjects": subjects})
                return new_record(state, waived, f"Waived {kind}", why)
        message = f"no change has the concern {kind}."
        raise Refused(message, code="not-waivable", remedy=call("audit"))

    written = commit(load_to_write(project), build)
    return written.receipt(f"waives {kind}", *waivers(written.case.state))
