"""The Markdown views' names and opening lines, and where each record stands among them."""

import re

from ruleout.case import schema
from ruleout.case.entries import Entry
from ruleout.case.payloads import Event
from ruleout.case.state import State
from ruleout.reports.markup import plain

WORK_PACKAGE = "work-package.md"
REPORT = "investigation-report.md"
EVIDENCE_LOG = "evidence-log.md"
HYPOTHESIS_LOG = "hypothesis-log.md"
MODEL_LOG = "model-change-log.md"
VIEWS = (REPORT, WORK_PACKAGE, EVIDENCE_LOG, HYPOTHESIS_LOG, MODEL_LOG)

# A label that stands as a word of its own. After `!` or `\` a link would change its meaning.
MENTION = r"(?<![^\s(])[A-Z][0-9]+(?:\.[0-9]+)?(?![\w\\-])"
_HOMES = {
    schema.REPORT: REPORT,
    schema.HYPOTHESIS_EVENT: HYPOTHESIS_LOG,
    schema.MODEL_CHANGE: MODEL_LOG,
    schema.EXCEPTION: HYPOTHESIS_LOG,
}


def preamble(state: State, title: str, now: str) -> str:
    """How every view starts."""
    return f"# {title}: {plain(state.case)}\n\n{imprint(state, now)}"


def imprint(state: State, now: str) -> str:
    return (
        f"Case id: {plain(state.case)}. Materialized at {now}.\n"
        "The ledger is the source: this file is a view, and edits to it are lost.\n"
    )


def work_package(state: State, now: str) -> str:
    first = state.opening
    return (
        f"{preamble(state, 'Work package', now)}\n"
        f"- Slug: {plain(state.case)}\n"
        f"- Symptom: {plain(state.symptom[:2000])}\n"
        f"- Report v1 `text_sha256`: `{first.record.text_sha256}`\n"
        f"- Report v1 `record_sha256`: `{first.hash}`\n"
    )


def home(entry: Entry) -> str:
    """Taints, changes and whatever has no log of its own go with the evidence."""
    return (
        MODEL_LOG if entry.event is Event.PROPOSED else _HOMES.get(entry.record.type, EVIDENCE_LOG)
    )


class References:
    def __init__(self, state: State, alone: bool = False):
        """A report that stands `alone` has no logs to link to."""
        self._state, self.alone = state, alone
        self._numbers = {entry.position: at for at, entry in enumerate(state.entries, 1)}

    def heading(self, entry: Entry) -> str:
        """The record's number keeps the anchors of H2.1 and H21 apart."""
        return f"{self._numbers[entry.position]}. {plain(entry.label)}"

    def link(self, entry: Entry) -> str:
        if self.alone:
            return plain(entry.label)
        anchor = f"{self._numbers[entry.position]}-{entry.label.lower().replace('.', '')}"
        return f"[{plain(entry.label)}]({home(entry)}#{anchor})"

    def to(self, label: str) -> str:
        entry = self._state.by_label.get(label)
        return self.link(entry) if entry else plain(label)

    def prose(self, text: str) -> str:
        """One inert line, in which each record that is mentioned is a link."""
        return re.sub(MENTION, lambda found: self.to(found[0]), plain(text))
