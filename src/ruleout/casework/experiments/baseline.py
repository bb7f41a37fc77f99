"""The files on which the symptom showed, and the two sides that a change makes of them."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property

from ruleout.calls import Call, call
from ruleout.case.facts import Cause, Evidence
from ruleout.case.payloads.proofs import SwitchDetails
from ruleout.case.probe import instrument, looks, probe_of
from ruleout.case.proofs.experiments import recorded, switch_of
from ruleout.case.readings import confirmations
from ruleout.case.state import State
from ruleout.case.vocabulary import PRESENT, Phase, is_live
from ruleout.casework.cases import Case, load, stored_cases
from ruleout.casework.experiments import changes
from ruleout.casework.experiments.changes import Taken
from ruleout.casework.observing.probing import Prober
from ruleout.errors import BadInput, Refused, RuleoutError
from ruleout.gate.remedies import define_probe
from ruleout.gate.rule import advice
from ruleout.project import Project
from ruleout.running.change import Change
from ruleout.running.definitions import Definition
from ruleout.running.runner import Runner, tree_of
from ruleout.running.sides import SideRunner, SideSetup, on_sides
from ruleout.shell.commands import paths_named
from ruleout.text import listed
from ruleout.worktree.ownership import combined, own_edits
from ruleout.worktree.patches import Patch
from ruleout.worktree.paths import is_test, within
from ruleout.worktree.repository import changed_by_others, commit_of, committed, working_paths
from ruleout.worktree.tree import Tree

_SCRIPT = re.compile(r"\.(sh|bash|py|[cm]?[jt]s|rb|pl|sql)$")


class Baseline:
    """The files as they were when the probe first showed the symptom, and as they are now."""

    def __init__(self, project: Project, state: State, tree: Tree, observation: Evidence):
        observation = _kept_observation(project, state, tree, observation)
        self.project, self.state, self.tree, self.observation = project, state, tree, observation
        shown = observation.flags.get("tree")
        self.then = shown if shown and tree.has(shown) else None
        self.now = tree.snapshot() if self.then else None
        written = (p for x in recorded(state) for p in x.evidence.entry.details.get("written", ()))
        switches = filter(None, (switch_of(state, name) for name in state.hypotheses))
        self._owned = {path for switch in switches for path in switch.get("paths", ())}
        self.products = {*observation.flags.get("products", ()), *written} - self._owned
        self.notes: list[str] = []
        self.left_out: set[str] = set()  # untracked files that the change can do without
        self._incidental: list[str] = []
        self.tests: Sequence[str] = ()  # the user's globs, which correct the guess of what is one
        self.fix: Sequence[str] = ()
        self.held: set[str] = set()  # files whose edits were left out, as tests or manifests
        self._manifests: list[str] = []
        self._beyond: dict[str, Change] = {}
        if self.then:
            tree.start_from(self.then)

    @cached_property
    def scripts(self) -> set[str]:
        """The scripts that the probe runs and that were written for it, unlike the program's."""
        named = self._named_in(self.observation.command or "")
        if not (self.then and (named := set(filter(_SCRIPT.search, named)))):
            return set()
        tracked = working_paths(self.tree.root)
        strangers = {p for p in named if tracked.get(p) is False and any(tracked.values())}
        return strangers | {p for p in named if re.match("repro|probe", os.path.basename(p))}

    def _named_in(self, command: str) -> set[str]:
        folder = os.path.join(self.tree.root, self.observation.entry.details.get("folder", ""))
        return {os.path.relpath(path, self.tree.root) for path in paths_named(command, folder)}

    def change(self, old: str, new: str, named: Sequence[str] = ()) -> Change:
        """`named` are files that count as the fix, whatever they are."""
        look = self.observation
        probe = Definition(look.command or "", look.entry.details.get("folder", "."))
        return Change(self.tree, probe, old, new, [*self.tests, *self.scripts], [*self.fix, *named])

    @cached_property
    def _edited(self) -> Change:
        return self.change(*self.snapshots())

    def is_test(self, path: str) -> bool:
        """Of a whole file. One that is source may still hold tests."""
        return path in self.scripts or self._edited.roles.of(path).is_question

    def fix_in(self, after: str, paths: Sequence[str] | None = None) -> str:
        """`after`, with the tests as they were, unless named by their file or a folder of tests.

        `paths` follow `--edits`. A patch or a commit has none, and takes its manifests along.
        """
        then = self.snapshots()[0]
        changed = self.tree.changed(then, after)
        named = [path for path in paths or () if path in changed or is_test(f"{path}/")]
        change = self.change(then, after, named)
        fixed = change.at(new_source=True, new_tests=False)
        self.held.update(path for path in change.held if not within(path, self.products))
        return fixed if paths is None else self.tree.mixed(fixed, then, change.manifests)

    def essence(self, snapshot: str) -> str:
        """A side less the new files that no change names, so that a note starts no new counts."""
        return self.tree.mixed(snapshot, self.then or snapshot, self._incidental)

    def untracked(self, paths: Sequence[str], named: Sequence[str]) -> list[str]:
        """Those of the paths that git does not track, and that no change has named."""
        then, now = self.snapshots()
        tracked = {path for path, known in working_paths(self.tree.root).items() if known}
        if not tracked:  # before the first `git add`, what was there at the start is the project
            tracked = set(self.tree.store.versions(then))
        if any(path not in tracked and not self._has(now, path) for path in paths):
            for commit in _commits(self.observation):  # `git rm` has taken it out of the index
                with suppress(RuleoutError):
                    tracked.update(committed(self.tree.root, commit))
        # A folder names its files only if all of it is new.
        places = [p for p in named if p != "." and not any(within(t, [p]) for t in tracked)]
        return [p for p in paths if not (p in tracked or p in self._owned or within(p, places))]

    def written(self) -> list[str]:
        """The files that have changed since this was made, which the runs are taken to write."""
        then, now = self.snapshots()
        paths = self.tree.changed(now, self.tree.snapshot())
        old = [p for p in paths if self._has(then, p) and not within(p, self.products)]
        if old:
            self.notes.append(
                f"These changed during the runs, so they count as the probe's own and are not"
                f" switched: {listed(old, 4)}. If one is your edit, name it after --edits."
            )
        return paths

    def _has(self, snapshot: str, path: str) -> bool:
        return self.tree.store.version(snapshot, path) is not None

    @property
    def on_tests(self) -> list[str]:
        """A note on the tests that were held, if any were."""
        held = listed(sorted(self.held), 4)
        how = "To switch one, name it after --edits or --fix."
        return [f"Held as tests, as when the symptom showed: {held}. {how}"] if held else []

    def snapshots(self) -> tuple[str, str]:
        """The baseline and the present files, for a change that cannot do without them."""
        if self.then and self.now:
            return self.then, self.now
        now = self.tree.snapshot()  # outside git, this says so
        since = None
        for commit in _commits(self.observation):
            with suppress(RuleoutError):
                edited = self.tree.changed(self.tree.at_commit(commit, now), now)
                since = None if all(map(is_test, edited)) else commit[:12]
                break
        raise BadInput(
            f"the files on which {self.observation.label} showed the symptom are not kept here."
            f" Show it again{', without the edits made since' if since else ''}, and then"
            " repeat this.",
            remedy=call("observe", again=self.observation.label, since=since),
        )

    def edits(self, name: str, paths: Sequence[str]) -> Taken:
        """The edits that no other name has taken."""
        then, now = self.snapshots()
        self.products -= set(paths)
        others = changes.edits_taken(self.project, self.state, but=name)
        held = list(self.products)
        patch, includes = own_edits(self.tree, then, self.fix_in(now, paths), others, paths, held)
        rest = [path for path in self.tree.changed(then, now) if path not in patch.paths]
        fixed = [p for p in self.tree.unswitchable(then, now) if not within(p, held)]
        if local := [path for path in fixed if path in self.tree.local]:
            self.notes.append(
                f"Marked skip-worktree or assume-unchanged, so the same on both sides:"
                f" {listed(local, 4)}."
            )
        if large := [path for path in fixed if path not in local]:
            self.notes.append(
                f"Too large to switch, or unreadable, so the same on both sides:"
                f" {listed(large, 4)}. Use --do and --undo for those."
            )
        if pulled := [] if paths else sorted(self._pulled() & set(patch.paths)):
            raise BadInput(
                f"other people's commits have changed {listed(pulled, 4)} since"
                f" {self.observation.label} showed the symptom, and would pass for {name}. Name"
                " your files after --edits, or `.` for all. First see that the symptom still shows"
                " without your edits."
            )
        if patch:
            return Taken({"patch": patch.text}, ["edits"], includes)
        label = self.observation.label
        said = [f"there is no edit for {name} to take, since {label} showed the symptom."]
        if others:
            said.append(f"Those of {listed(others)} are taken.")
        if written := [path for path in rest if path in self.products]:
            said.append(f"The probe itself writes {listed(written, 4)}: name one to take it.")
        said.append(
            "Edit the files first. Files that git ignores are not seen: use --do for those."
        )
        raise BadInput(" ".join([*said, *self.notes, *self.on_tests]))

    def _pulled(self) -> set[str]:
        with suppress(RuleoutError):  # a shallow clone may lack the commit
            return changed_by_others(self.tree.root, _commits(self.observation)[0])
        return set()

    def patch(self, patch: Patch) -> Taken:
        """As it applies here, so that what is on record is what ran."""
        then, _ = self.snapshots()
        return self._to(self.fix_in(self.tree.apply(then, patch)), "patch")

    def revert(self, commit: str) -> Taken:
        then, _ = self.snapshots()
        taken = self._to(self.fix_in(self.tree.revert(then, commit)), "revert")
        name = commit_of(self.tree.root, commit) or commit
        return taken._replace(change={**taken.change, "revert": name})

    def _to(self, snapshot: str, kind: str) -> Taken:
        patch = self.tree.diff(self.snapshots()[0], snapshot)
        if not patch:
            raise BadInput(
                f"--{kind} changes no file, tests aside. To switch a test, edit it and name it"
                " after --edits."
            )
        return Taken({"patch": patch.text}, [kind])

    def setups(self, state: State, names: Cause) -> tuple[SideSetup, SideSetup]:
        """As it was, and with the changes of these names. Other edits are off on both sides."""
        self.state = state
        given = [changes.whole(self.project, state, name) or {} for name in names]
        if not (self.then or any(change.get("patch") for change in given)):
            return SideSetup(), without_files(given)
        then, changed = self._sides(given)
        rest = self._rest(changed.snapshot or then)
        self.held.update(path for path in rest.held if not within(path, self.products))
        if both := self._manifests:
            self.notes.append(
                f"New on both sides, since a test may need it: {listed(both, 4)}. To switch one,"
                " name it after --fix."
            )
        stray = (p for p in self.tree.changed(then, self.snapshots()[1]) if p not in self.left_out)
        if off := [path for path in stray if self.is_stray(path, changed.snapshot or then)]:
            self.notes.append(f"Your other edits were off on both sides: {listed(off, 4)}.")
        return SideSetup(then), changed

    def setup_with(self, given: Sequence[SwitchDetails]) -> SideSetup:
        """The changed side, for changes that are not on record yet."""
        return self._sides(given)[1]

    def _sides(self, given: Sequence[SwitchDetails]) -> tuple[str, SideSetup]:
        patches = [changes.patch_of(change) for change in given if change.get("patch")]
        changed = without_files(given)
        then, now = self.snapshots()
        after = combined(self.tree, then, patches)
        if patches:
            then, after = (self.with_manifests(side, after) for side in (then, after))
        if changed != SideSetup():
            # A command or an argument may need a file that was written for it since.
            fresh = self._new_files(then, now)
            fresh = [path for path in fresh if not self._has(after, path)]
            words = [changed.args, *map(str, changed.environment.values())]
            named = self._named_in(" ".join([*words, *map(" ".join, changed.commands)]))
            self._incidental = [path for path in fresh if not within(path, named - {"."})]
            then, after = (self.tree.mixed(side, now, fresh) for side in (then, after))
        return then, changed._replace(snapshot=after)

    def with_manifests(self, side: str, fixed: str) -> str:
        """Those that changed along with the source are new on every side, unless a fix has them."""
        edited = self._edited
        taken = {*self.tree.changed(edited.old, fixed), *self._owned, *self.products}
        self._manifests = [path for path in edited.manifests if path not in taken]
        packages = edited.at(new_source=False, new_tests=False) if self._manifests else side
        return self.tree.mixed(side, packages, self._manifests)

    def _new_files(self, then: str, now: str) -> list[str]:
        owned = changes.edits_taken(self.project, self.state).values()
        taken = self.products.union(*(patch.paths for patch in owned))
        added = (p for p in self.tree.changed(then, now) if not self._has(then, p))
        return [path for path in added if path not in taken and not self.is_test(path)]

    def _rest(self, after: str) -> Change:
        """What the user's files have beyond a side."""
        if after not in self._beyond:
            self._beyond[after] = self.change(after, self.snapshots()[1])
        return self._beyond[after]

    def is_stray(self, path: str, after: str) -> bool:
        return not within(path, self.products) and path in self._rest(after).switched


def _commits(observation: Evidence) -> list[str]:
    commit = observation.entry.details.get("commit") or ""
    return [commit, "HEAD"] if commit.isalnum() else ["HEAD"]


def _kept_observation(project: Project, state: State, tree: Tree, first: Evidence) -> Evidence:
    """The first observation of the symptom on files which this worktree has, or can make again.

    A clone has no snapshots. But a snapshot is named by its content, so making the same files
    from what is here brings it back.
    """
    alike = (e for e in looks(state) if e.symptom == PRESENT and instrument(e) == instrument(first))
    shown = [e for e in alike if "tree" in e.flags] if "tree" in first.flags else []

    def kept() -> Evidence | None:
        return next((e for e in shown if tree.has(e.flags["tree"])), None)

    if shown and not kept():
        with suppress(RuleoutError):
            places = [tree.snapshot()]
            for commit in _commits(first):
                with suppress(RuleoutError):
                    places.append(tree.at_commit(commit, places[0]))
            for place in places:
                for patch in reversed(list(changes.edits_taken(project, state).values())):
                    with suppress(RuleoutError):
                        place = tree.apply(place, patch, reverse=True)
    return kept() or first


def baseline_for(case: Case, trust: bool, retry: Call) -> tuple[Prober, Baseline]:
    """The probe and the files to experiment on, unless the case has none or is in production."""
    state = case.state
    observation = probe_of(state)
    shown = observation or next(reversed(confirmations(state)), None)
    if shown and is_live(shown.source):
        raise Refused(
            f"{shown.label} saw the symptom in {shown.source}, where nothing may be switched."
            " If the records that it hit can be listed, see `ruleout account --help`.",
            code="production",
            remedy=advice(define_probe("make it show in this checkout; or rule out its rivals")),
        )
    if observation is None:
        message = "no probe has shown the symptom, so there is nothing to compare."
        raise Refused(message, code="no-probe", remedy=advice(define_probe("show it first")))
    prober = Prober(case, trust, retry)
    return prober, Baseline(case.project, state, tree_of(case.project), observation)


def without_files(given: Sequence[SwitchDetails]) -> SideSetup:
    """The changed side, as far as the environment, arguments and commands go."""
    environment: dict[str, str | None] = {}
    for change in given:
        environment |= dict.fromkeys(change.get("unset", ()))
        environment |= change.get("env", {})
    args = " ".join(change["args"] for change in given if "args" in change)
    commands = tuple((change["do"], change["undo"]) for change in given if "do" in change)
    return SideSetup(None, environment, args, commands)


@contextmanager
def switching(
    runner: Runner, tree: Tree, setups: Iterable[SideSetup], products: Iterable[str] = ()
) -> Iterator[SideRunner]:
    """As `on_sides`, and afterwards drop the snapshots that no open case needs."""
    with on_sides(runner, tree, setups, products) as sides:
        yield sides
    if sides.has_switched:
        with suppress(RuleoutError):  # as on a full disk; it can wait
            tree.store.prune(lambda: _of_open_cases(runner.project))


def _of_open_cases(project: Project) -> Iterator[str]:
    """The snapshots on which the symptoms of the open cases were looked for."""
    for name in stored_cases(project):
        if (state := load(project, name).state).phase is Phase.OPEN:
            yield from (e.flags["tree"] for e in looks(state) if "tree" in e.flags)
