"""The reading of an observation: all that is known of its output where that is withheld."""

import os
import re
from contextlib import suppress

from ruleout.case.payloads import Observed, ObservedDetails
from ruleout.case.payloads.parts import Reading
from ruleout.case.state import State
from ruleout.errors import Unavailable

_PLACE = r"""(?<![\w./-])([\w./-]{1,300})(?::|", line )(\d{1,7})\b"""
_MOST_PLACES = 40


def reading_of(
    top: str, state: State, facts: Observed, details: ObservedDetails, content: str
) -> Reading:
    """`top` is the worktree. Text that was typed or pasted gives no name and no place."""
    found: Reading = {}
    alike = (e for e in state.evidence.values() if e.command_key == facts.get("command_key"))
    if same := next((e for e in alike if e.printed(content, details)), None):
        found["same_as"] = same.first_alike
    if "symptom" not in facts:
        return found
    if is_nothing(content):
        found["nothing"] = True
    if not facts.get("captured"):
        return found
    from ruleout.running.showing import of_tests, showing_of

    stderr = details.get("stderr", "")
    shown = showing_of(facts.get("exit_code"), content, stderr, details.get("reading"))
    if shown.tests:
        found |= of_tests(shown.tests)
    if shown.exit_code and shown.signature.ending and not (shown.tests and shown.tests.failed):
        found["signature"] = [list(marks) for marks in shown.signature]
    if shown.errors:
        found["errors"] = sorted(shown.errors)
    if shown.fault:
        found["never_started"] = True
    if shown.complained:
        found["complained"] = True
    if places := _places(top, f"{content}\n{stderr}"):
        found["places"] = places
    return found


def _places(top: str, said: str) -> list[str]:
    """Only lines of the project's tracked files: a host with its port has the same form."""
    named = [(os.path.basename(path), line) for path, line in re.findall(_PLACE, said)]
    if not any("." in name.strip("0123456789.") for name, _ in named):
        return []
    from ruleout.worktree.repository import run_git

    tracked = ""
    with suppress(Unavailable):
        listing = ("ls-files", "-z", "--recurse-submodules")
        tracked = os.fsdecode(run_git(top, listing, b"", os.environ).stdout)
    names = set(map(os.path.basename, tracked.split("\0"))) - {""}
    places = dict.fromkeys(f"{name}:{line}" for name, line in named[::-1] if name in names)
    return list(places)[:_MOST_PLACES][::-1]


def is_zero(output: str) -> bool:
    # psql puts the number of rows below the value.
    numbers = re.findall(r"[0-9]+(?:\.[0-9]+)?", re.sub(r"\(1 row\)\s*\Z", "", output))
    return bool(numbers) and not any(map(float, numbers))


def is_nothing(output: str) -> bool:
    return not output.strip() or is_zero(output)
