"""A change that removes a failure, and the few runs that show which of its lines it needs."""

import os
from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple

from ruleout.methods.experiment import Seen
from ruleout.methods.rates import runs_against_luck
from ruleout.runners.results import Test
from ruleout.running.change import Change
from ruleout.running.loop import Loop
from ruleout.running.runner import Run
from ruleout.running.sides import SideRunner, SideSetup

_MEASURED_RUNS = 3  # one low reading may be luck


class Concern(NamedTuple):
    """It is public, so it quotes no output and no line of code."""

    kind: str
    where: str  # a test, a file, or lines as `shop.py:12-14`
    why: str


class Cure:
    """`failure` is a run of the side `without`, and the side `fixed` was clean.

    `rate` is how often the failure shows, and `tests` are the user's globs. `whole` is the change
    of which the sides are a part, if the tests changed too and are new on both. Extra runs come
    out of the budget of `loop`, and where that ends first, the concern stands.
    """

    def __init__(
        self,
        sides: SideRunner,
        loop: Loop,
        without: SideSetup,
        fixed: SideSetup,
        failure: Run,
        *,
        rate: float = 1.0,
        tests: Sequence[str] = (),
        whole: Change | None = None,
    ):
        assert without.snapshot
        assert fixed.snapshot
        self.sides, self.loop, self.without, self.fixed = sides, loop, without, fixed
        self.failure, self.whole, self.tree = failure, whole, sides.tree
        self.probe = sides.runner.definition
        # No `--fix` is given here, since that never lifts a concern.
        self.change = Change(self.tree, self.probe, without.snapshot, fixed.snapshot, tests)
        self._runs = _MEASURED_RUNS if self.probe.measure else runs_against_luck(rate)

    @cached_property
    def failed(self) -> list[Test]:
        """The tests that catch the bug, if the command names any."""
        results = self.failure.tests
        return [results.tests[name] for name in results.failed] if results else []

    def path_of(self, test: Test) -> str:
        """From the root. Nothing, where the runner does not say."""
        return test.file and os.path.normpath(os.path.join(self.probe.folder, test.file))

    def seen_on(self, snapshot: str) -> Seen:
        """Absent only after more clean runs of these files than luck would give."""
        if snapshot == self.without.snapshot:
            return Seen.PRESENT
        once = partial(self.sides.run, self.fixed._replace(snapshot=snapshot))
        seen = [once().seen]
        if seen[0] is Seen.ABSENT:
            for run in self.loop.repeat(once, self._runs - 1, "runs with a part of the change"):
                seen.append(run.seen)
                if run.seen is not Seen.ABSENT:
                    break
        is_cut_short = seen[-1] is Seen.ABSENT and len(seen) < self._runs
        return Seen.PRESENT if is_cut_short else seen[-1]
