"""Whether a fix worked.

Only the instrument that showed the symptom can say that it is gone, and only by a sound reading.
All looks since the fix count together: one relapse outweighs any later pass, and a flaky symptom
needs enough clean runs to bound what is left below a fifth of its old rate.
"""

from enum import StrEnum

from ruleout.case.facts import Change, Evidence
from ruleout.case.payloads import Event
from ruleout.case.probe import counts_like, instrument, is_flaky, looks, probe_of, runs_of
from ruleout.case.proofs.accountings import predictions, table_in
from ruleout.case.proofs.experiments import experiment_on, is_a_fix, other_fixes
from ruleout.case.readings import disturbances
from ruleout.case.state import State, derived
from ruleout.case.vocabulary import ABSENT, PRESENT, Proof
from ruleout.quick_typing import NamedTuple


class Outcome(StrEnum):
    WORKED = "worked"
    FAILED = "failed"
    UNSEEN = "unseen"  # nobody has looked since
    OTHER_COMMAND = "other-command"  # the looks since were not by the symptom's own probe
    UNCLEAR = "unclear"
    SUSPECT = "suspect"  # the symptom is gone, by edits that have a concern
    TOO_FEW = "too-few"  # clean runs, for a flaky symptom


class FixResult(NamedTuple):
    change: Change
    outcome: Outcome
    look: Evidence | None  # the one that decides it
    clean: int = 0
    needed: int = 1
    others: tuple[Evidence, ...] = ()  # which show that it worked for the accounting's other causes


@derived
def latest_fix(state: State) -> FixResult | None:
    result, own = _by_its_runs(state), experiment_on(state, state.cause)
    is_suspect = state.edition >= 3 and own and is_a_fix(state, own.names) and own.concerns(state)
    if result and result.outcome is Outcome.WORKED and is_suspect:
        return result._replace(outcome=Outcome.SUSPECT)
    return result


def _by_its_runs(state: State) -> FixResult | None:
    fix = next((change for change in reversed(disturbances(state)) if change.kind == "fix"), None)
    proven = _proven_edits(state)
    if proven and not (fix and fix.entry.position > proven.change.entry.position):
        return proven
    if fix is None:
        return None
    if Proof.ACCOUNTING in state.accepted_by and (state.edition >= 3 or follow_ups(state, fix)):
        return _on_a_later_period(state, fix)
    since = _looks_after(state, fix)
    if not since:
        return FixResult(fix, Outcome.UNSEEN, None)
    if state.edition < 2:
        by_last_look = {PRESENT: Outcome.FAILED, ABSENT: Outcome.WORKED}
        return FixResult(fix, by_last_look.get(since[-1].symptom or "", Outcome.UNCLEAR), since[-1])
    if relapses := [e for e in since if e.symptom == PRESENT]:
        return FixResult(fix, Outcome.FAILED, relapses[-1])
    own = [(e, shown) for e in since if (shown := _showed_it(state, e))]
    if not own:
        return FixResult(fix, Outcome.OTHER_COMMAND, since[-1])
    last, shown = own[-1]
    if not _is_clean(last):
        return FixResult(fix, Outcome.UNCLEAR, last)
    clean = sum(runs_of(e).count("a") for e, by in own if by is shown and _is_clean(e))
    needed = _needed(state, shown)
    outcome = Outcome.WORKED if clean >= needed else Outcome.TOO_FEW
    return FixResult(fix, outcome, last, clean, needed)


def _looks_after(state: State, fix: Change) -> list[Evidence]:
    """A look with `--since` takes the fix out, so it says nothing of the fix."""
    return [e for e in looks(state) if e.position > fix.entry.position and "since" not in e.flags]


def follow_ups(state: State, fix: Change) -> list[Evidence]:
    since = (e for e in state.standing(Event.FOLLOWED_UP) if e.position > fix.entry.position)
    return [state.evidence[entry.label] for entry in since]


def _on_a_later_period(state: State, fix: Change) -> FixResult:
    """The incident's own list never changes, so only new records can show that a fix worked.

    For each cause, the rate among those that met its condition must be below a fifth of what it
    was. Some are hit anyway, so it has failed only once the rate is plainly above that.
    """
    from ruleout.methods.rates import clean_runs_needed, rate_to_exclude, upper_bound

    records = follow_ups(state, fix)
    hits = next((e for e in reversed(records) if "later" not in e.flags), None)
    results: dict[str, FixResult] = {}
    for e in records:
        later = e.entry.facts.get("later")
        if later is None or later["name"] not in state.cause:
            continue
        name, met, hit = later["name"], later["met"], later["hit"]
        then = predictions(state).get(name)
        rate = (table_in(then).rate(name) if then else 0) or 1.0
        if hit and 1 - upper_bound(met - hit, met) > rate_to_exclude(rate):
            return FixResult(fix, Outcome.FAILED, e, met - hit)
        if hits and hits.label in e.flags["rests_on"]:
            is_low = upper_bound(hit, met) < rate_to_exclude(rate)
            outcome = Outcome.WORKED if is_low else Outcome.TOO_FEW
            outcome = Outcome.UNCLEAR if e.doubtful or hits.doubtful else outcome
            results[name] = FixResult(fix, outcome, e, met - hit, clean_runs_needed(rate))
    each = [results.get(name, FixResult(fix, Outcome.UNSEEN, None)) for name in state.cause]
    worked = each[-1]._replace(others=tuple(one.look for one in each[:-1] if one.look))
    return next((one for one in each if one.outcome is not Outcome.WORKED), worked)


def _proven_edits(state: State) -> FixResult | None:
    """Edits that remove the symptom are the fix, and their experiment has shown that it works."""
    if Proof.EXPERIMENT not in state.accepted_by:
        return None
    tried = [experiment_on(state, state.cause), *other_fixes(state)]
    own = next((one for one in tried if one and one.removes and is_a_fix(state, one.names)), None)
    if own is None:
        return None
    fix = Change(own.evidence.entry, True, False, "fix", (own.label,), (), None)
    unfixed = state.evidence[own.evidence.flags["rests_on"][0]].flags.get("tree")
    shown = (e for e in _looks_after(state, fix) if e.symptom == PRESENT)
    if relapses := [e for e in shown if unfixed is None or e.flags.get("tree") != unfixed]:
        return FixResult(fix, Outcome.FAILED, relapses[-1])
    return FixResult(fix, Outcome.WORKED, own.evidence, own.sequence.count("A"))


def _is_clean(look: Evidence) -> bool:
    return look.symptom == ABSENT and not look.doubtful


def witness(state: State) -> Evidence | None:
    """The look to repeat in order to test a fix: the probe's, else the last captured sighting."""
    seen = (e for e in reversed(looks(state)) if e.symptom == PRESENT and e.captured)
    return probe_of(state) or next(seen, None)


def _showed_it(state: State, look: Evidence) -> Evidence | None:
    """The sighting of the symptom that a later look can be compared with.

    What was typed or pasted has no command to compare, so there the source alone must agree.
    """
    probe = probe_of(state)
    sightings = [probe] if probe else [e for e in looks(state) if e.symptom == PRESENT]
    here = [e for e in sightings if e.source == look.source and look.origin in (None, e.origin)]
    alike = [e for e in here if instrument(e)[0] == instrument(look)[0]]
    by_word = [e for e in here if not (e.captured and look.captured)]
    return next(iter(alike or by_word), None)


def _needed(state: State, shown: Evidence) -> int:
    if not is_flaky(state):
        return 1
    from ruleout.methods.rates import clean_runs_needed

    present, absent = counts_like(state, shown)
    return clean_runs_needed(present / (present + absent))


def clean_runs_left(state: State, like: Evidence) -> int:
    """How many more clean runs like this look the latest fix needs. Zero if it is decided."""
    result, shown = latest_fix(state), _showed_it(state, like)
    is_open = result and result.outcome not in (Outcome.WORKED, Outcome.SUSPECT, Outcome.FAILED)
    return _needed(state, shown) - result.clean if result and shown and is_open else 0
