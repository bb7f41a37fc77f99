"""The reply to an experiment."""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from ruleout.case.probe import probe_of
from ruleout.case.proofs.concerns import KINDS, Raised
from ruleout.case.proofs.experiments import (
    SIDES,
    Experiment,
    bound_of,
    counts,
    is_measured,
    ratio_in,
)
from ruleout.case.proofs.origins import doubt_about_today
from ruleout.case.timeline import Move
from ruleout.casework.writing import Written
from ruleout.command.paint import Paint
from ruleout.command.receipts import next_line
from ruleout.features.experiment.experiment import ExperimentRunner
from ruleout.gate.concerns import neighbours_of
from ruleout.gate.rule import Step
from ruleout.methods.experiment import Counts, Reason, Result, Seen, Side, Tally
from ruleout.methods.ratios import Ratio
from ruleout.running.cure import Concern
from ruleout.text import capital, clip, listed

_TONES = {
    "removes": "good",
    "reduces": "warn",
    "undecided": "warn",
    "broken": "bad",
    "unreached": "bad",
}
_BROKEN = {
    Reason.CHANGE_BREAKS: "The change breaks the probe. Mend it, and give it again.",
    Reason.NO_LONGER_SHOWS: "The symptom no longer shows without the change.",
    Reason.BOTH_BROKEN: "The probe measures nothing, on either side.",
    Reason.AS_WAS_BROKEN: "The probe measures nothing without the change.",
}
NOT_TODAY = "Not confirmed as today's cause"
_LEFT_ON = "Perhaps --undo does not take the change back. Do so by hand, and give a better one."
_GONE = (
    "It may have healed, or a change may still be on: in a file that git ignores, or in a build or"
    " a server, for which the probe needs --setup."
)
_STALE = (
    "It may have healed, or the set-up may leave behind what it built with the change, as Maven"
    " does with a resource. Let --setup clean before it builds."
)


class Runs(NamedTuple):
    as_was: Counts
    changed: Counts


class Tried(NamedTuple):
    ok: bool
    id: str
    case: str
    text_sha256: str
    record_sha256: str
    names: list[str]
    result: str
    runs: Runs  # of this call, and of all earlier ones on the same change
    bound: float | None  # at 95%, on the rate that is left with the change
    medians: dict[str, float] | None  # of each side, for a numeric probe
    summary: str
    state: str
    moved: list[Move]
    notes: list[str]
    next: list[str]
    steps: list[Step]
    reads: str = ""  # the result as the reply words it: what a bisection found `brings it`
    concerns: Sequence[Concern] = ()  # that are not waived
    switched: Sequence[str] = ()
    held: Sequence[str] = ()  # as tests
    neighbours: int | None = None  # how many other tests ran with the change
    ratio: Ratio | None = None  # of the readings as it was to those with the change


def outcome_of(runner: ExperimentRunner, written: Written, notes: Sequence[str] = ()) -> Tried:
    experiment = Experiment(written.case.state.evidence[written.entry.label])
    tally, sides = experiment.tally, runner.sides
    values = written.entry.details.get("values", {})
    medians = {side: median(seen) for side, seen in values.items()}
    said = []
    if len(medians) == len(Side) and not is_measured(tally):
        was, now = (medians[side] for side in Side)
        said.append(f"The median is {was:.4g} {sides[0]}, and {now:.4g} {sides[1]}.")
    if doubt := written.entry.details.get("doubt"):
        said.append(f"Doubtful: {doubt}")
    concerns = experiment.concerns(written.case.state) if experiment.helps else []
    said += _on_concerns(concerns)
    is_unreached = experiment.result == "unreached"
    if tally.reason is Reason.NO_LONGER_SHOWS:
        observation = probe_of(written.case.state)
        otherwise = _STALE if observation and observation.entry.details.get("setup") else _GONE
        said.append(_LEFT_ON if runner.has_commands else otherwise)
    said += [clip(why, 400) for why in runner.why_broken()]
    if tally.result is Result.PERSISTS and sides == SIDES and (lines := runner.new_lines()):
        said.append("But it fails differently, so the change may be a part of the fix:")
        said += [f"  {clip(line.strip(), 400)}" for line in lines[:3]]
    if tally.result is Result.BROKEN:
        shown = runner.output(Side.CHANGED, Seen.BROKEN) or runner.output(Side.AS_WAS, Seen.BROKEN)
        said += [f"  {clip(line, 200)}" for line in shown.strip().splitlines()[-8:]]
    said += notes
    said += runner.on_files
    if experiment.removes and (neighbours := neighbours_of(experiment)):
        said.append(neighbours)
    is_clean = tally.result is Result.REMOVES and not (concerns or is_measured(tally))
    if is_clean and runner.passes_with_the_change():
        said.append(f"{capital(sides[1])}, the probe exits 0.")
    if experiment.helps or runner.today:
        why = doubt_about_today(written.case.state, experiment.names[0])
        said += [f"{NOT_TODAY}: {why}."] if why else []
    meaning = _meaning(tally, sides)
    if is_unreached:
        meaning = f"Neither the probe nor a set-up reads {listed(runner.switched, 4)}."
    elif "settled" in experiment.facts:
        meaning = f"The time ran out, and every run agrees. {meaning}"
    receipt = written.receipt(f"{counts(tally, sides)}. {meaning}".strip(), *said)
    return Tried(
        not is_unreached and tally.result not in (Result.UNDECIDED, Result.BROKEN),
        receipt.id,
        receipt.case,
        receipt.text_sha256,
        receipt.record_sha256,
        list(experiment.names),
        experiment.result,
        Runs(tally.as_was, tally.changed),
        tally.bound,
        medians or None,
        receipt.summary,
        receipt.state,
        receipt.moved,
        receipt.notes,
        receipt.next,
        receipt.steps,
        runner.reads(experiment.result),
        [Concern(one.kind, one.where, one.why) for one in concerns],
        runner.switched,
        runner.held,
        experiment.facts.get("neighbours"),
        ratio_in(tally),
    )


def _on_concerns(concerns: Sequence[Raised]) -> list[str]:
    """A line for each kind, which says where, and what to do."""
    kinds = {one.kind: [c.said for c in concerns if c.kind == one.kind] for one in concerns}
    return [
        f"Concern {kind}: {said[0]}{f' (and {len(said) - 1} more)' * bool(said[1:])}."
        f" {KINDS.get(kind, '')}".rstrip()
        for kind, said in kinds.items()
    ]


def _meaning(tally: Tally, sides: tuple[str, str]) -> str:
    if sides != SIDES and tally.result in (Result.BROKEN, Result.PERSISTS):
        return ""
    if tally.reason:
        return _BROKEN[tally.reason]
    if tally.result is Result.REMOVES:
        return bound_of(tally, sides)
    if is_measured(tally):
        is_open = tally.result is Result.UNDECIDED
        why = "The runs or the time ran out." if is_open else "That shows no gain of a tenth."
        return f"{bound_of(tally, sides)} {why}"
    if tally.result is Result.REDUCES and not tally.differs:
        return f"{bound_of(tally, sides)} That does not cross the threshold."
    if tally.result is Result.REDUCES:
        return "Something else causes it too."
    if tally.result is Result.PERSISTS:
        return "The change is no clear help, or does not reach the run."
    return "The runs or the time ran out."


def render(result: Tried, paint: Paint) -> str:
    tone = "warn" if result.concerns else _TONES.get(result.result, "")
    head = f"{paint(result.id, 'bold')} {paint(result.reads, tone)}"
    head += paint(", with a concern", tone) if result.concerns else ""
    return "\n".join(
        [f"{head}: {result.summary}", *result.notes, next_line(result.steps[0], paint)]
    )
