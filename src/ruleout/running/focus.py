"""Repeating only the tests that differ, since the rest of a suite has nothing more to say."""

from ruleout.methods.experiment import Seen, Side
from ruleout.runners import selecting
from ruleout.runners.comparing import showing
from ruleout.runners.results import family, of_all
from ruleout.running.definitions import FAILS
from ruleout.running.runner import Run, Runner
from ruleout.running.sides import SideRunner, SideSetup


class Focus:
    """Runs the whole command until it has failed as it was and passed with the change.

    From then on it runs just the tests that failed, if they fail by themselves within `patience`
    runs. Which command runs depends on earlier runs alone, so the coin stays fair. With a patience
    of 1 the failure is taken to be steady, and any surprise brings the whole command back.
    """

    def __init__(self, sides: SideRunner, as_was: SideSetup, changed: SideSetup, patience: int = 1):
        self._sides, self._setups = sides, {Side.AS_WAS: as_was, Side.CHANGED: changed}
        self._patience = patience
        self._is_chosen = not patience or sides.runner.definition.how != FAILS or bool(changed.args)
        self.runner: Runner | None = None  # of the tests that differ
        self.failure: Run | None = None  # of the whole command
        self.clean: Run | None = None

    def run(self, side: Side) -> Run:
        if self.failure and self.clean and not self._is_chosen:
            self._is_chosen, self.runner = True, self._narrowed(self.failure)
        run = self._sides.run(self._setups[side], self.runner)
        if self._sides.runner.definition.measure and (side, run.seen) == (
            Side.CHANGED,
            Seen.PRESENT,
        ):
            run = run._replace(seen=Seen.ABSENT)  # only the ratio can tell, so it is just sound
        if run.seen is not (Seen.PRESENT if side is Side.AS_WAS else Seen.ABSENT):
            if self._patience == 1 or (self.runner and run.seen is Seen.BROKEN):
                self._is_chosen, self.runner = True, None
        elif side is Side.AS_WAS:
            self.failure = self.failure or run
        else:
            self.clean = self.clean or run
        return run

    def _narrowed(self, failure: Run) -> Runner | None:
        whole, results = self._sides.runner, failure.tests
        if not (results and self.clean and self.clean.tests) or results.unbuilt:
            return None
        # In a race, another parameter of the same test may fail next time.
        families = set(map(family, results.failed))
        tests = [test for test in results.tests.values() if family(test.name) in families]
        command = selecting.only(whole.command, whole.folder, tests)
        if command is None or (self.clean.tests.ran or 0) <= len(tests):
            return None
        known = of_all({test.name: test for test in tests})._replace(ran=None)
        first = showing(failure.exit_code, "", "", known)
        runner = Runner(whole.project, whole.definition._replace(command=command), first)
        runs = (self._sides.run(self._setups[Side.AS_WAS], runner) for _ in range(self._patience))
        seen = next((run.seen for run in runs if run.seen is not Seen.ABSENT), None)
        return runner if seen is Seen.PRESENT else None
