"""Which user of this machine is at the other end of a loopback connection.

Linux answers through its socket-monitoring interface (sock_diag(7)), in a few microseconds.
Reading /proc/net/tcp would walk every socket of the machine for each request.
"""

import os
import socket
import struct
from typing import Any

_SOCK_DIAG, _BY_FAMILY, _REQUEST, _ANY = 4, 20, 1, 0xFFFFFFFF
_HEADER, _OWNER_AT = struct.Struct("=IHHII"), 80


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
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()) as own,
    ):
        return is_same_user(own.getsockname(), own.getpeername())
