"""An experiment as a reader meets it: two lanes of runs, their rates, and the change."""

from collections import Counter
from collections.abc import Iterator
from math import ceil
from shlex import quote
from statistics import median
from typing import NamedTuple

from ruleout.case.entries import Entry
from ruleout.case.facts import Cause, Evidence, named
from ruleout.case.measures import amount, spread
from ruleout.case.proofs.experiments import (
    SIDES,
    Experiment,
    bound_of,
    experiments,
    in_today,
    is_measured,
    need_for,
)
from ruleout.case.proofs.origins import RESULTS, SHORT, TODAY, origin_of
from ruleout.case.state import State
from ruleout.methods.experiment import Counts, Reason, Result, Side
from ruleout.reports.searches import sides_found
from ruleout.text import capital, listed, printable

# Up to this many runs each has a column of its own, which is still two pixels wide on a phone.
_MOST_SINGLE = 120
_MOST_COLUMNS = 60
# Each side's letters for a present, an absent and a broken run.
_SIDES = {Side.AS_WAS: "pab", Side.CHANGED: "PAB"}
_MEANINGS: dict[Result | Reason, str] = {
    Result.REMOVES: "The symptom never showed with the change.",
    Result.REDUCES: "The symptom showed less often with the change. Something else causes it too.",
    Result.PERSISTS: "The symptom still shows. The change is no clear help, or missed the run.",
    Result.UNDECIDED: "The runs are too few to decide.",
    Reason.CHANGE_BREAKS: "The change breaks the probe, so the runs measure nothing.",
    Reason.NO_LONGER_SHOWS: "The symptom stopped showing as it was, so the runs measure nothing.",
    Reason.BOTH_BROKEN: "The probe is broken on both sides, so the runs measure nothing.",
    Reason.AS_WAS_BROKEN: "The probe is broken without the change, so the runs measure nothing.",
}
_MEASURED = {
    Result.REMOVES: "The gain is at least a tenth.",
    Result.REDUCES: "The gain is real, but is not shown to reach a tenth.",
    Result.PERSISTS: "The runs show no gain of a tenth.",
}
_BOUNDED = (Result.REMOVES, Result.REDUCES)
STRIP_KEY = "x shows the symptom, o is clean, ? is broken"


class Lane(NamedTuple):
    """One side. Its columns line up with the other side's, in the order of the runs."""

    title: str
    counts: Counts
    median: str  # empty unless the probe reads a number
    columns: list[Counts]
    spread: str = ""  # with --measure, this stands in place of the counts

    @property
    def rate(self) -> str:
        """Rounding never turns a rare symptom into none, or a rare clean run into none."""
        if self.spread:
            return self.median or "no reading"
        rate = self.counts.rate
        if not self.counts.sound:
            return "no rate"
        if 0 < rate < 0.001 or 0.999 < rate < 1:
            return "under 0.1%" if rate < 0.5 else "over 99.9%"
        return f"{rate:.1%}" if 0 < rate < 0.02 or 0.98 < rate < 1 else f"{rate:.0%}"


class Switch(NamedTuple):
    """What one name changes."""

    title: str
    entry: Entry
    settings: list[tuple[str, str]]  # what is done, and the user's words for it
    patch: list[tuple[str, str]]  # each line's kind (head, hunk, added, removed or kept) and text
    lacking: str  # what the record does not hold


class Sheet:
    """All that the views say of one experiment."""

    def __init__(self, state: State, one: Experiment):
        self._state, self._one = state, one
        self.label, self.names, self.tally = one.label, one.names, one.tally
        origin, self.today = origin_of(state, one.names), "today" in one.facts
        self.sides = sides_of(state, one)
        self.title = origin.title if origin else named(one.names)
        self.result = self.tally.result
        self.reads = RESULTS.get(self.result, self.result) if origin else one.result
        self.meaning = _MEANINGS[self.tally.reason or self.result]
        for usual, own in zip(SIDES, self.sides, strict=True):
            self.meaning = self.meaning.replace(usual, own)
        if origin and (self.result is Result.PERSISTS or self.tally.reason):
            self.meaning = f"The runs do not show that it brings the symptom {self.sides[0]}."
        if one.result == "unreached":
            self.meaning = "The probe read none of the switched files, so the runs say nothing."
        self.bound = bound_of(self.tally, self.sides) if self.result in _BOUNDED else ""
        self.sequence = one.sequence
        self.runs = runs = len(one.sequence)
        self.per_column = 1 if runs <= _MOST_SINGLE else ceil(runs / _MOST_COLUMNS)
        cuts = range(0, runs, self.per_column)
        stretches = [Counter(one.sequence[at : at + self.per_column]) for at in cuts]
        self.lanes = [
            Lane(
                capital(title),
                getattr(self.tally, side),
                self._median(side),
                [Counts(*(stretch[letter] for letter in letters)) for stretch in stretches],
            )
            for title, (side, letters) in zip(self.sides, _SIDES.items(), strict=True)
        ]
        self.tallest = max((c.rate for lane in self.lanes for c in lane.columns), default=0) or 1
        self.is_measured = is_measured(self.tally)
        if is_measured(tally := self.tally):
            self.meaning = _MEASURED.get(self.result, self.meaning)
            self.bound = "" if tally.reason else bound_of(tally, self.sides)
            self.lanes = [
                lane._replace(
                    median=amount(median(values), tally.measure) if values else "",
                    spread=spread(values, tally.measure) if values else "no sound run",
                )
                for lane, values in zip(self.lanes, tally.values.values(), strict=True)
            ]
        elif self.result is Result.REDUCES and not self.tally.differs:
            self.meaning = "It is clearly faster, but still past the threshold."

    def _median(self, side: Side) -> str:
        details = self._one.evidence.entry.details
        if not (values := details.get("values", {}).get(side)):
            return ""
        look = self._state.evidence[self._one.evidence.flags["rests_on"][0]]
        middle = median(values)
        said = f"{middle:,.0f}" if 1000 <= abs(middle) < 1e15 else f"{middle:.4g}"
        said += " s" if look.flags["probe"]["how"] == "seconds" else ""
        kept = len(values)
        return said + (f" (last {kept:,})" if kept < getattr(self.tally, side).sound else "")

    @property
    def switches(self) -> list[Switch]:
        entries = ((name, self._state.hypotheses[name].switch) for name in self.names)
        return [_switch(self._state, name, e) for name, e in entries if e and not self.today]


def sides_of(state: State, one: Experiment) -> tuple[str, str]:
    origin = origin_of(state, one.names)
    return TODAY if "today" in one.facts else origin.sides if origin else SIDES


def sheets(state: State, cause: Cause) -> list[Sheet]:
    """The experiments that count: the cause's, those that show its members' need, the latest."""
    needs = [need_for(state, name, cause) for name in cause]
    latest_first = list(experiments(state).values())[::-1]
    ordered = sorted(latest_first, key=lambda x: (set(x.names) != set(cause), x not in needs))
    pairs = ((one, in_today(state, one.names[0])) for one in ordered)
    return [Sheet(state, one) for pair in pairs for one in pair if one]


def strips(sequence: str, sides: tuple[str, str], width: int = 60) -> str:
    """The runs in order as two lines of text, wrapped together."""
    parts, room = [], max(map(len, sides)) + 1
    for at in range(0, len(sequence), width):
        lines = []
        for title, letters in zip(sides, _SIDES.values(), strict=True):
            marks = dict(zip(letters, "xo?", strict=True))
            drawn = "".join(marks.get(letter, " ") for letter in sequence[at : at + width])
            lines.append(f"{capital(title):<{room}}|{drawn}|")
        parts.append("\n".join(lines))
    return "\n\n".join(parts)


def reading_of(look: Evidence) -> list[tuple[str, str]]:
    """The probe, as it was given."""
    details = look.entry.details
    folder, extract = details.get("folder"), details.get("extract")
    parts = (
        ("Probe", look.command),
        ("In", folder != "." and folder),
        ("Read by", details.get("read_by")),
        ("Value at", extract),
        ("Set-up", details.get("setup")),
        ("Suite", details.get("suite")),
    )
    return [(title, words) for title, words in parts if words]


def _switch(state: State, name: str, entry: Entry) -> Switch:
    details, facts, origin = entry.details, entry.facts["switch"], origin_of(state, (name,))
    reverted = f"{details.get('revert', '')[:SHORT]} {details.get('subject', '')}"
    settings = [("Sets", f"{key}={quote(value)}") for key, value in details.get("env", {}).items()]
    settings += [("Unsets", key) for key in details.get("unset", ())]
    stated = (
        ("Reverts", reverted.strip()),
        ("Adds to the probe", details.get("args")),
        ("Switched on by", details.get("do")),
        ("Switched off by", details.get("undo")),
        ("Includes the edits of", listed(facts.get("includes", ()))),
        ("Changes, with the lines left to git", listed(facts.get("in_git", ()))),
        *sides_found(entry),
    )
    settings += [(title, words) for title, words in stated if words]
    patch, lacking = list(_patch_lines(details.get("patch") or details.get("diff", ""))), ""
    if entry.record.text is None:
        lacking = "The change was redacted."
    elif not patch and (rest := {*facts.get("paths", ())} - {*facts.get("in_git", ())}):
        files = listed(sorted(rest))
        lacking = f"The patch to {files} is not on record: it holds a secret, or is too large."
    elif facts.get("withheld"):
        lacking = "A part of the change is not on record: a secret, or an untracked or large file."
    elif origin and origin.kind == "commit" and not patch:
        lacking = "Its diff is not on record. See it with `git show`."
    title = f"What {origin.title} brought" if origin else f"The change of {name}"
    if origin and origin.is_shrunk:
        title = "The hunks that the symptom needs"
    elif origin and origin.suspects[1:]:
        title = f"What the {len(origin.suspects):,} {origin.kind}s brought"
    return Switch(title, entry, settings, patch, lacking)


def _patch_lines(patch: str) -> Iterator[tuple[str, str]]:
    """The patch less what no reader can use: object ids, and the encoded bytes of binary files."""
    part = "head"
    for line in printable(patch).removesuffix("\n").split("\n") if patch else ():
        if line.startswith(("diff ", "@@")):
            part = "head" if line[0] == "d" else "hunk"
            yield part, line
        elif part == "hunk":
            yield {"+": "added", "-": "removed"}.get(line[:1], "kept"), line
        elif part == "head" and not line.startswith("index "):
            yield part, line
            part = "binary" if line == "GIT binary patch" else part
