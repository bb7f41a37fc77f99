"""What `accept` asks of the experiment on a cause, beyond its record."""

import os
from contextlib import suppress

from ruleout.calls import call
from ruleout.case.facts import Cause
from ruleout.case.probe import probe_of
from ruleout.case.proofs.experiments import Experiment, experiment_on, is_a_fix
from ruleout.casework.cases import Case
from ruleout.errors import Refused, RuleoutError
from ruleout.ledger.hashes import canonical, sha256
from ruleout.project import state_folder
from ruleout.text import listed


def notes_after(case: Case, pool: str, last: Experiment | None) -> str:
    """The file that notes a pool's runs since its last record."""
    name = sha256(canonical([case.id, pool, last and last.evidence.entry.hash]))
    return os.path.join(state_folder(case.project), f"runs-{name[:24]}")


def require_recorded(case: Case, names: Cause) -> None:
    """Refuse to conclude from a record that a killed `try` has since contradicted."""
    if own := experiment_on(case.state, names):
        notes = notes_after(case, own.facts["pool"], own)
        with suppress(FileNotFoundError), open(notes, "rb") as file:
            if b"P" in file.read() and not own.still_shows:
                message = (
                    f"it showed with the change after {own.label}, in runs that were cut short."
                )
                remedy = call("try", *names).because("it records them, and goes on")
                raise Refused(message, code="cut-short", remedy=remedy)


def since_tried(case: Case) -> str | None:
    """A warning for whoever accepts edits, if the files are no longer those that were tried."""
    project, state = case.project, case.state
    own, observation = experiment_on(state, state.cause), probe_of(state)
    if project._remote or not (own and observation and is_a_fix(state, state.cause)):
        return None
    from ruleout.casework.experiments.baseline import Baseline
    from ruleout.running.runner import tree_of

    try:
        baseline = Baseline(project, state, tree_of(project), observation)
        (then, now), tree = baseline.snapshots(), baseline.tree
        tried = baseline.setups(state, state.cause)[1].snapshot or then
    except RuleoutError:  # as in a clone, which has no copy of those files
        return None
    fixed, edited = tree.changed(then, tried), tree.changed(then, now)
    if lacking := [path for path in fixed if path not in edited]:
        said = f"Your files no longer hold the fix, in {listed(lacking, 4)}."
        return f"{said} To see its patch: ruleout show {state.cause[0]}"
    if more := [path for path in edited if baseline.is_stray(path, tried)]:
        said = f"Your files have edits that {own.label} did not try, in {listed(more, 4)}."
        return f"{said} To test them: ruleout observe --again {observation.label}"
    return None
