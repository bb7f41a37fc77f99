"""The probe, and what its runs say of the symptom: whether it is flaky, and how often it shows.

The probe is the command that shows the symptom, with a way to read each run. A look by the probe
is one record, which may stand for several runs: `aap` is two absent runs and then a present one.
"""

from collections import Counter
from collections.abc import Iterator

from ruleout.case.facts import Evidence
from ruleout.case.payloads import Event
from ruleout.case.readings import disturbances
from ruleout.case.state import State, derived
from ruleout.case.vocabulary import ABSENT, PRESENT, REPRODUCTION

LETTERS = {PRESENT: "p", ABSENT: "a", "broken": "b"}


def probe_in(look: Evidence) -> str | None:
    """The key of the probe that made the look, if one did."""
    return look.flags["probe"]["key"] if "probe" in look.flags else None


def runs_of(look: Evidence) -> str:
    """A letter for each run that the look stands for."""
    return look.flags.get("runs", LETTERS.get(look.symptom or "", ""))


def run_counts(look: Evidence) -> dict[str, int]:
    return {word: runs_of(look).count(letter) for word, letter in LETTERS.items()}


def instrument(look: Evidence) -> tuple[str | None, ...]:
    """Looks with the same instrument measure the same thing, so their runs can be added up."""
    return (probe_in(look) or look.command_key, look.source, look.origin)


@derived
def looks(state: State) -> list[Evidence]:
    """Every standing look at the symptom."""
    return [e for e in state.evidence.values() if e.symptom and state.stands(e.label)]


def first_showing(state: State, like: Evidence) -> Evidence | None:
    """The standing look that first showed the symptom with the instrument of `like`."""
    alike = (e for e in looks(state) if instrument(e) == instrument(like))
    return next((e for e in alike if e.symptom == PRESENT), None)


def defining_look(state: State) -> Evidence | None:
    """The look that defined the probe in force. Repeating an older probe does not bring it back."""
    probed = [e for e in looks(state) if probe_in(e)]
    return next(reversed([e for e in probed if "repeats" not in e.flags] or probed), None)


def probe_of(state: State) -> Evidence | None:
    """The standing look that first showed the symptom under the probe in force."""
    defining = defining_look(state)
    return defining and first_showing(state, defining)


def _stretches(state: State, like: Evidence) -> Iterator[str]:
    """The runs of one instrument, cut wherever a change was recorded or the files differ."""
    runs, last = "", None
    for look in looks(state):
        if instrument(look) != instrument(like):
            continue
        if last and _changed_between(state, last, look):
            yield runs
            runs = ""
        runs, last = runs + runs_of(look), look
    yield runs
    # An experiment's runs as it was are such a stretch, unless it is broken: a change may be on.
    tried = (e.facts["experiment"] for e in state.of(Event.TRIED) if state.stands(e.label))
    for pool in {facts["pool"]: facts for facts in tried}.values():
        if pool["probe"] == instrument(like)[0] and pool["result"] != "broken":
            yield "".join(filter(str.islower, pool["sequence"]))


def _changed_between(state: State, earlier: Evidence, later: Evidence) -> bool:
    if earlier.flags.get("tree_after", earlier.flags.get("tree")) != later.flags.get("tree"):
        return True
    return any(earlier.position < c.entry.position < later.position for c in disturbances(state))


@derived
def is_flaky(state: State) -> bool:
    """Whether one instrument gave a present and an absent run, with nothing changed in between."""
    each = {instrument(e): e for e in looks(state) if e.symptom == PRESENT}
    return any("p" in runs and "a" in runs for e in each.values() for runs in _stretches(state, e))


def counts_like(state: State, like: Evidence) -> tuple[int, int]:
    """Present and absent runs. A stretch in which it never showed says nothing of a rate."""
    runs = "".join(stretch for stretch in _stretches(state, like) if "p" in stretch)
    return runs.count("p"), runs.count("a")


def symptom_counts(state: State) -> tuple[int, int]:
    """Present and absent runs of the probe or, with none, of the last look that showed it."""
    shown = (e for e in reversed(looks(state)) if e.symptom == PRESENT)
    like = probe_of(state) or next(shown, None)
    return counts_like(state, like) if like else (0, 0)


# If a test fails one run in five, then "it passes without the cache" is what four runs in five show
# anyway. So a `reproduction` check gets an outcome only from a streak that luck would rarely give.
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
