"""Changes that silence the probe, where a fix would cure what the probe looks at.

Deleting the failing assertion removes a symptom as surely as a fix does, and no number of runs
can tell the two apart. These are the plain signs of it, which qualify the verdict. A subtler
case is for the reader of the patch.
"""

import os
import re
from collections.abc import Iterator

from ruleout.case.payloads.proofs import Muting
from ruleout.casework.experiments.baseline import Baseline
from ruleout.regex import compiled
from ruleout.running.definitions import Definition
from ruleout.worktree.paths import is_test

_ASSERTS = re.compile(r"\s*(\w+\.)?(debug_)?(assert|expect\()")
_PRINTS = re.compile(r"(?i)\b(e?print|fprint|echo|puts|log|warn|console\.|stderr|stdout)")
# One that is indented may well be the right answer to some condition.
_EXITS = re.compile(r"(exit( 0)?|((sys|os|process)\._?)?exit\(0?\)|raise SystemExit);?$")
# A tracked script may be the program itself, but not one that the probe runs under such a name.
_CHECKS = re.compile(r"(run[_-])?(check|test|verify|smoke)s?(\.\w+)?$")
_LONGEST_LINE = 1000


def signs(ground: Baseline, probe: Definition, before: str, after: str) -> dict[str, Muting]:
    """Each file whose change between two snapshots shows such a sign."""
    tree, look = ground.tree, ground.observation
    details = look.entry.details
    places = details.get("reading", {}).get("places", ()) if look.entry.withheld else ()
    said = "\n".join([look.entry.content, details.get("stderr", ""), *places])
    pattern = compiled(probe.test) if probe.how == "match" else None
    words = re.findall(r"[\w.-]+", probe.command)

    def lines(snapshot: str, path: str) -> list[str]:
        text = (tree.read(snapshot, path) or b"").decode(errors="replace")
        return [line.rstrip()[:_LONGEST_LINE] for line in text.split("\n")]

    def is_message(line: str) -> bool:
        return bool(pattern and _PRINTS.search(line) and pattern.search(line))

    def in_file(path: str) -> Iterator[Muting]:
        name = os.path.basename(path)
        if path in ground.scripts or (_CHECKS.match(name) and name in words):
            yield "script"
        old, new = lines(before, path), lines(after, path)
        kept = {line.strip() for line in new}
        for number, line in enumerate(map(str.strip, old), 1):
            if line in kept:
                continue
            place = rf"{re.escape(name)}:{number}\b"
            if _ASSERTS.match(line) and (line in said or re.search(place, said)):
                yield "assertion"
            elif is_message(line) and not any(map(is_message, new)):
                yield "message"
        if any(old) and _exits(new) > _exits(old):
            yield "exit"

    paths = set(tree.changed(before, after)) - set(tree.unswitchable(before, after))
    found = ((path, next(in_file(path), None)) for path in sorted(paths) if not is_test(path))
    return {path: sign for path, sign in found if sign}


def _exits(lines: list[str]) -> int:
    return sum(1 for line in lines if _EXITS.match(line))
