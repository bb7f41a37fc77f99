"""`accept`: the gate."""

import time
from collections.abc import Sequence
from typing import Annotated

from ruleout.case import events
from ruleout.case.facts import Cause, named
from ruleout.case.payloads import Accepted, Attributes, Event
from ruleout.case.replay import replay
from ruleout.case.vocabulary import EDITION, Proof
from ruleout.casework import inputs
from ruleout.casework.cases import Case, load_to_write
from ruleout.casework.pending import Pending, hypothesis_event
from ruleout.casework.writing import Receipt, Written, commit
from ruleout.command.arguments import Arg
from ruleout.errors import BadInput
from ruleout.features.cases.close import conclude
from ruleout.features.cases.review import review
from ruleout.gate.advice.steps import in_order, next_steps
from ruleout.gate.audit import Condition, audit, refusal
from ruleout.gate.qualifiers import further_proofs, qualifiers
from ruleout.gate.rule import AuditContext, Finding
from ruleout.project import Project
from ruleout.text import listed

_SHOWN_FAILURES = 5


def accept(
    project: Project,
    names: Annotated[
        Sequence[str],
        Arg("The cause. The default is the one that is proved, or survives", metavar="NAME"),
    ] = (),
    *,
    partial: Annotated[bool, "Accept what is only partly shown, with a qualifier"] = False,
    chain: Annotated[str | None, "How the cause works, if that is not on record yet"] = None,
    alternative: Annotated[
        str | None, Arg("Another mechanism that you weighed, and why not", metavar="TEXT")
    ] = None,
) -> Receipt:
    """Accept the cause, if no condition fails. This writes the report, and seals the case.

    Name several hypotheses when they act together.
    """
    case = load_to_write(project)
    proposed = tuple(inputs.hypothesis_named(case.state, name) for name in inputs.split(names))
    if chain:
        case = _with_chain(case, _as_if_open(case, proposed, partial).cause, chain)
    weighed = (entry.details.get("alternative") for entry in case.state.standing(Event.REVIEWED))
    if alternative and alternative.strip() not in weighed:
        review(project, alternative=alternative)
        case = load_to_write(project)
    decision = case.state.decision
    if decision and decision.native and _is_accepted_as(case, proposed, partial):
        _pass_gate(case.audit_context(verified=True))
        return conclude(Written(case, decision, [], []))

    def build(now: Case) -> Pending:
        context = _as_if_open(now, proposed, partial)
        _pass_gate(context)
        if context.proof is Proof.EXPERIMENT:
            from ruleout.casework.experiments.accepting import require_recorded

            require_recorded(now, context.cause)
        state = context.state
        cause = [name for name in state.hypothesis_labels if name in context.cause]
        facts: Accepted = {
            "cause": cause,
            "evidence": [e.label for e in context.support],
            "qualifiers": list(qualifiers(context)),
            "edition": EDITION,
        }
        if context.proof is not Proof.ELIMINATION:
            facts["proof"] = [proof.value for proof in (context.proof, *further_proofs(context))]
        if partial:
            facts["partial"] = True
        attributes: Attributes = {
            "event": "accepted",
            "hypothesis_id": state.hypothesis_labels[cause[0]],
        }
        title = f"Accepted {named(cause)}"
        return hypothesis_event(state, events.ACCEPTED(facts), title, attributes)

    return conclude(commit(case, build))


def _is_accepted_as(case: Case, proposed: Cause, partial: bool) -> bool:
    """Whether there is nothing new to accept. A cause that has since been measured is new."""
    state = case.state
    if not state.cause or set(proposed) not in (set(), set(state.cause)):
        return False
    context = _as_if_open(case, state.cause, partial)
    is_known = context.proof in (*state.accepted_by, Proof.ELIMINATION)
    return is_known and set(further_proofs(context)) <= set(state.accepted_by)


def _with_chain(case: Case, cause: Cause, chain: str) -> Case:
    from ruleout.casework.experiments.stating import state_change

    if len(cause) != 1:
        raise BadInput("--chain is for a cause of one hypothesis. Name it.")
    if case.state.hypotheses[cause[0]].modelled:
        raise BadInput(f"{cause[0]} is in the model, so change its chain there.")
    return state_change(case, cause[0], inputs.chain(case.project, chain))


def _as_if_open(case: Case, proposed: Cause, partial: bool) -> AuditContext:
    state = replay(case.id, case.records, EDITION)
    proposed = proposed or state.cause
    state.reopen()
    return AuditContext(state, time.time(), proposed, case.integrity(), partial=partial)


def _pass_gate(context: AuditContext) -> None:
    blocking: list[Condition] = in_order([c for c in audit(context) if c.blocks])
    failing = [condition for condition in blocking if condition.findings]
    if not blocking:
        return
    if not failing:
        message = f"{listed(c.rule.slug for c in blocking)} cannot be decided yet."
        finding = Finding("unchecked", message, next_steps(context, 1)[0])
        raise refusal(blocking[0].rule.id, finding)
    first, *others = failing
    more = "".join(f"\n  {c.rule.slug}: {c.findings[0].message}" for c in others[:_SHOWN_FAILURES])
    if rest := others[_SHOWN_FAILURES:]:
        more += f"\n  and {listed(c.rule.slug for c in rest)}: see ruleout audit"
    raise refusal(first.rule.id, first.findings[0], more)
