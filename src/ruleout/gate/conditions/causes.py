"""Conditions on hypotheses: each says how it works and what would refute it."""

from collections.abc import Iterable

from ruleout.calls import BLANK
from ruleout.case.facts import Hypothesis, is_whole_chain
from ruleout.case.readings import is_false, observed
from ruleout.case.state import State
from ruleout.case.support import evidence_for, refutations_escaped
from ruleout.case.vocabulary import PRODUCTION
from ruleout.gate import remedies
from ruleout.gate.agenda import needed_checks
from ruleout.gate.rule import AuditContext, Finding, Findings, Note, Step, rule


def _ask_for_chain(state: State, hypothesis: Hypothesis) -> Step:
    edit = f"give {hypothesis.name} a chain of four parts"
    return remedies.amend(state, hypothesis, edit, chain=remedies.CHAIN)


def _without_falsifier(state: State, hypotheses: Iterable[Hypothesis]) -> Findings:
    for h in hypotheses:
        if not (h.falsifier or h.falsifiers):
            remedy = remedies.amend(state, h, f"say what would refute {h.name}", falsifier=BLANK)
            yield Finding(h.name, f"{h.name} has no falsifier.", remedy)


def _test(case: AuditContext, member: Hypothesis) -> Step:
    """The step that would put a member of the cause to a real test in production."""
    state, name = case.state, member.name
    if not member.modelled:
        return remedies.observe_for(
            name, "look in production for its falsifier, with a new command"
        )
    for step in needed_checks(case):
        if step.check in member.falsifiers or step.check is None:
            return step
    edit = f"add a new check, in production, that could refute {name}"
    negated = state.assumptions.get(member.negates or "")
    if negated and is_false(state, negated):
        edit += f"; or, if it is harmless that {negated.name} is false, restate its `holds`"
    return remedies.edit_model(state, edit)


@rule("TC2", "whole-chain", of_cause=True)
def whole_chain(case: AuditContext) -> Findings:
    """The cause has a chain of four non-empty parts.

    They are the condition, the mechanism, the change of state and the symptom.
    """
    for member in case.members:
        if not is_whole_chain(member.chain):
            message = f"The chain of {member.name} does not have four parts."
            yield Finding(member.name, message, _ask_for_chain(case.state, member))


@rule("TC3", "has-falsifier", of_cause=True)
def has_falsifier(case: AuditContext) -> Findings:
    """The cause has a falsifier: an observation that would show it false.

    An explanation that fits every observation explains none.
    """
    yield from _without_falsifier(case.state, case.members)


def _unobservable(case: AuditContext, member: Hypothesis, *, in_production: bool) -> Findings:
    state, model = case.state, case.state.model
    looked = [e for e in evidence_for(state, member) if e.source in PRODUCTION or not in_production]
    if model and member.modelled:
        checks = (model.checks[name] for name in member.falsifiers)
        visible = any(e.check in member.falsifiers for e in looked) or any(
            (c.available or c.name in observed(state))
            and (c.source in PRODUCTION or not in_production)
            for c in checks
        )
    else:
        yield Note.DECLARED
        visible = not member.unobservable and bool(member.observable or looked or not in_production)
    if not visible:
        where = " in production" if in_production else ""
        edit = f"add the telemetry, and a check that shows{where} what would refute {member.name}"
        remedy = remedies.amend(state, member, edit, observable=BLANK)
        message = f"Nothing on record says that a falsifier of {member.name} can be seen{where}."
        yield Finding(member.name, message, remedy)


@rule("TC4", "falsifier-observable", of_cause=True)
def falsifier_observable(case: AuditContext) -> Findings:
    """The cause's falsifier can be observed with today's telemetry.

    If it cannot, add the missing log line, and record that with `change --kind observability`.
    """
    for member in case.members:
        yield from _unobservable(case, member, in_production=False)


@rule("TC5", "falsifier-sought", of_cause=True, waivable=True)
def falsifier_sought(case: AuditContext) -> Findings:
    """The falsifier was looked for in production and not found, having been predicted first.

    Renaming a check does not make it new. The symptom's own command does not count as a falsifier.
    A hypothesis that negates an assumption needs a check besides that assumption's own. A waiver
    covers only the order of prediction and observation.
    """
    for member in case.members:
        if not member.modelled:
            yield Note.DECLARED
        escaped = refutations_escaped(case.state, member)
        if not escaped:
            message = f"No check in production has had the chance to refute {member.name}."
            yield Finding(member.name, message, _test(case, member), waivable=False)
        elif not any(foreseen for _, foreseen in escaped):
            late = escaped[0][0]
            message = (
                f"What {member.name} predicts for {late.check or late.label} was stated after it"
                " was seen. Test a new prediction, or waive falsifier-sought."
            )
            yield Finding(f"{member.name} {late.check or late.label}", message, _test(case, member))


@rule("TC9", "direct-support", of_cause=True)
def direct_support(case: AuditContext) -> Findings:
    """Direct evidence supports the cause.

    Code shows what could have happened. Production shows what did.
    """
    for member in case.members:
        if not member.modelled:
            yield Note.DECLARED
        if not any(e.direct and not e.symptom for e in evidence_for(case.state, member)):
            message = f"No direct evidence supports {member.name}."
            yield Finding(member.name, message, _test(case, member))


@rule("TC13", "mechanisms-stated")
def mechanisms_stated(case: AuditContext) -> Findings:
    """Every hypothesis has its mechanism on record."""
    for h in case.state.hypotheses.values():
        if not h.chain.strip():
            yield Finding(h.name, f"{h.name} has no mechanism.", _ask_for_chain(case.state, h))


@rule("TC14", "falsifiers-stated")
def falsifiers_stated(case: AuditContext) -> Findings:
    """Every hypothesis has its falsifier on record."""
    yield from _without_falsifier(case.state, case.state.hypotheses.values())


@rule("TC15", "observability-assessed", of_cause=True)
def observability_assessed(case: AuditContext) -> Findings:
    """The cause's observability was assessed, and found sufficient.

    In a model, one of its falsifiers is an available check on a production source. By hand,
    say where the falsifier would show, or look there.
    """
    for member in case.members:
        yield from _unobservable(case, member, in_production=True)
