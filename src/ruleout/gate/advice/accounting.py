"""What to do next, in a case whose probe lists the occurrences."""

from collections.abc import Iterator

from ruleout.calls import call
from ruleout.case.facts import named
from ruleout.case.proofs.accountings import witnesses
from ruleout.gate import remedies
from ruleout.gate.conditions.accounting import own_books
from ruleout.gate.rule import Inquiry, Step


def accountings_ahead(case: Inquiry, mending: list[Step]) -> Iterator[Step]:
    """`mending` holds the remedies of the conditions that fail, in order."""
    state, cause, own = case.state, case.cause, own_books(case)
    if own is None:
        yield from mending
        yield Step(call("model"), "if no cause can say which records it hits, rule out rivals")
        yield remedies.CLOSE
        return
    accepting = [step for step in mending if step.command.op == "accept"]
    is_short = not own.suffices(cause)
    if own.newer_look():
        yield remedies.ACCOUNT_AGAIN
    for name in cause:
        if own.records[name].doubtful:
            why = f"{own.records[name].label} is doubtful: go by the conditions of {name} alone"
            yield Step(call("account", name, command="COMMAND"), why)
    if is_short:
        yield remedies.UNEXPLAINED
        yield remedies.account_for()
        yield Step(call("account", usual="N", evidence="ID"), "if that many happen anyway")
    yield from (step for step in mending if step not in accepting)
    for name in cause:
        if not witnesses(state, name):
            yield remedies.find_witness(state, name)
    if is_short or own.blunt(cause):
        partly = call("accept", *cause, partial=True)
        yield Step(partly, f"settle for {named(cause)}, with a qualifier")
    elif not mending:
        yield Step(call("accept"), f"{named(cause)} accounts for the occurrences")
    yield from accepting
