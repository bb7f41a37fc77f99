"""What today's gate would say of a case that an earlier edition accepted."""

from typing import NamedTuple

from ruleout.case.replay import replay
from ruleout.case.vocabulary import EDITION
from ruleout.gate.audit import audit
from ruleout.gate.qualifiers import qualifiers
from ruleout.gate.rule import Inquiry


class NewerFinding(NamedTuple):
    id: str  # of a condition, or the name of a qualifier
    message: str


def newer_findings(case: Inquiry) -> list[NewerFinding]:
    """What the current edition finds, and the case's own edition does not.

    These are advice: they never block, qualify a verdict or fail `verify`.
    """
    if case.state.edition == EDITION:
        return []
    today = replay(case.state.case, [entry.record for entry in case.state.entries], EDITION)
    known = set(_findings(case))
    found = _findings(Inquiry(today, case.now, case.named, case.integrity))
    return [finding for finding in found if finding not in known]


def _findings(case: Inquiry) -> list[NewerFinding]:
    failed = [NewerFinding(c.rule.id, f.message) for c in audit(case) for f in c.findings]
    reasons = qualifiers(case)
    return failed + [NewerFinding(name, why) for name in reasons for why in reasons[name]]
