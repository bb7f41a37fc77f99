"""Running the probe on one side after another, and leaving all as it was."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from ruleout.case.probe import looks
from ruleout.case.vocabulary import Phase
from ruleout.casework.campaigns.baseline import Arm
from ruleout.casework.cases import load, stored_cases
from ruleout.errors import BadInput, RuleoutError, Unavailable
from ruleout.methods.experiment import Seen
from ruleout.probes.capture import Captured
from ruleout.probes.switching import EditedMeanwhile, Switch, Tree
from ruleout.probes.switching.dates import minds_dates
from ruleout.project import Project, mask
from ruleout.running.definitions import commands_of
from ruleout.running.runner import Run, Runner
from ruleout.text import clip

NOTHING = Captured(0, False, 0.0, "", "", 0, False, lambda: iter(()))


class Rig:
    """It switches only when the side differs from the last, and then runs the probe's set-up."""

    def __init__(self, project: Project, prober: Runner, switch: Switch):
        self._project, self._prober, self._switch = project, prober, switch
        self._arm: Arm | None = None  # None while the last attempt to get onto a side has failed
        self._done: list[str] = []  # the `undo` of each `do` that has started, the latest last
        self._handles: dict[str, int] = {}
        self._watched: set[str] = set()
        self.rewritten: set[str] = set()  # the files that a `do` itself changed
        self.recovered = switch.recovered

    def expect(self, arms: Iterable[Arm]) -> None:
        """Tell the journal what it must run, in this order, should ruleout be killed."""
        folder, arms = self._prober.folder, list(arms)
        self._switch.hold(arm.snapshot for arm in arms if arm.snapshot)
        for _, undo in reversed([pair for arm in arms for pair in arm.commands]):
            self._handles[undo] = self._switch.on_restore(undo, folder, on=False, early=True)
        if self._prober.setup:
            self._switch.on_restore(self._prober.setup, folder)

    def run(self, arm: Arm) -> Run:
        """A side that cannot be set up gives a broken run."""
        if arm != self._arm:
            self._arm = None
            if problem := self._enter(arm):
                return Run(Seen.BROKEN, None, problem, "", 0.0, lambda: "", lambda: NOTHING)
            self._arm = arm
        got = self._prober.run(arm.environment, arm.args)
        self._switch.check()  # a run during which a file was edited is of neither side
        return got

    def _enter(self, arm: Arm) -> str:
        self.undo()
        if arm.snapshot:
            self._switch.to(arm.snapshot)
        for do, undo in arm.commands:
            self._switch.toggle(self._handles[undo], True)
            self._done.append(undo)
            tree = self._switch.tree
            before = arm.snapshot and do not in self._watched and tree.snapshot()
            if problem := self._prepare(do):
                self.undo(half_done=True)
                return f"--do {problem}"
            if before:
                self._watched.add(do)
                self.rewritten.update(tree.changed(before, tree.snapshot()))
                try:
                    self._switch.check()
                except EditedMeanwhile:
                    raise BadInput(
                        "--do writes to a file that is switched, since you have edited it too."
                        " Make that change with --edits or --patch."
                    ) from None
        return self._prober.run_setup(arm.environment)

    def _prepare(self, command: str) -> str:
        with self._switch.git_unlocked():
            return self._prober.prepare(command)

    def undo(self, *, half_done: bool = False) -> None:
        """The `undo` of a `do` that failed may well fail too, having nothing to take back."""
        while self._done:
            undo = self._done.pop()
            problem = self._prepare(undo)
            self._switch.toggle(self._handles[undo], False)
            if problem and not half_done:
                shown = clip(mask(self._project, undo), 200)
                raise Unavailable(
                    f"the change may still be on, since --undo {problem}\nTake it back by hand,"
                    f" and mend the command: {shown}"
                )
            half_done = False


@contextmanager
def rigged(
    project: Project, prober: Runner, tree: Tree, arms: Iterable[Arm], products: Iterable[str]
) -> Iterator[Rig]:
    waits = minds_dates(prober.folder, commands_of(prober.definition))
    with Switch(tree, products, waits=waits) as switch:
        rig = Rig(project, prober, switch)
        rig.expect(arms)
        yield rig
        switch.check()
    if "origin" in vars(switch):
        with suppress(RuleoutError):  # as on a full disk; it can wait
            tree.store.prune(lambda: _of_open_cases(project))


def _of_open_cases(project: Project) -> Iterator[str]:
    """The snapshots on which the symptoms of the open cases were looked for."""
    for name in stored_cases(project):
        if (state := load(project, name).state).phase is Phase.OPEN:
            yield from (look.flags["tree"] for look in looks(state) if "tree" in look.flags)
