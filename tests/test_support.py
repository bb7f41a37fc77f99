"""A test may skip on a user's machine. In CI it may not go missing unnoticed."""

import json
import os
import subprocess
import sys

import pytest

from tests import support
from tests.lanes import within_budget

FAILS, SKIPS = pytest.fail.Exception, pytest.skip.Exception


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except (FAILS, SKIPS) as ending:
        return type(ending)


@pytest.mark.parametrize(
    ("ci", "has_folder", "expected"),
    [("true", True, FAILS), ("true", False, SKIPS), ("", True, SKIPS), ("", False, SKIPS)],
)
def test_a_missing_shared_file(scratch, monkeypatch, ci, has_folder, expected):
    monkeypatch.setattr(support, "REPO", scratch / "checkout")
    monkeypatch.setenv("CI", ci)
    if has_folder:
        (scratch / "shared").mkdir()
        (scratch / "shared/here").touch()
        assert outcome(support.shared, "here") == scratch / "shared/here"
    assert outcome(support.shared, "absent") is expected


@pytest.mark.parametrize(("ci", "expected"), [("true", FAILS), ("", SKIPS)])
def test_a_missing_program(monkeypatch, ci, expected):
    monkeypatch.setattr(support, "quick", False)
    monkeypatch.setenv("CI", ci)
    assert outcome(support.require, None, "Dafny") is expected
    assert outcome(support.require, "dafny", "Dafny") == "dafny"


def test_files_share_the_quick_lane_and_their_fastest_tests_go_first():
    seconds = {"a::1": 1, "a::2": 1, "a::3": 1, "a::4": 1, "b::1": 9, "b::2": 2, "b::new": 0}
    assert within_budget(seconds, 4) == {"a::1", "a::2", "b::2", "b::new"}
    assert within_budget(seconds, 15) == set(seconds)


LANES = """
from hypothesis import given, strategies
from tests.support import require, ruleout

def test_plain(): pass
def test_long(): pass
def test_broken(): assert False
def test_command(): ruleout("--version")
def test_program(): require("found", "a program")
@given(strategies.none())
def test_property(nothing): pass
"""
IMPORTS = """
import pytest
@pytest.fixture
def unmeasured(): pass
def test_imports(unmeasured): pass
"""


def test_only_a_lane_leaves_tests_out(scratch):
    def run(*flags):
        return subprocess.run(
            [sys.executable, "-m", "pytest", "-q", "-p", "tests.lanes", *flags],
            env=os.environ | {"PYTHONPATH": str(support.REPO)},
            capture_output=True,
            text=True,
        ).stdout

    (scratch / "test_it.py").write_text(LANES)
    assert "1 failed, 5 passed" in run()
    cached = scratch / ".pytest_cache/v/lanes/seconds"
    seconds = json.loads(cached.read_text())
    assert seconds["test_it.py::test_command"] > seconds["test_it.py::test_broken"] == 0
    cached.write_text(json.dumps(seconds | {"test_it.py::test_long": 1000}))
    assert "1 failed, 1 passed, 2 skipped, 2 deselected" in run("--quick")
    long = {"test_it.py::test_long": 1000, "test_it.py::test_imports": 1000}
    cached.write_text(json.dumps(seconds | long))
    (scratch / "test_it.py").write_text(LANES + IMPORTS)
    assert "1 failed, 5 passed, 1 deselected" in run("--sample")
