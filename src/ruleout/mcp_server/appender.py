"""Appends to a SQLite store, handed in batches to a process of their own.

A thread would share one interpreter with the event loop and with every search. A process commits
one batch while the loop reads the next.

The goal of twice hashharness's appends needs this. With 8 clients on 2 idle cores, a thread that
commits the same batches reaches half the rate. Where the cores are busy, the two are level.
"""

import asyncio
import pickle
import socket
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ruleout.errors import Unavailable
from ruleout.mcp_server.messages import Message

SIZE_BYTES = 8  # the length that leads each reply
Append = tuple[str, Mapping[str, Any], str | None]  # the tool, its arguments and the writer
Outcome = Message | Exception


class Appender:
    """Appends that arrive during one sync share the next. None is answered before its sync."""

    def __init__(self, folder: str, store: str | None):
        self._folder = folder
        module = "ruleout.mcp_server.appender_process"
        self._command = [sys.executable, "-P", "-m", module, store or ""]
        self._child: tuple[subprocess.Popen[bytes], socket.socket] | None = None
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None
        self._waiting: list[tuple[Append, asyncio.Future[Outcome]]] = []
        self._sending: asyncio.Task[None] | None = None

    def start(self) -> socket.socket:
        if self._child is None:
            ours, theirs = socket.socketpair()
            with theirs:
                process = subprocess.Popen(
                    self._command,
                    cwd=self._folder,
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                )
            self._child = process, ours
        return self._child[1]

    def close(self) -> None:
        """The process ends when its input does, which is also how it learns of a killed server."""
        if self._child is not None:
            (process, ours), self._child = self._child, None
            with ours, suppress(OSError):
                ours.shutdown(socket.SHUT_RDWR)
            process.wait()

    async def append(self, append: Append) -> Message:
        done: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()
        self._waiting.append((append, done))
        if self._sending is None:
            self._sending = asyncio.create_task(self._send_waiting())
        outcome = await done
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    async def _send_waiting(self) -> None:
        while self._waiting:
            batch = [(append, done) for append, done in self._waiting if not done.cancelled()]
            self._waiting = []
            outcomes = await self._exchange([append for append, _ in batch]) if batch else []
            for (_, done), outcome in zip(batch, outcomes, strict=True):
                if not done.cancelled():
                    done.set_result(outcome)
        self._sending = None

    async def _exchange(self, batch: list[Append]) -> list[Outcome]:
        try:
            if self._streams is None:
                self._streams = await asyncio.open_connection(sock=self.start().dup())
            reader, writer = self._streams
            # Both ends are ours and the socket has no name, so pickle reads nothing foreign.
            writer.write(pickle.dumps(batch))
            size = int.from_bytes(await reader.readexactly(SIZE_BYTES))
            outcomes: list[Outcome] = pickle.loads(await reader.readexactly(size))
        except (OSError, EOFError, RuntimeError):  # uvloop's word for a closed socket is the last
            if self._streams is not None:
                self._streams[1].close()
                self._streams = None
            self.close()
            lost = "the server's writing process ended. Try again: a repeat adds no second record."
            return [Unavailable(lost) for _ in batch]
        return outcomes
