"""The runs of a recheck: here, and with the fix taken out. Nothing is recorded.

`holds` takes what `try` takes for `removes`, with the rate on record setting the number of clean
runs. One run that shows the symptom here is enough for `regressed`. `not-shown` takes as many
clean runs without the fix, since this machine may show the symptom less often than the first did.
`absent` shows nothing of the fix, so it is kept for a case that an earlier review has seen.
"""

import os
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple

from ruleout.case.measures import MEASURE, medians
from ruleout.case.proofs.experiments import bound_of
from ruleout.casework.experiments import changes
from ruleout.errors import BadInput, Unavailable
from ruleout.features.recheck.committed import is_older
from ruleout.features.recheck.plans import NO_FIX, RECORD_THE_FIX, Plan
from ruleout.methods.experiment import ALL_BROKEN, NO_RUNS, Counts, Reason, Seen, Side, Tally
from ruleout.methods.experiment import Result as Decision
from ruleout.methods.rates import clean_runs_needed, rate_to_exclude, runs_expected
from ruleout.methods.ratios import FEWEST_RUNS, GAIN, Measured, Ratio, between, ratio_of
from ruleout.project import Project, root
from ruleout.runners.comparing import other_error
from ruleout.running.budget import Budget
from ruleout.running.definitions import FAILS
from ruleout.running.focus import Focus
from ruleout.running.loop import Loop
from ruleout.running.runner import Run, Runner
from ruleout.running.sides import SideRunner, SideSetup, borrowed_tree, on_sides
from ruleout.text import counted, listed
from ruleout.worktree import filtered, repository
from ruleout.worktree.errors import DoesNotApply
from ruleout.worktree.ownership import combined
from ruleout.worktree.patches import Patch
from ruleout.worktree.paths import parents
from ruleout.worktree.reverse_patch import reversed_in
from ruleout.worktree.tree import Tree

_HERE, _WITHOUT = Side.CHANGED, Side.AS_WAS


class Result(StrEnum):
    HOLDS = "holds"
    ABSENT = "absent"
    SKIPPED = "skipped"
    UNDECIDED = "undecided"
    QUALIFIED = "qualified"
    REGRESSED = "regressed"
    NOT_SHOWN = "not-shown"
    BROKEN = "broken"
    DAMAGED = "damaged"

    @property
    def passes(self) -> bool:
        return self in (Result.HOLDS, Result.ABSENT, Result.SKIPPED)


class Sides(NamedTuple):
    here: Counts = NO_RUNS
    without_fix: Counts = NO_RUNS


class Quoting(str):
    """A note that may quote a run's output. A summary has its words up to the colon."""


class Outcome(NamedTuple):
    result: Result
    reason: str  # in ruleout's own words. Whatever quotes the case is a note
    notes: tuple[str, ...] = ()
    runs: Sides = Sides()
    needed: int | None = None  # clean runs, by the rate on record
    output: str = ""  # the end of the run that failed it
    ratio: Ratio | None = None


def repeat(project: Project, case: str, plan: Plan, budget: float, base: str | None) -> Outcome:
    """`base` is the commit at which the work under review began, if that is known."""
    try:
        outcome = _repeat(project, plan, budget)
        if outcome.result is not Result.ABSENT:
            return outcome
        is_withheld = bool(plan.files and plan.why_none)
        older = not is_withheld and is_older(root(project), case, plan, base)
        if older:
            return outcome
    except repository.GitFailed as error:
        return git_failed(error)
    step = _DEEPEN if older is None else _PROVE_AGAIN if plan.files else _PROVE_EDITS
    notes = (*outcome.notes, step)
    return outcome._replace(result=Result.UNDECIDED, reason=_UNTESTED, notes=notes)


def git_failed(error: repository.GitFailed) -> Outcome:
    return Outcome(Result.BROKEN, "git cannot read this checkout.", (error.message,))


def _repeat(project: Project, plan: Plan, budget: float) -> Outcome:
    with borrowed_tree(project) as tree:
        now, without, why_none, is_out = None, None, plan.why_none, False
        if not why_none:
            try:
                now = tree.snapshot()
                _require_in_sight(tree, now, plan.files)
                patches = [*plan.patches, *(_from_git(project, tree, *one) for one in plan.in_git)]
                try:
                    without = reversed_in(tree, now, patches)
                except DoesNotApply as error:
                    why_none = f"The fix does not come out cleanly: {error.message}"
                    is_out = plan.is_last_fix and _applies(tree, now, patches)
            except repository.GitFailed:
                raise
            except (BadInput, Unavailable) as error:
                if plan.is_claimed:
                    return Outcome(Result.BROKEN, _OUT_OF_REACH, (error.message,))
        if not (without or plan.is_claimed):
            return Outcome(Result.SKIPPED, NO_FIX, (why_none,) if plan.why_none else ())
        runner = Runner(project, plan.probe, plan.first)
        if not os.path.isdir(runner.folder):
            return Outcome(Result.BROKEN, "the probe's folder is gone.", (plan.probe.folder,))
        setups = {_HERE: SideSetup(now), _WITHOUT: SideSetup(without)}
        if plan.probe.measure and now and is_out:
            setups = {_HERE: SideSetup(combined(tree, now, patches)), _WITHOUT: SideSetup(now)}
        elif plan.probe.measure and not without:
            return Outcome(Result.UNDECIDED, _ONE_SIDE, (why_none, _PROVE_AGAIN))
        with on_sides(runner, tree, setups.values()) as sides:
            loop = Loop(project, Budget.from_flags(budget))
            if plan.probe.measure:
                outcome = _by_ratio(loop, plan, sides, setups, is_out)
            else:
                outcome = _Runs(loop, plan, sides, setups).decide(_IS_OUT if is_out else why_none)
            if outcome.result is Result.REGRESSED and plan.probe.is_timed and without:
                outcome = _unless_slower(
                    outcome, Loop(project, Budget.from_flags(budget)), plan, sides, setups
                )
    if plan.checkout not in ("", root(project)) and outcome.result is not Result.HOLDS:
        outcome = outcome._replace(notes=(*outcome.notes, _ELSEWHERE.format(plan.checkout)))
        if outcome.result in (Result.ABSENT, Result.NOT_SHOWN):
            return outcome._replace(result=Result.BROKEN, reason=_BROKEN)
    if is_out and outcome.result is Result.ABSENT:
        return outcome._replace(result=Result.NOT_SHOWN, reason=_NOT_SHOWN)
    if plan.is_claimed or not outcome.result.passes:
        return outcome
    unguarded = f"No fix is on record, so losing this one would give `skipped`. {RECORD_THE_FIX}"
    return outcome._replace(notes=(*outcome.notes, unguarded))


def _from_git(project: Project, tree: Tree, digest: str, versions: filtered.Versions) -> Patch:
    """Its author may not have committed the fix yet, and has it beside the store."""
    if change := changes.kept(project, digest):
        whole = changes.patch_of(change)
        return whole.only(hunk for hunk in whole.hunks if hunk.path in versions)
    return filtered.patch_between(tree, versions)


def _require_in_sight(tree: Tree, now: str, files: list[str]) -> None:
    """A file that this checkout hides must not pass for one that was deleted."""
    if not (unseen := [path for path in files if not tree.store.version(now, path)]):
        return
    skipped = repository.left_out_by_sparse_checkout(tree.root)
    folders = (p for p in repository.working_paths(tree.root) if os.path.isdir(f"{tree.root}/{p}"))
    empty = {path for path in folders if not os.listdir(f"{tree.root}/{path}")}
    for path in unseen:
        if path in skipped:
            raise BadInput(f"the sparse checkout leaves out {path}. See `git sparse-checkout add`.")
        if modules := empty.intersection(parents(path)):
            raise BadInput(f"{listed(modules)} is empty. Run `git submodule update --init`.")
        if os.path.isfile(f"{tree.root}/{path}"):
            raise BadInput(f"git is told to ignore {path}, so it is not switched.")


def _applies(tree: Tree, now: str, patches: list[Patch]) -> bool:
    """If the whole fix could be made again, then these files are already without it."""
    with suppress(DoesNotApply):
        return combined(tree, now, patches) != now
    return False


def _by_ratio(
    loop: Loop, plan: Plan, sides: SideRunner, setups: dict[Side, SideSetup], is_out: bool = False
) -> Outcome:
    """It holds while the square root of the ratio on record does: half, where gains multiply.

    With `is_out`, the files are without the fix, and the other side has it put back.
    """
    was, now = plan.medians if plan.medians[1:] else (1.0, 1.0)
    needed = max(ratio_of(was, now), GAIN) ** 0.5
    tally, words = Measured(plan.probe.measure or "seconds", needed), _RATIO_SIDES
    loop.expect(FEWEST_RUNS, plan.seconds)
    focus = Focus(sides, setups[_WITHOUT], setups[_HERE])
    loop.compare(tally, focus.run, lambda: medians(tally, words))
    notes: tuple[str, ...] = (f"It measured {medians(tally, words)}. {bound_of(tally, words)}",)
    runs, ratio = Sides(tally.changed, tally.as_was), tally.ratio
    if tally.reason:
        told = next(run for (_, seen), run in loop.log.last.items() if seen is Seen.BROKEN)
        why = Quoting(f"It is broken: {told.why}")
        return Outcome(Result.BROKEN, _NO_RATIO, (why,), output=told.excerpt())
    if tally.result is Decision.UNDECIDED:
        result, reason = Result.UNDECIDED, _RAN_OUT
    elif is_out:
        result = Result.REGRESSED if tally.result is Decision.REMOVES else Result.NOT_SHOWN
        reason, notes = "these files are without the fix.", (*notes, _IS_OUT)
    elif tally.result is Decision.REMOVES:
        result, reason = Result.HOLDS, "most of the gain is still there."
    else:
        result = Result.REGRESSED if tally.medians[-1] > between(was, now) else Result.NOT_SHOWN
        reason = f"most of the gain is gone: the ratio on record is {ratio_of(was, now):.3g}."
    doubts = [Quoting(f"Doubtful: {loop.log.doubt}")] * bool(loop.log.doubt)
    return Outcome(result, reason, (*notes, *doubts), runs, ratio=ratio)


def _unless_slower(
    regressed: Outcome, loop: Loop, plan: Plan, sides: SideRunner, setups: dict[Side, SideSetup]
) -> Outcome:
    """A slower machine crosses a threshold too, but there the fix still gains as it did."""
    probe = plan.probe._replace(how=MEASURE, test="seconds")
    sides.runner = Runner(sides.runner.project, probe, plan.first)
    measured = _by_ratio(loop, plan._replace(probe=probe), sides, setups)
    if measured.result in (Result.HOLDS, Result.UNDECIDED):
        slower = "It is past the threshold here, as it would be on a slower machine."
        return measured._replace(notes=(*measured.notes, slower))
    return regressed._replace(notes=(*regressed.notes, *measured.notes))


class _Runs:
    def __init__(self, loop: Loop, plan: Plan, sides: SideRunner, setups: dict[Side, SideSetup]):
        self._loop, self._plan = loop, plan
        self._focus = Focus(sides, setups[_WITHOUT], setups[_HERE], int(not plan.looks.absent))
        self._below = rate_to_exclude(plan.looks.rate, plan.below)
        self.needed = clean_runs_needed(plan.looks.rate, plan.below)
        self._tally = Tally(self._below, plan.looks)
        self._counts, self._last = loop.log.counts, loop.log.last

    def decide(self, why_none: str) -> Outcome:
        """`why_none` says why the fix cannot be taken out, if that is so."""
        tally, counts = self._tally, self._counts
        self._loop.expect(
            runs_expected(self._plan.looks.rate, self._plan.below), self._plan.seconds
        )
        # No file is switched until the probe is known to work here. No coin chose these runs, so
        # they stay out of the tally.
        self._until_clean(1)
        if not why_none:
            self._loop.compare(tally, self._run, self._progress, until=self._is_compared)
            if tally.result is Decision.REMOVES:
                return self._ended(Result.HOLDS, _HOLDS)
            if self._loop.budget.is_out_of_time and self._plan.below is None and tally.settle():
                return self._ended(Result.HOLDS, _HOLDS, f"The budget ended. {bound_of(tally)}")
            if self._is_clean_without():
                return self._ended(Result.NOT_SHOWN, _NOT_SHOWN)
            if self._is_broken_without():
                why = self._last[_WITHOUT, Seen.BROKEN].why
                why_none = Quoting(f"Without the fix, the probe measures nothing: {why}")
        self._until_clean(self.needed)
        if shown := self._last.get((_HERE, Seen.PRESENT)):
            return self._ended(Result.REGRESSED, "the symptom shows here.", told=shown)
        if self._is_broken() or not counts[_HERE].sound:
            run = self._last[_HERE, Seen.BROKEN]
            return self._ended(
                Result.BROKEN, _BROKEN, Quoting(f"It is broken: {run.why}"), told=run
            )
        if tally.reason is Reason.NO_LONGER_SHOWS and not counts[_WITHOUT].present:
            return self._ended(Result.NOT_SHOWN, _NOT_SHOWN)
        if not why_none or counts[_HERE].absent < self.needed:
            return self._ended(Result.UNDECIDED, _RAN_OUT, why_none)
        return self._ended(Result.ABSENT, _ABSENT, why_none)

    def _until_clean(self, runs: int) -> None:
        def choose() -> Side | None:
            return None if self._counts[_HERE].absent >= runs or self._fails_here() else _HERE

        for side, run in self._loop.each(choose, self._run, lambda _: self._progress()):
            self._loop.log.add(side, run)

    def _is_compared(self) -> bool:
        is_idle = self._is_clean_without() or self._is_broken_without()
        return is_idle or self._fails_here() or self._tally.result is Decision.REMOVES

    def _is_clean_without(self) -> bool:
        return self._counts[_WITHOUT].absent >= self.needed and not self._counts[_WITHOUT].present

    def _is_broken_without(self) -> bool:
        return self._counts[_WITHOUT].broken >= ALL_BROKEN and not self._counts[_WITHOUT].sound

    def _fails_here(self) -> bool:
        return bool(self._counts[_HERE].present) or self._is_broken()

    def _is_broken(self) -> bool:
        """Broken runs may be the symptom in another form, so they must be rarer than the bound."""
        here = self._counts[_HERE]
        return here.broken >= ALL_BROKEN and here.broken > self._below * here.runs

    def _run(self, side: Side) -> Run:
        run = self._focus.run(side)
        if (side, run.seen, self._plan.probe.how) == (_WITHOUT, Seen.PRESENT, FAILS):
            # Later code may lean on the fix, and then the same test fails for want of it.
            got = run.kept()
            if why := other_error(f"{got.stdout}\n{got.stderr}", self._plan.first):
                run = run._replace(seen=Seen.BROKEN, why=why)
        return run

    def _progress(self) -> str:
        return in_words(self._counted())

    def _counted(self) -> Sides:
        return Sides(self._counts[_HERE], self._counts[_WITHOUT])

    def _ended(self, result: Result, reason: str, *notes: str, told: Run | None = None) -> Outcome:
        doubt = self._loop.log.doubt
        said = tuple(filter(None, (*notes, doubt and Quoting(f"Doubtful: {doubt}"))))
        output = told.excerpt() if told else ""
        return Outcome(result, reason, said, self._counted(), self.needed, output)


_HOLDS = "the symptom is absent here, and returns when the fix is taken out."
_RATIO_SIDES = ("without the fix", "with the fix")
_ONE_SIDE = "the fix cannot be taken out, and one side alone gives no ratio."
_NO_RATIO = "the probe is broken on a side, so there is no ratio."
_ABSENT = "the symptom is absent here, and no more is known."
_RAN_OUT = "the budget ended before the runs decided. Raise --budget."
_UNTESTED = "the symptom is absent here, but nothing shows that the fix is why."
_PROVE_AGAIN = "Prove the fix as it stands in the files: ruleout try NAME --edits"
_PROVE_EDITS = "If files cure it, prove those: ruleout try NAME --edits"
_DEEPEN = (
    "This clone is too shallow to tell whether the case is new. Run `git fetch --deepen=1`, or"
    " name the base with --changed REV."
)
_OUT_OF_REACH = "the fix cannot be taken out in this checkout."
_BROKEN = "the probe measures nothing here."
_IS_OUT = (
    "The fix is not in these files. If another has replaced it, record that:"
    " ruleout change TEXT --kind fix --done"
)
_ELSEWHERE = (
    "The probe names {}, so it may not look at these files. Give it with relative paths:"
    " ruleout observe --probe --since REV -- COMMAND"
)
_NOT_SHOWN = (
    "the symptom does not come back without the fix. Something else holds it off, or the probe no"
    " longer sees it."
)


def in_words(runs: Sides) -> str:
    """Such as `0 of 15 runs here, 5 of 5 without the fix`."""
    here, without = runs
    said = f"{here.present:,} of {counted(here.sound, 'run')} here"
    if without.runs:
        said += f", {without.present:,} of {without.sound:,} without the fix"
    broken = here.broken + without.broken
    return f"{said}, and {broken:,} broken" if broken else said
