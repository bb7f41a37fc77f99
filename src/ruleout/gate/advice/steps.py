"""What to do next: the conditions' remedies, in the order of the protocol.

A case takes one path, so each path's own advice is imported only there. That keeps `status` quick.
"""

from collections.abc import Iterator

from ruleout.calls import call
from ruleout.case.facts import named
from ruleout.case.hypothesis_status import surplus, survivors
from ruleout.case.probe import probe_of
from ruleout.case.proofs.accountings import lists_occurrences
from ruleout.case.readings import observed
from ruleout.case.vocabulary import Phase, Proof
from ruleout.gate import agenda, remedies
from ruleout.gate.audit import RULES, Condition, decide
from ruleout.gate.rule import AuditContext, Step
from ruleout.text import listed

_FIRST = ("TC30", "TC37", "TC19", "TC28", "TC12", "X2", "X3", "TC35", "TC20")
_PREMISES = ("TC31", "TC38", "TC39", "TC13", "TC14", "TC21")
_NARROWING = ("TC1", "TC2", "TC3", "TC4", "TC5", "TC9", "TC18", "X1")
_LAST = ("TC17", "TC7", "TC8", "TC16")
_EARLY = (*_FIRST, *_PREMISES, *_NARROWING)
_FEW = 3
ORDER = (*_EARLY, *(id for id in RULES if id not in (*_EARLY, *_LAST)), *_LAST)


def in_order(conditions: list[Condition]) -> list[Condition]:
    return sorted(conditions, key=lambda condition: ORDER.index(condition.rule.id))


def next_steps(case: AuditContext, most: int = 5) -> list[Step]:
    """Never empty: if nothing else is left there is an honest exit."""
    steps: dict[tuple[str, str], Step] = {}
    for step in _steps(case):
        edit = step.why if step.command.op == "model" and step.command.places else ""
        steps.setdefault((step.command, edit), step)
        if len(steps) == most:
            break
    return list(steps.values())


def _remedies(case: AuditContext, ids: tuple[str, ...]) -> Iterator[Step]:
    for id in ids:
        for finding in decide(case, RULES[id]).findings:
            yield finding.remedy


def _steps(case: AuditContext) -> Iterator[Step]:
    state = case.state
    if state.phase is Phase.ACCEPTED:
        from ruleout.gate.advice.fixing import after_acceptance

        yield from _remedies(case, ORDER)
        yield from after_acceptance(case)
    if state.phase is not Phase.OPEN:
        yield Step(call("report"), "the case is done; this prints its postmortem")
        return
    if case.proof is Proof.EXPERIMENT:
        yield from _by_experiment(case)
        return
    if case.proof is Proof.ACCOUNTING:
        from ruleout.gate.advice.experimenting import accountings_ahead

        yield from accountings_ahead(case, list(_remedies(case, ORDER)))
        return
    spare = agenda.spare_checks(case)
    # A few more commands are cheap beside a wrong verdict. A long list of them is not.
    early = [s for s in spare if s.command.op == "run" and len(spare) <= _FEW]
    blocked, waivers = False, []
    for step in _work(case, early):
        blocked = blocked or step not in early
        # A waiver qualifies the verdict and covers only today's findings, so it comes last.
        if step.command.op == "waive":
            waivers.append(step)
        else:
            yield step
    yield from waivers
    if not blocked:
        yield Step(call("accept"), f"{named(case.cause)} meets every condition{_doubts(case)}")
    yield from spare
    if blocked:
        yield remedies.CLOSE


def _doubts(case: AuditContext) -> str:
    from ruleout.gate.qualifiers import in_doubt

    labels = listed((e.label for e in in_doubt(case)), 4)
    return labels and f", but is doubtful until you mend {labels}: see ruleout show"


def _by_experiment(case: AuditContext) -> Iterator[Step]:
    from ruleout.gate.advice.experimenting import experiments_ahead
    from ruleout.gate.concerns import mending

    state, own = case.state, case.experiment
    if own and own.removes:
        yield from mending(state, case.cause)
        yield from list(_remedies(case, ORDER)) or [
            Step(call("accept"), f"{named(case.cause)} is proved{_doubts(case)}")
        ]
        return
    if lists_occurrences(state) and not state.hypotheses:
        yield remedies.account_for()
    yield from experiments_ahead(state)
    if not state.standing_models:
        yield Step(call("model"), "if the cause cannot be switched, rule out its rivals instead")
    yield remedies.CLOSE


def _work(case: AuditContext, spare: list[Step]) -> Iterator[Step]:
    state = case.state
    if not state.standing_models:
        from ruleout.gate.advice.experimenting import other_paths

        if lists_occurrences(state):
            yield remedies.account_for(next(iter(survivors(state)), None))
        elif probe_of(state) and not state.hypotheses:
            yield from other_paths(state)
        yield from _remedies(case, _FIRST[:4])
        yield from other_paths(state)
        return
    if state.current_verdict and state.current_verdict.state == "unknown":
        yield remedies.solve_again(state, "give it longer, or simplify it", timeout="SECONDS")
    for e in observed(state).values() if not case.candidates else ():
        if e.doubtful:
            yield Step(call("show", e.label), "nothing fits, so first settle its doubt, as it says")
    yield from _remedies(case, _FIRST)
    yield from agenda.groundwork(state)
    yield from _remedies(case, _PREMISES)
    yield from agenda.needed_checks(case)
    for rival in surplus(state)[:1] if case.cause else ():
        yield from agenda.ways_apart(case, rival)
    yield from _remedies(case, _NARROWING)
    yield from spare
    if case.cause:
        yield from _remedies(case, ORDER[len(_EARLY) :])
