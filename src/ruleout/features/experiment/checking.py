"""The checks on edits that remove the symptom, as a case sets them up."""

import re
from contextlib import suppress
from functools import partial

from ruleout import limits
from ruleout.casework.experiments.baseline import Baseline
from ruleout.errors import RuleoutError
from ruleout.methods.experiment import Seen
from ruleout.running.budget import Budget
from ruleout.running.change import Change
from ruleout.running.concerns import concerns_of
from ruleout.running.cure import Cure
from ruleout.running.focus import Focus
from ruleout.running.loop import Loop
from ruleout.running.neighbours import Neighbours, breaks_tests
from ruleout.running.sides import SideRunner, SideSetup

_LEAST_SECONDS = 25  # for reruns, even where the experiment has used up the budget


def checked(
    baseline: Baseline,
    sides: SideRunner,
    setups: tuple[SideSetup, SideSetup],
    focus: Focus,
    rate: float,
    budget: Budget,
) -> Neighbours | None:
    """With every concern. None if the symptom would not show again, so that nothing was checked."""
    loop = Loop(baseline.project, Budget(max(budget.seconds_left, _LEAST_SECONDS)))
    runs = loop.repeat(partial(sides.run, setups[0]), limits.SEEKING_RUNS, "runs as it was")
    failure = focus.failure or next((run for run in runs if run.seen is Seen.PRESENT), None)
    if failure is None:
        return None
    tests, whole = [*baseline.tests, *baseline.scripts], _since(baseline, setups[1])
    cure = Cure(sides, loop, *setups, failure, rate=rate, tests=tests, whole=whole)
    ran, broken = breaks_tests(cure, focus.clean)
    return Neighbours(ran, [*broken, *concerns_of(cure)])


def _since(baseline: Baseline, fixed: SideSetup) -> Change | None:
    """With `--since`, the tests were edited before the symptom was shown."""
    details = baseline.observation.entry.details
    if fixed.snapshot and (since := details.get("without_edits_since")):
        since = re.sub(r"^(HEAD\b|@(?!\{))", details.get("commit") or "HEAD", since)
        with suppress(RuleoutError):  # a shallow clone may lack the commit
            return baseline.change(baseline.tree.at_commit(since, fixed.snapshot), fixed.snapshot)
    return None
