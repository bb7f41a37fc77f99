"""`ruleout completion`: shtab's script, which calls back for the names that a project holds."""

import argparse
import json
import re
from contextlib import suppress
from typing import Any

import shtab

from ruleout.cli.parsing import all_parsers
from ruleout.cli.usage import Parser
from ruleout.command.arguments import parameters
from ruleout.command.catalog import OPS
from ruleout.errors import BadInput, RuleoutError

# By the parameter's public name, in one command or in any.
_OPEN_SETS = {
    "cases": ("case", "use slug", "work-package-id"),
    "checks": ("check",),
    "hypotheses": ("mark name", "hypothesis name", "accept names", "audit cause"),
    "labels": ("record", "supersedes"),
    "evidence": ("evidence", "again", "rests-on"),
    "purposes": ("observe for",),
    "sources": ("taint source", "affects"),
    "conditions": ("audit only",),
}
_PATHS = ("file", "path", "dir", "bundle", "folder", "html", "watch")


def parser() -> argparse.ArgumentParser:
    made = Parser(
        "ruleout completion",
        "Print a shell's completion script. Print it again after an upgrade.",
        "ruleout completion fish > ~/.config/fish/completions/ruleout.fish",
    )
    made.add_json()
    made.add_argument("shell", nargs="?", choices=("bash", "zsh", "fish"), help="The shell")
    # The scripts call back with --list. Those that are already installed also pass --case.
    made.add_argument("--list", choices=_OPEN_SETS, help=argparse.SUPPRESS)
    made.add_argument("--case", help=argparse.SUPPRESS)
    return made


def main(argv: list[str]) -> int:
    given = parser().parse_args(argv)
    if given.list:
        with suppress(RuleoutError):  # with no case there is nothing to offer
            # Another client's case id may hold anything, and would land on the command line.
            names = (n for n in _names(given.list, given.case) if re.fullmatch(r"\w[\w./-]*", n))
            print("".join(f"{name}\n" for name in names), end="")
    elif given.shell:
        script = _script(given.shell)
        print(json.dumps({"ok": True, "script": script}) if given._json else script.rstrip("\n"))
    else:
        raise BadInput("name the shell: bash, zsh or fish.")
    return 0


def _script(shell: Any) -> str:
    root = argparse.ArgumentParser("ruleout")
    root.add_argument("--version", action="store_true")
    root.add_argument("--json", action="store_true")
    root.add_argument("--case")
    _offer_values("", root)
    commands = root.add_subparsers()
    for name, summary, one in all_parsers():
        _offer_values(name, one)
        commands.add_parser(name, help=summary, parents=[one], add_help=False)
    return shtab.complete(root, shell)


def _offer_values(command: str, one: argparse.ArgumentParser) -> None:
    stated = parameters(OPS[command].function()) if command in OPS else []
    closed = {parameter.name: parameter.arg.choices for parameter in stated}
    if any(parameter.arg.trailing for parameter in stated):
        one.add_argument("file", nargs=argparse.REMAINDER, help="The command to run")
    for action in one._actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, inner in action.choices.items():
                _offer_values(f"{command} {word}", inner)
            continue
        action.choices = action.choices or closed.get(action.dest) or None
        name = action.option_strings[-1][2:] if action.option_strings else action.dest
        kinds = [k for k, names in _OPEN_SETS.items() if {name, f"{command} {name}"} & {*names}]
        if kinds and not action.choices:
            ask = f"command ruleout completion --list {kinds[0]}"
            # In zsh, shtab's own form asks once, as the script loads, and not at each Tab.
            vars(action)["complete"] = {**shtab.cmd(ask), "zsh": f"{{compadd -- \\$({ask})}}"}
        elif name in _PATHS or str(action.metavar).lower() in _PATHS:
            vars(action)["complete"] = shtab.FILE


def _names(kind: str, slug: str | None) -> list[str]:
    from ruleout.casework.cases import known_cases, load
    from ruleout.project import Project

    if kind == "conditions":
        from ruleout.gate.audit import RULES

        return list(RULES)
    with Project(case=slug) as project:
        if kind == "cases":
            return known_cases(project)
        state = load(project).state
    return {
        "checks": list(state.model.checks if state.model else ()),
        "hypotheses": list(state.hypotheses),
        "labels": [*state.by_label, *state.hypotheses, *state.assumptions],
        "evidence": list(state.evidence),
        "sources": sorted({n for e in state.evidence.values() for n in (e.source, e.origin) if n}),
        "purposes": ["symptom", "liveness", *state.hypotheses, *state.assumptions],
    }[kind]
