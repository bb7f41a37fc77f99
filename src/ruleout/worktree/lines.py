"""Line edits to one file: find them, tell whether they are still there, and put them together."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from ruleout.worktree import scratch_repository

Lines = Sequence[bytes]

_MANY_LINES = 500  # past this, starting git is quicker than comparing here


class Edit(NamedTuple):
    """Put `lines` in place of the lines from `start` up to `end`."""

    start: int
    end: int
    lines: tuple[bytes, ...]

    def overlaps(self, other: "Edit") -> bool:
        return self.start < other.end and other.start < self.end

    def meets(self, other: "Edit") -> bool:
        """They overlap or, if either only inserts, they touch."""
        inserts = self.start == self.end or other.start == other.end
        touch = self.start <= other.end and other.start <= self.end
        return touch if inserts else self.overlaps(other)


class Fate(NamedTuple):
    """What became of an earlier edit in a later text. With neither sign, it is gone."""

    edit: Edit
    undo: Edit | None  # if it is there untouched: how to take it out of the later text
    built_on: bool  # it is there, and has been edited further


def split(content: bytes) -> list[bytes]:
    """Binary content is one line, since its parts mean nothing alone."""
    return [content] if b"\0" in content else re.findall(rb"[^\n]*\n|[^\n]+", content)


def edits(a: Lines, b: Lines) -> list[Edit]:
    """What turns `a` into `b`. Neighbouring lines that each changed are an edit each."""
    head = _shared(a, b)
    tail = _shared(a[head:][::-1], b[head:][::-1])
    a, b = a[head : len(a) - tail], b[head : len(b) - tail]
    found = []
    for i, j, k, m in _unlike(a, b):
        if j - i == m - k:
            found += [Edit(at, at + 1, (line,)) for at, line in enumerate(b[k:m], head + i)]
        else:
            found.append(Edit(head + i, head + j, tuple(b[k:m])))
    return found


def _unlike(a: Lines, b: Lines) -> list[tuple[int, int, int, int]]:
    """Each stretch of `a` that differs, and the stretch of `b` in its place."""
    if min(len(a), len(b)) > _MANY_LINES:
        return scratch_repository.unlike(a, b)
    steps = SequenceMatcher(None, a, b, autojunk=False).get_opcodes()
    return [step[1:] for step in steps if step[0] != "equal"]


def edited(lines: Lines, changes: Iterable[Edit]) -> list[bytes]:
    """Insertions at one place keep the order in which they are given."""
    result: list[bytes] = []
    at = 0
    for edit in sorted(changes, key=lambda edit: edit[:2]):
        result += [*lines[at : edit.start], *edit.lines]
        at = edit.end
    return [*result, *lines[at:]]


def fates(base: Lines, earlier: Lines, later: Lines) -> Iterator[Fate]:
    """Follow each edit from `base` to `earlier` into `later`."""
    since, overall = edits(earlier, later), edits(base, later)
    added = Counter(line for edit in overall for line in edit.lines)
    removed = Counter(line for edit in overall for line in base[edit.start : edit.end])
    shift = 0
    for edit in edits(base, earlier):
        old = tuple(base[edit.start : edit.end])
        undo = Edit(edit.start + shift, edit.start + shift + len(edit.lines), old)
        shift += _growth(edit)
        touching = [other for other in since if other.overlaps(undo) or other[:2] == undo[:2]]
        # Among equal lines, an edit that was taken back may seem to be there, one line further on.
        if not touching and Counter(edit.lines) <= added and Counter(old) <= removed:
            moved = sum(_growth(other) for other in since if other.end <= undo.start)
            yield Fate(edit, Edit(undo.start + moved, undo.end + moved, old), False)
        else:
            there = [other for other in overall if other.meets(edit)]
            yield Fate(edit, None, _survives(base, edit, there))


def together(base: Lines, versions: Sequence[Lines]) -> Lines:
    """The edits of all these versions of `base`. Where two overlap, the later one wins."""
    result = versions[-1]
    chosen = edits(base, result)
    for version in reversed(versions[:-1]):
        missing = [f.edit for f in fates(base, version, result) if not (f.undo or f.built_on)]
        chosen = [e for e in missing if not any(map(e.overlaps, chosen))] + chosen
        result = edited(base, chosen)
    return result


def _survives(base: Lines, edit: Edit, there: list[Edit]) -> bool:
    """Whether half of the edit's new lines are there, or else every word that it changed.

    So `f(sorted(a))` survives in `f(sorted(a), b)`, and `x = 2` does not in `x = 3`.
    """
    new = [line for other in there for line in other.lines]
    old = [line for other in there for line in base[other.start : other.end]]
    own = {line for line in edit.lines if line.strip()}
    if own and 2 * len(own.intersection(new)) >= len(own):
        return True
    if not edit.lines:
        return not new and any(map(edit.overlaps, there))
    before, after = _words(base[edit.start : edit.end]), _words(edit.lines)
    came, went = _words(new) - _words(old), _words(old) - _words(new)
    return before != after and after - before <= came and before - after <= went


def _words(lines: Lines) -> Counter[bytes]:
    text = b"".join(lines)
    return Counter([text] if b"\0" in text else re.findall(rb"\w+|\S", text))


def _growth(edit: Edit) -> int:
    return len(edit.lines) - (edit.end - edit.start)


def _shared(a: Lines, b: Lines) -> int:
    pairs = enumerate(zip(a, b, strict=False))
    return next((at for at, (x, y) in pairs if x != y), min(len(a), len(b)))
