"""A command to suggest: an operation and its arguments, which each surface spells its own way."""

from collections.abc import Mapping, Sequence

BLANK = "..."  # like a word in capitals, it is for the reader to fill in
Value = str | int | bool | Sequence[str] | None


class Call(str):
    """It reads as the command line, and keeps the parts, so that nobody has to parse that again.

    `call("taint", "E3", reason=BLANK)` reads `ruleout taint E3 --reason "..."`. Over MCP, the same
    parts become a call of the tool `taint`.
    """

    op: str
    places: tuple[str, ...]
    flags: Mapping[str, Value]  # by the name of the function's parameter

    def because(self, why: str) -> "Call":
        """The same call, with a remark after it."""
        noted = Call(f"{self}   ({why})" if why else self)
        noted.op, noted.places, noted.flags = self.op, self.places, self.flags
        return noted

    def plus(self, **flags: Value) -> "Call":
        return call(self.op, *self.places, **{**self.flags, **flags})


def call(op: str, /, *places: str, **flags: Value) -> Call:
    """Flags that are None, False or empty are left out. `command` goes last, after `--`."""
    given = {name: value for name, value in flags.items() if value or type(value) is int}
    words = ["ruleout", op, *map(_quoted, places)]
    for name, value in sorted(given.items(), key=lambda flag: flag[0] == "command"):
        flag = "--" if name == "command" else f"--{name.rstrip('_').replace('_', '-')}"
        if value is True:
            words.append(flag)
        else:
            for each in value if isinstance(value, list | tuple) else [value]:
                words += [flag, _quoted(str(each))]
    made = Call(" ".join(words))
    made.op, made.places, made.flags = op, places, given
    return made


def _quoted(word: str) -> str:
    if word.endswith(f"={BLANK}"):
        return f'{_quoted(word.removesuffix(BLANK))}"{BLANK}"'
    if word not in ("", BLANK) and all(c.isalnum() or c in "_@%+=:,./-" for c in word):
        return word
    if not any(special in word for special in '"$`\\!'):
        return f'"{word}"'
    from shlex import quote

    return quote(word)
