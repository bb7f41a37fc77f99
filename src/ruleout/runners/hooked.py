"""The side file that the scripts in `hooks/` write from inside a runner: one JSON object a line.

A hook takes the file's name out of the environment when its runner starts. So a runner that the
tests start in turn reports nothing.
"""

import os
from collections.abc import Iterable

from ruleout.runners.protocol import Asking
from ruleout.runners.results import FAILED, Results, Test, add, joined, numbered, of_all

HOOKS = os.path.join(os.path.dirname(os.path.abspath(__file__)), "hooks")
VARIABLE = "RULEOUT_TEST_RESULTS"
UNFINISHED = "Unfinished"  # the error of a test that crashed its runner, or hung
_CUT_SHORT = "the test runner ended before it had reported on every test."


def python_variables(asking: Asking) -> dict[str, str]:
    """If a wrapper sets its own path, the hook is not found and nothing fails for want of it."""
    own = asking.environment.get("PYTHONPATH")
    return {"PYTHONPATH": os.pathsep.join(filter(None, (HOOKS, own))), VARIABLE: asking.scratch}


def node_variables(asking: Asking) -> dict[str, str]:
    own = asking.environment.get("NODE_OPTIONS", "")
    hook = os.path.join(HOOKS, "preload.cjs").replace("\\", "\\\\").replace('"', '\\"')
    return {"NODE_OPTIONS": f'{own} --require "{hook}"'.strip(), VARIABLE: asking.scratch}


def reported(scratch: str, runner: str) -> Results | None:
    """Of every time that this runner was started."""
    parts = []
    for name in sorted(os.listdir(scratch)):
        if name.startswith(f"{runner}-"):
            with open(os.path.join(scratch, name), encoding="utf-8", errors="replace") as file:
                parts.append(_results(file))
    return joined(parts)


def _results(lines: Iterable[str]) -> Results:
    import json

    tests: dict[str, Test] = {}
    running: dict[str, Test] = {}
    titled: list[Test] = []
    unbuilt: list[str] = []
    try:
        for row in map(json.loads, lines):
            if "stopped" in row:
                return of_all(tests | numbered(titled), unbuilt)._replace(stopped=row["stopped"])
            if "unbuilt" in row:
                unbuilt.append(row["unbuilt"])
            elif "started" in row:
                running[row["started"]] = Test(row["started"], FAILED, row["file"], UNFINISHED)
            elif row.pop("titled", False):
                titled.append(Test(**row))
            else:
                running.pop(row["name"], None)
                add(tests, Test(**row))
    except (ValueError, TypeError):
        pass  # the runner was killed in the middle of a line
    return of_all(tests | running, unbuilt)._replace(stopped=True, unreadable=_CUT_SHORT)
