"""Taking patches out of files that have moved on since they were made.

Git wants every line of a hunk's context as it was. But a neighbouring line may have been edited
since, perhaps by another patch of the same fix. So where git declines, each run of changed lines
is looked for by itself. It comes out if it is there word for word, in one best place, beside some
of its old context.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby, takewhile
from typing import NamedTuple

from .errors import DoesNotApply
from .lines import split
from .patches import Hunk, Patch
from .tree import Tree

_EDGE = b"\0"  # stands before a file's first line and after its last
_CONTEXT = 3  # the lines that git gives on each side, where the file has as many


class _Run(NamedTuple):
    before: list[bytes]
    old: list[bytes]
    new: list[bytes]
    after: list[bytes]


def unpicked(tree: Tree, snapshot: str, patches: Sequence[Patch]) -> str:
    """The snapshot without these patches. Raises `DoesNotApply` if any part will not come out."""
    left: dict[str, list[_Run]] = {}
    for patch in patches:
        for path, of_file in groupby(patch.hunks, lambda hunk: hunk.path):
            part = Patch(tuple(of_file))
            with suppress(DoesNotApply):
                snapshot = tree.apply(snapshot, part, reverse=True)
                continue
            left.setdefault(path, []).extend(run for hunk in part.hunks for run in _runs(hunk))
    for path, runs in left.items():
        content = tree.read(snapshot, path)
        if content is None:
            raise _changed(path)
        lines = [_EDGE, *split(content), _EDGE]
        # Taking one run out may give the next its context back.
        while runs:
            stuck = [run for run in runs if not _take_out(lines, run)]
            if len(stuck) == len(runs):
                raise _changed(path)
            runs = stuck
        snapshot = tree.with_file(snapshot, path, b"".join(lines[1:-1]))
    return snapshot


def _runs(hunk: Hunk) -> Iterator[_Run]:
    if not hunk.text.startswith("@@") or hunk.source != hunk.path or " /dev/null\n" in hunk.header:
        raise _changed(hunk.path)
    rows = split(re.sub(r"\n\\.*\n", "\0\n", hunk.text).encode(errors="surrogateescape"))[1:]
    rows = [row.removesuffix(b"\0\n") for row in rows]
    groups = [list(group) for _, group in groupby(rows, lambda row: row[:1] == b" ")]
    for at, group in enumerate(groups):
        if group[0][:1] == b" ":
            continue
        before = [row[1:] for row in groups[at - 1]] if at else []
        after = [row[1:] for row in groups[at + 1]] if at + 1 < len(groups) else []
        yield _Run(
            [_EDGE, *before] if at <= 1 and len(before) < _CONTEXT else before,
            [row[1:] for row in group if row[:1] == b"-"],
            [row[1:] for row in group if row[:1] == b"+"],
            [*after, _EDGE] if at >= len(groups) - 2 and len(after) < _CONTEXT else after,
        )


def _take_out(lines: list[bytes], run: _Run) -> bool:
    size, fits = len(run.new), {}
    for at in range(1, len(lines) - size):
        if all(map(_same, lines[at : at + size], run.new)):
            above = _agreeing(lines[max(0, at - len(run.before)) : at][::-1], run.before[::-1])
            below = _agreeing(lines[at + size : at + size + len(run.after)], run.after)
            # Where the patch only deleted, nothing but both neighbours marks the place.
            if (above or below) if run.new else (above and below):
                fits[at] = above + below
    best = [at for at, fit in fits.items() if fit == max(fits.values())]
    if len(best) != 1:
        return False
    end = b"\r\n" if lines[1].endswith(b"\r\n") else b"\n"
    lines[best[0] : best[0] + size] = [re.sub(rb"\r?\n", end, line) for line in run.old]
    return True


def _agreeing(lines: list[bytes], context: list[bytes]) -> int:
    """How many lines agree, going outwards. Blank ones mark no place."""
    pairs = takewhile(lambda pair: _same(*pair), zip(lines, context, strict=False))
    return sum(bool(line.strip()) for line, _ in pairs)


def _same(a: bytes, b: bytes) -> bool:
    return a.rstrip(b"\r\n") == b.rstrip(b"\r\n")


def _changed(path: str) -> DoesNotApply:
    return DoesNotApply(f"{path} has changed there since.")
