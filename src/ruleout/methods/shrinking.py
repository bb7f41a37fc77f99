"""Find the few items that matter: the lines that a symptom needs, or the hunks that a fix needs.

A subset *works* when it does what the whole does. A binary search finds the shortest prefix that
works, whose last item must be needed. That item is kept in every later trial and the search is
repeated on what came before it, until the kept items work alone. So items that are needed together
cost one binary search each, however far apart they are. Last, each kept item is taken out in turn.

A run that shows the symptom is proof, but a clean run may be luck, so a subset counts as clean only
after enough runs for the rate seen so far. Each step walks the search again from the start, over
the stored runs. When the symptom turns out to be flaky, or shows where it seemed gone, the walk
thus returns by itself to the first answer that is now in doubt.

>>> search = Shrinking(100)
>>> while (lines := search.next()) is not None:
...     search.add(lines, Seen.PRESENT if {7, 61} <= set(lines) else Seen.ABSENT)
>>> search.finding.needed
(7, 61)

No item of the answer can go, though a smaller answer may exist elsewhere. To resume, add the stored
runs to a new search.
"""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from ruleout.methods.experiment import ALL_BROKEN, NO_RUNS, Counts, Seen
from ruleout.methods.rates import PATIENCE, clean_runs_needed, runs_against_luck

# A cut that breaks the probe, as inside a bracket, is moved by these steps before it is given up.
SIDESTEPS = (0, 1, -1, 2)
# A lucky clean run in the binary searches is caught at the end, so they make do with this share of
# the runs that rule out luck. That lets about one such answer in ten through.
HASTE = 0.5
# An answer of several items may be the work of luck that nothing has yet revealed. It must show
# this often, which measures its rate, and be clean this often at least without each item.
SHOWINGS, CLEAN_AT_LEAST = 5, 2
# Items that break the probe when taken out alone, such as two brackets, are tried together with
# this many of the next such items. Trying every pair would take quadratic time.
PARTNERS = 4


class Ending(StrEnum):
    NEEDED = "needed"  # no item at all is needed when the symptom shows without any
    NEVER_SHOWS = "never-shows"  # with every line, or with no hunk
    STILL_SHOWS = "still-shows"  # with the whole fix
    BROKEN = "broken"  # the probe, with every item or with no hunk


class Finding(NamedTuple):
    ending: Ending
    needed: tuple[int, ...] = ()


class Shrinking:
    """A search among items numbered from 0 to `size - 1`. A trial is the items to leave in.

    `wanted` is what the whole gives: present for the lines of an input, absent for the hunks of a
    fix. `looks` counts earlier runs where the symptom could show, and tells that it is flaky.
    """

    def __init__(self, size: int, wanted: Seen = Seen.PRESENT, looks: Counts = NO_RUNS) -> None:
        self.size = size
        self.wanted = wanted
        self.looks = looks
        self._counts: dict[int, Counts] = {}  # a subset is an integer with a bit for each item

    def add(self, items: Iterable[int], seen: Seen) -> None:
        subset = sum(1 << item for item in set(items))
        self._counts[subset] = self._counts.get(subset, NO_RUNS).plus(seen)

    def next(self) -> tuple[int, ...] | None:
        """The items to run with next, which may be none, or None when there is a finding."""
        try:
            _Walk(self.size, self.wanted, self.looks, self._counts).to_end()
        except _Unknown as unknown:
            return _items(unknown.subset)
        return None

    @property
    def finding(self) -> Finding | None:
        try:
            return _Walk(self.size, self.wanted, self.looks, self._counts).to_end()
        except _Unknown:
            return None


class _Unknown(Exception):
    """The walk can go no further without another run of this subset."""

    def __init__(self, subset: int) -> None:
        self.subset = subset


class _Walk:
    """The whole search, over the runs so far."""

    def __init__(self, size: int, wanted: Seen, looks: Counts, counts: dict[int, Counts]) -> None:
        self.size, self.wanted, self.counts = size, wanted, counts
        self.of_fix = wanted == Seen.ABSENT
        self.whole = (1 << size) - 1
        self.shown: list[int] = []  # the subsets that showed it and follow from no other
        showing = (subset for subset, runs in counts.items() if runs.present)
        for subset in sorted(showing, key=int.bit_count, reverse=self.of_fix):
            if not self.could_show(subset):
                self.shown.append(subset)
        able = [looks, *(runs for subset, runs in counts.items() if self.could_show(subset))]
        present, absent = sum(runs.present for runs in able), sum(runs.absent for runs in able)
        # The rate errs low, since a clean run is known for luck only once the symptom has shown.
        self.rate = max(present, 1) / (present + absent + 2) if absent else 1.0
        self.hasty = max(1, round(HASTE * runs_against_luck(self.rate)))

    def could_show(self, subset: int) -> bool:
        """Whether it showed with no more lines than these, or with no fewer hunks."""
        if self.of_fix:
            return any(subset & shown == subset for shown in self.shown)
        return any(subset & shown == shown for shown in self.shown)

    def to_end(self) -> Finding:
        start = self.see(0 if self.of_fix else self.whole, PATIENCE, ALL_BROKEN)
        if start != Seen.PRESENT:
            return Finding(Ending.BROKEN if start == Seen.BROKEN else Ending.NEVER_SHOWS)
        if self.of_fix and (whole := self.see(self.whole, self.hasty, ALL_BROKEN)) != Seen.ABSENT:
            return Finding(Ending.BROKEN if whole == Seen.BROKEN else Ending.STILL_SHOWS)
        kept = self.prune(self.sweep(), self.hasty)
        if self.of_fix:
            # A missing hunk may leave only a part of the rate, so this takes an experiment's runs.
            self.see(kept, clean_runs_needed(self.rate))
        elif kept.bit_count() > 1:
            runs = self.counts[kept]
            if runs.present < SHOWINGS and runs.runs < PATIENCE:
                raise _Unknown(kept)
            rate = min(self.rate, runs.rate)
            kept = self.prune(kept, max(CLEAN_AT_LEAST, runs_against_luck(rate)))
        return Finding(Ending.NEEDED, _items(kept))

    def see(self, subset: int, clean: int, broken: int = 1) -> Seen:
        """What a subset gives, where absence takes `clean` runs and breakage `broken`."""
        runs = self.counts.get(subset, NO_RUNS)
        # More hunks may bring a fault of their own, so only lines are spared a run by inference.
        if runs.present or (not self.of_fix and self.could_show(subset)):
            return Seen.PRESENT
        if runs.absent >= clean:
            return Seen.ABSENT
        if runs.broken >= (PATIENCE + runs.absent if runs.absent else broken):
            return Seen.BROKEN
        raise _Unknown(subset)

    def sweep(self) -> int:
        """A subset that works, found from the last needed item to the first."""
        kept, end, crowded = 0, self.size, False
        while end:
            if kept and self.see(kept, self.hasty) == self.wanted:
                break
            # Where needed items lie side by side, one run finds the next.
            if crowded and self.see(kept | _first(end - 1), self.hasty) != self.wanted:
                length = end
            else:
                length = self.shortest_prefix(kept, end)
            if not length:
                break
            kept |= 1 << (length - 1)
            crowded, end = length == end, length - 1
        return kept

    def shortest_prefix(self, kept: int, works: int) -> int:
        """How many of the first items `kept` needs, given that `works` of them are enough."""
        fails = 0 if kept or self.of_fix else -1
        while works - fails > 1:
            middle = (fails + works) // 2
            for cut in (middle + step for step in SIDESTEPS if fails < middle + step < works):
                if (seen := self.see(kept | _first(cut), self.hasty)) != Seen.BROKEN:
                    break
            fails, works = (fails, cut) if seen == self.wanted else (cut, works)
        return works

    def prune(self, kept: int, clean: int) -> int:
        while (smaller := next(self.smaller(kept, clean), None)) is not None:
            kept = smaller
        return kept

    def smaller(self, kept: int, clean: int) -> Iterator[int]:
        """The subsets that still work with one item less, or without items that go together."""
        bound = []
        for item in _items(kept):
            # A broken run is repeated here, or one hiccup would put an item in the answer.
            seen = self.see(kept ^ 1 << item, clean, broken=2)
            if seen == self.wanted:
                yield kept ^ 1 << item
            elif seen == Seen.BROKEN:
                bound.append(item)
        for apart in range(1, PARTNERS + 1):
            for first, last in zip(bound, bound[apart:], strict=False):
                for out in (_first(last + 1) ^ _first(first), 1 << first | 1 << last):
                    if self.see(kept & ~out, clean) == self.wanted:
                        yield kept & ~out


def _first(count: int) -> int:
    return (1 << count) - 1


def _items(subset: int) -> tuple[int, ...]:
    return tuple(item for item, bit in enumerate(bin(subset)[:1:-1]) if bit == "1")
