"""What the accountings on record show.

An accounting compares the occurrences that the probe listed with the ids that one hypothesis
predicts. Its record holds a table of counts over that list and those of all the other hypotheses.
So the latest one that stands is enough to judge them all, whichever are withdrawn later, and a
reviewer needs no id to do so.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from ruleout.case.facts import Cause, Evidence, HypothesisStatus, named
from ruleout.case.payloads import Event
from ruleout.case.probe import looks, probe_in, probe_of
from ruleout.case.readings import horizon
from ruleout.case.state import State, derived
from ruleout.case.vocabulary import MOST_RESIDUAL_PERCENT, Status
from ruleout.text import listed

if TYPE_CHECKING:
    from ruleout.methods.accounting import Table

FEWEST_IDS = 20  # among fewer, one id is over 5%, and counts agree by chance too easily


def lists_occurrences(state: State) -> bool:
    look = probe_of(state)
    return look is not None and look.flags["probe"]["how"] == "lists"


def lost_its_list(state: State) -> bool:
    """Whether the last look at the symptom was a list, and every look has been withdrawn."""
    last = next((e for e in reversed(state.evidence.values()) if e.symptom), None)
    return last is not None and "ids" in last.flags and not looks(state)


def name_in(accounting: Evidence) -> str:
    return accounting.entry.facts["accounting"]["name"]


def look_of(state: State, record: Evidence) -> Evidence:
    """The look whose list an accounting was compared with, or whose usual part was set aside."""
    return state.evidence[record.flags["rests_on"][0]]


def recorded(state: State) -> list[Evidence]:
    """Every record of an accounting, withdrawn and outdated ones too."""
    return [state.evidence[entry.label] for entry in state.of(Event.ACCOUNTED)]


@derived
def _probe_in_force(state: State) -> str | None:
    """An accepted case keeps the probe that it was proved with."""
    cited = state.decision.facts.get("evidence", ()) if state.decision else ()
    proving = (look_of(state, one) for one in recorded(state) if one.label in cited)
    look = next(proving, None) or probe_of(state)
    return probe_in(look) if look else None


def _counting(state: State, event: Event) -> list[Evidence]:
    standing = (state.evidence[entry.label] for entry in state.standing(event))
    return [one for one in standing if probe_in(look_of(state, one)) == _probe_in_force(state)]


def listings(state: State) -> list[Evidence]:
    """The looks whose list can be accounted for. What is left after a fix is no such list."""
    probe = _probe_in_force(state)
    return [
        e for e in looks(state) if "ids" in e.flags and probe_in(e) == probe and not e.after_fix
    ]


def table_in(accounting: Evidence, others: Iterable[Evidence] = ()) -> "Table":
    """Its table, with a column for itself and for each of the others whose list it has."""
    from ruleout.methods.accounting import Table

    facts = accounting.entry.facts["accounting"]
    lists = facts["lists"][1:]
    stated = (one.entry.facts["accounting"] for one in (*others, accounting))
    columns = {one["name"]: lists.index(one["ids"]) for one in stated if one["ids"] in lists}
    return Table(facts["table"], columns)


@derived
def predictions(state: State) -> dict[str, Evidence]:
    """The latest standing accounting of each hypothesis.

    Those of one call take effect together, since each is compared with the others' new lists.
    """
    ends = (one.position for one in recorded(state) if "more" not in one.entry.facts["accounting"])
    end = max(ends, default=0)
    return {name_in(one): one for one in _counting(state, Event.ACCOUNTED) if one.position <= end}


class Accounting:
    """The standing accountings, judged together. Those in `out` fell to other evidence."""

    def __init__(self, state: State, out: Iterable[str]):
        from ruleout.methods.accounting import judge, leaders

        latest = predictions(state)
        self.state = state
        self.last = max(latest.values(), key=lambda one: one.position)
        self.look = look_of(state, self.last)
        self.table = table_in(self.last, latest.values())
        self.records = {n: latest[n] for n in state.hypothesis_labels if n in self.table.columns}
        fallen = set(out)
        self.judged = judge(self.table, [name for name in self.records if name not in fallen])
        leading = leaders(self.table, self.judged)
        self.leaders: Cause = tuple(name for name in self.records if name in leading)
        self.usual = next(reversed(_counting(state, Event.SET_ASIDE)), None)
        self.set_aside = self.usual.entry.facts["background"] if self.usual else 0

    def has(self, cause: Cause) -> bool:
        return bool(cause) and all(name in self.records for name in cause)

    def unexplained(self, cause: Cause) -> int:
        return self.table.total - self.table.explained(cause)

    def residual(self, cause: Cause) -> float:
        """The percentage that the cause leaves, of the occurrences that are more than usual."""
        beyond = max(0, self.unexplained(cause) - self.set_aside)
        return 100 * beyond / max(1, self.table.total - self.set_aside)

    def suffices(self, cause: Cause) -> bool:
        return self.residual(cause) <= MOST_RESIDUAL_PERCENT

    def blunt(self, cause: Cause) -> list[str]:
        return [name for name in cause if not self.table.singles_out(name)]

    @property
    def sharp(self) -> Cause:
        return tuple(name for name in self.leaders if self.table.singles_out(name))

    @property
    def best(self) -> Cause:
        """The cause to accept, if nobody names one."""
        return self.sharp if self.sharp and self.suffices(self.sharp) else self.leaders

    def cautions(self, name: str) -> list[str]:
        """What counts cannot settle: a true prediction and a mistaken command both give these."""
        predicted = self.table.predicted([name])
        if not predicted:
            return [f"The command of {name} lists no id. If it should, mend it."]
        if predicted == self.table.explained([name]) == self.table.total:
            return [
                f"{name} lists exactly the symptom's ids, as a restated symptom would too."
                " Check that its command goes by what was so before the failure."
            ]
        return []

    def too_few(self, cause: Cause) -> str | None:
        """Why the counts could agree by chance, if they could."""
        if self.table.distinct < FEWEST_IDS:
            return f"the symptom lists under {FEWEST_IDS} distinct ids ({self.table.distinct})"
        if (own := self.table.distinct_explained(cause)) < FEWEST_IDS // 2:
            return f"{named(cause)} explains under {FEWEST_IDS // 2} distinct ids ({own})"
        return None

    def newer_look(self) -> Evidence | None:
        """The probe's latest list before any acceptance, if that is not the one accounted for."""
        timely = [e for e in listings(self.state) if e.position < horizon(self.state)]
        is_newer = timely and timely[-1].position > self.look.position
        return (
            timely[-1] if is_newer and timely[-1].flags["ids"] != self.look.flags["ids"] else None
        )

    def left(self, cause: Cause) -> str:
        """Such as `189 of 1,361 are unexplained (13.9%)`."""
        count, residual = self.unexplained(cause), self.residual(cause)
        said = f"{count:,} of {self.table.total:,} {'is' if count == 1 else 'are'} unexplained"
        # A share that is just above nothing, or above the 5% allowed, must not read as that.
        tenths = round(residual * 10)
        share = f"{(tenths + (tenths in (0, 50) and residual * 10 > tenths)) / 10:g}%"
        if self.usual:
            return f"{said} ({share} beyond the {self.set_aside:,} usual)"
        return f"{said} ({share})" if count else said

    def standing(self, name: str) -> HypothesisStatus | None:
        """What the counts say of a hypothesis."""
        from ruleout.methods.accounting import Fit

        if name not in self.judged:
            return None
        (fit, others), record, table = self.judged[name], self.records[name], self.table
        hit = f"{table.explained([name]):,} of the {table.predicted([name]):,} ids that it predicts"
        hit += f" were hit, in {record.label}"
        status, why = {
            Fit.NOTHING: (Status.REJECTED, f"it explains no occurrence: {hit}"),
            Fit.WIDER: (Status.REJECTED, f"it is wider than {named(others)}: only {hit}"),
            Fit.BLUNT: (Status.WEAKENED, f"it does not single out its ids: only {hit}"),
            Fit.PART: (Status.WEAKENED, f"it explains only a small part of {named(others)}"),
            Fit.TIED: (Status.UNDISTINGUISHED, f"it explains the same ids as {listed(others, 4)}"),
            Fit.SHARP: (Status.COMPATIBLE, hit),
        }[fit]
        return HypothesisStatus(status, why, tuple(self.records[n].label for n in (name, *others)))

    def grounds(self, cause: Cause) -> dict[str, list[tuple[str, str]]]:
        """The evidence that a proof by accounting rests on, and what each piece does."""
        found = {self.look.label: [("lists", "the occurrences")]}
        for name in cause:
            if name in self.records:
                found[self.records[name].label] = [("bears out", name)]
            for witness in witnesses(self.state, name):
                found.setdefault(witness.label, []).append(("is a witness for", name))
        if self.usual and not self._suffices_alone(cause):
            for label in (self.usual.label, *self.usual.flags["rests_on"][1:]):
                found.setdefault(label, []).append(("sets aside", "the usual occurrences"))
        return found

    def _suffices_alone(self, cause: Cause) -> bool:
        most = MOST_RESIDUAL_PERCENT * self.table.total
        return self.has(cause) and 100 * self.unexplained(cause) <= most


def witnesses(state: State, name: str) -> Sequence[Evidence]:
    """The standing evidence that is cited to show that the mechanism really ran."""
    stated = (entry for entry in state.statements.get(name, ()) if state.stands(entry.label))
    cited = dict.fromkeys(label for entry in stated for label in entry.facts.get("witness", ()))
    return [state.evidence[label] for label in cited if state.stands(label)]


def is_a_list(state: State, e: Evidence) -> bool:
    """Whether it only says which records were hit, or were predicted."""
    commands = {one.command_key for one in (*recorded(state), *listings(state))}
    return bool(e.symptom) or e.entry.event is not Event.OBSERVED or e.command_key in commands


def witness_fault(state: State, e: Evidence) -> str | None:
    """Why a piece of evidence cannot show that a mechanism ran, if it cannot."""
    if is_a_list(state, e):
        return "it only says which records were hit or predicted"
    if not e.direct:
        return f"it is {e.reliability}, not direct"
    if e.reported:
        return "it was typed or pasted, not captured"
    if e.broken or not (e.outcome or e.entry.record.text is None or e.output.strip("0")):
        return "it shows nothing"
    return None


def was_stated_by_accounting(state: State, name: str) -> bool:
    return any("witness" in entry.facts for entry in state.statements.get(name, ())[:1])
