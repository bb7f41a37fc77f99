"""An operation's parameters, read off its signature for the CLI, MCP and the reference pages."""

from collections.abc import Callable, Sequence
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

from ruleout.quick_typing import NamedTuple

Text = str | None  # of a parameter that may be left out


class Arg(NamedTuple):
    """What `Annotated` says of a parameter, where a bare help string is not enough."""

    help: str
    flag: str = ""  # the public name, where Python's differs: `for`, `class`
    metavar: str = ""
    choices: Sequence[str] = ()
    local: bool = False  # it runs a command or names a path, so MCP never offers it
    trailing: bool = False  # on the command line, the words after `--`
    spread: bool = False  # on the command line, one flag, or one text, takes several words
    verbatim: bool = False  # on the command line, its value may start with a dash
    cli: bool = True


class Parameter(NamedTuple):
    name: str
    public: str
    kind: type  # str, int, float, bool or dict
    many: bool
    positional: bool
    required: bool
    default: Any
    arg: Arg


def parameters(function: Callable[..., Any]) -> list[Parameter]:
    """Every parameter after the project. `inspect` would add a fifth to each command's start."""
    code = function.__code__
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    leading = names[: code.co_argcount]
    defaults = dict(zip(reversed(leading), reversed(function.__defaults__ or ()), strict=False))
    defaults |= function.__kwdefaults__ or {}
    found = []
    for name in names[1:]:
        hint, note = get_args(function.__annotations__[name])
        arg = Arg(note) if isinstance(note, str) else note
        if isinstance(hint, UnionType) or NoneType in get_args(hint):
            hint = get_args(hint)[0]
        many = get_origin(hint) not in (None, dict)
        found.append(
            Parameter(
                name=name,
                public=arg.flag or name.replace("_", "-"),
                kind=get_args(hint)[0] if many else get_origin(hint) or hint,
                many=many,
                positional=name in leading,
                required=name not in defaults,
                default=defaults.get(name),
                arg=arg,
            )
        )
    return found


def plainly_given(function: Callable[..., Any], words: list[str]) -> dict[str, Any] | None:
    """The arguments of a command line that has only single texts and switches, all spelled out.

    Most are like that, and building a parser is a tenth of a command. None leaves it to argparse.
    """
    every = [p for p in parameters(function) if p.arg.cli]
    flags = {f"--{p.public}": p for p in every if not (p.positional or p.arg.trailing)}
    places = (p for p in every if p.positional and not p.arg.trailing)
    trailing = next((p for p in every if p.arg.trailing), None)
    found: dict[str, Any] = {"_json": False}
    rest = iter(words)
    for word in rest:
        if word == "--json":
            found["_json"] = True
        elif word == "--" and trailing:
            found[trailing.name] = list(rest)
        elif (flag := flags.get(word)) and flag.kind is bool:
            found[flag.name] = True
        else:
            given, text = (flag, next(rest, "-")) if flag else (next(places, None), word)
            if not given or given.many or given.kind is not str or text.startswith("-"):
                return None
            found[given.name] = text
    return found if all(p.name in found for p in every if p.required) else None
