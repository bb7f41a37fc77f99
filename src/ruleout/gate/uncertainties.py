"""What remains open, even under a confirmed verdict."""

from collections.abc import Iterator

from ruleout.case.facts import named
from ruleout.case.hindsight import first_sight, restated
from ruleout.case.hypothesis_status import hypothesis_statuses
from ruleout.case.payloads import Event
from ruleout.case.proofs import accountings as counted
from ruleout.case.proofs import experiments as tried
from ruleout.case.readings import is_current, observed, sound
from ruleout.case.state import State
from ruleout.case.vocabulary import ABSENT, PRESENT, Proof, Status
from ruleout.gate.conditions.kinds import flagged
from ruleout.gate.rule import AuditContext
from ruleout.text import listed

CLOSED_MODEL = (
    "The model's own rules leave no room for an unlisted cause, so no observation tests for one."
)


def is_closed(state: State) -> bool:
    why = state.current_verdict.why("unlisted_why") if state.current_verdict else None
    return why is not None and not why.evidence


def _left_by_experiment(case: AuditContext) -> Iterator[str]:
    from ruleout.case.proofs.origins import origin_of

    state = case.state
    for name in case.cause:
        if (switch := tried.switch_of(state, name)) and switch.get("withheld"):
            why = "it has a secret, or an untracked or large file"
            yield f"The change of {name} is not whole on record: {why}."
    for one in tried.experiments(state).values() if case.cause else ():
        if set(one.names) > set(case.cause) and one.still_shows:
            yield f"The symptom showed with {named(one.names)} together, in {one.label}."
    for taint in state.standing(Event.TAINTED):
        yield f"{taint.label} withdrew {listed(taint.facts['targets'])}: {taint.content}"
    if own := tried.experiment_on(state, case.cause):
        yield from tried.reservations(state, own)
        if tried.is_measured(own.tally):
            yield "The ratio is of this input on this machine, and may differ on others."
        elif origin := origin_of(state, own.names):
            bound = tried.bound_of(own.tally, origin.sides)
            yield f"Runs cannot show that the symptom never came before. {bound}"
        elif own.tally.as_was.absent or own.still_shows:
            yield f"Runs cannot show that a symptom is gone for good. {tried.bound_of(own.tally)}"
        else:
            steady = "The symptom was steady, so only a second, flaky cause could remain."
            yield f"{steady} {tried.bound_of(own.tally)}"


def _left_by_accounting(case: AuditContext) -> Iterator[str]:
    own, cause = case.accounting, case.cause
    if own is None:
        return
    for name in own.records:
        if name in cause or not own.table.predicted([name]):
            yield from own.cautions(name)
    searches = [entry.position for entry in case.state.of(Event.SUGGESTED)]
    if found := [name for name in cause if searches and searches[0] < own.records[name].position]:
        yield (
            f"The condition of {named(found)} was found by search, not predicted, so its fit"
            " says less than its witness does."
        )
    if unseen := [name for name in cause if not counted.witnesses(case.state, name)]:
        yield f"No witness shows that {listed(unseen)} ran on these records. The ids only match."
    if own.unexplained(cause):
        yield f"{own.left(cause)}."
    if own.usual and own.usual.label in case.roles:
        yield f"That {own.set_aside:,} happen anyway is a count: nothing shows which they are."
    for name in (name for name in own.sharp if name not in cause):
        yield f"{name} explains {own.table.gain(name, cause):,} more, and is not in the cause."
    recorded = counted.recorded(case.state)
    before = (counted.look_of(case.state, one) for one in recorded)
    longest = max(before, key=lambda look: look.flags["value"])
    if (count := longest.flags["value"]) > own.table.total:
        yield f"The accounting began with a longer list: {longest.label} had {count:,.0f} ids."
    for name in own.records:
        tries = {one.command_key for one in recorded if counted.name_in(one) == name}
        if len(tries) > 1:
            yield f"{name} was accounted with {len(tries)} different commands. The last counts."


def uncertainties(case: AuditContext) -> Iterator[str]:
    state, model = case.state, case.state.model
    for note in state.standing(Event.NOTED):
        yield from note.details.get("doubts", ())
    if state.scope and (gap := state.scope.details.get("gap")):
        yield f"A gap in what can be observed may hide the cause: {gap}"
    if case.proof is Proof.EXPERIMENT:
        yield from _left_by_experiment(case)
        return
    yield from _left_by_accounting(case)
    found = hypothesis_statuses(state).items()
    if partial := [n for n, s in found if s.status is Status.REJECTED and not s.outright]:
        yield (
            f"{listed(partial)}: rejected as a sole cause, but not refuted outright,"
            " so a contribution is not excluded."
        )
    for member in case.members:
        if untested := [check for check in member.falsifiers if check not in observed(state)]:
            yield f"What {member.name} predicts for {listed(untested)} was not observed."
    for e in case.support:
        stated = model.checks.get(e.check or "") if model else None
        if stated and stated.command_key and e.command_key not in (None, stated.command_key):
            yield f"{e.label} observed {e.check} with a command other than the model's."
    looks = [e for e in sound(state) if e.symptom in (PRESENT, ABSENT)]
    for e in case.support:
        last = next((look for look in looks[::-1] if look.position < e.position), None)
        if last and last.symptom == ABSENT:
            yield f"{e.label} was observed after {last.label} had found the symptom gone."
        sight = first_sight(state, e.check) if e.check else None
        if sight and sight.check is None:
            yield f"The command of {e.check} was tried in {sight.label}, before it was a check."
    if is_closed(state):
        yield CLOSED_MODEL
    for name in restated(state):
        yield f"Assumption {name} was found false, and restated to match what was seen."
    if state.current_verdict and (scope := state.current_verdict.stored.get("scope", ())):
        yield f"The solver's answers hold within this scope: {scope}"
    if model and (closed := [c.name for c in model.checks.values() if not c.available]):
        yield f"These checks cannot be made today: {listed(closed)}."
    for proof in state.standing_models:
        if not proof.diagnoses:
            yield from (
                f"{proof.label}: {line}" for line in proof.entry.details.get("warnings", ())
            )
    if revised := [e.label for e in sound(state) if e.check and not is_current(state, e)]:
        yield f"No longer counted, since the check was revised afterwards: {listed(revised)}."
    for taint in state.standing(Event.TAINTED):
        yield f"{taint.label} withdrew {listed(taint.facts['targets'])}: {taint.content}"
    for e in flagged(state, "residual")[-1:]:
        yield f"The computation in {e.label} leaves a residual of {e.flags['residual']}."
    for e in flagged(state, "workspace")[-1:]:
        if strays := e.flags["workspace"]["untracked"] + e.flags["workspace"]["ignored"]:
            yield f"At {e.label} the workspace held {strays} files that git does not carry."
