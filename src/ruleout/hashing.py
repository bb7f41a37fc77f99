"""SHA-256, loaded on first use. Loading OpenSSL is a tenth of a command that only reads."""

from collections.abc import Callable
from functools import cache
from typing import Any


@cache
def _sha256() -> Callable[[bytes], Any]:
    import hashlib

    return hashlib.sha256


def digest(data: bytes) -> bytes:
    found: bytes = _sha256()(data).digest()
    return found
