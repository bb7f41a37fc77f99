"""When to search for the switch, and how to go on with a search."""

from collections.abc import Iterator

from ruleout.calls import call
from ruleout.case.proofs.experiments import experiment_on
from ruleout.case.proofs.searches import searches
from ruleout.case.state import State
from ruleout.gate.rule import Step


def search_under_way(state: State) -> Iterator[Step]:
    for last in searches(state)[-1:]:
        if last.ending is None:
            yield Step(last.again, "it goes on from the runs so far")
        elif last.name in state.hypotheses and not experiment_on(state, [last.name]):
            yield Step(call("try", last.name), f"prove what {last.label} found")


def searches_to_start(state: State) -> Iterator[Step]:
    """For an investigator who has no hypothesis, or none that helped."""
    if all((one := experiment_on(state, [name])) and not one.helps for name in state.hypotheses):
        why = "with no idea yet, find the commit; or the release, with --over A,B,C"
        yield Step(call("bisect", good="REV"), why)
        why = "or find the lines that it needs: of an env file, a list of tests or an input"
        yield Step(call("shrink", "FILE"), why)
