"""A search as a reader meets it: a row for each commit or subset, with the runs on it."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ruleout.case.entries import Entry
from ruleout.case.measures import amount
from ruleout.case.proofs.origins import RESULTS
from ruleout.case.proofs.searches import SEEN, Search, items_in, ranges_in, searches
from ruleout.case.state import State
from ruleout.methods.experiment import Counts
from ruleout.text import capital, counted, listed

A_LEAD = "A search is a lead: it chooses each run by the last. Only an experiment proves."
_MOST_SEARCHES, _MOST_ROWS, _MOST_FOUND = 5, 32, 20
_MOST_MARKS = 24  # runs drawn on one row


class Row(NamedTuple):
    """With no runs, it stands for a gap."""

    text: str
    letters: str = ""
    role: str = ""  # good end, bad end, other branch, culprit, suspect or needed
    parts: tuple[range, ...] = ()  # of a subset
    reading: str = ""  # with --measure: the lowest, in place of the counts

    @property
    def marks(self) -> list[str]:
        return [] if self.reading else [SEEN[letter] for letter in self.letters[:_MOST_MARKS]]

    @property
    def counts(self) -> Counts:
        return Counts(*map(self.letters.count, "pab"))

    @property
    def seen(self) -> str:
        if self.reading:
            return "measured"
        return next((SEEN[letter] for letter in "pab" if letter in self.letters), "")

    @property
    def said(self) -> str:
        counts = self.counts
        parts = [f"{counts.present:,} of {counts.sound:,}"] * bool(counts.sound)
        return self.reading or ", ".join(
            parts + [f"{counts.broken:,} broken"] * bool(counts.broken)
        )


class Trail:
    """All that the views say of one search."""

    def __init__(self, state: State, search: Search):
        self.search, self.label, self.size = search, search.label, search.size
        self.title = search.entry.record.title
        self.headline = capital(search.entry.content)
        self.experiment = search.experiment(state)
        result = self.experiment.result if self.experiment else ""
        is_culprit = search.is_bisection or search.kind == "hunks"
        self.reads = RESULTS.get(result, result) if is_culprit else result
        self.found = search.found if search.name else ()
        letters: dict[str, str] = {}
        for trial, letter in search.runs:
            letters[trial] = letters.get(trial, "") + letter
        self.rows = list((self._points if search.is_bisection else self._subsets)(letters))
        shown = () if search.is_bisection else self.found[:_MOST_FOUND]
        self.needed = [search.label_of(item) for item in shown]
        self.more_needed = len(self.found) - len(shown) if shown else 0

    def _points(self, letters: dict[str, str]) -> Iterator[Row]:
        """Of too many, the ends and those nearest to the answer."""
        last, found, noun = self.size - 1, self.found, self.search.kind[:-1]
        roles = dict.fromkeys(items_in(self.search.facts.get("aside", "")), "other branch")
        roles |= {0: "good end", last: "bad end"}
        roles |= dict.fromkeys(found, "suspect" if found[1:] else "culprit")
        centre = found[-1] if found else last
        nearest = sorted(map(int, letters), key=lambda place: abs(place - centre))
        places = sorted({0, last, *found[:_MOST_FOUND], *found[-1:], *nearest[:_MOST_ROWS]})
        for before, place in pairwise([-1, *places]):
            if gap := place - before - 1:
                hidden = sum(len(runs) for at, runs in letters.items() if before < int(at) < place)
                yield Row(counted(gap, noun) + f", with {counted(hidden, 'run')}" * bool(hidden))
            text = self.search.label_of(place)
            yield Row(
                text, letters.get(str(place), ""), roles.get(place, ""), (), self._lowest(place)
            )

    def _lowest(self, place: int) -> str:
        runs = zip(self.search.runs, self.search.facts.get("readings", ()), strict=False)
        values = [value for run, value in runs if run == (str(place), "p")]
        return amount(min(values), self.search.facts["measure"]) if values else ""

    def _subsets(self, letters: dict[str, str]) -> Iterator[Row]:
        """Of too many, the first and the last."""
        rows = []
        for trial, runs in letters.items():
            parts = tuple(ranges_in(trial))
            role = "needed" if self.found and trial == self.search.facts.get("found") else ""
            rows.append(
                Row(counted(sum(map(len, parts)), self.search.kind[:-1]), runs, role, parts)
            )
        half = _MOST_ROWS // 2
        if len(rows) > _MOST_ROWS + 1:
            rows[half:-half] = [Row(f"{len(rows) - _MOST_ROWS:,} more subsets")]
        yield from rows


def trails(state: State) -> list[Trail]:
    """The latest first."""
    return [Trail(state, one) for one in searches(state)[::-1][:_MOST_SEARCHES]]


def sides_found(entry: Entry) -> list[tuple[str, str | None]]:
    """The two sides of a change that a search found."""
    details, file = entry.details, entry.details.get("in_file")
    lines = details.get("taken_out", "").split("\n")[:_MOST_FOUND]
    withheld = f"Withheld. Where it was recorded: ruleout show {entry.label}"
    return [
        ("From", details.get("before")),
        ("To", details.get("culprit")),
        ("Kept as today", listed(details.get("keep", ()))),
        ("Installed by", details.get("value_setup")),
        ("Takes lines out of", file and f"{file}:{details.get('line_numbers')}"),
        *(("Takes out", line) for line in lines),
        ("Their text", withheld if file and entry.withheld is not None else None),
    ]
