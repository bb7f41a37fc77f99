"""Who may talk to the HTTP server: by which names, from which pages, and as which user."""

import os
import socket
import struct
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Any
from urllib.parse import urlsplit

from ruleout.errors import BadInput
from ruleout.text import clip

_SOCK_DIAG, _BY_FAMILY, _REQUEST, _ANY = 4, 20, 1, 0xFFFFFFFF
_HEADER, _OWNER_AT = struct.Struct("=IHHII"), 80


# Linux answers through its socket-monitoring interface (sock_diag(7)), in a few microseconds.
# Reading /proc/net/tcp would walk every socket of the machine for each request.
def is_same_user(client: Any, server: Any) -> bool:
    """Each address starts with a host and a port. False too where the system cannot tell."""
    try:
        family = socket.AF_INET6 if ":" in client[0] else socket.AF_INET
        hosts = (socket.inet_pton(family, end[0]) for end in (client, server))
        question = (
            struct.pack("=BBxxI", family, socket.IPPROTO_TCP, _ANY)
            + struct.pack("!HH16s16s", client[1], server[1], *hosts)
            + struct.pack("=III", 0, _ANY, _ANY)
        )
        with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _SOCK_DIAG) as kernel:
            header = _HEADER.pack(_HEADER.size + len(question), _BY_FAMILY, _REQUEST, 0, 0)
            kernel.send(header + question)
            answer = kernel.recv(1024, socket.MSG_DONTWAIT)
        user, inode = struct.unpack_from("=II", answer, _OWNER_AT)
        (far_port,) = struct.unpack_from("!H", answer, _HEADER.size + 6)
    except (OSError, AttributeError, TypeError, struct.error):
        return False
    # A socket that its process has closed has no inode, and then reads as root's. And with no
    # such connection, the kernel answers about whoever listens on that port.
    is_that_socket = _HEADER.unpack_from(answer)[1] == _BY_FAMILY and far_port == server[1]
    return bool(is_that_socket and inode and user == os.geteuid())


def can_tell_users() -> bool:
    """Whether this system knows our own connection for ours."""
    with (
        suppress(OSError),  # a sandbox may allow no socket, which listening then reports
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()) as own,
    ):
        return is_same_user(own.getsockname(), own.getpeername())
    return False


class Rejection(Exception):
    """A request that is turned away before it reaches a tool."""

    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None):
        super().__init__(message)
        self.status = status
        self.message = message
        self.headers = headers or {}


def is_loopback(name: str) -> bool:
    return address.is_loopback if (address := _address(name)) else name == "localhost"


def _address(name: str) -> IPv4Address | IPv6Address | None:
    with suppress(ValueError):
        return ip_address(name)
    return None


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
        if not name or not (known or (self._public and _address(name))):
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
