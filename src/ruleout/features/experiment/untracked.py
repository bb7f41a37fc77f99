"""Which untracked files belong to a change.

Notes, dumps and exports lie around in a worktree, and a patch is published. So an untracked file
joins a change only if it was named, or if runs show that the change needs it. These runs only
choose the change. None of them counts in the experiment, which is made on the change as chosen.
"""

import re
import time
from collections.abc import Sequence
from functools import partial

from ruleout.case.probe import symptom_counts
from ruleout.casework.experiments import changes
from ruleout.casework.experiments.baseline import Baseline, switching
from ruleout.casework.experiments.changes import Taken
from ruleout.casework.observing.probing import Prober
from ruleout.methods.experiment import Counts, Seen
from ruleout.methods.rates import clean_runs_needed
from ruleout.methods.ratios import GAIN, between, ratio_of
from ruleout.methods.steps import RUNS_A_POINT
from ruleout.running.budget import Budget
from ruleout.running.loop import Loop
from ruleout.running.sides import SideRunner, SideSetup
from ruleout.text import listed
from ruleout.worktree.errors import DoesNotApply

_SHARES = 4  # one set of files may take this part of the time

_Outcome = tuple[Seen, str]  # with the output, if it went wrong
_CURED: _Outcome = Seen.ABSENT, ""


def sifted(
    baseline: Baseline, prober: Prober, taken: Taken, named: Sequence[str], seconds: float
) -> Taken:
    """The change, less the untracked files that it can do without.

    If the symptom shows even with them all, no run can show the need for one. Unless it fails
    just the same without them, they then stay in the change, on this machine alone.
    """
    patch = changes.patch_of(taken.change)
    if not (loose := baseline.untracked(patch.paths, named)):
        return taken
    tree, (then, _) = baseline.tree, baseline.snapshots()
    whole = baseline.setup_with([taken.change])
    both = [SideSetup(then), whole]
    with switching(prober, tree, both, baseline.products) as sides:
        sieve = _Sieve(baseline, sides, whole, loose, seconds)
        if prober.definition.measure and not sieve.set_threshold():
            kept, is_shown = loose, False
        else:
            kept, is_shown = sieve.needed(may_be_none=loose != patch.paths)
        prober.threshold = None
    baseline.notes += filter(None, [sides.recovered])
    baseline.products.update(baseline.written())
    if left := set(loose) - set(kept):
        baseline.left_out |= left
        baseline.notes.append(
            f"Untracked files that made no difference were left out: {listed(sorted(left), 4)}."
            " To take one, name it after --edits."
        )
    if kept and not is_shown:
        baseline.notes.append(
            f"Untracked files were switched, and are not on record: {listed(kept, 4)}."
            " To put one there, name it after --edits."
        )
    text = patch.only(hunk for hunk in patch.hunks if hunk.path not in left).text
    return taken._replace(change={**taken.change, "patch": text}, private=() if is_shown else kept)


class _Sieve:
    def __init__(
        self,
        baseline: Baseline,
        sides: SideRunner,
        whole: SideSetup,
        loose: list[str],
        seconds: float,
    ):
        self._baseline, self._sides, self._whole, self._loose = baseline, sides, whole, loose
        self._seconds, self._deadline = seconds, time.monotonic() + seconds
        rate = Counts(*symptom_counts(baseline.state)).rate or 1
        self._runs, self._is_steady = clean_runs_needed(rate), rate == 1

    def set_threshold(self) -> bool:
        """Let a reading nearer to that with all the files count as cured, if they help at all."""
        self._runs, sides = RUNS_A_POINT, (SideSetup(self._baseline.then), self._whole)
        turns = [[self._sides.run(side).value for side in sides] for _ in range(self._runs)]
        was, now = (
            min((v for v in side if v is not None), default=None)
            for side in zip(*turns, strict=True)
        )
        if was is not None and now is not None and ratio_of(was, now) >= GAIN:
            self._sides.runner.threshold = between(was, now)
        return self._sides.runner.threshold is not None

    def needed(self, may_be_none: bool) -> tuple[list[str], bool]:
        """The files to keep, and whether the symptom was seen to return without each."""
        bare = self._outcome([]) if may_be_none else None
        if bare == _CURED:
            return [], True
        if (whole := self._outcome(self._loose)) != _CURED:
            return ([], True) if whole == bare and self._is_steady else (self._loose, False)
        kept, parts = self._loose, [self._loose]
        while parts:
            part = parts.pop()
            if rest := [path for path in kept if path not in part]:
                if time.monotonic() > self._deadline:
                    return kept, False
                if self._outcome(rest) == _CURED:
                    kept = rest
                    continue
            if half := len(part) // 2:
                parts += [part[:half], part[half:]]
        return kept, True

    def _outcome(self, kept: list[str]) -> _Outcome:
        """The first run that goes wrong with just these of the files."""
        baseline, then = self._baseline, self._baseline.snapshots()[0]
        off = set(self._loose) - set(kept)
        try:
            side = baseline.tree.mixed(self._whole.snapshot or then, then, off)
        except DoesNotApply:  # a tracked folder has taken the place of one of them
            return Seen.BROKEN, ""
        loop = Loop(baseline.project, Budget(self._seconds / _SHARES))
        once = partial(self._sides.run, self._whole._replace(snapshot=side))
        for run in loop.repeat(
            once, self._runs, f"runs without {listed(sorted(off), 2) or 'none'}"
        ):
            if run.seen is not Seen.ABSENT:
                return run.seen, re.sub(r"\d+", "", run.excerpt())
            self._is_steady = False
        return _CURED
