"""The runs of a search in one call, and then their one record."""

import os
import re
from itertools import chain, repeat
from typing import cast

from ruleout.calls import Call
from ruleout.case import events
from ruleout.case.payloads.proofs import SearchedDetails, SearchFacts
from ruleout.case.probe import symptom_counts
from ruleout.case.proofs.searches import SEEN, Items, Search, items_in, searches, spans
from ruleout.case.state import State
from ruleout.casework.cases import Case
from ruleout.casework.experiments.baseline import switching
from ruleout.casework.pending import new_record
from ruleout.casework.writing import commit
from ruleout.features.experiment.search.space import Bisecting, SearchSpace
from ruleout.ledger.hashes import sha256
from ruleout.methods.experiment import Counts, Seen
from ruleout.project import mask, state_folder
from ruleout.running.budget import Budget
from ruleout.running.loop import Loop, RunLog, if_cut_short, interruptible
from ruleout.running.runner import Run
from ruleout.running.sides import SideSetup
from ruleout.text import clip, counted, printable

_FINDS = ("culprit", "range", "needed")
_LABELS_KEPT = 200


class SearchRunner:
    def __init__(self, case: Case, space: SearchSpace, again: Call, name: str | None):
        self.case, self._space, self._again, self._name = case, space, again, name
        self.broken: Run | None = None  # the last run, if it was broken
        state = case.state
        probe = space.prober.observation.flags["probe"]["key"]
        self._key = sha256(ascii([probe, space.kind, *space.identity]))[:24]
        last = next((one for one in searches(state) if one.facts["key"] == self._key), None)
        self._last = last if last and _holds(state, last) else None
        self._runs = list(self._last.runs) if self._last else []
        self._readings = list(self._last.facts.get("readings", ())) if self._last else []
        self._looks = self._last.facts["looks"] if self._last else list(symptom_counts(state))
        log = sha256(ascii([case.id, self._key, last and last.entry.hash]))
        folder = state_folder(case.project, create=True)
        self._log = RunLog(os.path.join(folder, f"runs-{log[:24]}"))

    def conduct(self, budget: Budget) -> Search:
        """However it ends, the runs that were made are recorded."""
        noted = re.findall(r"(?m)^([\d,-]*) ([pab])([\d.e+-]*)$", self._log.notes())
        self._runs += [(trial, letter) for trial, letter, _ in noted]
        self._readings += [float(value or 0) for *_, value in noted]
        self._space.start(Counts(*self._looks))
        for (trial, letter), value in zip(
            self._runs, chain(self._readings, repeat(0)), strict=False
        ):
            self._space.add(items_in(trial), Seen(SEEN[letter]), value)
        if self._last and self._last.ending:
            name = self._name_for(self._last.ending, self._last.found)
            return self._last if name == self._last.name else self._record()
        with interruptible():
            with if_cut_short(lambda: self._record().label if budget.made else None):
                self._run(Loop(self.case.project, budget, self._log))
            return self._record()

    def _run(self, loop: Loop) -> None:
        space, baseline = self._space, self._space.baseline
        known = [SideSetup(baseline.then)]  # so that the user's edits are held from the start
        with switching(space.prober, baseline.tree, known, baseline.products) as sides:
            baseline.notes += filter(None, [sides.recovered])
            for trial, got in loop.each(
                space.next, lambda items: sides.run(space.setup(items)), self._progress
            ):
                self._log.add(space.kind, got, f"{spans(trial)} {got.seen[0]}{got.value or ''}\n")
                self._readings.append(got.value or 0.0)
                self._runs.append((spans(trial), got.seen[0]))
                self.broken = got if got.seen is Seen.BROKEN else None
                space.add(trial, got.seen, got.value)

    def _progress(self, trial: Items) -> str:
        return self.shown(f"run {len(self._runs) + 1}: {self._space.progress(trial)}")

    def shown(self, text: str, width: int = 400) -> str:
        return clip(mask(self.case.project, printable(text)), width)

    def _name_for(self, ending: str, found: Items) -> str | None:
        if ending not in _FINDS:
            return None
        own = re.sub(r"\W+", "_", self.shown(self._space.name(found))).strip("_")[:60]
        return self._name or own

    def _record(self) -> Search:
        space, project = self._space, self.case.project
        facts: SearchFacts = {
            "kind": space.kind,
            "key": self._key,
            "size": space.size,
            "trials": [trial for trial, _ in self._runs],
            "sequence": "".join(letter for _, letter in self._runs),
            "looks": self._looks,
        }
        if measure := space.prober.definition.measure:
            facts["measure"], facts["readings"] = measure, self._readings
        said = "unfinished"
        found: Items = ()
        if finding := space.finding():
            ending, found = finding
            facts["ending"], facts["found"] = ending, spans(found)
            if name := self._name_for(ending, found):
                facts["name"] = name
            said = self.shown(space.headline(ending, found))
        items = set(found[:_LABELS_KEPT] + found[-1:])
        if isinstance(space, Bisecting):
            items |= {0, space.size - 1, *map(int, facts["trials"])}
            later = {item for item in items if item > found[-1]} if "name" in facts else set()
            if aside := later and later - space.descendants(found[0]):
                facts["aside"] = spans(sorted(aside))
        asked = {"file": self._again.places[0]} if self._again.places else {}
        details: SearchedDetails = {
            "labels": {str(item): self.shown(space.label(item), 200) for item in sorted(items)},
            "asked": {
                flag: mask(project, printable(value))
                if isinstance(value, str)
                else cast("bool | list[str]", value)
                for flag, value in {**asked, **self._again.flags}.items()
            },
        }
        # A title cannot be redacted, so the user's text is in the content.
        title = f"Searched {space.size:,} {space.kind} in {counted(len(self._runs), 'run')}"
        payload = events.SEARCHED({"search": facts}, details)
        written = commit(self.case, lambda now: new_record(now.state, payload, title, said))
        self.case = written.case
        self._log.drop_notes()
        return Search(written.entry)


def _holds(state: State, search: Search) -> bool:
    """Whether to go on from its runs. After a dead end, the user may have mended anything."""
    tried = search.experiment(state)
    is_refuted = tried is not None and tried.result in ("persists", "broken")
    return search.ending is None or (search.name in state.hypotheses and not is_refuted)
