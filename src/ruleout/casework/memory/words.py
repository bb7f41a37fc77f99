"""Words as a search compares them: in lower case, and without their endings."""

import re
from functools import lru_cache

WORD = r"[^\W_]+"
_COMMON = {
    *("a", "an", "and", "are", "as", "at", "be", "but", "by", "for", "from", "has", "have", "in"),
    *("is", "it", "its", "of", "on", "or", "s", "t", "that", "the", "this", "to", "was", "were"),
    *("when", "with"),
}
# Each ending, with the fewest letters that must stay.
_ENDINGS = {"ies": 4, "ied": 4, "ing": 4, "ed": 3, "es": 4, "s": 3, "e": 4, "y": 4}


@lru_cache(4096)
def stem(word: str) -> str:
    """The start that a word shares with its other forms: `drop` for `dropped` and for `drops`."""
    for ending, least in () if word.endswith(("ss", "eed")) else _ENDINGS.items():
        if word.endswith(ending) and len(start := word.removesuffix(ending)) >= least:
            is_doubled = ending in ("ed", "ing") and start[-1] == start[-2] and len(start) > 3
            return start[:-1] if is_doubled and start[-1] not in "ls" else start
    return word


def stems(text: str) -> list[str]:
    """Each once, in order. Words such as `the` are left out."""
    words = re.findall(WORD, text.lower())
    return list(dict.fromkeys(stem(word) for word in words if word not in _COMMON))
