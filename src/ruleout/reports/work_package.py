"""`work-package.md`: what identifies a case."""

from ruleout.case.state import State
from ruleout.reports.markup import plain


def preamble(state: State, title: str, now: str) -> str:
    """How every view starts."""
    return (
        f"# {title}: {plain(state.case)}\n\n"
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
