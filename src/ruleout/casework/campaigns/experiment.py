"""One sitting of an experiment: the runs, and then their one record.

Runs of the same changes on the same files form a pool, and each sitting goes on from the last.
Every run is also noted in a file as it ends, so that not even `kill -9` lets anyone roll again.
"""

import os
import re
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from random import SystemRandom
from typing import NamedTuple

from ruleout import limits
from ruleout.calls import call
from ruleout.case import events
from ruleout.case.facts import Cause, named
from ruleout.case.grading import residual_percent
from ruleout.case.payloads import ExperimentDetails, Tried
from ruleout.case.payloads.proofs import ExperimentFacts, Muting
from ruleout.case.probe import symptom_counts
from ruleout.case.proofs.experiments import (
    Experiment,
    counts,
    experiment_on,
    recorded,
    switch_of,
    tally_of,
)
from ruleout.case.state import State
from ruleout.casework import sandbox
from ruleout.casework.campaigns.baseline import Arm, Ground
from ruleout.casework.campaigns.muting import signs
from ruleout.casework.cases import Case
from ruleout.casework.pending import Pending, as_evidence, new_record
from ruleout.casework.probing import Prober
from ruleout.casework.writing import Written, commit
from ruleout.errors import BadInput, Refused, RuleoutError
from ruleout.ledger.hashes import canonical, sha256
from ruleout.methods.experiment import METHOD, Result, Seen, Side, Tally, encode
from ruleout.probes.switching.errors import disk_errors
from ruleout.project import state_folder
from ruleout.running.budget import checked_seconds
from ruleout.running.runner import Run
from ruleout.running.sides import Rig, rigged
from ruleout.text import clip, printable

# Asked again about a decided pool, a sitting makes this many runs before it believes the answer.
_SECOND_LOOK = 10
_VALUES_KEPT = 500
_RUNS_COMPARED = 3
_LINE_NUMBER = r"(?:line |:)\d+"
_SIDES = {Side.AS_WAS: "As it was", Side.CHANGED: "With the change"}


class Allowance(NamedTuple):
    seconds: float = limits.CAMPAIGN_SECONDS
    runs: int | None = None
    below: float | None = None


def allowance_of(budget: float, runs: int | None, below: str | float | None) -> Allowance:
    if runs is not None and runs < 1:
        raise BadInput("--runs takes a number above 0.")
    percent = None if below is None else residual_percent(str(below))
    if below is not None and not (percent and percent < 100):
        raise BadInput(f"--below takes a rate such as 1% or 0.01, not {clip(str(below), 40)!r}.")
    return Allowance(checked_seconds(budget, "--budget"), runs, percent and percent / 100)


def take_turns(
    tally: Tally, run: Callable[[Side], Seen], allowance: Allowance, least: int = 1
) -> None:
    """Run until the tally is decided, or until the next run would not fit in the allowance."""
    coin = SystemRandom()
    start, longest, done = time.monotonic(), 0.0, 0
    while done < least or tally.result is Result.UNDECIDED:
        began = time.monotonic()
        if done and (done == allowance.runs or began + longest - start > allowance.seconds):
            return
        side = tally.next_side(lambda: bool(coin.getrandbits(1)))
        tally.add(side, run(side))
        done += 1
        longest = max(longest, time.monotonic() - began)


class Campaign:
    def __init__(
        self, case: Case, prober: Prober, ground: Ground, names: Cause, arms: Sequence[Arm]
    ):
        self._case, self._prober, self._ground, self._names = case, prober, ground, names
        self._arms = dict(zip(Side, arms, strict=True))
        self._examples: dict[tuple[Side, Seen], Run] = {}
        self._outputs: dict[tuple[Side, Seen], str] = {}
        self._failures: dict[Side, list[list[str]]] = {side: [] for side in Side}
        self._doubt = ""
        self._rig: Rig | None = None
        state = case.state
        switches = {name: s["digest"] for name in names if (s := switch_of(state, name))}
        probe = prober.look.flags["probe"]["key"]
        # Files count by their content, so that it is one pool whichever names or flags gave them.
        files = [arm.snapshot and ground.essence(arm.snapshot) for arm in arms]
        others = sorted(
            digest for name, digest in switches.items() if _is_more_than_files(state, name)
        )
        pool = sha256(canonical([probe, files, others]))[:24]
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
        self._values: dict[str, list[float]] = {}
        if self._last:
            self._facts = {**self._last.facts, "switches": switches}
            self._values = self._last.evidence.entry.details.get("values", {})
        if arms[0].snapshot and arms[1].snapshot:
            self._note_muting(signs(ground, prober.definition, arms[0].snapshot, arms[1].snapshot))
        state_folder(case.project, create=True)
        self._log = _notes_after(case, pool, self._last)

    def _note_muting(self, found: Mapping[str, Muting]) -> None:
        if shown := {printable(path): how for path, how in found.items()}:
            self._facts["mutes"] = {**self._facts.get("mutes", {}), **shown}

    @property
    def has_commands(self) -> bool:
        return any(arm.commands for arm in self._arms.values())

    def why_broken(self) -> list[str]:
        """For each side that had a broken run in this sitting, the reason."""
        return [
            f"{_SIDES[side]}, a run was broken: {run.why}"
            for (side, seen), run in self._examples.items()
            if seen is Seen.BROKEN
        ]

    def output(self, side: Side, seen: Seen) -> str:
        return self._outputs.get((side, seen), "")

    def passes_with_the_change(self) -> bool:
        clean = self._examples.get((Side.CHANGED, Seen.ABSENT))
        return clean is not None and clean.exit_code == 0

    def new_lines(self) -> list[str]:
        """What failing runs print only with the change, and every time, which timings do not."""
        was, now = (self._failures[side] for side in Side)
        if not was or len(now) < _RUNS_COMPARED:
            return []
        # An edit moves the lines below it, which is no news.
        usual = {re.sub(_LINE_NUMBER, "", line) for lines in was for line in lines}
        steady = (line for line in now[0] if all(line in lines for lines in now))
        return [line for line in steady if re.sub(_LINE_NUMBER, "", line) not in usual]

    def conduct(self, allowance: Allowance) -> Written:
        """However it ends, the runs that were made are recorded."""
        if allowance.below is not None:
            self._facts["below"] = allowance.below
        with open(self._log, "a+b", buffering=0) as log, interruptible():
            try:
                self._run(allowance, log.write)
            except BaseException as error:
                # Without the rig, the notes may be those of another sitting that is under way.
                if self._rig and os.path.exists(self._log) and os.path.getsize(self._log):
                    with suppress(RuleoutError, OSError):  # the notes keep the runs till next time
                        entry = self._record().entry
                        error.add_note(f"{entry.label} keeps the runs; the same call goes on.")
                raise
            return self._record()

    def _so_far(self) -> ExperimentFacts:
        with open(self._log, encoding="latin-1") as log:
            unrecorded = "".join(letter for letter in log.read() if letter in "pabPAB")
        return {**self._facts, "sequence": self._facts["sequence"] + unrecorded}

    def _run(self, allowance: Allowance, note: Callable[[bytes], object]) -> None:
        project, ground = self._case.project, self._ground
        with rigged(
            project, self._prober, ground.tree, self._arms.values(), ground.products
        ) as rig:
            self._rig, tally = rig, tally_of(self._so_far())

            def run(side: Side) -> Seen:
                project._ticker(lambda: f"{named(self._names)}: {counts(tally)}")
                got = rig.run(self._arms[side])
                with disk_errors("note a run"):
                    note(encode([(side, got.seen)]).encode())
                self._remember(side, got)
                return got.seen

            decided = tally.result is not Result.UNDECIDED
            take_turns(tally, run, allowance, _SECOND_LOOK if decided else 1)
            rig.undo()

    def _remember(self, side: Side, got: Run) -> None:
        if (side, got.seen) not in self._examples:
            self._examples[side, got.seen] = got
            self._outputs[side, got.seen] = got.excerpt()
        if got.seen is Seen.PRESENT and len(self._failures[side]) < _RUNS_COMPARED:
            self._failures[side].append(got.excerpt().splitlines())
        if got.value is not None:
            self._values.setdefault(side.value, []).append(got.value)
        self._doubt = self._doubt or got.doubt

    def _record(self) -> Written:
        assert self._rig
        look, ground = self._ground.look, self._ground
        ground.notes += filter(None, [self._rig.recovered])
        self._note_muting({path: "test" for path in self._rig.rewritten if ground.is_test(path)})
        facts = self._so_far()
        tally = tally_of(facts)
        facts["result"] = tally.result.value
        stated: Tried = {"experiment": facts, "captured": True, "rests_on": [look.label]}
        if self._last:
            stated["rests_on"].append(self._last.label)
        details: ExperimentDetails = {"command": look.command or ""}
        if where := sandbox.remarks(look.source).get("ran"):
            details["ran"] = where
        if doubt := self._doubt or (self._last and self._last.evidence.entry.details.get("doubt")):
            stated["doubtful"], details["doubt"] = True, doubt
        if self._values:
            details["values"] = {side: seen[-_VALUES_KEPT:] for side, seen in self._values.items()}
        if ground.now:
            details["written"] = list(map(printable, ground.written()[:1000]))
        shown = (
            f"{_SIDES[side]}, {seen}:\n{text.strip()}"
            for (side, seen), text in sorted(self._outputs.items())
            if text.strip()
        )
        content = "\n\n".join([*self.why_broken(), *shown])
        title = f"{named(self._names)} {tally.result}: {counts(tally)}"

        def build(now: Case) -> Pending:
            pending = new_record(now.state, events.TRIED(stated, details), title, content)
            return as_evidence(now.state, pending, look.source, look.reliability.value)

        written = commit(self._case, build)
        with suppress(FileNotFoundError):
            os.unlink(self._log)
        return written


def _notes_after(case: Case, pool: str, last: Experiment | None) -> str:
    """The file that notes a pool's runs since its last record."""
    name = sha256(canonical([case.id, pool, last and last.evidence.entry.hash]))
    return os.path.join(state_folder(case.project), f"runs-{name[:24]}")


def require_recorded(case: Case, names: Cause) -> None:
    """Refuse to conclude from a record that a killed sitting has since contradicted."""
    if own := experiment_on(case.state, names):
        notes = _notes_after(case, own.facts["pool"], own)
        with suppress(FileNotFoundError), open(notes, "rb") as file:
            if b"P" in file.read() and not own.still_shows:
                message = (
                    f"it showed with the change after {own.label}, in runs that were cut short."
                )
                remedy = call("try", *names).because("it records them, and goes on")
                raise Refused(message, code="cut-short", remedy=remedy)


def _is_more_than_files(state: State, name: str) -> bool:
    switch = switch_of(state, name)
    return bool(switch and set(switch["kinds"]) - {"edits", "patch", "revert"})


@contextmanager
def interruptible() -> Iterator[None]:
    """An agent's shell ends a command with SIGTERM, which must leave a record as Ctrl-C does."""
    ending = [signal.SIGTERM, signal.SIGHUP]
    if threading.current_thread() is not threading.main_thread():
        ending = []
    taken = [number for number in ending if signal.getsignal(number) is signal.SIG_DFL]
    for number in taken:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
