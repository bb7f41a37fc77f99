"""Find the conditions on a table's columns that pick out the rows which were hit.

A real cause hits only some of its rows, amid hits that happen anyway. So a condition is scored by
the likelihood ratio of "its rows have a rate of their own" against "all rows have one rate", less
a price for each term. A beam search finds the best on one half of the rows. Whatever it finds
must then stand out in the other half, where chance passes at most once in 100.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_MOST_TERMS = 3
_MOST_CONDITIONS = 5
_BEAM = 8
_PASSES = math.log(100)  # chance reaches a log-likelihood ratio of x at most once in e^x
# With many rows any slight unevenness is significant, so a term must also add this share.
_WORTH_A_TERM = 0.1
# Real tables are uneven. Rows count as raised only at this multiple of the rate elsewhere.
_RAISED = 2
# A further condition needs a far higher multiple, and this share of the first one's weight: the
# hits that it explains, times its rate.
_FAR_RAISED, _LEAST_WEIGHT = 10, 0.04
_NEARLY_ALL = 0.95
_FEW_VALUES = 24
_MOST_EDGES = 2048


class Column(NamedTuple):
    """`values` are codes from 1, with 0 for a missing one. If `ordered`, they are floats or NaN."""

    values: Array
    ordered: bool = False
    rest: int = -1  # the code that stands for all rare values together, and is no value itself


class Term(NamedTuple):
    """A value has `low` equal to `high`, a missing one has neither, and a range may be open."""

    column: int
    low: float | None
    high: float | None

    def holds(self, columns: Sequence[Column], rows: Array) -> Array:
        values = columns[self.column].values[rows]
        if self.low is None or self.high is None:
            return np.asarray(np.isnan(values) if columns[self.column].ordered else values == 0)
        return np.asarray((values >= self.low) & (values <= self.high))


Condition = tuple[Term, ...]


class _Found(NamedTuple):
    score: float  # the log-likelihood ratio, less the prices
    price: float
    terms: Condition


def conditions(columns: Sequence[Column], hit: Array, searched: Array) -> list[Condition]:
    """Each covers what those before it left. `searched` marks the half that the search may see."""
    found: list[Condition] = []
    left, weights = np.arange(len(hit)), []
    while len(found) < _MOST_CONDITIONS:
        seen, unseen = left[searched[left]], left[~searched[left]]
        best = _Search(columns, hit, seen).best()
        if best is None:
            break
        tested = _rows_of(best, columns, unseen)
        if _ratio(hit[tested].sum(), len(tested), hit[unseen].sum(), len(unseen)) < _PASSES:
            break
        whole = _Search(columns, hit, left)
        best = whole.refitted(whole.widened(best))
        inside = _rows_of(best, columns, left)
        left = np.setdiff1d(left, inside, assume_unique=True)
        weights.append(hit[inside].sum() * hit[inside].mean())
        is_raised = hit[inside].mean() * len(left) >= _FAR_RAISED * hit[left].sum()
        if found and not (is_raised and weights[-1] >= _LEAST_WEIGHT * weights[0]):
            break
        found.append(best)
    return found


def restating(columns: Sequence[Column], hit: Array) -> list[list[Term]]:
    """For each column that alone fits nearly perfectly, the terms of which any one says so."""
    search, found = _Search(columns, hit, np.arange(len(hit))), []
    for at, column in enumerate(columns):
        if column.ordered:
            terms = [term for _, term in search.terms(at, search.rows)]
            choices = [[term] for term in terms]
        else:
            hits, counts = np.bincount(column.values, hit), np.bincount(column.values)
            codes = np.flatnonzero((hits > _NEARLY_ALL * counts) & (hits > 1)).tolist()
            codes = [code for code in codes if code != column.rest][:5]
            choices = [[Term(at, code or None, code or None) for code in codes]] if codes else []
        for terms in choices:
            inside = np.concatenate([_rows_of((t,), columns, search.rows) for t in terms])
            is_sure = _ratio(hit[inside].sum(), len(inside), search.hits, len(hit)) > 4 * _PASSES
            if is_sure and hit[inside].sum() >= _NEARLY_ALL * max(len(inside), search.hits):
                found.append(terms)
                break
    return found


def _rows_of(terms: Condition, columns: Sequence[Column], rows: Array) -> Array:
    for term in terms:
        rows = rows[term.holds(columns, rows)]
    return rows


def _fit(hits: Any, count: Any) -> Any:
    """The log-likelihood of so many hits, at their own rate."""
    parts = (np.asarray(part, dtype=float) for part in (hits, count - hits))
    return sum(part * np.log(np.maximum(part, 1e-9) / np.maximum(count, 1e-9)) for part in parts)


def _ratio(hits: Any, count: Any, all_hits: Any, rows: int) -> Any:
    """Zero for a group that is hit less often than the rest."""
    gain = _fit(hits, count) + _fit(all_hits - hits, rows - count) - _fit(all_hits, rows)
    return np.where(hits * rows > all_hits * count, gain, 0.0)


class _Search:
    def __init__(self, columns: Sequence[Column], hit: Array, rows: Array):
        self._columns, self._hit, self.rows = columns, hit, rows
        self.hits = int(hit[rows].sum())
        self._binned: dict[int, tuple[Array, Array]] = {}

    def best(self) -> Condition | None:
        best = _Found(0.0, 0.0, ())
        beam = [best] if self.hits else []
        for _ in range(_MOST_TERMS):
            wider = {frozenset(new.terms): new for one in beam for new in self._narrowed(one)}
            beam = sorted(wider.values(), key=lambda one: -one.score)[:_BEAM]
            if beam and beam[0].score > best.score * (1 + _WORTH_A_TERM):
                best = beam[0]
        return best.terms or None

    def widened(self, terms: Condition) -> Condition:
        """Less any term that leaves out no row, or only rows whose rate is raised too."""
        for term in terms if len(terms) > 1 else ():
            others = tuple(one for one in terms if one != term)
            wide = _rows_of(others, self._columns, self.rows)
            hit, inside = self._hit[wide], term.holds(self._columns, wide)
            elsewhere = (self.hits - hit.sum()) / max(1, len(self.rows) - len(wide))
            raised = max(_RAISED * elsewhere, hit[inside].mean() / 5)
            if inside.all() or hit[~inside].mean() > raised:
                return self.widened(others)
        return terms

    def refitted(self, terms: Condition) -> Condition:
        """With the ends of each range set by these rows."""
        for at, term in enumerate(terms):
            if term.low != term.high:
                others = _rows_of(terms[:at] + terms[at + 1 :], self._columns, self.rows)
                ranges = [one for one in self.terms(term.column, others) if one[1].low is not None]
                best = max(ranges, key=lambda one: one[0][0] - one[0][1], default=(0, term))
                terms = (*terms[:at], best[1], *terms[at + 1 :])
        return terms

    def _narrowed(self, found: _Found) -> Iterator[_Found]:
        rows = _rows_of(found.terms, self._columns, self.rows)
        for at in {*range(len(self._columns))} - {term.column for term in found.terms}:
            for (ratio, own), term in self.terms(at, rows):
                price = found.price + own
                if ratio - price > found.score:
                    yield _Found(ratio - price, price, (*found.terms, term))

    def terms(self, at: int, rows: Array) -> Iterator[tuple[tuple[float, float], Term]]:
        """The best terms of one column among these rows, each with its ratio and its price."""
        column = self._columns[at]
        codes, edges = self._bins(at) if column.ordered else (column.values, None)
        own = codes[rows]
        size = 0 if edges is None else 2 * len(edges) + 2
        counts = np.bincount(own, minlength=size)
        hits = np.bincount(own[self._hit[rows]], minlength=len(counts))
        # A term's price is what it takes to name it among all those that could have been chosen.
        choices = int(np.count_nonzero(counts))
        price = math.log(len(self._columns) * max(choices, 2))
        ratios = _ratio(hits, counts, self.hits, len(self.rows))
        for code in np.argsort(-ratios)[:3].tolist():
            if ratios[code] > 0 and code != column.rest and (edges is None or code % 2 == 0):
                value = code if edges is None or not code else float(edges[code // 2 - 1])
                term = Term(at, value, value) if code else Term(at, None, None)
                yield (float(ratios[code]), price), term
        if edges is not None and len(edges) > 1:
            yield from self._ranges(at, edges, hits[1:], counts[1:], price)

    def _bins(self, at: int) -> tuple[Array, Array]:
        """A range ends at a value that was hit. Each such value is an even bin."""
        if at not in self._binned:
            values = self._columns[at].values
            edges = np.unique(values[self.rows[self._hit[self.rows]]])
            edges = edges[~np.isnan(edges)]
            if len(edges) > _MOST_EDGES:
                edges = edges[np.linspace(0, len(edges) - 1, _MOST_EDGES).astype(int)]
            own = values[self.rows]
            place = np.searchsorted(edges, own)
            bins = 1 + 2 * place + (np.append(edges, np.nan)[place] == own)
            codes = np.zeros(len(values), np.uint16)
            codes[self.rows] = np.where(np.isnan(own), 0, bins)
            self._binned[at] = codes, edges
        return self._binned[at]

    def _ranges(
        self, at: int, edges: Array, hits: Array, counts: Array, price: float
    ) -> Iterator[tuple[tuple[float, float], Term]]:
        hit_sums, sums = (np.concatenate([[0], np.cumsum(one)]) for one in (hits, counts))

        def ratio(start: Any, end: Any) -> Any:
            inside = hit_sums[end] - hit_sums[start], sums[end] - sums[start]
            return _ratio(*inside, self.hits, len(self.rows))

        # Few numbers are more likely codes than amounts, so a range of them is dearer than a value.
        share = 1 - 2 * _WORTH_A_TERM if len(edges) <= _FEW_VALUES else 1
        starts, last = np.arange(1, len(hits), 2), len(hits)
        above, below = ratio(starts, last), ratio(0, starts + 1)
        yield (above.max() * share, price), Term(at, edges[above.argmax()], math.inf)
        yield (below.max() * share, price), Term(at, -math.inf, edges[below.argmax()])
        # From the best of a coarse grid, move each end in turn to its best place.
        grid = starts[:: max(1, len(starts) // 48)]
        coarse = np.triu(ratio(grid[:, None], np.maximum(grid[:, None], grid[None, :]) + 1))
        start = grid[coarse.argmax() // len(grid)]
        for _ in range(2):
            ends = starts[starts >= start] + 1
            end = ends[ratio(start, ends).argmax()]
            start = starts[ratio(starts[starts < end], end).argmax()]
        between = Term(at, edges[start // 2], edges[end // 2 - 1])
        yield (ratio(start, end) * share, 2 * price), between
