"""The expression parser takes any text, and either gives a condition or says what is wrong."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ruleout.diagnosis.engine import Engine
from ruleout.modelfile.expressions import parse
from ruleout.modelfile.loading import load_model

MODEL = load_model(
    'vars = { up = "bool", n = "int", r = "real", mode = { enum = ["fast", "slow"] } }\n'
    "[hypotheses.h]",
    "m",
    str,
)
WORDS = [
    *"up n r mode h nope 'fast' 'x' 0 1 -2 0.5 1e999 1j True None and or not if else in is".split(),  # noqa: SIM905
    *"== != < >= + - * / ** ( ) [ ] { } , . : implies( lambda := # \\ \n \0 f' ...".split(" "),  # noqa: SIM905
]


def parsed(text):
    return parse(text, MODEL.variables, MODEL.hypotheses)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "expected one condition"),
        ("up, up", "expected one condition"),
        ("up] + [up", "expected one condition"),
        ("up) or (up", "cannot read"),
        ("n = 1", "cannot read"),
        ("up && up", "cannot read"),
        ("up\0", "cannot read"),
        ("'\ud800' == mode", "cannot read"),
        ("upp", "Did you mean up?"),
        ("mode == fast", "goes in quotes"),
        ("mode == 'fsat'", "Did you mean fast?"),
        ("mode in ('slow', 'fsat')", "Did you mean fast?"),
        ("('fsat' if up else 'slow') != mode", "Did you mean fast?"),
        ("mode < 'fast'", "no order"),
        ("mode == 1", "mixes"),
        ("mode in 'fast'", "x in [a, b]"),
        ("n", "is a number, where true or false belongs"),
        ("n * r > 1", "multiplies two variables"),
        ("n / 2 > 1", "not allowed"),
        ("9 ** 9 ** 9 > n", "not allowed"),
        ("up is True", "Write == or !="),
        ("implies(up)", "not allowed"),
        ("implies(up, *up)", "not allowed"),
        ("__import__('os').mkdir('evaluated')", "not allowed"),
        ("n < 1e999", "30 digits"),
        ("n < 0x" + "f" * 9000, "30 digits"),
        ("n < " + "9" * 9000, "cannot read"),
        ("1e29 * 1e29 > n", "30 digits"),
        ("(" * 500 + "up" + ")" * 500, "cannot read"),
        ("not " * 150 + "up", "nests deeper"),
        ("-" * 15_000 + "n > 0", "nests deeper"),
        ("(0 < " * 40 + "n" + " < 2)" * 40, "too large"),
        ("up or " * 5000 + "up", "20,000 characters"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_refusals(text, words, scratch):
    with pytest.raises(ValueError) as caught:
        parsed(text)
    assert words in str(caught.value)
    assert len(str(caught.value)) < 400
    assert not list(scratch.iterdir())


def test_lines_comments_and_long_sums():
    assert parsed("\n  up  # the service\n  and h\n") == parsed("up and h")
    assert len(parsed(" + ".join(["n"] * 400) + " > 0")[2]) == 401


def accepted(text):
    """Whatever the parser lets through, Z3 must take."""
    try:
        expression = parsed(text)
    except ValueError:
        return
    model = MODEL._replace(symptom=text, expressions={"symptom": expression})
    with Engine(model) as engine:
        assert engine.diagnose([], explain=False).state != "unknown"


@settings(max_examples=400)
@given(st.lists(st.sampled_from(WORDS), max_size=9).map(" ".join) | st.text())
def test_any_text(text):
    accepted(text)


def _grow(parts):
    forms = ["{} and {}", "{} == {}", "{} < {}", "{} + {}", "{} * {}", "-{} - {}", "{} in [{}]"]
    forms += ["{} if up else {}", "implies({}, {})", "{} not in () or {}"]
    return st.builds(
        lambda form, a, b: f"({form.format(a, b)})", st.sampled_from(forms), parts, parts
    )


@settings(max_examples=150)
@given(st.recursive(st.sampled_from(["up", "n", "r", "mode", "'fast'", "2", "0.5", "true"]), _grow))
def test_any_mix_of_types(text):
    accepted(f"{text} == {text}")


def test_the_deepest_expression_allowed_can_be_solved():
    text = "implies(up, " * 99 + "up" + ")" * 99
    assert parsed(text)[0] == "or"
    accepted(text)
