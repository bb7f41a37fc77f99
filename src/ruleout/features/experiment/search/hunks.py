"""A search for the hunks of one commit that bring the symptom."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ruleout.calls import Call
from ruleout.case.payloads.proofs import SwitchDetails
from ruleout.case.proofs.origins import SHORT
from ruleout.case.proofs.searches import Items, Search, spans
from ruleout.casework.experiments.baseline import Baseline
from ruleout.casework.observing.probing import Prober
from ruleout.errors import BadInput
from ruleout.features.experiment.search.commits import setups_of, taken
from ruleout.features.experiment.search.edits import Pieces
from ruleout.features.experiment.search.space import Lead
from ruleout.gate.rule import Step
from ruleout.methods.experiment import Counts, Seen
from ruleout.methods.shrinking import Shrinking
from ruleout.running.sides import SideSetup
from ruleout.text import counted
from ruleout.worktree import repository


class Hunk(NamedTuple):
    path: str
    lines: list[int]  # in the commit's file. Of a deletion, the line after it
    text: str


class Hunks(Pieces):
    """First the fewest files, since the hunks of one file often do not build apart."""

    kind, wanted = "hunks", Seen.PRESENT

    def __init__(self, prober: Prober, baseline: Baseline, rev: str, keep: Sequence[str]):
        found = repository.history(baseline.tree.root, f"{rev}^", rev)
        self._change: SwitchDetails = {"culprit": list(found.parents)[-1], "before": found.good}
        found_by_bisect = baseline.state.hypotheses.get(self.name(()))
        if not keep and found_by_bisect and found_by_bisect.switch:
            keep = found_by_bisect.switch.details.get("keep", ())
        self._change |= {"keep": list(keep), "same_tests": True}
        after, before = (side.snapshot or "" for side in setups_of(baseline, self._change))
        super().__init__(prober, baseline, before, after)
        if not self.size:
            raise BadInput(f"{rev} changes nothing but tests and kept files.")
        self._paths = list(dict.fromkeys(piece.path for piece in self._pieces))
        self.smallest: Items = tuple(self.free)  # so far, of the sets that showed the symptom

    def start(self, looks: Counts) -> None:
        self._looks, self._has_files = looks, False
        self._files = Shrinking(len(self._paths), Seen.PRESENT, looks)

    def _in_files(self, places: Items) -> Items:
        paths = {self._paths[place] for place in places}
        return tuple(item for item, piece in enumerate(self._pieces) if piece.path in paths)

    def next(self) -> Items | None:
        if self._has_files:
            return super().next()
        places = self._files.next()
        return None if places is None else self._in_files(places)

    def add(self, trial: Items, seen: Seen, value: float | None) -> None:
        if seen is Seen.PRESENT and len(trial) < len(self.smallest):
            self.smallest = trial
        if self._has_files:
            super().add(trial, seen, value)
            return
        paths = {self._pieces[item].path for item in trial}
        self._files.add((at for at, path in enumerate(self._paths) if path in paths), seen)
        if (found := self._files.finding) and found.needed:
            self.free, self._has_files = self._in_files(found.needed), True
            super().start(self._looks)
            self._pinned = []  # the other files stay as in the parent

    def finding(self) -> tuple[str, Items] | None:
        if self._has_files:
            return super().finding()
        found = self._files.finding
        return found and ("none-needed" if found.ending == "needed" else found.ending.value, ())

    def setup(self, trial: Items) -> SideSetup:
        return SideSetup(self._with(trial))

    def hunk(self, item: int) -> Hunk:
        path, edit = self._pieces[item]
        first = int(self.place(item).rpartition(":")[2]) if edit else 1
        count = max(1, len(edit.lines)) if edit else 0
        return Hunk(path, list(range(first, first + count)), self.text(item))

    def headline(self, ending: str, found: Items) -> str:
        commit = self._change["culprit"][:SHORT]
        hunks = counted(self.size, "hunk")
        return {
            "needed": f"the symptom needs {len(found):,} of {hunks} of {commit}",
            "none-needed": f"the symptom shows before {commit} too",
            "never-shows": f"the symptom does not show at {commit}",
            "broken": f"the probe is broken at {commit}",
        }[ending]

    def name(self, found: Items) -> str:
        """As `bisect` names it, so that these hunks take the place of the whole commit."""
        return f"commit_{self._change['culprit'][:SHORT]}"

    def leads(self, search: Search) -> Iterator[Lead]:
        if search.ending == "needed":
            change: SwitchDetails = {**self._change, "hunks": spans(search.found)}
            paths = sorted({self._pieces[item].path for item in search.found})
            yield Lead(taken(self.baseline, change), paths)

    def remedy(self, ending: str, again: Call) -> Step:
        if ending == "none-needed":
            return Step(again.plus(commit="REV"), "name the commit that bisect finds")
        return Step(again.plus(keep="PATH"), "if that commit lacks today's test")
