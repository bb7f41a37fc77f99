"""Running a check of the model."""

from collections.abc import Collection
from typing import Annotated

from ruleout.calls import Call, call
from ruleout.case.facts import Evidence, Model
from ruleout.case.readings import is_current
from ruleout.case.vocabulary import LIVENESS, Phase
from ruleout.casework import inputs
from ruleout.casework.cases import Case, load_to_write
from ruleout.casework.observing.observations import Observation
from ruleout.casework.writing import Receipt
from ruleout.command.arguments import Arg
from ruleout.command.paint import Paint
from ruleout.command.receipts import headline, next_line
from ruleout.errors import BadInput, Refused
from ruleout.gate.advice.steps import next_steps
from ruleout.gate.audit import refusal
from ruleout.gate.conditions.groundwork import untested_assumption
from ruleout.gate.remedies import edit_model, make_check
from ruleout.gate.rule import Finding, Step, advice
from ruleout.project import Project, root
from ruleout.project.trust import demand, is_trusted
from ruleout.quick_typing import NamedTuple
from ruleout.running.budget import checked_seconds
from ruleout.text import listed


class DryRun(NamedTuple):
    check: str
    command: str
    source: str
    outcomes: list[str]
    trusted: bool


class AllRun(NamedTuple):
    case: str
    runs: list[Receipt]
    stopped: str | None  # why a check that is left could not be run
    next: list[str]
    steps: list[Step]
    ok: bool


def run(
    project: Project,
    check: Annotated[str | None, "The check to run. The default is the best next one"] = None,
    *,
    dry_run: Annotated[bool, "Show the command, and run nothing"] = False,
    trust: Annotated[bool, "Run a command that was recorded elsewhere"] = False,
    timeout: Annotated[float | None, Arg("The command's time limit", metavar="SECONDS")] = None,
    all: Annotated[bool, "Run the best next check until none is left"] = False,
    budget: Annotated[
        float | None, Arg("In a flaky case, the time for one check's runs", metavar="SECONDS")
    ] = None,
) -> Receipt | DryRun | AllRun:
    """Run a check's command, read its outcome, record it and solve again.

    A command that fails, times out or shows no single outcome is recorded with none, and rules
    nothing out. Where the symptom is flaky, a `reproduction` check is repeated until a lucky streak
    is unlikely, and has no outcome if its runs disagree.
    """
    if all and (check or dry_run):
        raise BadInput("--all picks the checks as it goes. Leave out the check and --dry-run.")
    case = load_to_write(project)
    observation = Observation(case, {}, (), timeout)
    if budget is not None:
        observation.budget = checked_seconds(budget, "--budget")
    model = _model_of(case)
    if all:
        return _run_all(observation, trust)
    name = inputs.one_of(check, model.checks, "check") if check else _best(case)
    if name is None:
        raise _nothing_to_run(case, "no check that works is left to run.")
    command = _command_of(case, name)
    if dry_run:
        stated = model.checks[name]
        return DryRun(name, command, stated.source, stated.outcomes, is_trusted(project, command))
    return _run(observation, name, trust)


def _model_of(case: Case) -> Model:
    if case.state.model is None:
        raise _nothing_to_run(case, "the case has no model, so it has no checks.")
    return case.state.model


def _command_of(case: Case, name: str) -> str:
    state, model = case.state, _model_of(case)
    stated, command = model.checks[name], model.command(name)
    if not stated.available:
        remedy = edit_model(state, f"make {name} available")
        raise Refused(f"{name} is marked as not available.", remedy=advice(remedy))
    if not stated.command_key:
        remedy = make_check(state, name, "look, and say what you saw")
        raise Refused(f"{name} has no command. Look at: {command}", remedy=advice(remedy))
    return command


def _must_wait(case: Case, name: str) -> Finding | None:
    """An untested assumption holds back all but the checks of liveness and of assumptions."""
    state = case.state
    grounding = _model_of(case).checks[name].purpose == LIVENESS or any(
        a.check == name for a in state.assumptions.values()
    )
    return None if grounding else untested_assumption(state)


def _run(observation: Observation, name: str, trust: bool) -> Receipt:
    case = observation.case
    if untested := _must_wait(case, name):
        raise refusal("TC38", untested)
    observation.aim_at(name)
    observation.grade()
    demand(case.project, _model_of(case).command(name), trust, call("run", name))
    assert observation.check and observation.check.run
    return observation.record(observation.run(observation.check.run, root(case.project)))


def _run_all(first: Observation, trust: bool) -> AllRun:
    """Each check is run at most once, so a broken one is shown and then passed over."""
    case, runs = first.case, dict[str, Receipt]()
    stopped: Refused | None = None
    while (name := _best(case, but=runs)) and not _must_wait(case, name):
        observation = Observation(case, {}, (), first.timeout)
        observation.budget = first.budget
        try:
            runs[name] = _run(observation, name, trust)
        except Refused as refused:
            if not runs:
                raise
            stopped = refused
            break
        case = load_to_write(case.project)
    steps = next_steps(case.audit_context(), 1)
    if stopped and isinstance(stopped.remedy, Call):
        steps = [Step(stopped.remedy)]
    commands: list[str] = [step.command for step in steps]
    why = stopped.message if stopped else None
    return AllRun(case.id, list(runs.values()), why, commands, steps, ok=stopped is None)


def _best(case: Case, but: Collection[str] = ()) -> str | None:
    """A check that just broke twice is left alone, so that `run` in a loop comes to an end."""
    state, model = case.state, _model_of(case)
    if state.phase in (Phase.MITIGATED, Phase.INCONCLUSIVE):
        raise Refused("the case is closed.", remedy=call("run", "CHECK").because("this reopens it"))
    for step in next_steps(case.audit_context(), 40):
        if step.check and step.check not in but and model.checks[step.check].command_key:
            runs = [
                e for e in state.evidence.values() if e.check == step.check and is_current(state, e)
            ]
            if len(runs) < 2 or any(e.outcome or _is_unfinished(e) for e in runs[-2:]):
                return step.check
    return None


def _is_unfinished(observation: Evidence) -> bool:
    return len(observation.flags.get("shown", ())) == 1 and not observation.failed


def _nothing_to_run(case: Case, why: str) -> Refused:
    return Refused(
        why, code="nothing-to-run", remedy=advice(next_steps(case.audit_context(), 1)[0])
    )


def _render_all(result: AllRun, paint: Paint) -> str:
    lines = []
    for one in result.runs:
        # The notes that quote a check's output are kept only where it has to be mended.
        quoting = ("  ", "stderr:") if one.outcome else ()
        lines += [headline(one, paint), *(n for n in one.notes if not n.startswith(quoting))]
    if result.stopped or not result.runs:
        lines.append(f"Stopped: {result.stopped}" if result.stopped else "No check is left to run.")
    return "\n".join([*lines, next_line(result.steps[0], paint)])


def render(result: DryRun | AllRun, paint: Paint) -> str:
    if isinstance(result, AllRun):
        return _render_all(result, paint)
    trust = "" if result.trusted else " --trust   (the command was recorded elsewhere)"
    return (
        f"{paint(result.check, 'bold')} would run: {result.command}\n"
        f"source: {result.source}; outcomes: {listed(result.outcomes)}\n"
        f"next: ruleout run {result.check}{trust}"
    )
