"""`matrix`: hypotheses against checks."""

from ruleout.calls import call
from ruleout.case.matrix import Cell, Matrix, matrix_of
from ruleout.casework.cases import load
from ruleout.command.paint import STATUS_TONES, Paint
from ruleout.errors import BadInput
from ruleout.project import Project
from ruleout.text import clip


def matrix(project: Project) -> Matrix:
    """Show what each hypothesis predicts for each check, beside what was seen."""
    state = load(project).state
    if state.model is None:
        raise BadInput("the matrix needs a model with checks.", remedy=call("model"))
    return matrix_of(state)


_CELL_WIDTH = 20


def _cell(cell: Cell) -> tuple[str, str]:
    if cell.predicted is None:
        return ".", "dim"
    said = clip("/".join(cell.predicted), _CELL_WIDTH - 4)
    sign = {True: "+ ", False: "x ", None: "  "}[cell.agrees]
    tone = (
        "bad" if cell.agrees is False else "dim" if not cell.own else "good" if cell.agrees else ""
    )
    return sign + said if cell.own else f"({sign.strip() or said})", tone


def render(result: Matrix, paint: Paint) -> str:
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
