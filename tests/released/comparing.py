"""When a reply of today keeps the promise of a released one.

Every released key is still there with the same value. Keys and conditions may be added, and prose
may be reworded. So a new condition may fail an open case, but never an accepted one, whose `ok`,
verdict, qualifiers and exit code are compared like any other value.
"""

import re

# Wording and advice. Each must still be there, and may say something else.
PROSE = {"message", "statement", "remedy", "next", "steps", "summary", "why", "caveat", "note"}
# These map a label or a qualifier to prose.
PROSE_BY_NAME = {"evidence", "reasons"}
FIX = re.compile(r"The fix C\d+ (worked|did not work|is not verified)")


def differences(then, now, at="", known=None):
    """Each broken promise, as a line. `failing` is compared on the `known` conditions, if given."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            if key in now:
                yield from _under(key, value, now[key], f"{at}.{key}", known)
            else:
                yield f"{at}.{key} is gone"
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, f"{at}[{index}]", known)
    elif then != now or isinstance(then, bool) != isinstance(now, bool):
        yield f"{at} was {then!r}, and is {now!r}"


def _under(key, then, now, at, known):
    if key in PROSE:
        if None not in (then, now) and type(then) is not type(now):
            yield f"{at} was a {type(then).__name__}, and is {now!r}"
        return
    if key in PROSE_BY_NAME and isinstance(then, dict):
        then, now = dict.fromkeys(then), dict.fromkeys(now)
    elif key == "conditions":
        then, now = ({one["id"]: one for one in side} for side in (then, now))
    elif key == "failing" and known:
        now = [id for id in now if id in known]
    elif key == "fix" and then and now:
        then, now = (said[0] if (said := FIX.match(side)) else side for side in (then, now))
    yield from differences(then, now, at, known)
