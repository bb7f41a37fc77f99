"""What to try, search for or account for next, in a case that has a probe."""

from collections.abc import Iterator

from ruleout.calls import call
from ruleout.case.facts import named
from ruleout.case.proofs import experiments as tried
from ruleout.case.proofs.accountings import lists_occurrences, witnesses
from ruleout.case.proofs.experiments import experiment_on
from ruleout.case.proofs.searches import searches
from ruleout.case.readings import confirmations
from ruleout.case.state import State
from ruleout.case.vocabulary import is_live
from ruleout.gate import remedies
from ruleout.gate.rule import AuditContext, Step, can_experiment


def accountings_ahead(case: AuditContext, mending: list[Step]) -> Iterator[Step]:
    """`mending` holds the remedies of the conditions that fail, in order."""
    state, cause, own = case.state, case.cause, case.accounting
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


def experiments_ahead(state: State) -> Iterator[Step]:
    """For a case in which no change is proved yet."""
    done = list(tried.experiments(state).values())
    best = tried.best_attempt(state)
    yield from search_under_way(state)
    if done and done[-1].result == "undecided":
        yield remedies.experiment_with(state, done[-1].names)
    if done and done[-1].result == "unreached":
        why = "COMMAND builds or installs these files. If none does, the cause lies elsewhere"
        yield Step(call("try", *done[-1].names, setup="COMMAND"), why)
    if done and done[-1].result == "broken":
        names = done[-1].names
        again = {"edits": True} if len(names) == 1 and tried.is_a_fix(state, names) else {}
        yield Step(call("try", *names, **again), "once you have mended that")
    for name in state.hypotheses:
        if tried.switch_of(state, name) and not any(name in one.names for one in done):
            yield remedies.experiment_with(state, (name,), "no runs of its change count yet")
    # Causes that add up each reduce the symptom, and those that act together each leave it.
    reducing = [name for one in done if one.result == "reduces" for name in one.names]
    together = tried.outermost(state, reducing)
    if len(together) > 1 and not tried.experiment_on(state, together):
        yield remedies.experiment_with(state, together, "each helps, so try them together")
    edits = tried.outermost(state, (n for one in done for n in one.names if one.still_shows))
    if len(edits) > 1 and not tried.experiment_on(state, edits):
        yield remedies.experiment_with(state, edits, "they may be needed together")
    yield remedies.experiment_with(state)
    yield from searches_to_start(state)
    if best and not best.removes:
        partly = call("accept", *best.names, partial=True)
        yield Step(partly, f"settle for {named(best.names)}, with a qualifier")


def other_paths(state: State) -> Iterator[Step]:
    """The proofs that need no model, for a case that has not chosen one."""
    seen = [e for e in confirmations(state) if e.captured]
    if can_experiment(state):
        yield from search_under_way(state)
        yield remedies.experiment_with(state)
    elif not (seen and is_live(seen[-1].source)):
        yield remedies.define_probe("if it shows in this checkout, prove it by experiment instead")
    elif not lists_occurrences(state):
        listing = call("observe", for_="symptom", source=seen[-1].source, lists=True)
        why = "if it can list the records that were hit, prove it by accounting instead"
        yield Step(listing.plus(command="COMMAND"), why)
