"""What the experiments on record show.

An experiment compares runs of the probe as the files were with runs under the changes of some
hypotheses. A set of them is *proved* when its change removes the symptom, and each member is
needed. If `a` alone reduces the symptom, `b` alone reduces it, and both together remove it, then
`a + b` is proved: the symptom showed without `a`, and it showed without `b`.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, TypeGuard

from ruleout.case import measures
from ruleout.case.facts import Cause, Evidence, HypothesisStatus, named
from ruleout.case.payloads import Event
from ruleout.case.payloads.proofs import ExperimentFacts, SwitchFacts
from ruleout.case.probe import probe_of
from ruleout.case.proofs.concerns import Raised, raised
from ruleout.case.state import State, derived
from ruleout.case.vocabulary import Status
from ruleout.errors import Unavailable

if TYPE_CHECKING:
    from ruleout.methods.experiment import Tally
    from ruleout.methods.ratios import Measured, Ratio

_MANY_CHANGES = 5
SIDES = ("as it was", "with the change")


class Experiment:
    """A pool of runs as of one record, under the names whose changes were on."""

    def __init__(self, evidence: Evidence, names: Iterable[str] = ()):
        self.evidence = evidence
        self.label = evidence.label
        self.facts = evidence.entry.facts["experiment"]
        self.names: Cause = tuple(names or self.facts["switches"])
        self.result = "unreached" if self.facts.get("unreached") else self.facts["result"]
        self.sequence = self.facts["sequence"]
        self.removes = self.result == "removes"
        self.helps = self.result in ("removes", "reduces")
        self.still_shows = "P" in self.sequence  # with the change
        if "measure" in self.facts:
            self.still_shows = self.result in ("reduces", "persists")

    @cached_property
    def tally(self) -> "Tally":
        return tally_of(self.facts)

    def concerns(self, state: State) -> list[Raised]:
        """Those that are not waived."""
        return [one for one in raised(state, self.evidence.entry, self.names) if not one.waiver]

    @property
    def is_loose(self) -> bool:
        """A generous `--below` let it end while a third of the symptom's rate may be left."""
        if not (self.removes and "below" in self.facts):
            return False
        return (self.tally.bound or 1) > self.tally.as_was.rate / 3

    @property
    def is_promising(self) -> bool:
        """It ran out of time, with the symptom in every run as it was and in none changed."""
        return self.result == "undecided" and self.tally.every_run_agrees


def tally_of(facts: ExperimentFacts) -> "Tally":
    """The stored runs, decided again."""
    from ruleout.methods import ratios
    from ruleout.methods.experiment import METHOD, Counts, decide

    if facts["method"] != (ratios.METHOD if "measure" in facts else METHOD):
        raise Unavailable("an experiment was decided by a newer method. Upgrade ruleout.")
    sequence, below, looks = facts["sequence"], facts.get("below"), Counts(*facts["looks"])
    tally: Tally
    if "measure" in facts:
        tally = ratios.Measured(facts["measure"]).replayed(sequence, facts["readings"])
    elif "readings" in facts:
        tally = ratios.Timed("seconds", below, looks).replayed(sequence, facts["readings"])
    else:
        tally = decide(sequence, below, looks)
    if facts.get("settled"):
        tally.settle()
    return tally


def is_measured(tally: "Tally") -> "TypeGuard[Measured]":
    """Whether it has a ratio in place of rates."""
    from ruleout.methods.ratios import Measured

    return isinstance(tally, Measured)


def ratio_in(tally: "Tally") -> "Ratio | None":
    from ruleout.methods.ratios import Timed

    return tally.ratio if isinstance(tally, Timed) else None


def showed(tally: "Tally", sides: tuple[str, str] = SIDES, subject: str = "The symptom") -> str:
    """A sentence with no full stop."""
    if is_measured(tally):
        return f"The runs measured {counts(tally, sides)}"
    return f"{subject} showed in {counts(tally, sides)}"


def counts(tally: "Tally", sides: tuple[str, str] = SIDES) -> str:
    """Such as `21 of 140 runs as it was, 5 of 134 with the change`."""
    was, now = tally.as_was, tally.changed
    said = f"{was.present:,} of {was.sound:,} runs {sides[0]}, {now.present:,} of {now.sound:,}"
    said = measures.medians(tally, sides) if is_measured(tally) else f"{said} {sides[1]}"
    broken = was.broken + now.broken
    return said + (f", and {broken:,} broken" if broken else "")


def percent(rate: float) -> str:
    """Rounded up, since it is a bound."""
    tenths = -int(-rate * 1000 // 1)
    return f"{-(-tenths // 10)}%" if tenths >= 20 else f"{tenths / 10:g}%"


def bound_of(tally: "Tally", sides: tuple[str, str] = SIDES) -> str:
    from ruleout.methods.ratios import Timed

    if is_measured(tally):
        return measures.gain(tally, sides[1])
    if isinstance(tally, Timed) and tally.result == "reduces" and not tally.differs:
        return measures.gain(tally, sides[1])
    if tally.bound is None:
        return "Nothing bounds the rate that is left."
    rate = "any rate left" if sides == SIDES else f"its rate {sides[1]}"
    return f"With 95% confidence, {rate} is below {percent(tally.bound)}."


def switch_of(state: State, name: str) -> SwitchFacts | None:
    entry = state.hypotheses[name].switch
    return entry.facts["switch"] if entry else None


def switched_on(state: State, names: Iterable[str]) -> frozenset[str]:
    """These names, and those whose edits their patches include."""
    switches = {name: switch_of(state, name) for name in names}
    return frozenset(switches).union(*(s.get("includes", ()) for s in switches.values() if s))


def outermost(state: State, names: Iterable[str]) -> Cause:
    """The names in the order of their labels, less any whose edits another of them includes."""
    wanted = set(names)
    given = [name for name in state.hypothesis_labels if name in wanted]
    return tuple(
        name
        for name in given
        if name not in switched_on(state, (other for other in given if other != name))
        or switched_on(state, [name]) >= set(given)
    )


def recorded(state: State) -> list[Experiment]:
    """Every record of an experiment, withdrawn and outdated ones too."""
    return [Experiment(state.evidence[entry.label]) for entry in state.of(Event.TRIED)]


def _probe_in_force(state: State) -> str | None:
    """An accepted case keeps the probe that it was proved with, unless that needs mending."""
    cited = state.decision.facts.get("evidence", ()) if state.decision else ()
    keys = [one.facts["probe"] for one in recorded(state) if one.label in cited]
    if any(state.evidence[label].doubtful for label in cited if label in state.evidence):
        keys = []
    look = probe_of(state)
    return keys[0] if keys else look.flags["probe"]["key"] if look else None


@derived
def experiments(state: State) -> dict[frozenset[str], Experiment]:
    """The experiment that counts for each set of names, the latest last."""
    return _counting(state, today=False)


def in_today(state: State, name: str) -> Experiment | None:
    """The second experiment on a commit, which takes it out of today's files."""
    return _counting(state, today=True).get(frozenset([name]))


def _counting(state: State, today: bool) -> dict[frozenset[str], Experiment]:
    """An experiment stops counting when it is withdrawn, when the probe is replaced, or when one
    of its names is given another change.
    """
    if not state.of(Event.TRIED):
        return {}
    probe = _probe_in_force(state)
    standing = [x for x in recorded(state) if state.stands(x.label) and x.facts["probe"] == probe]
    newest = {one.facts["pool"]: one.evidence for one in standing}
    found: dict[frozenset[str], Experiment] = {}
    for one in standing:
        names = [name for name in state.hypothesis_labels if name in one.names]
        now = {name: s["digest"] for name in names if (s := switch_of(state, name))}
        if now == one.facts["switches"] and ("today" in one.facts) == today:
            found.pop(frozenset(names), None)
            found[frozenset(names)] = Experiment(newest[one.facts["pool"]], names)
    return found


def experiment_on(state: State, names: Iterable[str]) -> Experiment | None:
    return experiments(state).get(frozenset(names))


def need_for(state: State, name: str, cause: Cause) -> Experiment | None:
    """The experiment in which the symptom showed with all of the cause but this member."""
    if len(cause) == 1:
        return experiment_on(state, cause)
    without = experiment_on(state, (other for other in cause if other != name))
    return without if without and without.still_shows else None


@derived
def proved(state: State) -> list[Experiment]:
    """The sets that remove the symptom and need each member. Edits come last, being a fix too."""
    found = [
        one
        for one in experiments(state).values()
        if one.removes and all(need_for(state, name, one.names) for name in one.names)
    ]
    return sorted(found, key=lambda one: is_a_fix(state, one.names))


def other_fixes(state: State) -> list[Experiment]:
    """What may be the fix of another cause. No qualifier would tell of its concerns."""
    checked = (one for one in reversed(proved(state)) if "unchecked" not in one.facts)
    return [one for one in checked if not one.concerns(state)]


def reservations(state: State, own: Experiment) -> Iterator[str]:
    """What the counts of an experiment do not tell: what rode along, and what came before."""
    pools = {one.facts["pool"]: one for one in recorded(state)}
    for pool, one in pools.items():
        same = sorted(one.facts["switches"].values()) == sorted(own.facts["switches"].values())
        same = same and one.result != "unreached"
        if same and one.still_shows and pool != own.facts["pool"] and "today" not in one.facts:
            yield f"In {one.label}, on another probe or other files, it showed with this change."
    for name in own.names:
        entry = state.hypotheses[name].switch
        if (parts := _parts(state, name)) > 1:
            is_shrunk = entry and entry.details.get("shrunk")
            doubt = "only the search says that each is needed" if is_shrunk else "some may be idle"
            yield f"The change of {name} has {parts} parts, switched together: {doubt}."
        if entry and entry.facts["switch"]["kinds"] == ["commit"] and state.edition < 3:
            yield f"{name} was tried against the commit before it, and not in today's files."
    if len(pools) >= _MANY_CHANGES:
        yield f"{len(pools)} changes were tried, and one that does nothing can pass once in 100."


def _parts(state: State, name: str) -> int:
    """The hunks of its patch and each other kind of change, unless all are known to be needed."""
    entry = state.hypotheses[name].switch
    if entry is None:
        return 0
    given = entry.details
    hunks = len(re.findall(r"(?m)^@@ ", given.get("patch", "")))
    hunks += len(given["taken_out"].split("\n")) if "taken_out" in given else 0
    return hunks + sum(kind in given for kind in ("env", "unset", "args", "do"))


def is_a_fix(state: State, names: Iterable[str]) -> bool:
    """Whether these changes are all edits of the investigator's, and so stand in the files."""
    return all((s := switch_of(state, name)) and s["kinds"] == ["edits"] for name in names)


def best_attempt(state: State) -> Experiment | None:
    """The experiment that left the least of the symptom, among those that seem to help."""
    hopeful = [one for one in experiments(state).values() if one.helps or one.is_promising]
    return min(hopeful[::-1], key=lambda one: (one.tally.changed.rate, not one.helps), default=None)


def grounds(state: State, cause: Cause) -> dict[str, tuple[str, str]]:
    """The evidence that a proof by experiment rests on, and what each piece does."""
    found: dict[str, tuple[str, str]] = {}
    for name in cause:
        if without := need_for(state, name, cause):
            found[without.label] = ("shows the need for", name)
    if own := experiment_on(state, cause):
        found[own.label] = ("bears out", named(cause))
        for label in own.evidence.flags.get("rests_on", ())[:1]:
            found[label] = ("shows", "the symptom")
    return found


def tried_status(state: State, name: str) -> HypothesisStatus | None:
    """What experiments say of a hypothesis. They can weaken it, and never reject it."""
    alone = experiment_on(state, [name])
    for one in (*proved(state), *filter(None, [alone])):
        if one.helps and name in switched_on(state, one.names):
            why = f"{named(one.names)} {one.result} the symptom, in {one.label}"
            return HypothesisStatus(Status.COMPATIBLE, why, (one.label,))
    if alone and alone.result == "persists":
        why = f"the symptom persists with its change, in {alone.label}"
        return HypothesisStatus(Status.WEAKENED, why, (alone.label,))
    return None
