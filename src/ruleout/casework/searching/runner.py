"""One sitting of a search: its runs, and then their one record.

As in an experiment, each run is noted in a file as it ends, so that `kill -9` loses none.
"""

import os
import re
import time
from contextlib import suppress
from typing import cast

from ruleout.calls import Call
from ruleout.case import events
from ruleout.case.payloads.proofs import SearchedDetails, SearchFacts
from ruleout.case.probe import symptom_counts
from ruleout.case.proofs.searches import SEEN, Items, Search, items_in, searches, spans
from ruleout.case.state import State
from ruleout.casework.campaigns.baseline import Arm
from ruleout.casework.campaigns.experiment import Allowance, interruptible
from ruleout.casework.cases import Case
from ruleout.casework.pending import new_record
from ruleout.casework.searching.space import Bisecting, Quest
from ruleout.casework.writing import commit
from ruleout.errors import RuleoutError
from ruleout.ledger.hashes import sha256
from ruleout.methods.experiment import Counts, Seen
from ruleout.probes.switching.errors import disk_errors
from ruleout.project import mask, state_folder
from ruleout.running.runner import Run
from ruleout.running.sides import rigged
from ruleout.text import clip, counted, printable

_FINDS = ("culprit", "range", "needed")
_LABELS_KEPT = 200


class Sitting:
    def __init__(self, case: Case, quest: Quest, again: Call, name: str | None):
        self.case, self._quest, self._again, self._name = case, quest, again, name
        self.broken: Run | None = None  # the last run, if it was broken
        state = case.state
        probe = quest.prober.look.flags["probe"]["key"]
        self._key = sha256(ascii([probe, quest.kind, *quest.identity]))[:24]
        last = next((one for one in searches(state) if one.facts["key"] == self._key), None)
        self._last = last if last and _holds(state, last) else None
        self._runs = list(self._last.runs) if self._last else []
        self._looks = self._last.facts["looks"] if self._last else list(symptom_counts(state))
        log = sha256(ascii([case.id, self._key, last and last.entry.hash]))
        self._log = os.path.join(state_folder(case.project, create=True), f"runs-{log[:24]}")
        self._start, self._longest, self._made = time.monotonic(), 0.0, 0

    def conduct(self, allowance: Allowance) -> Search:
        """However it ends, the runs that were made are recorded."""
        with suppress(FileNotFoundError), open(self._log, encoding="latin-1") as log:
            self._runs += re.findall(r"(?m)^([\d,-]*) ([pab])$", log.read())
        self._quest.start(Counts(*self._looks))
        for trial, letter in self._runs:
            self._quest.add(items_in(trial), Seen(SEEN[letter]))
        if self._last and self._last.ending:
            name = self._name_for(self._last.ending, self._last.found)
            return self._last if name == self._last.name else self._record()
        with interruptible():
            try:
                self._run(allowance)
            except BaseException as error:
                if self._made:
                    with suppress(RuleoutError, OSError):  # the notes keep the runs till next time
                        label = self._record().label
                        error.add_note(f"{label} keeps the runs; the same call goes on.")
                raise
            return self._record()

    def left(self, allowance: Allowance) -> Allowance | None:
        """What remains of the allowance, if another run fits in it. The first always does."""
        seconds = allowance.seconds - (time.monotonic() - self._start)
        runs = allowance.runs and allowance.runs - self._made
        if self._made and (runs == 0 or seconds < self._longest):
            return None
        return allowance._replace(seconds=seconds, runs=runs)

    def _run(self, allowance: Allowance) -> None:
        quest, project = self._quest, self.case.project
        known = [Arm(quest.ground.baseline)]  # so that the user's edits are held from the start
        with rigged(project, quest.prober, quest.ground.tree, known, quest.ground.products) as rig:
            quest.ground.notes += filter(None, [rig.recovered])
            while self.left(allowance) and (trial := quest.next()) is not None:
                began = time.monotonic()
                project._ticker(lambda: self._progress(trial))
                got = rig.run(quest.arm(trial))
                with disk_errors("note a run"), open(self._log, "a", encoding="ascii") as log:
                    log.write(f"{spans(trial)} {got.seen[0]}\n")
                self._runs.append((spans(trial), got.seen[0]))
                self._made += 1
                self.broken = got if got.seen is Seen.BROKEN else None
                quest.add(trial, got.seen)
                self._longest = max(self._longest, time.monotonic() - began)

    def _progress(self, trial: Items) -> str:
        return self.shown(f"run {len(self._runs) + 1}: {self._quest.progress(trial)}")

    def shown(self, text: str, width: int = 400) -> str:
        return clip(mask(self.case.project, printable(text)), width)

    def _name_for(self, ending: str, found: Items) -> str | None:
        if ending not in _FINDS:
            return None
        own = re.sub(r"\W+", "_", self.shown(self._quest.name(found))).strip("_")[:60]
        return self._name or own

    def _record(self) -> Search:
        quest, project = self._quest, self.case.project
        facts: SearchFacts = {
            "kind": quest.kind,
            "key": self._key,
            "size": quest.size,
            "trials": [trial for trial, _ in self._runs],
            "sequence": "".join(letter for _, letter in self._runs),
            "looks": self._looks,
        }
        said = "unfinished"
        found: Items = ()
        if finding := quest.finding():
            ending, found = finding
            facts["ending"], facts["found"] = ending, spans(found)
            if name := self._name_for(ending, found):
                facts["name"] = name
            said = self.shown(quest.headline(ending, found))
        items = set(found[:_LABELS_KEPT] + found[-1:])
        if isinstance(quest, Bisecting):
            items |= {0, quest.size - 1, *map(int, facts["trials"])}
            later = {item for item in items if item > found[-1]} if "name" in facts else set()
            if aside := later and later - quest.descendants(found[0]):
                facts["aside"] = spans(sorted(aside))
        asked = {"file": self._again.places[0]} if self._again.places else {}
        details: SearchedDetails = {
            "labels": {str(item): self.shown(quest.label(item), 200) for item in sorted(items)},
            "asked": {
                flag: mask(project, printable(value))
                if isinstance(value, str)
                else cast("bool | list[str]", value)
                for flag, value in {**asked, **self._again.flags}.items()
            },
        }
        # A title cannot be redacted, so the user's text is in the content.
        title = f"Searched {quest.size:,} {quest.kind} in {counted(len(self._runs), 'run')}"
        payload = events.SEARCHED({"search": facts}, details)
        written = commit(self.case, lambda now: new_record(now.state, payload, title, said))
        self.case = written.case
        with suppress(FileNotFoundError):
            os.unlink(self._log)
        return Search(written.entry)


def _holds(state: State, search: Search) -> bool:
    """Whether to go on from its runs. After a dead end, the user may have mended anything."""
    tried = search.experiment(state)
    is_refuted = tried is not None and tried.result in ("persists", "broken")
    return search.ending is None or (search.name in state.hypotheses and not is_refuted)
