"""What a conclusion rests on."""

from collections.abc import Iterable

from ruleout.case.entries import speaks_of_a_dead_target
from ruleout.case.facts import Cause, Evidence, Hypothesis, Model
from ruleout.case.hindsight import was_foreseen
from ruleout.case.hypothesis_status import hypothesis_statuses, standing_marks
from ruleout.case.readings import is_false, newest, observed, probes_the_symptom, sound, tests_of
from ruleout.case.state import State, derived
from ruleout.case.vocabulary import LIVENESS, PRODUCTION, SYMPTOM, Status

UNLISTED = "an unlisted cause (by the model)"


def cited_for(state: State, name: str) -> list[Evidence]:
    """Evidence that the investigator cited in a hypothesis's favour."""
    marks = standing_marks(state, name)
    favourable = (m for m in marks if m.status in (Status.COMPATIBLE, Status.ACCEPTED))
    labels = {label for mark in favourable for label in mark.evidence}
    return [e for e in sound(state) if e.label in labels]


def evidence_for(state: State, hypothesis: Hypothesis) -> list[Evidence]:
    """Evidence that could have gone against a survivor, and did not."""
    model = state.model
    if model and hypothesis.modelled:
        found = (observed(state).get(check) for check in model.own_checks(hypothesis.name))
        return [e for e in found if e and e.strong]
    against = {
        label
        for mark in state.marks.get(hypothesis.name, ())
        if mark.status in (Status.WEAKENED, Status.REJECTED)
        for label in mark.evidence
    }
    aimed = [e for e in sound(state) if e.purpose == hypothesis.name and e.strong]
    every = {*cited_for(state, hypothesis.name), *(e for e in aimed if e.label not in against)}
    return sorted(every, key=lambda e: e.position)


def roles(state: State, cause: Cause) -> dict[str, list[tuple[str, str]]]:
    """Each label in the support, with what it does there: (`bears out`, a hypothesis) and so on."""
    found: dict[str, list[tuple[str, str]]] = {}

    def note(evidence: Iterable[Evidence], verb: str, what: str) -> None:
        for e in evidence:
            role = found.setdefault((e if e.check else newest(state, e)).label, [])
            if (verb, what) not in role:
                role.append((verb, what))

    for name, standing in hypothesis_statuses(state).items():
        if name in cause:
            note(evidence_for(state, state.hypotheses[name]), "bears out", name)
        elif standing.status is Status.REJECTED:
            note((state.evidence[label] for label in standing.evidence), "rules out", name)
    if state.current_verdict and (why := state.current_verdict.why("unlisted_why")):
        standing_labels = filter(state.stands, why.evidence)
        note((state.evidence[label] for label in standing_labels), "rules out", UNLISTED)
    for assumption in state.assumptions.values():
        note((e for e in tests_of(state, assumption) if e.strong), "tests", assumption.name)
    return found


@derived
def checks_observed(state: State) -> list[Evidence]:
    """Evidence that tests an idea, as opposed to a look at the symptom or background reading."""
    cited = {label for marks in state.marks.values() for mark in marks for label in mark.evidence}
    cited |= {label for assumption in state.assumptions.values() for label in assumption.cited}
    return [
        e
        for e in sound(state)
        if e.check or (e.purpose != SYMPTOM and (e.purpose or e.label in cited))
    ]


def tests_an_assumption(state: State, evidence: Evidence) -> bool:
    return any(
        evidence.purpose == a.name
        or evidence.label in a.cited
        or (a.check is not None and evidence.check == a.check)
        for a in state.assumptions.values()
    )


def is_about_a_dead_target(state: State, hypothesis: Hypothesis) -> bool:
    model = state.model
    if model and hypothesis.modelled:
        own = model.own_checks(hypothesis.name)
        return any(model.checks[check].purpose == LIVENESS for check in own)
    return hypothesis.liveness or speaks_of_a_dead_target(hypothesis.chain)


def refutations_escaped(state: State, hypothesis: Hypothesis) -> list[tuple[Evidence, bool]]:
    """Looks in production for its falsifier that found none, each with whether it was foreseen."""
    negated = state.assumptions.get(hypothesis.negates or "")
    premises = tests_of(state, negated) if negated else []
    no_test = {e.command_key for e in premises if e.command_key}
    # Every hypothesis but its negation expects an assumption to hold, so that tests none of them.
    vacuous = {a.check for a in state.assumptions.values() if a.check and not is_false(state, a)}
    model = state.model if hypothesis.modelled else None
    return [
        (e, was_foreseen(state, hypothesis, e))
        for e in evidence_for(state, hypothesis)
        if e.strong
        and e.source in PRODUCTION
        and not probes_the_symptom(state, e)
        and e.command_key not in no_test
        and newest(state, e) not in premises
        and e not in premises
        and (
            model is None
            or (
                e.check in hypothesis.falsifiers
                and e.check not in vacuous
                and model.checks[e.check].command_key not in no_test
                and _could_differ(model, hypothesis.name, e.check)
            )
        )
    ]


def _could_differ(model: Model, hypothesis: str, check: str) -> bool:
    allowed = model.allowed(hypothesis, check)
    if allowed is None:
        # The lints vouch for a falsifier of a hypothesis that holds only beside another.
        return bool(model.hypotheses[hypothesis].get("never_alone"))
    return len(allowed) < len(model.checks[check].outcomes)
