"""`ruleout completion`: a script that holds the parsers as a table, and walks it on each Tab.

In the table, `COMMAND|-` lists the flags, `COMMAND|--flag` that flag's values, `COMMAND|0` the
first positional's and `COMMAND|+` those of any later one. A line is a word, perhaps with a tab and
its help, or `@KIND` for words that only the moment of asking can tell.
"""

import argparse
import json
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

from ruleout.cli.parsing import all_parsers
from ruleout.cli.usage import Parser
from ruleout.commands.arguments import parameters
from ruleout.commands.catalog import OPS
from ruleout.errors import BadInput, RuleoutError
from ruleout.text import clip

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

_WALK = """\
_ruleout_words() {
    local word context= flag= slug= position=0 current=$1 found
    shift
    for word in "$@"; do
        if [[ $word == = && -n $flag ]]; then
            continue
        elif [[ -n $flag ]]; then
            [[ $flag == --case ]] && slug=$word
            flag=
        elif [[ $word == -- ]]; then
            echo @files
            return
        elif [[ $word == --case=* ]]; then
            slug=${word#*=}
        elif [[ $word == -* ]]; then
            _ruleout_table "$context|$word" >/dev/null && flag=$word
        elif _ruleout_table "$context $word|-" >/dev/null; then
            context="$context $word"
        else
            position=$((position + 1))
        fi
    done
    if [[ -n $flag ]]; then
        found=$(_ruleout_table "$context|$flag")
    elif [[ $current == -* ]]; then
        found=$(_ruleout_table "$context|-")
    else
        found=$(_ruleout_table "$context|$position" || _ruleout_table "$context|+" ||
            _ruleout_table "$context|-")
    fi
    case $found in
    @none) ;;
    @files) echo @files ;;
    @*) command ruleout completion --list "${found#@}" --case="$slug" 2>/dev/null ;;
    *) printf '%s\\n' "$found" ;;
    esac
}
"""

_BASH = """\
_ruleout() {
    local line current=${COMP_WORDS[COMP_CWORD]} before=("${COMP_WORDS[@]:1:COMP_CWORD-1}")
    [[ $current == = ]] && current=
    COMPREPLY=()
    while IFS= read -r line; do
        line=${line%%$'\\t'*}
        if [[ $line == @files ]]; then
            compopt -o default 2>/dev/null
        elif [[ -n $line && $line == "$current"* ]]; then
            COMPREPLY+=("$line")
        fi
    done <<<"$(_ruleout_words "$current" "${before[@]}")"
}
complete -F _ruleout ruleout
"""

_ZSH = """\
_ruleout() {
    local -a found before=("${(@)words[2,CURRENT-1]}")
    local flag=${PREFIX%%=*}
    [[ $PREFIX == --*=* ]] && compset -P 1 '*=' && before+=("$flag")
    found=(${(f)"$(_ruleout_words "$PREFIX" "${before[@]}")"})
    if [[ $found[1] == @files ]]; then
        _files
    else
        found=("${(@)found/$'\\t'/:}")
        _describe ruleout found
    fi
}
if [[ $funcstack[1] == _ruleout ]]; then
    _ruleout "$@"
else
    compdef _ruleout ruleout
fi
"""

_FISH = """\
function __ruleout_words
    set -l before (commandline -opc)[2..]
    set -l current (commandline -ct)
    set -l context ''
    set -l flag ''
    set -l slug ''
    set -l prefix ''
    set -l position 0
    set -l found
    if string match -q -- '--*=*' $current
        set -a before (string split -m1 = -- $current)[1]
        set prefix $before[-1]=
    end
    for word in $before
        if test -n "$flag"
            test "$flag" = --case; and set slug $word
            set flag ''
        else if test "$word" = --
            __fish_complete_path $current
            return
        else if string match -q -- '--case=*' $word
            set slug (string sub -s 8 -- $word)
        else if string match -q -- '-*' $word
            __ruleout_table "$context|$word" >/dev/null; and set flag $word
        else if __ruleout_table "$context $word|-" >/dev/null
            set context "$context $word"
        else
            set position (math $position + 1)
        end
    end
    if test -n "$flag"
        set found (__ruleout_table "$context|$flag")
    else if string match -q -- '-*' $current
        set found (__ruleout_table "$context|-")
    else
        set found (__ruleout_table "$context|$position"; or __ruleout_table "$context|+"
            or __ruleout_table "$context|-")
    end
    switch "$found[1]"
        case @none
            return
        case @files
            set found (__fish_complete_path (string replace -r -- '^--[^=]*=' '' $current))
        case '@*'
            set -l kind (string sub -s 2 -- $found)
            set found (command ruleout completion --list $kind --case=$slug 2>/dev/null)
    end
    string join \\n -- $prefix$found
end
complete -c ruleout -f -a '(__ruleout_words)'
"""


def parser() -> argparse.ArgumentParser:
    made = Parser(
        "ruleout completion",
        "Print a shell's completion script. Print it again after an upgrade.",
        "ruleout completion fish > ~/.config/fish/completions/ruleout.fish",
    )
    made.add_json()
    made.add_argument("shell", nargs="?", choices=("bash", "zsh", "fish"), help="The shell")
    # The scripts call back with these two.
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


def _script(shell: str) -> str:
    keys_of: dict[tuple[str, ...], list[str]] = {}
    for key, lines in _table():
        keys_of.setdefault(tuple(lines), []).append(key)
    if shell == "fish":
        cases = "".join(
            f"        case {_fish_words(keys)}\n            printf '%s\\n' {_fish_words(lines)}\n"
            for lines, keys in keys_of.items()
        )
        rest = "        case '*'\n            return 1\n"
        return f"function __ruleout_table\n    switch $argv[1]\n{cases}{rest}    end\nend\n{_FISH}"
    cases = "".join(
        f"    {' | '.join(map(shlex.quote, keys))}) printf '%s\\n' {shlex.join(lines)} ;;\n"
        for lines, keys in keys_of.items()
    )
    table = f"_ruleout_table() {{\n    case $1 in\n{cases}    *) return 1 ;;\n    esac\n}}\n"
    return table + _WALK + _BASH if shell == "bash" else f"#compdef ruleout\n{table}{_WALK}{_ZSH}"


def _fish_words(words: list[str] | tuple[str, ...]) -> str:
    return " ".join("'" + re.sub(r"(['\\])", r"\\\1", word) + "'" for word in words)


def _table() -> Iterator[tuple[str, list[str]]]:
    commands = list(all_parsers())
    yield "|0", [_line(name, summary) for name, summary, _ in commands]
    yield "|-", ["--help", "--version", "--json", "--case"]
    yield "|--case", ["@cases"]
    for name, _, one in commands:
        yield from _rows(name, one)


def _rows(command: str, one: argparse.ArgumentParser) -> Iterator[tuple[str, list[str]]]:
    stated = parameters(OPS[command].function()) if command in OPS else []
    closed = {parameter.name: parameter.arg.choices for parameter in stated}
    flags, position = [], 0
    for action in one._actions:
        if action.help == argparse.SUPPRESS:
            continue
        if isinstance(action, argparse._SubParsersAction):
            inner = action.choices
            yield f" {command}|0", [_line(word, inner[word].description) for word in inner]
            for word in inner:
                yield from _rows(f"{command} {word}", inner[word])
            continue
        choices = [str(choice) for choice in action.choices or closed.get(action.dest, ())]
        values = choices or [_open_set(command, action)]
        if not action.option_strings:
            yield f" {command}|{'+' if action.nargs in ('*', '+') else position}", values
            position += 1
            continue
        flag = action.option_strings[-1]
        flags.append(_line(flag, action.help))
        if action.nargs != 0:
            yield f" {command}|{flag}", values
    yield f" {command}|-", flags


def _open_set(command: str, action: argparse.Action) -> str:
    name = action.option_strings[-1][2:] if action.option_strings else action.dest
    for kind, names in _OPEN_SETS.items():
        if name in names or f"{command} {name}" in names:
            return f"@{kind}"
    is_path = name in _PATHS or str(action.metavar).lower() in _PATHS
    return "@files" if is_path else "@none"


def _line(word: str, about: str | None) -> str:
    gist = re.split(r"[:;] |\. | \(default", (about or "").replace("%%", "%"))[0]
    return f"{word}\t{clip(gist.removesuffix('.'), 70)}"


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
