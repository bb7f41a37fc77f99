"""Users' regular expressions. RE2 runs them, so that none can backtrack for ever."""

from typing import Any

import re2

from ruleout.text import clip


def compiled(pattern: str | bytes, *, groups: bool = False) -> Any:
    """`^` and `$` match at every line, as in grep. Raises ValueError."""
    options = re2.Options()
    options.log_errors = False
    options.never_capture = not groups
    try:
        re2.compile(pattern, options)  # alone first, so that an error quotes only it
        by_line = f"(?m){pattern}" if isinstance(pattern, str) else b"(?m)" + pattern
        return re2.compile(by_line, options)
    except re2.error as error:
        cause = error.args[0]
        cause = cause.decode(errors="replace") if isinstance(cause, bytes) else str(cause)
        raise ValueError(
            f"not a valid pattern: {clip(cause, 120)}. "
            "Use RE2's syntax, which has no look-around and no backreferences."
        ) from None
