"""Rewriting keeps the rest of a command, and declines where it would have to guess."""

import pytest

from ruleout.runners import selecting
from ruleout.runners.results import Test as Case
from ruleout.runners.watching import watch

TEST = Case("t/test_a.py::test_x[a b]", "failed", "t/test_a.py")


@pytest.mark.parametrize(
    ("command", "rewritten"),
    [
        ("pytest", "pytest NAME"),
        (
            "A=1 uv run pytest -q t -m 'not slow' 2>&1 | tail",
            "A=1 uv run pytest -q -m 'not slow' NAME 2>&1 | tail",
        ),
        ("make && python -m pytest --ignore t t/*.py", "make && python -m pytest --ignore t NAME"),
        ("uv run --with pytest pytest --reruns 2", "uv run --with pytest pytest --reruns 2 NAME"),
        ("pytest --unknown t", None),
        ("pytest $ARGS", None),
        ("pytest t && pytest u", None),
        ("docker run image pytest", None),
        ("echo pytest", None),
        ("make test", None),
    ],
)
def test_only(tmp_path, command, rewritten):
    (tmp_path / "t").mkdir()
    expected = rewritten and rewritten.replace("NAME", f"'{TEST.name}'")
    assert selecting.only(command, str(tmp_path), [TEST]) == expected


@pytest.mark.parametrize(
    ("command", "file", "rewritten"),
    [
        ("cd t && pytest -q .", "t/test_a.py", "cd t && pytest -q test_a.py"),
        ("sh -c 'pytest -q'", "t/test_a.py", "sh -c 'pytest -q t/test_a.py'"),
        ("python -m unittest -v a.B", "t/test_a.py", "python -m unittest -v t/test_a.py"),
        ("go test -race -run X ./...", "t/a_test.go", "go test ./t -race"),
        ("cargo test --lib x", "tests/it.rs", "cargo test --test=it --"),
        ("cargo test", "src/lib.rs", None),
        ("npx jest -t x --ci t", "t/a.js", "npx jest --runTestsByPath t/a.js --ci"),
        ("npx vitest run t", "t/a.js", "npx vitest run t/a.js"),
        ("node --import tsx --test t", "t/a.js", "node --import tsx --test t/a.js"),
    ],
)
def test_only_files(tmp_path, command, file, rewritten):
    (tmp_path / "t").mkdir()
    assert selecting.only_files(command, str(tmp_path), [file]) == rewritten


def test_neighbours_lose_the_filter_that_chose_one_test(tmp_path):
    assert selecting.neighbours("pytest -k x -q", str(tmp_path), [TEST]) == "pytest -q t/test_a.py"


@pytest.mark.parametrize(
    ("command", "script", "is_verbose"),
    [
        ("sh ci.sh", "go test $(go list ./...) 2>&1 | tee log", True),
        ("go test -run '^(A|B)$' -skip \"C|D$\"", "", True),
        ("sh -c 'go test | tail -1'", "", False),
        ("sh ci.sh | tail -1", "go test", False),
        ("sh ci.sh", "go test | tail -1", False),
        ("make test", "test:\n\tgo test > log", False),
    ],
)
def test_go_says_more_only_where_nothing_reads_it(tmp_path, command, script, is_verbose):
    for name in ("ci.sh", "Makefile"):
        (tmp_path / name).write_text(script)
    with watch(command, str(tmp_path), {"GOFLAGS": "-race"}) as run:
        flags = run.environment["GOFLAGS"].split()
    assert ("-test.v" in flags, flags[0], flags[-1]) == (is_verbose, "-count=1", "-race")


def test_unittest_cannot_run_a_doctest_by_its_name(tmp_path):
    assert selecting.only("python -m unittest", str(tmp_path), [Case("m.half", "failed")]) is None
