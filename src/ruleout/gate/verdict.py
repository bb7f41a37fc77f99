"""A case's standing in a word or a few, for every view to show alike."""

from ruleout.case.vocabulary import Phase
from ruleout.gate.audit import Result, audit
from ruleout.gate.qualifiers import qualifiers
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
