"""Which tool offers which command, and a suggested step as the tool call that performs it."""

import json
from typing import Any, NamedTuple

from ruleout.calls import BLANK, Call, Value, call
from ruleout.command.arguments import parameters
from ruleout.command.catalog import OPS
from ruleout.mcp_server.tools import key_of


class Group(NamedTuple):
    """One tool. It is named for its first command, and `action` picks any of the others."""

    commands: tuple[str, ...]
    about: str = ""
    read_only: bool = False


_ABOUT = {
    "open": "Open a case to find a bug's root cause. Each reply ends with the next call.",
    "observe": "Record evidence. Run the command yourself, and pass its output as text.",
    "model": "Lint, solve and record a model. With no text, get a starter to fill in.",
}
_TOOL_OF = {op.name: op.tool for op in OPS.values() if op.tool}
GROUPS = tuple(
    Group(
        (tool, *(name for name, own in _TOOL_OF.items() if own == tool != name)),
        _ABOUT.get(tool, ""),
        read_only=tool == "status",
    )
    for tool in dict.fromkeys(_TOOL_OF.values())
)
_YOURSELF = "text: run the command with your own shell tool, and pass what it printed"


def call_for(suggestion: str | None, case: str | None) -> str | None:
    """`ruleout close --mitigated X` becomes `accept {"action": "close", "mitigated": "X"}`."""
    if not isinstance(suggestion, Call):
        return None
    step = suggestion
    if step.op == "run" and step.places:
        step = call("observe", check=step.places[0], command="COMMAND")
    elif step.op == "use":
        step, case = call("status"), step.places[0]
    if step.op not in _TOOL_OF:
        return None
    tool, op = _TOOL_OF[step.op], OPS[step.op]
    arguments: dict[str, Any] = {} if tool == op.name else {"action": op.name}
    if case and op.on_case:
        arguments["case"] = case
    accepted = {one.name: one for one in parameters(op.function())}
    places = [one for one in accepted.values() if one.positional]
    given: dict[str, Value] = {
        one.name: word for one, word in zip(places, step.places, strict=False)
    }
    given |= {one.name: step.places for one in places if one.many and step.places}
    given |= step.flags
    hint = ""
    if op.name == "observe" and ("command" in given or "again" in given):
        given["text"], hint = BLANK, _YOURSELF
    elif op.name == "model" and "file" in given:
        given["text"], hint = BLANK, "text: the whole model"
    for name, value in given.items():
        parameter = accepted[name]
        if not parameter.arg.local:
            is_one_of_many = parameter.many and not isinstance(value, list | tuple)
            arguments[key_of(parameter)] = [value] if is_one_of_many else value
    line = f"{tool} {json.dumps(arguments, ensure_ascii=False)}"
    return f"{line}   ({hint})" if hint else line
