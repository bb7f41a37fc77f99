"""Messages on a byte stream: one to a line, or each after a `Content-Length` header."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from ruleout import limits
from ruleout.mcp_server.messages import TOO_LARGE

_HEADERS = (b"content-length:", b"content-type:")
_MOST_HEADERS = 16
_CHUNK = 1 << 16


class Frame(NamedTuple):
    headed: bool  # it came with headers, and so must its reply
    body: bytes = b""
    problem: str | None = None


def framed(body: bytes, headed: bool) -> bytes:
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body) if headed else body + b"\n"


def frames(stream: BinaryIO, limit: int = limits.REQUEST_BYTES) -> Iterator[Frame]:
    """Every frame until the stream ends. A bad one is skipped whole and reported."""
    line = _line(stream, limit)
    while line != b"":
        if line is None:
            yield Frame(False, problem=TOO_LARGE)
        elif line.removeprefix(BOM_UTF8)[:16].lower().startswith(_HEADERS):
            headers, line = _headers(stream, line.removeprefix(BOM_UTF8), limit)
            if line is None or line.strip():
                yield Frame(True, problem="a blank line must follow the headers.")
                continue  # that line may well be the next message
            yield _body(stream, headers, limit)
        elif line.strip():
            yield Frame(False, line)
        line = _line(stream, limit)


def _line(stream: BinaryIO, limit: int) -> bytes | None:
    """The next line; or None, once it has been skipped, for one that is over the limit."""
    line = stream.readline(limit + len(b"\r\n") + 1)
    if len(line.removesuffix(b"\n").removesuffix(b"\r")) <= limit:
        return line
    while line and not line.endswith(b"\n"):
        line = stream.readline(_CHUNK)
    return None


def _headers(
    stream: BinaryIO, line: bytes | None, limit: int
) -> tuple[list[tuple[bytes, bytes]], bytes | None]:
    """The headers that start at `line`, and the first line that is not one."""
    headers: list[tuple[bytes, bytes]] = []
    while line and len(headers) < _MOST_HEADERS:
        name, colon, value = line.partition(b":")
        if not colon or not name.replace(b"-", b"").isalnum():
            break
        headers.append((name.lower(), value.strip()))
        line = _line(stream, limit)
    return headers, line


def _body(stream: BinaryIO, headers: list[tuple[bytes, bytes]], limit: int) -> Frame:
    lengths = {value for name, value in headers if name == b"content-length"}
    digits = lengths.pop() if len(lengths) == 1 else b""
    if not digits.isdigit() or len(digits) > 10:
        return Frame(True, problem="Content-Length must be one number: the body's size in bytes.")
    length = int(digits)
    if length > limit:
        while length and (skipped := stream.read(min(length, _CHUNK))):
            length -= len(skipped)
        return Frame(True, problem=TOO_LARGE)
    body = stream.read(length)
    if len(body) < length:
        return Frame(True, problem="the input ended before Content-Length bytes had arrived.")
    return Frame(True, body)
