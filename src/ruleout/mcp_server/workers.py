"""Runs calls off the event loop, each with a store connection of its own."""

import asyncio
import os
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from ruleout.errors import Unavailable
from ruleout.features.admin.token import authenticate
from ruleout.mcp_server.appender import Appender
from ruleout.mcp_server.messages import Message
from ruleout.mcp_server.tools import Caller, Tool
from ruleout.project import Project, location

# Each kind of call has threads of its own, so a solver or a locked case delays no plain read.
_THREADS = {"read": 8, "write": 8, "slow": 16}
_IDLE_CONNECTIONS = 16


class Workers:
    def __init__(self, store: str | None = None):
        project = Project(store=store)
        self._folder, self._given, self._location = project.folder, store, location(project)
        self._is_file = "://" not in self._location
        self._lock = threading.Lock()
        self._idle: list[tuple[Any, object]] = []  # an open store, and which file it had
        self._threads = {lane: ThreadPoolExecutor(count) for lane, count in _THREADS.items()}
        self._appender: Appender | None = None

    def share_commits(self) -> None:
        """For a server with many clients. PostgreSQL shares syncs between writers unaided."""
        if self._is_file:
            self._appender = Appender(self._folder, self._given)
            self._appender.start()

    def close(self) -> None:
        for threads in self._threads.values():
            threads.shutdown(cancel_futures=True)
        if self._appender:
            self._appender.close()
        while self._idle:
            self._idle.pop()[0].close()

    @contextmanager
    def project(self) -> Iterator[Project]:
        """A new project each time, so nothing of one request is left for the next."""
        project = Project(self._folder, store=self._given)
        project._remote = True
        identity = self._identity()
        project._store = self._idle_store(identity)
        try:
            yield project
        except Unavailable:
            project.close()
            raise
        finally:
            with self._lock:
                if project._store is not None and len(self._idle) < _IDLE_CONNECTIONS:
                    self._idle.append((project._store, identity))
                    project._store = None
            project.close()

    def _identity(self) -> object:
        """Which file the store is now, to tell whether an idle connection still leads to it.

        `git clean` can delete the store, and whatever an old connection then wrote would be lost.
        """
        try:
            return os.stat(self._location).st_ino if self._is_file else self._location
        except OSError:
            return object()

    def _idle_store(self, identity: object) -> Any:
        with self._lock:
            stale = [opened for opened, had in self._idle if had != identity]
            self._idle = [entry for entry in self._idle if entry[1] == identity]
            found = self._idle.pop()[0] if self._idle else None
        for opened in stale:
            opened.close()
        return found

    async def identify(self, secret: str) -> Caller | None:
        return await asyncio.wrap_future(self._threads["read"].submit(self.caller, secret))

    def caller(self, secret: str) -> Caller | None:
        with self.project() as project:
            token = authenticate(project, secret)
        return None if token is None else Caller(token.name, token.can_write)

    async def call(self, tool: Tool, arguments: Mapping[str, Any], caller: Caller) -> Message:
        if tool.lane == "append" and self._appender:
            return await self._appender.append((tool.name, arguments, caller.name))
        threads = self._threads["write" if tool.lane == "append" else tool.lane]
        return await asyncio.wrap_future(threads.submit(self._run, tool, arguments, caller))

    def _run(self, tool: Tool, arguments: Mapping[str, Any], caller: Caller) -> Message:
        with self.project() as project:
            project._writer, project.case = caller.name, caller.case or project.case
            result = tool.run(project, arguments)
            if caller.remembers and not result.get("isError"):
                caller.case = project.case
            return result
