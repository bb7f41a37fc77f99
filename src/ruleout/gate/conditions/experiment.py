"""How an experiment meets the conditions, most of which were written for elimination."""

from functools import partial
from itertools import pairwise

from ruleout.calls import BLANK, call
from ruleout.case.facts import is_whole_chain, named
from ruleout.case.hypothesis_status import argued_status
from ruleout.case.probe import probe_of
from ruleout.case.proofs import experiments as tried
from ruleout.case.proofs.experiments import Experiment
from ruleout.case.vocabulary import Proof, Status
from ruleout.gate import remedies
from ruleout.gate.rule import AuditContext, Finding, Findings, Met, Note, Step, instead

_BY = Proof.EXPERIMENT
_SHORT = {
    "reduces": "only reduces the symptom, so something else causes it too",
    "persists": "leaves the symptom as it was",
    "unreached": "was never read by the probe",
    "undecided": "is undecided",
    "broken": "measured nothing",
}
_SHOWS_HERE = "In {}, the symptom shows in this tree, and answers to a change in it."
# The conditions that any experiment on the cause meets, by how it does.
_MET = {
    "In {}, the symptom could have shown with the change.": "TC3 TC4 TC5 TC14 TC15",
    "The sides of {} differ in this change alone, so no other is needed.": "TC6 TC17 TC18",
    "The alternatives are chance and drift, which the other side of {} tests.": "TC7 TC16",
    "{} measured both sides itself, in turns.": "TC10 TC12 TC22",
    _SHOWS_HERE: "TC31 TC38 TC39",
}


def _met(case: AuditContext, how: str) -> Findings:
    """`{}` stands for the experiment on the cause. Until there is one, TC1 says what is lacking."""
    yield Met(how.format(case.experiment.label)) if case.experiment else Note.UNCHECKED


for how, ids in _MET.items():
    instead(_BY, *ids.split())(partial(_met, how=how))


@instead(_BY, "TC1")
def removes_and_is_needed(case: AuditContext) -> Findings:
    state, cause, own = case.state, case.cause, case.experiment
    if own is None:
        message = f"{named(cause)} was not tried." if cause else "No change removes the symptom."
        yield Finding("none", message, remedies.experiment_with(state, cause))
        return
    if not (own.removes or (case.partial and (own.helps or own.is_promising))):
        message = f"The change of {named(cause)} {_SHORT[own.result]} ({own.label})."
        if own.helps or own.is_promising:
            message += " To accept that much, add --partial."
        again = own.result in ("undecided", "broken")
        yield Finding("result", message, remedies.experiment_with(state, cause if again else ()))
        return
    if "unchecked" in own.facts:
        message = f"{own.label} ended before it had seen what else the change does."
        yield Finding("unchecked", message, remedies.experiment_with(state, cause))
    for name in cause:
        rest = tuple(other for other in cause if other != name)
        without = tried.experiment_on(state, rest)
        if without and without.removes:
            message = f"{name} is not needed: {named(rest)} removes the symptom ({without.label})."
            yield Finding(name, message, Step(call("accept", *rest), "accept the smaller cause"))
        elif not tried.need_for(state, name, cause):
            message = f"Nothing shows that {name} is needed."
            yield Finding(name, message, remedies.experiment_with(state, rest, f"without {name}"))
    yield Met(f"{own.label} {own.result}: {tried.counts(own.tally)}.")


@instead(_BY, "TC28")
def decided_again(case: AuditContext) -> Findings:
    """A stored result is only a note. What counts is the sequence, of which no run may be lost."""
    state = case.state
    pools: dict[str, list[Experiment]] = {}
    for one in tried.recorded(state):
        if state.stands(one.label):
            pools.setdefault(one.facts["pool"], []).append(one)
    for pool in pools.values():
        wrong = [b for a, b in pairwise(pool) if not _goes_on(a, b)]
        wrong += [last for last in pool[-1:] if last.tally.result != last.facts["result"]]
        for one in wrong:
            message = f"The result of {one.label} is not what the runs on record give."
            yield Finding(one.label, message, remedies.withdraw(one.label, "then try it again"))
    yield from _met(case, "The runs of {} were decided again.")


def _goes_on(earlier: Experiment, later: Experiment) -> bool:
    readings = earlier.facts.get("readings", [])
    is_kept = later.facts.get("readings", [])[: len(readings)] == readings
    return is_kept and later.sequence.startswith(earlier.sequence)


@instead(_BY, "TC8", "X1")
def bounded(case: AuditContext) -> Findings:
    own = case.experiment
    yield Met(f"Other causes are bounded. {tried.bound_of(own.tally)}") if own else Note.UNCHECKED


@instead(_BY, "TC37")
def seen_by_the_probe(case: AuditContext) -> Findings:
    look = probe_of(case.state)
    if look and not case.experiment:
        yield Met(f"The probe showed the symptom itself, in {look.label}.")
    else:
        yield from _met(case, _SHOWS_HERE)


@instead(_BY, "TC9")
def where_it_occurs(case: AuditContext) -> Findings:
    own = case.experiment
    if own and not own.evidence.direct:
        remedy = remedies.define_probe("make it show where it occurs")
        yield Finding("source", f"{own.label} ran elsewhere than the symptom occurs.", remedy)
    yield from _met(case, "{} ran where the symptom occurs.")


@instead(_BY, "TC2", "TC13")
def has_a_chain(case: AuditContext) -> Findings:
    """Only the cause needs one. A change that did nothing has no mechanism to tell."""
    for member in case.members:
        if not is_whole_chain(member.chain):
            remedy = Step(call("accept", *case.cause, chain=remedies.CHAIN), "say how it works")
            if len(case.cause) > 1:
                remedy = remedies.amend(case.state, member, "say how", chain=remedies.CHAIN)
            yield Finding(member.name, f"{member.name} has no chain of four parts.", remedy)
    if not case.cause:
        yield Note.UNCHECKED


@instead(_BY, "TC21", "X2")
def nothing_against_it(case: AuditContext) -> Findings:
    for name in case.cause:
        standing = argued_status(case.state, name)
        if standing.status is Status.REJECTED and standing.outright:
            grounds = standing.mark.entry.label if standing.mark else "ID"
            remedy = Step(call("taint", grounds, reason=BLANK), "withdraw whichever is wrong")
            yield Finding(name, f"Apart from the experiment, {name} is {standing.why}.", remedy)
