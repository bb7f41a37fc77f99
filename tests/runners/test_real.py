"""Each real runner, on one project that has every awkward kind of test."""

import os
import shlex
import shutil
import sys

import pytest

from ruleout.runners import selecting
from ruleout.runners.watching import results_in, watch
from ruleout.shell import trial
from tests import npm
from tests.support import require

pytestmark = pytest.mark.slow

PYTHON = f"{shlex.quote(sys.executable)} -B"
PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {PYTHON} -m pytest -p no:cacheprovider"


class Project:
    def __init__(self, folder):
        self.path, self.folder = folder, str(folder)

    def write(self, files):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)

    def run(self, command, **flags):
        with (
            watch(command, self.folder, **flags) as run,
            trial.run(trial.Trial(run.command, self.folder, 300, run.environment)) as ran,
        ):
            self.said = f"{ran.stdout.text()}\n{ran.stderr.text()}"
            print(run.command, self.said)
            return run.results(ran.chunks(), ran.errors())

    def only(self, command, results, *names):
        tests = [results.tests[name] for name in names]
        found = self.run(selecting.only(command, self.folder, tests))
        return {*found.failed, *found.named("passed")}

    def with_npm(self):
        (self.path / "node_modules").symlink_to(npm.installed(npm.RUNNERS) / "node_modules")


@pytest.fixture
def project(tmp_path):
    (tmp_path / "a project").mkdir()
    return Project(tmp_path / "a project")


def table(results):
    return {name: f"{t.result} {t.error} {t.place}".strip() for name, t in results.tests.items()}


def test_pytest(project):
    tests = """import os, pytest, subprocess, sys
@pytest.mark.parametrize("text", ["a - b", "c [d]"])
def test_text(text): assert text == "c [d]"
@pytest.fixture
def before(): {}[1]
@pytest.fixture
def after(): yield; 1 / 0
def test_before(before): pass
def test_after(after): pass
@pytest.mark.xfail
def test_known(): assert 0
def test_parts(subtests):
    with subtests.test(n=1): int("x")
def test_nested():
    assert os.environ["PYTHONPATH"] == "own"
    subprocess.run([sys.executable, "-B", "-m", "unittest", "inner"])
"""
    inner = "import unittest\nclass T(unittest.TestCase):\n def test(self): pass"
    project.write({"test_a.py": tests, "test_b.py": "import missing", "inner.py": inner})
    command = f"PYTHONPATH=own {PYTEST} -xq ."
    project.write({"ci.sh": selecting.keep_going(f"{PYTEST} -xq -p xdist -n 1", project.folder)})
    found = project.run("sh ci.sh", environment={"PYTHONPATH": "own"})
    assert table(found) == {
        "test_a.py::test_text[a - b]": "failed AssertionError test_a.py:3",
        "test_a.py::test_text[c [d]]": "passed",
        "test_a.py::test_before": "failed KeyError test_a.py:5",
        "test_a.py::test_after": "failed ZeroDivisionError test_a.py:7",
        "test_a.py::test_known": "skipped",
        "test_a.py::test_parts": "failed ValueError test_a.py:13",
        "test_a.py::test_nested": "passed",
    }
    assert (found.unbuilt, found.stopped) == (("test_b.py",), False)
    assert set(results_in(project.said).failed) == set(found.failed)
    names = {"test_a.py::test_text[c [d]]", "test_a.py::test_nested"}
    assert project.only(command, found, *names) == names
    left = set(os.listdir(project.folder)) - {"__pycache__"}
    assert left == {"ci.sh", "inner.py", "test_a.py", "test_b.py"}


def test_a_runner_that_is_cut_short_is_no_pass(project):
    project.write({"test_a.py": "import os\ndef test_a(): pass\ndef test_b(): os._exit(0)"})
    found = project.run(PYTEST)
    assert found.stopped and found.unreadable and found.failed == ("test_a.py::test_b",)


def test_unittest(project):
    tests = """import unittest
class A(unittest.TestCase):
    def test_ok(self): "Has a docstring."
    def test_parts(self):
        for n in (1, 2):
            with self.subTest(n=n): self.assertEqual(n, 1)
    @unittest.expectedFailure
    def test_known(self): self.fail()
class B(unittest.TestCase):
    @classmethod
    def setUpClass(cls): {}[1]
    def test_b(self): pass
"""
    project.write({"t/test_a.py": tests, "t/test_b.py": "import missing"})
    project.write({"own/sitecustomize.py": "print('our own has run')"})
    command = f"{PYTHON} -m unittest discover -s t -v"
    found = project.run(command, environment={"PYTHONPATH": "own"})
    assert table(found) == {
        "test_a.A.test_ok": "passed",
        "test_a.A.test_parts": "failed AssertionError t/test_a.py:6",
        "test_a.A.test_known": "skipped",
        "test_a.B": "failed KeyError t/test_a.py:11",
    }
    assert found.unbuilt == ("test_b.py",) and "our own has run" in project.said
    prose = results_in(project.said)
    assert {n: t[1] for n, t in prose.tests.items()} == {n: t[1] for n, t in found.tests.items()}
    names = {"test_a.B", "test_a.A.test_ok"}
    assert project.only(command, found, *names) == names


@pytest.mark.outside
def test_go(project):
    require(shutil.which("go"), "go")
    tests = """package a
import ("os"; "strings"; "testing")
func TestSum(t *testing.T) {
  t.Run("a - [b]", func(t *testing.T) { t.Parallel(); t.Error("no") })
  t.Run("twice", func(t *testing.T) { t.Parallel() })
  t.Run("twice", func(t *testing.T) { t.Skip() })
}
func TestOwn(t *testing.T) { if strings.Contains(os.Getenv("GOFLAGS"), "count") { t.Fail() } }
"""
    other = 'package b\nimport "testing"\nfunc TestSum(t *testing.T) {}'
    project.write({"go.mod": "module m\ngo 1.18", "a/a_test.go": tests, "b/b_test.go": other})
    project.write({"c/c_test.go": "package c\nvar x int = y", "ci.sh": "go test -vet=off ./..."})
    found = project.run("sh ci.sh")
    assert table(found) == {
        "m/a::TestSum": "failed",
        "m/a::TestSum/a_-_[b]": "failed  a/a_test.go:4",
        "m/a::TestSum/twice": "passed",
        "m/a::TestSum/twice#01": "skipped",
        "m/a::TestOwn": "passed",
        "m/b::TestSum": "passed",
    }
    assert found.unbuilt == ("m/c",)
    command = "go test -vet=off -json -run Sum ./..."
    assert project.only(command, found, "m/a::TestOwn") == {"m/a::TestOwn"}


@pytest.mark.outside
def test_cargo(project):
    require(shutil.which("cargo"), "cargo")
    source = """/// ```
/// assert!(true);
/// ```
/// ```ignore
/// ```
pub fn half() {}
#[test] fn same() { panic!() }
#[test] #[should_panic] fn panics() { panic!() }
#[test] #[ignore = "slow"] fn later() {}
"""
    manifest = '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"'
    project.write({"Cargo.toml": manifest, "src/lib.rs": source})
    project.write({"tests/it.rs": "#[test] fn same() {}"})
    command = "cargo test -q --offline"
    found = project.run(selecting.keep_going(command, project.folder))
    assert table(found) == {
        "same": "failed  src/lib.rs:7",
        "panics": "passed",
        "later": "skipped",
        "tests/it.rs::same": "passed",
        "src/lib.rs - half": "passed",
        "src/lib.rs - half #2": "skipped",
    }
    assert not found.stopped
    assert project.only(f"{command} --lib same", found, "panics") == {"panics"}


SCRIPT = """describe("a - [b]", () => {
  test("twice", () => {});
  test("twice", () => { null.x; });
  test.skip("later", () => {});
});
describe("set up", () => { beforeEach(() => { throw new RangeError(); }); test("t", () => {}); });
test("alone (1)", () => { if (process.env.RULEOUT_TEST_RESULTS) throw new Error("leaked"); });
"""


@pytest.mark.outside
@pytest.mark.parametrize("runner", ["jest", "vitest run --globals"])
def test_jest_and_vitest(project, runner):
    project.with_npm()
    project.write({"a.test.js": SCRIPT, "b.test.js": "require('./missing');"})
    project.write({"package.json": f'{{"scripts": {{"test": "{runner}"}}}}'})
    found = project.run("npm test")
    assert table(found) == {
        "a.test.js > a - [b] > twice": "passed",
        "a.test.js > a - [b] > twice #2": "failed TypeError a.test.js:3",
        "a.test.js > a - [b] > later": "skipped",
        "a.test.js > set up > t": "failed RangeError a.test.js:6",
        "a.test.js > alone (1)": "passed",
    }
    assert found.unbuilt == results_in(project.said).unbuilt == ("b.test.js",)
    assert "a.test.js > set up > t" in results_in(project.said).failed
    names = {"a.test.js > alone (1)", "a.test.js > set up > t"}
    command = selecting.keep_going(f"node_modules/.bin/{runner} --bail 1", project.folder)
    assert project.only(command, found, *names) == names


@pytest.mark.outside
def test_node(project):
    require(shutil.which("node"), "node")
    names = 'const { describe, test, beforeEach } = require("node:test"); '
    script = names + SCRIPT.replace("process.env.RULEOUT_TEST_RESULTS", "0")
    project.write({"a.test.js": script, "b.test.js": "require('./missing');"})
    found = project.run("node --test")
    assert table(found) == {
        "a - [b] > twice": "passed",
        "a - [b] > twice #2": "failed TypeError a.test.js:3",
        "a - [b] > later": "skipped",
        "set up > t": "failed RangeError a.test.js:6",
        "alone (1)": "passed",
    }
    spec = project.run("node --test --test-reporter=spec")
    assert {n: t[1] for n, t in spec.tests.items()} == {n: t[1] for n, t in found.tests.items()}
    assert found.unbuilt == spec.unbuilt == ("b.test.js",)
    assert project.only("node --test a.test.js", found, "alone (1)") == {"alone (1)"}


@pytest.mark.outside
def test_junit_from_mocha(project):
    project.with_npm()
    project.write({"test/a.js": SCRIPT.replace("test", "it")})
    found = project.run("node_modules/.bin/mocha -R xunit -O output=out/r.xml", report="out/*.xml")
    assert table(found) == {
        "a - [b]::twice": "passed",
        "a - [b]::twice #2": "failed TypeError test/a.js:3",
        "a - [b]::later": "skipped",
        "set up::t": "failed RangeError test/a.js:6",
        "alone (1)": "passed",
    }
    assert "wrote no JUnit report" in project.run("true", report="out").unreadable
    assert "not whole" in project.run("echo '<testsuite>' > out/r.xml", report="out").unreadable


@pytest.mark.outside
def test_junit_from_maven(project):
    require(shutil.which("mvn"), "mvn")
    plugins = "".join(
        f"<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>"
        for name, version in {
            "surefire": "3.2.5",
            "compiler": "3.13.0",
            "resources": "3.3.1",
        }.items()
    )
    pom = f"""<project><modelVersion>4.0.0</modelVersion>
<groupId>m</groupId><artifactId>m</artifactId><version>1</version>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId>
<version>4.13.2</version></dependency></dependencies>
<build><plugins>{plugins}</plugins></build></project>"""
    first = """import org.junit.*; public class ATest {
@Test public void ok() {}
@Test public void wrong() { Assert.assertEquals(1, 2); }
@Test @Ignore public void later() {} }"""
    second = """import org.junit.*; public class BTest { @Test public void b() {}
@BeforeClass public static void before() { throw new IllegalStateException(); } }"""
    project.write({"pom.xml": pom, "src/test/java/ATest.java": first})
    project.write({"src/test/java/BTest.java": second})
    found = project.run("mvn -B -q test -DforkCount=0", report="target/surefire-reports")
    assert table(found) == {
        "ATest::ok": "passed",
        "ATest::wrong": "failed AssertionError ATest.java:3",
        "ATest::later": "skipped",
        "BTest": "failed IllegalStateException BTest.java:2",
    }
