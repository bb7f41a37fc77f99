"""One line for each record, for logs and reports."""

from ruleout.case.entries import Entry
from ruleout.case.facts import Evidence
from ruleout.case.readings import is_current, readings
from ruleout.case.state import State
from ruleout.text import clip, listed

# Keys of a native record that only the code reads.
BOOKKEEPING = frozenset(
    (
        *("v", "label", "ruleout", "keys", "withdrawn", "signature", "command_key", "solved"),
        *("hypotheses", "checks", "check_order", "usual", "assumptions", "commands", "alloy"),
        *("evidence_id", "model_id", "event_seq", "own_label", "blank", "captured", "among"),
        *("problem", "could_be_ok"),
    )
)


def says_something(value: object) -> bool:
    """Whether a field is worth showing. An exit code of 0 is."""
    return bool(value) or (value == 0 and value is not False)


def gist(evidence: Evidence, width: int = 100) -> str:
    """What was seen."""
    if evidence.check:
        return f"{evidence.check} = {evidence.outcome or 'no outcome'}"
    said = evidence.output
    lines = said[-4096:].split("\n")
    # Long output, such as a test run's, starts with a banner and ends with its point.
    if evidence.captured and len(lines) > 3:
        return clip(f"... {lines[-1]}", width)
    return clip(said, width) or "(no output)"


def excerpt(evidence: Evidence, most: int) -> str:
    """The end of a command's output, indented, where its gist leaves something out."""
    said = evidence.output
    if not evidence.captured or said == evidence.outcome or not (evidence.check or "\n" in said):
        return ""
    shown: list[str] = []
    for line in reversed([line for line in said.splitlines() if line.strip("-=_ ")]):
        most -= len(line := clip(line, 160)) + 3
        if most < 0:
            shown.append(f"... (all of it: ruleout show {evidence.label})")
            break
        shown.append(line)
    return "\n".join(f"  {line}" for line in reversed(shown))


def provenance(evidence: Evidence) -> str:
    if evidence.captured and evidence.reported:
        return f"{evidence.reliability}, captured, outcome reported"
    return f"{evidence.reliability}, {'captured' if evidence.captured else 'reported'}"


def caveat(state: State, entry: Entry) -> str:
    """Why a record does not count, or nothing if it does."""
    if taint := state.tainted.get(entry.label):
        return f"withdrawn by {taint.label}: {taint.content}"
    if later := state.superseded.get(entry.label):
        return f"superseded by {later.label}"
    e = state.evidence.get(entry.label)
    if e is None:
        return ""
    if e.broken:
        return f"counts for nothing: {entry.details.get('problem', 'it has no outcome')}"
    if e.after_fix:
        return "observed after the fix, so it does not feed the diagnosis"
    if e.check and not is_current(state, e):
        return "no longer counts: its check was revised"
    if e.check and e in readings(state).effects:
        return "the effect of a change: the earlier outcome stands"
    return ""


def headline(state: State, entry: Entry, width: int = 160) -> str:
    facts = entry.facts
    asides = [*entry.details.get("doubts", ()), *entry.details.get("next", ())]
    said = clip(entry.content or "; ".join(asides), width)
    if entry.event == "observed":
        e = state.evidence[entry.label]
        about = f"symptom {e.symptom}: " if e.symptom else ""
        about = about or (f"for {e.purpose}: " if e.purpose and not e.check else "")
        return f"{about}{gist(e, width)} ({e.source}, {provenance(e)})"
    if not entry.native:
        return clip(f"{entry.record.title or entry.record.type}: {entry.content}", width)
    if entry.event == "marked":
        grounds = listed(facts["evidence"]) or facts.get("priority", "")
        return f"{facts['name']} marked {facts['new_status']}" + f" ({grounds})" * bool(grounds)
    if entry.event in ("modelled", "accepted", "kinds"):
        return entry.record.title
    if entry.event == "redacted":
        target = state.by_hash.get(facts["target"])
        return f"Redacted {target.label if target else 'a record'}: {clip(facts['reason'], width)}"
    if entry.event in ("assumed", "stated", "reviewed", "proposed") and said:
        return f"{entry.record.title} ({said})"
    return f"{entry.record.title}: {said}" if said else entry.record.title
