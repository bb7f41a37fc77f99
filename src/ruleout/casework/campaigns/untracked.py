"""Which untracked files belong to a change.

Notes, dumps and exports lie around in a worktree, and a patch is published. So an untracked file
joins a change only if it was named, or if runs show that the change needs it. These runs only
choose the change. None of them counts in the experiment, which is made on the change as chosen.
"""

import re
import time
from collections.abc import Sequence

from ruleout.case.probe import symptom_counts
from ruleout.casework.campaigns import changes
from ruleout.casework.campaigns.baseline import Arm, Ground
from ruleout.casework.campaigns.changes import Taken
from ruleout.casework.campaigns.experiment import interruptible
from ruleout.casework.probing import Prober
from ruleout.methods.experiment import Counts, Seen
from ruleout.methods.rates import clean_runs_needed
from ruleout.probes.switching import DoesNotApply
from ruleout.running.sides import Rig, rigged
from ruleout.text import listed

_SHARES = 4  # one set of files may take this part of the time

_Outcome = tuple[Seen, str]  # with the output, if it went wrong
_CURED: _Outcome = Seen.ABSENT, ""


def sifted(
    ground: Ground, prober: Prober, taken: Taken, named: Sequence[str], seconds: float
) -> Taken:
    """The change, less the untracked files that it can do without.

    If the symptom shows even with them all, no run can show the need for one. Unless it fails
    just the same without them, they then stay in the change, on this machine alone.
    """
    patch = changes.patch_of(taken.change)
    if not (loose := ground.untracked(patch.paths, named)):
        return taken
    tree, (baseline, _) = ground.tree, ground.snapshots()
    whole = ground.arm_with([taken.change])
    sides = [Arm(baseline), whole]
    with interruptible(), rigged(ground.project, prober, tree, sides, ground.products) as rig:
        sieve = _Sieve(ground, rig, whole, loose, seconds)
        kept, is_shown = sieve.needed(may_be_none=loose != patch.paths)
        rig.undo()
    ground.notes += filter(None, [rig.recovered])
    ground.products.update(ground.written())
    if left := set(loose) - set(kept):
        ground.left_out |= left
        ground.notes.append(
            f"Untracked files that made no difference were left out: {listed(sorted(left), 4)}."
            " To take one, name it after --edits."
        )
    if kept and not is_shown:
        ground.notes.append(
            f"Untracked files were switched, and are not on record: {listed(kept, 4)}."
            " To put one there, name it after --edits."
        )
    text = patch.only(hunk for hunk in patch.hunks if hunk.path not in left).text
    return taken._replace(change={**taken.change, "patch": text}, private=() if is_shown else kept)


class _Sieve:
    def __init__(self, ground: Ground, rig: Rig, whole: Arm, loose: list[str], seconds: float):
        self._ground, self._rig, self._whole, self._loose = ground, rig, whole, loose
        self._seconds, self._deadline = seconds, time.monotonic() + seconds
        rate = Counts(*symptom_counts(ground.state)).rate or 1
        self._runs, self._is_steady = clean_runs_needed(rate), rate == 1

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
        ground, baseline = self._ground, self._ground.snapshots()[0]
        off = set(self._loose) - set(kept)
        try:
            side = ground.tree.mixed(self._whole.snapshot or baseline, baseline, off)
        except DoesNotApply:  # a tracked folder has taken the place of one of them
            return Seen.BROKEN, ""
        until = time.monotonic() + self._seconds / _SHARES
        for _ in range(self._runs):
            ground.project._ticker(lambda: f"trying without {listed(sorted(off), 2) or 'none'}")
            run = self._rig.run(self._whole._replace(snapshot=side))
            if run.seen is not Seen.ABSENT:
                return run.seen, re.sub(r"\d+", "", run.excerpt())
            self._is_steady = False
            if time.monotonic() > until:
                break
        return _CURED
