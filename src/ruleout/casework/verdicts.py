"""Asking the solver about a case, and what is stored of its answer."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import lru_cache
from typing import cast

from ruleout import limits
from ruleout.calls import call
from ruleout.case import facts
from ruleout.case.payloads.parts import Solved, VerdictParts
from ruleout.case.readings import readings, solver_inputs
from ruleout.case.replay import verdicts
from ruleout.case.state import State
from ruleout.diagnosis.engine import Engine
from ruleout.diagnosis.results import Diagnosis, Observation, Why
from ruleout.errors import BadInput, RuleoutError
from ruleout.ledger.records import Json
from ruleout.modelfile.loading import load_model
from ruleout.modelfile.spec import ModelSpec

_RANKED_CHECKS = 20
_COMPARED = ("inputs", "state", "candidates", "unlisted", "inseparable", "weak", "set_aside")
_REASONS: tuple[facts.Against, ...] = ("refuted", "outside", "weakened")


def source_of(model: facts.Model) -> ModelSpec:
    """The model as it is on record, which may not be as its file is now."""
    entry = model.entry
    if entry.record.text is None:
        raise BadInput(f"{model.label} was redacted.", remedy=call("model", model.file))
    return _loaded(entry.content, model.file, entry.details.get("alloy", ""))


@lru_cache(maxsize=4)
def _loaded(text: str, file: str, alloy: str) -> ModelSpec:
    """`run` needs the model twice: for its check, and to solve."""
    return load_model(text, file, lambda _: alloy)


def engine_for(model: facts.Model) -> Engine:
    return Engine(source_of(model), model.entry.facts.get("seconds", limits.SOLVER_SECONDS))


def observations(evidence: Sequence[facts.Evidence]) -> list[Observation]:
    return [Observation(e.label, e.check or "", e.outcome or "") for e in evidence]


def solve_stored(state: State) -> Solved:
    assert state.model
    with engine_for(state.model) as engine:
        return solve(engine, state)


def solve(engine: Engine, state: State) -> Solved:
    """The verdict on the standing evidence. Empty parts are left out."""
    inputs = solver_inputs(state)
    assert inputs
    strong = observations(readings(state).strong)
    found = engine.diagnose(strong)
    try:
        parts = _parts(found) | _second_opinions(engine, state, found, strong)
    except TimeoutError:
        return {"inputs": inputs, "state": "unknown", "candidates": [], "unlisted": True}
    unlisted = found.unlisted or parts.pop("unlisted", False)
    filled = cast(VerdictParts, {key: part for key, part in parts.items() if part})
    return {
        "inputs": inputs,
        "state": found.state,
        "candidates": [list(names) for names in found.candidates],
        "unlisted": unlisted,
        **filled,
    }


def _why(why: Why | None) -> list[list[str]] | None:
    return [list(why.evidence), list(why.rules)] if why else None


def _parts(found: Diagnosis) -> Json:
    splitting = [gain for gain in found.next if gain.bits > 0][:_RANKED_CHECKS]
    return {
        "next": [[gain.check, round(gain.bits, 4)] for gain in splitting],
        "inseparable": [[list(names) for names in group] for group in found.inseparable],
        "refuted": {name: _why(why) for name, why in found.refuted.items()},
        "outside": {name: _why(why) for name, why in found.outside.items()},
        "unlisted_why": _why(found.unlisted_why),
        "unlisted_checks": found.unlisted_checks[:_RANKED_CHECKS],
        "together": found.together[:_RANKED_CHECKS],
        "conflict": _why(found.conflict),
        "violated": found.violated,
        "scope": found.scope,
        "hurried": bool(found.reason),  # time ran out for the reasons or for the look-alikes
    }


def _second_opinions(
    engine: Engine, state: State, found: Diagnosis, strong: list[Observation]
) -> Json:
    """What weak, withdrawn or self-confirming evidence would make of the candidates."""
    if not found.candidates:
        return {}

    def ask(seen: list[Observation]) -> Diagnosis:
        answer = engine.diagnose(seen, explain=False)
        if answer.state == "unknown":
            raise TimeoutError
        return answer

    now, inputs = readings(state), solver_inputs(state)
    assert inputs
    parts: Json = {"weakened": {}, "weak": [], "set_aside": []}
    survivors = dict.fromkeys(name for names in found.candidates for name in names)
    for key, evidence in (("weak", now.weak), ("set_aside", now.set_aside)):
        for extra in observations(evidence):
            fitting = set(ask([*strong, extra]).candidates)
            if excluded := [list(names) for names in found.candidates if names not in fitting]:
                parts[key].append([extra.id, excluded])
            alive = {name for names in fitting for name in names}
            for name in survivors.keys() - alive if key == "weak" else ():
                parts["weakened"].setdefault(name, [[], []])[0].append(extra.id)
    # Every cause predicts the symptom, listed or not, so its own probe cannot exclude the unlisted.
    if inputs["of_symptom"] and not found.unlisted:
        without = ask([seen for seen in strong if seen.id not in inputs["of_symptom"]])
        if without.unlisted:
            parts |= {"unlisted": True, "unlisted_why": None}
            parts["unlisted_checks"] = without.unlisted_checks[:_RANKED_CHECKS]
    if strong and not found.unlisted and not (found.unlisted_why and found.unlisted_why.evidence):
        telling = [seen for seen in strong if seen.id not in inputs["of_symptom"]]
        parts["unlisted_assumed"] = not engine.shows_a_listed_cause(telling)
    return parts


def resolve_again(final: State) -> list[str]:
    """Solve each recorded verdict again, and list how they differ.

    A redacted model cannot be solved, so its verdicts are passed over.
    """
    differences: list[str] = []
    solving = None  # the label of the model that `engine` holds
    with ExitStack() as stack:
        for state, stored in verdicts(final):
            label, model = stored.entry.label, state.model
            if model is None:
                differences.append(f"{label}: it has a verdict, and no model")
            elif model.entry.record.text is not None:
                try:
                    # One engine serves all of a model's verdicts, and keeps the reasons it found.
                    if model.label != solving:
                        stack.close()
                        solving = None
                        engine, solving = stack.enter_context(engine_for(model)), model.label
                    engine.renew()
                    differences += [f"{label}: {how}" for how in _compare(engine, state, stored)]
                except BadInput as error:
                    differences.append(f"{label}: {error.message}")
    return differences


def _compare(engine: Engine, state: State, stored: facts.Verdict) -> list[str]:
    """Which of several minimal reasons a solver names may vary, so each is only checked to hold."""
    from ruleout.casework.model_facts import differing_facts

    model = state.model
    assert model
    fresh = solve(engine, state)
    if fresh["state"] == "unknown":
        raise RuleoutError("the solver ran out of time, so the verdict was not recomputed.")
    wrong = differing_facts(engine, model) if stored.entry is model.entry else []
    for key in _COMPARED:
        hurried = key == "inseparable" and ("hurried" in fresh or "hurried" in stored.stored)
        if fresh.get(key) != stored.stored.get(key) and not hurried:
            wrong.append(key)
    for part in _REASONS:
        recorded, found = stored.stored.get(part, {}), fresh.get(part, {})
        if set(found) != set(recorded):
            wrong.append(part)
            continue
        for name, why in recorded.items():
            if why[0] != found[name][0] and not _excludes(engine, state, name, why[0]):
                wrong.append(f"reason against {name}")
    if stored.stored.get("unlisted_why", ()) != fresh.get("unlisted_why", ()):
        cited = stored.why("unlisted_why")
        if cited is None or not _excludes(engine, state, "", cited.evidence):
            wrong.append("reason against the unlisted cause")
    return [f"the recorded {what} is not what the solver gives" for what in wrong]


def _excludes(engine: Engine, state: State, name: str, labels: Sequence[str]) -> bool:
    """Whether this evidence alone excludes a hypothesis or, with no name, the unlisted cause."""
    seen = observations([e for e in readings(state).strong if e.label in labels])
    found = engine.diagnose(seen, explain=False)
    excluded = name in found.refuted | found.outside if name else not found.unlisted
    return len(seen) == len(labels) and excluded
