"""The hunks of a fix that can be taken out, and the tests still pass."""

from collections.abc import Sequence
from functools import partial

from ruleout.concerns.code import CODE, statements
from ruleout.features.prove.cells import WHOLE, Cells, is_prose, passes, tests_of
from ruleout.runners.results import PASSED
from ruleout.running.loop import Loop
from ruleout.worktree.errors import DoesNotApply
from ruleout.worktree.patches import Hunk


def untested(cells: Cells, loop: Loop, command: str) -> list[str]:
    """Halves come out first. What comes out stays out, so two hunks cannot cover for each other."""
    tree = cells.change.tree
    patch = tree.diff(cells.new, cells.without)
    hunks = [hunk for hunk in patch.hunks if not (is_prose(hunk.path) or _is_a_comment(hunk))]
    if len(hunks) < 2:
        return []
    clean = cells.run(cells.new, command)
    wanted = [name for name, test in tests_of(clean).items() if test.result == PASSED] or [WHOLE]
    groups, needless = _halves(hunks), list[Hunk]()

    def can_go(group: Sequence[Hunk]) -> bool:
        try:
            run = cells.again(tree.apply(cells.new, patch.only([*needless, *group])), command)
        except DoesNotApply:
            return False
        return run.exit_code == clean.exit_code and all(map(partial(passes, run), wanted))

    def choose() -> Sequence[Hunk] | None:
        return groups.pop(0) if groups else None

    for group, is_needless in loop.each(choose, can_go, lambda _: "finding what no test needs"):
        if is_needless:
            needless += group
        elif len(group) > 1:
            groups += _halves(group)
    return [cells.shown(_place(hunk)) for hunk in hunks if hunk in needless]


def _is_a_comment(hunk: Hunk) -> bool:
    """Whether it changes only comments."""
    rows = [row[1:] for row in hunk.text.split("\n") if row.startswith(("-", "+"))]
    is_code = hunk.text.startswith("@@") and CODE.search(hunk.path)
    return bool(is_code) and not statements(hunk.path, "\n".join(rows))


def _halves(hunks: Sequence[Hunk]) -> list[Sequence[Hunk]]:
    return [hunks[: len(hunks) // 2], hunks[len(hunks) // 2 :]]


def _place(hunk: Hunk) -> str:
    """The patch leads from the new file to the old, so its first side numbers the new lines."""
    head, *rows = hunk.text.split("\n")
    if not head.startswith("@@") or head.startswith("@@ -0,0"):
        return hunk.source
    number, changed = int(head.split()[1][1:].partition(",")[0]), list[int]()
    for row in rows:
        changed += [number] * (row[:1] == "-" or (row[:1] == "+" and not changed))
        number += row[:1] in (" ", "-")
    return f"{hunk.source}:{changed[0]}" + (f"-{changed[-1]}" if changed[-1] > changed[0] else "")
