"""hashharness's tools, in its envelope."""

from collections.abc import Mapping
from typing import Any

from ruleout.command.arguments import parameters
from ruleout.errors import RuleoutError, Unavailable
from ruleout.features.hashharness.tools import TOOLS, Effect, StoreTool, refuse_timestamp
from ruleout.mcp_server.messages import STORE_UNAVAILABLE, Message, RpcError
from ruleout.mcp_server.tools import Call, Tool, checker, data_result, schema_of
from ruleout.project import Project
from ruleout.text import printable


def tools() -> list[Tool]:
    return [_tool(one) for one in TOOLS]


def _tool(defined: StoreTool) -> Tool:
    function, effect = defined
    accepted = parameters(function)
    check = checker(accepted)
    schema: Message = schema_of(accepted) | {"additionalProperties": False}
    if first := schema["properties"].get("expected_prev"):
        first["type"] = ["string", "null"]  # clients send null for the first version
    writes = effect in (Effect.APPENDS, Effect.WRITES)

    def bind(given: Mapping[str, Any]) -> Call:
        # Unknown arguments are ignored, as hashharness's clients expect.
        if effect is Effect.APPENDS:
            refuse_timestamp(given)
        arguments = check(given)

        def run(project: Project) -> Message:
            return data_result(function(project, **arguments))

        append = (function.__name__, arguments) if effect is Effect.APPENDS else None
        return Call(run, writes, effect is Effect.SCANS, append)

    return Tool(
        function.__name__,
        " ".join((function.__doc__ or "").split()),
        schema,
        not writes,
        bind,
        _refusal,
    )


def _refusal(error: RuleoutError) -> str:
    if isinstance(error, Unavailable):
        # These clients read any refusal as "nothing found", which an outage must not pass for.
        raise RpcError(STORE_UNAVAILABLE, error.message)
    return printable(error.message)
