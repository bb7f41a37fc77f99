"""Whether a prediction was on record before its check was seen.

A prediction that is written after its result is known cannot fail, so it tests nothing. Say the
model has `full_queue` predict `depth = high`, E3 shows `low`, and the model is then edited to
predict `low`. Everything now fits, but by hindsight, and the verdict is qualified `post-hoc`.

What matters is a check's *first sight*: the earliest look that showed anybody anything. A check is
known by its command as well as its name, so renaming it does not make it unseen. Nor does
withdrawing the look, since the investigator still knows what it showed.
"""

from collections.abc import Iterator

from ruleout.case.facts import Check, Evidence, Hypothesis, Model
from ruleout.case.payloads import Event
from ruleout.case.payloads.parts import Solved
from ruleout.case.readings import observed
from ruleout.case.state import State, derived


@derived
def _first_sights(state: State) -> dict[str, Evidence]:
    first: dict[str, Evidence] = {}
    for e in state.evidence.values():
        if not e.flags.get("blank"):
            if e.check:
                first.setdefault(f"check {e.check}", e)
            if e.command_key:
                first.setdefault(f"command {e.command_key}", e)
    return first


def first_sight(state: State, check: str | None, *commands: str | None) -> Evidence | None:
    """The earliest look at this check, or by any command that it has had or that is given here."""
    keys = [m.checks[check].command_key for m in state.models if check and check in m.checks]
    names = [f"check {check}", *(f"command {key}" for key in (*commands, *keys) if key)]
    sights = filter(None, map(_first_sights(state).get, names))
    return min(sights, key=lambda e: e.position, default=None)


def _prediction(model: Model, hypothesis: str, check: str) -> object:
    return model.stated(hypothesis, check), model.allowed(hypothesis, check)


def _as_seen(sight: Evidence, check: str) -> tuple[Model, str] | None:
    """The model at first sight, and the check's name in it."""
    then = sight.model
    if then is None:
        return None
    twins = (c.name for c in then.checks.values() if c.command_key == (sight.command_key or ""))
    name = check if check in then.checks else sight.check or next(twins, None)
    return (then, name) if name else None


def was_foreseen(state: State, hypothesis: Hypothesis, evidence: Evidence) -> bool:
    """Whether the hypothesis made today's prediction before anyone looked."""
    sight = first_sight(state, evidence.check, evidence.command_key) or evidence
    model = state.model
    if not (model and hypothesis.modelled and evidence.check):
        origin = state.evidence[evidence.flags.get("repeats", evidence.label)]
        return 0 < hypothesis.falsifier_at < min(sight.position, origin.position)
    seen = _as_seen(sight, evidence.check)
    if seen is None or hypothesis.name not in seen[0].hypotheses:
        return False
    then = _prediction(seen[0], hypothesis.name, seen[1])
    return then == _prediction(model, hypothesis.name, evidence.check)


def changed_predictions(state: State) -> Iterator[str]:
    """Each prediction, outcome or `otherwise` that was changed after its check was seen."""
    model = state.model
    for check in model.checks.values() if model and len(state.models) > 1 else ():
        assert model
        sight = first_sight(state, check.name)
        seen = _as_seen(sight, check.name) if sight else None
        if sight is None or seen is None or seen[0] is model:
            continue
        then, name = seen
        after = f"changed after {sight.label}"
        if then.checks[name].otherwise != check.otherwise:
            yield f"the `otherwise` of {check.name} {after}"
        elif _outcomes_redrawn(state, name, check):
            yield f"the outcomes of {check.name} {after}"
        elif not _is_restated(state, then, check.name):
            for who in then.hypotheses:
                if who in model.hypotheses and (
                    _prediction(then, who, name) != _prediction(model, who, check.name)
                ):
                    yield f"what {who} predicts for {check.name} {after}"
    yield from _closed_afterwards(state)
    for who, entries in state.statements.items():
        stated = [entry for entry in entries if "falsifier" in entry.facts]
        last = state.hypotheses[who].falsifier_at
        cited = {label for mark in state.marks.get(who, ()) for label in mark.evidence}
        for e in state.evidence.values() if len(stated) > 1 else ():
            if stated[0].position < e.position < last and (e.purpose == who or e.label in cited):
                yield f"the falsifier of {who} changed after {e.label}"
                break


def _closed_afterwards(state: State) -> Iterator[str]:
    """The long form's `otherwise` is a rule, seen only in what becomes of the unlisted cause."""
    earlier: Solved | None = None
    for entry in state.entries if len(state.models) > 1 else ():
        now = entry.facts.get("solved") if entry.native else None
        if now is None or now["state"] in ("unknown", "contradiction"):
            continue
        is_remodelled = entry.event is Event.MODELLED
        if earlier and is_remodelled and earlier["unlisted"] and not now["unlisted"]:
            then = state.by_label[earlier["inputs"]["model"]].facts["hypotheses"]
            adds_a_rival = entry.facts["hypotheses"].keys() != then.keys()
            if now["inputs"]["strong"] and not adds_a_rival and state.stands(entry.label):
                yield f"{entry.label} shut out the unlisted cause with no new observation"
        earlier = now


def _outcomes_redrawn(state: State, name: str, check: Check) -> bool:
    """Mending a matcher that read nothing, or that reads the same afterwards, is no hindsight."""
    earlier = {
        e.outcome
        for e in state.evidence.values()
        if e.check == name
        and e.outcome
        and e.model
        and e.model.checks[name].outcomes_key != check.outcomes_key
    }
    if state.edition < 2:
        return bool(earlier)
    reading = observed(state).get(check.name)
    return reading is not None and bool(earlier - {reading.outcome})


def restated(state: State) -> list[str]:
    """Assumptions that were found false, and then reworded to match what was seen."""
    found = []
    for name, assumption in state.assumptions.items():
        reading = observed(state).get(assumption.check or "")
        sight = first_sight(state, assumption.check) if reading else None
        old = sight.model.assumptions.get(name) if sight and sight.model else None
        if reading and old and reading.outcome in set(assumption.holds) - set(old["holds"]):
            found.append(name)
    return found


def _is_restated(state: State, then: Model, check: str) -> bool:
    """Restating is the protocol's own way on, unless the negation had been borne out."""
    names = [name for name in restated(state) if state.assumptions[name].check == check]
    borne_out = any(
        other != check and e.outcome in (then.stated(who, other) or ())
        for who, spec in then.hypotheses.items()
        if spec["negates"] in names
        for other, e in observed(state).items()
    )
    return bool(names) and not borne_out
