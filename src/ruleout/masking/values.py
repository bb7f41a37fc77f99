"""What a value looks like: random, a word, or a remark. These decide where a name is not enough."""

import re

_STATES = frozenset(
    "true false null none nil undefined yes no on off ok set unset empty missing present absent "  # noqa: SIM905
    "valid invalid expired fresh stale revoked rotated required optional wrong incorrect correct "
    "changed unchanged same different differs match matches mismatch failed done accepted rejected "
    "enabled disabled unknown good bad old new str string bytes int bool text await passed pass "
    "fail skipped error pending updated created deleted configured denied found hidden masked any "
    "boolean number secretstr secretbytes varchar n/a option options flag".split()
)
# A passphrase is a few unrelated words. A remark has one of these.
_GRAMMAR = frozenset(
    "a an the not no is are was has have must cannot can't should does be to too of for in or if "  # noqa: SIM905
    "at by with your you please failed error invalid missing expired required denied found".split()
)


def is_state(value: str) -> bool:
    return value.lower().rstrip(".!") in _STATES


def is_remark(value: str) -> bool:
    """Whether this is said about a secret, as `not found` and `must be 8 characters` are."""
    words = value[:200].lower().replace(".", " ").split()
    return len(words) > 1 and not _GRAMMAR.isdisjoint(words)


def is_random(value: str, shortest: int) -> bool:
    """Whether a machine drew this, and no person wrote it.

    Names are made of words and numbers, so they fall into a few long pieces: `Order`, `Total`,
    `2024`. Random text changes between capitals, small letters and digits every two or three
    characters: `q`, `7`, `Zr`, `2`, `Lm`, `X`.
    """
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", value[:200])
    length = sum(map(len, pieces))
    if length < shortest or " " in value or not any(map(str.isalpha, pieces)):
        return False
    if is_hex(value):
        return True
    in_words = sum(len(one) for one in pieces if len(one) > 3 and _can_be_said(one))
    changes = len(pieces) - len(re.findall(r"[A-Za-z0-9]+", value[:200]))
    return changes >= length / (8 if in_words < 0.55 * length else 3.5)


def is_hex(value: str) -> bool:
    """A hash and a UUID look like this, and so do some keys."""
    return not value.lower().strip("0123456789abcdef-")


def _can_be_said(piece: str) -> bool:
    return piece.isdigit() or 4 * sum(map(piece.lower().count, "aeiouy")) >= len(piece) - 1
