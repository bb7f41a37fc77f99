"""Editing JSON, with or without comments, as text."""

import json
import re
from typing import Any, NamedTuple

from ruleout.agents.settings import Keys, Settings

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = r"//[^\r\n]*|/\*[\s\S]*?\*/"
_LAST_COMMA = r",(?=\s*[\]}])"
_DECODER = json.JSONDecoder()


class _Span(NamedTuple):
    start: int  # of its key, if it has one
    value: int
    end: int


def _blanked(text: str, pattern: str) -> str:
    """Spaces in place of each match outside strings, so that offsets and lines hold."""

    def blank(found: re.Match[str]) -> str:
        return found[0] if found[0][0] == '"' else re.sub(r"[^\r\n]", " ", found[0])

    return re.sub(f"{_STRING}|{pattern}", blank, text)


def _strict(text: str) -> str:
    return _blanked(_blanked(text, _COMMENT), _LAST_COMMA)


def _skip(text: str, at: int, also: str = "") -> int:
    while text[at] in " \t\r\n" + also:
        at += 1
    return at


def _members(text: str, parent: _Span) -> list[tuple[str | int, _Span]]:
    members: list[tuple[str | int, _Span]] = []
    at = _skip(text, parent.value + 1)
    while at < parent.end - 1:
        key, value = len(members), at
        if text[parent.value] == "{":
            key, after = _DECODER.raw_decode(text, at)
            value = _skip(text, after, ":")
        end = _DECODER.raw_decode(text, value)[1]
        members.append((key, _Span(at, value, end)))
        at = _skip(text, end, ",")
    return members


def _find(text: str, keys: Keys) -> _Span:
    start = _skip(text, 0)
    span = _Span(start, start, len(text.rstrip()))
    for key in keys:
        span = dict(_members(text, span))[key]
    return span


def _indent(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


class JsonSettings(Settings):
    blank = "{}\n"

    def __init__(self, name: str, content: bytes | None, *, comments: bool):
        self._comments = comments
        super().__init__(name, content)

    def _parse(self, text: str) -> Any:
        data = json.loads(_strict(text))
        if not self._comments and (strict := _strict(text)) != text:
            at = next(at for at, char in enumerate(text) if char != strict[at])
            line = text.count("\n", 0, at) + 1
            raise ValueError(
                f"line {line} has a comment or a trailing comma, which its client does not allow"
            )
        return data

    def add(self, keys: Keys, value: Any) -> None:
        text, strict = self.text, _strict(self.text)
        parent = _find(strict, keys[:-1])
        members = [span for _, span in _members(strict, parent)]
        close = parent.end - 1
        at = len(text[:close].rstrip())  # after any comment on the last member
        label = f"{json.dumps(keys[-1])}: " if isinstance(keys[-1], str) else ""
        one_line = "\n" not in text[parent.value : close]
        around = _find(strict, keys[:-2])
        if one_line and (members or (keys[1:] and "\n" not in text[around.value : around.end])):
            new = (" " if members else "") + label + json.dumps(value)
        else:
            found = re.search(r'^([ \t]+)"', strict, re.MULTILINE)
            step, outer = found[1] if found else "  ", _indent(text, parent.start)
            margin = self.newline + (_indent(text, members[-1].start) if members else outer + step)
            new = margin + label + json.dumps(value, indent=step).replace("\n", margin)
            if one_line:
                new += self.newline + outer
        if not members:
            self._revise(text[:at] + new + text[at:])
        elif self._comma_after(members[-1].end) is not None:
            self._revise(f"{text[:at]}{new},{text[at:]}")
        else:
            end = members[-1].end
            self._revise(f"{text[:end]},{text[end:at]}{new}{text[at:]}")

    def drop(self, keys: Keys) -> None:
        text, strict = self.text, _strict(self.text)
        parent = _find(strict, keys[:-1])
        members = _members(strict, parent)
        span = dict(members)[keys[-1]]
        earlier = [other for _, other in members if other.start < span.start]
        comma = self._comma_after(span.end)
        if comma is None and earlier:
            comma = self._comma_after(earlier[-1].end)

        def kept(start: int, end: int) -> str:
            return "".join(text[at] for at in range(start, end) if at != comma)

        before, after = kept(parent.value + 1, span.start), kept(span.end, parent.end - 1)
        # The line break stays if what follows could otherwise end up in a line comment.
        if "\n" not in before[len(before.rstrip()) :] or after.lstrip(" \t")[:1] in ("\r", "\n"):
            before = before.rstrip()
        inside = before + after if (before + after).strip() else ""
        self._revise(text[: parent.value + 1] + inside + text[parent.end - 1 :])

    def swap(self, keys: Keys, source: str) -> str:
        text, span = self.text, _find(_strict(self.text), keys)
        self._revise(text[: span.value] + source + text[span.end :])
        return text[span.value : span.end]

    def _comma_after(self, end: int) -> int | None:
        bare = _blanked(self.text, _COMMENT)
        at = _skip(bare, end)
        return at if bare[at] == "," else None
