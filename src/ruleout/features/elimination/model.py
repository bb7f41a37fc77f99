"""Recording a model."""

import os
from typing import Annotated, NamedTuple, cast

from ruleout import limits
from ruleout.calls import call
from ruleout.case import events
from ruleout.case.payloads import Attributes, ModelledDetails
from ruleout.case.readings import is_current, sound
from ruleout.case.state import State
from ruleout.case.vocabulary import Phase
from ruleout.casework import inputs
from ruleout.casework.cases import Case, load_to_write
from ruleout.casework.pending import Pending, model_change
from ruleout.casework.writing import Receipt, commit
from ruleout.command.arguments import Arg
from ruleout.command.paint import Paint
from ruleout.errors import BadInput, Refused
from ruleout.files import write_file
from ruleout.gate.uncertainties import CLOSED_MODEL, is_closed
from ruleout.project import Project, case_folder, mask, path, root, shown, trust
from ruleout.running.budget import checked_seconds
from ruleout.text import clip, counted, decode, listed, read_text

_TRIGGERS = ("initial", "fact-integration", "deepening", "fix-verification")
_SHOWN_PROBLEMS = 8
_SHOWN_LINES = 40


class Starter(NamedTuple):
    path: str | None  # None over MCP, where the text is all there is
    written: bool
    text: str


def model(
    project: Project,
    file: Annotated[str | None, Arg("A .toml model, or a .als or .dfy file", local=True)] = None,
    *,
    text: Annotated[str | None, Arg("The model's source", cli=False)] = None,
    name: Annotated[str, Arg("With text: a file name ending .toml, .als or .dfy", cli=False)] = (
        "model.toml"
    ),
    alloy: Annotated[str | None, Arg("With text: the .als that it names", cli=False)] = None,
    trigger: Annotated[str | None, Arg("Why it changed", choices=_TRIGGERS)] = None,
    timeout: Annotated[float | None, Arg("The solver's time limit", metavar="SECONDS")] = None,
) -> Receipt | Starter:
    """Lint, solve and record a model in one step. With no file, write a commented starter.

    Record the file again after each edit. An observation keeps counting while its check's
    command, source and outcomes are unchanged.
    """
    case = load_to_write(project)
    trigger = trigger and inputs.one_of(trigger, _TRIGGERS, "trigger")
    seconds = limits.SOLVER_SECONDS if timeout is None else checked_seconds(timeout, "--timeout")
    if project._remote:
        seconds = min(seconds, limits.SOLVER_SECONDS)
    folder = None
    if file is not None and text is not None:
        raise BadInput("give the model as a file or as text, not both.")
    if file is not None:
        absolute = path(project, file)
        if not os.path.exists(absolute) and os.path.exists(os.path.join(root(project), file)):
            absolute = os.path.join(root(project), file)  # as the replies spell it
        text, folder = read_text(absolute, limits.MODEL_BYTES), os.path.dirname(absolute)
        name = os.path.relpath(absolute, root(project))
    elif text is None:
        return _starter(case)
    else:
        text = decode(text.encode(errors="backslashreplace"))
        name = inputs.identifier(os.path.basename(name), "the model's name")
    if name.lower().endswith((".als", ".dfy")):
        return _record_proof(case, name, mask(project, text), seconds, trigger)
    return _record_diagnosis(case, _Source(name, text, folder, alloy), seconds, trigger)


def _starter(case: Case) -> Starter:
    project = case.project
    with open(os.path.join(os.path.dirname(__file__), "starter.toml"), encoding="utf-8") as file:
        common, liveness = file.read().split("#-- transport\n")
    text = common + (liveness if "transport" in case.state.kinds else "")
    if project._remote:
        return Starter(None, False, text)
    target = os.path.join(case_folder(project, case.id), "model.toml")
    written = not os.path.exists(target)
    if written:
        write_file(target, text)
    return Starter(shown(project, target), written, text)


def _trigger(state: State) -> str:
    if state.phase is Phase.ACCEPTED:
        return "fix-verification"
    return "deepening" if state.models else "initial"


def _record_proof(case: Case, name: str, text: str, seconds: float, trigger: str | None) -> Receipt:
    from ruleout.diagnosis.proofs import check_file

    proof = check_file(name, text, seconds)

    def build(now: Case) -> Pending:
        attributes: Attributes = {
            "trigger": trigger or _trigger(now.state),
            "solver_result": proof.result,
        }
        title = f"Model {clip(name, 100)}: {proof.result} on {proof.solver}"
        modelled = events.MODELLED({"file": name}, cast(ModelledDetails, proof._asdict()))
        return model_change(now.state, modelled, title, attributes)._replace(content=text)

    written = commit(case, build)
    shown_lines = "\n".join([*proof.warnings, *proof.details]).splitlines()
    if len(shown_lines) > _SHOWN_LINES:
        rest = f"... (all of it: ruleout show {written.entry.label})"
        shown_lines[_SHOWN_LINES:] = [rest]
    summary = f"{proof.result}: {proof.summary}"
    return written.receipt(summary, *shown_lines, solver_result=proof.result)


class _Source(NamedTuple):
    name: str
    text: str
    folder: str | None  # where it was read, if it is a file
    alloy: str | None

    def companion(self, project: Project, file: str) -> str:
        if self.folder is not None:
            return mask(project, read_text(os.path.join(self.folder, file), limits.MODEL_BYTES))
        if self.alloy is None:
            raise BadInput(f"the model names {file}. Pass that file's text as `alloy`.")
        return mask(project, decode(self.alloy.encode(errors="backslashreplace")))


def _refuse_problems(name: str, problems: list[str]) -> None:
    if problems:
        lines = problems[:_SHOWN_PROBLEMS]
        if len(problems) > len(lines):
            lines.append(f"and {len(problems) - len(lines)} more")
        message = f"{name} needs mending:" + "".join(f"\n  {line}" for line in lines)
        raise Refused(message, code="lint", remedy=call("model", name))


def _record_diagnosis(case: Case, source: _Source, seconds: float, trigger: str | None) -> Receipt:
    from ruleout.casework import model_facts
    from ruleout.casework.verdicts import solve
    from ruleout.diagnosis.engine import Engine
    from ruleout.modelfile.loading import load_model

    project = case.project
    text = mask(project, source.text)
    loaded = load_model(text, source.name, lambda file: source.companion(project, file))
    if faults := list(model_facts.problems_for_a_case(loaded, case.state)):
        message = f"{source.name}: " + "\n  ".join(faults[:_SHOWN_PROBLEMS])
        raise BadInput(message, remedy=call("model", source.name))
    counting = [e for e in sound(case.state) if e.check and is_current(case.state, e)]
    with Engine(loaded, seconds) as engine:
        problems = engine.lint()
        _refuse_problems(source.name, [f"{p.key}: {p.message}" for p in problems if p.blocking])
        facts = model_facts.model_facts(engine) | {"file": source.name, "seconds": seconds}
        if text != source.text:
            facts["masked"] = True
        details: ModelledDetails = {
            "commands": {c.name: c.run or c.how for c in loaded.checks.values()}
        }
        if loaded.alloy_source:
            details["alloy"] = loaded.alloy_source

        def build(now: Case) -> Pending:
            state = now.state
            if lost := model_facts.dropped(loaded, state):
                raise Refused(
                    f"{source.name} drops {listed(lost)}. Put it back: a hypothesis leaves by"
                    " being ruled out, and an observation by a taint.",
                    code="dropped",
                    remedy=call("model", source.name),
                )
            counts = f"{len(loaded.hypotheses)} hypotheses, {len(loaded.checks)} checks"
            title = f"Model {clip(source.name, 100)}: {counts}"
            attributes: Attributes = {
                "trigger": trigger or _trigger(state),
                "solver_result": "partial",
            }
            modelled = events.MODELLED(model_facts.labelled(facts, state), details)
            return model_change(state, modelled, title, attributes)._replace(content=text)

        written = commit(case, build, solver=lambda state: solve(engine, state))
    if not project._remote:
        trust.grant(project, [check.run for check in loaded.checks.values() if check.run])
    state = written.case.state
    assert state.verdict
    notes = [f"Warning: {p.message}" for p in problems if not p.blocking]
    notes += [f"Warning: {weak}" for weak in model_facts.weak_groundwork(loaded)]
    if is_closed(state):
        notes.append(f"Warning: {CLOSED_MODEL} Give each hypothesis a check of its own.")
    if outdated := [f"{e.label} ({e.check})" for e in counting if not is_current(state, e)]:
        notes.append(f"{listed(outdated)} no longer counts, since its check changed.")
    count = len(written.case.audit_context().candidates)
    summary = f"{state.verdict.state}: {counted(count, 'candidate')}"
    return written.receipt(summary, *notes, solver_result=written.entry.facts["solver_result"])


def render(result: Starter, paint: Paint) -> str:
    if result.path is None:
        return f"A starter. Fill it in, and pass it back as the model's text.\n\n{result.text}"
    did = "Wrote a starter to" if result.written else "There is already a model at"
    command = call("model", result.path)
    return f"{did} {result.path}\n{paint('next:', 'bold')} {command}   (first fill it in)"
