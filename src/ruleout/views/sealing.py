"""What `seal` and `export` print."""

from shlex import quote

from ruleout.ops.sealing import Exported, Sealed
from ruleout.text import counted
from ruleout.views.paint import Paint


def seal(result: Sealed, paint: Paint) -> str:
    lines = [
        f"{paint('Sealed', 'good')} {result.case}: {counted(result.size, 'record')}, "
        f"root {result.root}",
        f"key: {result.key} {paint(f'({result.key_file})', 'dim')}",
    ]
    if result.previous_key:
        lines.append(paint(f"The last seal was another key's: {result.previous_key}", "warn"))
    return "\n".join([*lines, f"next: git add {quote(result.seal)} {quote(result.bundle)}"])


def export(result: Exported, paint: Paint) -> str:
    lines = [
        f"{paint('Exported', 'good')} {result.case} to {result.bundle}: "
        f"{counted(result.size, 'record')}, root {result.root}"
    ]
    lines += [
        paint(f"It also holds {counted(count, 'record')} of {name}, which it links to.", "warn")
        for name, count in result.linked.items()
    ]
    return "\n".join([*lines, f"next: ruleout verify {quote(result.bundle)} --key {result.key}"])
