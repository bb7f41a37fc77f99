"""What a committed case lets anyone repeat.

A recheck asks whether the tree, as it stands, holds the symptom off. So the probe always runs with
no variable, argument or command of an experiment added: those are switches, and are in no commit.
Only a patch can be taken out again. Any other fix counts once `change --kind fix` has recorded
it, and then the most that can be shown is that the symptom is absent.
"""

from statistics import median
from typing import NamedTuple

from ruleout.case.fixes import latest_fix
from ruleout.case.probe import probe_of, symptom_counts
from ruleout.case.proofs import experiments as tried
from ruleout.case.proofs.experiments import Experiment
from ruleout.case.state import State
from ruleout.case.vocabulary import Phase, is_live
from ruleout.casework.experiments import changes
from ruleout.casework.observing.probing import recorded, showing_in
from ruleout.errors import BadInput
from ruleout.methods.experiment import Counts, Side
from ruleout.methods.ratios import Timed
from ruleout.running.definitions import Definition, commands_of
from ruleout.running.showing import Showing
from ruleout.worktree import filtered
from ruleout.worktree.patches import Patch
from ruleout.worktree.paths import checked

RECORD_THE_FIX = "Once the cause is fixed, record that: ruleout change TEXT --kind fix --done"
NO_FIX = f"no fix is on record. {RECORD_THE_FIX}"
MASKED = (
    "its probe was masked or redacted, so its fix cannot be tested. Prove it again with a command"
    " that reads the secret from the environment."
)
_KEPT_OUT = (
    "The fix's patch was kept out of the record, so it cannot be taken out: it held a secret, was"
    " too large, or was redacted."
)
_FILE_KINDS = {"edits", "patch", "revert"}
InGit = tuple[str, filtered.Versions]  # with the digest of the change


class Plan(NamedTuple):
    probe: Definition
    first: Showing
    looks: Counts  # the runs on record without the fix, which give the symptom's rate
    seconds: float  # that a run took
    below: float | None  # the rate that the experiment was asked to rule out
    patches: list[Patch]
    in_git: list[InGit]  # the parts of the fix of which the record holds no line
    files: list[str]  # of the fix
    why_none: str  # why there is no patch to take out
    is_claimed: bool  # else a patch was tried, and only the files can say whether it was kept
    is_last_fix: bool  # no other fix has replaced the patches, so they belong in the files
    checkout: str  # where the probe was given, if it names that folder by its full path
    acceptance: str  # the hash of that record
    trust: list[str]  # what must have been given on this machine, to run without `--trust`
    medians: list[float]  # of a numeric probe's readings on record: without the fix, and with it


def fix_of(state: State) -> Experiment | None:
    """The experiment whose files are the fix: the cause's own, or else another that is proved."""
    own = tried.experiment_on(state, state.cause)
    found = [own] if own and (own.removes or own.is_promising) else []
    found += tried.other_fixes(state) if state.cause else []
    with_files = [one for one in found if files_of(state, one)]
    return min(with_files, key=lambda one: not tried.is_a_fix(state, one.names), default=None)


def files_of(state: State, fix: Experiment | None) -> list[str]:
    switches = (tried.switch_of(state, name) for name in (fix.names if fix else ()))
    return sorted({path for switch in switches if switch for path in switch.get("paths", ())})


def left_by(state: State, fix: Experiment | None) -> set[str]:
    """The files of the fix, less those that it is known to delete."""
    patches, in_git, _ = _patches(state, fix)
    gone = {h.path for patch in patches for h in patch.hunks if "\ndeleted file " in h.header}
    gone |= {path for _, versions in in_git for path, (_, new) in versions.items() if not new}
    return set(files_of(state, fix)) - gone


def plan_for(state: State) -> Plan | str:
    """How to test the case, or why there is nothing to run."""
    observation, fix = probe_of(state), fix_of(state)
    if state.phase is not Phase.ACCEPTED or not state.decision:
        return f"the case is {state.phase}, so it claims no cause and no fix."
    if observation is None:
        return "it has no probe, which is a command that fails while the symptom is there."
    if is_live(observation.source):
        return "its probe looks at production, and not at this tree."
    switches = [s for name in (fix.names if fix else ()) if (s := tried.switch_of(state, name))]
    latest, is_edits = latest_fix(state), bool(fix and tried.is_a_fix(state, fix.names))
    is_claimed = bool(latest or is_edits)
    if not (is_claimed or (fix and all(_FILE_KINDS.issuperset(s["kinds"]) for s in switches))):
        return NO_FIX
    try:
        probe = recorded(observation)
    except BadInput:
        return MASKED
    if probe.folder != ".":
        checked(probe.folder)
    present, absent = symptom_counts(state)
    was = fix.tally.as_was if fix else Counts()
    patches, in_git, why_none = _patches(state, fix)
    return Plan(
        probe,
        showing_in(observation),
        Counts(present + was.present, absent + was.absent),
        float(observation.entry.details.get("seconds", 0)),
        fix.facts.get("below") if fix else None,
        patches,
        in_git,
        files_of(state, fix),
        why_none,
        is_claimed,
        bool(latest and fix and latest.change.entry == fix.evidence.entry),
        observation.entry.details.get("checkout", ""),
        state.decision.hash,
        [commands_of(probe), *(f"change {s['digest']}" for s in switches if not why_none)],
        _medians(fix) if fix else [],
    )


def _medians(fix: Experiment) -> list[float]:
    if isinstance(fix.tally, Timed):
        return fix.tally.medians
    values = fix.evidence.entry.details.get("values", {})
    return [median(values[side]) for side in Side if values.get(side)]


def _patches(state: State, fix: Experiment | None) -> tuple[list[Patch], list[InGit], str]:
    if fix is None:
        return [], [], "The fix is not on record as a patch, so it cannot be taken out."
    patches: list[Patch] = []
    in_git: list[InGit] = []
    for name in fix.names:
        switch = tried.switch_of(state, name)
        if not (switch and "paths" in switch):
            continue
        if (patch := changes.patch_on_record(state, name)) is None:
            return [], [], _KEPT_OUT
        patches += [patch] if patch else []
        if versions := switch.get("in_git"):
            in_git.append((switch["digest"], filtered.checked_versions(versions)))
    return patches, in_git, ""
