"""Runs calls off the event loop, each with a store connection of its own."""

import asyncio
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Self

from ruleout.errors import Unavailable
from ruleout.features.admin.token import authenticate
from ruleout.mcp_server.appender import Append, Appender
from ruleout.mcp_server.messages import Message
from ruleout.mcp_server.tools import Call, Caller, Session
from ruleout.project import Project, location

# Each kind of call has threads of its own, so a solver or a locked case delays no plain read.
_READERS, _WRITERS, _SLOW = 8, 8, 16
_IDLE_CONNECTIONS = 16


class Workers:
    def __init__(self, folder: str = ".", store: str | None = None):
        project = Project(folder, store=store)
        self.location = location(project)
        self._folder, self._given = project.folder, store
        self._is_file = "://" not in self.location
        self._lock = threading.Lock()
        self._idle: list[tuple[Any, object]] = []  # an open store, and which file it had
        self._readers, self._writers, self._slow = map(
            ThreadPoolExecutor, (_READERS, _WRITERS, _SLOW)
        )
        self._appender: Appender | None = None

    def share_commits(self) -> None:
        """For a server with many clients. PostgreSQL shares syncs between writers unaided."""
        if self._is_file:
            self._appender = Appender(self._folder, self._given)
            self._appender.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for threads in (self._readers, self._writers, self._slow):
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
            return os.stat(self.location).st_ino if self._is_file else self.location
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
        return await asyncio.get_running_loop().run_in_executor(self._readers, self.caller, secret)

    def caller(self, secret: str) -> Caller | None:
        with self.project() as project:
            token = authenticate(project, secret)
        return None if token is None else Caller(token.name, token.can_write)

    async def call(self, call: Call, caller: Caller) -> Message:
        if call.append and self._appender:
            return await self._appender.append(Append(*call.append, caller.name))
        loop = asyncio.get_running_loop()
        threads = self._slow if call.slow else self._writers if call.writes else self._readers
        return await loop.run_in_executor(threads, self._run, call.run, caller)

    def _run(self, run: Callable[[Project], Message], caller: Caller) -> Message:
        with self.project() as project:
            project._writer = caller.name
            session = caller.session or Session()
            project.case = session.case or project.case
            result = run(project)
            if not result.get("isError"):
                session.case = project.case
            return result
