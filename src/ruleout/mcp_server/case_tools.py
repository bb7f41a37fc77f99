"""The case commands as ten tools, derived from the catalog and the operations' signatures."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ruleout.command.arguments import Arg, Parameter
from ruleout.command.catalog import OPS, Op
from ruleout.command.render import as_text, error_text
from ruleout.errors import BadInput, RuleoutError
from ruleout.mcp_server.actions import GROUPS, Group, call_for
from ruleout.mcp_server.messages import Message
from ruleout.mcp_server.tools import (
    CASE,
    PAGE,
    Call,
    Tool,
    checker,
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
_HELP = "help"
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


def tools() -> list[Tool]:
    return [_CaseTool(group).tool() for group in GROUPS]


class _CaseTool:
    def __init__(self, group: Group):
        self._group = group
        self._name = group.commands[0]
        self._own = {command: offered(OPS[command].function()) for command in group.commands}
        self._actions = [*group.commands, _HELP] if group.read_only else list(group.commands)

    def tool(self) -> Tool:
        about, schema = self._description(), self._schema()
        return Tool(self._name, about, schema, self._group.read_only, self._bind, _refusal)

    def _accepted(self, command: str) -> list[Parameter]:
        accepted = list(self._own[command])
        if OPS[command].on_case:
            accepted.append(CASE)
        if self._group.read_only:
            accepted.append(PAGE)
        return accepted

    def _description(self) -> str:
        lines = [self._group.about or OPS[self._name].summary]
        for command in self._group.commands[1:]:
            keys = ", ".join(map(key_of, self._own[command]))
            action = f"{command}({keys})" if keys else command
            lines.append(f"action={action}: {OPS[command].summary}")
        if self._group.read_only:
            lines.append(f"action={_HELP}: Explain every tool's arguments.")
        return "\n".join(lines)

    def _schema(self) -> Message:
        properties: Message = {}
        if len(self._actions) > 1:
            properties["action"] = {"type": "string", "enum": self._actions}
        for command in self._own:
            for parameter in self._accepted(command):
                key, arg = key_of(parameter), parameter.arg
                if key in _EXPLAINED.get(command, ()):
                    properties[key] = property_of(parameter, "" if arg.choices else _about(arg))
                else:
                    properties.setdefault(key, property_of(parameter._replace(arg=Arg(""))))
        needed = [{key_of(one) for one in own if one.required} for own in self._own.values()]
        return object_schema(properties, (k for k in properties if all(k in n for n in needed)))

    def _bind(self, given: Mapping[str, Any]) -> Call:
        stated = {key: value for key, value in given.items() if value is not None}
        command = str(stated.pop("action", self._name)).replace("_", "-")
        if command not in self._actions:
            raise unknown(f"{self._name} action", command, self._actions)
        if command == _HELP:
            return Call(lambda _: text_result("\n".join([INSTRUCTIONS, *_manual()])))
        op, accepted = OPS[command], self._accepted(command)
        if not op.on_case:
            stated.pop("case", None)  # an agent that sends it with every call means no harm
        self._refuse_strays(command, stated)
        arguments = checker(accepted)(stated)
        case, page = arguments.pop(CASE.name, None), arguments.pop(PAGE.name, 1)

        def run(project: Project) -> Message:
            project.case = case or project.case
            if op.on_case and project._writer and not project.case:
                raise BadInput("this server is shared, so name the case: pass `case`.")
            if op.on_case and not self._group.read_only:
                require_one_case(project)
            try:
                result = op.function()(project, **arguments)
            except RuleoutError as error:
                return text_result(_refusal(error, project.case), failed=True)
            if command == "open":
                project.case = result.case
            said = (printable(take_notice(project)), _reply(op, result, project.case))
            return text_result(self._paged("\n".join(filter(None, said)), page))

        return Call(run, writes=not self._group.read_only, slow=True)

    def _refuse_strays(self, command: str, given: Iterable[str]) -> None:
        valid = [key_of(one) for one in self._accepted(command)]
        for key in (key for key in given if key not in valid):
            if key in ("command", "file"):
                raise BadInput(f"no tool runs a command or reads a file, so `{key}` is not taken.")
            for other, own in self._own.items():
                if key in map(key_of, own):
                    raise BadInput(f'`{key}` goes with "action": "{other}".')
        refuse_unknown(given, valid, command)

    def _paged(self, text: str, number: int) -> str:
        shown, pages = text_page(text, number)
        if pages == 1:
            return shown
        if not self._group.read_only:
            return f"{shown}\n[Cut short. Call status for the next step.]"
        more = (
            f' For the next, repeat the call with "page": {number + 1}.' if number < pages else ""
        )
        return f"{shown}\n[Page {number} of {pages}.{more}]"


def _about(arg: Arg) -> str:
    about = f"{arg.help}: {', '.join(arg.choices)}" if arg.choices else arg.help
    return f"{arg.metavar}. {about}" if "=" in arg.metavar else about


def _manual() -> Iterator[str]:
    for group in GROUPS:
        for command in group.commands:
            action = f", action {command}" if command != group.commands[0] else ""
            yield f"\n{group.commands[0]}{action}: {OPS[command].summary}"
            for one in offered(OPS[command].function()):
                required = " (required)" if one.required else ""
                yield f"  {key_of(one)}{required}: {_about(one.arg)}"


def _reply(op: Op, result: Any, case: str | None) -> str:
    lines = [as_text(op, result)]
    for step in getattr(result, "steps", [])[:1]:
        if call := call_for(step.command, getattr(result, "case", case)):
            lines.append(f"call: {call}")
            if step.runs and step.runs != clip(step.runs, 200):
                lines.append(f"in full: {step.runs}")
    return printable("\n".join(lines))


def _refusal(error: RuleoutError, case: str | None = None) -> str:
    call = call_for(error.remedy or "", case)
    return text_page(error_text(error), 1)[0] + (printable(f"\ncall: {call}") if call else "")
