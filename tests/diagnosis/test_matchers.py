"""The matchers' protocol, and the signatures that stored observations depend on."""

from typing import NamedTuple

import jsonschema
import pytest

import ruleout
from ruleout.diagnosis.engine import Engine
from ruleout.errors import BadInput
from ruleout.ledger.hashes import canonical
from ruleout.modelfile import loading
from ruleout.modelfile.loading import load_model
from ruleout.modelfile.matchers import (
    MATCHERS,
    MatcherKind,
    Measurement,
    Output,
    load_matchers,
)
from ruleout.modelfile.outcomes import read_outcome
from ruleout.modelfile.schema import model_schema
from ruleout.modelfile.sections import Section
from ruleout.modelfile.spec import outcome_forms
from tests.sealing.test_sample import KEY, SAMPLE

EVERY = """{ d = { exit = [2, 1], number = 5, match = 'x' }, c = { exit = 1 }, \
b = { number = ">=  96" }, a = { match = 'é', when = "true" }, e = {} }"""
# What the first release put into the signature of a check with those outcomes.
RELEASED = (
    '[["a","é",null,null,"true"],["b",null,">=  96",null,null],["c",null,null,[1],null],'
    '["d","x","== 5",[2,1],null],["e",null,null,null,null]]'
)


def model_with(outcomes):
    return load_model(f"checks.c.outcomes = {outcomes}", "m", str)


def form_of(outcomes):
    return canonical(outcome_forms(model_with(outcomes).checks["c"]))


class Lines(NamedTuple):
    """A matcher that no release has: the output has at least this many lines."""

    least: int

    @classmethod
    def load(cls, table, key):
        return cls(table.positive(key))

    @classmethod
    def measure(cls, matchers, output):
        return Measurement((sum(chunk.count("\n") for chunk in output.text()),))

    def accepts(self, value):
        return value >= self.least


@pytest.fixture
def grown(monkeypatch):
    """The matchers as a later release might have them."""
    monkeypatch.setitem(MATCHERS, "lines", MatcherKind(Lines, "Lines.", {"type": "integer"}))
    monkeypatch.setitem(loading.KEYS, "outcome", (*loading.KEYS["outcome"], "lines"))


def test_outcomes_keep_their_released_form():
    assert form_of(EVERY) == RELEASED


def test_a_new_matcher_counts_only_where_it_is_used(grown):
    assert form_of(EVERY) == RELEASED
    assert form_of("{ b = { lines = 2 } }") == '[["b",null,null,null,null,{"lines":2}]]'


def test_a_released_case_verifies_after_the_matchers_have_grown(grown):
    assert "match = " in SAMPLE.read_text(encoding="utf-8")
    with ruleout.Project() as project:
        result = ruleout.verify(project, str(SAMPLE), key=[KEY])
    assert (result.ok, result.faults) == (True, [])


@pytest.mark.parametrize(
    ("output", "outcome"), [("x\nx\n", "long"), ("x\n", "other"), ("y\ny\n", "other")]
)
def test_a_row_in_the_table_is_all_that_reading_needs(grown, output, outcome):
    check = model_with("{ long = { lines = 2, match = 'x' }, other = {} }").checks["c"]
    assert read_outcome(check, lambda: [output], 0).outcome == outcome


def test_a_row_in_the_table_is_all_that_the_schema_and_the_lints_need(grown):
    jsonschema.validate({"checks": {"c": {"outcomes": {"a": {"lines": 2}}}}}, model_schema())

    def lints(outcomes):
        with Engine(model_with(outcomes)) as engine:
            return [lint.message for lint in engine.lint() if lint.key == "checks.c.outcomes"]

    assert lints("{ a = { lines = 2 }, b = { lines = 2 } }") == [
        "a and b overlap: they match the same output."
    ]
    assert lints("{ a = { lines = 2 }, b = {} }") == []


@pytest.mark.parametrize(
    ("key", "given", "passing", "failing", "wrong"),
    [
        ("match", "^ERROR", ("ERROR\n", 0), ("no ERROR\n", 0), "("),
        ("number", "> 5", ("6\n", 0), ("5\n", 0), "about 5"),
        ("exit", [3, 4], ("", 4), ("", 0), 256),
    ],
)
def test_a_matcher_works_without_a_model(key, given, passing, failing, wrong):
    matcher = load_matchers(Section("flags", "", {key: given}))[key]

    def accepts(text, code):
        (value,) = matcher.measure([matcher], Output("it", lambda: [text], code)).values
        return matcher.accepts(value)

    assert (accepts(*passing), accepts(*failing)) == (True, False)
    with pytest.raises(BadInput, match=f"flags: {key}: "):
        load_matchers(Section("flags", "", {key: wrong}))
