"""What a value must be before it is stored: real JSON, real Unicode, and within the limits."""

from math import isfinite

from ruleout import limits
from ruleout.errors import BadInput
from ruleout.ledger.hashes import canonical


def check_string(what: str, value: object, limit: int = limits.RECORD_TEXT_BYTES) -> None:
    if not isinstance(value, str):
        raise BadInput(f"{what} must be a string, not {type(value).__name__}.")
    try:
        too_long = len(value) > limit or (not value.isascii() and len(value.encode()) > limit)
    except UnicodeEncodeError:
        raise BadInput(f"{what} holds a lone surrogate, which is not valid Unicode.") from None
    if too_long:
        raise BadInput(f"{what} is over the limit of {limit:,} bytes.")


def checked_json(what: str, value: object) -> str:
    """The canonical form of a value that will read back the same."""
    level, seen = [value], 0
    for _ in range(limits.NESTING_DEPTH + 1):
        below: list[object] = []
        nested = False
        for each in level:
            if isinstance(each, dict):
                if not all(isinstance(key, str) for key in each):
                    raise BadInput(f"every key in {what} must be a string.")
                below += each.values()
                nested = True
            elif isinstance(each, list | tuple):
                below += each
                nested = True
            elif isinstance(each, float) and not isfinite(each):
                raise BadInput(f"{what} holds NaN or Infinity, which JSON does not allow.")
            # A value that contains itself twice would otherwise double at every level.
            if seen + len(below) > limits.RECORD_TEXT_BYTES // 2:
                raise BadInput(f"{what} is over the limit of {limits.RECORD_TEXT_BYTES:,} bytes.")
        if not nested:
            break
        level, seen = below, seen + len(below)
    else:
        raise BadInput(f"{what} is nested past the limit of {limits.NESTING_DEPTH} levels.")
    try:
        text = canonical(value)
    except (TypeError, ValueError) as error:
        raise BadInput(f"{what} is not JSON: {error}.") from None
    check_string(what, text)
    return text
