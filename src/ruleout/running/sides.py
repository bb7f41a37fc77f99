"""Running the probe on one side after another, and leaving all as it was."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from glob import glob
from typing import NamedTuple

from ruleout.errors import BadInput, Unavailable
from ruleout.methods.experiment import Seen
from ruleout.project import Project, mask, state_folder, trees_folder
from ruleout.running.definitions import commands_of
from ruleout.running.loop import interruptible
from ruleout.running.runner import Run, Runner, tree_of
from ruleout.shell.capture import Captured
from ruleout.text import clip
from ruleout.worktree.dates import minds_dates
from ruleout.worktree.errors import EditedMeanwhile
from ruleout.worktree.switch import Switch
from ruleout.worktree.tree import Tree

NOTHING = Captured(0, False, 0.0, "", "", 0, False, lambda: iter(()))


class SideSetup(NamedTuple):
    """One side. With no snapshot, the files stay as they are."""

    snapshot: str | None = None
    environment: Mapping[str, str | None] = {}
    args: str = ""
    commands: Sequence[tuple[str, str]] = ()  # each `do`, with its `undo`


class SideRunner:
    """It switches only when the side differs from the last, and then runs the probe's set-up."""

    def __init__(self, runner: Runner, switch: Switch):
        self.runner, self.tree, self._switch = runner, switch.tree, switch
        self._setup: SideSetup | None = (
            None  # None while the last attempt to get onto a side has failed
        )
        self._done: list[str] = []  # the `undo` of each `do` that has started, the latest last
        self._handles: dict[str, int] = {}
        self._watched: set[str] = set()
        self.rewritten: set[str] = set()  # the files that a `do` itself changed
        self.recovered = switch.recovered

    def expect(self, setups: Iterable[SideSetup]) -> None:
        """Tell the journal what it must run, in this order, should ruleout be killed."""
        folder, setups = self.runner.folder, list(setups)
        self._switch.hold(setup.snapshot for setup in setups if setup.snapshot)
        for _, undo in reversed([pair for setup in setups for pair in setup.commands]):
            self._handles[undo] = self._switch.on_restore(undo, folder, on=False, early=True)
        if self.runner.setup:
            self._switch.on_restore(self.runner.setup, folder)

    @property
    def has_switched(self) -> bool:
        return "origin" in vars(self._switch)

    def run(self, setup: SideSetup, runner: Runner | None = None) -> Run:
        """A side that cannot be set up gives a broken run. `runner` runs another command there."""
        runner, is_cold = runner or self.runner, setup != self._setup
        if problem := self.enter(setup):
            return Run(Seen.BROKEN, None, problem, "", 0.0, lambda: "", lambda: NOTHING)
        got = runner.run(setup.environment, setup.args)
        if is_cold and runner.definition.warms_up and got.seen is not Seen.BROKEN:
            got = runner.run(setup.environment, setup.args)
        self._switch.check()  # a run during which a file was edited is of neither side
        return got

    def enter(self, setup: SideSetup) -> str:
        """Get onto a side. Says why that failed, if it did."""
        if setup != self._setup:
            self._setup = None
            if problem := self._enter(setup):
                return problem
            self._setup = setup
        return ""

    def _enter(self, setup: SideSetup) -> str:
        self.undo()
        if setup.snapshot:
            self._switch.to(setup.snapshot)
        for do, undo in setup.commands:
            self._switch.toggle(self._handles[undo], True)
            self._done.append(undo)
            tree = self.tree
            before = setup.snapshot and do not in self._watched and tree.snapshot()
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
        return self.runner.run_setup(setup.environment)

    def _prepare(self, command: str) -> str:
        with self._switch.git_unlocked():
            return self.runner.prepare(command)

    def undo(self, *, half_done: bool = False) -> None:
        """The `undo` of a `do` that failed may well fail too, having nothing to take back."""
        while self._done:
            undo = self._done.pop()
            problem = self._prepare(undo)
            self._switch.toggle(self._handles[undo], False)
            if problem and not half_done:
                shown = clip(mask(self.runner.project, undo), 200)
                raise Unavailable(
                    f"the change may still be on, since --undo {problem}\nTake it back by hand,"
                    f" and mend the command: {shown}"
                )
            half_done = False


@contextmanager
def on_sides(
    runner: Runner, tree: Tree, setups: Iterable[SideSetup], products: Iterable[str] = ()
) -> Iterator[SideRunner]:
    """However this ends, the user's files and set-up come back. The runs may write `products`."""
    waits = minds_dates(runner.folder, commands_of(runner.definition))
    with interruptible(), Switch(tree, products, waits=waits) as switch:
        sides = SideRunner(runner, switch)
        sides.expect(setups)
        yield sides
        sides.undo()
        switch.check()


@contextmanager
def borrowed_tree(project: Project) -> Iterator[Tree]:
    """Snapshots for a caller with no store. If their folder is new, it goes afterwards.

    It is the usual folder, since that is where the next command looks for a killed run's journal.
    """
    state, own = state_folder(project), trees_folder(project)
    is_new = not os.path.exists(state)
    try:
        yield tree_of(project)
    finally:
        # A folder in there holds a journal, and what is kept is a user's file that was set aside.
        if is_new and not (glob("*/", root_dir=own) or glob("kept-*", root_dir=own)):
            shutil.rmtree(own, ignore_errors=True)
            with suppress(OSError):
                os.rmdir(os.path.dirname(own))
            with suppress(OSError):
                if os.listdir(state) == [".gitignore"]:
                    shutil.rmtree(state)
