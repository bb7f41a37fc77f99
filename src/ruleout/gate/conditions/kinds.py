"""Conditions that a case's kind, or a kind of evidence, switches on."""

from ruleout.calls import BLANK, call
from ruleout.case.facts import Evidence
from ruleout.case.payloads import Event
from ruleout.case.readings import newest, sound
from ruleout.case.state import State
from ruleout.case.support import checks_observed, is_about_a_dead_target, tests_an_assumption
from ruleout.case.vocabulary import (
    FACETS,
    LIVENESS,
    MOST_RESIDUAL_PERCENT,
    REPLAY_DIMENSIONS,
    baseline_mismatches,
    residual_percent,
)
from ruleout.gate import remedies
from ruleout.gate.rule import AuditContext, Finding, Findings, Note, Step, rule
from ruleout.text import clip, listed

BASELINE = "id=ID,repo=same,trigger=same,config=same"


def flagged(state: State, flag: str) -> list[Evidence]:
    """Standing evidence that has a flag, less what was since repeated."""
    return [e for e in sound(state) if e.flags.get(flag) and newest(state, e) is e]


@rule("TC22", "fix-direct-first", kind="fix", waivable=True)
def fix_direct_first(case: AuditContext) -> Findings:
    """The first check observed after the assumptions is direct."""
    state = case.state
    later = (e for e in checks_observed(state) if not tests_an_assumption(state, e))
    first = next((e for e in later if e.purpose != LIVENESS), None)
    if first is None:
        yield Note.UNCHECKED
    elif not first.direct:
        message = f"{first.label}, the first check after the assumptions, is {first.reliability}."
        yield Finding(first.label, message, remedies.waive("TC22", "the order cannot be mended"))


@rule("TC23", "three-facets", kind="dynamic-data")
def three_facets(case: AuditContext) -> Findings:
    """Evidence covers the current value, its history and the timeline."""
    yield Note.DECLARED
    covered = {e.flags.get("facet") for e in sound(case.state)}
    for facet in FACETS:
        if facet not in covered:
            remedy = remedies.observe_for("", f"cover the data's {facet} facet", facet=facet)
            yield Finding(facet, f"No evidence has the facet {facet}.", remedy)


@rule("TC25", "write-path", kind="wrong-value")
def write_path(case: AuditContext) -> Findings:
    """The write path was traced, and the producer of the wrong value identified.

    The code that reads a wrong value seldom made it.
    """
    yield Note.DECLARED
    traced = [e for e in sound(case.state) if e.flags.get("analysis_type") == "write-path"]
    if not any(e.flags.get("producer_identified") for e in traced):
        remedy = remedies.observe_for(
            "", "find what wrote it", analysis_type="write-path", producer_identified=True
        )
        message = "The producer is not identified." if traced else "The write path was not traced."
        yield Finding("producer", message, remedy)


@rule("TC26", "exact-number", kind="numeric")
def exact_number(case: AuditContext) -> Findings:
    """The value was computed exactly where that is possible, and the residual is 5% or less.

    The latest computation counts. Where an exact one cannot be had, say so:
    `--computation-method "impossible: WHY"`.
    """
    yield Note.DECLARED
    remedy = remedies.observe_for(
        "",
        "recompute the value from the cause",
        computation_method="exact-local",
        residual="PERCENT",
    )
    computed = flagged(case.state, "residual")
    if not computed:
        yield Finding("residual", "No evidence computes the value and gives a residual.", remedy)
        return
    last = computed[-1]
    method = last.flags.get("computation_method", "")
    if method != "exact-local" and not method.startswith("impossible:"):
        yield Finding("method", f"{last.label} is not an exact computation.", remedy)
    residual = residual_percent(last.flags["residual"])
    if residual is None or residual > MOST_RESIDUAL_PERCENT:
        left = clip(last.flags["residual"], 30)
        message = f"{last.label} leaves {left} unexplained: is there another cause?"
        yield Finding("residual", message, remedy)


@rule("TC31", "liveness-first", kind="transport", waivable=True, refuses=(Event.MODELLED,))
def liveness_first(case: AuditContext) -> Findings:
    """One hypothesis is that the target never started or crashed, and liveness was checked first.

    A dead process looks like DNS, a refused connection or a timeout. In a model, liveness is a
    check with `for = "liveness"` that a hypothesis predicts; a model without one is refused.
    """
    state, model = case.state, case.state.model
    by_model = model is not None
    dead = [
        h.name
        for h in state.hypotheses.values()
        if (h.modelled or not by_model) and is_about_a_dead_target(state, h)
    ]
    if not by_model:
        yield Note.DECLARED
    if not dead:
        edit = 'add a check with for = "liveness", and a hypothesis that predicts it'
        command = call(
            "hypothesis", "target_down", liveness=True, chain=remedies.CHAIN, falsifier=BLANK
        )
        by_hand = state.models and not by_model
        remedy = Step(command, "state it") if by_hand else remedies.edit_model(state, edit)
        message = (
            "No hypothesis says that the target never started or crashed. If this is no"
            " transport symptom: ruleout kind transport --off."
        )
        yield Finding("hypothesis", message, remedy, model.label if model else None)
    checks = checks_observed(state)
    looks = [e for e in checks if e.purpose == LIVENESS or e.purpose in dead]
    alive = next((e for e in looks if e.direct), None)
    if alive is None:
        remedy = remedies.observe_for(LIVENESS, "is the target running at all?")
        for check in model.checks.values() if model else ():
            if check.purpose == LIVENESS and check.available and not looks:
                remedy = remedies.make_check(state, check.name, "liveness comes first")
        yield Finding("liveness", "No direct evidence shows whether the target is alive.", remedy)
    elif early := [e.label for e in checks if e.position < alive.position and e not in looks]:
        message = f"{listed(early, 4)} came before the liveness check, {alive.label}."
        yield Finding(early[0], message, remedies.waive("TC31", "the order cannot be mended"))


@rule("TC32", "baseline-matches")
def baseline_matches(case: AuditContext) -> Findings:
    """A baseline has the repo, the trigger and the config of the failing run.

    It applies to every baseline, and a `regression` case must have one.
    """
    state = case.state
    baselines = flagged(state, "baseline")
    if not baselines and "regression" not in state.kinds:
        yield Note.NOT_APPLICABLE
        return
    yield Note.DECLARED
    if not baselines:
        remedy = remedies.observe_for(
            "", "compare with a passing run like this one", baseline=BASELINE
        )
        yield Finding("baseline", "A regression needs a baseline.", remedy)
    for e in baselines:
        if differs := baseline_mismatches(e.flags):
            why = "use a run that matches; or taint it"
            remedy = remedies.observe_again(state, e, why, baseline=BASELINE)
            yield Finding(
                e.label, f"The baseline of {e.label} differs in {listed(differs)}.", remedy
            )


@rule("TC33", "workspace-checked", kind="local-ci")
def workspace_checked(case: AuditContext) -> Findings:
    """The workspace was checked for untracked and ignored files, and the evidence has the result.

    A file that git does not carry makes a local run differ from CI. In such a case every
    observation checks the workspace for you.
    """
    if not any("workspace" in e.flags for e in sound(case.state)):
        remedy = remedies.observe_symptom(case.state, "on the command line, in a git checkout")
        yield Finding("workspace", "No evidence has a workspace check.", remedy)


@rule("TC40", "replay-table")
def replay_table(case: AuditContext) -> Findings:
    """Replay evidence has its whole table, each match backed by direct or inferred evidence.

    The dimensions are version, parameters, identity and data.
    """
    state = case.state
    replays = flagged(state, "replay")
    yield Note.DECLARED if replays else Note.NOT_APPLICABLE
    usable = {e.label for e in sound(state) if e.strong}
    for e in replays:
        table = e.flags["replay"]
        lacking = [
            name
            for name in REPLAY_DIMENSIONS
            if name not in table
            or (
                table[name]["replay"] == table[name]["production"]
                and table[name].get("evidence") not in usable
            )
        ]
        if lacking:
            rows = [f"{name}=REPLAY,PRODUCTION,ID" for name in lacking]
            remedy = remedies.observe_again(
                state, e, "ID is evidence of production's value", replay=rows
            )
            message = f"The replay table of {e.label} lacks a backed row for {listed(lacking)}."
            yield Finding(e.label, message, remedy)
