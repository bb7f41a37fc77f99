"""The commands that several rules suggest."""

from ruleout.calls import BLANK, Value, call
from ruleout.case.facts import Cause, Evidence, Hypothesis
from ruleout.case.probe import defining_look, runs_disagree
from ruleout.case.proofs.accountings import lost_its_list, name_in, witness_fault
from ruleout.case.readings import is_current, observed, sound
from ruleout.case.state import State, derived
from ruleout.case.vocabulary import SOURCE_OF_LAYER, is_live
from ruleout.gate.rule import REGISTRY, Step, can_experiment
from ruleout.text import clip, listed

CHAIN = "CONDITION -> MECHANISM -> STATE CHANGE -> SYMPTOM"
CLOSE = Step(call("close", inconclusive=BLANK), "stop here, and say why")
UNEXPLAINED = Step(call("account", unexplained=True), "find what these have in common")
ACCOUNT_AGAIN = Step(call("account", again=True), "list all the ids afresh")


@derived
def broken_checks(state: State) -> dict[str, Evidence]:
    """Checks whose last run, as they are now written, gave no outcome."""
    last = {e.check: e for e in state.evidence.values() if e.check and state.stands(e.label)}
    return {
        check: e
        for check, e in last.items()
        if e.outcome is None and check not in observed(state) and is_current(state, e)
    }


def make_check(state: State, name: str, why: str, bits: float | None = None) -> Step:
    model = state.model
    assert model
    check = model.checks[name]
    if not check.available:
        return edit_model(state, f"{name} must be observed, and is marked as not available")
    failed = broken_checks(state).get(name)
    if failed and runs_disagree(state, failed):
        return count_both_sides(state, name)
    if failed and "shown" in failed.flags and not failed.failed:
        why = "it goes on from the runs so far; --budget gives it longer"
    elif failed:
        why = f"it gave no outcome in {failed.label}: mend it first, in its script or the model"
    if check.command_key:
        command = call("run", name)
    else:
        command = call("observe", check=name, outcome="OUTCOME", text=BLANK)
        why += f"; OUTCOME is one of {listed(check.outcomes, 8)}; look at"
    return Step(command, why, name, model.command(name), bits, check.cost)


def count_both_sides(state: State, check: str) -> Step:
    """The way on from a check whose runs disagree."""
    why = f"{check} is flaky, so count the runs with and without the change; or mend the check"
    if not can_experiment(state):
        return define_probe(f"{why}; this lets `ruleout try` do so")
    return experiment_with(state)._replace(why=f"{why}; --env, --args or --do can switch it too")


def edit_model(state: State, why: str) -> Step:
    """Record the model again, once the file is edited as `why` says."""
    model = state.model
    if model is None:
        return Step(call("model"), "writes a starter to fill in; or give a FILE of your own")
    return Step(call("model", model.file), f"first edit it: {why}")


def solve_again(state: State, why: str, **flags: Value) -> Step:
    return Step(call("model", state.model.file if state.model else "FILE").plus(**flags), why)


def observe_again(state: State, evidence: Evidence, why: str, **flags: Value) -> Step:
    """With `flags`, the old command is what fell short, so a new one is asked for."""
    if "accounting" in evidence.entry.facts:
        return Step(call("account", name_in(evidence)), why, runs=evidence.command)
    if evidence.check and not flags and is_current(state, evidence):
        return make_check(state, evidence.check, why)
    start = call("observe", again=evidence.label, **flags)
    if evidence.captured and not flags:
        return Step(start, why, runs=evidence.command)
    return Step(start.plus(command="COMMAND"), why)


def observe_for(purpose: str, why: str, **flags: Value) -> Step:
    return Step(call("observe", for_=purpose, source="SOURCE", command="COMMAND", **flags), why)


def observe_symptom(state: State, why: str) -> Step:
    last = next(reversed(state.evidence.values()), None)
    is_rerunnable = last and last.symptom and last.source == "reproduction" and last.captured
    if last and is_rerunnable and (code := last.entry.details.get("could_be_ok")):
        command = call("observe", again=last.label, ok_exit=code)
        return Step(command, "if that failure is the symptom; else mend the command")
    if tried := defining_look(state):
        # Without --lists, the ids that it prints would be recorded.
        how = {"lists": True} if _is_meant_to_list(tried) else {"probe": True}
        command = call("observe", for_="symptom", source=tried.source, **how, command="COMMAND")
        return Step(command, f"mend the probe, or give it more runs with --again {tried.label}")
    scope = state.scope
    source = SOURCE_OF_LAYER.get(scope.facts["layer"] or "", "SOURCE") if scope else "SOURCE"
    earlier = [e.source for e in state.evidence.values() if e.symptom and e.direct]
    if earlier or "local-ci" in state.kinds:
        source = earlier[-1] if earlier else "reproduction"
    elif source in ("SOURCE", "production-logs"):
        source = "SOURCE"
        why += "; SOURCE is reproduction in this checkout, else such as production-logs"
    look = call("observe", for_="symptom", source=source, lists=lost_its_list(state))
    return Step(look.plus(command="COMMAND"), why)


def _is_meant_to_list(look: Evidence) -> bool:
    """Said so, or it printed one word a line from production and no way to read it was given."""
    how, lines = look.flags["probe"]["how"], look.output.split("\n")
    is_column = len(look.output.split()) == sum(map(bool, lines)) > 1
    return how == "lists" or (how == "fails" and is_live(look.source) and is_column)


def withdraw(label: str, why: str) -> Step:
    return Step(call("taint", label, reason=BLANK), why)


def waive(condition: str, why: str) -> Step:
    return Step(call("waive", REGISTRY[condition].slug, reason=BLANK), why)


def amend(state: State, hypothesis: Hypothesis, edit: str, **flags: Value) -> Step:
    """By hand with `flags`, or in the model as `edit` says."""
    if hypothesis.modelled:
        return edit_model(state, edit)
    return Step(call("hypothesis", hypothesis.name, **flags), edit)


def decide_by_hand(state: State, hypothesis: Hypothesis) -> Step:
    """Look for its falsifier, and then say what that showed."""
    name = hypothesis.name
    if not hypothesis.falsifier:
        return amend(state, hypothesis, f"say what would refute {name}", falsifier=BLANK)
    used = {label for mark in state.marks.get(name, ()) for label in mark.evidence}
    for e in reversed(state.evidence.values()):
        fresh = state.stands(e.label) and not e.failed and e.label not in used
        if fresh and e.purpose == name and e.strong:
            command = call("mark", name, "STATUS", evidence=e.label)
            return Step(command, f"rejected if {e.label} shows its falsifier, else compatible")
    return observe_for(name, f"look for its falsifier: {clip(hypothesis.falsifier, 80)}")


def define_probe(why: str) -> Step:
    look = call("observe", for_="symptom", source="reproduction", probe=True, command="COMMAND")
    return Step(look, why)


def experiment_with(state: State, names: Cause = (), why: str = "") -> Step:
    """Go on with the experiment on these names or, with none, start one on a new change."""
    if lacking := [name for name in names if not state.hypotheses[name].switch]:
        return Step(call("try", lacking[0], edits=True), "first edit the files to take it away")
    if names:
        return Step(call("try", *names), why or "it goes on from the runs so far")
    why = "once you have edited the cause away; or switch it with --env, --args, --revert or --do"
    return Step(call("try", "NAME", edits=True, chain=CHAIN), why)


def account_for(name: str | None = None) -> Step:
    """Account for this hypothesis or, with none, for a new one."""
    if name:
        return Step(call("account", name, command="COMMAND"), "list the ids that it would hit")
    why = "COMMAND lists the ids that the cause would hit, going by its conditions alone"
    return Step(call("account", "NAME", chain=CHAIN, command="COMMAND"), why)


def narrow(name: str) -> Step:
    why = "most of its ids were spared, so add the condition that is missing"
    return Step(call("account", name, command="COMMAND"), why)


def part(state: State, names: Cause) -> Step:
    """The way on from hypotheses that explain the same ids."""
    which = listed(names, 4)
    if any(state.hypotheses[name].modelled for name in names):
        return edit_model(state, f"add a check that can refute one of {which}")
    why = f"observe what refutes one of {which}, such as one that only restates the symptom"
    return Step(call("mark", "NAME", "rejected", evidence="ID"), why)


def find_witness(state: State, name: str) -> Step:
    for e in reversed(sound(state)):
        if e.purpose == name and not witness_fault(state, e):
            why = f"if {e.label} shows that the mechanism ran on these records"
            return Step(call("account", name, witness=e.label), why)
    why = f"a witness that {name} ran on these records: a log line, the live setting, a replay"
    return observe_for(name, why)
