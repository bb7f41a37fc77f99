"""Which output has another fair reading, and what settles it. A false alarm is a fault too."""

import json

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ruleout import limits
from ruleout.diagnosis.lints import by_reading
from ruleout.errors import BadInput
from ruleout.masking import Masker
from ruleout.modelfile.loading import load_model
from ruleout.modelfile.outcomes import read_outcome
from ruleout.modelfile.schema import model_schema

REST = "outcomes = { up = { match = 'healthy' }, down = {} }"


def number(comparison, more=""):
    return f"outcomes = {{ yes = {{ number = '{comparison}' }}, no = {{}} }}\n{more}"


def model(keys):
    return load_model(f"[checks.c]\n{keys}", "m", str)


def read(keys, stdout, stderr="", code=0):
    return read_outcome(model(keys).checks["c"], lambda: [stdout], code, lambda: [stderr])


def doubt(keys, stdout, stderr="", code=0):
    reading = read(keys, stdout, stderr, code)
    assert reading.outcome, reading.reason
    return reading.doubt.said(Masker().mask_part) if reading.doubt else ""


def brief(value):
    return ascii(value)[:28]


@pytest.mark.parametrize(
    ("output", "line"),
    [
        ("7200\nTime: 0.412 ms\n", "7200"),
        ("| n    |\n| 7200 |\n+------+\n1 row in set (0.00 sec)\n", "| 7200 |"),
        ("7200\n\n(1 rows affected)\nCompleted in 2\n", "7200"),
        ("7200\nRun Time: real 0.001 user 0.000112 sys 0.000031\n", "7200"),
        ("  COUNT(*)\n----------\n      7200\n\n1 row selected.\n", "7200"),
        ("7200 /var/lib/postgresql/16/main\n", "7200 /var"),
        ("7200\tbuild/stage 2\n", "7200 build"),
        ("2 017 004\n", "2 017 004"),
        ("lost 720 (7.2%)\n", "lost 720"),
        ("720/20\n", "720/20"),
        ("720,5,3\n", "720,5,3"),
        ("720|3\n", "720|3"),
        ("a.log:720\nb.log:0\n", "a.log:720"),
        ('{"lost": 720, "took": 3}\n', '"lost": 720'),
        ("720 failed, 3 passed\n", "720 failed"),
        (" sum \n-----\n    \n(1 row)\n\n", "(1 row)"),
        ("| NULL |\n+------+\n1 row in set (0.00 sec)\n", "1 row in set"),
        ("\nRun Time: real 0.000 user 0.000 sys 0.000\n", "Run Time"),
    ],
    ids=brief,
)
def test_the_last_number_may_be_the_wrong_one(output, line):
    said = doubt(number("< 50"), output)
    assert line in said and "extract" in said


@pytest.mark.parametrize(
    ("comparison", "output"),
    [
        ("< 50", "12\n"),
        ("< 50", "read 9000 lines\n   12\n\n"),
        ("< 50", "read 9000 lines\n-1,200.5\n"),
        ("< 50", "missing: 12\n"),
        ("< 50", "12 of 40\n"),
        ("< 50", "2026-01-02 12:30:45 db1 v1.20.3 p99 from 10.0.0.100: 12\n"),
        ("< 50", "12 us-east\n"),
        ("> 0", " count \n-------\n    96\n(1 row)\n"),
        ("== 0", " id \n----\n(0 rows)\n"),
        (">= 99%", "Use%\n 41%\n"),
        (">= 90", " 95%\n"),
        ("> 5", "$1,200.50\n"),
        ("> 2Gi", "3000000000\n"),
        ("> 0ms", "12\n"),
    ],
    ids=brief,
)
def test_a_plain_number_is_not_doubted(comparison, output):
    assert doubt(number(comparison), output) == ""


@pytest.mark.parametrize(
    ("comparison", "output", "outcome"),
    [
        (">= 500ms", "mean: 1.204 s", "yes"),
        (">= 500 ms", "499999µs", "no"),
        ("> 1s", "900ms", "no"),
        ("> 1min", "real\t1m0.204s", "yes"),
        ("> 90s", "1h2m", "yes"),
        (">= 2h, < 1d", "150 minutes", "yes"),
        ("== 0.1s", "100ms", "yes"),
        ("> 2Gi", "2049Mi", "yes"),
        ("> 2Gi", "2.1 GB", "no"),
        ("> 2GiB", "2147483649 bytes", "yes"),
        ("> 2Gi", "2147483648", "no"),
        ("> 1k", "1.5k", "yes"),
        ("> 1M", "1.5 million", "yes"),
        ("< -5ms", "-1s", "yes"),
        ("> 10MB", "12 MB/s", "yes"),
    ],
)
def test_units_convert(comparison, output, outcome):
    assert read(number(comparison), output)[:3] == (outcome, "", None)


@pytest.mark.parametrize(
    ("comparison", "output", "remedy"),
    [
        ("< 50", "2.5G", 'such as "50G"'),
        ("< 50", "p95 = 3.1 seconds", 'such as "50seconds"'),
        ("> 0", "ok  \texample.com/shop\t0.003s", 'such as "0s"'),
        ("> 100", "1m30s", 'such as "100s"'),
        (">= 500ms", "1.204", "Print the unit"),
        ("> 2GB", "3000000", "Print the unit"),
        ("> 0.05", "3%", "% on both"),
        (">= 90%", "0.96", "% on both"),
    ],
)
def test_a_unit_on_one_side_is_doubted(comparison, output, remedy):
    said = doubt(number(comparison), output)
    assert remedy in said and output.split()[-1] in said


def test_a_size_is_no_time():
    assert "another kind of unit" in read(number("> 1s"), "12 MB").reason


@pytest.mark.parametrize("comparison", ["> 5 parsecs", "> 1s, < 2000", "> 1s, < 2MB", "> ms"])
def test_a_threshold_with_a_wrong_unit_is_refused(comparison):
    with pytest.raises(BadInput, match="unit"):
        model(number(comparison))


@pytest.mark.parametrize(
    ("outcomes", "lint"),
    [
        ("a = { number = '< 1s' }, b = { number = '>= 1000ms' }", ""),
        ("a = { number = '== 0' }, b = { number = '> 0s' }", ""),
        ("a = { number = '< 1s' }, b = { number = '> 900ms' }", "each takes 0.950s"),
        ("a = { number = '< 1Gi' }, b = { number = '> 1G' }", "overlap"),
        ("a = { number = '< 1s' }, b = { number = '>= 1000' }", "mix units"),
    ],
)
def test_ranges_are_linted_across_units(outcomes, lint):
    found = [x.message for x in by_reading(model(f"outcomes = {{ {outcomes} }}"))][1:]
    assert [lint in message for message in found] == ([True] if lint else [])


@pytest.mark.parametrize(
    ("stdout", "stderr", "remedy"),
    [
        ("", "", r"match = '\A\z'"),
        (" \n\n", "", r"match = '\A\z'"),
        ("null\n", "", "`null`"),
        ("None\n", "", "`None`"),
        ("<no value>\n", "", "`<no value>`"),
        ("listening\n", "boot\nall healthy\n", '`all healthy`. Add stderr = "read"'),
    ],
)
def test_the_catch_all_may_have_had_nothing_to_look_at(stdout, stderr, remedy):
    assert remedy in doubt(REST, stdout, stderr)


@pytest.mark.parametrize(
    ("keys", "stdout", "stderr", "code", "outcome"),
    [
        (REST, "degraded\n", "", 0, "down"),
        (f"{REST}\nok_exit = [1]", "", "", 1, "down"),
        (f"{REST}\nrun = 'grep healthy log || true'", "", "", 0, "down"),
        (f"{REST}\nstderr = 'read'", "listening", "healthy\n", 0, "up"),
        (f"{REST}\nstderr = 'read'", "", "ERROR: degraded\n", 0, "down"),
        (f"{REST}\nstderr = 'ignore'", "listening\n", "healthy\n", 0, "down"),
        (f"{REST}\nstderr = 'ignore'", "", "healthy\n", 0, "down"),
        (number("== 0", "stderr = 'ignore'"), "0\n", "ERROR: no cache\n", 0, "yes"),
        (number("> 1s", "stderr = 'read'"), "done", "real 0m1.5s\n", 0, "yes"),
        (
            r"outcomes = { up = { match = 'healthy' }, down = { match = '\A\z' } }",
            "",
            "",
            0,
            "down",
        ),
        ("outcomes = { broken = { exit = 1 }, fine = {} }", "", "", 0, "fine"),
        ("outcomes = { broken = { exit = 1 }, fine = {} }", "", "error: bad input", 1, "broken"),
    ],
    ids=brief,
)
def test_what_was_asked_for_is_not_doubted(keys, stdout, stderr, code, outcome):
    assert read(keys, stdout, stderr, code)[:3] == (outcome, "", None)


def test_no_word_on_stderr_settles_a_command_that_said_nothing_at_all():
    assert "empty" in doubt(f"{REST}\nstderr = 'ignore'", "")


@pytest.mark.parametrize(
    "line",
    [
        'psql:count.sql:3: ERROR:  column "n" is ambiguous',
        "ERROR 1142 (42000) at line 1: SELECT command denied to user",
        "Runtime error near line 2: database is locked (5)",
        "ORA-00942: table or view does not exist",
        "Msg 208, Level 16, State 1, Server db, Line 1",
        "(error) NOAUTH Authentication required.",
        "MongoServerError: not authorized on shop",
        'Error from server (Forbidden): pods is forbidden: User "ci" cannot list',
        "E0102 12:00:01.000 memcache.go:265] the server is not answering",
        "An error occurred (ExpiredToken) when calling the ListObjects operation",
        "curl: (28) Resolving took too long",
        "find: '/srv/private': Permission denied",
        "Cannot connect to the Docker daemon at unix:///var/run/docker.sock.",
        "Failed to connect to bus: Host is down",
        "2026-01-02 12:00:01,512 ERROR shop.count: gave up",
        '{"level":"error","msg":"gave up"}',
        "fatal: bad revision 'mian'",
    ],
    ids=brief,
)
def test_a_success_with_an_error_on_stderr_is_doubted(line):
    said = doubt(number("== 0"), "0\n", f"starting\n{line}\ndone\n")
    assert " ".join(line.split())[:30] in said and 'stderr = "ignore"' in said


@pytest.mark.parametrize(
    "line",
    [
        "fetched 3 of 3",
        "finished with 0 errors",
        "no error found",
        "error=0 retries=2",
        "reading /var/log/nginx/error.log",
        "error_rate 0.0",
        "+ grep -c ERROR app.log",
        "WARNING: could not set the locale",
        "x.py:3: DeprecationWarning: this will be an error in 4.0",
        'NOTICE:  table "t" does not exist, skipping',
        "No resources found in default namespace.",
        "< x-cache: Error from cloudfront",
    ],
    ids=brief,
)
def test_chatter_on_stderr_is_not(line):
    assert doubt(number("== 0"), "0\n", line) == ""


JSON = json.dumps(
    {"lost": 3, "ms": 96, "p95": "1.2s", "ok": False, "pods": [{"is": "up"}], "x": None}
)


@pytest.mark.parametrize(
    ("keys", "output", "outcome"),
    [
        (number("< 50", "extract = 'lost'"), JSON, "yes"),
        (number("< 50", "extract = 'ms'"), JSON, "no"),
        (number("> 900ms", "extract = 'p95'"), JSON, "yes"),
        (number("== 0", """extract = "length(pods[?is=='down'])" """), JSON, "yes"),
        ("outcomes = [true, false]\nextract = 'ok'", JSON, "false"),
        ("outcomes = ['up', 'down']\nextract = 'pods[0].is'", JSON, "up"),
        (number("< 50", r"extract = { match = '(\d+) failed' }"), "7 failed in 900 s", "yes"),
        (number("< 50", r"extract = { match = '^ *(\d+)$' }"), " n\n--\n 96\n(1 row)\n", "no"),
        (number("> 1s", r"extract = { match = 'mean (\S+ \w+)' }"), "é mean 1.2 s ± 9 ms", "yes"),
        (number("< 50", r"extract = { match = 'n=(\d+)' }"), "n=3\nn=4\n", "yes"),
        (number("< 50", r"extract = { match = '^(\d+),' }"), "7,900\n", "yes"),
    ],
    ids=brief,
)
def test_extract_says_what_to_read(keys, output, outcome):
    assert read(keys, output)[:3] == (outcome, "", None)


@pytest.mark.parametrize(
    ("extract", "output"),
    [
        ("'lsot'", JSON),
        ("'x'", JSON),
        ("'length(x)'", JSON),
        ("'nosuch(lost)'", JSON),
        ("'lost'", "<html>502</html>"),
        ("'lost'", ""),
        ("'lost'", "[" * 100_000),
        (r"{ match = 'lost: (\d*)' }", "lost: \n7"),
        (r"{ match = 'lost: (\d+)' }", "7"),
    ],
    ids=brief,
)
def test_a_missing_value_is_no_outcome(extract, output):
    for keys in (number("< 50"), REST):
        reading = read(f"{keys}\nextract = {extract}", output)
        assert reading.outcome is None and "extract" in reading.reason


def test_a_failure_that_an_outcome_names_needs_no_value():
    keys = "extract = 'n'\noutcomes = { down = { exit = 7 }, many = { number = '> 9' }, few = {} }"
    assert read(keys, "", code=7).outcome == "down"


def test_extract_has_a_limit(monkeypatch):
    monkeypatch.setattr(limits, "EXTRACT_BYTES", 10)
    assert "limit of 10 bytes" in read(number("< 50", "extract = 'lost'"), JSON).reason


@pytest.mark.parametrize(
    ("pattern", "output", "what"),
    [
        (
            r"n=(\d+)",
            "n=900\nn=4\n",
            "more than once, and an earlier match reads otherwise: `n=900`",
        ),
        (r"(\d+) failed", "1,007 failed", "part of a number"),
        (r"(\d+) left", "-70 left", "part of a number"),
        (r"lost: (\d+)", "lost: 1,007", "part of a number"),
    ],
)
def test_a_loose_pattern_is_doubted(pattern, output, what):
    assert what in doubt(number("< 50", f"extract = {{ match = '{pattern}' }}"), output)


@pytest.mark.parametrize(
    ("keys", "fix"),
    [
        ("extract = '.lost'", "no leading dot"),
        ("extract = ''", "not JMESPath"),
        (r"extract = '(\d+) lost'", "For text, write { match"),
        ("extract = 5", "JMESPath expression in quotes"),
        ("extract = {}", "missing"),
        ("extract = { regex = 'x' }", "unknown key"),
        (r"extract = { match = '\d+' }", "exactly one group"),
        (r"extract = { match = '(a|b) (\d+)' }", r"\(\?:"),
        (r'extract = { match = "\b(1)" }', "single quotes"),
        ("stderr = 'merge'", "ignore, read"),
    ],
)
def test_a_wrong_key_is_refused_with_the_fix(keys, fix):
    with pytest.raises(BadInput, match=fix):
        model(f"{REST}\n{keys}")


def test_the_schema_has_the_keys():
    for keys in ({"extract": "a.b"}, {"extract": {"match": "(a)"}}, {"stderr": "read"}):
        jsonschema.validate({"checks": {"c": {"outcomes": ["a"], **keys}}}, model_schema())


@pytest.mark.parametrize(
    ("pattern", "fix"),
    [
        (r'"\bFATAL\b"', r"""\b gives in "double quotes". Put the text in 'single quotes'"""),
        (r"'\<FATAL\>'", r"Write \b for the edge of a word"),
        ("'ab{,3}'", "Write {0,3}."),
        ("'[:digit:]+'", "Write [[:digit:]]."),
        (r"'\bFATAL\b'", None),
        (r"'\\<b>'", None),
        (r"'[\<{,3}] \Q\<\E a\{,3} [[:digit:]]{0,3}'", None),
        (r'"a\tb\nc"', None),
    ],
)
def test_a_pattern_that_does_not_mean_what_it_seems_to_is_a_lint(pattern, fix):
    lints = list(by_reading(model(f"outcomes = {{ a = {{ match = {pattern} }}, b = {{}} }}")))[1:]
    assert [(x.key, x.blocking, fix in x.message) for x in lints] == (
        [("checks.c.outcomes.a.match", True, True)] if fix else []
    )


def test_a_quoted_line_is_masked_in_its_context():
    output = "- name: DB_PASSWORD\n  value: Tr0ub4dor-900 900\nreplicas: 3\n"
    said = doubt(number("< 50"), output)
    assert "value: [masked:" in said and "Tr0ub4dor" not in said


@given(
    st.sampled_from(["> 5", ">= 5%", "< 2s", "> 1Gi"]),
    st.text("0123456789.,-+eEk:/()% \nmshGiB\u2212\u202f\u00b2", max_size=24) | st.text(),
)
def test_no_output_breaks_a_doubt(comparison, output):
    reading = read(number(comparison), output, output)
    assert reading.doubt is None or reading.doubt.said(lambda text, a, b: text[a:b])
