"""Model files: what they mean, how they are refused, and the schema that describes them."""

import copy
import json
import random
import sys
import tomllib

import jsonschema
import pytest

from ruleout.diagnosis.engine import Engine
from ruleout.errors import BadInput
from ruleout.modelfile import loading
from ruleout.modelfile.loading import load_model
from ruleout.modelfile.schema import model_schema
from tests.diagnosis.brute_force import toml

WHOLE = """
format = 1
max_causes = 2
symptom = "slow"

[vars]
slow = "bool"
load = { type = "int", min = 0, max = 9 }
mode = { enum = ["a", "b"] }

[rules.causal]
effect = "implies(load > 5, slow)"

[invariants.one_writer]
claim = "One process writes"
kind = "protocol"

[assumptions.build]
claim = "This build is deployed"
kind = "identity"
check = "version"
holds = "same"

[hypotheses.old_build]
negates = "build"
class = ["deployment-drift"]
chain = "a -> b -> c -> d"

[hypotheses.busy]
when = "load > 5"
prior = 2
predicts = { errors = "many" }
falsifier = "errors"

[checks.version]
source = "deployed-config"
how = "Look at the footer"
outcomes = ["same", "older", "newer"]

[checks.errors]
run = "./count.sh"
for = "liveness"
cost = 0.5
timeout = 5
available = true
ok_exit = [1]
otherwise = "few"
origin = "app.log"
outcomes = { many = { number = "> 5", match = "total", exit = 0, when = "slow" }, few = {} }
"""
VALIDATOR = jsonschema.Draft7Validator(model_schema())


def load(text):
    return load_model(text, "m.toml", str)


def test_defaults_and_implied_predictions():
    model = load("\ufeff" + WHOLE.replace("\n", "\r\n") + "last_written = 2026-01-02T03:04:05Z")
    old = model.hypotheses["old_build"]
    assert (old.predicts, old.falsifiers) == ({"version": ("older", "newer")}, ("version",))
    assert (old.prior, model.checks["version"].cost, model.max_causes) == (1, 1, 2)
    presets = {"origin": "app.log", "last_written": "2026-01-02T03:04:05+00:00"}
    assert model.checks["errors"].presets == presets


# The edit, the start of the message, its advice, and whether a schema can see the fault too.
FAULTS = [
    ("format = 1", "format = 2", "format: expected 1", "not 2", True),
    ("max_causes = 2", "max_causes = 0", "max_causes:", "1 or more", True),
    ("max_causes", "max_cause", "max_cause: unknown key", "mean max_causes?", True),
    ("[hypotheses.busy]", "[hypothesis.busy]", "hypothesis: unknown", "mean hypotheses?", True),
    ("predicts", "predict", "hypotheses.busy.predict:", "mean predicts?", True),
    ("rules.causal", "rules.casual", "rules.casual: unknown layer", "mean causal?", True),
    ("number =", "numbr =", "checks.errors.outcomes.many.numbr:", "mean number?", True),
    ('"identity"', '"identify"', "assumptions.build.kind:", "mean identity?", True),
    ('"bool"', '"boolean"', "vars.slow:", "mean bool?", True),
    ("prior = 2", "prior = 0", "hypotheses.busy.prior:", "above 0", True),
    ("prior = 2", "prior = true", "hypotheses.busy.prior:", "not true", True),
    ("prior = 2", "prior = nan", "hypotheses.busy.prior:", "not nan", False),
    ("cost = 0.5", 'cost = "5m"', "checks.errors.cost:", "a number", True),
    ("available = true", 'available = "no"', "checks.errors.available:", "true or false", True),
    ("ok_exit = [1]", "ok_exit = [256]", "checks.errors.ok_exit:", "0 to 255", True),
    ('holds = "same"', "", "assumptions.build.holds: missing", "outcome of version", True),
    ('["same", "older", "newer"]', "[]", "checks.version.outcomes:", "empty list", True),
    ('"older", "newer"', '"same"', "checks.version.outcomes:", "twice", True),
    ('"older"', '"not same"', "checks.version.outcomes:", "cannot be a name", True),
    ("hypotheses.busy", 'hypotheses."a;rm"', "hypotheses.a;rm:", "shell commands", True),
    ("checks.errors", "checks.--trust", "checks.--trust:", "starting with a letter", True),
    ("hypotheses.busy", "hypotheses." + "x" * 65, "hypotheses.xxx", "up to 64", True),
    ("[hypotheses.busy]", "[[hypotheses.busy]]", "hypotheses.busy:", "a table, not a list", True),
    ("{ errors =", "{ error =", "hypotheses.busy.predicts.error:", "mean errors?", False),
    ('errors = "many"', 'errors = "mny"', "hypotheses.busy.predicts.errors:", "mean many?", False),
    (
        'negates = "build"',
        'negates = "bild"',
        "hypotheses.old_build.negates:",
        "mean build?",
        False,
    ),
    ('"liveness"', '"livenes"', "checks.errors.for:", "mean liveness?", False),
    ('"load > 5"', '"lod > 5"', "hypotheses.busy.when:", "mean load?", False),
    ('"load > 5"', '"busy"', "hypotheses.busy.when:", "unknown variable", False),
    ('"> 5"', '"about 5"', "checks.errors.outcomes.many.number:", '">= 96"', False),
    ('"total"', '"(?<=a)b"', "checks.errors.outcomes.many.match:", "look-around", False),
    ("min = 0", "min = 10", "vars.load.min:", "above max", False),
    ("mode =", "in =", "vars.in:", "another name", False),
    ("format = 1", 'alloy = "m.als"', "symptom:", "logic is in m.als", False),
    ("chain =", 'predicts.version = "same"\nchain =', "hypotheses.old_build.pre", "negates", False),
]


@pytest.mark.parametrize(("old", "new", "start", "advice", "structural"), FAULTS)
def test_an_error_names_the_file_the_key_and_the_fix(old, new, start, advice, structural, capfd):
    text = WHOLE.replace(old, new)
    with pytest.raises(BadInput) as caught:
        load(text)
    assert caught.value.message.startswith(f"m.toml: {start}")
    assert advice in caught.value.message
    assert VALIDATOR.is_valid(tomllib.loads(text)) != structural
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("a = 1\nclaim = \u201cx\u201d", "straight quotes"),
        ('match = "\\d+"', "single quotes"),
        pytest.param(
            "predicts = {\n a = 1 }",
            "one line",
            marks=pytest.mark.skipif(sys.version_info >= (3, 15), reason="TOML 1.1 allows it"),
        ),
        ("```toml\nformat = 1\n```", "Markdown fence"),
        ('claim = """x', "never closed"),
        ("a = " + "[" * 5000, "too deeply"),
        ("a = " + "9" * 5000, "too long"),
        ("#" * 3_000_000, "over the limit"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_broken_toml(text, advice):
    with pytest.raises(BadInput, match=f"^m.toml .*{advice}"):
        load(text)


def test_a_symptom_in_prose_is_explained():
    with pytest.raises(BadInput, match="a table needs none"):
        load('symptom = "2% of orders are lost"')


def tables(schema):
    if isinstance(schema, dict):
        if "properties" in schema:
            yield schema["properties"]
        schema = list(schema.values())
    for part in schema if isinstance(schema, list) else ():
        yield from tables(part)


def test_the_schema_describes_exactly_the_keys_that_the_loader_takes():
    schema = json.loads(json.dumps(model_schema()))
    jsonschema.Draft7Validator.check_schema(schema)
    described = {frozenset(table) for table in tables(schema)}
    assert described == set(map(frozenset, (*loading.KEYS.values(), loading.LAYERS, ["match"])))
    assert all(key["description"] for table in tables(schema) for key in table.values())
    VALIDATOR.validate(tomllib.loads(WHOLE))


def places(table):
    for key, value in table.items():
        yield table, key
        if isinstance(value, dict):
            yield from places(value)


def test_any_value_anywhere_is_refused_or_fits_the_schema_and_solves():
    values = [None, "", "x", "same", "\x1b[2J", 0, 1, -1, 1.0, 10**40, True, [], [[]], [1], ["x"]]
    values += [{}, {"x": 1}, {"x": {}}, [{}], ["same", "same"]]
    original, rng, loaded = tomllib.loads(WHOLE), random.Random(1), 0
    for place in range(len(list(places(original)))):
        for value in values:
            document = copy.deepcopy(original)
            table, key = list(places(document))[place]
            if value is None:
                del table[key]
            else:
                table[key] = value
            try:
                model = load(toml(document))
            except BadInput as error:
                assert error.message.startswith("m.toml: ") and error.message.isprintable()
                continue
            VALIDATOR.validate(document)
            loaded += 1
            if rng.random() < 0.15:
                with Engine(model) as engine:
                    engine.lint()
                    assert engine.diagnose([]).state != "unknown"
    assert loaded > 100
