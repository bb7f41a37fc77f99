"""One client on standard input and output."""

import asyncio
import os
import threading
from codecs import BOM_UTF8
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import AsyncExitStack, closing, suppress
from typing import BinaryIO, NamedTuple

from ruleout import limits
from ruleout.mcp_server import messages
from ruleout.mcp_server.dispatch import Dispatcher
from ruleout.mcp_server.messages import TOO_LARGE, Cancellation, Message, RpcError
from ruleout.mcp_server.tools import Caller

_HEADERS = (b"content-length:", b"content-type:")
_MOST_HEADERS = 16
_CHUNK = 1 << 16
_READ_AHEAD = 16
# Past this much in requests that wait, reading stops. Even an empty one takes some room.
_HELD_BYTES, _TURN_BYTES = 2 * limits.REQUEST_BYTES, 4096
_PING_PATIENCE_SECONDS = 1.0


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


def serve(dispatcher: Dispatcher) -> None:
    """Answer every request that arrives before the input ends."""
    # The protocol gets private descriptors: whatever a solver prints goes to stderr instead.
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    try:
        with closing(dispatcher.workers), sink:
            asyncio.run(_Connection(dispatcher, sink).run(source))
    except* BrokenPipeError:
        pass


class _Turn:
    """A request that has been read, and is yet to be answered."""

    def __init__(self, request: Message | RpcError, frame: Frame):
        self.request = request
        self.headed = frame.headed
        self.bytes = len(frame.body) + _TURN_BYTES
        self.cancelled = False
        self.over = asyncio.Event()


class _Connection:
    """Requests take effect in the order sent, so a script can pipe in several at once.

    Reading goes on meanwhile, so that a ping or a cancellation is not stuck behind them.
    """

    def __init__(self, dispatcher: Dispatcher, sink: BinaryIO):
        self._dispatcher = dispatcher
        self._sink = sink
        self._caller = Caller(remembers=True)
        self._stack = AsyncExitStack()
        self._sdk: Callable[[Message], Awaitable[Message]] | None = None
        self._turns: deque[_Turn] = deque()  # the first is being answered
        self._held_bytes = 0

    async def run(self, source: BinaryIO) -> None:
        incoming = _read_in_thread(source)
        async with self._stack, asyncio.TaskGroup() as tasks:
            while (frame := await incoming.get()) is not None:
                request = _request_in(frame)
                if isinstance(request, Cancellation):
                    self._cancel(request.request_id)
                elif isinstance(request, dict) and request["method"] == "ping":
                    await self._pong(request, frame.headed)
                elif request is not None:
                    self._turns.append(turn := _Turn(request, frame))
                    self._held_bytes += turn.bytes
                    if len(self._turns) == 1:
                        tasks.create_task(self._work())
                    while self._held_bytes > _HELD_BYTES:
                        await self._turns[0].over.wait()

    def _cancel(self, request_id: object) -> None:
        """A call that has begun runs to its end, since half of one could leave half a record."""
        for turn in self._turns:
            if isinstance(turn.request, dict) and turn.request["id"] == request_id:
                turn.cancelled = True

    async def _pong(self, ping: Message, headed: bool) -> None:
        """A script may count on replies coming in order. A real client matches them by id."""
        if self._turns and self._sdk is None:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._turns[-1].over.wait(), _PING_PATIENCE_SECONDS)
        self._send(messages.result(ping, {}), headed)

    async def _work(self) -> None:
        while self._turns:
            turn = self._turns[0]
            reply = None if turn.cancelled else await self._answer(turn.request)
            if reply and not turn.cancelled:
                self._send(reply, turn.headed)
            self._held_bytes -= self._turns.popleft().bytes
            turn.over.set()

    async def _answer(self, request: Message | RpcError) -> Message:
        if isinstance(request, RpcError):
            return request.reply()
        if self._sdk is None and _opens_session(request):
            from ruleout.mcp_server.sdk import session

            opened = session(self._dispatcher, self._caller)
            self._sdk = await self._stack.enter_async_context(opened)
        if self._sdk is None:
            return await self._dispatcher.answer(request, self._caller)
        return await self._sdk(request)

    def _send(self, reply: Message, headed: bool) -> None:
        self._sink.write(framed(messages.encode(reply), headed))
        self._sink.flush()


def _request_in(frame: Frame) -> Message | Cancellation | RpcError | None:
    if frame.problem:
        return RpcError(messages.INVALID_REQUEST, frame.problem)
    try:
        return messages.parse(frame.body)
    except RpcError as error:
        return error


def _opens_session(request: Message) -> bool:
    """A full handshake, or the per-request envelope that replaced it. hashharness needs neither."""
    params = request["params"]
    if request["method"] == "initialize":
        client = params.get("clientInfo")
        named = isinstance(client, dict) and {"name", "version"} <= client.keys()
        return named and {"protocolVersion", "capabilities"} <= params.keys()
    meta = params.get("_meta")
    return isinstance(meta, dict) and "io.modelcontextprotocol/protocolVersion" in meta


def _read_in_thread(source: BinaryIO) -> asyncio.Queue[Frame | None]:
    """Frames, then None. A daemon thread, because a blocked read must not delay the exit."""
    loop = asyncio.get_running_loop()
    incoming: asyncio.Queue[Frame | None] = asyncio.Queue(_READ_AHEAD)

    def put(frame: Frame | None) -> None:
        asyncio.run_coroutine_threadsafe(incoming.put(frame), loop).result()

    def read() -> None:
        with suppress(RuntimeError, CancelledError):  # the loop has already ended
            with suppress(OSError):
                for frame in frames(source):
                    put(frame)
            put(None)

    threading.Thread(target=read, daemon=True).start()
    return incoming
