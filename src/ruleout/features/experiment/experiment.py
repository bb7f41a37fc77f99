"""The runs of an experiment in one call, and then their one record.

Runs of the same changes on the same files form a pool, and each call goes on from the last.
"""

import re
from collections.abc import Sequence
from typing import cast

from ruleout.case import events
from ruleout.case.facts import Cause, named
from ruleout.case.payloads import ExperimentDetails, Tried
from ruleout.case.payloads.parts import Found
from ruleout.case.payloads.proofs import ExperimentFacts
from ruleout.case.probe import symptom_counts
from ruleout.case.proofs.experiments import (
    SIDES,
    Experiment,
    counts,
    is_measured,
    recorded,
    switch_of,
    tally_of,
)
from ruleout.case.proofs.origins import RESULTS, TODAY, origin_of
from ruleout.case.state import State
from ruleout.case.vocabulary import residual_percent
from ruleout.casework.accepting import notes_after
from ruleout.casework.cases import Case
from ruleout.casework.experiments.baseline import Baseline, switching
from ruleout.casework.observing.probing import Prober
from ruleout.casework.pending import Pending, as_evidence, new_record
from ruleout.casework.writing import Written, commit
from ruleout.errors import BadInput
from ruleout.ledger.hashes import canonical, sha256
from ruleout.methods import ratios
from ruleout.methods.experiment import METHOD, Counts, Result, Seen, Side
from ruleout.methods.rates import runs_expected
from ruleout.project import mask, sandbox, state_folder
from ruleout.running.budget import Budget
from ruleout.running.focus import Focus
from ruleout.running.loop import Loop, RunLog, if_cut_short, interruptible
from ruleout.running.reach import unreached
from ruleout.running.sides import SideRunner, SideSetup
from ruleout.text import capital, clip, listed, printable

FOUND_KINDS = {"commit", "value", "lines"}  # of the changes that a search states
# Asked again about a decided pool, a call makes this many runs before it believes the answer.
_RUNS_TO_BELIEVE = 10
_VALUES_KEPT = 500
_ANOTHER_BUG = "If that is another bug, probe without it."
_RUNS_COMPARED = 3
_REWRITES = "--do rewrites this test"
_LINE_NUMBER = r"(?:line |:)\d+"


def rate_from(below: str | float | None) -> float | None:
    percent = None if below is None else residual_percent(str(below))
    if below is not None and not (percent and percent < 100):
        raise BadInput(f"--below takes a rate such as 1% or 0.01, not {clip(str(below), 40)!r}.")
    return percent and percent / 100


class ExperimentRunner:
    def __init__(
        self,
        case: Case,
        prober: Prober,
        baseline: Baseline,
        names: Cause,
        setups: Sequence[SideSetup],
        today: bool = False,
    ):
        self.today = today
        self.origin = None if today else origin_of(case.state, names)
        self.sides = self.origin.sides if self.origin else TODAY if today else SIDES
        self._titles: dict[str, str] = dict(zip(Side, map(capital, self.sides), strict=True))
        self._case, self._prober, self._baseline, self._names = case, prober, baseline, names
        self._setups = dict(zip(Side, setups, strict=True))
        self._sides: SideRunner | None = None
        state = case.state
        switches = {name: s["digest"] for name in names if (s := switch_of(state, name))}
        probe = prober.observation.flags["probe"]["key"]
        # Files count by their content, so that it is one pool whichever names or flags gave them.
        files = [setup.snapshot and baseline.essence(setup.snapshot) for setup in setups]
        others = sorted(
            digest for name, digest in switches.items() if _is_more_than_files(state, name)
        )
        pool = sha256(canonical([probe, files, others, *["today"] * today]))[:24]
        earlier = [x for x in recorded(state) if x.facts["pool"] == pool and state.stands(x.label)]
        self._last: Experiment | None = earlier[-1] if earlier else None
        self._facts: ExperimentFacts = {
            "probe": probe,
            "pool": pool,
            "method": METHOD,
            "sequence": "",
            "looks": list(symptom_counts(state)),
            "result": Result.UNDECIDED.value,
            "switches": switches,
        }
        if measure := prober.definition.measure:
            self._facts |= {"method": ratios.METHOD, "measure": measure}
        if measure or prober.definition.is_timed:
            self._facts["readings"] = []
        if self._last:
            self._facts = {**self._last.facts, "switches": switches}
        if today:
            self._facts["today"] = True
        last = self._last
        self._findings = list(last.evidence.entry.facts.get("findings", ()) if last else ())
        self._facts.pop("settled", None)
        self._facts.pop("unreached", None)
        kinds = {kind for name in names if (s := switch_of(state, name)) for kind in s["kinds"]}
        self._is_found = bool(kinds & FOUND_KINDS)
        self._is_edited = bool(kinds & {"edits", "patch"})
        self._is_checked = bool(last and last.removes and "unchecked" not in last.facts)
        self._may_settle = bool(last and "settled" in last.facts)
        state_folder(case.project, create=True)
        self._log = RunLog(notes_after(case, pool, self._last))

    @property
    def switched(self) -> list[str]:
        old, new = (setup.snapshot for setup in self._setups.values())
        return self._baseline.tree.changed(old, new) if old and new and not self._is_found else []

    @property
    def held(self) -> list[str]:
        return sorted(self._baseline.held)

    @property
    def on_files(self) -> list[str]:
        switched = listed(self.switched, 4)
        return [*[f"Switched: {switched}."] * bool(switched), *self._baseline.on_tests]

    @property
    def has_commands(self) -> bool:
        return any(setup.commands for setup in self._setups.values())

    def reads(self, result: str) -> str:
        return RESULTS.get(result, result) if self.origin or self.today else result

    def why_broken(self) -> list[str]:
        """For each side that had a broken run in this call, the reason."""
        return [
            f"{self._titles[side]}, a run was broken: {run.why}"
            for (side, seen), run in self._log.first.items()
            if seen is Seen.BROKEN
        ]

    def output(self, side: Side, seen: Seen) -> str:
        run = self._log.first.get((side, seen))
        return run.excerpt() if run else ""

    def passes_with_the_change(self) -> bool:
        clean = self._log.first.get((Side.CHANGED, Seen.ABSENT))
        return clean is not None and clean.exit_code == 0

    def new_lines(self) -> list[str]:
        """What failing runs print only with the change, and every time, which timings do not."""
        if mended := self._mended_tests():
            return mended
        was, now = (
            [run.excerpt().splitlines() for run in self._log.failures[side]] for side in Side
        )
        if not was or len(now) < _RUNS_COMPARED:
            return []
        # An edit moves the lines below it, which is no news.
        usual = {re.sub(_LINE_NUMBER, "", line) for lines in was for line in lines}
        steady = (line for line in now[0] if all(line in lines for lines in now))
        return [line for line in steady if re.sub(_LINE_NUMBER, "", line) not in usual]

    def _mended_tests(self) -> list[str]:
        was, now = (
            [{*run.tests.failed} for run in self._log.failures[side] if run.tests] for side in Side
        )
        if not (was and now and (mended := set.intersection(*was).difference(*now))):
            return []
        gone, left = (listed(sorted(names), 3) for names in (mended, set.union(*now)))
        lines = f"no longer fails: {gone}", f"still fails: {left}. {_ANOTHER_BUG}"
        return [mask(self._baseline.project, line) for line in lines]

    def conduct(self, budget: Budget, below: float | None = None) -> Written:
        """However it ends, the runs that were made are recorded."""
        if below is not None and "measure" not in self._facts:
            self._facts["below"] = below
        with interruptible():
            with if_cut_short(self._record_any):
                self._run(budget)
            return self._record()

    def _record_any(self) -> str | None:
        # Until the switch is ours, the notes may be those of another call that is under way.
        return self._record().entry.label if self._sides and self._log.notes() else None

    def _so_far(self) -> ExperimentFacts:
        noted, facts = re.findall(r"([pabPAB])([\d.e+-]*)", self._log.notes()), self._facts.copy()
        facts["sequence"] += "".join(letter for letter, _ in noted)
        if "readings" in facts:
            facts["readings"] = facts["readings"] + [float(value or 0) for _, value in noted]
        return facts

    def _run(self, budget: Budget) -> None:
        baseline = self._baseline
        with switching(
            self._prober, baseline.tree, self._setups.values(), baseline.products
        ) as sides:
            self._sides, tally = sides, tally_of(self._so_far())
            loop, looks = Loop(self._case.project, budget, self._log), Counts(*self._facts["looks"])
            is_open, below = tally.result is Result.UNDECIDED, self._facts.get("below")
            least = 1 if is_open else _RUNS_TO_BELIEVE * ("unchecked" not in self._facts)
            seconds = baseline.observation.entry.details.get("seconds", 0)
            loop.expect(runs_expected(looks.rate or 1, below) if is_open else least, seconds)
            setups = self._setups[Side.AS_WAS], self._setups[Side.CHANGED]
            focus = Focus(sides, *setups, patience=int(not (looks.absent or self._is_found)))
            loop.compare(
                tally,
                focus.run,
                lambda: f"{named(self._names)}: {counts(tally, self.sides)}",
                until=lambda: budget.made >= least and tally.result is not Result.UNDECIDED,
            )
            self._may_settle = self._may_settle or budget.is_out_of_time
            tally = tally_of(self._settled())
            if tally.result is Result.PERSISTS and self.switched and unreached(sides, *setups):
                self._facts["unreached"] = True
            if tally.result is Result.REMOVES and self._is_edited:
                if is_measured(tally):
                    sides.runner.threshold = ratios.between(*tally.medians)
                self._check(sides, setups, focus, tally.as_was.rate, budget)

    def _settled(self) -> ExperimentFacts:
        """The runs so far, which may be a proof because the time is up."""
        facts = self._so_far()
        tally = tally_of(facts)
        is_short = self._may_settle and "below" not in facts and tally.result is Result.UNDECIDED
        return {**facts, "settled": True} if is_short and tally.settle() else facts

    def _check(
        self,
        sides: SideRunner,
        setups: tuple[SideSetup, SideSetup],
        focus: Focus,
        rate: float,
        budget: Budget,
    ) -> None:
        from ruleout.features.experiment.checking import checked

        if found := checked(self._baseline, sides, setups, focus, rate, budget):
            self._findings = [one for one in self._findings if one["why"] == _REWRITES]
            self._findings += (Found(kind=k, where=at, why=why) for k, at, why in found.concerns)
            # This comes last, so that an interrupted check is never on record as a clean one.
            self._facts["neighbours"], self._is_checked = found.ran, True
        sides.runner.threshold = None

    def _record(self) -> Written:
        assert self._sides
        observation, baseline = self._baseline.observation, self._baseline
        baseline.notes += filter(None, [self._sides.recovered])
        for path in filter(baseline.is_test, sorted(self._sides.rewritten)):
            rewrite = Found(kind="probe-changed", where=printable(path), why=_REWRITES)
            self._findings += [rewrite] * (rewrite not in self._findings)
        facts = self._settled()
        tally = tally_of(facts)
        facts["result"] = tally.result.value
        facts.pop("unchecked", None)
        if tally.result is Result.REMOVES and self._is_edited and not self._is_checked:
            facts["unchecked"] = True
        stated: Tried = {"experiment": facts, "captured": True, "rests_on": [observation.label]}
        if self._findings:
            stated["findings"] = self._findings
        if self._last:
            stated["rests_on"].append(self._last.label)
        details: ExperimentDetails = {"command": observation.command or ""}
        if where := sandbox.remarks(observation.source).get("ran"):
            details["ran"] = where
        earlier = cast(ExperimentDetails, self._last.evidence.entry.details if self._last else {})
        if doubt := self._log.doubt or earlier.get("doubt"):
            stated["doubtful"], details["doubt"] = True, doubt
        values = earlier.get("values", {}).copy()
        for side, seen in self._log.values.items():
            values[str(side)] = [*values.get(side, ()), *seen][-_VALUES_KEPT:]
        if values:
            details["values"] = values
        if baseline.now:
            details["written"] = list(map(printable, baseline.written()[:1000]))
        shown = (
            f"{self._titles[side]}{_seen_as(seen, facts)}:\n{text}"
            for (side, seen), run in sorted(self._log.first.items())
            if (text := run.excerpt().strip())
        )
        content = "\n\n".join([*self.why_broken(), *shown])
        result = "unreached" if "unreached" in facts else tally.result
        title = f"{named(self._names)} {self.reads(result)}: {counts(tally, self.sides)}"

        def build(now: Case) -> Pending:
            pending = new_record(now.state, events.TRIED(stated, details), title, content)
            return as_evidence(
                now.state, pending, observation.source, observation.reliability.value
            )

        written = commit(self._case, build)
        self._log.drop_notes()
        return written


def _seen_as(seen: Seen, facts: ExperimentFacts) -> str:
    """A measured run is neither present nor absent, though it is stored so."""
    return "" if "measure" in facts and seen is not Seen.BROKEN else f", {seen}"


def _is_more_than_files(state: State, name: str) -> bool:
    switch = switch_of(state, name)
    return bool(switch and set(switch["kinds"]) - {"edits", "patch", "revert"})
