"""What a rule is. One definition serves refusal, the audit, `next` and the reference page."""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from functools import cached_property

from ruleout.calls import Call
from ruleout.case.facts import Cause, Evidence, Hypothesis
from ruleout.case.hypothesis_status import accounting_of, candidates
from ruleout.case.payloads import Event
from ruleout.case.probe import probe_of
from ruleout.case.proofs import experiments as tried
from ruleout.case.proofs.accountings import (
    Accounting,
    lists_occurrences,
    lost_its_list,
    was_stated_by_accounting,
)
from ruleout.case.state import State
from ruleout.case.support import roles
from ruleout.case.vocabulary import Proof, is_live
from ruleout.quick_typing import NamedTuple
from ruleout.text import clip


def can_experiment(state: State) -> bool:
    look = probe_of(state)
    return look is not None and not is_live(look.source)


def _claim(state: State, named: Cause, *, partial: bool) -> tuple[Proof, Cause, list[Cause]]:
    """The proof to judge by, the cause (empty while no single one stands out) and the candidates.

    A measurement goes before an argument: a cause that an experiment bears out goes by that.
    With no name, the cause is the one that is proved, else the one that survives elimination.
    A case that has a probe, and neither a model nor a hypothesis by hand, can only experiment.
    """
    proved = [one.names for one in tried.proved(state)]
    accepted = state.accepted_by if named == state.cause else []
    argued = state.standing_models or not all(h.switch for h in state.hypotheses.values())
    only_tried = can_experiment(state) and not argued
    left = [] if only_tried else candidates(state, named)
    best = tried.best_attempt(state) if partial or only_tried else None
    cause = named or (proved[-1] if proved else best.names if best else ())
    cause = cause or (left[0] if len(left) == 1 else ())
    own = tried.experiment_on(state, cause)
    measured = only_tried or (own is not None and (own.helps or (partial and own.is_promising)))
    if accepted[0] is Proof.EXPERIMENT if accepted else measured:
        return Proof.EXPERIMENT, cause, proved
    counted = _accounted(state, named, cause)
    if accepted[0] is Proof.ACCOUNTING if accepted else counted is not None:
        cause = counted or named
        return Proof.ACCOUNTING, cause, [cause] if cause else []
    return Proof.ELIMINATION, cause, candidates(state, named) if only_tried else left


def _accounted(state: State, named: Cause, argued: Cause) -> Cause | None:
    """The cause to judge by its accountings, or None if the case does not go by them.

    A case whose probe lists, with neither a model nor a hypothesis by hand, can only account.
    """
    own = accounting_of(state)
    by_hand = not all(was_stated_by_accounting(state, name) for name in state.hypotheses)
    is_listed = lists_occurrences(state) or lost_its_list(state)
    only_counted = is_listed and not (state.standing_models or by_hand)
    if own is None:
        return named if only_counted else None
    is_ahead = own.sharp or only_counted or not argued
    cause = named or (own.best if is_ahead else argued)
    return cause if only_counted or own.has(cause) else None


class Step(NamedTuple):
    """A command to run next. In it, `"..."` and words in capitals are for the reader to fill in."""

    command: Call
    why: str = ""
    check: str | None = None
    runs: str | None = None  # the check's own command, or what to look at
    bits: float | None = None
    cost: float | None = None


def advice(step: Step) -> Call:
    """A step on one line. A check is shown with the command that it will run."""
    about = ": ".join(part for part in (step.why, clip(step.runs or "", 200)) if part)
    return step.command.because(about)


class Finding(NamedTuple):
    subject: str  # stable, so that a waiver covers this finding and no later one
    message: str
    remedy: Step
    offender: str | None = None  # a record that is refused, should it be the one being written
    waivable: bool = True  # within a rule that can be waived at all


class Note(Enum):
    """What a rule may say besides its findings."""

    DECLARED = auto()  # this rests on the investigator's word
    NOT_APPLICABLE = auto()
    UNCHECKED = auto()


class Integrity(NamedTuple):
    """What the ledger says of the case's records."""

    faults: Sequence[str]
    missing_types: Sequence[str]


class AuditContext:
    """A case as the rules see it. `named` is a cause that the caller proposes."""

    def __init__(
        self,
        state: State,
        now: float,
        named: Cause = (),
        integrity: Integrity | None = None,
        *,
        partial: bool = False,
    ):
        self.state = state
        self.now = now
        self.integrity = integrity
        self.named = named or state.cause
        self.partial = partial or bool(state.decision and state.decision.facts.get("partial"))
        self.proof, self.cause, self.candidates = _claim(state, self.named, partial=self.partial)

    def by(self, proof: Proof) -> "AuditContext":
        """The same cause, judged by that proof alone."""
        other = AuditContext(self.state, self.now, self.cause, self.integrity)
        is_argued = proof is Proof.ELIMINATION
        other.proof = proof
        other.candidates = candidates(self.state, self.cause) if is_argued else [self.cause]
        return other

    @cached_property
    def members(self) -> list[Hypothesis]:
        return [self.state.hypotheses[name] for name in self.cause]

    @property
    def experiment(self) -> tried.Experiment | None:
        """The one on the cause, whatever proof the case goes by."""
        return tried.experiment_on(self.state, self.cause)

    @property
    def accounting(self) -> Accounting | None:
        """The accountings, if the case goes by them and has one for each member of the cause."""
        found = accounting_of(self.state) if self.proof is Proof.ACCOUNTING else None
        return found if found and found.has(self.cause) else None

    @cached_property
    def roles(self) -> dict[str, list[tuple[str, str]]]:
        """Each label in the support, with what it does there."""
        if self.proof is Proof.EXPERIMENT:
            return {label: [role] for label, role in tried.grounds(self.state, self.cause).items()}
        if self.proof is Proof.ACCOUNTING and (own := accounting_of(self.state)):
            found = own.grounds(self.cause)
            for label, does in roles(self.state, ()).items():
                found.setdefault(label, does)
            return found
        return roles(self.state, self.cause)

    @cached_property
    def support(self) -> list[Evidence]:
        """The evidence that the conclusion rests on."""
        return sorted(map(self.state.evidence.__getitem__, self.roles), key=lambda e: e.position)


class Met(NamedTuple):
    """How a measurement meets a condition, for the audit to say."""

    how: str


Findings = Iterator[Finding | Note | Met]
Decide = Callable[[AuditContext], Findings]


class Rule(NamedTuple):
    id: str
    slug: str
    decide: Decide
    of_cause: bool  # it is unchecked until one candidate is left
    kind: str | None  # the case kind that switches it on
    waivable: bool
    refuses: tuple[Event, ...]  # events that it may refuse outright
    since: int = 1  # the first edition of the gate that has it


REGISTRY: dict[str, Rule] = {}


def rule(
    id: str,
    slug: str,
    *,
    of_cause: bool = False,
    kind: str | None = None,
    waivable: bool = False,
    refuses: tuple[Event, ...] = (),
    since: int = 1,
) -> Callable[[Decide], Decide]:
    """Register a condition. The function's docstring is its entry in the reference.

    A new one says `since=2`, and does not apply to a case that an earlier edition accepted.
    """

    def register(decide: Decide) -> Decide:
        REGISTRY[id] = Rule(id, slug, decide, of_cause, kind, waivable, refuses, since)
        return decide

    return register


INSTEAD: dict[tuple[Proof, str], Decide] = {}


def instead(proof: Proof, *ids: str) -> Callable[[Decide], Decide]:
    """Register how a proof by measurement decides these conditions, in place of their own rules."""

    def register(decide: Decide) -> Decide:
        INSTEAD.update({(proof, id): decide for id in ids})
        return decide

    return register
