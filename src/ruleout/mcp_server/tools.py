"""What every tool shares: its schema and its arguments both come from a function's signature."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from json.encoder import encode_basestring_ascii as _quoted
from typing import Any, NamedTuple, TypeVar

from ruleout.command.arguments import Arg, Parameter, parameters
from ruleout.errors import BadInput, RuleoutError
from ruleout.mcp_server.messages import Message
from ruleout.project import Project
from ruleout.text import listed, unknown


@dataclass
class Caller:
    name: str | None = None  # the token's, which becomes each record's writer
    can_write: bool = True
    remembers: bool = False  # only on stdio: over HTTP each request stands alone
    case: str | None = None


class Tool(NamedTuple):
    name: str
    description: str
    schema: Message
    writes: bool
    lane: str  # which threads run it: read, write, slow or append
    run: Callable[[Project, Mapping[str, Any]], Message]
    refusal: Callable[[RuleoutError], str]  # the text of a failure; it may raise RpcError instead

    def listed(self) -> Message:
        entry = {"name": self.name, "description": self.description, "inputSchema": self.schema}
        return entry if self.writes else entry | {"annotations": {"readOnlyHint": True}}


_KINDS: dict[object, tuple[str, str]] = {
    str: ("string", "a string"),
    int: ("integer", "an integer"),
    float: ("number", "a number"),
    bool: ("boolean", "true or false"),
    dict: ("object", "an object"),
}


def _extra(name: str, kind: type, about: str) -> Parameter:
    """An argument of the tool's own, which its operation never sees."""
    return Parameter(f"_{name}", name, kind, False, False, False, None, Arg(about))


CASE = _extra("case", str, "The case's slug")


def offered(function: Callable[..., Any]) -> list[Parameter]:
    """Whatever would run a command or name a path is neither listed nor accepted."""
    return [one for one in parameters(function) if not one.arg.local]


def refuse_unknown(given: Iterable[str], valid: Collection[str], tool: str) -> None:
    for key in given:
        if key not in valid:
            raise unknown(f"{tool} argument", key, valid)


def key_of(parameter: Parameter) -> str:
    """The argument's name: its command-line flag, with `_` for `-`."""
    return parameter.public.replace("-", "_")


def property_of(parameter: Parameter, description: str = "") -> Message:
    one: Message = {"type": _KINDS[parameter.kind][0]}
    if parameter.arg.choices:
        one["enum"] = list(parameter.arg.choices)
    shape = {"type": "array", "items": one} if parameter.many else one
    return shape | {"description": description} if description else shape


def object_schema(properties: Message, required: Iterable[str] = ()) -> Message:
    schema: Message = {"type": "object", "properties": properties}
    names = list(required)
    return schema | {"required": names} if names else schema


def schema_of(accepted: list[Parameter]) -> Message:
    return object_schema(
        {key_of(one): property_of(one, one.arg.help) for one in accepted},
        (key_of(one) for one in accepted if one.required),
    )


def checked(accepted: Iterable[Parameter], given: Mapping[str, Any]) -> dict[str, Any]:
    """A call's arguments as keyword arguments of the right types. Null counts as absent."""
    found = {}
    for parameter in accepted:
        key, kind = key_of(parameter), parameter.kind
        value = given.get(key)
        if value is None:
            if parameter.required:
                wanted = "a list" if parameter.many else _KINDS[kind][1]
                raise BadInput(f"{key} is required, and must be {wanted}: {parameter.arg.help}")
        elif not parameter.many:
            found[parameter.name] = _typed(key, value, kind)
        elif isinstance(value, list):
            found[parameter.name] = [_typed(f"each of {key}", one, kind) for one in value]
        else:
            raise BadInput(f"{key} must be a list, not {_KINDS[type(value)][0]}.")
    return found


def _typed(key: str, value: Any, kind: type) -> Any:
    if kind is int and type(value) is float and value.is_integer():
        value = int(value)
    if type(value) is int and kind in (int, float):
        if abs(value) >= 2**63:
            raise BadInput(f"{key} is too large a number.")
        return kind(value)
    if type(value) is not kind:
        found = _KINDS.get(type(value), ("array" if isinstance(value, list) else "null",))[0]
        raise BadInput(f"{key} must be {_KINDS[kind][1]}, not {found}.")
    return value


def text_result(text: str, *, failed: bool = False) -> Message:
    """A reply of text alone. Given structuredContent too, Claude Code would drop the text."""
    result: Message = {"content": [{"type": "text", "text": text}]}
    return result | {"isError": True} if failed else result


def data_result(payload: Message) -> Message:
    """The text is laid out as hashharness's is, for scripts that read it by the line."""
    return text_result(_indented(payload)) | {"structuredContent": payload}


def _indented(value: Any, edge: str = "\n") -> str:
    """What `json.dumps` gives with `indent=2` and sorted keys. That is three times as slow."""
    if type(value) is str:
        return _quoted(value)
    inner = edge + "  "
    if value and type(value) is dict:
        pairs = [f"{_quoted(key)}: {_indented(value[key], inner)}" for key in sorted(value)]
        return f"{{{inner}{f',{inner}'.join(pairs)}{edge}}}"
    if value and type(value) is list:
        return f"[{inner}{f',{inner}'.join([_indented(one, inner) for one in value])}{edge}]"
    return "true" if value is True else "[]" if value == [] else json.dumps(value)


def require_one_case(project: Project) -> None:
    """A write never goes by the worktree's current case, which another agent may have moved."""
    from ruleout.casework.cases import known_cases

    if not project.case and len(known := known_cases(project)) > 1:
        raise BadInput(f"there are several cases, so pass `case`: one of {listed(known, 20)}.")


# Hashes and logs take under three bytes a token, and Claude Code warns at 10,000 tokens.
PAGE_BYTES = 20_000
PAGE = _extra("page", int, "Page of a long reply")
_PIECE = PAGE_BYTES // 4  # characters, of at most four bytes each

T = TypeVar("T")


def page_of(parts: Iterable[T], size: Callable[[T], int], number: int) -> tuple[list[T], int]:
    """The parts on that page, and how many pages there are."""
    found, page, used = [], 1, 0
    for part in parts:
        needs = size(part)
        if used and used + needs > PAGE_BYTES:
            page, used = page + 1, 0
        used += needs
        if page == number:
            found.append(part)
    if not 1 <= number <= page:
        raise BadInput(f"page must be from 1 to {page}, not {number}.")
    return found, page


def text_page(text: str, number: int) -> tuple[str, int]:
    """Pages end at line ends, where the lines are short enough."""
    pieces = (
        line[start : start + _PIECE]
        for line in text.splitlines(keepends=True)
        for start in range(0, len(line), _PIECE)
    )
    shown, pages = page_of(pieces, lambda piece: len(piece.encode()), number)
    return "".join(shown), pages
