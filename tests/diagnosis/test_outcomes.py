"""Reading an outcome from real output. A wrong outcome is far worse than none."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ruleout.errors import BadInput
from ruleout.modelfile import patterns
from ruleout.modelfile.loading import load_model
from ruleout.modelfile.numbers import last_number
from ruleout.modelfile.outcomes import read_outcome

COUNT = '{ many = { number = ">= 96" }, few = {} }'
GREP = "{ found = { exit = 0 }, absent = { exit = 1 } }"
ERROR = "{ error = { match = '^ERROR' }, clean = {} }"


def read(outcomes, output, exit_code=0, extra=""):
    check = load_model(f"[checks.c]\noutcomes = {outcomes}\n{extra}", "m", str).checks["c"]
    whole = read_outcome(check, lambda: [output], exit_code)
    assert read_outcome(check, lambda: output.splitlines(keepends=True), exit_code) == whole
    assert bool(whole.reason) == (whole.outcome is None)
    return whole


@pytest.mark.parametrize(
    ("output", "readings"),
    [
        ("96", [96]),
        ("  96  \n\n", [96]),
        ("12 before\n96 lost.\ndone\n", [96]),
        ("delta -3", [-3]),
        ("delta=-3.5", [-3.5]),
        ("delta:-3", [-3]),
        ("(-3)", [-3]),
        ("\u22123", [-3]),
        ("-$1,200.50", [-1200.5]),
        ("+7", [7]),
        ("5 - 3", [3]),
        ("--3", [3]),
        (".5", [0.5]),
        ("done...5", [5]),
        ("1e3", [1000]),
        ("2.5E-2", [0.025]),
        ("1.5e+06", [1500000]),
        ("1,234,567", [1234567]),
        ("1_000", [1000]),
        ("1'234", [1234]),
        ("1\u202f234", [1234]),
        ("12.5%", [12.5]),
        ("250ms", [250]),
        ("12 req/s", [12]),
        ("007", [7]),
        ("app.log:12", [12]),
        ("app1:12", [12]),
        ("app.log.1:12", [12]),
        ("web-1:12", [12]),
        ("db2,96", [96]),
        ("3,4,5", [5]),
        ("3,-4", [-4]),
        ("2026-01-02,96", [96]),
        ("96/4800", [4800]),
        ('{"p99": 250, "host": "db1"}', [250]),
        ("id-42", [42]),
        ("7\nid-42", [42]),
        ("96 on web-2", [2, 96]),
        ("1,5", [5, 1.5]),
        ("0,125", [125, 0.125]),
        ("1.234,56", [56, 1234.56]),
        ("1.5k", [1.5]),
        (" count \n-------\n    96\n(1 row)\n\n", [1, 96]),
        ("96 at 2026-01-02", []),
        ("96 at 12:30:45", []),
        ("96 at 2026-01-02T12:30:45Z", []),
        ("96 at 2026-01-02T12:30:45+02:00", []),
        ("96 from 10.0.0.1", []),
        ("96 in 1.2.3", []),
        ("5-10", []),
        ("0x1F", []),
        ("3f2a9c1", []),
        ("1m30s", [90]),
        ("mean of 5: NaN", []),
        ("5 samples\n+Inf\n", []),
        ("1e99999", []),
        ("9" * 10_000, []),
        ("", None),
        ("no rows", None),
        ("sha256 v2", None),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_the_last_number(output, readings):
    for chunks in ([output], output.splitlines(keepends=True)):
        found = last_number(chunks)
        assert (found if found is None else [float(value) for value, _ in found]) == readings


@given(st.integers() | st.floats(allow_nan=False, allow_infinity=False), st.sampled_from(["", ","]))
def test_a_number_as_python_prints_it_is_read_back(value, grouping):
    (reading,) = last_number([f"took 3 tries, total: {value:{grouping}}\n"])
    assert type(value)(reading.value) == value


@given(st.text("0123456789.,-+eEk:/()_' \nrow$a\u2212\u00b2\u0663\u202f", max_size=20) | st.text())
def test_no_output_breaks_the_reader(output):
    check = load_model(f"checks.c.outcomes = {COUNT}", "m", str).checks["c"]
    assert read_outcome(check, lambda: [output], 0).outcome in ("many", "few", None)


@pytest.mark.parametrize(
    ("outcomes", "output", "exit_code", "outcome"),
    [
        ('["same", "different"]', "comparing\n  same \r\n\n", 0, "same"),
        ('["same", "different"]', "\x1b[32mSAME\x1b[0m\n", 0, "same"),
        ('["same", "different"]', '"different"\n', None, "different"),
        ('["same", "different"]', "not same\n", 0, None),
        ('["same", "different"]', "same\nwarning: slow\n", 0, None),
        ('["same", "different"]', "", 0, None),
        ('["same", "different"]', "same\n", 1, None),
        ('["Ok", "OK"]', "OK", 0, "OK"),
        ('["Ok", "OK"]', "ok", 0, None),
        ("[200, true]", "True", 0, "true"),
        (COUNT, "96\n", 0, "many"),
        (COUNT, "95.999\n", 0, "few"),
        (COUNT, "\x1b[1;31m96\x1b[0m\n", 0, "many"),
        (COUNT, "connection refused\n", 0, None),
        (COUNT, "0\n", 1, None),
        (COUNT, "96\n", -9, None),
        (COUNT, "1.5k\n", 0, None),
        (COUNT, "96\n(1 row)\n", 0, None),
        (COUNT, "5\n(1 row)\n", 0, "few"),
        ('{ a = { number = ">= 10%, < 20%" }, b = { number = 0 } }', "15%", 0, "a"),
        ('{ a = { number = ">= 10, < 20" }, b = { number = 0 } }', "0.0", 0, "b"),
        ('{ a = { number = ">= 10, < 20" }, b = { number = 0 } }', "20", 0, None),
        ('{ a = { number = "> 1,000" }, b = { number = "< -1e3" } }', "-1001", 0, "b"),
        ('{ a = { number = "== 9007199254740993" }, b = {} }', "9007199254740992", 0, "b"),
        ('{ off = { match = "disabled" }, a = { number = "> 0" }, b = {} }', "disabled", 0, "off"),
        (GREP, "x\n", 0, "found"),
        (GREP, "", 1, "absent"),
        (GREP, "", 2, None),
        (GREP, "x\n", None, None),
        ("{ found = { exit = 0 }, absent = {} }", "", 1, None),
        ('{ none = { exit = 1 }, some = { number = ">= 0" } }', "0\n", 1, "none"),
        ('{ a = { exit = 1, match = "x" }, b = {} }', "y\n", 1, None),
        (ERROR, "ok\nERROR here\nok\n", 0, "error"),
        (ERROR, "no ERROR\n", 0, "clean"),
        (ERROR, "", 127, None),
        ("{ a = { match = 'end$' }, b = {} }", "the end\r\n", 0, "a"),
        ("{ empty = { match = '^$' }, b = {} }", "text\n", 0, "b"),
        ("{ empty = { match = '^$' }, b = {} }", "", 0, "empty"),
        ("{ a = { match = 'x\\ny' }, b = {} }", "x\ny\n", 0, "a"),
        ("{ a = { match = '(?i)É.é' }, b = {} }", "ééé \udcff", 0, "a"),
        ("{ a = { match = 'x' }, b = { match = 'y' }, c = {} }", "x\ny\n", 0, None),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_outcomes(outcomes, output, exit_code, outcome):
    assert read(outcomes, output, exit_code).outcome == outcome


def test_ok_exit_lets_a_failing_code_be_read():
    assert "ok_exit" in read(COUNT, "0\n", 1).reason
    assert read(COUNT, "0\n", 1, "ok_exit = [1]").outcome == "few"


@pytest.mark.parametrize("outcomes", [COUNT, '["a", "b"]', "{ a = { match = 'z' } }"])
def test_a_reason_never_quotes_the_unmasked_output(outcomes):
    assert "hunter" not in read(outcomes, "1hunter2\n").reason


def test_a_pattern_that_backtracks_elsewhere_is_linear():
    started = time.process_time()
    assert read("{ a = { match = '(a+)+$' }, b = {} }", "a" * 100_000 + "!").outcome == "b"
    assert time.process_time() - started < 5


def test_cuts_between_windows_neither_hide_nor_make_a_match(monkeypatch):
    monkeypatch.setattr(patterns, "_WINDOW", 20)
    monkeypatch.setattr(patterns, "_OVERLAP", 12)
    lines = [f"line {number}\n" for number in range(40)]
    present = {rf"{n}\nline {n + 1}$" for n in range(39)} | {r"\Aline 0", r"39\z"}
    absent = {r"\Aline [1-9]", r"\A[^l]", r"[0-8]\z", "^$", "^ine", r"\n\z"}
    assert patterns.matching(present | absent, lambda: lines) == present


@pytest.mark.parametrize("end", ["\n", " "])
def test_a_match_may_be_longer_than_a_window(monkeypatch, end):
    monkeypatch.setattr(patterns, "_WINDOW", 200)
    monkeypatch.setattr(patterns, "_OVERLAP", 100)
    pieces = ["BEGIN", *[f"word{end}"] * 200, "END\n"]
    present = {r"(?s)BEGIN.*END\z", r"\ABEGIN[\w\s]+END", r"N[^!]{1000}E", r"N(word\s)*E"}
    asked = {*present, "BEGIN.*END", r"(?s)END.+BEGIN"}
    assert patterns.matching(asked, lambda: pieces) == present | {*["BEGIN.*END"] * (end == " ")}


def test_output_too_long_for_such_a_match_gets_no_verdict(monkeypatch):
    monkeypatch.setattr(patterns, "_WINDOW", 200)
    monkeypatch.setattr(patterns.limits, "SPOOL_BYTES", 500)
    lines = ["word\n"] * 200
    assert patterns.matching(["BEGIN.*END", r"BEGIN\sEND"], lambda: lines) == set()
    with pytest.raises(BadInput, match="over the limit of 500 bytes"):
        patterns.matching([r"BEGIN\s+END"], lambda: lines)
