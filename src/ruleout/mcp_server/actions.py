"""Which tool offers which command, and a suggested command line as the call that performs it."""

import json
import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from ruleout.commands.arguments import Parameter, parameters
from ruleout.commands.catalog import OPS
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
_BLANK = "..."


def call_for(suggestion: str, case: str | None) -> str | None:
    """`ruleout close --mitigated X` becomes `accept {"action": "close", "mitigated": "X"}`."""
    try:
        program, command, *words = shlex.split(suggestion.partition("   (")[0])
    except ValueError:
        return None
    if command == "run" and words:
        command, words = "observe", ["--check", words[0], "--"]
    elif command == "use":
        command, case, words = "status", words[0] if words else case, []
    if program != "ruleout" or command not in _TOOL_OF:
        return None
    tool, op = _TOOL_OF[command], OPS[command]
    arguments: dict[str, Any] = {} if tool == command else {"action": command}
    if case and op.on_case:
        arguments["case"] = case
    hint = ""
    if "--" in words or (command == "observe" and "--again" in words):
        words, hint = [*words[: [*words, "--"].index("--")], "--text", _BLANK], _YOURSELF
    for parameter, value in _read(parameters(op.function()), words):
        if command == "model" and parameter.name == "file":
            arguments["text"], hint = _BLANK, "text: the whole model"
        elif parameter.many and not parameter.arg.local:
            arguments.setdefault(key_of(parameter), []).append(value)
        elif not parameter.arg.local:
            arguments[key_of(parameter)] = value
    line = f"{tool} {json.dumps(arguments, ensure_ascii=False)}"
    return f"{line}   ({hint})" if hint else line


def _read(accepted: list[Parameter], words: list[str]) -> Iterator[tuple[Parameter, object]]:
    """Loosely, because a suggestion holds placeholders that the real parser would refuse."""
    flags = {f"--{one.public}": one for one in accepted if not one.positional}
    places = [one for one in accepted if one.positional]
    taking: Parameter | None = None
    for word in words:
        if word in flags and flags[word].kind is bool:
            yield flags[word], True
        elif word in flags:
            taking = flags[word]
        elif taking := taking or (places.pop(0) if places else None):
            yield taking, word
            if not (taking.many and (taking.positional or taking.arg.spread)):
                taking = None
