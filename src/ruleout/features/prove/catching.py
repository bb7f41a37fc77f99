"""Finding the tests that catch the bug, and repeating them until chance is ruled out."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from ruleout.features.prove.cells import WHOLE, Cells, hangs, passes, tests_of
from ruleout.methods.experiment import Counts, Result, Seen, Side, Tally, encode
from ruleout.methods.rates import runs_expected
from ruleout.runners.comparing import showing
from ruleout.runners.results import FAILED, family
from ruleout.running.budget import Budget
from ruleout.running.loop import Loop
from ruleout.running.runner import Environment, Run, Runner
from ruleout.running.sides import SideSetup

_SEEKING_RUNS = 30  # these find a bug that shows in one run of ten, in 19 tries of 20
_TRIES_ALONE = 5


class Lead(NamedTuple):
    """Tests that failed in one run without the change, and passed in one with it."""

    names: Sequence[str]
    command: str
    run: Run
    clean_runs: int = 0  # before that one


def seek(cells: Cells, command: str, seconds: float) -> tuple[Lead, int]:
    """Repeat a command on the old source, since the bug may be flaky. Also says how often."""
    once = partial(cells.again, cells.without, command)
    first, budget = cells.run(cells.without, command), Budget(seconds)
    runs = Loop(cells.project, budget).repeat(once, _SEEKING_RUNS - 1, "runs without the change")
    for run in runs if first.seconds < seconds else ():
        if names := cells.mended(run, command):
            return Lead(names, command, run, budget.made), budget.made + 1
    return Lead([], command, first), budget.made + 1


class Watched(Runner):
    """A command that is read by some of its tests alone, whatever the others do."""

    def __init__(self, cells: Cells, lead: Lead, command: str, seconds: float):
        first = None
        if lead.names == [WHOLE] and lead.run.seen is Seen.PRESENT:
            got = lead.run.kept()
            first = showing(got.exit_code, got.stdout, got.stderr, lead.run.tests)
        # The definition keeps the user's own words, since those say which files are tests.
        super().__init__(cells.project, cells.probe._replace(timeout=seconds), first)
        self.command = command
        self._cells, self._lead = cells, lead
        self._failure = lead.run if command == lead.command else None

    def failing(self, run: Run) -> list[str]:
        names, results = self._lead.names, run.tests
        if names == [WHOLE]:
            return [WHOLE] * (hangs(run) or run.seen is Seen.PRESENT)
        failed = set(self._cells.failed(run))
        if self.definition.how == "match" and not failed:
            return []
        if hangs(run) and hangs(self._lead.run) and failed == {WHOLE}:
            return list(names)
        return [name for name in names if results and results.result_of(name) == FAILED]

    def run(
        self, environment: Environment | None = None, args: str = "", seconds: float | None = None
    ) -> Run:
        run = super().run(environment or {}, args, seconds)
        if self.failing(run):
            return run._replace(seen=Seen.PRESENT, why="")
        if all(passes(run, name, self._failure) for name in self._lead.names):
            return run._replace(seen=Seen.ABSENT, why="")
        return run._replace(seen=Seen.BROKEN, why=run.why or "some of the tests did not run.")


class Experiment:
    """A coin picks the side of each run. It ends early if a test fails with the change."""

    def __init__(self, cells: Cells, lead: Lead):
        self._cells, self._lead = cells, _with_families(cells, lead)
        self.setups = {Side.AS_WAS: SideSetup(cells.without), Side.CHANGED: SideSetup(cells.new)}
        self.tally = Tally(looks=Counts(1, lead.clean_runs))
        self.sequence = ""
        self.is_settled = False  # the time ended, and a weaker bound will do
        self.failed: dict[Side, dict[str, None]] = {side: {} for side in Side}
        self.runner, self.failure, self.clean = self._narrowed()

    def _narrowed(self) -> tuple[Watched, Run, Run]:
        """Just these tests, unless they fail only beside the others, or pass only so."""
        cells, lead = self._cells, self._lead
        known = tests_of(lead.run)
        few = all(name in known for name in lead.names) and cells.only(
            [known[name] for name in lead.names]
        )
        if few and (clean := cells.run(cells.new, few)).exit_code == 0:
            runner = Watched(cells, lead, few, cells.patience(clean))
            for _ in range(_TRIES_ALONE * (1 + lead.clean_runs)):
                run = cells.sides.run(self.setups[Side.AS_WAS], runner)
                if run.seen is Seen.PRESENT:
                    return runner, run, clean
                if run.seen is Seen.BROKEN or run.seconds > lead.run.seconds / 2 > 1:
                    break
        clean = cells.run(cells.new, lead.command)
        return Watched(cells, lead, lead.command, cells.patience(clean)), lead.run, clean

    def conduct(self, loop: Loop) -> None:
        tally = self.tally

        def once(side: Side) -> Run:
            run = self._cells.sides.run(self.setups[side], self.runner)
            self.sequence += encode([(side, run.seen)])
            if run.seen is Seen.PRESENT:
                self.failed[side] |= dict.fromkeys(self.runner.failing(run))
            return run

        def is_over() -> bool:
            return bool(tally.changed.present) or tally.result is not Result.UNDECIDED

        rate = 1 / (1 + self._lead.clean_runs)
        loop.expect(runs_expected(rate), (self.failure.seconds + self.clean.seconds) / 2)
        loop.compare(tally, once, lambda: f"failed in {in_words(tally)}", until=is_over)
        self.is_settled = tally.result is Result.UNDECIDED and tally.settle()


def _with_families(cells: Cells, lead: Lead) -> Lead:
    """In a race, another parameter of the same test may fail next time."""
    if not lead.clean_runs:
        return lead
    families = set(map(family, lead.names))
    kin = (n for n in tests_of(lead.run) if family(n) in families and passes(cells.whole, n))
    return lead._replace(names=list(dict.fromkeys([*lead.names, *kin])))


def in_words(tally: Tally) -> str:
    was, now = tally.as_was, tally.changed
    broken = f", and {was.broken + now.broken:,} broken" if was.broken + now.broken else ""
    return (
        f"{was.present:,} of {was.sound:,} runs without, {now.present:,} of {now.sound:,} with"
        + broken
    )
