"""One line for each record, for logs and reports."""

from ruleout.case.entries import Entry
from ruleout.case.facts import Evidence
from ruleout.case.measures import spread
from ruleout.case.payloads import Details, Event, Facts
from ruleout.case.payloads.parts import fields_of
from ruleout.case.probe import probe_of
from ruleout.case.readings import after_failed_fix, is_current, readings
from ruleout.case.state import State
from ruleout.text import clip, counted, listed

HOLDS_OUTPUT = "This holds all the output that is on record here. Read it before you pass it on."


def bookkeeping() -> set[str]:
    """The keys of a native record that only the code reads."""
    return {name for kind in (Facts, Details) for name, f in fields_of(kind).items() if f.hidden}


def says_something(value: object) -> bool:
    """Whether a field is worth showing. An exit code of 0 is."""
    return bool(value) or (value == 0 and value is not False)


def gist(evidence: Evidence, width: int = 100) -> str:
    """What was seen."""
    if evidence.entry.event in (Event.TRIED, Event.ACCOUNTED, Event.SET_ASIDE, Event.FOLLOWED_UP):
        return clip(evidence.entry.record.title, 2 * width)
    if evidence.check:
        return f"{evidence.check} = {evidence.outcome or 'no outcome'}"
    if "readings" in evidence.flags:
        return reading(evidence)
    if size := evidence.entry.withheld:
        return f"{clip(reading(evidence), width)} [{counted(size, 'byte')} withheld]".lstrip()
    said = evidence.output
    lines = said[-4096:].split("\n")
    # Long output, such as a test run's, starts with a banner and ends with its point.
    if evidence.captured and len(lines) > 3:
        return clip(f"... {lines[-1]}", width)
    return clip(said, width) or "(no output)"


def reading(evidence: Evidence) -> str:
    """What was read from the output, in words that hold none of it."""
    flags, read = evidence.flags, evidence.entry.details.get("reading", {})
    if "readings" in flags:
        return spread(flags["readings"], flags["probe"]["measure"])
    code, value = flags.get("exit_code"), flags.get("value")
    said = (
        "" if value is None else f"{value:,.10g}" + " ids" * ("ids" in flags),
        "" if code is None else f"exit {code}",
        read.get("failed") and f"{listed(read['failed'], 3)} failed",
        listed(read.get("errors", ()), 3),
        read.get("places") and f"at {read['places'][-1]}",
    )
    return ", ".join(part for part in said if part)


def failure(state: State) -> str:
    """What failed, how, and at which commit, in words that hold no output."""
    if (look := probe_of(state)) is None:
        return ""
    commit = look.entry.details.get("commit")
    return ", ".join(filter(None, (reading(look), commit and f"on commit {commit[:12]}")))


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
    if state.edition >= 2 and any(e in looks.values() for _, looks in after_failed_fix(state)):
        return ""
    if e.after_fix:
        return "observed after the fix, so it does not feed the diagnosis"
    if e.check and not is_current(state, e):
        return "no longer counts: its check was revised"
    if e.check and e in readings(state).effects:
        return "the effect of a change: the earlier outcome stands"
    return ""


def output_note(state: State, *, whole: bool) -> str:
    """What a reader should know of the output in a view or an export, if anything."""
    lacking = [entry for entry in state.entries if entry.withheld is not None]
    said = [HOLDS_OUTPUT] if whole else []
    if lacking:
        size, label = sum(entry.withheld or 0 for entry in lacking), lacking[0].label
        said.append(
            f"The output of {counted(len(lacking), 'record')} ({counted(size, 'byte')}) is"
            " withheld, and the verdict does not depend on it. Where it was recorded,"
            f" `ruleout show {label}` prints it and `ruleout seal --share {label}` publishes it."
        )
    return " ".join(said)
