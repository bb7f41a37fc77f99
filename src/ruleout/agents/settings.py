"""Editing a client's JSON or TOML settings. Their order, encoding and line ends stay."""

import json
import re
import tomllib
from abc import ABC, abstractmethod
from difflib import SequenceMatcher
from functools import reduce
from typing import Any

import tomlkit

from ruleout.errors import BadInput
from ruleout.text import BOM, encoding_of

Keys = tuple[str | int, ...]


class Settings(ABC):
    blank = ""  # a file with no settings

    def __init__(self, name: str, content: bytes | None):
        self.name = name
        content = content or b""
        self._codec = encoding_of(content)
        try:
            text = content.decode(self._codec, "surrogateescape")
        except UnicodeError:
            raise self.fault(f"it is not valid {self._codec[:6].upper()}") from None
        self._mark = BOM if text.startswith(BOM) else ""
        self.newline = "\r\n" if "\r\n" in text else "\n"
        text = text.removeprefix(BOM)
        self.text = text if text.strip() else self.blank
        self.data = self._checked(self.text)

    def content(self) -> bytes:
        return (self._mark + self.text).encode(self._codec, "surrogateescape")

    def get(self, keys: Keys) -> Any:
        """The value there, or None."""
        value: Any = self.data
        for key in keys:
            try:
                value = value[key]
            except (LookupError, TypeError):
                return None
        return value

    def fault(self, cause: str) -> BadInput:
        return BadInput(
            f"cannot edit {self.name}: {cause}. Nothing was changed. Mend it, and run setup again."
        )

    def _revise(self, text: str) -> None:
        self.text, self.data = text, self._checked(text)

    def _checked(self, text: str) -> dict[str, Any]:
        try:
            data = self._parse(text)
        except ValueError as error:
            raise self.fault(str(error)) from None
        except RecursionError:
            raise self.fault("it is nested too deeply") from None
        if not isinstance(data, dict):
            raise self.fault("it does not hold an object")
        return data

    @abstractmethod
    def _parse(self, text: str) -> Any: ...

    @abstractmethod
    def add(self, keys: Keys, value: Any) -> None:
        """Add a member to an object that exists, or an item to the end of a list."""

    @abstractmethod
    def drop(self, keys: Keys) -> None:
        """Undo `add`."""

    @abstractmethod
    def swap(self, keys: Keys, source: str) -> str:
        """Put this source text in a value's place, and return the text that stood there."""


_STRING = r'("(?:[^"\\\n]|\\.)*")'
_COMMENT = r"//[^\r\n]*|/\*[\s\S]*?\*/"
_LAST_COMMA = r",(?=\s*[\]}])"


class JsonSettings(Settings):
    """Some clients allow comments. Such a file is read, but an edit would lose them."""

    blank = "{}\n"

    def _parse(self, text: str) -> Any:
        return json.loads(_without(_LAST_COMMA, _without(_COMMENT, text)))

    def add(self, keys: Keys, value: Any) -> None:
        parent = self.get(keys[:-1])
        if isinstance(parent, list):
            parent.append(value)
        else:
            parent[keys[-1]] = value
        self._dump()

    def drop(self, keys: Keys) -> None:
        del self.get(keys[:-1])[keys[-1]]
        self._dump()

    def swap(self, keys: Keys, source: str) -> str:
        old = json.dumps(self.get(keys))
        self.add(keys, self._checked(f'{{"value": {source}}}')["value"])
        return old

    def _dump(self) -> None:
        if (bare := _without(_COMMENT, self.text)) != self.text:
            lines = enumerate(zip(bare.split("\n"), self.text.split("\n"), strict=True), 1)
            line = next(number for number, (left, right) in lines if left != right)
            raise self.fault(f"line {line} has a comment, which an edit would lose")
        indented = re.search(r'^([ \t]+)"', self.text, re.MULTILINE)
        indent = indented[1] if indented else 2
        text = json.dumps(self.data, indent=indent, ensure_ascii=self.text.isascii())
        self._revise(text.replace("\n", self.newline) + self.text[len(self.text.rstrip()) :])


def _without(pattern: str, text: str) -> str:
    """Each match outside strings goes. Its line breaks stay, so that errors name the right line."""
    return re.sub(f"{_STRING}|{pattern}", lambda m: m[1] or "\n" * m[0].count("\n"), text)


class TomlSettings(Settings):
    """Keys are (section, server), or (section, server, field). A section needs no header."""

    def _parse(self, text: str) -> Any:
        return tomllib.loads(text)

    def add(self, keys: Keys, value: Any) -> None:
        if len(keys) == 1:
            self.data[str(keys[0])] = value
        elif len(keys) == 2:
            if isinstance(self._open(keys)[1], tomlkit.items.InlineTable):
                raise self.fault(f"each server must be a table of its own, as in [{keys[0]}.NAME]")
            # Last in the file, so that it comes between no comment and the table that it is about.
            table = tomlkit.dumps({str(keys[0]): {keys[1]: value}}).replace("\n", self.newline)
            before = self.text.rstrip("\r\n")
            self._save(before + self.newline * 2 + table if before else table)
        else:
            document, server = self._open(keys)
            server[keys[-1]] = field = tomlkit.item(value)
            field.trivia.trail = self.newline
            self._save(document.as_string())

    def drop(self, keys: Keys) -> None:
        document, parent = self._open(keys)
        parent.pop(keys[-1], None)
        self._save(_with_comments(self.text, document.as_string()))

    def swap(self, keys: Keys, source: str) -> str:
        self._checked(line := f"value = {source}")
        document, server = self._open(keys)
        old: str = server[keys[-1]].as_string()
        server[keys[-1]] = tomlkit.parse(line)["value"]
        self._save(document.as_string())
        return old

    def _open(self, keys: Keys) -> tuple[tomlkit.TOMLDocument, Any]:
        """The document, and the table in it that holds the last key."""
        try:
            document = tomlkit.parse(self.text)
        except tomlkit.exceptions.TOMLKitError as error:
            raise self.fault(str(error)) from None
        return document, reduce(lambda table, key: table.get(key, {}), keys[:-1], document)

    def _save(self, text: str) -> None:
        """The file keeps its last line breaks, so that `drop` exactly undoes `add`."""
        ending = self.text[len(self.text.rstrip("\r\n")) :] if self.text else self.newline
        self._revise(text.rstrip("\r\n") + ending)


def _with_comments(before: str, after: str) -> str:
    """Put back the comment lines that a deletion took.

    To tomlkit, a comment above one table is the end of the table before, and is deleted with it.
    """
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    lines = []
    for change, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if change == "delete":
            lines += [line for line in old[start:end] if line.lstrip().startswith("#")]
        lines += new[new_start:new_end]
    return "".join(lines)
