"""A JSON Schema of model files, for editors. Only the loader can check that names refer."""

from typing import Any

from ruleout import limits
from ruleout.modelfile import loading
from ruleout.modelfile.matchers import EXIT_CODE, MATCHERS
from ruleout.modelfile.sections import NAME_MARKS, OUTCOME_MARKS

Schema = dict[str, Any]

_TEXT = {"type": "string"}
_WORD = {"type": ["string", "integer", "boolean"]}
_POSITIVE = {"type": "number", "exclusiveMinimum": 0}
_EXPRESSION = {"type": "string", "minLength": 1, "maxLength": limits.EXPRESSION_CHARACTERS}
_LAYERS = {
    "normative": "What should hold. Never asserted; reported when the evidence violates it.",
    "data": "Known facts, such as configured limits.",
    "causal": "How one state leads to the next.",
    "observability": "How the state shows in logs, metrics and tables.",
}


def _table(**keys: tuple[Schema, str]) -> Schema:
    properties = {key: {**kind, "description": about} for key, (kind, about) in keys.items()}
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _name(marks: str) -> Schema:
    # Editors' regular expressions have no class for the letters of every script.
    letter = "A-Za-z0-9_\u00aa-\uffff"
    pattern = f"^[{letter}][{letter}{marks.replace('-', '')}-]*$"
    return {"pattern": pattern, "maxLength": limits.NAME_CHARACTERS}


def _named(entry: Schema, marks: str = NAME_MARKS) -> Schema:
    return {"type": "object", "propertyNames": _name(marks), "additionalProperties": entry}


def _several(one: Schema, least: int = 1) -> Schema:
    return {"anyOf": [one, {"type": "array", "items": one, "minItems": least}]}


def _check() -> Schema:
    outcome = _table(
        **{key: (kind.schema, kind.about) for key, kind in MATCHERS.items()},
        when=(_EXPRESSION, "The check shows this outcome exactly when this is true."),
    )
    names = {"type": "array", "items": _WORD | _name(OUTCOME_MARKS), "minItems": 1}
    forms = [names | {"uniqueItems": True}, _named(outcome, OUTCOME_MARKS) | {"minProperties": 1}]
    presets: dict[str, tuple[Schema, str]] = {
        key: ({}, f"Recorded with each observation, like `observe --{key.replace('_', '-')}`.")
        for key in loading.PRESETS
    }
    pattern = _table(match=(_TEXT, "An RE2 pattern, with one group round the value."))
    extract = {"anyOf": [_TEXT | {"minLength": 1}, pattern | {"required": ["match"]}]}
    check = _table(
        source=(_TEXT, "Where the evidence comes from, such as production-db."),
        run=(_TEXT, "A shell command, run from the worktree's root."),
        how=(_TEXT, "What a person should look at, where there is no command."),
        cost=(_POSITIVE, "The effort, in any one unit. Default 1."),
        available=({"type": "boolean"}, "False for a check that cannot be made today."),
        ok_exit=(_several(EXIT_CODE, 0), "Exit codes besides 0 that are no failure."),
        timeout=(_POSITIVE, "Seconds that the command may take."),
        otherwise=(_several(_WORD), "The outcomes if no hypothesis that predicts this holds."),
        outcomes=({"anyOf": forms}, "Names for the last line to give, or a table of matchers."),
        extract=(extract, "What to read: a JMESPath expression for JSON, or a pattern."),
        stderr=({"enum": list(loading.STDERR)}, "Whether stderr is noise, or part of the output."),
        **{"for": (_TEXT, "liveness, symptom, or the assumption or hypothesis that it bears on.")},
        **presets,
    )
    return check | {"required": ["outcomes"]}


def _variable() -> Schema:
    table = _table(
        type=({"enum": [*loading.TYPES, "enum"]}, "The variable's type."),
        enum=({"type": "array", "items": _TEXT, "minItems": 1}, "The values that it can take."),
        min=({"type": "number"}, "The least value of a number."),
        max=({"type": "number"}, "The greatest value of a number."),
    )
    typed = {"anyOf": [{"required": ["type"]}, {"required": ["enum"]}]}
    return {"anyOf": [{"enum": list(loading.TYPES)}, table | typed]}


def model_schema() -> Schema:
    claim = (_TEXT, "What is taken to be true, in a sentence.")
    assumption = _table(
        claim=claim,
        kind=({"enum": list(loading.ASSUMPTION_KINDS)}, "What sort of thing is assumed."),
        check=(_TEXT, "The check that tests the claim."),
        holds=(_several(_WORD), "That check's outcomes when the claim is true."),
    ) | {"required": ["check", "holds"]}
    invariant = _table(
        claim=claim, kind=({"enum": list(loading.INVARIANT_KINDS)}, "What it is about.")
    )
    hypothesis = _table(
        chain=(_TEXT, "condition -> mechanism -> state change -> symptom"),
        prior=(_POSITIVE, "How likely it is beside the others. It only ranks checks. Default 1."),
        negates=(_TEXT, "The assumption that is false if this holds."),
        predicts=(_named(_several(_WORD)), "By check, the outcomes possible if this holds."),
        falsifier=(_several(_WORD), "Checks that could refute it. Default: those it predicts."),
        when=(_EXPRESSION, "The hypothesis holds exactly when this is true."),
        **{"class": (_several(_WORD, 0), "The cause classes that it covers, such as caching.")},
    )
    layers = _table(**{layer: (_named(_EXPRESSION), _LAYERS[layer]) for layer in loading.LAYERS})
    model = _table(
        format=({"const": loading.FORMAT}, "The version of this format."),
        max_causes=({"type": "integer", "minimum": 1}, "Causes to assume at most. Default 1."),
        symptom=(_EXPRESSION, "What is known to have gone wrong."),
        alloy=({**_TEXT, "pattern": "\\.als$"}, "An Alloy file that holds the model's logic."),
        vars=(_named(_variable(), "_"), "The facts about one occurrence of the symptom."),
        rules=(layers, "Named conditions over the variables, in four layers."),
        assumptions=(_named(assumption), "What the investigation takes for granted."),
        invariants=(_named(invariant), "Statements kept in prose, which no solver sees."),
        hypotheses=(_named(hypothesis), "The suspected causes."),
        checks=(_named(_check()), "Ways to look at the world without changing it."),
    )
    return {"$schema": "http://json-schema.org/draft-07/schema#", "title": "ruleout model", **model}
