"""Find the commit that brought a symptom, even a flaky one.

The model is that one commit, the culprit, raised the symptom's rate, in itself and in all that
descend from it. We keep a belief over the culprit and the two rates, weigh each run by Bayes's
rule, and run next where the outcome says most about the culprit. A steady symptom makes this a
binary search. With a flaky one, a clean run only shifts the belief, so one lucky run misleads
nobody. The good end is a suspect too: as the culprit, it means that it was never good.

>>> search = Bisection("1.0", {"1.1": ["1.0"], "1.2": ["1.1"], "2.0": ["1.2"], "2.1": ["2.0"]})
>>> while (release := search.next()) is not None:
...     search.add(release, Seen.PRESENT if release >= "1.2" else Seen.ABSENT)
>>> search.finding.ending.value, search.finding.suspects
('culprit', ('1.2',))

To resume, add the stored runs to a new search. The answer is a lead, for an experiment to prove.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from itertools import pairwise
from math import log
from operator import mul
from typing import NamedTuple

from ruleout.methods.experiment import ALL_BROKEN, NO_RUNS, Counts, Seen
from ruleout.methods.rates import PATIENCE

# The search ends at this belief. It is above the 95% promised, since true rates are not our guess.
SURE = 0.97
# How likely a steady symptom is. More would save it a run, but a binary search that meets a symptom
# of 50% looks steady all the way, so that one would be blamed on a late commit over once in 20.
STEADY = 0.4
# How likely each rate of a flaky symptom is. Any rate down to 3% has a near neighbour here.
FLAKY_RATES = {0.85: 0.1, 0.65: 0.17, 0.45: 0.28, 0.3: 0.25, 0.17: 0.13, 0.08: 0.05, 0.04: 0.02}
# How likely each rate before the culprit is, as a share of the rate after it. A steady symptom is
# nearly always new; a flaky one may have grown. A rate that did not even double is left out, or no
# number of runs could show that the good end is just as bad.
BEFORE_STEADY = {0.0: 0.96, 0.1: 0.03, 0.35: 0.01}
BEFORE_FLAKY = {0.0: 0.5, 0.1: 0.38, 0.3: 0.12}
# Earlier looks weigh as this many runs at most, since they may be of another tree than the bad end.
LOOKS_WORTH = 20
# How often a user is wrong about the good end.
NEVER_GOOD = 0.03
# After this many broken commits with no sound one between, the rest between them are taken to be
# broken too. Building each of them would seldom narrow the range.
STRETCH = 12

_PRIOR, _BAD, _GOOD = zip(
    *((STEADY * chance, 1.0, share) for share, chance in BEFORE_STEADY.items()),
    *(
        ((1 - STEADY) * likely * chance, rate, rate * share)
        for rate, likely in FLAKY_RATES.items()
        for share, chance in BEFORE_FLAKY.items()
    ),
    strict=True,
)
_CHANCES: dict[Seen, tuple[Sequence[float], Sequence[float]]] = {
    Seen.PRESENT: (_BAD, _GOOD),
    Seen.ABSENT: ([1 - rate for rate in _BAD], [1 - rate for rate in _GOOD]),
}


class Ending(StrEnum):
    CULPRIT = "culprit"
    RANGE = "range"  # broken commits hide which of the suspects it is
    GOOD_SHOWS = "good-shows"  # the good end shows the symptom as the rest do
    BAD_IS_CLEAN = "bad-is-clean"
    GOOD_BROKEN = "good-broken"
    BAD_BROKEN = "bad-broken"
    NO_STEP = "no-step"  # a reading rose little by little


class Finding(NamedTuple):
    ending: Ending
    suspects: tuple[str, ...]  # oldest first; the end itself where an end is at fault


class _Spread(NamedTuple):
    """The belief in each suspect, and what it adds to a run that descends from it.

    It adds to the chance that the run shows the symptom, and to the run's noise: the entropy that
    knowing the culprit would leave. The bases are those of a run that descends from no suspect.
    """

    belief: list[float]
    chances: list[float]
    noises: list[float]
    base_chance: float
    base_noise: float


class CommitSearch(ABC):
    """Each step follows from the runs so far: a commit to run, or the end."""

    @abstractmethod
    def _step(self) -> Finding | str: ...

    def next(self) -> str | None:
        """The commit to run next, or None when there is a finding."""
        step = self._step()
        return None if isinstance(step, Finding) else step

    @property
    def finding(self) -> Finding | None:
        step = self._step()
        return step if isinstance(step, Finding) else None


class Bisection(CommitSearch):
    """A search between `good` and the last commit of `parents`, which is the bad end.

    `parents` maps each commit after `good` to its parents, oldest first, as
    `git rev-list --parents --topo-order --reverse GOOD..BAD` prints them. A parent that is not
    listed is as good as `good`. `looks` counts the probe's earlier runs, as a hint of the bad rate.
    """

    def __init__(
        self, good: str, parents: Mapping[str, Sequence[str]], looks: Counts = NO_RUNS
    ) -> None:
        self.commits = (good, *parents)
        self.counts: dict[str, Counts] = {}
        self._place = {name: place for place, name in enumerate(self.commits)}
        self._last = len(parents)
        # A set of commits is an integer with a bit for each. A commit is its own ancestor.
        self._ancestors = [1]
        # A commit's ancestors are those of its largest parent, and these few more.
        self._steps: list[tuple[int, list[int]]] = []
        above = [[self._place.get(name, 0) for name in names] or [0] for names in parents.values()]
        for place, its_parents in enumerate(above, 1):
            ancestors = 1 << place
            for parent in its_parents:
                ancestors |= self._ancestors[parent]
            main = max(its_parents, key=lambda parent: self._ancestors[parent].bit_count())
            self._steps.append((main, list(_members(ancestors & ~self._ancestors[main]))))
            self._ancestors.append(ancestors)
        self._descendants = [1 << place for place in range(len(self.commits))]
        for place in range(self._last, 0, -1):
            for parent in above[place - 1]:
                self._descendants[parent] |= self._descendants[place]
        worth = min(1, LOOKS_WORTH / max(1, looks.sound))
        priors = [
            prior * rate ** (looks.present * worth) * (1 - rate) ** (looks.absent * worth)
            for prior, rate in zip(_PRIOR, _BAD, strict=True)
        ]
        # Suspects that no run has told apart share one list: each one's weight, by pair of rates.
        each = (1 - NEVER_GOOD) / len(parents)
        self._groups = [
            (1, [NEVER_GOOD * prior for prior in priors]),
            (self._ancestors[-1] - 1, [each * prior for prior in priors]),
        ]

    def add(self, commit: str, seen: Seen) -> None:
        ancestors = self._ancestors[self._place[commit]]
        self.counts[commit] = self.counts.get(commit, NO_RUNS).plus(seen)
        if seen == Seen.BROKEN:
            return
        bad, good = _CHANCES[seen]
        # Dividing by the total so far keeps a long search from rounding to zero.
        total = sum(group.bit_count() * sum(weights) for group, weights in self._groups)
        self._groups = [
            (part, [weight * chance / total for weight, chance in zip(weights, of, strict=True)])
            for group, weights in self._groups
            for part, of in ((group & ancestors, bad), (group & ~ancestors, good))
            if part
        ]

    @property
    def belief(self) -> dict[str, float]:
        """Each commit's chance of being the culprit, oldest first."""
        return dict(zip(self.commits, self._spread().belief, strict=True))

    def _step(self) -> Finding | str:
        good, bad = self._at(0), self._at(self._last)
        if not bad.present:
            if bad.broken >= ALL_BROKEN and not bad.sound:
                return Finding(Ending.BAD_BROKEN, self.commits[-1:])
            if bad.runs >= PATIENCE:
                return Finding(Ending.BAD_IS_CLEAN, self.commits[-1:])
            return self.commits[-1]
        if not good.sound:
            is_dead = good.broken >= ALL_BROKEN
            return Finding(Ending.GOOD_BROKEN, self.commits[:1]) if is_dead else self.commits[0]
        spread = self._spread()
        belief = spread.belief
        builds = self._chances_to_build()
        suspects = max(self._look_alikes(belief, builds), key=lambda s: sum(belief[p] for p in s))
        if sum(belief[place] for place in suspects) < SURE:
            return self.commits[self._most_telling(spread, builds)]
        if suspects == [0] and not good.present:
            return self.commits[0]  # the user is not told that it shows there until it has
        if len(suspects) <= STRETCH:
            for place in suspects:
                if self._at(place) == Counts(broken=1):  # it may have been a hiccup
                    return self.commits[place]
        names = tuple(self.commits[place] for place in suspects)
        if suspects == [0]:
            return Finding(Ending.GOOD_SHOWS, names)
        return Finding(Ending.RANGE if names[1:] else Ending.CULPRIT, names)

    def _at(self, place: int) -> Counts:
        return self.counts.get(self.commits[place], NO_RUNS)

    def _spread(self) -> _Spread:
        belief, shifts, noises = ([0.0] * len(self.commits) for _ in range(3))
        total = sum(group.bit_count() * sum(weights) for group, weights in self._groups)
        base_chance = base_noise = 0.0
        for group, weights in self._groups:
            if not (weight := sum(weights)):
                continue
            bad, good = (sum(map(mul, weights, rates)) / weight for rates in (_BAD, _GOOD))
            share = weight / total
            shift, noise = share * (bad - good), share * (_entropy(bad) - _entropy(good))
            base_chance += group.bit_count() * share * good
            base_noise += group.bit_count() * share * _entropy(good)
            for place in _members(group):
                belief[place], shifts[place], noises[place] = share, shift, noise
        return _Spread(belief, shifts, noises, base_chance, base_noise)

    def _most_telling(self, spread: _Spread, builds: list[float]) -> int:
        """The place whose outcome has the most mutual information with the culprit."""
        _, shifts, noises, base_chance, base_noise = spread
        sums = [(base_chance + shifts[0], base_noise + noises[0])]
        for parent, more in self._steps:
            chance, noise = sums[parent]
            for place in more:
                chance += shifts[place]
                noise += noises[place]
            sums.append((chance, noise))
        gains = {
            place: (_entropy(chance) - noise) * builds[place]
            for place, (chance, noise) in enumerate(sums)
            if builds[place]
        }
        return max(gains, key=gains.__getitem__)

    def _chances_to_build(self) -> list[float]:
        """A guess at whether each commit runs. Broken ones come in stretches, so it is lowest
        beside one, and the search leaps over a stretch where it would otherwise walk through."""
        builds = [1.0] * len(self.commits)
        tried = sorted(self._place[commit] for commit in self.counts)
        stretch: list[int] = []
        for left, right in pairwise(tried):
            broken = [place for place in (left, right) if not self._at(place).sound]
            if not broken:
                continue
            for place in range(left + 1, right):
                distance = min(abs(place - other) for other in broken)
                # Between two broken ones, compare with the whole: the widest gap is tried first.
                builds[place] = distance / (right - left if len(broken) == 1 else len(builds))
            if right in broken:
                builds[right] = 0.0
                stretch.append(right)
                continue
            if len(stretch) >= STRETCH:
                builds[stretch[0] : stretch[-1]] = [0.0] * (stretch[-1] - stretch[0])
            stretch = []
        return builds

    def _look_alikes(self, belief: list[float], builds: list[float]) -> Iterator[list[int]]:
        """The likeliest suspect, and each set of suspects that only broken commits tell apart."""
        broken = [place for place, chance in enumerate(builds) if not chance]
        sound = ~sum(1 << place for place in broken)
        alike: dict[int, list[int]] = {}
        for place in broken:
            alike.setdefault(self._descendants[place] & sound, []).append(place)
        for descendants, places in alike.items():
            first = (descendants & -descendants).bit_length() - 1
            yield [*places, first] if self._descendants[first] & sound == descendants else places
        yield [belief.index(max(belief))]


def _members(commits: int) -> Iterator[int]:
    bits = bin(commits)[:1:-1]
    place = -1
    while (place := bits.find("1", place + 1)) >= 0:
        yield place


def _entropy(chance: float) -> float:
    return -chance * log(chance) - (1 - chance) * log(1 - chance) if 0 < chance < 1 else 0.0
