"""An operation's signature as a command-line parser."""

import argparse
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from ruleout.cli.overview import PROGRAMS
from ruleout.cli.usage import Parser
from ruleout.command.arguments import Parameter, parameters
from ruleout.command.catalog import OPS, Op
from ruleout.errors import BadInput
from ruleout.text import suggestion


def parser_for(op: Op) -> argparse.ArgumentParser:
    function = op.function()
    example = f"ruleout {op.name} {op.example}".strip()
    about = (function.__doc__ or op.summary).replace("\n    ", "\n").strip()
    parser = Parser(f"ruleout {op.name}", about, example, usage=_usage(op))
    for parameter in parameters(function):
        if parameter.arg.cli and not parameter.arg.trailing:
            _add(parser, parameter)
    if op.on_case:
        parser.add_argument("--case", dest="_case", metavar="SLUG", help="The case to work on")
    parser.add_json()
    return parser


def _metavar(parameter: Parameter) -> str:
    return parameter.arg.metavar or parameter.public.rsplit("-", 1)[-1].upper()


def _usage(op: Op) -> str:
    words, tail = [f"ruleout {op.name}"], ""
    for parameter in parameters(op.function()):
        shown = f"{_metavar(parameter)}..." if parameter.many else _metavar(parameter)
        if parameter.arg.trailing:
            tail = f" [-- {shown}]"
        elif parameter.positional:
            words.append(shown if parameter.required else f"[{shown}]")
        elif parameter.required:
            words.append(f"--{parameter.public} {shown}")
    return " ".join(words) + " [options]" + tail


def _add(parser: argparse.ArgumentParser, parameter: Parameter) -> None:
    arg = parameter.arg
    about = f"{arg.help}: {', '.join(arg.choices)}" if arg.choices else arg.help
    options: dict[str, Any] = {"help": about.replace("%", "%%"), "default": argparse.SUPPRESS}
    if parameter.kind is bool:
        options["action"] = "store_true"
    else:
        options |= {"type": parameter.kind, "metavar": _metavar(parameter)}
    if parameter.positional:
        if parameter.many or not parameter.required:
            options["nargs"] = "+" if parameter.required else "*" if parameter.many else "?"
            options["default"] = parameter.default
        parser.add_argument(parameter.name, **options)
        return
    if parameter.many:
        values = "*" if parameter.default is None else "+"  # None tells "not given" from "bare"
        options |= {"action": "extend", "nargs": values} if arg.spread else {"action": "append"}
    parser.add_argument(
        f"--{parameter.public}", dest=parameter.name, required=parameter.required, **options
    )


def parse(op: Op, words: list[str]) -> dict[str, Any]:
    """The operation's arguments, with `_json` and perhaps `_case` among them."""
    trailing = next((p.name for p in parameters(op.function()) if p.arg.trailing), None)
    command: dict[str, list[str]] = {}
    if trailing and "--" in words:
        cut = words.index("--")
        words, command = words[:cut], {trailing: words[cut + 1 :]}
    words = _joined(words, [f"--{p.public}" for p in parameters(op.function()) if p.arg.verbatim])
    parser = parser_for(op)
    # Intermixed parsing lets a flag stand before an optional positional, and cannot take `--`.
    read = parser.parse_known_args if "--" in words else parser.parse_known_intermixed_args
    found, extra = read(words)
    if unknown := [word for word in extra if word.startswith("-")]:
        flags = [flag for flag in parser._option_string_actions if flag.startswith("--")]
        given = unknown[0].split("=")[0]
        raise BadInput(f"ruleout {op.name} has no flag {given}. {suggestion(given, flags)}")
    text = next((p.name for p in parameters(op.function()) if p.positional and p.arg.spread), None)
    if text:
        setattr(found, text, " ".join([getattr(found, text), *extra]))
    elif extra:
        hint = "A command to run goes after --" if trailing else "Quote text that has spaces"
        parser.error(f"unexpected {extra[0]!r}. {hint}")
    return vars(found) | command


def _joined(words: list[str], flags: list[str]) -> list[str]:
    """`--args -x` as `--args=-x`, since argparse would take `-x` for a flag of ours."""
    joined: list[str] = []
    for word in words:
        joined.append(f"{joined.pop()}={word}" if joined and joined[-1] in flags else word)
    return joined


def all_parsers() -> Iterator[tuple[str, str, argparse.ArgumentParser]]:
    """Each command's name, summary and parser, for completion and the reference page."""
    for op in OPS.values():
        yield op.name, op.summary, parser_for(op)
    for name, summary in PROGRAMS.items():
        yield name, summary, import_module(f"ruleout.cli.{name}").parser()
