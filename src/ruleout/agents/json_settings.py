"""Editing JSON settings. Their order and their indentation stay."""

import json
import re
from typing import Any

from ruleout.agents.settings import Keys, Settings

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
