"""Editing the servers in a TOML file, as text. Each edit is checked by parsing its result."""

import copy
import json
import re
import tomllib
from contextlib import suppress
from typing import Any

from ruleout.agents.settings import Keys, Settings


def _dotted(keys: Keys) -> str:
    return r"[ \t]*\.[ \t]*".join(f"[\"']?{re.escape(str(key))}[\"']?" for key in keys)


def _filled(data: dict[str, Any]) -> dict[str, Any]:
    """A table with nothing in it may be written or not."""
    return {key: value for key, value in data.items() if value != {}}


class TomlSettings(Settings):
    """Keys are (section, server), or (section, server, field)."""

    def _parse(self, text: str) -> Any:
        return tomllib.loads(text)

    def add(self, keys: Keys, value: Any) -> None:
        text, newline = self.text, self.newline
        if len(keys) == 3:
            at = self._header(keys[:2]).end()
            text = f"{text[:at]}{newline}{keys[2]} = {json.dumps(value)}{text[at:]}"
        elif len(keys) == 2:
            fields = [f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in value.items()]
            table = newline.join([f"[{keys[0]}.{keys[1]}]", *fields])
            # A file that ends without a line break does so again once the table is dropped.
            text += newline * bool(text) + table + newline * (not text or text.endswith("\n"))
        self._expect(text, keys, value)

    def drop(self, keys: Keys) -> None:
        text = self.text
        if len(keys) == 3:
            start, _, end = self._field(keys)
            text = text[:start].removesuffix(self.newline) + text[end:]
        elif len(keys) == 2:
            # With its sub-tables, up to the last line that is no comment on whatever follows.
            header = rf"(\r?\n|\A)[ \t]*\[[ \t]*{_dotted(keys)}[ \t]*[.\]][^\r\n]*"
            body = r"(?:(?:\r?\n[ \t]*(?:#[^\r\n]*)?)*\r?\n[ \t]*[^\s#\[][^\r\n]*)*"
            while found := re.search(header + body, text):
                before, after = text[: found.start()], text[found.end() :]
                if not before or before.endswith("\n"):
                    after = after.removeprefix(self.newline)
                text = before + after
        self._expect(text, keys, None)

    def swap(self, keys: Keys, source: str) -> str:
        text = self.text
        _, start, end = self._field(keys)
        value = self._checked(f"value = {source}")["value"]
        self._expect(text[:start] + source + text[end:], keys, value)
        return text[start:end]

    def _header(self, keys: Keys) -> re.Match[str]:
        pattern = rf"^[ \t]*\[[ \t]*{_dotted(keys)}[ \t]*\][^\r\n]*"
        if found := re.search(pattern, self.text, re.MULTILINE):
            return found
        raise self._unusual(keys)

    def _field(self, keys: Keys) -> tuple[int, int, int]:
        """Where its line starts, where its value starts, and where the value's last line ends."""
        pattern = re.compile(rf"^[ \t]*{_dotted(keys[2:])}[ \t]*=[ \t]*", re.MULTILINE)
        if found := pattern.search(self.text, self._header(keys[:2]).end()):
            for end in re.compile(r"\r?\n|\Z").finditer(self.text, found.end()):
                with suppress(tomllib.TOMLDecodeError):
                    tomllib.loads(self.text[found.start() : end.start()])
                    return found.start(), found.end(), end.start()
        raise self._unusual(keys)

    def _expect(self, text: str, keys: Keys, value: Any) -> None:
        table = wanted = copy.deepcopy(self.data)
        for key in keys[:-1]:
            table = table.setdefault(str(key), {})
        table[str(keys[-1])] = value
        if value is None:
            del table[str(keys[-1])]
        with suppress(tomllib.TOMLDecodeError):
            if _filled(tomllib.loads(text)) == _filled(wanted):
                self.text, self.data = text, wanted
                return
        raise self._unusual(keys)

    def _unusual(self, keys: Keys) -> Exception:
        return self.fault(f"each server must be a table of its own, as in [{keys[0]}.NAME]")
