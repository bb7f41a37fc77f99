"""hashharness's tools, in its envelope."""

from collections.abc import Callable, Mapping
from typing import Any

from ruleout.command.arguments import parameters
from ruleout.errors import RuleoutError, Unavailable
from ruleout.features.hashharness.tools import LANES, refuse_timestamp
from ruleout.mcp_server.messages import STORE_UNAVAILABLE, Message, RpcError
from ruleout.mcp_server.tools import Tool, checked, data_result, schema_of
from ruleout.project import Project
from ruleout.text import printable


def _tool(function: Callable[..., Message], lane: str) -> Tool:
    accepted = parameters(function)
    schema: Message = schema_of(accepted) | {"additionalProperties": False}
    if first := schema["properties"].get("expected_prev"):
        first["type"] = ["string", "null"]  # clients send null for the first version

    def run(project: Project, given: Mapping[str, Any]) -> Message:
        # Unknown arguments are ignored, as hashharness's clients expect.
        if lane == "append":
            refuse_timestamp(given)
        return data_result(function(project, **checked(accepted, given)))

    about, writes = function.__doc__ or "", lane in ("write", "append")
    return Tool(function.__name__, about, schema, writes, lane, run, _refusal)


def _refusal(error: RuleoutError) -> str:
    if isinstance(error, Unavailable):
        # These clients read any refusal as "nothing found", which an outage must not pass for.
        raise RpcError(STORE_UNAVAILABLE, error.message)
    return printable(error.message)


TOOLS = [_tool(function, lane) for function, lane in LANES.items()]
