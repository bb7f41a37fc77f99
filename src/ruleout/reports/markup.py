"""Users' text in Markdown: shown, and never taken for markup."""

import re
from collections.abc import Iterable, Sequence

from ruleout.text import printable

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


def plain(text: str) -> str:
    """One line of inert text, fit for a table cell too."""
    line = " ".join(printable(text).split())
    line = re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", line)
    line = re.sub(r"^(?:[-+#=]|[0-9]+[.)](?= |$))", lambda m: f"{m[0][:-1]}\\{m[0][-1]}", line)
    return re.sub("[&<>]", lambda found: _ENTITIES[found[0]], line)


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def code(text: str) -> str:
    """A code span. It cannot stand in a table cell, where `|` ends even code."""
    line = " ".join(printable(text).split())
    pad = " " if "`" in line else ""
    return f"{_fence(line, 1)}{pad}{line}{pad}{_fence(line, 1)}" if line else ""


def block(text: str, language: str = "text") -> str:
    body = printable(text).rstrip("\n")
    return f"{_fence(body, 3)}{language}\n{body}\n{_fence(body, 3)}"


def table(heads: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    """Cells are Markdown already. With no rows there is no table."""
    lines = [f"| {' | '.join(row)} |" for row in rows]
    if not lines:
        return ""
    return "\n".join([f"| {' | '.join(heads)} |", "|---" * len(heads) + "|", *lines])


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def document(blocks: Iterable[str]) -> str:
    return "\n\n".join(part.rstrip("\n") for part in blocks if part) + "\n"
