"""Conditions on decisions, on the review before them, and on the record itself."""

from ruleout.calls import BLANK, call
from ruleout.case.facts import Mark
from ruleout.case.hypothesis_status import hypothesis_statuses, standing_marks
from ruleout.case.payloads import Event
from ruleout.case.readings import disturbances, horizon, unused_leave
from ruleout.case.schema import HYPOTHESIS_EVENT, REPORT
from ruleout.case.state import State
from ruleout.case.vocabulary import CLASSES, PRIORITIES, TRANSITIONS, Phase, Status
from ruleout.gate import remedies
from ruleout.gate.rule import AuditContext, Finding, Findings, Note, Step, rule
from ruleout.text import clip, listed


def _alternatives(state: State) -> list[int]:
    return [
        entry.position for entry in state.standing(Event.REVIEWED) if entry.facts.get("alternative")
    ]


def uncovered_classes(state: State) -> list[str]:
    covered = {name for h in state.hypotheses.values() for name in h.classes}
    covered |= {name for entry in state.standing(Event.REVIEWED) for name in entry.facts["classes"]}
    return [name for name in CLASSES if name not in covered]


def _review(state: State) -> Step:
    """One call for all that the review lacks."""
    review, whys = call("review"), []
    if not _alternatives(state):
        review = review.plus(alternative=BLANK)
        whys.append("weigh a mechanism that is not listed")
    if missing := uncovered_classes(state):
        review = review.plus(rest=BLANK)
        whys.append(f"say why these cause classes are out: {listed(missing, 3)}")
    return Step(review, ", and ".join(whys))


@rule("TC7", "alternative-weighed")
def alternative_weighed(case: AuditContext) -> Findings:
    """An alternative mechanism was weighed."""
    yield Note.DECLARED
    if not _alternatives(case.state):
        yield Finding("alternative", "No alternative mechanism was weighed.", _review(case.state))


@rule("TC8", "classes-covered")
def classes_covered(case: AuditContext) -> Findings:
    """Each of the 14 cause classes has a hypothesis, or a reason why it needs none.

    `review --rest` gives one reason for all that are left, and the report says so.
    """
    yield Note.DECLARED
    if missing := uncovered_classes(case.state):
        message = f"Cause classes with neither a hypothesis nor a reason: {listed(missing, 3)}."
        yield Finding("classes", message, _review(case.state))


@rule("TC16", "alternative-first")
def alternative_first(case: AuditContext) -> Findings:
    """The alternative is on record before the acceptance."""
    state = case.state
    weighed = _alternatives(state)
    if not weighed:
        yield Finding("alternative", "No alternative is on record.", _review(state))
    elif min(weighed) > horizon(state):
        remedy = Step(call("accept"), "accept again, now that it is weighed")
        yield Finding("late", "The alternative came after the acceptance.", remedy)


def _illegal(state: State, mark: Mark) -> tuple[str, Step] | None:
    name, before, status = mark.name, mark.before, mark.status
    is_new = mark.entry is state.entries[-1] and mark.entry.native
    take_back = remedies.withdraw(mark.entry.label, "withdraw the status")
    if status is None:
        return f"{mark.entry.label} sets no known status.", take_back
    restates = status is before and status not in (Status.REJECTED, Status.ACCEPTED)
    if status in TRANSITIONS[before] or restates:
        return None
    if "supersedes" in mark.entry.facts and state.hypotheses[name].modelled:
        return None
    message = f"{name} cannot go from {before} to {status}."
    if not is_new:
        return message, take_back
    if before is Status.ACCEPTED and state.decision:
        command = call("mark", name, status, evidence="ID", supersedes=state.decision.label)
        return message, Step(command, "this reopens the case")
    if before is Status.REJECTED:
        now = hypothesis_statuses(state)[name]
        grounds = now.evidence[0] if now.evidence else now.mark.entry.label if now.mark else "ID"
        return message, remedies.withdraw(grounds, "if what rejected it was wrong")
    return message, Step(call("mark", name, "compatible", evidence="ID"), "or rejected")


@rule("TC21", "status-order", refuses=(Event.MARKED,))
def status_order(case: AuditContext) -> Findings:
    """Every status set by hand follows the transition table, and the event chain does not fork.

    A final status ends only when its basis is voided: by a taint, by `--supersedes`, by a new
    model, or by evidence that there are several causes.
    """
    state = case.state
    for name in state.marks:
        for mark in standing_marks(state, name):
            if fault := _illegal(state, mark):
                yield Finding(mark.entry.label, *fault, offender=mark.entry.label)
    for member in case.members:
        now = hypothesis_statuses(state)[member.name].status
        if not member.modelled and now not in (Status.COMPATIBLE, Status.ACCEPTED):
            message = f"{member.name} is {now}, and only a compatible hypothesis can be accepted."
            yield Finding(member.name, message, remedies.decide_by_hand(state, member))
    followers: dict[tuple[str, ...], str] = {}
    for entry in state.entries:
        if entry.record.type == HYPOTHESIS_EVENT and entry.label not in state.tainted:
            earlier = followers.setdefault(tuple(entry.linked("prevHyp")), entry.label)
            if earlier != entry.label:
                message = f"The chain forks: {earlier} and {entry.label} follow the same record."
                yield Finding(
                    entry.label, message, remedies.withdraw(entry.label, "drop one branch")
                )


@rule("TC34", "change-had-leave", waivable=True)
def change_had_leave(case: AuditContext) -> Findings:
    """Each of the investigator's own changes had leave, or cites earlier direct evidence.

    Leave is the go-ahead that `change --evidence` gives. A change can destroy the only evidence of
    the cause.
    """
    state = case.state
    own = [c for c in disturbances(state) if not c.outside and c.entry.position < horizon(state)]
    if not own:
        yield Note.NOT_APPLICABLE
    for change in own:
        cited = (state.evidence[label] for label in change.evidence)
        if not (change.leave or any(e.direct and not e.failed for e in cited)):
            label = change.entry.label
            message = f"{label} was made without leave or direct evidence of what it changed."
            yield Finding(label, message, remedies.waive("TC34", "say why it could not wait"))


def _groundless(state: State, mark: Mark) -> str | None:
    facts = mark.entry.facts
    if not mark.by_preference:
        cited = [state.evidence[label] for label in mark.evidence]
        if any(e.strong and not e.failed for e in cited):
            return None
        if cited:
            return f"cites only {listed(mark.evidence)}, which can weaken it but not rule it out"
        return "cites no evidence of this case, and no priority"
    if not facts.get("rationale"):
        return "gives a preference with no rationale"
    if mark.priority in PRIORITIES or facts.get("consent"):
        return None
    priority = clip(mark.priority or "none", 40)
    return f"has the priority {priority}: use one of {listed(PRIORITIES)}, or give --consent"


@rule("TC35", "rejection-grounded", refuses=(Event.MARKED,))
def rejection_grounded(case: AuditContext) -> Findings:
    """Every rejection in force cites evidence of this case, or a priority with a rationale.

    The evidence must be direct or inferred. The priorities are Occam, BlastRadius, Severity,
    RecencyOfDeploy, Reproducibility and FixCost; any other needs the user's consent.
    """
    state = case.state
    for name, standing in hypothesis_statuses(state).items():
        mark = standing.mark
        if mark and standing.status is Status.REJECTED:
            yield Note.DECLARED
            if fault := _groundless(state, mark):
                label = mark.entry.label
                is_new = mark.entry is state.entries[-1] and mark.entry.native
                over = None if is_new else label
                why = "ID is direct or inferred evidence; or give --priority and --rationale"
                remedy = Step(call("mark", name, "rejected", evidence="ID", supersedes=over), why)
                yield Finding(label, f"The rejection of {name} {fault}.", remedy, label)


@rule("X3", "nothing-on-taint")
def nothing_on_taint(case: AuditContext) -> Findings:
    """No decision in force rests on a withdrawn record.

    A status is recomputed when its evidence is withdrawn. This covers the two things that are not:
    leave for a change, and an acceptance that another client wrote.
    """
    state = case.state
    decisions = [(leave.entry.label, leave.evidence) for leave in unused_leave(state)]
    if state.phase is Phase.ACCEPTED and state.decision and not state.decision.native:
        decisions.append((state.decision.label, tuple(state.decision.facts["evidence"])))
    for label, evidence in decisions:
        if fallen := [cited for cited in evidence if cited in state.tainted]:
            message = f"{label} rests on {listed(fallen)}, which is withdrawn."
            yield Finding(label, message, remedies.withdraw(label, "withdraw it too"))


@rule("TC29", "opened-first")
def opened_first(case: AuditContext) -> Findings:
    """Report v1 is the first record, under a schema with the four types."""
    first = case.state.entries[0]
    remedy = Step(call("open", "SLUG", symptom=BLANK), "close this case, and start a sound one")
    if first.record.type != REPORT or str(first.facts.get("version", 1)).lstrip("v") != "1":
        yield Finding("first", f"The first record, {first.label}, is not Report v1.", remedy)
    if case.integrity is None:
        yield Note.UNCHECKED
    elif missing := case.integrity.missing_types:
        yield Finding("schema", f"The first record's schema lacks {listed(missing)}.", remedy)


@rule("TC30", "records-verify")
def records_verify(case: AuditContext) -> Findings:
    """Every record of the case verifies, linked or not, and none is missing."""
    remedy = Step(call("verify"), "then restore the case from its bundle or a backup")
    for label in case.state.unreadable:
        yield Finding(label, f"{label} cannot be read as a record of this case.", remedy)
    if case.integrity is None:
        yield Note.UNCHECKED
        return
    for fault in case.integrity.faults:
        yield Finding(fault, fault, remedy)


@rule("TC36", "one-call-one-record")
def one_call_one_record(case: AuditContext) -> Findings:
    """Each record was written by its own call, with a title that says what it is.

    The commands cannot do otherwise. For raw writes only the title can be checked.
    """
    for entry in case.state.entries:
        if not entry.native and case.state.stands(entry.label):
            yield Note.DECLARED
            if not str(entry.record.title).strip():
                remedy = remedies.withdraw(entry.label, "then write it again, with a title")
                yield Finding(entry.label, f"{entry.label} has no title.", remedy)
