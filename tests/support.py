"""What tests of every part share: the real command, required programs, and optional data."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

REPO = Path(__file__).resolve().parent.parent
RULEOUT = str(Path(sys.executable).with_name("ruleout"))


def require(found, what):
    """Skip on a user's machine when a program is missing. In CI that is a failure."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
    return found


def shared(relative):
    """A path in the data folder that may lie beside the checkout.

    Without that folder the test skips. In CI, a folder that lacks the file is a failure, or a
    renamed file would switch its test off for good.
    """
    folder = REPO.parent / "shared"
    path = folder / relative
    if not path.exists():
        expected = os.environ.get("CI") and folder.is_dir()
        (pytest.fail if expected else pytest.skip)(f"../shared/{relative} is missing")
    return path


def ruleout(*words, cwd=None, env=None, stdin=None, timeout=120):
    """Run the installed command in a real process."""
    return subprocess.run(
        [RULEOUT, *map(str, words)],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        input=stdin,
        capture_output=True,
        text=True,
        timeout=timeout,
    )


@cache
def loaded_by_python_itself():
    """What typing and argparse bring in. It differs between versions of Python."""
    script = (
        "import argparse, sys, typing\n"
        "class Row(typing.NamedTuple):\n    cell: int\n"
        "argparse.ArgumentParser().parse_args()\n"
        "print(*sys.modules)"
    )
    return set(subprocess.check_output([sys.executable, "-S", "-c", script], text=True).split())
