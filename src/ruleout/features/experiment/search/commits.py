"""A search among the commits between a good one and a bad one."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from ruleout.calls import Call
from ruleout.case.payloads.proofs import SwitchDetails
from ruleout.case.proofs.origins import SHORT
from ruleout.case.proofs.searches import Items, Search, items_in
from ruleout.casework.experiments.baseline import Baseline
from ruleout.casework.experiments.changes import Taken
from ruleout.casework.observing.probing import Prober
from ruleout.errors import BadInput
from ruleout.features.experiment.search.space import Bisecting, Lead
from ruleout.gate.rule import Step
from ruleout.project import shown
from ruleout.running.sides import SideSetup
from ruleout.shell.commands import paths_named
from ruleout.text import listed
from ruleout.worktree import repository
from ruleout.worktree.errors import DoesNotApply
from ruleout.worktree.ownership import pieces, with_pieces
from ruleout.worktree.patches import Patch
from ruleout.worktree.paths import is_test, parents, within
from ruleout.worktree.reverse_patch import reversed_in

_MOST_FILES_SHOWN = 200
_LACKING = (
    "Older commits have the submodule {0}, which this clone lacks, so they ran without it. To get"
    " it, check one of them out and run `git submodule update --init`."
)


class Checkouts:
    """The files of any commit, laid over those on which the symptom showed."""

    def __init__(self, baseline: Baseline, keep: Sequence[str]):
        self._tree, self._keep, self._notes = baseline.tree, keep, baseline.notes
        then, self._now = baseline.snapshots()
        # The user may have moved an untracked file out of the way, or written a test to keep.
        differing = self._tree.changed(then, self._now)
        gone = [path for path in differing if self._tree.store.version(self._now, path) is None]
        self.onto = self._tree.mixed(then, self._now, [*gone, *keep])
        self._made: dict[str, str] = {}
        self._ours: set[str] = set()

    def at(self, commit: str) -> str:
        if commit not in self._made:
            self._made[commit] = made = self._tree.at_commit(
                commit, self.onto, self._keep, placed=self._ours
            )
            self._ours.update(self._tree.changed(self._now, made))
            notes = map(_LACKING.format, repository.lacking_submodules(self._tree.root, commit))
            self._notes += [note for note in notes if note not in self._notes]
        return self._made[commit]


def setups_of(baseline: Baseline, change: SwitchDetails) -> tuple[SideSetup, SideSetup]:
    checkouts = Checkouts(baseline, change.get("keep", ()))
    after, before = checkouts.at(change["culprit"]), checkouts.at(change["before"])
    if change.get("same_tests"):
        tests = filter(baseline.is_test, baseline.tree.changed(before, after))
        before = baseline.tree.mixed(before, after, tests)
    if "hunks" in change:
        every = pieces(baseline.tree, before, after)
        after = with_pieces(
            baseline.tree, before, after, (every[n] for n in items_in(change["hunks"]))
        )
    return SideSetup(after), SideSetup(before)


def today_without(baseline: Baseline, change: SwitchDetails) -> tuple[SideSetup, SideSetup]:
    """Today's files, and the same less those lines of the culprit that they still hold."""
    return SideSetup(baseline.snapshots()[0]), SideSetup(_taken_out(baseline, change)[0])


def _taken_out(baseline: Baseline, change: SwitchDetails) -> tuple[str, str]:
    """Those files without the culprit, and how much of it they held."""
    tree, today = baseline.tree, baseline.snapshots()[0]
    after, before = (side.snapshot or "" for side in setups_of(baseline, change))
    patch, without, held = tree.diff(before, after), today, "left"
    try:
        without = reversed_in(tree, today, [patch])
    except DoesNotApply:
        held = "partly"
        for hunk in patch.hunks:
            with suppress(DoesNotApply):
                without = reversed_in(tree, without, [Patch((hunk,))])
    return without, "gone" if without == today else held


def taken(baseline: Baseline, change: SwitchDetails) -> Taken:
    tree = baseline.tree
    after, before = (side.snapshot or "" for side in setups_of(baseline, change))
    is_small = len(tree.changed(before, after)) <= _MOST_FILES_SHOWN
    today = "same" if after == baseline.then else _taken_out(baseline, change)[1]
    diff = tree.diff(before, after) if is_small else None
    return Taken(change, ["commit"], diff=diff, today=today)


class Commits(Bisecting):
    kind = "commits"
    doubt = (
        "If it only brought the test that shows the symptom, search again with --keep. Else the"
        " search was misled by chance, and the same call starts afresh."
    )

    def __init__(
        self, prober: Prober, baseline: Baseline, good: str, bad: str, keep: Sequence[str]
    ):
        tree = baseline.tree
        self._checkouts, self._keep = Checkouts(baseline, keep), list(keep)
        found = repository.history(tree.root, good, bad)
        super().__init__(prober, baseline, found.good, found.parents)
        self._subjects = found.subjects
        if found.forked:
            baseline.notes.append(f"{good} is on another branch, so the search began at the fork.")
        # Both ends are made first, so that a file in the way is refused before anything runs.
        ends = [self._checkouts.at(self.points[end]) for end in (0, -1)]
        if lacking := [path for path in keep if not os.path.lexists(f"{tree.root}/{path}")]:
            raise BadInput(f"there is no {listed(lacking)} to keep. Check the path.")
        self.identity = [self.points[0], self.points[-1], self.size, sorted(keep), *ends]

    def setup(self, trial: Items) -> SideSetup:
        return SideSetup(self._checkouts.at(self.points[trial[0]]))

    def label(self, item: int) -> str:
        return f"{self.points[item][:SHORT]} {self._subjects[self.points[item]]}".strip()

    def name(self, found: Items) -> str:
        return f"{'up_to' if found[1:] else 'commit'}_{self.points[found[-1]][:SHORT]}"

    def leads(self, search: Search) -> Iterator[Lead]:
        """Tests are the culprit's on both sides, or a new test would pass for the cause."""
        if not (pair := self.pair(search)):
            return
        change: SwitchDetails = {"culprit": pair[0], "before": pair[1]}
        if self._keep:
            change["keep"] = self._keep
        paths = self.baseline.tree.changed(*map(self._checkouts.at, pair))
        code = [path for path in paths if not self.baseline.is_test(path)]
        is_merge = not search.found[1:] and self.parents[pair[0]][1:]
        note = "It is a merge, whose sides are each clean alone." if is_merge else ""
        if code:
            yield Lead(taken(self.baseline, {**change, "same_tests": True}), code, note)
        if code != paths:
            note = "Its tests do not run on the code before it, so they were switched too."
            only = "It changed only tests. If it just revealed the fault, search again with --keep."
            yield Lead(taken(self.baseline, change), paths, note if code else only)

    def remedy(self, ending: str, again: Call) -> Step:
        if ending in ("culprit", "range"):
            why = (
                "it has no parent that runs and differs, so nothing was proved; this starts afresh"
            )
            return Step(again, why)
        if ending == "good-shows":
            return Step(again.plus(good="REV"), "name an older commit")
        lacking = self._lacking(self.points[0 if ending == "good-broken" else -1])
        if lacking:
            typed = [
                shown(self.baseline.project, f"{self.baseline.tree.root}/{p}") for p in lacking
            ]
            kept = again.flags.get("keep")
            typed[:0] = kept if isinstance(kept, list) else []
            return Step(again.plus(keep=typed), "to run today's test on every commit")
        if ending == "good-broken":
            return Step(again.plus(good="REV"), "name a commit at which the probe runs")
        why = "name a commit that shows it; uncommitted edits are set aside"
        return Step(again.plus(bad="REV"), why)

    def _lacking(self, commit: str) -> list[str]:
        """What the probe may miss at a commit: new files that it names, else today's tests."""
        tree, then = self.baseline.tree, self._checkouts.at(commit)
        differing = tree.changed(then, self._checkouts.onto)
        named = paths_named(self.prober.command, self.prober.definition.folder) - {"."}
        tests = [path for path in differing if is_test(path)]
        found = [p for p in differing if p in named and not tree.store.version(then, p)]
        found += [place for place in named if any(within(path, [place]) for path in tests)]
        folders = ([p, *(up for up in parents(p) if is_test(f"{up}/"))][-1] for p in tests)
        return sorted(set(found or folders))[:8]
