"""The solver alone, with no case and no store."""

import os
from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple

from ruleout import limits
from ruleout.calls import call
from ruleout.command.arguments import Arg
from ruleout.command.paint import Paint
from ruleout.command.plans import REASONS, candidate_sets, plan_tree
from ruleout.diagnosis.engine import Engine
from ruleout.diagnosis.planning import Plan
from ruleout.diagnosis.proofs import check_file
from ruleout.diagnosis.results import Gain, Observation, Why
from ruleout.errors import BadInput
from ruleout.modelfile.loading import load_model
from ruleout.project import Project, path
from ruleout.solvers.backend import Causes
from ruleout.text import clip, counted, listed, read_text


class Solution(NamedTuple):
    state: str
    candidates: list[Causes]
    unlisted: bool
    next: list[Gain]
    inseparable: list[list[Causes]]
    problems: list[str]  # lint findings that `model` refuses
    warnings: list[str]  # and those that it does not
    refuted: list[str]  # hypotheses that fit in no set of any size
    outside: list[str]  # hypotheses that fit only in a larger set than any candidate
    why: dict[str, Why]  # with --why: for each of those, and "" for the unlisted cause
    conflict: Why | None
    together: list[str]
    violated: list[str]
    scope: str | None
    reason: str  # why the state is unknown, or else what was left unsettled
    plan: Plan | None


class Proved(NamedTuple):
    ok: bool  # every answer is the one that the file hopes for
    solver: str
    solver_result: str
    summary: str
    details: list[str]
    warnings: list[str]


def solve(
    project: Project,
    file: Annotated[
        str | None, Arg("A model in TOML, or a plain .als or .dfy file", metavar="FILE", local=True)
    ] = None,
    *,
    given: Annotated[
        Sequence[str], Arg("An outcome to take as observed", metavar="CHECK=OUTCOME")
    ] = (),
    why: Annotated[bool, "Name the evidence and rules that exclude each hypothesis"] = False,
    plan: Annotated[bool, "Show the checks ahead as a decision tree"] = False,
    timeout: Annotated[
        float, Arg("The solver's time limit", metavar="SECONDS", local=True)
    ] = limits.SOLVER_SECONDS,
    text: Annotated[str | None, Arg("A model in TOML, as text", cli=False)] = None,
    alloy: Annotated[
        str | None, Arg("The text of the Alloy file that the model names", cli=False)
    ] = None,
) -> Solution | Proved:
    """Say which causes fit a model and some outcomes, and what to check next."""
    if (file is None) == (text is None):
        raise BadInput("give one model to solve.", remedy=call("solve", "model.toml"))
    if not 0 < timeout <= 86_400:
        raise BadInput("--timeout takes seconds: above 0, and at most a day.")
    observations = [_observation(pair) for pair in given]
    if file is not None:
        text = read_text(path(project, file), limits.MODEL_BYTES)
        if file.lower().endswith((".als", ".dfy")):
            if given or plan:
                raise BadInput(f"--given and --plan need a TOML model: {file} has no checks.")
            solver, result, summary, details, warnings, ok = check_file(file, text, timeout)
            return Proved(ok, solver, result, summary, details, warnings)

    def read(name: str) -> str:
        if alloy is not None:
            return alloy
        if file is None:
            raise BadInput("a model given as text reads no files. Give its text as `alloy`.")
        beside = os.path.join(os.path.dirname(path(project, file)), name)
        return read_text(beside, limits.MODEL_BYTES)

    with Engine(load_model(text or "", file or "the model", read), timeout) as engine:
        # What was asked for comes first, so that it is the lints that a time limit cuts short.
        found = engine.diagnose(observations, explain=why)
        if found.state == "contradiction" and not why:
            found = engine.diagnose(observations)
        tree = engine.plan(observations) if plan else None
        problems = engine.lint()
    reasons = (
        found.refuted | found.outside | ({"": found.unlisted_why} if found.unlisted_why else {})
    )
    return Solution(
        state=found.state,
        candidates=found.candidates,
        unlisted=found.unlisted,
        next=found.next,
        inseparable=found.inseparable,
        problems=[f"{p.key}: {p.message}" for p in problems if p.blocking],
        warnings=[f"{p.key}: {p.message}" for p in problems if not p.blocking],
        refuted=list(found.refuted),
        outside=list(found.outside),
        why=reasons if why else {},
        conflict=found.conflict,
        together=found.together,
        violated=found.violated,
        scope=found.scope,
        reason=found.reason,
        plan=tree,
    )


def _observation(pair: str) -> Observation:
    check, _, outcome = (part.strip() for part in pair.partition("="))
    if not check or not outcome:
        raise BadInput(f"--given takes CHECK=OUTCOME, not {clip(pair, 80)!r}.")
    return Observation(f"{check}={outcome}", check, outcome)


_SHOWN = 12


def render(result: Solution | Proved, paint: Paint) -> str:
    if isinstance(result, Proved):
        head = paint(result.solver_result, "good" if result.ok else "bad")
        lines = [f"{head}: {result.summary} ({result.solver})", *result.details]
    else:
        lines = [_headline(result, paint), *_findings(result, paint)]
        if result.plan is not None:
            lines.append(plan_tree(result.plan, paint))
        elif result.next:
            lines += _next(result, paint)
        lines += [f"{paint('problem', 'bad')}: {problem}" for problem in result.problems]
    lines += [f"{paint('warning', 'warn')}: {warning}" for warning in result.warnings]
    return "\n".join(lines)


def _because(why: Why) -> str:
    evidence = f"by {listed(why.evidence)}" if why.evidence else "by the model alone"
    return f"{evidence} (rules: {listed(why.rules, 6)})" if why.rules else evidence


def _headline(result: Solution, paint: Paint) -> str:
    count = len(result.candidates)
    if count:
        head = paint(result.state, "good" if result.state == "fits" else "warn")
        return f"{head}: {counted(count, 'candidate')}: {candidate_sets(result.candidates, 40)}"
    if result.conflict is not None:
        return f"{paint(result.state, 'bad')}: no world fits, {_because(result.conflict)}"
    if result.state == "unknown":
        return f"{paint(result.state, 'warn')}: {result.reason}. Nothing is ruled out."
    return f"{paint(result.state, 'bad')}: the evidence is possible, but no small set explains it"


def _findings(result: Solution, paint: Paint) -> Iterator[str]:
    for title, names in (("Ruled out", result.refuted), ("Only with more causes", result.outside)):
        if names and result.why:
            yield f"{title}:"
            yield from (f"  {name} {paint(_because(result.why[name]), 'dim')}" for name in names)
        elif names:
            yield f"{title}: {listed(names)}"
    if result.state not in ("contradiction", "unknown"):
        because = f" {paint(_because(result.why['']), 'dim')}" if "" in result.why else ""
        verdict = paint("still fits", "warn") if result.unlisted else f"is ruled out{because}"
        yield f"An unlisted cause {verdict}."
    for group in result.inseparable[:_SHOWN]:
        yield f"{paint('No check separates', 'warn')}: {candidate_sets(group)}"
    if len(result.inseparable) > _SHOWN:
        yield f"  and {len(result.inseparable) - _SHOWN} more such groups"
    if result.reason and result.state != "unknown":
        yield f"{paint('Incomplete', 'warn')}: {result.reason}."
    if result.violated:
        yield f"Violated: {listed(result.violated)}"
    if result.scope:
        yield paint(f"All of this holds within the scope: {result.scope}", "dim")


def _next(result: Solution, paint: Paint) -> Iterator[str]:
    yield "Next checks:"
    width = max(len(gain.check) for gain in result.next[:_SHOWN])
    for gain in result.next[:_SHOWN]:
        note = f"  {paint(REASONS[gain.reason], 'dim')}" if gain.reason in REASONS else ""
        yield f"  {gain.check:{width}}  {gain.bits:.2f} bits  cost {gain.cost:g}{note}"
    if len(result.next) > _SHOWN:
        yield f"  and {len(result.next) - _SHOWN} more"
