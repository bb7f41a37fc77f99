"""`try`: switch a cause off and on, and see whether the symptom follows."""

import os
import time
from collections.abc import Sequence
from typing import Annotated

from ruleout.calls import call
from ruleout.case.proofs.experiments import outermost
from ruleout.case.state import State
from ruleout.casework import inputs
from ruleout.casework.cases import load_to_write
from ruleout.casework.experiments import changes
from ruleout.casework.experiments.baseline import Baseline, baseline_for
from ruleout.casework.experiments.changes import Taken
from ruleout.casework.experiments.stating import state_change
from ruleout.command.arguments import Arg, Text
from ruleout.command.probe_flags import Measure
from ruleout.errors import BadInput
from ruleout.features.experiment import found
from ruleout.features.experiment.amending import amended
from ruleout.features.experiment.experiment import rate_from
from ruleout.features.experiment.found import several
from ruleout.features.experiment.outcome import Tried, render
from ruleout.features.experiment.search.closing import experiment
from ruleout.features.experiment.untracked import sifted
from ruleout.gate.remedies import CHAIN
from ruleout.project import Project, path, root
from ruleout.running.budget import UNSTATED, Budget
from ruleout.shell.arguments import with_words
from ruleout.text import listed, suggestion
from ruleout.worktree.patches import Patch
from ruleout.worktree.paths import checked

__all__ = ["render", "try_"]


def try_(
    project: Project,
    names: Annotated[Sequence[str], Arg("A new hypothesis, or known ones", metavar="NAME")],
    *,
    chain: Annotated[Text, "condition -> mechanism -> state change -> symptom"] = None,
    edits: found.Edits = None,
    patch: Annotated[Text, Arg("A patch to apply", metavar="FILE")] = None,
    revert: Annotated[Text, Arg("A commit to take out", metavar="COMMIT")] = None,
    env: Annotated[Sequence[str], Arg("A variable to set", metavar="NAME=VALUE")] = (),
    unset: Annotated[Sequence[str], Arg("A variable to unset", metavar="NAME")] = (),
    args: Annotated[Text, Arg("Words to add to the probe", metavar="WORDS", verbatim=True)] = None,
    do: Annotated[Text, Arg("A command that makes the change", metavar="CMD")] = None,
    undo: Annotated[Text, Arg("The command that takes it back", metavar="CMD")] = None,
    tests: found.Tests = (),
    fix: found.Fix = (),
    setup: Annotated[
        Text, Arg("Builds or installs after each switch; the case keeps it", metavar="COMMAND")
    ] = None,
    measure: Measure = None,
    budget: found.Seconds = UNSTATED,
    runs: found.Runs = None,
    below: Annotated[
        Text, Arg("The rate to rule out, such as 1%; by default a fifth of today's", metavar="RATE")
    ] = None,
    trust: Annotated[bool, "Run a probe or a change that was recorded elsewhere"] = False,
) -> Tried:
    """Run the probe with and without a change, in random order, until the runs decide.

    A new name needs --chain and a change. Known names repeat their change, and several apply
    together. Files are switched in place, and end as they began. The exit code is 0 for
    `removes`, `reduces` and `persists`, and 1 for `unreached`, `undecided` and `broken`. On a
    terminal and in CI, the default budget grows to fit the runs.
    """
    allowed, rate = Budget.from_flags(budget, runs), rate_from(below)
    words = changes.from_words(several(env), several(unset), args, do, undo)
    if sum(given is not None for given in (edits, patch, revert)) > 1:
        raise BadInput("give one of --edits, --patch and --revert. Other names can add the rest.")
    has_change = bool(words) or (edits, patch, revert) != (None, None, None)
    case = load_to_write(project)
    given = [inputs.measured_name(case.state, name) for name in inputs.split(names)]
    chain = inputs.chain(project, chain) if chain else None
    subject = _subject(case.state, given, chain, has_change)
    paths = None if edits is None else several(edits) or True
    stated = {"patch": patch, "revert": revert, "args": args, "do": do, "undo": undo}
    retry = call("try", *given, chain=chain, edits=paths, env=env, unset=unset, **stated)
    retry = retry.plus(tests=several(tests), fix=several(fix), setup=setup, measure=measure)
    case = amended(case, trust, setup, measure)
    prober, baseline = baseline_for(case, trust, retry)
    if rate and prober.definition.measure:
        raise BadInput("--below bounds a rate, and this probe measures a ratio. Leave it out.")
    baseline.tests, baseline.fix = several(tests), several(fix)
    if "args" in words:
        with_words(prober.command, words["args"])
    # The others are read first, so that a call which is refused has written nothing.
    for name in given:
        if not (has_change and name == subject):
            changes.to_run(project, case.state, name, trust, retry)
    change = None
    if subject and has_change:
        files = _files(project, baseline, subject, edits, patch, revert)
        kinds = [*files.kinds, *(kind for kind in words if kind != "undo")]
        taken = Taken({**files.change, **words}, kinds, files.includes)
        if edits is not None:
            began = time.monotonic()
            taken = sifted(baseline, prober, taken, _named(project, edits), allowed.seconds / 2)
            allowed.seconds -= time.monotonic() - began
        change = changes.for_the_record(project, baseline.tree, baseline.then, taken)
    if subject:
        case = state_change(case, subject, chain, change)
    tried = outermost(case.state, given)
    return experiment(case, prober, baseline, tried, allowed, rate)[1]


def _subject(state: State, names: list[str], chain: str | None, has_change: bool) -> str | None:
    """The name that the chain and the change are for."""
    new = [name for name in names if name not in state.hypotheses]
    if not names:
        raise BadInput("name the hypothesis to try.")
    if new and not (chain and has_change):
        known = f" {suggestion(new[0], state.hypotheses)}" if state.hypotheses else ""
        raise BadInput(
            f"{new[0]} is new, so it needs --chain and a change, such as --edits.{known}",
            remedy=call("try", new[0], edits=True, chain=CHAIN),
        )
    if len(subjects := new or names) > 1 and (chain or has_change):
        raise BadInput(f"a chain or a change is for one name, not {listed(subjects)}. Try each.")
    return subjects[0] if chain or has_change else None


def _files(
    project: Project,
    baseline: Baseline,
    name: str,
    edits: Sequence[str] | None,
    patch: Text,
    revert: Text,
) -> Taken:
    if patch is not None:
        read = Patch.read(path(project, patch))
        versions = baseline.tree.store.versions(baseline.snapshots()[0])
        return baseline.patch(read.placed(versions, os.path.relpath(project.folder, root(project))))
    if revert is not None:
        return baseline.revert(revert)
    if edits is None:
        return Taken({}, [])
    return baseline.edits(name, _named(project, edits))


def _named(project: Project, edits: Sequence[str]) -> list[str]:
    paths = [os.path.relpath(path(project, given), root(project)) for given in several(edits)]
    return [given if given == "." else checked(given) for given in paths]
