"""Comparing the records that a symptom hit with those that each cause predicts.

Lists are multisets: an id that is hit twice counts twice, and the predictions of several causes add
up. All that can be asked of them follows from a *table*, which holds no id. Each row says how many
ids stand so many times in each list. `[184, 0, 1, 0]` is 184 ids that were not hit, that the first
cause predicts once, and that the second does not predict.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from itertools import repeat
from typing import NamedTuple

# In four worked incidents, 60 to 100% of a true cause's ids were hit, and 11 and 23% of a decoy's.
SINGLES_OUT = 0.5
# Two logs of one event seldom agree to the last line, so this much may differ in "the same".
SLACK = 0.1

Names = Iterable[str]


def tabulate(lists: Iterable[Iterable[str]]) -> list[list[int]]:
    """The table of these lists, the first of which is the symptom's. An id has no line end."""
    rows: Counter[tuple[int, ...]] = Counter()
    for part in zip(*map(_parts, lists), strict=True):
        counts = [Counter(text.split("\n")) for text in part]
        ids = set().union(*counts) - {""}
        rows.update(zip(*(map(each.get, ids, repeat(0)) for each in counts), strict=True))
    return [[count, *row] for row, count in sorted(rows.items())]


def _parts(ids: Iterable[str]) -> list[str]:
    """A list dealt out by hash, each part as one text.

    Counting a million ids at once mostly waits for memory, while a part fits the processor's cache.
    As text, a list also takes a quarter of the room.
    """
    parts: list[list[str]] = [[] for _ in range(256)]
    for id in ids:
        parts[hash(id) >> 20 & 255].append(id)
    return ["\n".join(part) for part in parts]


def left_over(hit: Iterable[str], predictions: Iterable[Iterable[str]]) -> list[str]:
    """The occurrences that these do not predict, in the order in which they were listed."""
    left = Counter(hit)
    for prediction in predictions:
        left.subtract(filter(left.__contains__, prediction))
    return list(left.elements())


class Table:
    """`columns` says which of the lists after the symptom's is each hypothesis's."""

    def __init__(self, rows: Sequence[Sequence[int]], columns: Mapping[str, int]):
        self.rows = rows
        self.columns = columns
        self.total = sum(row[0] * row[1] for row in rows)
        self.distinct = sum(row[0] for row in rows if row[1])
        self._explained: dict[frozenset[str], int] = {}

    def _cells(self, names: Names) -> Iterator[tuple[int, int, int]]:
        """For each row: how many ids, how often each was hit, and how often these predict it."""
        places = [2 + self.columns[name] for name in names]
        return ((row[0], row[1], sum(row[at] for at in places)) for row in self.rows)

    def predicted(self, names: Names) -> int:
        return sum(ids * times for ids, _, times in self._cells(names))

    def explained(self, names: Names) -> int:
        if (key := frozenset(names)) not in self._explained:
            cells = self._cells(key)
            self._explained[key] = sum(ids * min(hit, times) for ids, hit, times in cells)
        return self._explained[key]

    def distinct_explained(self, names: Names) -> int:
        return sum(ids for ids, hit, times in self._cells(names) if hit and times)

    def spared(self, name: str) -> int:
        return self.predicted([name]) - self.explained([name])

    def rate(self, name: str) -> float:
        """The share of its ids that were hit."""
        return self.explained([name]) / max(1, self.predicted([name]))

    def singles_out(self, name: str) -> bool:
        return self.rate(name) >= SINGLES_OUT

    def gain(self, name: str, others: Sequence[str]) -> int:
        """The occurrences that it explains and the others do not."""
        return self.explained([name, *others]) - self.explained(others)

    def shared(self, name: str, others: Sequence[str]) -> int:
        return self.explained([name]) - self.gain(name, others)

    def is_covered(self, name: str, others: Sequence[str]) -> bool:
        return self.gain(name, others) <= SLACK * self.explained([name])


class Fit(StrEnum):
    NOTHING = "nothing"  # it explains no occurrence
    WIDER = "wider"  # others explain the same, and most of what only it predicts was spared
    BLUNT = "blunt"  # under half of its ids were hit
    PART = "part"  # its ids are a small part of another's
    TIED = "tied"  # it and others single out the same occurrences
    SHARP = "sharp"


class Judgement(NamedTuple):
    fit: Fit
    others: tuple[str, ...] = ()  # those that it is wider than, a part of, or tied with


def judge(table: Table, names: Sequence[str]) -> dict[str, Judgement]:
    """How each of these fits, beside the rest of them.

    One that singles out its ids never falls to a narrower one. A true cause that hits 70% of the
    records it touches, beside a condition that only restates the symptom, has the very counts of a
    decoy beside a true cause. So the two are tied, and other evidence must part them.
    """
    sharp = [name for name in names if table.singles_out(name)]
    found = _among_the_sharp(table, sharp)
    for name in (name for name in names if name not in sharp):
        narrower = [n for n in names if table.rate(n) >= min(SINGLES_OUT, 2 * table.rate(name))]
        if not table.explained([name]):
            found[name] = Judgement(Fit.NOTHING)
        elif table.is_covered(name, narrower):
            found[name] = Judgement(
                Fit.WIDER, tuple(n for n in narrower if table.shared(name, [n]))
            )
        else:
            found[name] = Judgement(Fit.BLUNT)
    return found


def _among_the_sharp(table: Table, names: Sequence[str]) -> dict[str, Judgement]:
    def meeting(name: str, among: Names) -> tuple[str, ...]:
        return tuple(n for n in among if n != name and table.shared(name, [n]))

    spare = [n for n in names if table.is_covered(n, [other for other in names if other != n])]
    contested = [
        name
        for name in names
        if table.shared(name, meeting(name, spare)) > SLACK * table.explained([name])
    ]
    found = {}
    for name in names:
        if name in spare:
            twins = meeting(name, contested)
            part = Judgement(Fit.PART, meeting(name, names))
            found[name] = Judgement(Fit.TIED, twins) if twins else part
        elif name in contested:
            found[name] = Judgement(Fit.TIED, meeting(name, spare))
        else:
            found[name] = Judgement(Fit.SHARP)
    return found


def leaders(table: Table, judged: Mapping[str, Judgement]) -> list[str]:
    """Those whose occurrences count as explained.

    A blunt one counts only until a narrower one is found inside it. Otherwise "everything since the
    deploy" would hide the second cause for good.
    """
    found = [name for name, one in judged.items() if one.fit in (Fit.SHARP, Fit.TIED)]
    blunt = [name for name, one in judged.items() if one.fit is Fit.BLUNT]
    for name in sorted(blunt, key=table.rate, reverse=True):
        if not any(table.is_covered(leader, [name]) for leader in found):
            found.append(name)
    return found
