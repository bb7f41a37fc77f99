"""Replace secrets with `[masked:KIND]` before text reaches a ledger that cannot forget."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Self

from ruleout.masking.secrets import Span, shaped_secrets

if TYPE_CHECKING:
    from ruleout.masking.own_patterns import OwnPatterns

PATTERNS_FILE = "investigations/mask-patterns.txt"
MARK = "[masked:"

_NAME_HINTS = (
    *("pass", "pw", "secret", "token", "key", "cred", "auth"),
    *("salt", "pepper", "psk", "hmac", "_pat", "cookie"),
)
_PLACE_HINTS = (" -", "log", "user", "connect", "pass", "auth", "cred", "secret", "token", "key")
_NEVER_NAMES = ("passed", "author:", "keyerror")
_WORD_BYTES = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_REST_TO_SPACES = bytes(c if c in _WORD_BYTES else 32 for c in range(256)).replace(b"_", b"-")
_SECRET_WORDS = ("PASSWORD", "PASSWD", "PASSPHRASE", "SECRET", "TOKEN", "APIKEY", "CREDENTIALS")
_SECRET_ENDINGS = ("_KEY", "_PASS", "_PWD", "_PW", "_AUTH", "_PAT", "_COOKIE", "_KEY_BASE")
_PUBLIC_ENDINGS = ("_FILE", "_PATH", "_DIR", "_URL", "_NAME", "_ID", "_TYPE", "_ARN", "PUBLIC_KEY")
# Masking these wherever they occur would hide nothing, and wreck ordinary output.
_STOCK_VALUES = ("postgres", "password", "secret", "changeme", "example", "default", "disabled")
_PASSES = 4


class Masker:
    """Masks the built-in kinds of secret, the project's `patterns`, and the literal `values`."""

    def __init__(self, patterns: "OwnPatterns | None" = None, values: Iterable[str] = ()):
        self._patterns = patterns
        self._values = tuple(values)

    @classmethod
    def for_project(cls, root: str) -> Self:
        path = os.path.join(root, PATTERNS_FILE)
        patterns = None
        if os.path.lexists(path):
            from ruleout.masking.own_patterns import OwnPatterns

            patterns = OwnPatterns(path)
        return cls(patterns, _secret_values(os.environ))

    def mask(self, text: str) -> str:
        return self.mask_part(text, 0, len(text))

    def mask_part(self, text: str, start: int, end: int) -> str:
        """`text[start:end]`, masked. A secret that reaches across either edge is masked too."""
        # A mask changes its neighbours' context, so repeat until masking again changes nothing.
        for _ in range(_PASSES):
            spans = sorted(self._spans(text), key=lambda span: (span.start, -span.end))
            masked = _replaced(text, spans, start, end)
            if masked == text or not spans:
                break
            text, start, end = masked, 0, len(masked)
        return masked

    def _spans(self, text: str) -> Iterator[Span]:
        lowered = text.lower()
        yield from shaped_secrets(text, lowered)
        if _may_assign(text, lowered):
            from ruleout.masking.assignments import assigned_secrets

            yield from assigned_secrets(text)
        if any(hint in lowered for hint in _PLACE_HINTS) and any(map(_may_be_one, text.split())):
            from ruleout.masking.arguments import positional_secrets

            yield from positional_secrets(text)
        if _may_hold_a_token(text):
            from ruleout.masking.prefixes import prefixed_secrets

            yield from prefixed_secrets(text)
        for value in self._values:
            at = text.find(value)
            while at >= 0:
                yield Span(at, at + len(value), "environment")
                at = text.find(value, at + len(value))
        if self._patterns:
            yield from self._patterns.spans(text)


def _may_assign(text: str, lowered: str) -> bool:
    """This and the next tests spare everyday output the cost of compiling patterns."""
    for word in _NEVER_NAMES:
        lowered = lowered.replace(word, " ")
    if not any(hint in lowered for hint in _NAME_HINTS):
        return False
    return any(c in text for c in "=:->") or any(map(_is_mixed, text.split()))


def _may_hold_a_token(text: str) -> bool:
    words = text.encode(errors="replace").translate(_REST_TO_SPACES).split()
    unlike_a_hash = (word for word in words if len(word) >= 20 and word.strip(b"0123456789abcdef-"))
    runs = (run for word in unlike_a_hash for run in word.split(b"-"))
    return any(len(run) >= (24 if run.isalpha() or run.isdigit() else 11) for run in runs)


def _is_mixed(word: str) -> bool:
    return len(word) >= 8 and not word.isalpha() and any(digit in word for digit in "0123456789")


def _may_be_one(word: str) -> bool:
    is_plain = (word.islower() or word.isupper()) and not any(mark in word for mark in "!#$^&*")
    return not is_plain and _is_mixed(word)


def _replaced(text: str, spans: list[Span], start: int, end: int) -> str:
    pieces: list[str] = []
    at = start
    for span in spans:
        if span.end <= at or span.start >= end or _within_mask(text, span):
            continue
        if span.start >= at or not pieces:  # else it overlaps the last one, and extends it
            pieces += [text[at : span.start], f"{span.quote}[masked:{span.kind}]{span.quote}"]
        at = span.end
    return "".join(pieces) + text[at:end]


def _within_mask(text: str, span: Span) -> bool:
    opening = text.rfind(MARK, max(0, span.start - 30), span.start + len(MARK))
    if opening < 0:
        return False
    closing = text.find("]", opening, opening + 30)
    kind = text[opening + len(MARK) : closing]
    return span.end <= closing + 1 and kind.replace("-", "").isalpha()


def _secret_values(environment: Mapping[str, str]) -> Iterator[str]:
    for name in environment:
        upper = name.upper()
        if upper.endswith(("_URL", "_URI", "_DSN", "_PROXY")) or upper == "RULEOUT_STORE":
            login = environment[name].partition("://")[2].rpartition("@")[0]
            value = login.partition(":")[2]
        elif upper.endswith(_PUBLIC_ENDINGS) or upper.startswith("GIT_CONFIG_KEY"):
            continue
        elif upper.endswith(_SECRET_ENDINGS) or any(word in upper for word in _SECRET_WORDS):
            value = environment[name].strip()
        else:
            continue
        shortest = 10 if value.isdigit() else 8 if value.isalpha() else 6
        if len(value) < shortest or value.lower() in _STOCK_VALUES:
            continue
        if not (value.startswith("/") and os.path.exists(value)):
            yield value
