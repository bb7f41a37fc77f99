"""A model as the case keeps it: what replay needs, with no solver and no parser."""

from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from typing import cast

from ruleout.case import events, facts
from ruleout.case.facts import Labelled, is_whole_chain
from ruleout.case.payloads import Modelled
from ruleout.case.payloads.parts import CheckFacts, HypothesisFacts
from ruleout.case.state import State
from ruleout.case.vocabulary import CLASSES, GRADE, LIVENESS, SOURCES, SYMPTOM, Reliability
from ruleout.casework.evidence_flags import checked_flags
from ruleout.diagnosis.engine import Engine
from ruleout.errors import BadInput
from ruleout.ledger.hashes import canonical, sha256
from ruleout.ledger.records import Json
from ruleout.modelfile.spec import CheckSpec, ModelSpec, outcome_forms
from ruleout.shell.commands import command_key
from ruleout.text import suggestion


def problems_for_a_case(model: ModelSpec, state: State) -> Iterator[str]:
    """What `solve` can do without, and a case cannot."""
    for name, assumption in model.assumptions.items():
        if name in (SYMPTOM, LIVENESS, *model.hypotheses, *state.hypothesis_labels):
            yield f"assumptions.{name}: that name is taken. Choose another."
        if assumption.claim.strip() == "...":
            yield f"assumptions.{name}.claim: say what is assumed."
    for name, hypothesis in model.hypotheses.items():
        if name in (SYMPTOM, LIVENESS, *state.assumption_labels):
            yield f"hypotheses.{name}: that name is taken. Choose another."
        if not is_whole_chain(hypothesis.chain):
            parts = "condition -> mechanism -> state change -> symptom"
            yield f'hypotheses.{name}.chain: write four parts, "{parts}".'
        for stated in hypothesis.classes:
            if stated not in CLASSES:
                yield f"hypotheses.{name}.class: unknown {stated!r}. {suggestion(stated, CLASSES)}"
    for name, check in model.checks.items():
        yield from (f"checks.{name}{problem}" for problem in _check_problems(check, state))


def _check_problems(check: CheckSpec, state: State) -> Iterator[str]:
    if check.source not in SOURCES:
        fault = f"unknown {check.source!r}" if check.source else "missing"
        yield f".source: {fault}. {suggestion(check.source or '', SOURCES)}"
    elif check.presets:
        try:
            checked_flags({"source": check.source, **check.presets}, state)
        except BadInput as error:
            yield f": {error.message}"
    if check.available and (check.run or check.how or "...").strip() == "...":
        yield ": give `run`, a shell command, or `how`, what a person should look at."


def weak_groundwork(model: ModelSpec) -> Iterator[str]:
    """Checks that come first, from a source that their condition will not accept."""
    assumed = {assumption.check for assumption in model.assumptions.values()}
    for name, check in model.checks.items():
        grade = SOURCES[check.source or ""]
        if check.purpose == LIVENESS and grade is not Reliability.DIRECT:
            yield f"{name} is {grade}, and liveness needs a direct source (liveness-first)."
        elif name in assumed and GRADE[grade] < GRADE[Reliability.INFERRED]:
            yield f"{name} is {grade}, which cannot back an assumption (assumptions-backed)."
    if not model.assumptions:
        yield "the model states no assumption, and the case will need one (assumptions-backed)."


def dropped(model: ModelSpec, state: State) -> list[str]:
    """A revision may not lose a hypothesis or an observed check."""
    old = state.model
    if old is None:
        return []
    seen = {e.check for e in state.evidence.values() if e.outcome}
    lost = [f"hypothesis {name}" for name in old.hypotheses if name not in model.hypotheses]
    return lost + [f"check {c}" for c in old.checks if c in seen and c not in model.checks]


def _digest(value: object) -> str:
    return sha256(canonical(value))[:16]


def _check_facts(check: CheckSpec) -> CheckFacts:
    key = command_key(check.run) if check.run else None
    outcomes = outcome_forms(check)
    found: CheckFacts = {
        "source": check.source or "",
        "outcomes": list(check.outcomes),
        "signature": _digest([key or check.how, check.source, outcomes]),
        "outcomes_key": _digest(outcomes),
        "command_key": key,
        "cost": check.cost,
        "available": check.available,
        "purpose": check.purpose,
        "otherwise": sorted(check.otherwise) if check.otherwise else None,
    }
    defaults = facts.Check._field_defaults
    return cast(CheckFacts, {k: v for k, v in found.items() if defaults.get(k, ...) != v})


def model_facts(engine: Engine) -> Modelled:
    """All but the labels. Most cells of the matrix repeat their column's `usual` one."""
    model = engine.model
    rows = {
        name: {check: sorted(outcomes) for check, outcomes in row.items()}
        for name, row in engine.predictions().items()
        if name
    }
    usual = {}
    for check in model.checks:
        unstated = (
            row for name, row in rows.items() if check not in model.hypotheses[name].predicts
        )
        counts = Counter(tuple(row.get(check, ())) for row in unstated)
        if counts and (commonest := counts.most_common(1)[0][0]):
            usual[check] = list(commonest)
    hypotheses = {}
    for name, h in model.hypotheses.items():
        predicts = {check: sorted(outcomes) for check, outcomes in h.predicts.items()}
        spec: HypothesisFacts = {
            "chain": h.chain,
            "classes": list(h.classes),
            "negates": h.negates,
            "predicts": predicts,
            "falsifiers": list(h.falsifiers),
        }
        if name not in rows:
            spec["never_alone"] = True
        row = rows.get(name, predicts)
        expected = usual | predicts
        if derived := {c: row.get(c) for c in model.checks if row.get(c) != expected.get(c)}:
            spec["derived"] = derived
        hypotheses[name] = spec
    return {
        "hypotheses": hypotheses,
        "usual": usual,
        "assumptions": {
            name: {"claim": a.claim, "kind": a.kind, "check": a.check, "holds": list(a.holds)}
            for name, a in model.assumptions.items()
        },
        "checks": {name: _check_facts(check) for name, check in model.checks.items()},
        # Attributes are stored with sorted keys, and the file's order is worth keeping.
        "check_order": list(model.checks),
        "setup_invariants": [i.name for i in model.invariants.values() if i.kind == "setup"],
    }


def labelled(found: Modelled, state: State) -> Modelled:
    """The facts with a label for each hypothesis and assumption. A name keeps its label."""

    def label(specs: dict[str, Labelled], letter: str, known: dict[str, str]) -> None:
        new = [name for name in specs if name not in known]
        labels = known | {name: state.next_label(letter, at) for at, name in enumerate(new)}
        for name, spec in specs.items():
            spec["label"] = labels[name]

    result = deepcopy(found)
    label(result["hypotheses"], events.STATED.letter, state.hypothesis_labels)
    label(result["assumptions"], events.ASSUMED.letter, state.assumption_labels)
    return result


def differing_facts(engine: Engine, model: facts.Model) -> list[str]:
    """The parts of a model's record that its own source does not bear out."""
    stored: Json = dict(model.entry.facts)
    for part in ("hypotheses", "assumptions"):
        stored[part] = {
            name: {key: value for key, value in spec.items() if key != "label"}
            for name, spec in stored[part].items()
        }
    return [key for key, value in model_facts(engine).items() if stored.get(key) != value]
