"""A test may skip on a user's machine. In CI it may not go missing unnoticed."""

import os
import subprocess
import sys

import pytest

from tests import support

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


LANES = """
import pytest
from hypothesis import given, strategies
from tests.support import require, ruleout

def test_plain(): pass
def test_command(): ruleout("--version")
def test_program(): require("found", "a program")
@pytest.mark.slow
def test_marked(): pass
@given(strategies.none())
def test_property(nothing): pass
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "summary"), [([], "5 passed"), (["--quick"], "1 passed, 2 skipped, 2 deselected")]
)
def test_only_the_quick_lane_leaves_tests_out(scratch, flags, summary):
    (scratch / "test_lanes.py").write_text(LANES)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "tests.lanes", *flags],
        env=os.environ | {"PYTHONPATH": str(support.REPO)},
        capture_output=True,
        text=True,
    )
    assert summary in done.stdout, done.stdout + done.stderr
