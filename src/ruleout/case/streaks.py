"""The runs of a check in a flaky case, where a single one may be luck.

If a test fails one run in five, then "it passes without the cache" is what four runs in five show
anyway. So a `reproduction` check gets an outcome only from a streak that luck would rarely give.
"""

from collections import Counter

from ruleout.case.facts import Evidence
from ruleout.case.probe import is_flaky, symptom_counts
from ruleout.case.readings import disturbances
from ruleout.case.state import State
from ruleout.case.vocabulary import REPRODUCTION


def streak_needed(state: State, source: str) -> int:
    """How many runs of a check from this source must agree."""
    if source != REPRODUCTION or state.edition < 2 or not is_flaky(state):
        return 1
    from ruleout.methods.rates import runs_against_luck

    # Nobody says which outcome is the passing one, so the rarer side of the symptom sets the count.
    present, absent = (max(count, 1) for count in symptom_counts(state))
    return runs_against_luck(min(present, absent) / (present + absent))


def runs_so_far(state: State, check: str, command: str | None, scripts: str | None) -> Counter[str]:
    """The outcomes of its runs since it, or the system, was last changed. No call starts afresh."""
    assert state.model
    form = (check, state.model.checks[check].signature, command, scripts)
    since = max((change.entry.position for change in disturbances(state)), default=0)
    counts: Counter[str] = Counter()
    for e in state.evidence.values():
        alike = form == (e.check, e.flags.get("signature"), e.command_key, e.flags.get("scripts"))
        if alike and e.position > since and state.stands(e.label):
            counts.update(e.flags.get("shown", {e.outcome: 1} if e.outcome else {}))
    return counts


def runs_disagree(state: State, e: Evidence) -> bool:
    """Whether the runs of a check that was repeated against luck gave several outcomes."""
    if e.check is None or streak_needed(state, e.source) == 1:
        return False
    return len(runs_so_far(state, e.check, e.command_key, e.flags.get("scripts"))) > 1
