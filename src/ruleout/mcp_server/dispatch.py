"""The one path from a request to a tool, whichever transport it came by.

A client that follows the MCP specification reaches `call` through the SDK. hashharness's clients
skip the handshake and the `Accept` header, so `answer` speaks plain JSON-RPC to them. Adapting
their requests for the SDK would lose the append goal: it reaches 0.45 of the rate with 8 clients.
"""

import sys
import traceback
from collections.abc import Collection, Mapping
from importlib import import_module
from typing import Any

from ruleout import __version__
from ruleout.errors import Refused, RuleoutError, Unavailable
from ruleout.mcp_server import messages
from ruleout.mcp_server.messages import Message, RpcError
from ruleout.mcp_server.tools import Caller, Tool, text_result
from ruleout.mcp_server.workers import Workers
from ruleout.text import clip, suggestion

_TOOLSETS = {"case": "case_tools", "checkpoints": "checkpoint_tools", "store": "store_tools"}
# What hashharness answers, and the oldest revision: every client understands it.
_PLAIN_PROTOCOL_VERSION = "2024-11-05"


class Dispatcher:
    def __init__(self, name: str, toolsets: Collection[str], store: str | None = None):
        modules = [
            import_module(f"ruleout.mcp_server.{module}")
            for toolset, module in _TOOLSETS.items()
            if toolset in toolsets
        ]
        self.name = name
        self.workers = Workers(store)
        self._tools: dict[str, Tool] = {t.name: t for module in modules for t in module.TOOLS}
        self.listing = {"tools": [tool.listed() for tool in self._tools.values()]}
        self.instructions = "".join(getattr(m, "INSTRUCTIONS", "") for m in modules) or None

    async def answer(self, request: Message, caller: Caller) -> Message:
        """The reply to a client that does without MCP's handshake and headers."""
        try:
            return messages.result(request, await self._result(request, caller))
        except RpcError as error:
            error.request_id = request["id"]
            return error.reply()

    async def _result(self, request: Message, caller: Caller) -> Message:
        match request["method"]:
            case "tools/call":
                name, arguments = request["params"].get("name"), request["params"].get("arguments")
                if not isinstance(name, str) or not isinstance(arguments, dict | None):
                    problem = "tools/call takes a string `name` and an object `arguments`."
                    raise RpcError(messages.INVALID_PARAMS, problem)
                return await self.call(name, arguments or {}, caller)
            case "tools/list":
                return self.listing
            case "ping":
                return {}
            case "initialize":
                return {
                    "protocolVersion": _PLAIN_PROTOCOL_VERSION,
                    "capabilities": {"tools": {"listChanged": False}},
                    "serverInfo": {"name": self.name, "version": __version__},
                } | ({"instructions": self.instructions} if self.instructions else {})
        problem = f"Method not found: {clip(request['method'], 80)}"
        raise RpcError(messages.METHOD_NOT_FOUND, problem)

    async def call(self, name: str, arguments: Mapping[str, Any], caller: Caller) -> Message:
        """A tool's result or its refusal. Raises RpcError only for the server's own failures."""
        tool = self._tools.get(name)
        if tool is None:
            given = clip(name, 80)
            problem = f"Unknown tool: {given}. {suggestion(given, self._tools)}"
            return text_result(problem, failed=True)
        try:
            if tool.writes and not caller.can_write:
                raise Refused(f"the token {caller.name!r} is read-only. Use one that may write.")
            return await self.workers.call(tool, arguments, caller)
        except RuleoutError as error:
            return text_result(tool.refusal(error), failed=True)
        except OSError as error:
            return text_result(tool.refusal(Unavailable(str(error))), failed=True)
        except Exception as error:
            traceback.print_exception(error, file=sys.stderr)
            problem = f"{name} met a fault in ruleout. The server's stderr has the details."
            raise RpcError(messages.INTERNAL_ERROR, problem) from None
