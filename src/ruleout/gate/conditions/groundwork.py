"""Conditions on the first steps: the symptom, the ceiling, the model and the assumptions."""

from ruleout.calls import BLANK, call
from ruleout.case.entries import CONSENT, Entry, agrees_to_skip
from ruleout.case.facts import Assumption
from ruleout.case.payloads import Event
from ruleout.case.readings import confirmations, is_solved, tests_of
from ruleout.case.state import State
from ruleout.case.support import checks_observed
from ruleout.case.vocabulary import LAYER_OF_SOURCE, LAYERS, PRESENT, replay_mismatches
from ruleout.gate import remedies
from ruleout.gate.conditions.kinds import flagged
from ruleout.gate.rule import AuditContext, Finding, Findings, Note, Step, rule
from ruleout.text import listed

_MODELLING = (Event.MODELLED, Event.STATED)
PROPOSE_SKIP = Step(call("skip-model", would_check=BLANK, may_miss=BLANK), "then ask the user")
_SCOPE = Step(
    call("scope", layer="LAYER", query=BLANK),
    f"LAYER is one of {listed(LAYERS)}; if a command fails here, just `observe --probe` it",
)


@rule("TC12", "solved-last")
def solved_last(case: AuditContext) -> Findings:
    """The model was solved after the last fact that bears on it.

    The commands solve again with each such fact. This fails when the solver was unavailable.
    """
    state = case.state
    models = [m for m in state.standing_models if m.result != "skipped"]
    if state.model:
        if not is_solved(state):
            remedy = remedies.solve_again(state, "solve it with the evidence as it stands")
            yield Finding("verdict", "The model was not solved after the last fact.", remedy)
    elif not models:
        yield Note.NOT_APPLICABLE
    else:
        yield Note.DECLARED
        # A proof file takes no observations. Another client's model may have.
        later = [e.label for e in checks_observed(state) if e.position > models[-1].position]
        if later and not models[-1].entry.native:
            message = f"{listed(later, 4)} came after the last model, {models[-1].label}."
            yield Finding("verdict", message, remedies.solve_again(state, "solve it again"))


def _modelling(state: State) -> list[Entry]:
    """The user may agree to skip the model at any time. The hypotheses then stand in for it."""
    found = [model.entry for model in state.standing_models]
    skips = [entry for entry in found if entry.event is Event.SKIPPED]
    stated = (e for e in state.standing(Event.STATED) if skips and e.position > skips[0].position)
    return sorted({*found, *stated} - {*skips}, key=lambda entry: entry.position)


@rule("TC19", "symptom-first", waivable=True, refuses=_MODELLING)
def symptom_first(case: AuditContext) -> Findings:
    """Direct evidence of the symptom came before the first model, and the first check is strong.

    Strong means direct or inferred. If the symptom's evidence is withdrawn, observe it again.
    """
    state = case.state
    first = next(iter(_modelling(state)), None)
    seen = [e for e in state.evidence.values() if e.symptom == PRESENT and e.direct]
    look = remedies.observe_symptom(state, "confirm the symptom where it occurs")
    if not seen:
        message = "No direct evidence confirms the symptom."
        yield Finding("symptom", message, look, first.label if first else None)
    elif first and seen[0].position > first.position:
        message = f"The first model, {first.label}, came before the symptom was confirmed."
        yield Finding("symptom", message, remedies.waive("TC19", "the order cannot be mended"))
    elif not any(e.direct for e in confirmations(state)):
        message = f"{seen[-1].label}, which confirmed the symptom, no longer counts."
        yield Finding(seen[-1].label, message, look, first.label if first else None)
    elif all(e.reported for e in confirmations(state)):
        yield Note.DECLARED
    check = next(iter(checks_observed(state)), None)
    if check and not check.strong:
        message = f"The first check, {check.label}, is only {check.reliability}."
        yield Finding(check.label, message, remedies.waive("TC19", f"or taint {check.label}"))


@rule("TC28", "model-solved")
def model_solved(case: AuditContext) -> Findings:
    """A model was really solved, or skipped with the user's consent.

    A timeout or a partial run counts only with a stated next step.
    """
    state = case.state
    models = state.standing_models
    start = PROPOSE_SKIP if models else remedies.edit_model(state, "")
    if state.open_proposal:
        start = Step(call("skip-model", reply=BLANK), f'ask the user to reply "{CONSENT}"')
    if not models:
        yield Finding("model", "There is no model.", start)
        return
    last = state.model or models[-1]
    facts = last.entry.facts
    result, since = last.result, last.position
    if state.model and state.verdict:
        result = "timeout" if state.verdict.state == "unknown" else "sat"
        since = state.verdict.entry.position
    if not last.entry.native or (result == "skipped" and not facts.get("reply_heard")):
        yield Note.DECLARED
    if result == "skipped":
        reply = facts.get("acknowledgement", "")
        # ruleout writes no skip without consent, and since version 3 its words can be erased.
        is_checked = "prose" in facts or (last.entry.native and state.edition < 3)
        if not (is_checked or agrees_to_skip(reply, loosely=state.edition < 3)):
            yield Finding("consent", f"{last.label} skips the model without consent.", start)
    elif result in ("timeout", "partial"):
        if not any(n.position > since and n.facts.get("next") for n in state.standing(Event.NOTED)):
            remedy = Step(call("note", next=BLANK), "say how the model will be finished")
            yield Finding("unfinished", f"The solver's result is {result}.", remedy)
    elif result not in ("sat", "unsat"):
        remedy = remedies.solve_again(state, "solve a model")
        yield Finding("unsolved", f"{last.label} does not say that it was solved.", remedy)


@rule("TC37", "ceiling-named", refuses=_MODELLING)
def ceiling_named(case: AuditContext) -> Findings:
    """The most exact layer that shows the symptom is named, and the symptom was seen there.

    That layer is the ceiling, and `scope` names it. If it is only `report` or `description`, say
    with `--gap` what cannot be seen. The report lists each gap as a place where the cause may hide.
    """
    yield Note.DECLARED
    state, scope = case.state, case.state.scope
    if scope is None:
        offender = next((entry.label for entry in _modelling(state)[-1:]), None)
        yield Finding("scope", "Nothing says where the symptom can be seen.", _SCOPE, offender)
        return
    layer = scope.facts["layer"]
    if layer is None:
        if "ceiling" not in scope.content.lower():
            yield Finding("scope", f"{scope.label} names no observability ceiling.", _SCOPE)
        layer = LAYERS[-1]
    elif layer in LAYERS[-2:] and scope.native and not scope.facts.get("gap"):
        remedy = Step(call("scope", layer=layer, query=BLANK, gap=BLANK), "name the gap")
        yield Finding("gap", f"A ceiling of {layer} leaves a gap that may hide the cause.", remedy)
    seen = [LAYER_OF_SOURCE.get(e.source, LAYERS[0]) for e in confirmations(state)]
    if not any(LAYERS.index(at) <= LAYERS.index(layer) for at in seen):
        remedy = remedies.observe_symptom(state, "confirm the symptom where it occurs")
        yield Finding("layer", f"The symptom is not confirmed at the {layer} layer.", remedy)


def _test(state: State, assumption: Assumption) -> Step:
    model, name = state.model, assumption.name
    if not (model and assumption.check):
        return remedies.observe_for(name, "test the assumption")
    check = model.checks[assumption.check]
    if check.available and not tests_of(state, assumption):
        return remedies.make_check(state, check.name, "backs an assumption")
    why = f"test assumption {name} in production"
    return Step(call("observe", check=check.name, source="SOURCE", command="COMMAND"), why)


def untested_assumption(state: State, offender: str | None = None) -> Finding | None:
    """The first assumption that could be tested and has not been."""
    for a in state.assumptions.values():
        possible = not (state.model and a.check) or state.model.checks[a.check].available
        if possible and not a.raw and not tests_of(state, a):
            message = f"Assumption {a.name} has not been tested."
            return Finding(a.name, message, _test(state, a), offender)
    return None


def _assume(name: str, why: str) -> Step:
    return Step(call("assume", name, claim=BLANK, falsifier=BLANK), why)


@rule("TC38", "assumptions-backed", refuses=(Event.STATED,))
def assumptions_backed(case: AuditContext) -> Findings:
    """There is an assumption, and each has a falsifier and direct or inferred evidence.

    Each `setup` invariant needs an assumption of the same name, and each mismatched replay
    dimension one named `replay_DIMENSION`. While an assumption is untested, a new hypothesis by
    hand and a `run` of any other check are refused.
    """
    state, model = case.state, case.state.model
    last = state.entries[-1]
    is_new = last.event is Event.STATED and "." not in last.label
    untested = untested_assumption(state, last.label if is_new else None)
    if untested:
        yield untested
    if not state.assumptions:
        why = "add an assumption, such as that production runs this code"
        remedy = remedies.edit_model(state, why) if model else _assume("NAME", why)
        yield Finding("none", "The case states no assumption.", remedy)
    for a in state.assumptions.values():
        if a.check is None:
            yield Note.DECLARED
        if not (a.check or a.falsifier or a.raw):
            remedy = Step(call("assume", a.name, falsifier=BLANK), "say what would refute it")
            yield Finding(f"{a.name} falsifier", f"Assumption {a.name} has no falsifier.", remedy)
        backed = any(e.strong for e in tests_of(state, a))
        if not backed and not (untested and untested.subject == a.name):
            message = f"No direct or inferred evidence backs assumption {a.name}."
            yield Finding(a.name, message, _test(state, a))
    setups = model.entry.facts["setup_invariants"] if model else []
    replays = flagged(state, "replay")
    mismatches = [f"replay_{name}" for e in replays for name in replay_mismatches(e.flags)]
    for name in dict.fromkeys((*setups, *mismatches)):
        if name not in state.assumptions:
            why = f"add an assumption named {name}"
            remedy = remedies.edit_model(state, why) if model else _assume(name, why)
            yield Finding(
                name, f"{name} is taken for granted, and is no stated assumption.", remedy
            )


@rule("TC39", "assumptions-negated")
def assumptions_negated(case: AuditContext) -> Findings:
    """Each assumption has a hypothesis that negates it."""
    state = case.state
    negated = {h.negates for h in state.hypotheses.values()}
    for a in state.assumptions.values():
        if a.raw:
            yield Note.DECLARED
        elif a.name not in negated:
            stating = call("hypothesis", f"not_{a.name}", negates=a.name, chain=remedies.CHAIN)
            remedy = Step(stating.plus(falsifier=BLANK), f"what if {a.name} is false?")
            yield Finding(a.name, f"No hypothesis negates {a.name}.", remedy)
