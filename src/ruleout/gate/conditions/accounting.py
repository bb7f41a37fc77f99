"""How an accounting meets the conditions, most of which were written for elimination."""

from functools import partial

from ruleout.calls import BLANK, call
from ruleout.case.facts import Evidence, named
from ruleout.case.hypothesis_status import accounting_of, argued_status, untested_falsifiers
from ruleout.case.payloads import Event
from ruleout.case.proofs import accountings as counted
from ruleout.case.state import State
from ruleout.case.vocabulary import Proof, Status
from ruleout.gate import remedies
from ruleout.gate.conditions import conduct, elimination, experiment
from ruleout.gate.rule import AuditContext, Finding, Findings, Met, Note, Step, instead
from ruleout.text import listed

_BY = Proof.ACCOUNTING
_PARTLY = " To accept that much, add --partial."


def _met(case: AuditContext, how: str) -> Findings:
    """`{}` stands for the cause's accountings. Until there are any, TC1 says what is lacking."""
    own = case.accounting
    labels = listed(own.records[name].label for name in case.cause) if own else ""
    yield Met(how.format(labels)) if own else Note.UNCHECKED


for how, ids in {
    "In {}, the predicted ids could have been others than those hit.": "TC3 TC4 TC5 TC14 TC15",
    "The ids of {} are matched with records that were already hit.": "TC10 TC22 TC31 TC37",
}.items():
    instead(_BY, *ids.split())(partial(_met, how=how))


@instead(_BY, "TC1")
def singles_out(case: AuditContext) -> Findings:
    state, cause, own = case.state, case.cause, case.accounting
    if own is None:
        known = accounting_of(state)
        lacking = [name for name in cause if not (known and name in known.records)]
        message = f"{named(lacking)} is not accounted." if cause else "No cause explains any id."
        yield Finding("none", message, remedies.account_for(*lacking[:1]))
        return
    for name in cause:
        now = argued_status(state, name)
        if now.status is Status.REJECTED:
            yield Finding(name, f"{name} is rejected: {now.why}.", remedies.account_for())
        elif name in own.blunt(cause) and not case.partial:
            yield Finding(name, f"For {name}, {now.why}.{_PARTLY}", remedies.narrow(name))
        elif now.status is Status.WEAKENED and name not in own.blunt(cause):
            yield Finding(name, f"For {name}, {now.why}.", Step(call("accept"), "name nothing"))
    if (few := own.too_few(cause)) and not case.partial:
        remedy = Step(call("accept", *cause, partial=True), "or list finer ids, or a longer time")
        yield Finding("few", f"The counts could agree by chance: {few}.{_PARTLY}", remedy)
    explained, total = own.table.explained(cause), own.table.total
    yield Met(f"{named(cause)} explains {explained:,} of {total:,} occurrences.")


@instead(_BY, "TC26")
def leaves_little(case: AuditContext) -> Findings:
    own = case.accounting
    if own is None:
        yield Note.UNCHECKED
        return
    if own.usual and own.usual.label in case.roles:
        yield Note.DECLARED
    if not (own.suffices(case.cause) or case.partial):
        message = f"{own.left(case.cause)}: is there another cause?{_PARTLY}"
        yield Finding("residual", message, remedies.UNEXPLAINED)
    yield Met(f"{own.left(case.cause)}.")


def _adds_up(state: State, one: Evidence) -> bool:
    facts, look = one.entry.facts["accounting"], counted.look_of(state, one)
    width = 1 + len(facts["lists"])
    if not all(len(row) == width and min(row) >= 0 for row in facts["table"]):
        return False
    table, name = counted.table_in(one), facts["name"]
    counts = (table.total, table.explained([name]), table.spared(name))
    stated = (look.flags["value"], facts["explained"], facts["spared"])
    return facts["lists"][0] == look.flags["ids"] and counts == stated


@instead(_BY, "TC28")
def decided_again(case: AuditContext) -> Findings:
    """A stored count is only a note. What counts is the table, which must agree with the rest."""
    state, own = case.state, accounting_of(case.state)
    for name, one in own.records.items() if own else ():
        assert own
        stated = one.entry.facts["accounting"]
        is_whole = own.table.predicted([name]) == stated["explained"] + stated["spared"]
        if not (is_whole and _adds_up(state, one)):
            message = f"The counts of {one.label} are not what the tables on record give."
            yield Finding(one.label, message, remedies.withdraw(one.label, "then account again"))
    if own and (newer := own.newer_look()):
        message = f"{newer.label} is a later list than {own.look.label}, which was accounted for."
        yield Finding(newer.label, message, remedies.ACCOUNT_AGAIN)
    yield from _met(case, "The table of {} was decided again.")


@instead(_BY, "TC6", "TC17")
def no_twin(case: AuditContext) -> Findings:
    for name in case.cause:
        now = argued_status(case.state, name)
        if (own := case.accounting) and now.status is Status.UNDISTINGUISHED:
            twins = own.judged[name].others
            message = f"The ids cannot tell {name} from {listed(twins, 4)}: they explain the same."
            yield Finding(name, message, remedies.part(case.state, (name, *twins)))
    yield from _met(case, "No rival singles out the same ids as {}.")


@instead(_BY, "TC18")
def rivals_weighed(case: AuditContext) -> Findings:
    """A rival that was never counted might explain the same ids, and be the true cause."""
    state, own = case.state, case.accounting
    for name, rival in state.hypotheses.items():
        now = argued_status(state, name)
        if own and name not in own.records and now.status is not Status.REJECTED:
            remedy = remedies.account_for(name)
            for check in untested_falsifiers(state, rival)[:1]:
                remedy = remedies.make_check(state, check, f"could refute {name}")
            yield Finding(name, f"{name} is {now.status}: neither accounted nor rejected.", remedy)
    yield from _met(case, "Each rival was rejected, or compared with {}.")


@instead(_BY, "TC7", "TC16")
def alternative(case: AuditContext) -> Findings:
    records = case.accounting.records if case.accounting else ()
    if rivals := [name for name in records if name not in case.cause]:
        yield Met(f"Accounted as well: {listed(rivals, 6)}.")
        return
    yield Note.DECLARED
    if any(isinstance(said, Finding) for said in conduct.alternative_first(case)):
        accepting = call("accept", *case.named, partial=case.partial, alternative=BLANK)
        remedy = Step(accepting, "say what else you weighed, and why not; or account for a rival")
        yield Finding("alternative", "No alternative was weighed.", remedy)


@instead(_BY, "TC8", "X1")
def residual(case: AuditContext) -> Findings:
    own = case.accounting
    yield Met(f"Other causes are bounded: {own.left(case.cause)}.") if own else Note.UNCHECKED


@instead(_BY, "TC38", "TC39")
def assumes_nothing(case: AuditContext) -> Findings:
    yield Note.NOT_APPLICABLE
    yield Met("The lists are read from the system's own records, and a wrong one would not match.")


@instead(_BY, "TC9")
def seen_directly(case: AuditContext) -> Findings:
    state, own = case.state, case.accounting
    for name in case.cause:
        if own and not (own.records[name].direct or counted.witnesses(state, name)):
            message = f"No direct evidence supports {name}."
            yield Finding(name, message, remedies.find_witness(state, name))
    yield from _met(case, "{} or its witness is direct.")


instead(_BY, "TC2", "TC13")(experiment.has_a_chain)


@instead(_BY, "TC21")
def marks_in_order(case: AuditContext) -> Findings:
    """The counts decide how the cause itself stands, and TC1 says so."""
    said = conduct.status_order(case)
    yield from (one for one in said if not (isinstance(one, Finding) and one.subject in case.cause))


@instead(_BY, "TC35")
def parted_by_more_than_ids(case: AuditContext) -> Findings:
    """The lists that could not tell two hypotheses apart are no ground to reject one."""
    yield from conduct.rejection_grounded(case)
    state, own = case.state, accounting_of(case.state)
    for name in filter(own.table.singles_out, own.records) if own else ():
        now = argued_status(state, name)
        if now.status is Status.REJECTED and now.mark and now.evidence:
            label = now.mark.entry.label
            if all(counted.is_a_list(state, state.evidence[e]) for e in now.evidence):
                message = f"The rejection of {name} cites only lists of ids, and those fit it."
                is_new = now.mark.entry is state.entries[-1]
                remedy = remedies.observe_for(name, "look for what would refute it")
                remedy = remedy if is_new else remedies.withdraw(label, "then cite other evidence")
                yield Finding(label, message, remedy, label)


@instead(_BY, "X2")
def no_contradiction(case: AuditContext) -> Findings:
    said = elimination.no_contradiction(case)
    yield from (one for one in said if one is not Note.DECLARED)


@instead(_BY, "X3")
def nothing_withdrawn(case: AuditContext) -> Findings:
    """Losing a witness fails no other condition, yet the verdict was reached with it."""
    yield from conduct.nothing_on_taint(case)
    state = case.state
    if state.decision is None or _BY not in state.accepted_by:
        return
    withdrawn = (entry for entry in state.of(Event.STATED) if not state.stands(entry.label))
    uncited = {label for entry in withdrawn for label in entry.facts.get("witness", ())}
    for label in state.decision.facts["evidence"]:
        if label in state.tainted or (label in uncited and label not in case.roles):
            message = f"{state.decision.label} rests on {label}, which no longer counts."
            yield Finding(label, message, Step(call("accept"), "accept again without it"))
