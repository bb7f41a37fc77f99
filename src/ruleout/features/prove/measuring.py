"""`--measure`: does the change lower a reading by a tenth, and by honest means?"""

from collections.abc import Mapping, Sequence

from ruleout.case.proofs.experiments import bound_of, counts
from ruleout.features.prove.cells import Cells
from ruleout.features.prove.reply import Doubt, Proved, Result, Runs
from ruleout.methods import experiment as method
from ruleout.methods.experiment import Reason, Seen, Side, encode
from ruleout.methods.ratios import FEWEST_RUNS, Measured, between
from ruleout.running.budget import Budget
from ruleout.running.concerns import concerns_of
from ruleout.running.cure import Cure
from ruleout.running.focus import Focus
from ruleout.running.loop import Loop
from ruleout.running.neighbours import breaks_tests
from ruleout.running.runner import Run, Runner
from ruleout.running.showing import showing_of
from ruleout.running.sides import SideSetup

_SIDES = ("without the change", "with it")
_LEAST_SECONDS = 25  # for the checks, even where the runs have used up the budget
_CORRECT = "If it needs a new file, such as the benchmark itself, hold that with --tests GLOB."


class Measuring:
    """The arguments are as for `Judge`. After a proof, it is what `--save` records."""

    is_settled = False
    failure: Run  # a run without the change
    clean: Run

    def __init__(
        self, cells: Cells, budget: Budget, allowed: Mapping[str, str], globs: Sequence[str]
    ):
        self._cells, self._allowed, self._globs = cells, allowed, globs
        self._loop = Loop(cells.project, budget)
        self._setups = SideSetup(cells.without), SideSetup(cells.new)
        self.runner, self.experiment = cells.sides.runner, self
        self.tally, self.sequence = Measured(cells.probe.test), ""

    def judge(self, reply: Proved) -> Proved:
        tally, log = self.tally, self._loop.log
        if not self._cells.has_fix:
            return reply._replace(reason="no source changed, so there is nothing to measure.")
        # No coin chose this run. It warms the caches, and says which tests must run.
        self.failure = self._cells.sides.run(self._setups[0])
        if self.failure.seen is Seen.BROKEN:
            reason = "the command measures nothing without the change."
            return _told(reply._replace(notes=[_CORRECT]), Result.BROKEN, reason, self.failure)
        self._compare()
        reply = reply._replace(runs=Runs(tally.as_was, tally.changed), ratio=tally.ratio)
        reply = reply._replace(notes=[f"Doubtful: {log.doubt}"] if log.doubt else [])
        if tally.reason:
            told = next(run for (_, seen), run in log.last.items() if seen is Seen.BROKEN)
            if tally.reason is Reason.CHANGE_BREAKS:
                return _told(reply, Result.FAILING, "the command fails with this change.", told)
            return _told(reply, Result.BROKEN, "the repeated runs measure nothing.", told)
        said = f"{counts(tally, _SIDES)}. {bound_of(tally)}"
        if tally.result is method.Result.UNDECIDED or log.doubt:
            why = "A reading is in doubt." if log.doubt else "The time ended. See --budget."
            return reply._replace(result=Result.UNDECIDED, reason=f"{said} {why}")
        if tally.result is not method.Result.REMOVES:
            reason = f"{said} That shows no gain of a tenth."
            return reply._replace(result=Result.NOT_SHOWN, reason=reason)
        return self._weigh(reply._replace(reason=said))

    def _compare(self) -> None:
        cells, got = self._cells, self.failure.kept()
        first = showing_of(got.exit_code, got.stdout, got.stderr)._replace(tests=self.failure.tests)
        self.runner = cells.sides.runner = Runner(cells.project, cells.probe, first)
        focus = Focus(cells.sides, *self._setups)

        def once(side: Side) -> Run:
            run = focus.run(side)
            self.sequence += encode([(side, run.seen)])
            return run

        self._loop.expect(FEWEST_RUNS, self.failure.seconds)
        self._loop.compare(self.tally, once, lambda: counts(self.tally, _SIDES))

    def _weigh(self, reply: Proved) -> Proved:
        cells, self.clean = self._cells, self._loop.log.first[Side.CHANGED, Seen.ABSENT]
        self.runner.threshold = between(*self.tally.medians)
        loop = Loop(cells.project, Budget(max(self._loop.budget.seconds_left, _LEAST_SECONDS)))
        cure = Cure(cells.sides, loop, *self._setups, self.failure, tests=self._globs)
        ran, broken = breaks_tests(cure, self.clean)
        found = [Doubt(*one, self._allowed.get(one.kind)) for one in (*broken, *concerns_of(cure))]
        is_suspect = any(one.allowed is None for one in found)
        return reply._replace(
            ok=not is_suspect,
            result=Result.SUSPECT if is_suspect else Result.PROVED,
            reason=reply.reason + " But see the concerns." * is_suspect,
            concerns=found,
            others_passed=0 if broken else ran,
            notes=[] if ran else ["No test ran with the change. Name yours with --suite."],
        )


def _told(reply: Proved, result: Result, reason: str, run: Run) -> Proved:
    return reply._replace(
        result=result, reason=reason, output=f"{run.excerpt()}\n{run.why}".strip()
    )
