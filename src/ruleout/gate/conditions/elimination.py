"""Conditions on the field: one candidate is left, and the others really fell."""

from ruleout.calls import BLANK, call
from ruleout.case.facts import Cause, Hypothesis, likeness, named
from ruleout.case.hypothesis_status import hypothesis_statuses, standing_marks, statuses, survivors
from ruleout.case.proofs.experiments import experiments
from ruleout.case.readings import (
    after_failed_fix,
    is_false,
    is_solved,
    last_change,
    newest,
    observed,
)
from ruleout.case.state import State
from ruleout.case.support import cited_for, evidence_for
from ruleout.case.vocabulary import Status
from ruleout.gate import remedies
from ruleout.gate.agenda import needed_checks, ways_apart
from ruleout.gate.rule import AuditContext, Finding, Findings, Note, Step, rule
from ruleout.text import listed


def _named(causes: list[Cause]) -> str:
    return listed((named(cause) for cause in causes), 6)


def _narrow(case: AuditContext) -> Step:
    """The step that would leave fewer candidates."""
    state = case.state
    if checks := needed_checks(case):
        return checks[0]
    alive = [state.hypotheses[name] for name in survivors(state) if name not in case.named]
    by_hand = [h for h in alive if not h.modelled]
    if undecided := [h for h in by_hand if statuses(state)[h.name] is not Status.COMPATIBLE]:
        return remedies.decide_by_hand(state, undecided[0])
    if by_hand and state.model is None:
        names = " ".join(dict.fromkeys((*case.named, *(h.name for h in by_hand[:6]))))
        why = f"find what separates them, or if they act together: ruleout accept {names}"
        return remedies.observe_for(by_hand[0].name, why)
    if by_hand:
        return remedies.edit_model(state, f"add {by_hand[0].name}, so that it is weighed too")
    return remedies.edit_model(state, f"add a check that separates {_named(case.candidates)}")


def _widen(state: State) -> Step:
    """The step that would bring a candidate back."""
    for name, standing in hypothesis_statuses(state).items():
        if standing.mark and standing.mark.by_preference:
            label = standing.mark.entry.label
            why = "take back a preference, now that its rivals have fallen"
            return Step(call("mark", name, "compatible", supersedes=label), why)
    if state.models and state.model is None:
        command = call("hypothesis", "NAME", chain=remedies.CHAIN, falsifier=BLANK)
        return Step(command, "state a cause that fits the evidence")
    if state.current_verdict and state.current_verdict.state == "contradiction":
        return _resolve(state)
    return remedies.edit_model(state, "add a hypothesis that fits what was seen")


def conflict(state: State) -> str:
    """What contradicts what, under a verdict of contradiction."""
    why = state.verdict.why("conflict") if state.verdict else None
    seen = [state.evidence[label] for label in (why.evidence if why else ())]
    which = " and ".join(f"{e.label} ({e.check} = {e.outcome})" for e in seen[:6])
    rules = f" under {listed(why.rules, 4)}" if why and why.rules else ""
    cannot = "cannot both" if len(seen) == 2 else "cannot"
    return f"Contradiction: {which or 'the model'} {cannot} hold{rules}."


def _resolve(state: State) -> Step:
    """The way out of a contradiction."""
    why = state.verdict.why("conflict") if state.verdict else None
    seen = [state.evidence[label] for label in (why.evidence if why else ())]
    checks = [e.check for e in seen]
    for assumption in state.assumptions.values():
        if checks.count(assumption.check) == 1 and is_false(state, assumption):
            edit = f"restate assumption {assumption.name} to match what was seen"
            return remedies.edit_model(state, edit)
    if len(set(checks)) < len(checks):
        return remedies.withdraw(
            "ID",
            f"whichever of {listed(e.label for e in seen)} is wrong; if the system changed between"
            " them, taint the later, record the change, and check again",
        )
    return remedies.edit_model(state, "allow for what was seen; or taint the wrong observation")


@rule("TC1", "one-candidate")
def one_candidate(case: AuditContext) -> Findings:
    """Exactly one candidate survives.

    A candidate is one hypothesis, or several that act together.
    """
    state, found = case.state, case.candidates
    if state.model is None:
        yield Note.DECLARED
    if not found:
        yield Finding("none", "No candidate survives.", _widen(state))
    elif len(found) > 1:
        message = f"{len(found)} candidates survive: {_named(found)}."
        yield Finding("several", message, _narrow(case))
    elif set(found[0]) != set(case.cause):
        message = f"The survivor is {_named(found)}, not {_named([case.cause])}."
        yield Finding("other", message, Step(call("accept"), "name the survivor, or nothing"))


@rule("TC6", "no-twin", of_cause=True)
def no_twin(case: AuditContext) -> Findings:
    """No unrejected rival predicts the same as the cause.

    To pick the likelier of two would be a guess. Add a check on which they differ.
    """
    state = case.state
    if not all(member.modelled for member in case.members):
        yield Note.DECLARED
    groups = state.current_verdict.inseparable if state.current_verdict else []
    tied = [c for group in groups if case.cause in group for c in group if c in case.candidates]
    twins = {name for cause in tied for name in cause}
    falsifiers = {likeness(member.falsifier) for member in case.members} - {""}
    for name in survivors(state):
        rival = state.hypotheses[name]
        said = not rival.modelled and statuses(state)[name] is Status.UNDISTINGUISHED
        is_twin = name in twins or said or likeness(rival.falsifier) in falsifiers
        if is_twin and name not in case.cause:
            edit = f"add a prediction that sets {name} apart from the cause"
            remedy = remedies.edit_model(state, edit) if rival.modelled else _settle(case, rival)
            yield Finding(name, f"{name} predicts the same as the cause.", remedy)


@rule("TC17", "equivalence-checked")
def equivalence_checked(case: AuditContext) -> Findings:
    """The survivors were compared for equivalence.

    The solver does it with every verdict. By hand, say how their predictions differ.
    """
    state = case.state
    alive = set(survivors(state))
    if state.model and is_solved(state) and alive <= state.model.hypotheses.keys():
        return
    yield Note.DECLARED
    if not any(state.stands(label) and alive <= seen for label, seen in state.compared.items()):
        remedy = Step(call("review", equivalence=BLANK), "say how the survivors differ")
        if state.model and not is_solved(state):
            remedy = remedies.solve_again(state, "solve it with the evidence as it stands")
        yield Finding("survivors", "Nobody compared today's survivors.", remedy)


def _settle(case: AuditContext, rival: Hypothesis) -> Step:
    state = case.state
    if not rival.modelled:
        return remedies.decide_by_hand(state, rival)
    if hypothesis_statuses(state)[rival.name].is_surplus:
        return (needed_checks(case) or ways_apart(case, rival.name))[0]
    if not hypothesis_statuses(state)[rival.name].outright:
        for step in needed_checks(case):
            if step.check in rival.falsifiers:
                return step
        return remedies.edit_model(state, f"give {rival.name} a check in production")
    return _narrow(case)


@rule("TC18", "rivals-rejected", of_cause=True)
def rivals_rejected(case: AuditContext) -> Findings:
    """Every hypothesis outside the cause is rejected.

    A rival that cannot be the sole cause may still be one of several. It stays weakened until its
    falsifiers are observed. If they come out as it predicts, or cannot be observed, it stays
    undistinguished, even if another cause is enough to explain the symptom.
    """
    state = case.state
    if not all(h.modelled for h in state.hypotheses.values()):
        yield Note.DECLARED
    for name in survivors(state):
        if name not in case.cause:
            now = hypothesis_statuses(state)[name]
            message = f"{name} is {now.status}, not rejected."
            if now.is_surplus:
                message = (
                    f"{name} is not refuted: {now.why}. That {named(case.cause)} would suffice"
                    " does not show which of them is to blame. Refute one, show that they act"
                    " together, or record a preference."
                )
            yield Finding(name, message, _settle(case, state.hypotheses[name]))


@rule("X1", "not-by-elimination", of_cause=True)
def not_by_elimination(case: AuditContext) -> Findings:
    """The unlisted cause, "none of these", is ruled out.

    When the true cause is missing from the list, elimination leaves one wrong survivor. Some
    check must come out in a way that only the cause explains: that is what a check's
    `otherwise` says. By hand, cite evidence for the cause.
    """
    state = case.state
    if state.model is None:
        yield Note.DECLARED
        for member in case.members:
            if not any(e.strong and not e.symptom for e in cited_for(state, member.name)):
                usable = [e.label for e in evidence_for(state, member) if e.strong] or ["ID"]
                command = call("mark", member.name, "compatible", evidence=usable[-1])
                message = f"No evidence is cited for {member.name}: it only outlasted the others."
                yield Finding(member.name, message, Step(command, "cite what bears it out"))
    elif outsiders := [member.name for member in case.members if not member.modelled]:
        remedy = remedies.edit_model(state, f"add {listed(outsiders)}")
        yield Finding("outside", f"{listed(outsiders)} is not in the model.", remedy)
    elif state.verdict is None or not state.verdict.decided:
        yield Note.UNCHECKED
    elif state.verdict.unlisted:
        offered = set(state.verdict.stored.get("unlisted_checks", ()))
        edit = "add a new check that the cause predicts, with an `otherwise` for any other cause"
        checks = [step for step in needed_checks(case) if step.check in offered]
        remedy = checks[0] if checks else remedies.edit_model(state, edit)
        yield Finding("unlisted", "A cause that is not listed would fit as well.", remedy)


def _unweighed_repeats(state: State) -> Findings:
    """By hand, only the investigator can say whether a different output means the same."""
    for name in state.marks:
        marks = standing_marks(state, name)
        cited = {label for mark in marks for label in mark.evidence}
        for mark in marks:
            for e in map(state.evidence.__getitem__, mark.evidence):
                again = newest(state, e)
                same = e.is_like(again)
                if not (same or again.label in cited or last_change(state, e, again.position)):
                    over = call("mark", name, "STATUS", evidence=again.label)
                    remedy = Step(over.plus(supersedes=mark.entry.label), "say what it shows")
                    message = f"{again.label} repeats {e.label}, and differs."
                    yield Finding(again.label, message, remedy)


def _contrary_experiments(case: AuditContext) -> Findings:
    for one in experiments(case.state).values() if case.cause else ():
        if one.helps and set(one.names).isdisjoint(case.cause):
            message = f"{one.label} shows that {named(one.names)} is at work, outside the cause."
        elif one.result == "persists" and set(one.names) >= set(case.cause):
            message = f"In {one.label} the symptom persists with the cause switched off."
        else:
            continue
        why = "if that change was not what its name says; else the cause is in doubt"
        yield Finding(one.label, message, remedies.withdraw(one.label, why))


def _outlived(case: AuditContext) -> Findings:
    """With the symptom still there after a fix, some member of the cause must be there too."""
    state, model = case.state, case.state.model
    if state.edition < 2 or model is None or not case.cause:
        return
    for fix, looks in after_failed_fix(state):
        before = {check: e.outcome for check, e in observed(state).items()}
        new = [(check, e) for check, e in looks.items() if before.get(check) != e.outcome]
        own = [model.own_checks(m.name) if m.modelled else [] for m in case.members]
        against = [(check, e) for check, e in new if not model.fits(case.cause, check, e.outcome)]
        is_any_left = any(all(check not in checks for check, _ in against) for checks in own)
        for check, e in against:
            if not (is_any_left and any(check in checks for checks in own)):
                message = (
                    f"The symptom outlasted the fix {fix.entry.label}, and {e.label} ({check} ="
                    f" {e.outcome}) then does not fit {named(case.cause)}."
                )
                edit = f"add the cause that is still at work; or taint {e.label}, if it is wrong"
                yield Finding(e.label, message, remedies.edit_model(state, edit))


@rule("X2", "no-contradiction")
def no_contradiction(case: AuditContext) -> Findings:
    """No observations contradict each other, the model or the cause.

    If an outcome differs after a recorded change, the change is taken to explain that. But if the
    change was a fix and the symptom is still there, the new outcome must fit the cause too.
    """
    state, verdict = case.state, case.state.verdict
    yield from _unweighed_repeats(state)
    yield from _contrary_experiments(case)
    yield from _outlived(case)
    if state.model is None or verdict is None:
        yield Note.DECLARED
    elif verdict.state == "contradiction":
        yield Finding("conflict", conflict(state), _resolve(state))
    else:
        for e in map(state.evidence.__getitem__, verdict.against("weak", case.cause)):
            why_again = "observe it in production; or taint it, if it is wrong"
            remedy = remedies.observe_again(state, e, why_again, source="SOURCE")
            message = (
                f"{e.label} ({e.check} = {e.outcome}) does not fit {_named([case.cause])} alone."
            )
            yield Finding(e.label, message, remedy)
