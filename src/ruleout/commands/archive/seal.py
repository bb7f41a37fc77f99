"""`seal`: signing a case's records."""

from shlex import quote

from ruleout.casework.sealing import Sealed, seal_case
from ruleout.commands.paint import Paint
from ruleout.project import Project
from ruleout.text import counted


def seal(project: Project) -> Sealed:
    """Sign the case's records so far.

    Writes `seal` and `case.jsonl` in the case's folder. Commit both: `ruleout verify` then
    detects a rewritten or rolled-back store, and works in a clone that has no store.
    """
    from ruleout.casework.cases import load_to_write

    return seal_case(project, load_to_write(project).id)


def render(result: Sealed, paint: Paint) -> str:
    lines = [
        f"{paint('Sealed', 'good')} {result.case}: {counted(result.size, 'record')}, "
        f"root {result.root}",
        f"key: {result.key} {paint(f'({result.key_file})', 'dim')}",
    ]
    if result.previous_key:
        lines.append(paint(f"The last seal was another key's: {result.previous_key}", "warn"))
    return "\n".join([*lines, f"next: git add {quote(result.seal)} {quote(result.bundle)}"])
