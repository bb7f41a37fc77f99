"""Which failures are the same, with the output at hand and with only what is committed of it."""

import json

import pytest

from ruleout.runners.comparing import left_out, other_failure, showing
from ruleout.runners.results import Results, of_all
from ruleout.runners.results import Test as Case
from ruleout.runners.signatures import words_in
from ruleout.runners.watching import results_in
from ruleout.running.showing import of_tests, showing_from

SHORT = "the total is 3 cents short"


@pytest.mark.parametrize(
    ("first", "later", "is_same"),
    [
        (SHORT, "2026-01-02T03:04:05Z the total is 41 cents short", True),
        (SHORT, f"loading rates\n{SHORT}\nclosing the till", True),
        (f"error: cache is cold\n{SHORT}\nINFO bye now", SHORT, True),
        ("error: order 9f3a lost in /tmp/a1/x", "error: order c07e lost in /tmp/zz/x", True),
        ("error: unknown key 'left'", "error: unknown key 'right'", True),
        ("FAIL: totals differ\npicked apple", "FAIL: totals differ\nchose pear", True),
        ("-one thing\n+another", "-more things\n+others", True),
        ("", "error: region is not set", True),
        (SHORT, "", True),
        (SHORT, "error: region is not set", False),
        (f"starting now\n{SHORT}", "starting now\nthe region is unknown", False),
        (
            "cannot open config\nmake: *** [t] Error 1",
            "cannot open db\nmake: *** [t] Error 1",
            False,
        ),
        ("FAIL: totals\n1 check failed\nbye", "FAIL: region\n1 check failed\nbye", False),
        ("KeyError: 1", "error: region is not set", False),
    ],
)
def test_a_program_that_is_no_runner(first, later, is_same):
    seen = showing(1, first, "")
    stored = json.loads(json.dumps({"signature": seen.signature}))
    for known in (seen, showing_from(1, stored)):
        assert (
            other_failure(showing(1, later, ""), known._replace(is_exact=True)) == ""
        ) == is_same


@pytest.mark.parametrize(
    ("later", "is_same"),
    [("error: pear: bad record", True), ("pear", True), ("error: pear is undefined", False)],
)
def test_an_input_that_the_program_repeats(later, is_same):
    first = showing(1, "error: apple pear: bad record", "")
    first = first._replace(echoed=words_in("apple\npear\nplum"))
    assert (other_failure(showing(1, later, ""), first) == "") == is_same


def failing(*fields):
    test = Case(fields[0], "failed", "t.py", *fields[1:])
    return of_all({test.name: test})


@pytest.mark.parametrize(
    ("later", "why"),
    [
        (("t.py::a[2]", "KeyError", "t.py:9", "aaaa"), ""),
        (("t.py::a[1]", "KeyError", "t.py:3", "bbbb"), ""),
        (("t.py::a[1]", "NameError", "t.py:3", "aaaa"), "it failed with NameError, not KeyError."),
        (("t.py::a[1]", "KeyError", "t.py:4", "bbbb"), "it failed at t.py:4, not at t.py:3."),
        (("t.py::ab", "KeyError"), "another test failed: t.py::ab, not t.py::a[1]."),
    ],
)
def test_a_search_minds_how_a_test_fails(later, why):
    first = showing_from(1, of_tests(failing("t.py::a[1]", "KeyError", "t.py:3", "aaaa")))
    now = showing(1, "", "", failing(*later))
    assert other_failure(now, first._replace(is_exact=True)) == why
    assert bool(other_failure(now, first)) == why.startswith("another test")


@pytest.mark.parametrize(
    ("stored", "today"),
    [
        ("TestSum", "m/a::TestSum"),
        ("test_a (m.C.test_a)", "m.C.test_a"),
        ("setUpClass (m.C)", "m.C.test_a"),
        ("src/lib.rs - half (line 3)", "src/lib.rs - half"),
        ("adds", "a.test.js > sums > adds"),
    ],
)
def test_the_names_in_an_older_reading(stored, today):
    red = showing_from(1, {"tests": [1, 0, 1], "failed": [stored], "stopped": False}).tests
    other = {"x": Case("x", "passed")}
    assert left_out(of_all(other | {today: Case(today, "passed")}), red).why == ""
    assert "was skipped" in left_out(of_all(other | {today: Case(today, "skipped")}), red).why


def test_a_namesake_elsewhere_is_not_the_test():
    green = of_all({"other::sum": Case("other::sum", "passed")})
    assert "not among the tests that ran" in left_out(green, failing("sum")).why


def test_results_that_cannot_be_read_are_no_pass():
    assert left_out(Results(unreadable="torn."), None).why == "torn."
    assert not results_in("running 2 tests\ntest a ... ok\n").is_green


def test_an_exit_code_that_hides_the_failure_is_no_pass():
    assert "still fails" in left_out(failing("sum"), failing("sum")).why
    assert left_out(failing("sum"), failing("sum"), must_pass=False).why == ""
