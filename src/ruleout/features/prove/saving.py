"""`--save`: the runs of a proof, as an accepted case that `recheck` repeats."""

from collections.abc import Callable
from functools import partial

from ruleout import limits
from ruleout.case import events
from ruleout.case.payloads import ExperimentDetails, Tried
from ruleout.case.payloads.parts import Found
from ruleout.case.payloads.proofs import ExperimentFacts
from ruleout.case.probe import probe_of, symptom_counts
from ruleout.case.proofs.experiments import counts, experiment_on
from ruleout.case.vocabulary import LAYER_OF_SOURCE, LAYERS, REPRODUCTION
from ruleout.casework import inputs
from ruleout.casework.accepting import accept_cause
from ruleout.casework.cases import Case, load
from ruleout.casework.experiments import changes
from ruleout.casework.experiments.stating import state_change
from ruleout.casework.observing.reproducing import Reproduction
from ruleout.casework.opening import new_case, require_unused, state_scope
from ruleout.casework.pending import Pending, as_evidence, new_record
from ruleout.casework.publishing import publish, stage_command
from ruleout.casework.writing import commit
from ruleout.errors import BadInput
from ruleout.features.prove.catching import Experiment
from ruleout.features.prove.cells import Cells, hangs
from ruleout.features.prove.measuring import Measuring
from ruleout.features.prove.reply import Proved
from ruleout.gate.qualifiers import qualifiers
from ruleout.ledger.hashes import canonical, sha256
from ruleout.methods import ratios
from ruleout.methods.experiment import METHOD
from ruleout.project import Project
from ruleout.running.definitions import Definition
from ruleout.shell.trial import TIMED_OUT
from ruleout.text import clip, listed

_NAME = "fix"
_Runs = Experiment | Measuring


def saver(
    project: Project, slug: str | None, chain: str | None
) -> Callable[[Proved, Cells, _Runs], Proved]:
    """All that can be is checked before the runs."""
    if slug is None or chain is None:
        raise BadInput("--save and --chain go together: one names the case, one says the cause.")
    slug = inputs.identifier(slug, "the slug")
    require_unused(project, slug)
    return partial(_saved, slug, inputs.chain(project, chain))


def _saved(slug: str, chain: str, reply: Proved, cells: Cells, experiment: _Runs) -> Proved:
    project, tree, probe = cells.project, cells.change.tree, _probe(cells, experiment)
    shows = experiment.failure.exit_code or probe.how == "match" or probe.measure
    if experiment.clean.exit_code or not shows:
        why = "No case was saved: it needs a command that fails without the change, and exits 0"
        return reply._replace(ok=False, notes=[*reply.notes, f"{why} with it. Name fewer tests."])
    symptom = clip(f"These fail: {listed(reply.tests.caught, 3)}", 400)
    shown = probe.masked(project)
    if probe.measure:
        symptom = clip(f"This costs too much ({probe.measure}): {shown.command}", 400)
    new_case(project, slug, symptom)
    layer = LAYER_OF_SOURCE.get(REPRODUCTION, LAYERS[0])
    now = state_scope(load(project, slug), layer, shown.command).case
    clean_runs = experiment.tally.looks.absent
    Reproduction(project, probe, None, None).adopt(
        now, experiment.failure, clean_runs, cells.without
    )
    taken = changes.Taken({"patch": tree.diff(cells.without, cells.new).text}, ["edits"])
    change = changes.for_the_record(project, tree, cells.without, taken)
    now = state_change(load(project, slug), _NAME, chain, change)
    now = _with_runs(now, reply, experiment, shown, change[0]["digest"])
    for kind, reason in {one.kind: one.allowed for one in reply.concerns}.items():
        now = _with_waiver(now, kind, reason or "")
    now = accept_cause(now, (_NAME,)).case
    published, doubts = publish(now, afresh=True), listed(qualifiers(now.audit_context()))
    said = f"Saved as {slug}{f', qualified by {doubts}' if doubts else ''}."
    notes = [*published.problems, f"{said} To commit it: {stage_command(project, slug)}"]
    return reply._replace(ok=not published.problems, case=slug, notes=[*reply.notes, *notes])


def _probe(cells: Cells, experiment: _Runs) -> Definition:
    runner = experiment.runner
    probe = cells.probe._replace(command=runner.command, timeout=float(runner.seconds))
    if hangs(experiment.failure):
        return probe._replace(how="exit", test=str(TIMED_OUT))
    return probe._replace(timeout=max(probe.timeout, limits.COMMAND_SECONDS))


def _with_runs(
    case: Case, reply: Proved, experiment: _Runs, probe: Definition, digest: str
) -> Case:
    observation, tally = probe_of(case.state), experiment.tally
    assert observation
    facts: ExperimentFacts = {
        "probe": probe.key,
        "pool": sha256(canonical([probe.key, digest]))[:24],
        "method": METHOD,
        "sequence": experiment.sequence,
        "looks": list(symptom_counts(case.state)),
        "result": tally.result.value,
        "switches": {_NAME: digest},
        "neighbours": reply.others_passed,
    }
    if isinstance(tally, ratios.Measured):
        facts |= {"method": ratios.METHOD, "measure": tally.measure, "readings": tally.readings}
    if experiment.is_settled:
        facts["settled"] = True
    stated: Tried = {"experiment": facts, "captured": True, "rests_on": [observation.label]}
    if reply.concerns:
        stated["findings"] = [Found(kind=c.kind, where=c.where, why=c.why) for c in reply.concerns]
    details: ExperimentDetails = {"command": probe.command}

    def build(now: Case) -> Pending:
        title = f"{_NAME} {tally.result}: {counts(tally)}"
        pending = new_record(now.state, events.TRIED(stated, details), title, "")
        return as_evidence(now.state, pending, observation.source, observation.reliability.value)

    return commit(case, build).case


def _with_waiver(case: Case, kind: str, reason: str) -> Case:
    own = experiment_on(case.state, (_NAME,))
    assert own
    subjects = [one.subject for one in own.concerns(case.state) if one.kind == kind]
    waived = events.WAIVED({"condition": kind, "subjects": subjects})
    return commit(case, lambda now: new_record(now.state, waived, f"Waived {kind}", reason)).case
