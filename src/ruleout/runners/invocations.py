"""The part of a shell command that starts a runner, taken apart so that it can be rewritten."""

import os
import re
import shlex
from collections.abc import Iterable
from typing import NamedTuple

from ruleout.shell.commands import simple_commands, words_of

_WORD = r"""(?s)(?:[^\s'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*+")++"""
# These run the rest of their words on this machine, in this folder.
_LAUNCHER = (
    r"env|time|timeout|nice|exec|xvfb-run|python[\d.]*|pypy3?|coverage|uvx?|poetry|pipenv|pdm"
    r"|hatch|npx|pnpm|yarn|bunx|node|c8|nyc|cross-env"
)
_ELSEWHERE = r"(-C|--(directory|dir|cwd|chdir|root|rootDir|filter|prefix|manifest-path))(=.*)?"


class Invocation(NamedTuple):
    before: str  # the command up to the runner's arguments
    args: list[str]  # unquoted
    after: str
    spelled: dict[str, str]  # how each argument was typed, so that a glob stays one
    top: str  # the command's folder
    folder: str  # the runner's, which differs after `cd`

    def command(self, args: Iterable[str]) -> str:
        words = (self.spelled.get(word) or shlex.quote(word) for word in args)
        return " ".join([self.before, *words]) + self.after

    def path(self, file: str) -> str:
        """A file of the command's folder, as the runner must be given it."""
        path = os.path.relpath(os.path.join(self.top, file), self.folder)
        return f"./{path}" if path.startswith("-") else path

    def options(self, valued: str, bare: str, without: str = "") -> list[str] | None:
        """The arguments, less the operands and the options that match `without`.

        `valued` and `bare` match options that do and do not take a value. After any other, a path
        could be either a value or an operand, and then the answer is None.
        """
        kept: list[str] = []
        option = ""
        for word in self.args:
            if word == "--":
                return None
            if word.startswith("-"):
                option = word
            elif not option or "=" in option or re.fullmatch(bare, option):
                continue
            elif not re.fullmatch(valued, option) and self._may_be_path(word):
                return None
            if not re.fullmatch(without, option.partition("=")[0]):
                kept.append(word)
            option = option if word.startswith("-") else ""
        return kept

    def without(self, option: str, value: str = r"\d+") -> list[str]:
        """The arguments, less an option and any value that follows it."""
        return [
            word
            for before, word in zip(["", *self.args], self.args, strict=False)
            if not re.fullmatch(f"(?:{option})(=.*)?", word)
            and not (re.fullmatch(option, before) and re.fullmatch(value, word))
        ]

    def _may_be_path(self, word: str) -> bool:
        return "*" in word or os.path.exists(os.path.join(self.folder, word.partition("::")[0]))


def invocations(command: str, top: str, program: str) -> list[Invocation | None]:
    """One for each part that starts the program. It is None where the shell decides its words."""
    found: list[Invocation | None] = []
    folder = top
    for start, end in simple_commands(command):
        typed = list(re.finditer(_WORD, command[start:end]))
        words = ["".join(words_of(f": {word[0]}")[1:]) for word in typed]
        if words[:1] == ["cd"]:
            folder = os.path.join(folder, *words[1:2])
        at = _first_argument(words, program)
        if at is None:
            continue
        ends = (n for n in range(at, len(typed)) if re.match(r"[\d&]*[<>]", typed[n][0]))
        last = next(ends, len(typed))
        spelled = {words[n]: typed[n][0] for n in range(at, last)}
        unquoted = re.sub(r"'[^']*'", "", " ".join(spelled.values()))
        moves = any(re.fullmatch(_ELSEWHERE, word) for word in words[:last])
        if moves or re.search(r"\$[\w{(@*]|[`<>]", unquoted) or not os.path.isdir(folder):
            found.append(None)
            continue
        before, after = start + typed[at - 1].end(), start + typed[last - 1].end()
        call = Invocation(command[:before], words[at:last], command[after:], spelled, top, folder)
        found.append(call)
    return found


def _first_argument(words: list[str], program: str) -> int | None:
    first = next((n for n, word in enumerate(words) if not re.match(r"\w+=", word)), len(words))
    names = [os.path.basename(word) for word in words[first:]]
    for count in range(1, len(names) + 1):
        said = " ".join(names[:count])
        if re.fullmatch(rf"(?:(?:{_LAUNCHER}) (?:.* )?(?<!--with ))?(?:{program})", said):
            return first + count
    return None


def any_of(texts: Iterable[str]) -> str:
    """A pattern that both Go and JavaScript read as these very texts."""
    escaped = (re.sub(r"[][\\.+*?(){}|^$]", r"\\\g<0>", text) for text in texts)
    return f"({'|'.join(dict.fromkeys(escaped))})"
