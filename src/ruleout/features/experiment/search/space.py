"""What every search has in common, and its two methods."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ruleout.calls import Call
from ruleout.case.measures import amount
from ruleout.case.proofs.searches import Items, Search, items_in
from ruleout.casework.experiments.baseline import Baseline
from ruleout.casework.experiments.changes import Taken
from ruleout.casework.observing.probing import Prober
from ruleout.gate.rule import Step
from ruleout.methods.bisection import Bisection
from ruleout.methods.experiment import Counts, Seen
from ruleout.methods.shrinking import Shrinking
from ruleout.methods.steps import Steps
from ruleout.running.sides import SideSetup
from ruleout.text import counted


class Lead(NamedTuple):
    """A change that should remove the symptom, if the search was right."""

    taken: Taken
    paths: Sequence[str] = ()  # the files that it switches, where it has no patch to tell
    note: str = ""


class SearchSpace(ABC):
    """Items are numbered from 0. A trial is one item of a bisection, or the items left in."""

    kind: str
    size: int
    identity: Sequence[object]  # while this is the same, earlier runs count
    doubt = "The search was misled by chance: the same call starts afresh."  # if no proof follows

    def __init__(self, prober: Prober, baseline: Baseline):
        self.prober, self.baseline = prober, baseline

    @abstractmethod
    def start(self, looks: Counts) -> None: ...

    @abstractmethod
    def next(self) -> Items | None: ...

    @abstractmethod
    def add(self, trial: Items, seen: Seen, value: float | None) -> None: ...

    @abstractmethod
    def finding(self) -> tuple[str, Items] | None:
        """How it ended, and on which items."""

    @abstractmethod
    def progress(self, trial: Items) -> str: ...

    @abstractmethod
    def setup(self, trial: Items) -> SideSetup: ...

    @abstractmethod
    def label(self, item: int) -> str: ...

    @abstractmethod
    def headline(self, ending: str, found: Items) -> str:
        """The ending, in a sentence with no full stop."""

    @abstractmethod
    def name(self, found: Items) -> str:
        """For the hypothesis, where the user gave none."""

    @abstractmethod
    def leads(self, search: Search) -> Iterator[Lead]:
        """What to try. A later lead is for when the one before it breaks the probe."""

    @abstractmethod
    def remedy(self, ending: str, again: Call) -> Step:
        """What to do about an ending that leaves nothing to try."""


class Bisecting(SearchSpace):
    """`points` are the good end and then all that follow it, with each one's parents."""

    def __init__(
        self, prober: Prober, baseline: Baseline, good: str, parents: dict[str, list[str]]
    ):
        super().__init__(prober, baseline)
        self.parents, self.points = parents, [good, *parents]
        self.size = len(self.points)
        self._places = {point: place for place, point in enumerate(self.points)}

    def start(self, looks: Counts) -> None:
        good = self.points[0]
        self._measure = self.prober.definition.measure
        self._search = (
            Steps(good, self.parents) if self._measure else Bisection(good, self.parents, looks)
        )

    def next(self) -> Items | None:
        point = self._search.next()
        return None if point is None else (self._places[point],)

    def add(self, trial: Items, seen: Seen, value: float | None) -> None:
        if isinstance(self._search, Steps):
            self._search.add(self.points[trial[0]], None if seen is Seen.BROKEN else value)
        else:
            self._search.add(self.points[trial[0]], seen)

    def finding(self) -> tuple[str, Items] | None:
        found = self._search.finding
        return found and (found.ending.value, tuple(self._places[p] for p in found.suspects))

    def progress(self, trial: Items) -> str:
        if isinstance(self._search, Steps):
            return f"measuring {self.label(trial[0])}"
        beliefs = sorted(self._search.belief.values(), reverse=True)
        total, suspects = 0.0, 0
        while total < 0.9:
            total, suspects = total + beliefs[suspects], suspects + 1
        return f"about {counted(suspects, 'suspect')} left; at {self.label(trial[0])}"

    def headline(self, ending: str, found: Items) -> str:
        first, last = self.label(found[0]), self.label(found[-1])
        hidden = f"broken {self.kind} hide the culprit, which is one of {len(found):,}"
        if isinstance(self._search, Steps) and not ending.endswith("broken"):
            ends = map(self._search.level, (self.points[0], self.points[-1]))
            good, bad = (amount(level or 0, self._measure or "") for level in ends)
            return (
                f"it went from {good} to {bad}, "
                + {
                    "culprit": f"and the largest step came with {first}",
                    "range": f"and {hidden}, from {first} to {last}",
                    "good-shows": "so the bad end is not a tenth worse than the good one",
                    "no-step": "little by little: there is no one step",
                }[ending]
            )
        return {
            "culprit": f"the symptom came with {first}",
            "range": f"{hidden}, from {first} to {last}",
            "good-shows": f"the good end shows the symptom too: {first}",
            "bad-is-clean": f"the bad end does not show the symptom: {first}",
            "good-broken": f"the probe is broken at the good end: {first}",
            "bad-broken": f"the probe is broken at the bad end: {first}",
        }[ending]

    def descendants(self, item: int) -> set[int]:
        found = {self.points[item]}
        for point in self.points[item + 1 :]:
            if not found.isdisjoint(self.parents[point]):
                found.add(point)
        return {self._places[point] for point in found}

    def pair(self, search: Search) -> tuple[str, str] | None:
        """The culprit and its first parent; for a range, its end and what came before it."""
        if search.ending not in ("culprit", "range") or not search.found[0]:
            return None
        first, last = self.points[search.found[0]], search.found[-1]
        if {letter for trial, letter in search.runs if items_in(trial) == (last,)} == {"b"}:
            return None
        return (self.points[last], self.parents[first][0]) if self.parents[first] else None


class Paring(SearchSpace):
    """A search for the few items that matter, among those that are `free` to go."""

    wanted: Seen
    free: Sequence[int]

    def start(self, looks: Counts) -> None:
        self._search = Shrinking(len(self.free), self.wanted, looks)
        self._places = {item: place for place, item in enumerate(self.free)}
        self._pinned = [item for item in range(self.size) if item not in self._places]

    def next(self) -> Items | None:
        places = self._search.next()
        return None if places is None else self._items(places)

    def add(self, trial: Items, seen: Seen, value: float | None) -> None:
        self._search.add((self._places[item] for item in trial if item in self._places), seen)

    def finding(self) -> tuple[str, Items] | None:
        found = self._search.finding
        if found is None or found.ending != "needed":
            return found and (found.ending.value, ())
        return "needed" if found.needed else "none-needed", self._items(found.needed)

    def progress(self, trial: Items) -> str:
        return f"with {len(trial):,} of {self.size:,} {self.kind}"

    def _items(self, places: Items) -> Items:
        return tuple(sorted([*self._pinned, *(self.free[place] for place in places)]))
