"""Conditions on the evidence: fresh, honestly graded, complete and sure enough."""

from collections.abc import Iterable
from math import prod

from ruleout.case.facts import Evidence
from ruleout.case.probe import runs_disagree, streak_needed
from ruleout.case.readings import horizon, sound, stale_since
from ruleout.case.state import State
from ruleout.case.vocabulary import (
    ENOUGH_CONFIDENCE,
    GRADE,
    Phase,
    absence,
    ceiling,
    is_frozen,
    is_partial_absence,
)
from ruleout.gate import remedies
from ruleout.gate.rule import AuditContext, Finding, Findings, Note, rule


def seconds_at(timestamp: str) -> float:
    from datetime import datetime

    return datetime.fromisoformat(timestamp).timestamp()


def confidence(evidence: Evidence, now: float) -> float:
    initial: float = evidence.flags.get("confidence", 1.0)
    if not evidence.flags.get("decay"):
        return initial
    from ruleout.confidence import decayed

    recorded = max(0.0, now - seconds_at(evidence.entry.record.created_at))
    return decayed(initial, evidence.flags["decay"], recorded + evidence.flags.get("age", 0))


def joint_confidence(evidence: Iterable[Evidence], now: float) -> float:
    # Rounded, so that 0.875 and 0.8 reach 0.7.
    return round(prod(confidence(e, now) for e in evidence), 9)


@rule("TC10", "not-stale", of_cause=True, waivable=True)
def not_stale(case: AuditContext) -> Findings:
    """No support is stale.

    A change makes earlier direct evidence stale, for the sources that it affects, until that
    evidence is observed again. A single run of a `reproduction` check also goes stale
    once the symptom proves flaky.
    """
    state = case.state
    for e in case.support:
        if change := stale_since(state, e, horizon(state)):
            since = change.entry.label
            remedy = remedies.observe_again(state, e, f"{e.label} is stale since {since}")
            yield Finding(f"{e.label} {since}", f"{e.label} is stale since {since}.", remedy)
        elif state.phase is not Phase.ACCEPTED and e.check and e.captured:
            yield from _luck(state, e, e.check)


def _luck(state: State, e: Evidence, check: str) -> Findings:
    if runs_disagree(state, e):
        remedy = remedies.withdraw(e.label, "then prove the cause with `ruleout try`")
        yield Finding(f"{e.label} luck", f"Other runs of {check} disagree with {e.label}.", remedy)
    elif "shown" not in e.flags and streak_needed(state, e.source) > 1:
        remedy = remedies.make_check(state, check, "repeats it until luck is unlikely")
        message = f"{e.label} is one run of {check}, and the symptom has since proved flaky."
        yield Finding(f"{e.label} luck", message, remedy)


@rule("TC11", "has-direct-evidence")
def has_direct_evidence(case: AuditContext) -> Findings:
    """The case has direct evidence."""
    direct = [e for e in sound(case.state) if e.direct]
    if not direct:
        remedy = remedies.observe_symptom(case.state, "see the symptom where it occurs")
        yield Finding("direct", "The case has no direct evidence.", remedy)
    elif all(e.reported for e in direct):
        yield Note.DECLARED


@rule("TC20", "graded-by-source")
def graded_by_source(case: AuditContext) -> Findings:
    """No evidence is graded above its source.

    The commands derive the grade. A raw write that claims more counts at its true grade, and
    must be withdrawn.
    """
    for e in case.state.evidence.values():
        if GRADE[e.claimed] > GRADE[e.reliability] and case.state.stands(e.label):
            why = ceiling(e.flags)[1] or "that is all that its source allows"
            message = f"{e.label} claims {e.claimed} and is {e.reliability}: {why}."
            yield Finding(e.label, message, remedies.withdraw(e.label, "then observe it again"))


@rule("TC24", "absence-complete", of_cause=True)
def absence_complete(case: AuditContext) -> Findings:
    """Where the support says that something is absent, every place for it was searched."""
    absences = [e for e in case.support if "absence_sources" in e.flags]
    yield Note.DECLARED if absences else Note.NOT_APPLICABLE
    for e in absences:
        if is_partial_absence(e.flags):
            counts = absence(e.flags["absence_sources"])
            every = f"{counts[1]}/{counts[1]}" if counts else "N/N"
            remedy = remedies.observe_again(
                case.state, e, "look in every source", absence_sources=every
            )
            yield Finding(e.label, f"{e.label} looked in only some of its sources.", remedy)


@rule("TC27", "no-snapshot", of_cause=True)
def no_snapshot(case: AuditContext) -> Findings:
    """No snapshot or scheduled field stands in for current state in the support.

    Such a field may serve as history: give it `--facet history` or `--facet timeline`.
    """
    yield Note.DECLARED
    for e in case.support:
        if is_frozen(e.flags) and e.flags.get("facet", "current") == "current":
            remedy = remedies.observe_again(
                case.state, e, "read the live value", field_temporality="live"
            )
            message = f"{e.label} reads a {e.flags['field_temporality']} field as current state."
            yield Finding(e.label, message, remedy)


@rule("X4", "confident", of_cause=True)
def confident(case: AuditContext) -> Findings:
    """The support's joint confidence, after decay, is 0.7 or more.

    It is the product of each observation's `--confidence`. Decay stops at the acceptance.
    """
    state, now = case.state, case.now
    doubtful = [e for e in case.support if "confidence" in e.flags or "decay" in e.flags]
    if doubtful and state.phase is Phase.ACCEPTED and state.decision:
        now = seconds_at(state.decision.record.created_at)
    joint = joint_confidence(doubtful, now)
    if joint < ENOUGH_CONFIDENCE:
        weakest = min(doubtful, key=lambda e: confidence(e, now))
        flags = {"confidence": "NUMBER"} if weakest.flags.get("confidence", 1) < 1 else {}
        remedy = remedies.observe_again(
            state, weakest, f"{weakest.label} is the least sure", **flags
        )
        message = f"The support's joint confidence is {joint:.2f}, below {ENOUGH_CONFIDENCE}."
        yield Finding("confidence", message, remedy)
