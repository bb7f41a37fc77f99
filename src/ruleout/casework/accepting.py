"""Accepting a cause, if the gate lets it pass."""

import time

from ruleout.case import events
from ruleout.case.facts import Cause, named
from ruleout.case.payloads import Accepted, Attributes
from ruleout.case.replay import replay
from ruleout.case.vocabulary import EDITION, Proof
from ruleout.casework.cases import Case
from ruleout.casework.pending import Pending, hypothesis_event
from ruleout.casework.writing import Written, commit
from ruleout.gate.advice.steps import in_order, next_steps
from ruleout.gate.audit import Condition, audit, refusal
from ruleout.gate.qualifiers import further_proofs, qualifiers
from ruleout.gate.rule import AuditContext, Finding
from ruleout.text import listed

_SHOWN_FAILURES = 5


def accept_cause(case: Case, proposed: Cause, partial: bool = False) -> Written:
    def build(now: Case) -> Pending:
        context = as_if_open(now, proposed, partial)
        pass_gate(context)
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

    return commit(case, build)


def as_if_open(case: Case, proposed: Cause, partial: bool) -> AuditContext:
    state = replay(case.id, case.records, EDITION)
    proposed = proposed or state.cause
    state.reopen()
    return AuditContext(state, time.time(), proposed, case.integrity(), partial=partial)


def pass_gate(context: AuditContext) -> None:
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
