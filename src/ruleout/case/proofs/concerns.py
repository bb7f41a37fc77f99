"""The concerns that an experiment raised about its change, and which of them were waived."""

from collections.abc import Iterator

from ruleout.case.entries import Entry
from ruleout.case.facts import Cause
from ruleout.case.payloads import Event
from ruleout.case.state import State
from ruleout.quick_typing import NamedTuple
from ruleout.text import listed

PROBE_CHANGED = "probe-changed"
# What to do about each kind.
KINDS = {
    "breaks-tests": "Mend the fix, so that this passes too.",
    PROBE_CHANGED: "Leave that as it was, and mend the source.",
    "regenerated": "Write a test that says what is right.",
    "masks": "Mend the fault behind it.",
}
# What records of version 2 hold in place of findings.
_MUTINGS = {
    "test": "rewrites the test {}",
    "script": "switches the probe's own script, {}",
    "assertion": "alters the assertion that failed, in {}",
    "message": "takes out the line of {} that prints what the probe looks for",
    "exit": "makes {} exit with success, whatever happens",
}


class Raised(NamedTuple):
    kind: str
    where: str
    why: str
    subject: str  # a waiver covers this place in this very change, and no later one
    waiver: Entry | None

    @property
    def said(self) -> str:
        return self.why if self.where in self.why else f"{self.where}: {self.why}"


def raised(state: State, entry: Entry, names: Cause) -> list[Raised]:
    """`entry` records an experiment on these names."""
    waivers = {
        subject: waiver
        for waiver in state.standing(Event.WAIVED)
        for subject in waiver.facts["subjects"]
    }
    found = []
    for kind, where, why in _stated(state, entry, names):
        subject = f"{entry.facts['experiment']['pool']} {kind} {where}"
        found.append(Raised(kind, where, why, subject, waivers.get(subject)))
    return found


def _stated(state: State, entry: Entry, names: Cause) -> Iterator[tuple[str, str, str]]:
    yield from ((one["kind"], one["where"], one["why"]) for one in entry.facts.get("findings", ()))
    for path, how in entry.facts["experiment"].get("mutes", {}).items():
        yield PROBE_CHANGED, path, f"the change {_MUTINGS[how].format(path)}"
    for name in names:
        switch = state.hypotheses[name].switch
        if switch and (tests := listed(switch.facts["switch"].get("tests", ()), 4)):
            yield PROBE_CHANGED, tests, f"the change of {name} switches {tests}"
