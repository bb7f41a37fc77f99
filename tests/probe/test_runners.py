"""A green run counts only if the test that failed has run."""

import shlex
import shutil
import sys
from pathlib import Path

import pytest

from ruleout.runners.comparing import left_out
from ruleout.runners.watching import results_in
from tests.probe.conftest import write
from tests.support import require

PYTHON = shlex.quote(sys.executable)
PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {PYTHON} -B -m pytest -p no:cacheprovider"
# The file, and how it reads with the test failing, passing, skipped, deleted and unparsable.
SUITES = {
    "python": (
        "test_a.py",
        "import unittest\nclass T(unittest.TestCase):\n  def test_other(self): pass\n  {}",
        "def test_sum(self): 'Sums.'; self.fail()",
        "def test_sum(self): 'Sums.'",
        "def test_sum(self): 'Sums.'; self.skipTest('later')",
    ),
    "go": (
        "a_test.go",
        'package m\nimport "testing"\nfunc TestOther(t *testing.T) {{}}\n{}',
        "func TestSum(t *testing.T) { t.Fail() }",
        "func TestSum(t *testing.T) {}",
        "func TestSum(t *testing.T) { t.Skip() }",
    ),
    "cargo": (
        "src/lib.rs",
        "#[test] fn other() {{}}\n{}",
        "#[test] fn sum() { panic!() }",
        "#[test] fn sum() {}",
        "#[test] #[ignore] fn sum() { panic!() }",
    ),
}


@pytest.mark.parametrize(
    ("suite", "command", "no_tests"),
    [
        ("python", f"{PYTEST} -q", "--collect-only"),
        ("python", f"{PYTEST} -v", "--collect-only"),
        ("python", f"{PYTHON} -B -m unittest", "-k nothing"),
        ("python", f"{PYTHON} -B -m unittest -v", "-k nothing"),
        pytest.param("go", "go test ./...", "-run Nothing", marks=pytest.mark.outside),
        pytest.param(
            "cargo", "cargo test --offline --lib -q", "nothing", marks=pytest.mark.outside
        ),
    ],
    ids=["pytest-q", "pytest-v", "unittest", "unittest-v", "go", "cargo"],
)
def test_with_the_real_runner(story, prober, suite, command, no_tests):
    require(suite == "python" or shutil.which(suite), suite)
    write("go.mod", "module m\ngo 1.18")
    write("Cargo.toml", '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"')
    file, frame, failing, passing, skipped = SUITES[suite]
    write(file, frame.format(failing))
    story(["open", "c", "--symptom", "wrong", "--", command])
    assert prober().run(args=no_tests).seen == "broken"
    seen = []
    for test in (passing, skipped, "", "(("):
        write(file, frame.format(test))
        seen.append(prober().run().seen)
    assert seen == ["absent", "broken", "broken", "broken"]


def test_words_may_leave_out_a_polluter_and_not_its_victim(story, prober):
    write("test_a.py", "import os\ndef test_pollutes(): os.environ['X'] = '1'")
    write("test_b.py", "import os\ndef test_victim(): assert 'X' not in os.environ")
    story(["open", "c", "--symptom", "wrong", "--", f"{PYTEST} -q"])
    polluter, victim, unnamed = (
        prober().run(args=words)
        for words in ("--deselect test_a.py", "--ignore=test_b.py", "-k pol")
    )
    assert (polluter.seen, polluter.doubt, victim.seen) == ("absent", "", "broken")
    assert "test_b.py::test_victim failed when the symptom showed, and is not" in unnamed.why


def test_another_tests_failure_is_not_the_symptom(story, prober):
    write("test_a.py", "def test_sum(): assert 0\ndef test_other(): pass")
    story(["open", "c", "--symptom", "wrong", "--", f"{PYTEST} -q"])
    write("test_a.py", "def test_sum(): pass\ndef test_other(): assert 0")
    assert prober().run().why.startswith("another test failed: test_a.py::test_other")


SAMPLES = Path(__file__).with_name("samples")


@pytest.mark.parametrize(
    "runner", ["jest", "jest-verbose", "vitest", "vitest-verbose", "go", "cargo", "pytest-qq"]
)
def test_with_output_that_the_runner_gave(runner):
    """Each sample holds the runs of one suite: failing, passing, with a skip, and of no test."""
    red, green, skipped, none = map(
        results_in, (SAMPLES / f"{runner}.txt").read_text().split("\n####\n")
    )
    assert not red.is_green and len(red.failed) == 1 and green.is_green
    assert left_out(green, red).why == ""
    assert left_out(none, red).why == "no test ran."
    # Unless it is verbose, go test does not tell of a skip.
    assert bool(left_out(skipped, red).why) == (runner != "go")


def test_a_pass_that_go_replays_is_no_run():
    assert "-count=1" in left_out(results_in("ok  \tm\t(cached)\n"), None).why


def test_a_skip_after_a_run_that_stopped_early_is_only_a_doubt():
    red = results_in("!!! stopping after 1 failures !!!\n1 failed in 0.1s")
    assert left_out(results_in("8 passed, 1 skipped in 0.1s"), red).certain is False


@pytest.mark.parametrize("text", ["96", "3 failed logins in 5 minutes", "ok", "Tests: none", ""])
def test_other_output_is_no_test_run(text):
    assert results_in(text) is None


def test_a_junit_report_is_stored_with_the_probe(story, prober):
    report = "echo '<testsuite><testcase name=\"sum\">{}</testcase></testsuite>' > r.xml; exit {}"
    write("ci.sh", report.format("<failure/>", 1))
    story("open c --symptom wrong --junit r.xml -- sh ci.sh")
    seen = []
    for script in (report.format("<skipped/>", 0), report.format("", 0), "true"):
        write("ci.sh", script)
        seen.append(prober().run().seen)
    assert seen == ["broken", "absent", "broken"]
