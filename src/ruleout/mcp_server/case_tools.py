"""The case commands as ten tools, derived from the catalog and the operations' signatures."""

import json
from collections.abc import Iterator, Mapping
from functools import cache, partial
from typing import Any

from ruleout.calls import BLANK, Call, Value, call
from ruleout.command.arguments import Arg, Parameter, parameters
from ruleout.command.catalog import OPS, Op
from ruleout.command.render import as_text, error_text
from ruleout.errors import BadInput, RuleoutError
from ruleout.mcp_server.messages import Message
from ruleout.mcp_server.tools import (
    CASE,
    PAGE,
    Tool,
    checked,
    key_of,
    object_schema,
    offered,
    property_of,
    refuse_unknown,
    require_one_case,
    text_page,
    text_result,
)
from ruleout.project import Project, take_notice
from ruleout.text import clip, printable, unknown

INSTRUCTIONS = (
    "ruleout proves a bug's root cause. With a shell, run `ruleout open SLUG --symptom TEXT -- "
    "FAILING_COMMAND`, edit freely, then `ruleout try` and `ruleout accept`. Without one, call "
    "`open`, and rule out the rivals with these tools. Call `status` whenever you lose track. "
    "Every reply names the next step as a "
    'command line (`next:`) and as a tool call (`call:`); fill in "..." and words in capitals.\n'
    "Any other `ruleout COMMAND --some-flag X` is the tool of that name, or the tool that lists it "
    "as an `action`, with the argument `some_flag`. `status` with the action `help` explains every "
    "argument.\n"
    "No tool runs a command or reads a file. `ruleout run CHECK` and `-- COMMAND` mean: run the "
    "shown command with your own shell tool, then pass its output, unedited, to `observe` as "
    "`text`. Such evidence counts as reported, and the verdict says so."
)
_ABOUT = {
    "open": "Open a case to find a bug's root cause. Each reply ends with the next call.",
    "observe": "Record evidence. Run the command yourself, and pass its output as text.",
    "model": "Lint, solve and record a model. With no text, get a starter to fill in.",
}
_YOURSELF = "text: run the command with your own shell tool, and pass what it printed"
_READER = "status"  # the one tool that writes nothing
# A tool is named for its first command, and `action` picks any of the others.
COMMANDS = {
    tool: [tool, *(op.name for op in OPS.values() if op.tool == tool != op.name)]
    for tool in (op.tool for op in OPS.values() if op.tool)
}
# An agent pays for the list of tools in every conversation, so it stays under 8 KB. It explains
# only these arguments, and leaves the rest to their names, the next steps and the help action.
_EXPLAINED = {
    "open": ("not",),
    "scope": ("layer",),
    "observe": ("source", "for"),
    "model": ("name", "alloy"),
    "review": ("class",),
    "change": ("kind",),
    "hypothesis": ("chain",),
}


@cache
def _own(command: str) -> dict[str, Parameter]:
    return {key_of(one): one for one in offered(OPS[command].function())}


def _accepted(command: str) -> dict[str, Parameter]:
    op = OPS[command]
    extras = [CASE] * op.on_case + [PAGE] * (op.tool == _READER)
    return _own(command) | {key_of(one): one for one in extras}


def _actions(tool: str) -> list[str]:
    return COMMANDS[tool] + ["help"] * (tool == _READER)


def _description(tool: str) -> str:
    lines = [_ABOUT.get(tool) or OPS[tool].summary]
    for command in COMMANDS[tool][1:]:
        action = f"{command}({', '.join(_own(command))})" if _own(command) else command
        lines.append(f"action={action}: {OPS[command].summary}")
    if tool == _READER:
        lines.append("action=help: Explain every tool's arguments.")
    return "\n".join(lines)


def _schema(tool: str) -> Message:
    properties: Message = {}
    if len(actions := _actions(tool)) > 1:
        properties["action"] = {"type": "string", "enum": actions}
    for command in COMMANDS[tool]:
        for key, one in _accepted(command).items():
            if key in _EXPLAINED.get(command, ()):
                properties[key] = property_of(one, "" if one.arg.choices else _about(one.arg))
            else:
                properties.setdefault(key, property_of(one._replace(arg=Arg(""))))
    needed = [{key for key, one in _own(c).items() if one.required} for c in COMMANDS[tool]]
    return object_schema(properties, (k for k in properties if all(k in n for n in needed)))


def _run(tool: str, project: Project, given: Mapping[str, Any]) -> Message:
    stated = {key: value for key, value in given.items() if value is not None}
    command = str(stated.pop("action", tool)).replace("_", "-")
    if command not in _actions(tool):
        raise unknown(f"{tool} action", command, _actions(tool))
    if command == "help":
        return text_result("\n".join([INSTRUCTIONS, *_manual()]))
    op, accepted = OPS[command], _accepted(command)
    if not op.on_case:
        stated.pop("case", None)  # an agent that sends it with every call means no harm
    for key in (key for key in stated if key not in accepted):
        if key in ("command", "file"):
            raise BadInput(f"no tool runs a command or reads a file, so `{key}` is not taken.")
        if other := next((other for other in COMMANDS[tool] if key in _own(other)), None):
            raise BadInput(f'`{key}` goes with "action": "{other}".')
    refuse_unknown(stated, accepted, command)
    arguments = checked(accepted.values(), stated)
    project.case = arguments.pop(CASE.name, None) or project.case
    page = arguments.pop(PAGE.name, 1)
    if op.on_case and project._writer and not project.case:
        raise BadInput("this server is shared, so name the case: pass `case`.")
    if op.on_case and tool != _READER:
        require_one_case(project)
    try:
        result = op.function()(project, **arguments)
    except RuleoutError as error:
        return text_result(_refusal(error, project.case), failed=True)
    if command == "open":
        project.case = result.case
    said = (printable(take_notice(project)), _reply(op, result, project.case))
    shown, pages = text_page("\n".join(filter(None, said)), page)
    if pages > 1 and tool != _READER:
        shown += "\n[Cut short. Call status for the next step.]"
    elif pages > 1:
        more = f' For the next, repeat the call with "page": {page + 1}.' if page < pages else ""
        shown += f"\n[Page {page} of {pages}.{more}]"
    return text_result(shown)


def _about(arg: Arg) -> str:
    about = f"{arg.help}: {', '.join(arg.choices)}" if arg.choices else arg.help
    return f"{arg.metavar}. {about}" if "=" in arg.metavar else about


def _manual() -> Iterator[str]:
    for tool, commands in COMMANDS.items():
        for command in commands:
            action = f", action {command}" if command != tool else ""
            yield f"\n{tool}{action}: {OPS[command].summary}"
            for key, one in _own(command).items():
                yield f"  {key}{' (required)' * one.required}: {_about(one.arg)}"


def _reply(op: Op, result: Any, case: str | None) -> str:
    lines = [as_text(op, result)]
    for step in getattr(result, "steps", [])[:1]:
        if as_call := call_for(step.command, getattr(result, "case", case)):
            lines.append(f"call: {as_call}")
            if step.runs and step.runs != clip(step.runs, 200):
                lines.append(f"in full: {step.runs}")
    return printable("\n".join(lines))


def _refusal(error: RuleoutError, case: str | None = None) -> str:
    as_call = call_for(error.remedy, case)
    return text_page(error_text(error), 1)[0] + printable(f"\ncall: {as_call}" if as_call else "")


def call_for(step: str | None, case: str | None) -> str | None:
    """`ruleout close --mitigated X` becomes `accept {"action": "close", "mitigated": "X"}`."""
    if not isinstance(step, Call):
        return None
    if step.op == "run" and step.places:
        step = call("observe", check=step.places[0], command="COMMAND")
    elif step.op == "use":
        step, case = call("status"), step.places[0]
    op = OPS.get(step.op)
    if not (op and op.tool):
        return None
    arguments: dict[str, Any] = {} if op.tool == op.name else {"action": op.name}
    if case and op.on_case:
        arguments["case"] = case
    accepted = {one.name: one for one in parameters(op.function())}
    places = [one for one in accepted.values() if one.positional]
    pairs = zip(places, step.places, strict=False)
    given: dict[str, Value] = {one.name: step.places if one.many else word for one, word in pairs}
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
    line = f"{op.tool} {json.dumps(arguments, ensure_ascii=False)}"
    return f"{line}   ({hint})" if hint else line


TOOLS = [
    Tool(t, _description(t), _schema(t), t != _READER, "slow", partial(_run, t), _refusal)
    for t in COMMANDS
]
