"""What a merge cannot put in order.

The gate reads meaning into the order of records: a reading that differs after a change is that
change's effect, and a later model replaces an earlier one on purpose. Of two records from different
copies neither came first, since neither writer knew of the other. Where the verdict would depend on
their order, it is not plainly confirmed.
"""

from collections.abc import Iterator, Sequence

from ruleout.case.entries import Entry
from ruleout.case.facts import Cause, Evidence
from ruleout.case.payloads import Event
from ruleout.case.proofs.experiments import experiment_on, recorded
from ruleout.case.readings import disturbances, horizon, looks_again, readings, sound
from ruleout.case.state import State, derived


@derived
def _unaware(state: State) -> list[tuple[Entry, Entry]]:
    """Each pair of standing records of which neither knew the other, both ways round."""
    later = (e for e in state.entries if e.position < horizon(state) and state.stands(e.label))
    pairs = [
        (state.by_label[label], entry)
        for entry in later
        for label in entry.facts.get("unseen", ())
        if state.stands(label)
    ]
    return pairs + [(b, a) for a, b in pairs]


def against_any_proof(state: State, cause: Cause, support: Sequence[Evidence]) -> Iterator[str]:
    own = experiment_on(state, cause)
    alike = [x for x in recorded(state) if own and x.facts["switches"] == own.facts["switches"]]
    clean = {x.label for x in alike if own and own.removes and x.facts["pool"] == own.facts["pool"]}
    showing = {x.label for x in alike if x.still_shows}
    for a, b in _unaware(state):
        e = state.evidence.get(b.label)
        source = a.facts.get("source") if a.event is Event.TAINTED else None
        if source and e and e in support and source in (e.source, e.origin):
            yield f"{e.label} is from {source}, which {a.label} withdrew in another copy"
        if a.label in showing and b.label in clean:
            yield f"in another copy the symptom showed with this change, in {a.label}"
        if a.event is b.event is Event.ACCOUNTED and e and e in support:
            yield f"{b.label} was not compared with {a.label} of another copy. Account for it again"


def against_an_argument(state: State, support: Sequence[Evidence]) -> Iterator[str]:
    changes = {change.entry.label: change for change in disturbances(state)}
    model = state.model
    for a, b in _unaware(state):
        change, e = changes.get(a.label), state.evidence.get(b.label)
        matters = change and e and change.touches(e) and (e.outcome or e in support)
        if matters and e and not _seen_again(state, e, max(a.position, b.position)):
            yield f"{e.label} may have been observed before or after the change {a.label}"
        if model and a is model.entry and _is_overwritten(a, b):
            yield f"{a.label} replaces {b.label} of another copy, which its writer had not seen"


def _seen_again(state: State, e: Evidence, after: int) -> bool:
    """Looking again settles it, unless the first look is excused as the effect of that change."""
    again = (x for x in sound(state) if x.position > after and "unseen" not in x.entry.facts)
    alike = any(looks_again(x, e) and x.outcome == e.outcome for x in again)
    return alike and e not in readings(state).effects


def _is_overwritten(model: Entry, other: Entry) -> bool:
    if "hypotheses" in other.facts:
        return other.content != model.content
    return other.event is Event.STATED and other.facts["name"] in model.facts["hypotheses"]
