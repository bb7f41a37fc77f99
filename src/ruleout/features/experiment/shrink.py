"""`shrink`: find the lines that the symptom needs, or the edits that a fix needs."""

import os
from contextlib import suppress
from copy import copy
from typing import Annotated

from ruleout import limits
from ruleout.calls import call
from ruleout.case.proofs.experiments import experiments, is_a_fix, is_measured
from ruleout.case.proofs.origins import origin_of
from ruleout.casework.cases import Case, load_to_write
from ruleout.casework.experiments.baseline import baseline_for
from ruleout.casework.observing.probing import Prober
from ruleout.command.arguments import Arg
from ruleout.errors import BadInput
from ruleout.features.experiment import found
from ruleout.features.experiment.found import Found, in_tree, render, several
from ruleout.features.experiment.search.edits import Edits
from ruleout.features.experiment.search.hunks import Hunks
from ruleout.features.experiment.search.lines import Lines
from ruleout.files import write_atomically
from ruleout.methods.ratios import between
from ruleout.project import Project, mask, path
from ruleout.running.budget import Budget

__all__ = ["render", "shrink"]


def shrink(
    project: Project,
    file: Annotated[
        str | None, Arg("A file that the probe reads: variables, tests, an input", metavar="FILE")
    ] = None,
    *,
    edits: found.Edits = None,
    tests: found.Tests = (),
    fix: found.Fix = (),
    out: Annotated[str | None, Arg("Write the needed lines here", metavar="FILE")] = None,
    as_: found.Name = None,
    budget: found.Seconds = limits.EXPERIMENT_SECONDS,
    runs: found.Runs = None,
    trust: found.Trust = False,
    commit: Annotated[
        str | None, Arg("Find the hunks of this commit that bring the symptom", metavar="REV")
    ] = None,
    keep: found.Keep = (),
) -> Found:
    """Find the lines or hunks that the symptom needs, or the edits that a fix needs.

    The symptom may be flaky, and lines may be needed together. Files are switched in place, and
    end as they began. The exit code is 0 once the experiment confirms the answer.
    """
    allowed = Budget.from_flags(budget, runs)
    if sum(given is not None for given in (file, edits, commit)) != 1:
        raise BadInput("give either a FILE that the probe reads, or --edits, or --commit REV.")
    if keep and not commit:
        raise BadInput("--keep goes with --commit.")
    file, out = file and os.fspath(file), out and os.fspath(out)
    target = _target(project, file, out)
    case = load_to_write(project)
    name = found.name_in(case, as_)
    taken = None if edits is None else several(edits) or True
    again = call(
        "shrink",
        *filter(None, [file]),
        edits=taken,
        tests=several(tests),
        fix=several(fix),
        commit=commit,
        keep=several(keep),
        out=out,
        as_=name,
    )
    prober, baseline = baseline_for(case, trust, again)
    baseline.tests, baseline.fix = several(tests), several(fix)
    space: Edits | Lines | Hunks
    searcher = _with_threshold(case, prober, file, commit) if prober.definition.measure else prober
    if commit:
        space = Hunks(searcher.exact(), baseline, commit, in_tree(project, keep))
    elif file is None:
        space = Edits(searcher, baseline, in_tree(project, edits or ()))
    else:
        space = Lines(
            prober.exact(), baseline, *in_tree(project, [os.path.realpath(path(project, file))])
        )
    search, result = found.pursue(case, prober, space, again, name, allowed)
    if isinstance(space, Hunks) and search.ending in ("needed", None):
        items = search.found or space.smallest
        hunks = [one._replace(text=mask(project, one.text)) for one in map(space.hunk, items)]
        result.notes.extend(["Those are the fewest so far."] * (not search.ending))
        return result._replace(needed=hunks, places=list(map(space.place, items)))
    if search.ending not in ("needed", "none-needed"):
        return result
    if target and isinstance(space, Lines):
        mode = os.stat(path(project, file or "")).st_mode & 0o777
        write_atomically(target, space.file.content(search.found), mode=mode)
        result.notes.append(f"The needed lines are in {out}.")
    return result._replace(
        needed=[mask(project, space.text(item)) for item in search.found],
        places=[space.place(item) for item in search.found],
    )


def _with_threshold(case: Case, prober: Prober, file: str | None, commit: str | None) -> Prober:
    """A part of a change counts by the side of the whole change to which its reading is nearer."""
    state = case.state
    for one in reversed(list(experiments(state).values()) if file is None else []):
        is_whole = origin_of(state, one.names) if commit else is_a_fix(state, one.names)
        if is_whole and one.removes and is_measured(one.tally):
            searcher = copy(prober)
            searcher.threshold = between(*one.tally.medians)
            return searcher
    raise BadInput(
        "with --measure, shrink takes a commit that `bisect` has proved, or edits that `try` has."
        " For anything else, give the probe a threshold with --seconds or --number."
    )


def _target(project: Project, file: str | None, out: str | None) -> str | None:
    if out is None:
        return None
    if file is None:
        raise BadInput("--out goes with a FILE. The needed edits are in `ruleout show NAME`.")
    target = os.path.realpath(path(project, out))
    if target == os.path.realpath(path(project, file)):
        raise BadInput(f"--out would overwrite {file}. Give another name.")
    is_special = os.path.exists(target) and not os.path.isfile(target)
    if is_special or not os.access(f"{os.path.dirname(target)}/.", os.W_OK):
        raise BadInput(f"cannot write {out}. Give a file in a folder that exists.")
    if os.path.exists(target) and _lines(target) - _lines(path(project, file)):
        raise BadInput(f"{out} holds lines that {file} does not. Delete it, or give another name.")
    return target


def _lines(place: str) -> set[bytes]:
    with suppress(OSError), open(place, "rb") as file:
        return set(file.read(limits.SHRUNK_BYTES).splitlines())
    return set()
