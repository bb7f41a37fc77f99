"""From the runs to a result. Each step runs only what the steps before it have left open."""

from collections.abc import Mapping, Sequence

from ruleout.command.summaries import for_a_log
from ruleout.features.prove import costs
from ruleout.features.prove.catching import Experiment, Lead, in_words, seek
from ruleout.features.prove.cells import WHOLE, Cells, hangs, is_unbuilt, passes, tests_of
from ruleout.features.prove.reply import Doubt, Proved, Result, Runs, Tests
from ruleout.features.prove.untested import untested
from ruleout.methods import experiment as method
from ruleout.methods.experiment import Reason, Seen, Side
from ruleout.runners.results import PASSED, is_within, of_all
from ruleout.running.budget import Budget
from ruleout.running.concerns import concerns_of
from ruleout.running.cure import Concern, Cure
from ruleout.running.loop import Loop
from ruleout.running.neighbours import as_concerns
from ruleout.running.reach import unreached
from ruleout.running.runner import Run, Runner
from ruleout.running.sides import SideSetup
from ruleout.text import clip, counted, listed

_SPARE_SECONDS = 20  # for what only adds to a result
_NONE = "no test fails without this change and passes with it."
_BUILD = "Give the step that builds or installs them, with --setup."
_MATCH = "If that error is itself the bug, name it with --match."
_CORRECT = "If a file is on the wrong side, say so with --fix GLOB or --tests GLOB."


class Judge:
    """`allowed` holds a reason for each kind of concern that is not to count."""

    def __init__(
        self, cells: Cells, budget: Budget, allowed: Mapping[str, str], globs: Sequence[str]
    ):
        self._cells, self._budget, self._allowed, self._globs = cells, budget, allowed, globs
        self._concerns: list[Concern] = []
        self._notes: list[str] = []
        self._tests, self._new = Tests(), list[str]()
        self._told: Run | None = None
        self._untested: list[str] = []
        self._rewritten: list[str] = []
        self.experiment: Experiment | None = None

    def judge(self, reply: Proved) -> Proved:
        result, reason = self._decide()
        shown, tally = self._cells.shown, self.experiment and self.experiment.tally
        named = {name for names in self._tests for name in names}
        passed = [t.name for t in tests_of(self._cells.whole).values() if t.result == PASSED]
        return reply._replace(
            ok=result is Result.PROVED,
            result=result,
            reason=reason,
            runs=Runs(tally.as_was, tally.changed) if tally else Runs(),
            bound=tally.bound if tally else None,
            tests=Tests(*(list(map(shown, names)) for names in self._tests)),
            new_tests=[shown(name) for name in self._new if name in named],
            others_passed=len(set(passed) - named),
            rewritten=self._rewritten,
            concerns=[Doubt(*one, self._allowed.get(one.kind)) for one in self._concerns],
            untested=self._untested,
            notes=self._notes,
            output=self._told.excerpt() or self._told.why if self._told else "",
        )

    def _decide(self) -> tuple[Result, str]:
        cells = self._cells
        self._preview()
        whole = cells.whole
        if whole.exit_code is None:
            self._told = whole
            return Result.BROKEN, "the set-up fails with the change."
        if ending := self._breakage():
            return ending
        lead = self._lead()
        if not lead.names and (ending := self._nothing_differs(lead)):
            self._survey(lead)
            return ending
        lead = lead if lead.names else self._seek(lead)
        self._survey(lead)
        return self._repeat(lead) if lead.names else self._not_shown(lead)

    def _preview(self) -> None:
        """A real suite takes minutes, so say first what the changed tests show."""
        cells = self._cells
        if command := cells.first_command():
            failed = cells.failed(cells.run(cells.without, command))
            if names := listed(map(cells.shown, filter(None, failed)), 3):
                said = f"Failing without it: {clip(names, 500)}. Now running all tests with it."
                cells.project._say(for_a_log([said]))

    def _breakage(self) -> tuple[Result, str] | None:
        cells, whole = self._cells, self._cells.whole
        cure = self._cure(Loop(cells.project, Budget(self._budget.seconds)), cells.old, whole)
        found = costs.failures(cells, cure)
        self._new += found.new
        self._tests = Tests(broke=[*found.new, *found.passed], failed_before=found.failed)
        self._concerns += as_concerns(cure, dict.fromkeys(filter(None, found.passed), "failed"))
        self._note_flaky(found.flaky)
        is_allowed = "breaks-tests" in self._allowed and WHOLE not in found.passed
        if found.new or (found.passed and not is_allowed):
            self._told, count = whole, len(self._tests.broke)
            what = "the command" if found.passed == [WHOLE] else counted(count, "test")
            verb = "hangs" if hangs(whole) else "fails" if count == 1 else "fail"
            return Result.FAILING, f"{what} {verb} with this change."
        if WHOLE in found.failed and not tests_of(whole) and self._measures_nothing(whole):
            self._told, self._tests = whole, Tests()
            self._notes += ["It reached its time limit. See --timeout."] * hangs(whole)
            return Result.BROKEN, "the command runs no test, with the change or without it."
        if whole.tests and whole.tests.stopped:
            self._notes.append("The command stopped at a failure, so some tests had no turn.")
        return None

    def _measures_nothing(self, run: Run) -> bool:
        return (
            run.seen is Seen.BROKEN or run.exit_code == 0 or bool(run.tests and not run.tests.ran)
        )

    def _lead(self) -> Lead:
        """The changed tests on the old source, and failing those, all of them."""
        cells = self._cells
        changed = cells.changed_tests(cells.without)
        for command in dict.fromkeys([changed or cells.command, cells.command]):
            run = cells.run(cells.without, command)
            if names := cells.mended(run, command):
                break
        return Lead(names, command, run)

    def _nothing_differs(self, lead: Lead) -> tuple[Result, str] | None:
        cells, run = self._cells, lead.run
        if (ending := self._silenced(run)) or not cells.has_fix:
            return ending
        if (is_unbuilt(run) and not is_unbuilt(cells.whole)) or self._unbuilt(lead):
            self._told = run
            self._notes += [_MATCH] * (run.exit_code is not None)
            return Result.UNBUILT, (
                "the tests do not compile or import without this change, which is not the same as"
                " failing, and no other test catches the bug."
            )
        if run.seen is Seen.BROKEN and not (tests_of(run) or cells.probe.how == "match"):
            self._told = run
            return Result.BROKEN, "the command measures nothing without the change."
        for command in dict.fromkeys([cells.changed_tests(cells.new), cells.command]):
            if command:
                cells.sides.runner = Runner(
                    cells.project, cells.probe._replace(command=command), None
                )
                paths = unreached(cells.sides, SideSetup(cells.without), SideSetup(cells.new))
                if not paths:
                    return None
        self._notes.append(f"It never reads {listed(map(cells.shown, paths), 4)}. {_BUILD}")
        return Result.UNREACHED, "the command reads none of the files that were switched."

    def _silenced(self, before: Run) -> tuple[Result, str] | None:
        """What fails without the change may no longer run with it."""
        cells, results = self._cells, self._cells.whole.tests
        still = {WHOLE, *(results.failed if results else ())}
        gone = [name for name in cells.failed(before) if name not in still]
        if not gone:
            return None
        if cells.has_fix:
            self._notes.append(f"Skipped or gone: {listed(map(cells.shown, gone), 3)}.")
            return Result.NOT_SHOWN, "what fails without this change does not run with it."
        why = "it failed before the change, and no longer runs"
        self._concerns += [Concern("probe-changed", cells.shown(name), why) for name in gone[:5]]
        return Result.SUSPECT, "only tests changed, and what failed before no longer runs."

    def _seek(self, lead: Lead) -> Lead:
        cells = self._cells
        changed = cells.changed_tests(cells.without)
        if cells.whole.exit_code and not tests_of(cells.whole):
            return lead
        seconds = self._budget.seconds / 2 if changed else min(self._budget.seconds, _SPARE_SECONDS)
        found, runs = seek(cells, changed or cells.command, seconds)
        if not found.names and runs > 1:
            which = "The changed tests" if changed else "The command"
            self._notes.append(f"{which} ran {runs} times without it, in case the bug is flaky.")
        return found

    def _not_shown(self, lead: Lead) -> tuple[Result, str]:
        if not self._cells.has_fix:
            return Result.NO_FIX, "no source changed, and the change mends no failing test."
        if not self._cells.change.held:
            self._notes.append("No test changed. Add one that shows the bug.")
        elif not self._tests.passes_anyway:
            self._notes.append(_CORRECT)
        return Result.NOT_SHOWN, _NONE

    def _unbuilt(self, lead: Lead) -> list[str]:
        """The tests that pass with the change, and got no turn without it."""
        cells, run = self._cells, lead.run
        if not is_unbuilt(run):
            return []
        before, groups = tests_of(run), run.tests.unbuilt if run.tests else ()
        now, failed = tests_of(cells.whole).values(), set(cells.failed(run))
        missing = [
            test.name
            for test in now
            if test.result == PASSED
            and test.name not in failed
            and (test.name not in before or before[test.name].error)
        ]
        inside = [n for n in missing if n in before or any(is_within(n, g) for g in groups)]
        return inside or (missing if lead.command == cells.command else [])

    def _survey(self, lead: Lead) -> None:
        """Set the tests beside their old versions."""
        cells, before = self._cells, tests_of(lead.run)
        unbuilt = self._unbuilt(lead)
        changed = cells.changed_tests(cells.without)
        scope = [*tests_of(cells.run(cells.without, changed) if changed else None), *unbuilt]
        files = set(cells.test_files(cells.new))
        scope += (test.name for test in tests_of(cells.whole).values() if test.file in files)
        old = costs.OldTests(cells, dict.fromkeys(scope), lead.names)
        self._new, new = [*self._new, *old.new], set(old.new)
        self._rewritten = old.lines()
        self._tests = self._tests._replace(
            passes_anyway=[
                name
                for name in old.new
                if name in before and passes(lead.run, name) and passes(cells.whole, name)
            ],
            unbuilt=[name for name in unbuilt if name in new] or unbuilt,
            overturned=[name for name in old.overturned if name in tests_of(cells.whole)],
            removed=old.removed,
        )
        lost = old.lost | (costs.newly_skipped(cells, old.removed) if lead.names else {})
        self._concerns += as_concerns(self._cure(Loop(cells.project, self._budget)), lost)

    def _repeat(self, lead: Lead) -> tuple[Result, str]:
        cells, loop = self._cells, Loop(self._cells.project, self._budget)
        while True:
            self.experiment = experiment = Experiment(cells, lead)
            experiment.conduct(loop)
            if not (unsteady := experiment.failed[Side.CHANGED]):
                break
            if new := [name for name in unsteady if name in self._new]:
                self._tests = self._tests._replace(broke=new)
                self._told = loop.log.last[Side.CHANGED, Seen.PRESENT]
                return Result.FAILING, "a new test fails now and then with this change."
            self._note_flaky(list(unsteady))
            self._tests = self._tests._replace(
                failed_before=[*self._tests.failed_before, *unsteady]
            )
            lead = lead._replace(names=[name for name in lead.names if name not in unsteady])
            if not lead.names:
                return self._not_shown(lead)
        tally, counts = experiment.tally, f"({in_words(experiment.tally)})"
        if tally.reason is Reason.NO_LONGER_SHOWS:
            self._note_flaky(lead.names)
            return Result.NOT_SHOWN, f"a failure without this change did not come again {counts}."
        if tally.result is method.Result.BROKEN:
            self._told = next(r for (_, seen), r in loop.log.last.items() if seen is Seen.BROKEN)
            return Result.BROKEN, f"the repeated runs measure nothing {counts}."
        if tally.result is not method.Result.REMOVES:
            self._notes.append(f"They repeat {listed(map(cells.shown, lead.names), 3)}.")
            return (
                Result.UNDECIDED,
                f"the time ended before the runs decided {counts}. See --budget.",
            )
        return self._weigh(experiment, loop, counts)

    def _weigh(self, experiment: Experiment, loop: Loop, counts: str) -> tuple[Result, str]:
        cells, tally, failure = self._cells, experiment.tally, experiment.failure
        caught = list(experiment.failed[Side.AS_WAS])
        anyway = [name for name in self._tests.passes_anyway if name not in caught]
        self._tests = self._tests._replace(caught=caught, passes_anyway=anyway)
        if hangs(failure):
            seconds = experiment.runner.seconds
            self._notes.append(f"Without the change it hangs: it was stopped after {seconds:g} s.")
        own = {name: test for name, test in tests_of(failure).items() if name in caught}
        cells.sides.runner = experiment.runner
        cure = self._cure(
            loop, cells.without, failure._replace(tests=of_all(own)), tally.as_was.rate
        )
        self._concerns += concerns_of(cure)
        is_suspect = any(one.kind not in self._allowed for one in self._concerns)
        spare = min(self._budget.seconds_left, _SPARE_SECONDS)
        if not is_suspect and cells.has_fix and tally.every_run_agrees and spare > 0:
            changed = cells.changed_tests(cells.new)
            is_short = changed not in (None, cells.command) and failure.seconds < spare
            command = changed if changed and is_short else experiment.runner.command
            self._untested = untested(cells, Loop(cells.project, Budget(spare)), command)
        is_one = len(caught) == 1
        what = "the command" if caught == [WHOLE] else counted(len(caught), "test")
        said = f"{what} fail{'s' * is_one} without this change, and pass{'es' * is_one} with it"
        but = ", but see the concerns" * is_suspect
        return (
            Result.SUSPECT if is_suspect else Result.PROVED,
            f"{said} {counts}{but}.{self._age()}",
        )

    def _age(self) -> str:
        caught = self._tests.caught
        if not self._cells.has_fix and self._cells.change.held:
            is_allowed = "probe-changed" in self._allowed
            return f" Only tests changed{', so the test was at fault' * is_allowed}."
        if caught == [WHOLE] or not tests_of(self._cells.whole) or {*caught} & {*self._new}:
            return ""
        is_rewritten = set(caught) <= set(self._tests.overturned)
        return f" No new test catches it, only {'rewritten' if is_rewritten else 'existing'} ones."

    def _cure(
        self, loop: Loop, without: str | None = None, failure: Run | None = None, rate: float = 1.0
    ) -> Cure:
        cells = self._cells
        sides = SideSetup(without or cells.without), SideSetup(cells.new)
        whole = cells.change if cells.has_fix else None
        failure = failure or cells.whole
        return Cure(cells.sides, loop, *sides, failure, rate=rate, tests=self._globs, whole=whole)

    def _note_flaky(self, names: Sequence[str]) -> None:
        if names:
            flaky = listed(map(self._cells.shown, names), 3)
            self._notes.append(f"Flaky, and so not counted: {flaky}.")
