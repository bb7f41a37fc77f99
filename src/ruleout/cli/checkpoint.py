"""`ruleout checkpoint`. As in Praescientia, replies are JSON and any failure exits 1."""

import argparse
import json
import sys
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from ruleout.cli.usage import Parser
from ruleout.command.arguments import Parameter, parameters
from ruleout.command.paint import Paint
from ruleout.confidence import parse_number
from ruleout.errors import RuleoutError
from ruleout.features.checkpoints import checkpoint as checkpoints
from ruleout.features.checkpoints import replies as views
from ruleout.project import Project

_COMMANDS: dict[str, tuple[Callable[..., Any], str]] = {
    "create": (
        checkpoints.create,
        '--task "Migrate the orders" --confidence 0.9 --assumptions "ids are unique"',
    ),
    "list": (checkpoints.list_, "--last 10"),
    "get": (checkpoints.get, "cp_3f2a"),
    "taint": (checkpoints.taint, '--from cp_3f2a --reason "two orders share an id"'),
    "find-valid": (checkpoints.find_valid, ""),
    "confidence": (checkpoints.confidence, "--initial 0.9 --decay-rate 0.1 --age-minutes 5"),
    "confidence-chain": (checkpoints.confidence_chain, "0.9 0.8 0.95"),
    "diverged": (checkpoints.diverged, """--actual '{"rows": 120}' --taint"""),
    "gate": (checkpoints.gate, "--irreversible"),
}


def parser() -> argparse.ArgumentParser:
    return _parser(_COMMANDS)


def main(argv: list[str]) -> int:
    try:
        named = [word for word in argv[:1] if word in _COMMANDS]  # one parser is quicker than nine
        arguments = vars(_parser(named or _COMMANDS).parse_args(argv))
        function = _COMMANDS[arguments.pop("_command")][0]
        wants_json, case = arguments.pop("_json", False), arguments.pop("_case", None)
        if not _has_chain(function):  # ids are unique across chains, and arithmetic needs none
            arguments.pop("chain", None)
        with Project(case=case) as project:
            result = function(project, **arguments)
    except RuleoutError as error:
        reply = views.failure(error.message)
    except OSError as error:
        reply = views.failure(str(error))
    else:
        if function is checkpoints.list_ and not wants_json:
            paint = Paint.for_stream(sys.stdout)
            print(paint.finish(views.list_(result, paint)))
            return 0
        reply = views.reply(result)
    text = json.dumps(reply, indent=2 if sys.stdout.isatty() else None)
    print(text)
    if not reply["success"] and not (sys.stdout.isatty() and sys.stderr.isatty()):
        print(text, file=sys.stderr)
    return 0 if reply["success"] else 1


def _parser(names: Iterable[str]) -> argparse.ArgumentParser:
    made = Parser(
        "ruleout checkpoint",
        "Keep checkpoints of a long task, and recover from a wrong belief.",
        _example("create"),
        argument_default=argparse.SUPPRESS,
    )
    _add_common(made, has_chain=False)
    commands = made.add_subparsers(dest="_command", metavar="COMMAND", required=True)
    for name in names:
        function = _COMMANDS[name][0]
        about = function.__doc__
        one = commands.add_parser(
            name,
            help=about,
            description=about,
            example=_example(name),
            argument_default=argparse.SUPPRESS,
        )
        for parameter in parameters(function):
            _add(one, parameter)
        _add_common(one, has_chain=_has_chain(function))
    return made


def _example(name: str) -> str:
    return f"ruleout checkpoint {name} {_COMMANDS[name][1]}".rstrip()


def _has_chain(function: Callable[..., Any]) -> bool:
    return "chain" in function.__annotations__


def _add_common(to: Parser, *, has_chain: bool) -> None:
    """A script may put these before the command, or pass them to every one."""
    if not has_chain:
        to.add_argument("--chain", help=argparse.SUPPRESS)
    to.add_argument("--case", dest="_case", metavar="SLUG", help="The case that it rests on")
    to.add_json("JSON from `list` too")


def _add(to: argparse.ArgumentParser, parameter: Parameter) -> None:
    name = parameter.public if parameter.positional else f"--{parameter.public}"
    options: dict[str, Any] = {"help": parameter.arg.help}
    if parameter.kind is bool:
        options["action"] = "store_true"
    else:
        readers = {float: partial(parse_number, what=name), int: int}
        options |= {"type": readers.get(parameter.kind, str), "metavar": parameter.arg.metavar}
    if parameter.many:
        options |= {"action": "extend", "nargs": "*", "default": []}
    if parameter.positional:
        to.add_argument(parameter.name, **options)
    else:
        to.add_argument(name, dest=parameter.name, required=parameter.required, **options)
