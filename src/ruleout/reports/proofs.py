"""How a cause was proved, and what that does not show. Every report says both at its top."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ruleout.case.entries import Entry
from ruleout.case.events import headline
from ruleout.case.facts import named
from ruleout.case.hypothesis_status import accounting_of, statuses
from ruleout.case.payloads import Event
from ruleout.case.proofs import experiments as tried
from ruleout.case.proofs.accountings import witnesses
from ruleout.case.proofs.origins import TODAY, Origin, origin_of
from ruleout.case.state import State
from ruleout.case.vocabulary import Proof, Status
from ruleout.gate.audit import Condition, Result
from ruleout.gate.rule import AuditContext
from ruleout.text import clip, listed

_MOST_TAINTS = 3
CHAIN_IS_AN_ACCOUNT = "The chain is the investigator's account. No proof tests its steps."


def why_reopened(state: State, conditions: Sequence[Condition]) -> str:
    """What reopened it, what was withdrawn since, and what keeps it open."""
    return " ".join(f"{said.removesuffix('.')}." for said in _sentences(state, conditions))


def _sentences(state: State, conditions: Sequence[Condition]) -> Iterator[str]:
    entry = state.reopenings[-1]
    undoing = state.tainted.get(entry.label)
    if undoing:
        yield f"{entry.label} had reopened the case, but {undoing.label} withdrew {_what(undoing)}"
    elif entry.event is Event.TAINTED:
        yield f"{entry.label} reopened the case by withdrawing {_what(entry)}"
    else:
        yield f"{entry.label} reopened the case: {headline(state, entry)}"
    taints = state.standing(Event.TAINTED)
    later = [t for t in taints if t.position > entry.position and t is not undoing]
    for taint in later[-_MOST_TAINTS:]:
        yield f"{taint.label} then withdrew {_what(taint)}"
    failing = [c for c in conditions if c.result is Result.FAIL]
    broken = [c for c in failing if c.rule.id in entry.facts.get("reopens", ())]
    if failing:
        finding = (broken or failing)[0].findings[0]
        is_unproved = finding.subject == "none" and state.of(Event.TRIED)
        yield f"What keeps it open: {'no proof stands' if is_unproved else finding.message}"
    elif not any(condition.blocks for condition in conditions):
        yield "Every condition is met, so it can be accepted"


def _what(taint: Entry) -> str:
    return f"{listed(taint.facts['targets'])}: {clip(taint.content, 600)}"


class Grounds(NamedTuple):
    proof: Proof
    how: str
    limit: str


def _by_experiment(case: AuditContext) -> tuple[str, str]:
    own = case.experiment
    if own and (origin := origin_of(case.state, case.cause)):
        return _by_bisection(case, own, origin)
    how = f"The change of {named(case.cause)} was switched off and on between runs."
    limit = "Why the change works, or that it is the right fix."
    if own is None:
        return how, limit
    how += f" {tried.showed(own.tally)} ({own.label})."
    if tried.is_measured(own.tally):
        return f"{how} {tried.bound_of(own.tally)}", f"{limit} Nor the gain on other input."
    if own.still_shows:
        return how, f"{limit} Nor what causes the rest of the symptom."
    if not own.removes:
        return how, f"{limit} The runs are also too few to bound what is left."
    return how, f"{limit} Nor that the symptom is gone for good. {tried.bound_of(own.tally)}"


def _by_bisection(case: AuditContext, own: tried.Experiment, origin: Origin) -> tuple[str, str]:
    how = f"{tried.showed(own.tally, origin.sides)} ({own.label})."
    if today := tried.in_today(case.state, case.cause[0]):
        how += f" {tried.showed(today.tally, TODAY, 'It')} ({today.label})."
    which = "Which of them it is" if origin.suspects[1:] else "Which part of it is at fault"
    if origin.is_shrunk:
        which = "Which line of those hunks is at fault"
    limit = f"{which}, or how to mend it. It may only have exposed an older fault."
    return how, f"{limit} {tried.bound_of(own.tally, origin.sides)}"


def _by_accounting(case: AuditContext) -> tuple[str, str]:
    how = (
        f"The records that {named(case.cause)} would hit were worked out from its conditions,"
        " and compared with those that were hit."
    )
    if (own := accounting_of(case.state)) and own.has(case.cause):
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


def _by_elimination(case: AuditContext) -> tuple[str, str]:
    rivals = [status for name, status in statuses(case.state).items() if name not in case.cause]
    fell = f"{rivals.count(Status.REJECTED):,} of {len(rivals):,} fell" if rivals else "none stood"
    return (
        f"Rival causes were listed, and {fell}. What is left is {named(case.cause)}.",
        "That the list was complete, or that the predictions were right about the system."
        " A cause that nobody listed was not itself tested.",
    )


_WORDS: dict[Proof, Callable[[AuditContext], tuple[str, str]]] = {
    Proof.EXPERIMENT: _by_experiment,
    Proof.ACCOUNTING: _by_accounting,
    Proof.ELIMINATION: _by_elimination,
}


def grounds_of(case: AuditContext, proof: Proof) -> Grounds:
    return Grounds(proof, *_WORDS[proof](case))
