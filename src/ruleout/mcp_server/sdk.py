"""The official SDK's server, over the same dispatcher. Importing it takes about two seconds."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.message import SessionMessage

from ruleout import __version__, limits
from ruleout.mcp_server.dispatch import Dispatcher
from ruleout.mcp_server.messages import Message, RpcError
from ruleout.mcp_server.tools import Caller


def _server(dispatcher: Dispatcher, on_stdio: Caller) -> Server[Any]:
    async def list_tools(_: object, __: object) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate(dispatcher.listing)

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        caller = on_stdio if context.request is None else context.request.scope["caller"]
        try:
            result = await dispatcher.call(params.name, params.arguments or {}, caller)
        except RpcError as error:
            raise MCPError(code=error.code, message=error.message) from None
        return types.CallToolResult.model_validate(result)

    return Server(
        dispatcher.name,
        version=__version__,
        instructions=dispatcher.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def http_manager(dispatcher: Dispatcher) -> StreamableHTTPSessionManager:
    """Stateless, so that any server can take any request. Host and Origin are checked earlier."""
    return StreamableHTTPSessionManager(
        _server(dispatcher, Caller(can_write=False)),  # each request brings its own caller
        stateless=True,
        json_response=True,
        json_cancel_on_disconnect=True,
        max_request_body_size=limits.REQUEST_BYTES,
    )


@asynccontextmanager
async def session(
    dispatcher: Dispatcher, caller: Caller
) -> AsyncIterator[Callable[[Message], Awaitable[Message]]]:
    """One client's connection to the SDK, as a function from a request to its reply."""
    server = _server(dispatcher, caller)
    requests, inbox = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outbox, replies = anyio.create_memory_object_stream[SessionMessage]()

    async def exchange(request: Message) -> Message:
        fields = {key: request[key] for key in ("jsonrpc", "id", "method", "params")}
        await requests.send(SessionMessage(types.JSONRPCRequest(**fields)))
        reply = (await replies.receive()).message
        if request["method"] == "initialize" and isinstance(reply, types.JSONRPCResponse):
            # Notifications stop at the transport, so the handshake is completed here.
            done = types.JSONRPCNotification(jsonrpc="2.0", method="notifications/initialized")
            await requests.send(SessionMessage(done))
        return reply.model_dump(mode="json", by_alias=True, exclude_unset=True)

    running = asyncio.create_task(server.run(inbox, outbox, server.create_initialization_options()))
    with replies:
        try:
            yield exchange
        finally:
            requests.close()
            await running
