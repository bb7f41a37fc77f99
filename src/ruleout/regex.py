"""Users' regular expressions. RE2 runs them, so that none can backtrack for ever."""

from typing import Any

import re2

from ruleout.text import clip


def compiled(pattern: str | bytes, *, groups: bool = False) -> Any:
    """A pattern in which `^` and `$` match at every line, as in grep. Raises ValueError."""
    by_line = f"(?m){pattern}" if isinstance(pattern, str) else b"(?m)" + pattern
    try:
        as_written(pattern, groups=groups)  # alone first, so that an error quotes only it
        return as_written(by_line, groups=groups)
    except ValueError as error:
        raise ValueError(
            f"not a valid pattern: {clip(str(error), 120)}. "
            "Use RE2's syntax, which has no look-around and no backreferences."
        ) from None


def as_written(
    pattern: str | bytes, *, groups: bool = False, any_case: bool = False, memory: int | None = None
) -> Any:
    """A pattern with no flag added, within `memory` bytes. Raises ValueError with RE2's reason."""
    options = re2.Options()
    options.log_errors = False
    options.never_capture = not groups
    options.case_sensitive = not any_case
    if memory is not None:
        options.max_mem = memory
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        cause = error.args[0]
        raise ValueError(
            cause.decode(errors="replace") if isinstance(cause, bytes) else cause
        ) from None
