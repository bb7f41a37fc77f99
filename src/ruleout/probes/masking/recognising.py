"""Whether stored text was made from the text at hand, perhaps under other masking rules."""

import re
from collections.abc import Callable

# The kinds that go by a name or a place. What counts as one differs between versions.
_JUDGED = r'(?:"\[masked:(?:password|secret|token)\]"|\[masked:(?:password|secret|token)\])'


def was_made_from(stored: str, text: str, mask: Callable[[str], str]) -> bool:
    """A record keeps the masks of the version that wrote it, which may be more or fewer."""
    masked = mask(text)
    return masked == stored or fits(stored, text) or fits(mask(stored), masked)


def fits(stored: str, text: str) -> bool:
    """Whether the two are alike, but for one value in `text` where `stored` has a mask.

    `tests_pass=[masked:password] make` fits `tests_pass=1234 make`. It does not fit
    `tests_pass=1234 CI=1 make`, because a mask hides one value and no more.
    """
    first, *rest = re.split(_JUDGED, stored)
    if not text.startswith(first):
        return False
    at = len(first)
    for number, piece in enumerate(rest, 1):
        end = len(text) - len(piece) if number == len(rest) else text.find(piece, at + 1)
        if end <= at or not text.startswith(piece, end) or not _is_one_value(text, at, end):
            return False
        at = end + len(piece)
    return at == len(text)


def _is_one_value(text: str, start: int, end: int) -> bool:
    value = text[start:end]
    if "$(" in value or "`" in value:
        return False
    if text.endswith(": ", 0, start) and re.fullmatch(r"[\w ]+", value):
        return True
    return bool(re.fullmatch(r""""[^"\n]+"|'[^'\n]+'|[^\s"';|&<>]+""", value)) or bool(
        re.fullmatch(r"'[^'\n]+'", text[max(0, start - 1) : end + 1])
    )
