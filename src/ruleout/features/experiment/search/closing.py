"""The experiment on what a search found.

Its two sides are a commit and its parent, a value and the one before it, or a file with and
without some lines. The hypothesis's change names both, so `try NAME` can go on with it. A commit
that brought the symptom is then taken out of today's files too, since it may have been undone.
"""

from ruleout.case.facts import Cause
from ruleout.case.proofs.experiments import experiment_on, in_today, switch_of
from ruleout.case.state import State
from ruleout.casework.cases import Case
from ruleout.casework.experiments import changes
from ruleout.casework.experiments.baseline import Baseline
from ruleout.casework.experiments.stating import state_change
from ruleout.casework.observing.probing import Prober
from ruleout.errors import BadInput
from ruleout.features.experiment.experiment import FOUND_KINDS, ExperimentRunner
from ruleout.features.experiment.outcome import NOT_TODAY, Tried, outcome_of
from ruleout.features.experiment.search import commits, lines, values
from ruleout.features.experiment.search.space import Lead
from ruleout.running.budget import Budget

_PATHS_KEPT = 1000


def state_lead(case: Case, baseline: Baseline, name: str, lead: Lead) -> Case:
    facts, details = changes.for_the_record(case.project, baseline.tree, baseline.then, lead.taken)
    if tests := [path for path in lead.paths if baseline.is_test(path)]:
        facts["tests"] = tests[:_PATHS_KEPT]
    return state_change(case, name, None, (facts, details))


def experiment(
    case: Case,
    prober: Prober,
    baseline: Baseline,
    names: Cause,
    budget: Budget,
    below: float | None = None,
) -> tuple[Case, Tried]:
    """Run the experiment that is due on these names, and then the one that it makes due."""
    runner = _runner_for(case, prober, baseline, names)
    written = runner.conduct(budget, below)
    if runner.today or not (_today_is_due(written.case.state, names) and (left := budget.rest())):
        return written.case, outcome_of(runner, written, baseline.notes)
    first = outcome_of(runner, written)
    said = [note for note in first.notes if not note.startswith(NOT_TODAY)]
    case, then = experiment(written.case, prober, baseline, names, left, below)
    notes = [f"{then.id} {then.reads}: {then.summary}", *said, *then.notes]
    return case, first._replace(notes=list(dict.fromkeys(notes)), next=then.next, steps=then.steps)


def _today_is_due(state: State, names: Cause) -> bool:
    own, switch = experiment_on(state, names), switch_of(state, names[0])
    if not (own and own.helps and switch and switch.get("today") in ("left", "partly")):
        return False
    today = in_today(state, names[0])
    return today is None or today.result == "undecided"


def _runner_for(case: Case, prober: Prober, baseline: Baseline, names: Cause) -> ExperimentRunner:
    """The experiment on these names, whether a search or the user gave their changes."""
    state = case.state
    kinds = {name: s["kinds"][0] for name in names if (s := switch_of(state, name))}
    found = next((name for name, kind in kinds.items() if kind in FOUND_KINDS), None)
    if found is None:
        return ExperimentRunner(case, prober, baseline, names, baseline.setups(state, names))
    if names != (found,):
        raise BadInput(f"{found} came from a search, and has sides of its own. Try it alone.")
    change = changes.whole(case.project, state, found) or {}
    if _today_is_due(state, names):
        today = commits.today_without(baseline, change)
        return ExperimentRunner(case, prober, baseline, names, today, today=True)
    if kinds[found] == "commit":
        return ExperimentRunner(case, prober, baseline, names, commits.setups_of(baseline, change))
    if kinds[found] == "value":
        setups = [values.setup_at(change["culprit"]), values.setup_at(change["before"])]
        return ExperimentRunner(case, values.with_setup(prober, change), baseline, names, setups)
    prober, *setups = lines.sides_of(prober, baseline, change)
    return ExperimentRunner(case, prober, baseline, names, setups)
