"""Typed reading of TOML tables, with errors that name the file and the key."""

from collections.abc import Collection, Iterator
from typing import Any

from ruleout import limits
from ruleout.errors import BadInput
from ruleout.text import clip, suggestion

NAME_MARKS = "_-."
OUTCOME_MARKS = "_-.+:/@%"
MASK = "[masked:"  # how a secret begins once it is masked


def _described(value: Any) -> str:
    if isinstance(value, dict | list):
        return "a table" if isinstance(value, dict) else "a list" if value else "an empty list"
    if isinstance(value, int) and abs(value) >= 10**limits.NUMBER_DIGITS:
        return "so large a number"
    return repr(clip(value, 60)) if isinstance(value, str) else str(value).lower()


class Section:
    """One table of a model file."""

    def __init__(self, file: str, path: str, values: dict[str, Any]):
        self.file = file
        self.path = path
        self.values = values

    def key(self, key: str) -> str:
        return f"{self.path}.{key}" if self.path else key

    def error(self, key: str, message: str) -> BadInput:
        return BadInput(f"{self.file}: {self.key(clip(key, 80))}: {message}")

    def expected(self, key: str, wanted: str) -> BadInput:
        if key not in self.values:
            return self.error(key, f"missing. Add it, as {wanted}.")
        return self.error(key, f"expected {wanted}, not {_described(self.values[key])}.")

    def only(self, valid: Collection[str], what: str = "key") -> "Section":
        for key in self.values:
            if key not in valid:
                raise self.error(key, f"unknown {what}. {suggestion(key[:80], valid)}")
        return self

    def section(self, key: str) -> "Section":
        value = self.values.get(key, {})
        if not isinstance(value, dict):
            raise self.expected(key, "a table")
        return Section(self.file, self.key(key), value)

    def names(self, marks: str = NAME_MARKS) -> Iterator[str]:
        """The keys of a table whose keys the user chooses."""
        for name in self.values:
            yield self.name(name, name, marks)

    def name(self, key: str, name: str, marks: str) -> str:
        """A shell must read it as one plain word, and a command as no flag."""
        is_plain = all(character.isalnum() or character in marks for character in name)
        is_started = name[:1].isalnum() or name[:1] == "_"
        if not (is_plain and is_started and len(name) <= limits.NAME_CHARACTERS):
            raise self.error(
                key,
                f"{clip(name, 80)!r} cannot be a name, since names appear in shell commands. Use "
                f"up to {limits.NAME_CHARACTERS} letters, digits and {' '.join(marks)}, "
                "starting with a letter or digit.",
            )
        return name

    def text(self, key: str) -> str | None:
        value = self.values.get(key)
        if value is None or isinstance(value, str):
            return value
        raise self.expected(key, "text in quotes")

    def flag(self, key: str, default: bool) -> bool:
        value = self.values.get(key, default)
        if isinstance(value, bool):
            return value
        raise self.expected(key, "true or false")

    def number(self, key: str) -> int | float | None:
        value: int | float | None = self.values.get(key)
        if value is None or (type(value) in (int, float) and abs(value) < 10**limits.NUMBER_DIGITS):
            return value
        raise self.expected(key, "a number")

    def positive(self, key: str) -> int | float | None:
        value = self.number(key)
        if value is not None and value < 10**-limits.NUMBER_DIGITS:
            raise self.expected(key, "a number above 0")
        return value

    def several(self, key: str) -> list[Any] | None:
        """A key that takes one value, or a list of them."""
        value = self.values.get(key)
        return value if value is None or isinstance(value, list) else [value]

    def words(self, key: str) -> tuple[str, ...] | None:
        """One word or several. An outcome such as 200 or true is often left unquoted."""
        values = self.several(key)
        if values is None:
            return None
        if not values or not all(_is_word(value) for value in values):
            raise self.expected(key, "a name in quotes, or a list of them")
        return tuple(v if isinstance(v, str) else str(v).lower() for v in values)

    def among(self, key: str, valid: Collection[str], what: str) -> tuple[str, ...] | None:
        words = self.words(key)
        if words is None:
            return None
        for word in words:
            if word not in valid:
                hint = suggestion(word[:80], valid)
                raise self.error(key, f"unknown {what} {clip(word, 80)!r}. {hint}")
        return tuple(dict.fromkeys(words))

    def choice(self, key: str, valid: Collection[str], what: str) -> str | None:
        word = self.text(key)
        self.among(key, valid, what)
        return word

    def exit_codes(self, key: str) -> tuple[int, ...] | None:
        codes = self.several(key)
        if codes is None:
            return None
        if not all(type(code) is int and 0 <= code <= 255 for code in codes):
            raise self.expected(key, "an exit code from 0 to 255, or a list of them")
        return tuple(codes)


def _is_word(value: Any) -> bool:
    return isinstance(value, str) or (
        isinstance(value, int) and abs(value) < 10**limits.NUMBER_DIGITS
    )
