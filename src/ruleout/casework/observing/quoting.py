"""Ids that have reached a record by being typed into a command."""

import re
from collections.abc import Sequence

from ruleout.calls import BLANK, call
from ruleout.case.facts import Evidence
from ruleout.case.proofs import accountings as counted
from ruleout.casework.cases import Case
from ruleout.project import lists


def in_the_clear(case: Case, labels: Sequence[str] | None = None) -> list[str]:
    """A warning for these records, or any, whose command quotes ids: commands are committed."""
    state, found = case.state, counted.listings(case.state)
    labels = list(state.evidence) if labels is None else labels
    # After a merge the latest list may be another copy's, and so not be here.
    here = (lists.read(case.project, look.flags["ids"]) for look in reversed(found) if labels)
    hit = next(filter(None, here), None)
    if hit is None:
        return []
    words = {label: _words(state.evidence[label]) for label in labels}
    quoted = set().union(*words.values()).intersection(hit)
    return [
        f"{label} quotes {len(own & quoted):,} of the ids. If they are personal:"
        f" {call('redact', label, reason=BLANK)}"
        for label, own in words.items()
        if own & quoted
    ]


def _words(e: Evidence) -> set[str]:
    # A short number is more likely a count or a time.
    return {word for word in re.findall(r"[\w@.+-]*\w", e.command or "") if len(word) > 4}
