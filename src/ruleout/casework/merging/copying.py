"""One record of another copy of a case, made fit to follow this copy's records."""

import re
from itertools import count
from typing import Any, cast

from ruleout.case import events, schema
from ruleout.case.entries import LABEL, Entry, identity
from ruleout.case.facts import named
from ruleout.case.merging.comparing import PLACED, Translation, body_of, own_runs, runs_before
from ruleout.case.payloads import Event, Facts
from ruleout.case.payloads.parts import Copied
from ruleout.case.proofs.experiments import counts, recorded, switch_of, tally_of
from ruleout.case.state import State
from ruleout.casework.pending import Pending
from ruleout.ledger.records import Json
from ruleout.ledger.schemas import supplied

# No condition reads these, so a verdict does not depend on whether its writer saw them.
ASIDES = (Event.NOTED, Event.REDACTED, Event.MERGED)
_PROSE = (*ASIDES, Event.TAINTED, Event.REVIEWED, Event.WAIVED, Event.CHANGED, Event.CLOSED)
_CHAINS = {
    schema.REPORT: "prevReport",
    schema.HYPOTHESIS_EVENT: "prevHyp",
    schema.MODEL_CHANGE: "prevModel",
}


class Copier:
    """Copies the other side's records in their order. Tell `translation` of each once it is in."""

    def __init__(self, ours: State, theirs: State, key: str | None):
        self.theirs = theirs
        self.translation = Translation(ours, theirs)
        self._key = key
        self._places = {identity(entry.record): entry.position for entry in theirs.entries}

    def saw(self, their: Entry, our: Entry) -> bool:
        """Whether the other copy held our record by the time that it held its own."""
        return self._places.get(identity(our.record), their.position) < their.position

    def copy(self, state: State, their: Entry, mark: str) -> Pending:
        """`mark` tells this merge from any other, so that no store has the copy's text already."""
        label = self._label(state, their)
        self.translation.references[their.label] = label
        stated = {k: v for k, v in their.record.attributes["ruleout"].items() if k not in PLACED}
        facts = self.translation.of(stated) | self._origin(state, their)
        del facts["event"]
        title = self._title(their)
        if "hypotheses" in facts:
            from ruleout.casework.model_facts import labelled

            facts = dict(labelled(cast(Any, facts), state))
        if "experiment" in facts:
            title = self._pool(state, their, facts)
        text = f"{state.case} {label} {mark}\n{body_of(their.record) or ''}"
        attributes, links = self._attributes(state, their, label), self._links(state, their)
        payload = their.event, cast(Facts, facts), their.details
        return Pending(*payload, label, title, "", attributes, links, text)

    def _label(self, state: State, their: Entry) -> str:
        letter = events.EVENTS[their.event].letter
        if their.event is Event.SCOPED:
            return state.revision_label("H0")
        if their.event not in (Event.STATED, Event.ASSUMED):
            return state.next_label(letter)
        name, names = their.facts["name"], self.translation.names
        if name not in names:
            names[name] = self._free_name(state, name)
        return state.revision_label(_labels(state).get(names[name]) or state.next_label(letter))

    def _free_name(self, state: State, name: str) -> str:
        """Two ideas under one name must stay two, or what rejects one would reject the other."""
        if name not in _labels(state) or _meaning(state, name) == _meaning(self.theirs, name):
            return name
        taken = _labels(state) | _labels(self.theirs)
        return next(new for n in count(2) if (new := f"{name[:60]}_{n}") not in taken)

    def _origin(self, state: State, their: Entry) -> Json:
        moved, facts = self.translation.references, their.facts
        first = facts.get("copied")
        copied: Copied = {"label": (first or facts)["label"], "record": identity(their.record)}
        if key := first.get("key") if first else self._key:
            copied["key"] = key
        if their.event in _PROSE:
            there = first.get("mentions", {}) if first else {}
            cited = re.findall(LABEL, body_of(their.record) or "")
            here = {word: moved.get(there.get(word, word), word) for word in cited}
            if mentions := {word: now for word, now in here.items() if word != now}:
                copied["mentions"] = mentions
        found: Json = {"copied": copied}
        if "reopens" in facts:
            found["reopens"] = facts["reopens"]
        if evidence := self.theirs.evidence.get(their.label):
            found["under"] = evidence.model and moved[evidence.model.label]
        known = {moved[label] for label in facts.get("unseen", ())}
        unseen = [
            our.label
            for our in state.entries
            if our.event not in ASIDES
            and not (our.event is their.event is Event.OBSERVED)
            and (our.label in known or not self.saw(their, our))
        ]
        return found | ({"unseen": unseen} if unseen and their.event not in ASIDES else {})

    def _title(self, their: Entry) -> str:
        title = their.record.title
        if their.event is Event.TAINTED:
            return re.sub(LABEL, lambda m: self.translation.references.get(m[0], m[0]), title)
        own = (their.facts.get("accounting") or their.facts).get("name")
        for name in (*their.facts.get("cause", ()), *filter(None, [own])):
            here = self.translation.names.get(name, name)
            title = re.sub(rf"(?<!\S){re.escape(name)}(?![\w.-])", here, title, count=1)
        return title

    def _pool(self, state: State, their: Entry, facts: Json) -> str:
        """Add just this sitting's runs to those of its pool here. Gives the title that results."""
        experiment, before = facts["experiment"], runs_before(self.theirs, their)
        pool = [x for x in recorded(state) if x.facts["pool"] == experiment["pool"]]
        last = next((x for x in reversed(pool) if state.stands(x.label)), None)
        if last:
            before = last.sequence
            facts["rests_on"] = [*(b for b in facts["rests_on"] if b != last.label), last.label]
            if mutes := last.facts.get("mutes"):
                experiment["mutes"] = mutes | experiment.get("mutes", {})
            own = facts.get("findings", [])
            if others := [f for f in last.evidence.entry.facts.get("findings", ()) if f not in own]:
                facts["findings"] = [*others, *own]
            facts |= {"doubtful": True} if last.evidence.flags.get("doubtful") else {}
        elif before:  # what it went on from is withdrawn here, and it falls with that
            before = next(x.sequence for x in pool if x.label == facts["rests_on"][-1])
        runs = own_runs(self.theirs, their)
        if "readings" in experiment:
            earlier = next((x for x in reversed(pool) if x.sequence == before), None)
            kept = (last or earlier).facts.get("readings", []) if before and earlier else []
            readings = kept + experiment["readings"][len(experiment["sequence"]) - len(runs) :]
            experiment["readings"] = readings
            if len(readings) != len(before + runs):  # an earlier release kept none
                del experiment["readings"]
        experiment["sequence"] = before + runs
        tally = tally_of(experiment)
        # Runs that prove edits only once they are added up were followed by no checks.
        is_new = "removes" not in (experiment["result"], last and last.result)
        switches = (switch_of(self.theirs, name) for name in their.facts["experiment"]["switches"])
        if is_new and tally.result == "removes" and any(s and "paths" in s for s in switches):
            experiment["unchecked"] = True
        experiment["result"] = tally.result.value
        return f"{named(experiment['switches'])} {tally.result}: {counts(tally)}"

    def _attributes(self, state: State, their: Entry, label: str) -> Json:
        given = {key: v for key, v in their.record.attributes.items() if key != "ruleout"}
        attributes = self.translation.of(given)
        for counter in given.keys() & {"version", "event_seq"}:
            attributes[counter] = 1 + sum(e.record.type == their.record.type for e in state.entries)
        for name, own in _labels(self.theirs).items():
            if own == given.get("hypothesis_id"):
                here = self.translation.names.get(name, name)
                attributes["hypothesis_id"] = _labels(state).get(here, label)
        return attributes

    def _links(self, state: State, their: Entry) -> Json:
        kind = their.record.type
        rules = schema.TYPES.get(kind, {}).get("links", {})
        links = self.translation.of(supplied(rules, their.record.links))
        if kind in _CHAINS:
            links[_CHAINS[kind]] = state.last_of_type.get(kind, state.opening).hash
        return links


def _labels(state: State) -> dict[str, str]:
    return state.assumption_labels | state.hypothesis_labels


def _meaning(state: State, name: str) -> object:
    if h := state.hypotheses.get(name):
        return h.modelled, h.chain, h.switch and h.switch.facts["switch"]["digest"]
    return name in state.assumptions and state.assumptions[name].claim
