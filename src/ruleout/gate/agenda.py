"""Which checks of the model to make, best first."""

from collections.abc import Iterator

from ruleout.calls import BLANK, call
from ruleout.case.facts import Hypothesis, named
from ruleout.case.hypothesis_status import hypothesis_statuses, surplus, untested_falsifiers
from ruleout.case.readings import observed, symptom_commands
from ruleout.case.state import State
from ruleout.case.support import evidence_for, refutations_escaped
from ruleout.case.vocabulary import LIVENESS
from ruleout.gate.remedies import broken_checks, edit_model, make_check
from ruleout.gate.rule import AuditContext, Step


def groundwork(state: State) -> list[Step]:
    """Liveness, then the assumptions. Nothing else is worth checking before these."""
    model = state.model
    if model is None:
        return []
    wanted = {
        c.name: "liveness comes first" for c in model.checks.values() if c.purpose == LIVENESS
    }
    for assumption in state.assumptions.values():
        if assumption.check:
            wanted.setdefault(assumption.check, "backs an assumption")
    return [make_check(state, name, why) for name, why in wanted.items() if _open(state, name)]


def needed_checks(case: AuditContext) -> list[Step]:
    state = case.state
    reasons: dict[str, tuple[str, float | None]] = {}
    for name, why, bits in _wanted(case):
        if _open(state, name):
            reasons.setdefault(name, (why, bits))
    # A check that is known to be broken waits until the others are made.
    names = sorted(reasons, key=lambda name: name in broken_checks(state))
    return [make_check(state, name, *reasons[name]) for name in names[:20]]


def spare_checks(case: AuditContext) -> list[Step]:
    """The cause's other predictions: not required, and each could still refute it."""
    return [
        make_check(case.state, name, f"could still refute {member.name}")
        for member in case.members
        for name in _falsifiers(case.state, member)[:5]
        if name not in broken_checks(case.state)
    ]


def ways_apart(case: AuditContext, rival: str) -> list[Step]:
    """The ways on from a rival that nothing refutes. None presumes which is to blame."""
    state, cause = case.state, named(case.cause)
    differ = f"add a check on which {cause} and {rival} differ, so that it can refute either"
    both = f"if they act together, add a check whose `otherwise` shows that {rival} is at work too"
    preferring = call("mark", rival, "rejected", priority="PRIORITY", rationale=BLANK)
    return [
        edit_model(state, differ),
        edit_model(state, both),
        Step(call("close", inconclusive=BLANK), "if nothing can tell them apart, name both"),
        Step(preferring, "only for a reason that you can state: it qualifies the verdict"),
    ]


def _open(state: State, name: str) -> bool:
    """Whether observing the check could still add something."""
    check = state.model.checks.get(name) if state.model else None
    if check is None or not check.available:
        return False
    reading = observed(state).get(name)
    return reading is None or (not reading.strong and reading.source != check.source)


def _falsifiers(state: State, hypothesis: Hypothesis) -> list[str]:
    model = state.model
    if model is None:
        return []
    checks = (model.checks[name] for name in untested_falsifiers(state, hypothesis))
    useful = [c for c in checks if c.command_key not in symptom_commands(state)]
    return [c.name for c in sorted(useful, key=lambda c: c.cost) if _open(state, c.name)]


def _own_checks(state: State, name: str) -> list[str]:
    model = state.model
    return model.own_checks(name) if model and name in model.hypotheses else []


def _wanted(case: AuditContext) -> Iterator[tuple[str, str, float | None]]:
    state, verdict = case.state, case.state.verdict
    if state.model is None or verdict is None or not verdict.decided:
        return
    if len(case.candidates) != 1:
        for name, bits in verdict.stored.get("next", ()):
            yield name, f"{bits:.2f} bits", bits
        for name in verdict.stored.get("together", ()):
            yield name, "separates candidates, together with other checks", 0.0
    for member in case.members:
        direct = any(e.direct for e in evidence_for(state, member))
        if not (direct and any(timely for _, timely in refutations_escaped(state, member))):
            for name in _falsifiers(state, member):
                yield name, f"could refute {member.name}", None
    for who, standing in hypothesis_statuses(state).items():
        if standing.may_contribute:
            for name in untested_falsifiers(state, state.hypotheses[who]):
                yield name, f"{who} may be a cause as well", None
    for who in surplus(state):
        for name in (c for each in (who, *case.cause) for c in _own_checks(state, each)):
            yield name, f"could tell {who} from the other candidates", None
    if verdict.unlisted and len(case.candidates) == 1:
        for name in verdict.stored.get("unlisted_checks", ()):
            yield name, "could rule out an unlisted cause", None
