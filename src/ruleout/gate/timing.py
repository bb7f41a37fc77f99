"""Evidence that is worth less for when it came: on a second try, or once the symptom had gone."""

from collections.abc import Iterator

from ruleout.case.facts import Evidence, Model
from ruleout.case.probe import is_flaky, looks
from ruleout.case.readings import horizon, is_current, last_change, looks_again, observed
from ruleout.case.state import State
from ruleout.case.support import checks_observed, evidence_for
from ruleout.case.vocabulary import ABSENT, GRADE, PRESENT, Status
from ruleout.gate.rule import AuditContext
from ruleout.text import listed


def second_tries(case: AuditContext) -> Iterator[str]:
    """Each check that agrees with the cause only now, having gone against it before.

    Whoever keeps trying gets the answer that they expect in the end. So one fluke may be withdrawn
    and the same check made again, but an edit or a second withdrawal is hindsight, however good its
    reason. A look that spoke for a rival has gone against the cause too.
    """
    for now, against in (*_by_the_model(case), *_by_hand(case)):
        name = now.check or now.label
        withdrawn = [e.label for e in against if not case.state.stands(e.label)]
        if edited := [(e, part) for e in against if (part := _edited(e, now))]:
            e, part = edited[0]
            yield f"{name} went against the cause in {e.label}, and then {part} was changed"
        elif len(withdrawn) > 1:
            yield f"{name} agreed only after {listed(withdrawn, 4)} were withdrawn"


def _edited(then: Evidence, now: Evidence) -> str | None:
    if then.flags.get("signature") != now.flags.get("signature"):
        return "the check"
    if not (then.captured and now.captured):
        return None
    if then.command_key != now.command_key:
        return "its command"
    known = "scripts" in then.flags and "scripts" in now.flags
    return "its script" if known and then.flags["scripts"] != now.flags["scripts"] else None


def _by_the_model(case: AuditContext) -> Iterator[tuple[Evidence, list[Evidence]]]:
    state, model = case.state, case.state.model
    if model is None or not case.cause:
        return
    history: dict[str | None, list[Evidence]] = {}
    for e in state.evidence.values():
        if e.outcome and not e.after_fix:
            history.setdefault(e.check, []).append(e)
    for check, now in observed(state).items():
        if model.fits(case.cause, check, now.outcome):
            tries = [e for e in history[check] if _was_a_try(state, e, now, history[check])]
            yield now, [e for e in tries if _went_against(case, e.model or model, e, now)]


def _was_a_try(state: State, e: Evidence, now: Evidence, history: list[Evidence]) -> bool:
    """Reading the code before looking in production is no try, and nor is a change's effect."""
    if e.position > now.position or e.outcome == now.outcome:
        return False
    if not e.strong and GRADE[now.reliability] > GRADE[e.reliability]:
        return False
    return not any(x.outcome == now.outcome and last_change(state, x, e.position) for x in history)


def _went_against(case: AuditContext, then: Model, e: Evidence, now: Evidence) -> bool:
    model, check = case.state.model, e.check
    assert model
    assert check
    if not (then.fits(case.cause, check, e.outcome) and model.fits(case.cause, check, e.outcome)):
        return True
    return any(
        model.expects(rival, check, e.outcome) and not model.expects(rival, check, now.outcome)
        for rival in model.hypotheses
        if rival not in case.cause and check in model.own_checks(rival)
    )


def _by_hand(case: AuditContext) -> Iterator[tuple[Evidence, list[Evidence]]]:
    state = case.state
    for member in (member for member in case.members if not member.modelled):
        marks = state.marks.get(member.name, ())
        cited = (label for m in marks if m.status is Status.REJECTED for label in m.evidence)
        against = [state.evidence[label] for label in dict.fromkeys(cited)]
        for now in evidence_for(state, member):
            yield now, [e for e in against if looks_again(now, e)]


def made_while_gone(state: State) -> dict[Evidence, Evidence]:
    """Checks that were made only while the symptom was gone, each with the look that found it so.

    Such a check describes a healthy system. Making it again, with the same outcome, while the
    symptom shows is the cure.
    """
    spans = _gone(state)
    checks = [e for e in checks_observed(state) if e.position < horizon(state)] if spans else []
    during = {e: look for e in checks for look, end in spans if look.position < e.position < end}
    timely = [e for e in checks if e not in during and e.strong]

    def has_a_timely_look(e: Evidence) -> bool:
        return any(
            x.flags.get("signature") == e.flags.get("signature")
            and (looks_again(e, x) or (looks_again(x, e) and x.outcome == e.outcome))
            for x in timely
        )

    outdated = [e for e in during if e.check and not is_current(state, e)]
    return {e: look for e, look in during.items() if not (e in outdated or has_a_timely_look(e))}


def _gone(state: State) -> list[tuple[Evidence, float]]:
    """Each look that found the symptom gone, and the position at which it was seen again.

    Once a symptom is known to come back by itself, one run without it is no news, unless something
    was changed. A probe's look stands for many runs, so that always is.
    """
    spans: list[tuple[Evidence, float]] = []
    gone, last_seen, comes_back = None, 0, False
    for look in looks(state):
        changed = any(
            c.done and last_seen < c.entry.position < look.position for c in state.changes
        )
        if look.symptom == ABSENT and gone is None:
            is_lull = comes_back and not changed and "runs" not in look.flags
            gone = None if is_lull else look
        elif look.symptom == PRESENT and look.direct and "since" not in look.flags:
            if gone:
                spans.append((gone, look.position))
                comes_back = comes_back or (is_flaky(state) and not changed)
            gone, last_seen = None, look.position
    return [*spans, (gone, float("inf"))] if gone else spans
