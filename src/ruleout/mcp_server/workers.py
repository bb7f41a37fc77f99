"""Runs calls off the event loop, each with a store connection of its own."""

import asyncio
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

from ruleout.errors import Unavailable
from ruleout.features.admin.token import authenticate
from ruleout.mcp_server.messages import Message
from ruleout.mcp_server.tools import Caller, Tool
from ruleout.project import Project, location, store

# Each kind of call has threads of its own, so a solver or a locked case delays no plain read.
_THREADS = {"read": 8, "write": 8, "slow": 16, "append": 1}
_IDLE_CONNECTIONS = 16

Job = Callable[[Project], Message]


class Workers:
    def __init__(self, store: str | None = None):
        project = Project(store=store)
        self._folder, self._given, self._location = project.folder, store, location(project)
        self._is_file = "://" not in self._location
        self._lock = threading.Lock()
        self._idle: list[tuple[Any, object]] = []  # an open store, and which file it had
        self._threads = {lane: ThreadPoolExecutor(count) for lane, count in _THREADS.items()}
        self._appends: deque[tuple[Job, Future[Message]]] = deque()

    def close(self) -> None:
        for threads in self._threads.values():
            threads.shutdown(cancel_futures=True)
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
        job = partial(_run, tool, arguments, caller)
        if tool.lane == "append" and self._is_file:
            done: Future[Message] = Future()
            self._appends.append((job, done))
            self._threads["append"].submit(self._commit_appends)
        else:  # PostgreSQL shares syncs between writers unaided
            lane = "write" if tool.lane == "append" else tool.lane
            done = self._threads[lane].submit(self._alone, job)
        return await asyncio.wrap_future(done)

    def _alone(self, job: Job) -> Message:
        with self.project() as project:
            return job(project)

    def _commit_appends(self) -> None:
        """Appends that arrive during one sync share the next. None is answered before its sync."""
        waiting = [self._appends.popleft() for _ in range(len(self._appends))]
        batch = [(job, done) for job, done in waiting if done.set_running_or_notify_cancel()]
        if not batch:
            return
        answers = []
        try:
            with self.project() as project, store(project, create=True).transaction():
                for job, done in batch:
                    try:
                        answers.append(partial(done.set_result, job(project)))
                    except Exception as refusal:
                        answers.append(partial(done.set_exception, refusal))
        except Exception as error:
            # Even a refusal may have rested on a neighbour's write that is now undone.
            answers = [partial(done.set_exception, error) for _, done in batch]
        for answer in answers:
            answer()


def _run(tool: Tool, arguments: Mapping[str, Any], caller: Caller, project: Project) -> Message:
    project._writer, project.case = caller.name, caller.case or project.case
    result = tool.run(project, arguments)
    if caller.remembers and not result.get("isError"):
        caller.case = project.case
    return result
