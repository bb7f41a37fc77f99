"""One client on standard input and output."""

import asyncio
import os
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError
from contextlib import AsyncExitStack, suppress
from typing import BinaryIO

from ruleout.mcp_server import messages
from ruleout.mcp_server.dispatch import Dispatcher
from ruleout.mcp_server.framing import Frame, framed, frames
from ruleout.mcp_server.messages import Message, RpcError
from ruleout.mcp_server.tools import LOCAL

_READ_AHEAD = 16
_PING_PATIENCE_SECONDS = 1.0


def serve(dispatcher: Dispatcher) -> None:
    """Answer every request that arrives before the input ends."""
    # The protocol gets private descriptors: whatever a solver prints goes to stderr instead.
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    with dispatcher.workers, suppress(BrokenPipeError), sink:
        asyncio.run(_Connection(dispatcher, sink).run(source))


class _Connection:
    """Requests take effect in the order sent, so a script can pipe in several at once."""

    def __init__(self, dispatcher: Dispatcher, sink: BinaryIO):
        self._dispatcher = dispatcher
        self._sink = sink
        self._stack = AsyncExitStack()
        self._sdk: Callable[[Message], Awaitable[Message]] | None = None

    async def run(self, source: BinaryIO) -> None:
        incoming = _read_in_thread(source)
        async with self._stack:
            busy = asyncio.create_task(asyncio.sleep(0))
            while (frame := await incoming.get()) is not None:
                request = _request_in(frame)
                if isinstance(request, dict) and request["method"] == "ping":
                    # A client that hears nothing during a long solve may give the server up.
                    await asyncio.wait([busy], timeout=_PING_PATIENCE_SECONDS)
                    self._send(messages.result(request, {}), frame.headed)
                elif request is not None:
                    await busy
                    busy = asyncio.create_task(self._answer(request, frame.headed))
            await busy

    async def _answer(self, request: Message | RpcError, headed: bool) -> None:
        if isinstance(request, RpcError):
            self._send(request.reply(), headed)
            return
        if self._sdk is None and _opens_session(request):
            from ruleout.mcp_server.sdk import session

            self._sdk = await self._stack.enter_async_context(session(self._dispatcher))
        if self._sdk is None:
            self._send(await self._dispatcher.answer(request, LOCAL), headed)
        else:
            self._send(await self._sdk(request), headed)

    def _send(self, reply: Message, headed: bool) -> None:
        self._sink.write(framed(messages.encode(reply), headed))
        self._sink.flush()


def _request_in(frame: Frame) -> Message | RpcError | None:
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
