"""The HTTP application: `/mcp`, `/health` and the web view, all behind the same guards."""

import asyncio
import json
from collections.abc import Sequence
from contextlib import suppress
from hmac import compare_digest
from importlib import import_module
from typing import NamedTuple

from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.types import Message as Event

from ruleout import limits
from ruleout.errors import RuleoutError
from ruleout.mcp_server import messages
from ruleout.mcp_server.dispatch import Dispatcher
from ruleout.mcp_server.guards import Hosts, Rejection, bearer, is_same_user
from ruleout.mcp_server.messages import RpcError
from ruleout.mcp_server.tools import Caller

_BODY_SECONDS = 30
_LINGER_SECONDS = 5


class Settings(NamedTuple):
    host: str
    port: int
    needs_token: bool = False
    allowed_hosts: Sequence[str] = ()
    max_inflight: int = 64  # 0 for no cap
    retry_after: int = 1
    backlog: int = 128
    own_token: str | None = None  # stands for the server's user, where the system cannot tell

    def is_own_token(self, secret: str | None) -> bool:
        return bool(secret and self.own_token) and compare_digest(
            str(secret).encode(errors="replace"), str(self.own_token).encode()
        )


class Application:
    def __init__(self, dispatcher: Dispatcher, settings: Settings, pages: ASGIApp | None = None):
        self._dispatcher = dispatcher
        self._settings = settings
        self._pages = pages
        self._hosts = Hosts(settings.host, settings.allowed_hosts)
        self._inflight = 0
        self._sdk: asyncio.Future[ASGIApp] | None = None
        self._sdk_task: asyncio.Task[None] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        body = _Body(receive)
        try:
            await self._route(scope, body, send)
        except Rejection as rejection:
            await self._reject(rejection, body, send)
        except ConnectionAbortedError:
            pass

    async def _route(self, scope: Scope, body: "_Body", send: Send) -> None:
        headers = _headers(scope)
        self._hosts.check(headers.get(b"host", ""), headers.get(b"origin"))
        path, method = scope["path"], scope["method"]
        if path == "/health" and method in ("GET", "HEAD"):
            await _respond(send, 200, b'{"ok":true}')
        elif not (self._settings.needs_token or is_same_user(scope["client"], scope["server"])):
            raise Rejection(
                403,
                "this server answers only the user who started it. For others, that user makes a"
                " token with `ruleout token NAME`, and serves with --require-token.",
            )
        elif path == "/mcp" and method == "POST":
            cap = self._settings.max_inflight
            if cap and self._inflight >= cap:
                raise self._busy(f"the server is at its limit of {cap} requests in flight.")
            self._inflight += 1
            try:
                await self._mcp(scope, headers, body, send)
            finally:
                self._inflight -= 1
        elif path == "/mcp":
            raise Rejection(405, "send MCP messages with POST.", {"Allow": "POST"})
        elif self._pages is None:
            raise Rejection(404, "nothing is here. Send MCP messages to /mcp.")
        else:
            await self._pages(scope, body.receive, send)

    async def _mcp(
        self, scope: Scope, headers: dict[bytes, str], body: "_Body", send: Send
    ) -> None:
        caller = await self._caller(headers) if self._settings.needs_token else Caller()
        data = await body.read(headers.get(b"content-length"))
        try:
            request = messages.parse(data)
        except RpcError as error:
            status = 200 if error.code == messages.INVALID_PARAMS else 400
            await _respond(send, status, messages.encode(error.reply()))
            return
        if not isinstance(request, dict):  # with no session, an id cannot say what to cancel
            await _respond(send, 202, b"")
        elif "text/event-stream" not in headers.get(b"accept", ""):
            reply = await self._dispatcher.answer(request, caller)
            await _respond(send, 200, messages.encode(reply))
        else:
            sdk = await self._sdk_application()
            await sdk({**scope, "caller": caller}, body.again(data), send)

    async def _caller(self, headers: dict[bytes, str]) -> Caller:
        secret = bearer(headers.get(b"authorization"))
        if self._settings.is_own_token(secret):
            return Caller()
        try:
            caller = await self._dispatcher.workers.identify(secret) if secret else None
        except RuleoutError:
            # The cause may name the database, which is not for a stranger to read.
            raise self._busy("the store is unavailable, so tokens cannot be checked.") from None
        if caller is None:
            raise Rejection(
                401,
                "send a valid token as `Authorization: Bearer TOKEN`. `ruleout token` makes one.",
                {"WWW-Authenticate": 'Bearer realm="ruleout"'},
            )
        return caller

    def _busy(self, message: str) -> Rejection:
        return Rejection(503, message, {"Retry-After": str(self._settings.retry_after)})

    async def _reject(self, rejection: Rejection, body: "_Body", send: Send) -> None:
        reply: dict[str, object] = {"error": rejection.message}
        if "Retry-After" in rejection.headers:
            reply["retry_after_seconds"] = self._settings.retry_after
        data = json.dumps(reply).encode()
        await _respond(send, rejection.status, data, rejection.headers, more=True)
        # Closing on unread bytes resets the connection, and the client would never see why.
        await body.discard()
        await send({"type": "http.response.body"})

    async def _sdk_application(self) -> ASGIApp:
        """Loaded for its first client and off the event loop, because the import is slow."""
        if self._sdk is None:
            self._sdk = asyncio.get_running_loop().create_future()
            self._sdk_task = asyncio.create_task(self._run_sdk(self._sdk))
        return await asyncio.shield(self._sdk)

    async def _run_sdk(self, ready: asyncio.Future[ASGIApp]) -> None:
        try:
            sdk = await asyncio.to_thread(import_module, "ruleout.mcp_server.sdk")
        except ImportError as error:
            ready.set_exception(error)
            return
        manager = sdk.http_manager(self._dispatcher)
        async with manager.run():
            ready.set_result(manager.handle_request)
            await asyncio.Event().wait()  # until the loop ends


def _headers(scope: Scope) -> dict[bytes, str]:
    """A repeated header is joined, so that no guard reads one copy and misses another."""
    found: dict[bytes, str] = {}
    for name, raw in scope["headers"]:
        value = raw.decode("latin-1")
        found[name] = f"{found[name]}, {value}" if name in found else value
    return found


async def _respond(
    send: Send, status: int, data: bytes, extra: dict[str, str] | None = None, more: bool = False
) -> None:
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(data))]
    if extra:
        headers += [(name.encode(), value.encode()) for name, value in extra.items()]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": data, "more_body": more})


class _Body:
    """A request's body, read within the limits on size and time."""

    def __init__(self, receive: Receive):
        self.receive = receive
        self._more = True

    async def _chunk(self) -> bytes:
        event = await self.receive()
        self._more = event.get("more_body", False)
        if event["type"] != "http.request":
            raise ConnectionAbortedError
        chunk: bytes = event.get("body", b"")
        return chunk

    async def read(self, declared: str | None) -> bytes:
        if int(declared or 0) > limits.REQUEST_BYTES:
            raise Rejection(413, messages.TOO_LARGE)
        data = bytearray()
        try:
            async with asyncio.timeout(_BODY_SECONDS):
                while self._more:
                    data += await self._chunk()
                    if len(data) > limits.REQUEST_BYTES:
                        raise Rejection(413, messages.TOO_LARGE)
        except TimeoutError:
            problem = f"the body took over {_BODY_SECONDS} seconds to arrive."
            raise Rejection(408, problem, {"Connection": "close"}) from None
        return bytes(data)

    async def discard(self) -> None:
        with suppress(TimeoutError, ConnectionAbortedError):
            async with asyncio.timeout(_LINGER_SECONDS):
                while self._more:
                    await self._chunk()

    def again(self, data: bytes) -> Receive:
        """The body once more, for the SDK to read."""
        events: list[Event] = [{"type": "http.request", "body": data}]

        async def receive() -> Event:
            return events.pop() if events else await self.receive()

        return receive
