"""A case's standing in a word or a few, for every view to show alike."""

from collections.abc import Sequence

from ruleout.case.vocabulary import Phase, Proof
from ruleout.gate.audit import Result, audit
from ruleout.gate.conditions.accounting import own_books
from ruleout.gate.qualifiers import ARGUED, qualifiers
from ruleout.gate.rule import Inquiry

CONFIRMED = "confirmed"
UNSUPPORTED = "unsupported"


def verdict_of(case: Inquiry) -> str:
    """`confirmed`, the qualifiers, or the state of a case that is not accepted.

    An acceptance is `unsupported` when conditions fail under it: it was written raw, or records
    were damaged since.
    """
    if case.state.phase is not Phase.ACCEPTED:
        return case.state.phase
    failing = any(condition.result is Result.FAIL for condition in audit(case))
    return ", ".join([*([UNSUPPORTED] if failing else []), *qualifiers(case)]) or CONFIRMED


def proofs_of(case: Inquiry) -> list[Proof]:
    """How the cause is proved: by the proof that it is judged by, and by each other that held when
    it was accepted and still does. A case with no accepted cause has none."""
    first, others = case.state.accepted_by[:1], case.state.accepted_by[1:]
    return first + [proof for proof in others if _holds_too(case, proof)]


def further_proofs(case: Inquiry) -> list[Proof]:
    """Each other proof by which the cause would be plainly confirmed as well."""
    return [proof for proof in ARGUED if _holds_too(case, proof)]


def _holds_too(case: Inquiry, proof: Proof) -> bool:
    if proof is case.proof or case.proof is Proof.ELIMINATION:
        return False
    other = case.by(proof)
    is_attempted = case.state.model if proof is Proof.ELIMINATION else own_books(other)
    return bool(is_attempted) and not (
        any(c.result is Result.FAIL for c in audit(other)) or qualifiers(other)
    )


def in_words(verdict: str, proofs: Sequence[str]) -> str:
    """Such as `confirmed by experiment`, or `partial (by experiment)`."""
    if not proofs:
        return verdict
    by = f"by {' and '.join(proofs)}"
    return f"{verdict} {by}" if verdict == CONFIRMED else f"{verdict} ({by})"
