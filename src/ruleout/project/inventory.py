"""The project's one list of tools that can show what production does."""

import os

from ruleout import limits
from ruleout.files import write_atomically, write_file
from ruleout.project import Project, root
from ruleout.reports.markup import code, plain
from ruleout.text import encoding_of, read_text

_TEMPLATE = """\
# Tooling inventory

What can show this project's behaviour, and how to reach it. Fill in what exists.
Direct tools show production itself. What the others show must be inferred.

| Tool | Evidence | How to reach it |
|---|---|---|
| Databases | direct | |
| Logs | direct | |
| Metrics | direct | |
| Traces | direct | |
| Error tracking | direct | |
| Live APIs | direct | |
| Config | direct | |
| Queues | direct | |
| Repo | inferred | |
| CI | inferred | |

## Observability ceilings

"""


def location(project: Project) -> str:
    return os.path.join(root(project), "investigations", "tooling-inventory.md")


def ensure(project: Project) -> None:
    if not os.path.exists(location(project)):
        write_file(location(project), _TEMPLATE)


def note_ceiling(project: Project, case: str, layer: str, query: str, gap: str | None) -> None:
    """Append a line, in the encoding and with the line ends that the file was saved with."""
    if not os.path.exists(location(project)):
        return
    line = _line(case, layer, query, gap)
    with open(location(project), "r+b") as file:
        saved = file.read()
        encoding = encoding_of(saved)
        end = "\r\n" if "\r\n".encode(encoding) in saved else "\n"
        start = "" if saved.endswith("\n".encode(encoding)) else end
        file.write(f"{start}{line}{end}".encode(encoding))


def _line(case: str, layer: str, query: str, gap: str | None) -> str:
    return f"- {plain(case)}: {layer}, by {code(query)}" + (f". Gap: {plain(gap)}" if gap else "")


def erase_ceiling(project: Project, case: str, layer: str, query: str, gap: str | None) -> bool:
    """Take out what `note_ceiling` added. False if the query is still in the file."""
    if not os.path.isfile(location(project)):
        return True
    with open(location(project), "rb") as file:
        saved = left = file.read()
    for end in ("\r\n", "\n", ""):
        left = left.replace((_line(case, layer, query, gap) + end).encode(encoding_of(saved)), b"")
    if left != saved:
        write_atomically(location(project), left)
    return query.encode(encoding_of(saved)) not in left


def tools(project: Project) -> list[tuple[str, str, str]]:
    """The rows that say how to reach a tool: its name, direct or inferred, and how."""
    if not os.path.isfile(location(project)):
        return []
    lines = read_text(location(project), limits.MODEL_BYTES).splitlines()
    rows = ([cell.strip() for cell in line.strip().strip("|").split("|", 2)] for line in lines)
    return [
        (row[0], row[1].lower(), row[2])
        for row in rows
        if len(row) == 3 and row[2] and row[1].lower() in ("direct", "inferred")
    ]
