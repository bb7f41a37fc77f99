"""The searches on record.

A search is a lead and never evidence: it chose each run by the last, and stopped when it liked the
answer. Only the experiment that follows it can prove anything.
"""

from collections.abc import Iterable
from itertools import groupby

from ruleout.calls import Call, call
from ruleout.case.entries import Entry
from ruleout.case.payloads import Event
from ruleout.case.probe import LETTERS
from ruleout.case.proofs.experiments import Experiment, experiment_on
from ruleout.case.state import State

Items = tuple[int, ...]
SEEN = {letter: seen for seen, letter in LETTERS.items()}


def spans(items: Iterable[int]) -> str:
    """Ascending numbers in brief.

    >>> spans([0, 1, 2, 7]), items_in("0-2,7")
    ('0-2,7', (0, 1, 2, 7))
    """
    rows = groupby(enumerate(items), lambda pair: pair[1] - pair[0])
    each = ([item for _, item in row] for _, row in rows)
    return ",".join(f"{row[0]}-{row[-1]}" if row[1:] else str(row[0]) for row in each)


def ranges_in(text: str) -> list[range]:
    ends = (span.split("-") for span in text.split(",") if span)
    return [range(int(end[0]), int(end[-1]) + 1) for end in ends]


def items_in(text: str) -> Items:
    return tuple(item for span in ranges_in(text) for item in span)


class Search:
    """A search as of one record, which holds all of its runs so far."""

    def __init__(self, entry: Entry):
        self.entry, self.label = entry, entry.label
        self.facts = entry.facts["search"]
        self.kind, self.size = self.facts["kind"], self.facts["size"]
        self.ending, self.name = self.facts.get("ending"), self.facts.get("name")
        self.runs = list(zip(self.facts["trials"], self.facts["sequence"], strict=False))
        self.is_bisection = self.kind in ("commits", "values")

    @property
    def found(self) -> Items:
        return items_in(self.facts.get("found", ""))

    def label_of(self, item: int) -> str:
        unnamed = f"{'line' if self.kind == 'lines' else 'number'} {item + 1}"
        return self.entry.details.get("labels", {}).get(str(item), unnamed)

    @property
    def again(self) -> Call:
        """The call that goes on with it."""
        asked = dict(self.entry.details.get("asked", {}))
        file = [str(asked.pop("file"))] if "file" in asked else []
        return call("bisect" if self.is_bisection else "shrink", *file, **asked)

    def experiment(self, state: State) -> Experiment | None:
        """The experiment on what it found, if one was made since."""
        one = experiment_on(state, [self.name]) if self.name else None
        return one if one and one.evidence.position > self.entry.position else None


def searches(state: State) -> list[Search]:
    """Each standing search as of its last record, the latest last."""
    standing = (Search(e) for e in state.of(Event.SEARCHED) if state.stands(e.label))
    latest = {one.facts["key"]: one for one in standing}
    return sorted(latest.values(), key=lambda one: one.entry.position)
