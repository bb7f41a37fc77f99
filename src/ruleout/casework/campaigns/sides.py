"""The two sides of an experiment: their files, environment, arguments and commands."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ruleout.calls import Call, call
from ruleout.case.facts import Cause, Evidence
from ruleout.case.payloads.proofs import SwitchDetails
from ruleout.case.probe import probe_of
from ruleout.case.proofs.experiments import recorded, switch_of
from ruleout.case.readings import confirmations
from ruleout.case.state import State
from ruleout.case.vocabulary import is_live
from ruleout.casework.campaigns import changes
from ruleout.casework.campaigns.changes import Taken
from ruleout.casework.cases import Case
from ruleout.casework.observing.probing import Prober, tree_of
from ruleout.errors import BadInput, Refused
from ruleout.gate.remedies import define_probe
from ruleout.gate.rule import advice
from ruleout.probes.switching import Patch, Tree, combined, is_test, own_edits
from ruleout.project import Project
from ruleout.text import listed


class Arm(NamedTuple):
    """One side. With no snapshot, the files stay as they are."""

    snapshot: str | None = None
    environment: Mapping[str, str | None] = {}
    args: str = ""
    commands: Sequence[tuple[str, str]] = ()  # each `do`, with its `undo`


class Ground:
    """The files as they were when the probe first showed the symptom, and as they are now."""

    def __init__(self, project: Project, state: State, tree: Tree, look: Evidence):
        self.project, self.state, self.tree, self.look = project, state, tree, look
        then = look.flags.get("tree")
        self.baseline = then if then and tree.has(then) else None
        self.now = tree.snapshot() if self.baseline else None
        written = (p for x in recorded(state) for p in x.evidence.entry.details.get("written", ()))
        switches = filter(None, (switch_of(state, name) for name in state.hypotheses))
        owned = (path for switch in switches for path in switch.get("paths", ()))
        self.products = {*look.flags.get("products", ()), *written} - set(owned)
        self.notes: list[str] = []

    def snapshots(self) -> tuple[str, str]:
        """The baseline and the present files, for a change that cannot do without them."""
        if self.baseline and self.now:
            return self.baseline, self.now
        self.tree.snapshot()  # outside git, this says so
        raise BadInput(
            f"the files on which {self.look.label} showed the symptom are not kept here. Show it"
            " again; if your fix is already written, add --since HEAD.",
            remedy=call("observe", for_="symptom", probe=True, command="COMMAND"),
        )

    def edits(self, name: str, paths: Sequence[str]) -> Taken:
        """The edits that no other name has taken."""
        baseline, now = self.snapshots()
        self.products -= set(paths)
        others = changes.edits_taken(self.project, self.state, but=name)
        patch, includes = own_edits(self.tree, baseline, now, others, paths, list(self.products))
        rest = [path for path in self.tree.changed(baseline, now) if path not in patch.paths]
        if tests := [path for path in rest if is_test(path) and path not in self.products]:
            self.notes.append(
                f"Tests stay as they were when the symptom showed: {listed(tests, 4)}. To switch"
                " one, name it after --edits."
            )
        if patch:
            return Taken({"patch": patch.text}, ["edits"], includes)
        said = [f"there is no edit for {name} to take, since {self.look.label} showed the symptom."]
        if others:
            said.append(f"Those of {listed(others)} are taken.")
        if written := [path for path in rest if path in self.products]:
            said.append(f"The probe itself writes {listed(written, 4)}: name one to take it.")
        said.append(
            "Edit the files first. Files that git ignores are not seen: use --do for those."
        )
        raise BadInput(" ".join([*said, *self.notes]))

    def patch(self, patch: Patch) -> Taken:
        """As it applies here, so that what is on record is what ran."""
        baseline, _ = self.snapshots()
        return self._to(self.tree.apply(baseline, patch), "patch")

    def revert(self, commit: str) -> Taken:
        baseline, _ = self.snapshots()
        reverted = self.tree.revert(baseline, commit)
        tests = [path for path in self.tree.changed(baseline, reverted) if is_test(path)]
        taken = self._to(self.tree.mixed(reverted, baseline, tests), "revert")
        return taken._replace(change={**taken.change, "revert": commit})

    def _to(self, snapshot: str, kind: str) -> Taken:
        patch = self.tree.diff(self.snapshots()[0], snapshot)
        if not patch:
            raise BadInput(f"--{kind} changes no file, tests aside, so there is nothing to try.")
        return Taken({"patch": patch.text}, [kind])

    def arms(self, state: State, names: Cause) -> tuple[Arm, Arm]:
        """As it was, and with the changes of these names. Other edits are off on both sides."""
        self.state = state
        given = [changes.whole(self.project, state, name) or {} for name in names]
        patches = [changes.patch_of(change) for change in given if change.get("patch")]
        changed = without_files(given)
        if not (patches or self.baseline):
            return Arm(), changed
        baseline, now = self.snapshots()
        after = combined(self.tree, baseline, patches)
        if changed != Arm():
            # A command or an argument may need a file that was written for it since.
            fresh = self._new_files(baseline, now)
            fresh = [path for path in fresh if self.tree.read(after, path) is None]
            baseline, after = (self.tree.mixed(side, now, fresh) for side in (baseline, after))
        if off := [p for p in self.tree.changed(baseline, now) if self._is_stray(p, after)]:
            self.notes.append(f"Your other edits were off on both sides: {listed(off, 4)}.")
        return Arm(baseline), changed._replace(snapshot=after)

    def _new_files(self, baseline: str, now: str) -> list[str]:
        owned = changes.edits_taken(self.project, self.state).values()
        taken = self.products.union(*(patch.paths for patch in owned))
        added = (p for p in self.tree.changed(baseline, now) if self.tree.read(baseline, p) is None)
        return [path for path in added if path not in taken and not is_test(path)]

    def _is_stray(self, path: str, after: str) -> bool:
        differs = self.tree.file(after, path) != self.tree.file(self.snapshots()[1], path)
        return differs and path not in self.products and not is_test(path)


def ground_for(case: Case, trust: bool, retry: Call) -> tuple[Prober, Ground]:
    """The probe and the files to experiment on, unless the case has none or is in production."""
    state = case.state
    look = probe_of(state)
    shown = look or next(reversed(confirmations(state)), None)
    if shown and is_live(shown.source):
        raise Refused(
            f"{shown.label} saw the symptom in {shown.source}, where nothing may be switched.",
            code="production",
            remedy=advice(define_probe("make it show in this checkout; or rule out its rivals")),
        )
    if look is None:
        message = "no probe has shown the symptom, so there is nothing to compare."
        raise Refused(message, code="no-probe", remedy=advice(define_probe("show it first")))
    return Prober(case, trust, retry), Ground(case.project, state, tree_of(case.project), look)


def without_files(given: Sequence[SwitchDetails]) -> Arm:
    """The changed side, as far as the environment, arguments and commands go."""
    environment: dict[str, str | None] = {}
    for change in given:
        environment |= dict.fromkeys(change.get("unset", ()))
        environment |= change.get("env", {})
    args = " ".join(change["args"] for change in given if "args" in change)
    commands = tuple((change["do"], change["undo"]) for change in given if "do" in change)
    return Arm(None, environment, args, commands)
