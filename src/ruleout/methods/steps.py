"""Find the commit at which a reading, such as of time, rose the most.

Of the stretches between measured commits, the one with the largest rise is halved, until it is one
commit long. If readings never fall, no other stretch can then hide a larger step. A commit counts
by its lowest reading, since a busy machine only adds. The answer is a lead, for an experiment to
prove. To resume, add the stored runs to a new search.

>>> search, costs = Steps("a", {"b": ["a"], "c": ["b"], "d": ["c"]}), dict(a=1, b=2, c=2, d=9)
>>> while (commit := search.next()) is not None:
...     search.add(commit, costs[commit])
>>> search.finding.suspects
('d',)
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

from ruleout.methods.bisection import STRETCH, CommitSearch, Ending, Finding
from ruleout.methods.ratios import GAIN, ratio_of

RUNS_A_POINT = 3
# A rise is one step if it has this share of the whole, by their logarithms.
SHARE = 0.3


class Steps(CommitSearch):
    """`good` and `parents` are as for a `Bisection`."""

    def __init__(self, good: str, parents: Mapping[str, Sequence[str]]) -> None:
        self._good, self._bad, self._parents = good, [*parents][-1], parents
        self._runs: dict[str, list[float | None]] = defaultdict(list)

    def add(self, commit: str, value: float | None) -> None:
        """None is a broken run."""
        self._runs[commit].append(value)

    def level(self, commit: str) -> float | None:
        return min((value for value in self._runs[commit] if value is not None), default=None)

    def _step(self) -> Finding | str:
        for end, ending in ((self._bad, Ending.BAD_BROKEN), (self._good, Ending.GOOD_BROKEN)):
            if self._is_due(end):
                return end
            if self.level(end) is None:
                return Finding(ending, (end,))
        if (whole := self._rise(self._good, self._bad)) < GAIN:
            return Finding(Ending.GOOD_SHOWS, (self._good,))
        return self._along(self._line(self._bad, ()), max(GAIN, whole**SHARE), ())

    def _line(self, last: str, known: Collection[str]) -> list[str]:
        """First parents, oldest first, from the good end or from where they leave the known."""
        line = [last]
        while line[-1] != self._good and line[-1] not in known:
            above = (p for p in self._parents[line[-1]] if p in self._parents or p == self._good)
            line.append(next(above, self._good))
        return line[::-1]

    def _along(self, line: list[str], least: float, known: Collection[str]) -> Finding | str:
        for commit in line:
            if self._is_due(commit) and (self._runs[commit] or commit in (line[0], line[-1])):
                return commit
        sound = [at for at, commit in enumerate(line) if self.level(commit) is not None]
        rises = {(a, b): self._rise(line[a], line[b]) for a, b in pairwise(sound)}
        if max(rises.values(), default=0) < least:
            return Finding(Ending.NO_STEP, (self._bad,))
        start, end = max(rises, key=rises.__getitem__)
        untried = [commit for commit in line[start + 1 : end] if not self._runs[commit]]
        if untried and end - start - len(untried) <= STRETCH:
            return untried[len(untried) // 2]
        suspects, known = tuple(line[start + 1 : end + 1]), {*known, *line[:end]}
        # A merge may only have brought in the step of one of its branches.
        for tip in () if suspects[1:] else self._parents[line[end]]:
            if tip in self._parents and tip not in known:
                step = self._along(self._line(tip, known), least, known)
                if not isinstance(step, Finding) or step.ending is not Ending.NO_STEP:
                    return step
        return Finding(Ending.RANGE if suspects[1:] else Ending.CULPRIT, suspects)

    def _is_due(self, commit: str) -> bool:
        return len(self._runs[commit]) < RUNS_A_POINT

    def _rise(self, before: str, after: str) -> float:
        return ratio_of(self.level(after) or 0, self.level(before) or 0)
