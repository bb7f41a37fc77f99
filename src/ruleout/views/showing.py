"""`show`, `log` and `matrix` as text."""

from typing import Any

from ruleout.case.matrix import Cell, Matrix
from ruleout.case.vocabulary import Status
from ruleout.ops.showing import Log, Shown
from ruleout.text import clip, listed
from ruleout.views.paint import STATUS_TONES, Paint

_CELL_WIDTH = 20


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_value(entry)}" for key, entry in value.items())
    if isinstance(value, list):
        lines = [_value(entry) for entry in value]
        is_prose = sum(map(len, lines)) > 100 and any(" " in line for line in lines)
        return "".join(f"\n    {line}" for line in lines) if is_prose else listed(lines, 40)
    return str(value).rstrip().replace("\n", "\n    ")


def show(result: Shown, paint: Paint) -> str:
    name = result.title if result.id != result.title else result.type
    lines = [f"{paint(result.id, 'bold')} {name}"]
    lines.append(f"  {result.status}" + f": {result.why}" * bool(result.why))
    lines += [f"  {paint(key + ':', 'dim')} {_value(v)}" for key, v in result.fields.items()]
    if result.history:
        lines += [f"  {paint('history:', 'dim')}", *(f"    {line}" for line in result.history)]
    lines.append(f"  {paint('recorded:', 'dim')} {result.created_at}, {result.record_sha256[:12]}")
    return "\n".join([*lines, *(["", result.content.rstrip()] if result.content.strip() else [])])


def log(result: Log, paint: Paint) -> str:
    width = max(min(len(event.id), 6) for event in result.events)
    lines, day = [], ""
    for event in result.events:
        if event.created_at[:10] != day:
            day = event.created_at[:10]
            lines.append(paint(f"{day} (UTC)", "dim"))
        time, label = paint(event.created_at[11:19], "dim"), paint(event.id.ljust(width), "bold")
        lines.append(f"{time} {label} {event.summary}")
        indent = " " * (10 + width)
        if event.caveat:
            lines.append(indent + paint(clip(event.caveat, 200), "warn"))
        for status in Status:
            names = [move.name for move in event.moved if move.after is status]
            if names and status is not Status.ACCEPTED:
                lines.append(f"{indent}=> {paint(status, STATUS_TONES[status])}: {listed(names)}")
    return "\n".join(lines)


def _cell(cell: Cell) -> tuple[str, str]:
    if cell.predicted is None:
        return ".", "dim"
    said = clip("/".join(cell.predicted), _CELL_WIDTH - 4)
    sign = {True: "+ ", False: "x ", None: "  "}[cell.agrees]
    tone = (
        "bad" if cell.agrees is False else "dim" if not cell.own else "good" if cell.agrees else ""
    )
    return sign + said if cell.own else f"({sign.strip() or said})", tone


def matrix(result: Matrix, paint: Paint) -> str:
    """Columns that do not fit the terminal go on in further tables."""
    stubs = [("", "", ""), ("seen", "", "bold")]
    stubs += [(clip(row.name, 32), row.status, STATUS_TONES[row.status]) for row in result.rows]
    names, statuses = (max(len(stub[at]) for stub in stubs) for at in (0, 1))
    left = [
        f"{name:<{names}}  {paint(status.ljust(statuses), tone)}" for name, status, tone in stubs
    ]
    tables: list[list[str]] = []
    used = paint.width
    for at, column in enumerate(result.columns):
        seen = clip(f"{column.outcome} {column.evidence}", _CELL_WIDTH) if column.outcome else "?"
        cells = [(column.check, "bold"), (seen, "bold"), *(_cell(r.cells[at]) for r in result.rows)]
        width = max(len(text) for text, _ in cells)
        if used + width + 2 > paint.width:
            tables.append(list(left))
            used = names + statuses + 2
        used += width + 2
        for line, (text, tone) in enumerate(cells):
            tables[-1][line] += f"  {paint(text, tone)}{' ' * (width - len(text))}"
    key = "+ agrees   x conflicts   ( ) only if it is the sole cause   . any outcome"
    blocks = ("\n".join(line.rstrip() for line in table) for table in tables)
    return "\n\n".join([*blocks, paint(key, "dim")])
