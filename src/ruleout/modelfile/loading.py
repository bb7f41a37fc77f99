"""From a model file's text to a `ModelSpec`. What only a solver can find is left to the lints."""

import tomllib
from collections.abc import Callable
from keyword import iskeyword
from typing import Any

from ruleout import limits
from ruleout.errors import BadInput
from ruleout.modelfile.extracting import Extract
from ruleout.modelfile.matchers import MATCHERS, load_matchers
from ruleout.modelfile.sections import MASK, OUTCOME_MARKS, Section
from ruleout.modelfile.spec import (
    AssumptionSpec,
    CheckSpec,
    Expression,
    HypothesisSpec,
    InvariantSpec,
    ModelSpec,
    OutcomeSpec,
    VariableSpec,
)
from ruleout.text import clip

FORMAT = 1
LAYERS = ("normative", "data", "causal", "observability")
ASSUMPTION_KINDS = ("identity", "input", "capability", "routing", "setup")
INVARIANT_KINDS = ("protocol", "data", "observability", "setup")
STDERR = ("ignore", "read")
TYPES = ("bool", "int", "real")
PRESETS = (
    *("origin", "reliability", "age", "absence_sources", "verdict", "analysis_type"),
    *("producer_identified", "computation_method", "residual", "field_temporality"),
    *("last_written", "facet", "baseline", "replay", "confidence", "decay"),
)
KEYS = {
    "model": (
        *("format", "max_causes", "symptom", "alloy", "vars", "rules"),
        *("assumptions", "invariants", "hypotheses", "checks"),
    ),
    "variable": ("type", "enum", "min", "max"),
    "assumption": ("claim", "kind", "check", "holds"),
    "invariant": ("claim", "kind"),
    "hypothesis": ("chain", "class", "prior", "negates", "predicts", "falsifier", "when"),
    "check": (
        *("source", "run", "how", "cost", "available", "for", "ok_exit", "timeout"),
        *("otherwise", "outcomes", "extract", "stderr", *PRESETS),
    ),
    "outcome": (*MATCHERS, "when"),
}


def load_model(text: str, name: str, read: Callable[[str], str]) -> ModelSpec:
    """Read a model. `name` is the file as errors name it; `read` gives the `alloy` file's text."""
    top = Section(name, "", _parse(text, name))
    if top.values.get("format", FORMAT) != FORMAT or top.values.get("format") is True:
        raise top.expected("format", f"{FORMAT}, the only format that this version reads")
    top.only(KEYS["model"])
    max_causes = top.values.get("max_causes", 1)
    if type(max_causes) is not int or max_causes < 1:
        raise top.expected("max_causes", "a whole number, 1 or more")

    def each(key: str, kind: str) -> list[tuple[str, Section]]:
        table = top.section(key)
        return [(name, table.section(name).only(KEYS[kind])) for name in table.names()]

    assumed, supposed = each("assumptions", "assumption"), each("hypotheses", "hypothesis")
    purposes = ["liveness", "symptom", *dict(assumed), *dict(supposed)]
    checks = {name: _check(name, part, purposes) for name, part in each("checks", "check")}
    assumptions = {name: _assumption(name, part, checks) for name, part in assumed}
    layers, variables = top.section("rules").only(LAYERS, "layer"), top.section("vars")
    model = ModelSpec(
        name=name,
        max_causes=max_causes,
        assumptions=assumptions,
        hypotheses={name: _hypothesis(name, part, assumptions, checks) for name, part in supposed},
        checks=checks,
        invariants={name: _invariant(name, part) for name, part in each("invariants", "invariant")},
        alloy=top.text("alloy"),
        alloy_source=None,
        symptom=top.text("symptom"),
        variables={name: _variable(name, variables) for name in variables.values},
        rules={
            layer.key(rule): layer.text(rule) or ""
            for layer in map(layers.section, layers.values)
            for rule in layer.names()
        },
        expressions={},
    )
    if model.alloy is None:
        return model._replace(expressions=_expressions(top, model))
    return model._replace(alloy_source=_alloy_source(top, model, model.alloy, read))


def _parse(text: str, name: str) -> dict[str, Any]:
    if len(text) > limits.MODEL_BYTES:
        raise BadInput(f"{name} is over the limit of {limits.MODEL_BYTES:,} bytes. Split it.")
    try:
        return tomllib.loads(text.removeprefix("\ufeff"))
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{name} is not valid TOML: {_toml_fault(text, str(error))}") from None
    except (RecursionError, ValueError):
        raise BadInput(f"{name} nests too deeply or holds too long a number.") from None


def _toml_fault(text: str, message: str) -> str:
    """The parser's message, with the line that it means and the likely slip."""
    number = message.rpartition("(at line ")[2].partition(",")[0]
    message = clip(message, 200)
    if not number.isdecimal():
        return f"{message}. Look for a quote or bracket that is never closed."
    line = "".join(text.split("\n")[int(number) - 1 : int(number)])
    hint = ""
    if MASK in line:
        hint = " Masking changed this line: take the secret out, or narrow your mask pattern."
    elif any(quote in line for quote in "\u201c\u201d\u2018\u2019"):
        hint = " Use straight quotes."
    elif any(space in line for space in "\u00a0\u202f\u200b\ufeff"):
        hint = " The line holds a non-breaking or invisible space: type it again."
    elif line.startswith("```"):
        hint = " Remove the Markdown fence."
    elif "\\" in line:
        hint = " Text with a backslash goes in 'single quotes'."
    elif line.count("{") > line.count("}"):
        hint = " A table in { } must stay on one line."
    return f"{message}: `{clip(line, 120)}`.{hint}"


def _check(name: str, part: Section, purposes: list[str]) -> CheckSpec:
    outcomes = _outcomes(part)
    return CheckSpec(
        name=name,
        source=part.text("source"),
        run=part.text("run"),
        how=part.text("how"),
        cost=part.positive("cost") or 1,
        available=part.flag("available", True),
        purpose=part.choice("for", purposes, "purpose"),
        ok_exit=part.exit_codes("ok_exit") or (),
        timeout=part.positive("timeout"),
        otherwise=part.among("otherwise", outcomes, "outcome"),
        outcomes=outcomes,
        presets={k: _plain(part, k, v) for k, v in part.values.items() if k in PRESETS},
        extract=Extract.load(part, "extract") if "extract" in part.values else None,
        stderr=part.choice("stderr", STDERR, "value"),
    )


def _plain(part: Section, key: str, value: Any, depth: int = 0) -> Any:
    """A preset as JSON can hold it: TOML also has dates, and numbers that are not finite."""
    if depth > limits.NESTING_DEPTH:
        raise part.error(key, f"nests deeper than the limit of {limits.NESTING_DEPTH}.")
    if isinstance(value, dict):
        return {name: _plain(part, key, item, depth + 1) for name, item in value.items()}
    if isinstance(value, list):
        return [_plain(part, key, item, depth + 1) for item in value]
    if isinstance(value, int | float) and not abs(value) < 1e30:
        raise part.error(key, "expected a finite number of ordinary size.")
    return value if isinstance(value, str | int | float) else value.isoformat()


def _outcomes(check: Section) -> dict[str, OutcomeSpec]:
    given = check.values.get("outcomes")
    if not given or not isinstance(given, list | dict):
        raise check.expected("outcomes", 'a list such as ["yes", "no"], or a table of outcomes')
    if isinstance(given, dict):
        table = check.section("outcomes")
        return {name: _outcome(name, table.section(name)) for name in table.names(OUTCOME_MARKS)}
    outcomes = {}
    for name in check.words("outcomes") or ():
        if check.name("outcomes", name, OUTCOME_MARKS) in outcomes:
            raise check.error("outcomes", f"{name} is listed twice. Remove one.")
        outcomes[name] = OutcomeSpec(name, {})
    return outcomes


def _outcome(name: str, part: Section) -> OutcomeSpec:
    part.only(KEYS["outcome"])
    return OutcomeSpec(name, load_matchers(part), part.text("when"))


def _assumption(name: str, part: Section, checks: dict[str, CheckSpec]) -> AssumptionSpec:
    check = part.choice("check", checks, "check")
    if check is None:
        raise part.expected("check", "the name of the check that tests the assumption")
    holds = part.among("holds", checks[check].outcomes, "outcome")
    if holds is None:
        raise part.expected("holds", f"the outcome of {check} when the assumption is true")
    if len(holds) == len(checks[check].outcomes):
        raise part.error("holds", f"covers every outcome of {check}. Leave one that disproves it.")
    kind = part.choice("kind", ASSUMPTION_KINDS, "kind")
    return AssumptionSpec(name, part.text("claim") or "", kind or "", check, holds)


def _invariant(name: str, part: Section) -> InvariantSpec:
    kind = part.choice("kind", INVARIANT_KINDS, "kind")
    return InvariantSpec(name, part.text("claim") or "", kind or "")


def _hypothesis(
    name: str, part: Section, assumptions: dict[str, AssumptionSpec], checks: dict[str, CheckSpec]
) -> HypothesisSpec:
    table = part.section("predicts").only(checks, "check")
    predicts = {c: table.among(c, checks[c].outcomes, "outcome") or () for c in table.values}
    negates = part.choice("negates", assumptions, "assumption")
    if negates is not None:
        check, holds = assumptions[negates].check, assumptions[negates].holds
        others = tuple(o for o in predicts.get(check, checks[check].outcomes) if o not in holds)
        if not others:
            raise table.error(check, f"says that {negates} holds, which {name} negates. Remove it.")
        predicts[check] = others
    return HypothesisSpec(
        name=name,
        chain=part.text("chain") or "",
        classes=() if part.values.get("class") == [] else part.words("class") or (),
        prior=part.positive("prior") or 1,
        negates=negates,
        predicts=predicts,
        falsifiers=part.among("falsifier", checks, "check") or tuple(predicts),
        when=part.text("when"),
    )


def _variable(name: str, table: Section) -> VariableSpec:
    table.name(name, name, "_")
    if not (name.isascii() and name.isidentifier()):
        raise table.error(name, "a variable's name is ASCII, and starts with a letter or _.")
    if iskeyword(name) or name in ("true", "false", "implies"):
        raise table.error(name, "this word has a meaning in expressions. Choose another name.")
    if isinstance(table.values[name], str):
        return VariableSpec(name, table.choice(name, TYPES, "type") or "")
    if not isinstance(table.values[name], dict):
        raise table.expected(name, '"bool", "int", "real" or a table such as { enum = ["a", "b"] }')
    part = table.section(name).only(KEYS["variable"])
    low, high = part.number("min"), part.number("max")
    kind = part.choice("type", (*TYPES, "enum"), "type")
    if "enum" in part.values or kind == "enum":
        values = part.values.get("enum")
        if not values or not isinstance(values, list) or {type(v) for v in values} != {str}:
            raise part.expected("enum", "a list of values in quotes")
        if kind not in (None, "enum"):
            raise part.error("type", "a variable with `enum` has no other type. Remove one.")
        variable = VariableSpec(name, "enum", tuple(dict.fromkeys(values)))
    elif kind is None:
        raise part.expected("type", '"bool", "int" or "real"')
    else:
        variable = VariableSpec(name, kind, (), low, high)
    if variable.type in ("bool", "enum") and (low, high) != (None, None):
        raise part.error("max" if low is None else "min", "only a number has bounds. Remove it.")
    if low is not None and high is not None and low > high:
        raise part.error("min", f"{low} is above max, {high}. Swap them.")
    return variable


def _logic(model: ModelSpec) -> dict[str, str]:
    """The text of every expression, by key."""
    texts: dict[str, str | None] = {"symptom": model.symptom, **model.rules}
    texts |= {f"hypotheses.{h.name}.when": h.when for h in model.hypotheses.values()}
    for check in model.checks.values():
        for outcome in check.outcomes.values():
            texts[f"checks.{check.name}.outcomes.{outcome.name}.when"] = outcome.when
    return {key: text for key, text in texts.items() if text is not None}


def _expressions(top: Section, model: ModelSpec) -> dict[str, Expression]:
    texts = _logic(model)
    if not texts:
        return {}
    from ruleout.modelfile.expressions import parse

    parsed = {}
    for key, text in texts.items():
        # A hypothesis defined by hypotheses could define itself, and so mean nothing.
        hypotheses = () if key.startswith("hypotheses.") else model.hypotheses
        try:
            parsed[key] = parse(text, model.variables, hypotheses)
        except ValueError as error:
            prose = key == "symptom" and not model.variables
            hint = " Here it is a condition over [vars]: a table needs none." if prose else ""
            raise BadInput(f"{top.file}: {key}: {error}{hint}") from None
    return parsed


def _alloy_source(top: Section, model: ModelSpec, file: str, read: Callable[[str], str]) -> str:
    if not file.endswith(".als") or not file.isprintable():
        raise top.expected("alloy", "the path of an .als file")
    if misplaced := next(iter(_logic(model)), "vars" if model.variables else None):
        raise BadInput(f"{top.file}: {misplaced}: this model's logic is in {file}. Move it there.")
    try:
        return read(file)
    except BadInput as error:
        raise top.error("alloy", error.message) from None
