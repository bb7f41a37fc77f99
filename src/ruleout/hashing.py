"""SHA-256, by whichever implementation is cheaper.

Loading OpenSSL takes as long as hashing half a megabyte without it, and most commands hash a few
kilobytes. So Python's own implementation goes first, as it does in the standard `random`.
"""

import sys
from contextlib import suppress
from functools import cache
from typing import Any

_bytes_before_openssl = 256 * 1024


@cache
def _implementation(own: bool) -> Any:
    if own:
        with suppress(ImportError):  # a build may leave it out
            return __import__("_sha2" if sys.version_info >= (3, 12) else "_sha256").sha256
    import hashlib

    return hashlib.sha256


def digest(data: bytes) -> bytes:
    global _bytes_before_openssl
    _bytes_before_openssl -= len(data)
    found: bytes = _implementation(_bytes_before_openssl > 0)(data).digest()
    return found
