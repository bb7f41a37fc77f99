"""A test may skip on a user's machine. In CI it may not go missing unnoticed."""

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


@pytest.mark.outside
@pytest.mark.parametrize(("ci", "expected"), [("true", FAILS), ("", SKIPS)])
def test_a_missing_program(monkeypatch, ci, expected):
    monkeypatch.setenv("CI", ci)
    assert outcome(support.require, None, "Dafny") is expected
    assert outcome(support.require, "dafny", "Dafny") == "dafny"
