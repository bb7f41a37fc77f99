"""Who may talk to the HTTP server: which names it answers to, and from which pages."""

from collections.abc import Iterable
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from ruleout.errors import BadInput
from ruleout.text import clip


class Rejection(Exception):
    """A request that is turned away before it reaches a tool."""

    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None):
        super().__init__(message)
        self.status = status
        self.message = message
        self.headers = headers or {}


def is_loopback(name: str) -> bool:
    try:
        return ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def _is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True


def _authority(value: str) -> tuple[str, int | None]:
    """The host and port of `host[:port]`. The host is empty if anything else is there."""
    try:
        parts = urlsplit("//" + value)
        if parts.netloc != value or "@" in value:
            return "", None
        return parts.hostname or "", parts.port
    except ValueError:
        return "", None


class Hosts:
    """The defence against DNS rebinding, and against pages of other sites in a user's browser."""

    def __init__(self, bound: str, allowed: Iterable[str] = ()):
        self._public = not is_loopback(bound)
        self._allowed = set()
        for given in allowed:
            name = _authority(given)[0]
            if not name or "*" in name:
                raise BadInput(f"--allow-host takes one host name, not {clip(given, 80)!r}.")
            self._allowed.add(name)
        self._bound = bound.lower()
        self.check = lru_cache(maxsize=64)(self._check)

    def _check(self, host: str, origin: str | None) -> None:
        name, port = _authority(host)
        # Rebinding needs a name, so a public server may be reached at any of its addresses.
        known = name in self._allowed or name == self._bound or is_loopback(name)
        if not name or not (known or (self._public and _is_address(name))):
            raise Rejection(
                421,
                f"this server does not answer to the host {clip(host, 80)!r}. "
                "If that name is right, start it with --allow-host NAME.",
            )
        if origin is not None and not self._is_own(origin, name, port):
            raise Rejection(403, f"pages from the origin {clip(origin, 80)!r} may not call here.")

    def _is_own(self, origin: str, name: str, port: int | None) -> bool:
        scheme, _, authority = origin.partition("://")
        origin_name, origin_port = _authority(authority)
        if scheme not in ("http", "https"):
            return False
        same = origin_name == name or (is_loopback(origin_name) and is_loopback(name))
        return origin_name in self._allowed or (same and origin_port == port)


def bearer(header: str | None) -> str | None:
    scheme, _, secret = (header or "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None
