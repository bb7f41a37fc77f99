"""Editing the servers in Codex's TOML settings with tomlkit, which keeps comments and layout."""

import tomllib
from difflib import SequenceMatcher
from functools import reduce
from typing import Any

import tomlkit

from ruleout.agents.settings import Keys, Settings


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
