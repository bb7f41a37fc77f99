"""Adding words to a shell command, so that they reach the program that it is about."""

import re
import shlex

from ruleout.errors import BadInput
from ruleout.shell.commands import inner_script, simple_commands, words_of

# These prepare for a program, feed it, or look at what it did.
_HELPER = re.compile(
    r"[.:[]|\[\[|awk|cat|cd|cmp|cp|cut|diff|echo|[ef]?grep|exit|export|false|head|jq|mkdir|mv"
    r"|printf|rm|sed|set|sleep|sort|source|tail|tee|test|touch|tr|true|ulimit|uniq|unset|wait|wc"
)
_BUILDER = re.compile(r"[bcg]?make|ninja|cc|gcc|[cg]\+\+|clang(\+\+)?|javac|rustc|tsc")
_COMPOUND = ("(", "{", "if", "for", "while", "until", "case")


def with_words(command: str, words: str) -> str:
    """Raises `BadInput` unless just one program can be meant."""
    if inner := inner_script(command):  # after `bash -c SCRIPT` they would reach nothing
        return shlex.join([inner[0], "-c", with_words(inner[1], words)])
    parts = [(start, end, _program(command[start:end])) for start, end in simple_commands(command)]
    meant = [part for part in parts if part[2] and not _HELPER.fullmatch(part[2])]
    while len(meant) > 1 and _BUILDER.fullmatch(meant[0][2]):
        del meant[0]
    if len(parts) == 1 and not re.search(r"\$\(|`", command):
        meant = parts
    if len(meant) != 1 or any(program in _COMPOUND for _, _, program in parts):
        raise BadInput(
            "it is unclear which part of the probe --args is for. Put $ARGS where the words belong,"
            " show the symptom again, and use --env ARGS=WORDS."
        )
    start, end, _ = meant[0]
    return f"{command[:start]}{_inside(command[start:end], words)}{command[end:]}"


def _inside(simple: str, words: str) -> str:
    return with_words(simple, words) if inner_script(simple) else f"{simple} {words}"


def _program(simple: str) -> str:
    if simple.startswith("("):
        return "("
    named = (word for word in words_of(f": {simple}")[1:] if not re.match(r"!$|\w+=", word))
    return re.sub(r"^(/usr)?/bin/", "", next(named, ""))
