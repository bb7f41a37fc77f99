"""How a cause was proved, and what that does not show. Every report says both at its top."""

from collections.abc import Callable
from typing import NamedTuple

from ruleout.case.facts import named
from ruleout.case.proofs import experiments as tried
from ruleout.case.proofs.accountings import witnesses
from ruleout.case.standings import books, statuses
from ruleout.case.vocabulary import Proof, Status
from ruleout.gate.rule import Inquiry
from ruleout.text import listed

CHAIN_IS_AN_ACCOUNT = "The chain is the investigator's account. No proof tests its steps."


class Grounds(NamedTuple):
    proof: Proof
    how: str
    limit: str


def _by_experiment(case: Inquiry) -> tuple[str, str]:
    own = tried.experiment_on(case.state, case.cause)
    how = f"The change of {named(case.cause)} was switched off and on between runs."
    limit = "Why the change works, or that it is the right fix."
    if own is None:
        return how, limit
    how += f" The symptom showed in {tried.counts(own.tally)} ({own.label})."
    if own.still_shows:
        return how, f"{limit} Nor what causes the rest of the symptom."
    if not own.removes:
        return how, f"{limit} The runs are also too few to bound what is left."
    return how, f"{limit} Nor that the symptom is gone for good. {tried.bound_of(own.tally)}"


def _by_accounting(case: Inquiry) -> tuple[str, str]:
    how = (
        f"The records that {named(case.cause)} would hit were worked out from its conditions,"
        " and compared with those that were hit."
    )
    if (own := books(case.state)) and own.has(case.cause):
        labels = listed(own.records[name].label for name in case.cause)
        how += (
            f" It explains {own.table.explained(case.cause):,} of {own.table.total:,} ({labels})."
        )
    cited = (e.label for name in case.cause for e in witnesses(case.state, name))
    seen = listed(dict.fromkeys(cited))
    return how, (
        "That the condition did the harm. Matching records is correlation: nothing was switched,"
        " and something that goes with the condition would match as well. "
        + (f"Only the witness speaks for why ({seen})." if seen else "No witness speaks for why.")
    )


def _by_elimination(case: Inquiry) -> tuple[str, str]:
    rivals = [status for name, status in statuses(case.state).items() if name not in case.cause]
    fell = f"{rivals.count(Status.REJECTED):,} of {len(rivals):,} fell" if rivals else "none stood"
    return (
        f"Rival causes were listed, and {fell}. What is left is {named(case.cause)}.",
        "That the list was complete, or that the predictions were right about the system."
        " A cause that nobody listed was not itself tested.",
    )


_WORDS: dict[Proof, Callable[[Inquiry], tuple[str, str]]] = {
    Proof.EXPERIMENT: _by_experiment,
    Proof.ACCOUNTING: _by_accounting,
    Proof.ELIMINATION: _by_elimination,
}


def grounds_of(case: Inquiry, proof: Proof) -> Grounds:
    return Grounds(proof, *_WORDS[proof](case))
