"""What to do once a cause is accepted: make the fix, and see that it worked."""

from collections.abc import Iterator

from ruleout.calls import BLANK, call
from ruleout.case.facts import named
from ruleout.case.fixes import FixResult, Outcome, follow_ups, latest_fix, witness
from ruleout.case.proofs.experiments import experiment_on
from ruleout.case.proofs.searches import searches
from ruleout.case.readings import unused_leave
from ruleout.case.state import State
from ruleout.case.support import evidence_for
from ruleout.case.vocabulary import PRESENT, UNCLEAR, Proof
from ruleout.gate import concerns, remedies
from ruleout.gate.qualifiers import further_proofs
from ruleout.gate.rule import AuditContext, Step


def after_acceptance(case: AuditContext) -> Iterator[Step]:
    state = case.state
    assert state.decision
    tried = experiment_on(state, state.cause)
    holding = [Proof.EXPERIMENT] if tried and tried.removes else []
    if new := [p for p in (*holding, *further_proofs(case)) if p not in state.accepted_by]:
        yield Step(call("accept"), f"{named(state.cause)} is proved by {new[0]} as well")
    yield from concerns.mending(state, state.cause)
    fix = latest_fix(state)
    if fix and fix.outcome is Outcome.SUSPECT:
        return
    look = fix and fix.look
    failed_before = look and look.symptom == PRESENT and look.position < state.decision.position
    if any(leave.kind != "observability" for leave in unused_leave(state)):
        yield Step(call("change", BLANK, kind="fix", done=True), "once the change is made")
    elif not fix or failed_before:
        each = ([e.label for e in evidence_for(state, m) if e.direct] for m in case.members)
        direct = dict.fromkeys(labels[-1] for labels in each if labels)
        if tried:
            direct[tried.label] = None
        if not fix and any(one.name in state.cause for one in searches(state)):
            proving = call("try", "NAME", edits=True, chain=remedies.CHAIN)
            yield Step(proving, "once you have written the fix, so that recheck can test it")
        done = call("change", BLANK, kind="fix", done=True, evidence=list(direct))
        yield Step(done, "once the fix is made")
    elif fix.outcome is Outcome.FAILED:
        why = "the fix did not work; do this if the verdict is now in doubt"
        yield remedies.withdraw(state.decision.label, why)
    elif look and look.symptom == UNCLEAR and not look.failed and fix.outcome is Outcome.UNCLEAR:
        text = None if look.captured else BLANK
        command = call("observe", again=look.label, outcome="OUTCOME", text=text)
        yield Step(command, "say whether the symptom is present or absent")
    elif fix.outcome is not Outcome.WORKED and Proof.ACCOUNTING in state.accepted_by:
        yield _later_period(state, fix)
    elif fix.outcome is not Outcome.WORKED:
        seen, why = witness(state), "to see whether the fix worked"
        yield (
            remedies.observe_again(state, seen, why)
            if seen
            else remedies.observe_symptom(state, why)
        )


def _later_period(state: State, fix: FixResult) -> Step:
    names = [
        e.entry.facts["later"]["name"] if "later" in e.flags else ""
        for e in follow_ups(state, fix.change)
    ]
    if "" not in names or fix.look:
        why = "COMMAND lists the ids that were hit in a period after the fix"
        longer = ", and a longer one than before" * bool(fix.look)
        return Step(call("account", after=True, command="COMMAND"), why + longer)
    done = names[len(names) - names[::-1].index("") :]
    name = next(name for name in state.cause if name not in done)
    why = "COMMAND lists the ids that met its condition in that same period"
    return Step(call("account", name, after=True, command="COMMAND"), why)
