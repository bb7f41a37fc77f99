"""Running a check of the model."""

from typing import Annotated, NamedTuple

from ruleout.calls import call
from ruleout.case.facts import Model
from ruleout.case.readings import is_current
from ruleout.case.vocabulary import LIVENESS, Phase
from ruleout.casework import inputs
from ruleout.casework.cases import Case, load_to_write
from ruleout.casework.observing.looks import Look
from ruleout.casework.writing import Receipt
from ruleout.commands.arguments import Arg
from ruleout.commands.paint import Paint
from ruleout.errors import Refused
from ruleout.gate.advice.steps import next_steps
from ruleout.gate.audit import refusal
from ruleout.gate.conditions.groundwork import untested_assumption
from ruleout.gate.remedies import edit_model, make_check
from ruleout.gate.rule import advice
from ruleout.project import Project, root
from ruleout.project.trust import demand, is_trusted
from ruleout.text import listed


class DryRun(NamedTuple):
    check: str
    command: str
    source: str
    outcomes: list[str]
    trusted: bool


def run(
    project: Project,
    check: Annotated[str | None, "The check to run. The default is the best next one"] = None,
    *,
    dry_run: Annotated[bool, "Show the command, and run nothing"] = False,
    trust: Annotated[bool, "Run a command that was recorded elsewhere"] = False,
    timeout: Annotated[float | None, Arg("The command's time limit", metavar="SECONDS")] = None,
) -> Receipt | DryRun:
    """Run a check's command, read its outcome, record it and solve again.

    A command that fails, times out or shows no single outcome is recorded with none, and rules
    nothing out.
    """
    case = load_to_write(project)
    state, model = case.state, case.state.model
    look = Look(case, {}, (), timeout)
    if model is None:
        raise _nothing_to_run(case, "the case has no model, so it has no checks.")
    name = inputs.one_of(check, model.checks, "check") if check else _best(case, model)
    stated, command = model.checks[name], model.command(name)
    if not stated.available:
        remedy = edit_model(state, f"make {name} available")
        raise Refused(f"{name} is marked as not available.", remedy=advice(remedy))
    if not stated.command_key:
        remedy = make_check(state, name, "look, and say what you saw")
        raise Refused(f"{name} has no command. Look at: {command}", remedy=advice(remedy))
    if dry_run:
        return DryRun(name, command, stated.source, stated.outcomes, is_trusted(project, command))
    grounding = stated.purpose == LIVENESS or any(
        a.check == name for a in state.assumptions.values()
    )
    if not grounding and (untested := untested_assumption(state)):
        raise refusal("TC38", untested)
    look.aim_at(name)
    look.grade()
    demand(project, command, trust, call("run", name))
    assert look.check and look.check.run
    return look.record(look.run(look.check.run, root(project)))


def _best(case: Case, model: Model) -> str:
    """A check that just broke twice is left alone, so that `run` in a loop comes to an end."""
    state = case.state
    if state.phase in (Phase.MITIGATED, Phase.INCONCLUSIVE):
        raise Refused("the case is closed.", remedy=call("run", "CHECK").because("this reopens it"))
    for step in next_steps(case.inquiry(), 40):
        if step.check and model.checks[step.check].command_key:
            runs = [
                e for e in state.evidence.values() if e.check == step.check and is_current(state, e)
            ]
            if len(runs) < 2 or runs[-1].outcome or runs[-2].outcome:
                return step.check
    raise _nothing_to_run(case, "no check that works is left to run.")


def _nothing_to_run(case: Case, why: str) -> Refused:
    return Refused(why, code="nothing-to-run", remedy=advice(next_steps(case.inquiry(), 1)[0]))


def render(result: DryRun, paint: Paint) -> str:
    trust = "" if result.trusted else " --trust   (the command was recorded elsewhere)"
    return (
        f"{paint(result.check, 'bold')} would run: {result.command}\n"
        f"source: {result.source}; outcomes: {listed(result.outcomes)}\n"
        f"next: ruleout run {result.check}{trust}"
    )
