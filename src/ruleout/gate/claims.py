"""Which cause a case would accept, and by which proof."""

from typing import NamedTuple

from ruleout.case.facts import Cause
from ruleout.case.probe import probe_of
from ruleout.case.proofs import experiments as tried
from ruleout.case.proofs.accountings import (
    lists_occurrences,
    lost_its_list,
    was_stated_by_accounting,
)
from ruleout.case.standings import books, candidates
from ruleout.case.state import State
from ruleout.case.vocabulary import Proof, is_live


class Claim(NamedTuple):
    proof: Proof
    cause: Cause  # empty while no single one stands out
    candidates: list[Cause]


def can_experiment(state: State) -> bool:
    look = probe_of(state)
    return look is not None and not is_live(look.source)


def claim_of(state: State, named: Cause = (), *, partial: bool = False) -> Claim:
    """A measurement goes before an argument: a cause that an experiment bears out goes by that.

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
        return Claim(Proof.EXPERIMENT, cause, proved)
    counted = _accounted(state, named, cause)
    if accepted[0] is Proof.ACCOUNTING if accepted else counted is not None:
        cause = counted or named
        return Claim(Proof.ACCOUNTING, cause, [cause] if cause else [])
    return Claim(Proof.ELIMINATION, cause, candidates(state, named) if only_tried else left)


def _accounted(state: State, named: Cause, argued: Cause) -> Cause | None:
    """The cause to judge by its accountings, or None if the case does not go by them.

    A case whose probe lists, with neither a model nor a hypothesis by hand, can only account.
    """
    own = books(state)
    by_hand = not all(was_stated_by_accounting(state, name) for name in state.hypotheses)
    is_listed = lists_occurrences(state) or lost_its_list(state)
    only_counted = is_listed and not (state.standing_models or by_hand)
    if own is None:
        return named if only_counted else None
    is_ahead = own.sharp or only_counted or not argued
    cause = named or (own.best if is_ahead else argued)
    return cause if only_counted or own.has(cause) else None
