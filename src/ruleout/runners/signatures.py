"""What tells one failure from another where there is no test runner and no traceback.

A line is known by its first two plain words, so numbers, times, ids, paths and quoted values do not
count. Of those, twelve bits of a checksum are kept. Countless pairs of words share each value, so
a signature may be committed where the output may not.

>>> first = signature("starting\\nthe total is 3 cents short", "")
>>> differs(first, signature("12:00:01 the total is 41 cents short\\nclosing the till", ""))
False
>>> differs(first, signature("starting\\nerror: region is not set", ""))
True
"""

import re
from binascii import crc32
from collections.abc import Collection
from typing import NamedTuple

_ALARMS = (
    r"(?i)\b(errors?|fatal|fail(ed|ure|s)?|crash(ed)?|panic(ked)?|abort(ed)?|exception|assert\w*"
    r"|cannot|can't|could not|unable|invalid|unexpected|denied|refused|mismatch|not ok)\b|\wError\b"
)
# Chatter, tallies, stack frames, diffs, and what a wrapper adds to any failure.
_NOISE = (
    r"(?i)^[\W\d:TZ]{0,40}(\w+\W+)?(info|debug|trace|notice|warn|warning|note|hint)\b|\bretrying\b"
    r"|\b\d+ (\w+ )?(errors?|failed|failures?)\b|^\s+at |^(make(\[\d+\])?:|npm |ruleout: |[-+<>@])"
    r"|^\[\.\.\. cut"
)
_VARYING = r"""\[[^]]*\]|"[^"]*"|(?<!\w)'[^']*'|`[^`]*`|(?<!\S)\S*?(?:[\d/@\\]|\w\.\w)\S*"""
_EMPTY = frozenset(
    re.findall(
        r"\w+",
        """an the is are was were be been has have had not no of to in on at by for with from and
        or but it its this that error errors fatal fail fails failed failure cannot can could unable
        exit exited exiting status code done finished elapsed took shutting down cleaning cleanup up
        check checks test tests command ms sec seconds utc am pm mon tue wed thu fri sat sun jan feb
        mar apr may jun jul aug sep oct nov dec""",
    )
)
_LINES = 200  # of each end of a stream
_KEPT = 4


class Signature(NamedTuple):
    alarms: tuple[str, ...] = ()  # of the last lines that speak of an error
    ending: tuple[str, ...] = ()  # of the last lines, the very last first


def signature(stdout: str, stderr: str, echoed: Collection[str] = ()) -> Signature:
    """`echoed` are the words of an input that is being shrunk, which the program may repeat."""
    alarms, endings = [], []
    for stream in (stderr, stdout):
        lines = [line[:300] for line in stream.split("\n") if line.strip()]
        lines = lines[:_LINES] + lines[_LINES:][-_LINES:]
        marked = [
            (line, _mark(line, echoed)) for line in lines[::-1] if not re.search(_NOISE, line)
        ]
        alarms += [mark for line, mark in marked if mark and re.search(_ALARMS, line)]
        endings += list(dict.fromkeys(mark for _, mark in marked if mark))[:_KEPT]
    return Signature(tuple(dict.fromkeys(alarms))[:_KEPT], tuple(endings))


def differs(first: Signature, later: Signature) -> bool:
    """A run that says nothing has only its exit code. Either run may have lines of its own."""
    if not (first.ending and later.ending):
        return False
    if first.alarms and later.alarms:
        return not set(first.alarms) & set(later.alarms)
    pairs = ((first, later), (later, first))
    return not any(one.ending[0] in other.ending for one, other in pairs if not one.alarms)


def words_in(text: str) -> list[str]:
    return re.findall(r"[^\W\d]{2,}", text.lower())


def _mark(line: str, echoed: Collection[str]) -> str:
    words = words_in(re.sub(_VARYING, " ", line))
    plain = [w for w in words if not (w in _EMPTY or w in echoed or re.fullmatch("[a-f]{7,}", w))]
    return f"{crc32(' '.join(plain[:2]).encode(errors='replace')) & 0xFFF:03x}" if plain else ""
