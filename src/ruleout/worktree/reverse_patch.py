"""Taking patches out of files that have moved on since they were made.

Git wants every line of a hunk's context as it was. But a neighbouring line may have been edited
since, perhaps by another patch of the same fix. So where git declines, each run of changed lines
is looked for by itself. It comes out if it is there word for word, in one best place, beside some
of its old context. A file that is gone is looked for under other names.
"""

import base64
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby, takewhile
from typing import NamedTuple

from ruleout import limits
from ruleout.errors import BadInput, Damage
from ruleout.worktree import repository
from ruleout.worktree.disk import version_of
from ruleout.worktree.errors import DoesNotApply
from ruleout.worktree.lines import split
from ruleout.worktree.patches import Hunk, Patch
from ruleout.worktree.paths import is_test
from ruleout.worktree.snapshots import EMPTY, is_large
from ruleout.worktree.tree import Tree

_EDGE = b"\0"  # stands before a file's first line and after its last
_CONTEXT = 3  # the lines that git gives on each side, where the file has as many


class _Run(NamedTuple):
    before: list[bytes]
    old: list[bytes]
    new: list[bytes]
    after: list[bytes]


def reversed_in(tree: Tree, snapshot: str, patches: Sequence[Patch]) -> str:
    """The snapshot without these patches. Raises `DoesNotApply` if any part will not come out."""
    left: dict[str, list[_Run]] = {}
    files = (groupby(patch.hunks, lambda hunk: hunk.path) for patch in patches)
    parts = [Patch(tuple(of_file)) for each in files for _, of_file in each]
    # New files go first, since a deleted one may need the name of their folder.
    for whole in sorted(parts, key=lambda part: not _says(part, "new file mode")):
        for part in _followed(tree, snapshot, whole):
            with suppress(DoesNotApply):
                snapshot = tree.apply(snapshot, part, reverse=True)
                continue
            text = _as_lines(tree, snapshot, part) if part.binary else part
            with suppress(DoesNotApply):
                snapshot = tree.apply(snapshot, text, reverse=True)
                continue
            found = (run for hunk in text.hunks for run in _runs(hunk))
            left.setdefault(part.hunks[0].path, []).extend(found)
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


def _says(part: Patch, fact: str) -> bool:
    return all(f"\n{fact} " in hunk.header for hunk in part.hunks)


def _followed(tree: Tree, snapshot: str, part: Patch) -> list[Patch]:
    """One file's patch, for that file or else for those that now hold its lines."""
    path = part.hunks[0].path
    if tree.store.version(snapshot, path) or _says(part, "deleted file mode"):
        return [part]
    text = _as_lines(tree, snapshot, part) if part.binary else part
    rows = b"".join(map(_encoded, text.hunks)).split(b"\n")
    lines = {row[1:].strip() for row in rows if row[:1] == b"+"} - {b""}
    lines = lines or {row[1:].strip() for row in rows if row[:1] == b" "} - {b""}

    def holds(name: str, version: str) -> bool:
        if is_large(version) or (is_test(name) and not is_test(path)):
            return False
        if text.binary or not lines:
            return bool(text.binary) and version.endswith(_new_hash(part))
        content = tree.store.file(version).content
        if all(line in content for line in lines):
            with suppress(DoesNotApply):
                return bool(reversed_in(tree, snapshot, [text.moved_to(name)]))
        return False

    found = [
        name for name, version in tree.store.versions(snapshot).items() if holds(name, version)
    ]
    namesakes = [name for name in found if os.path.basename(name) == os.path.basename(path)]
    if not found:
        raise DoesNotApply(f"{path} is gone, and no other file holds its lines.")
    return [text.moved_to(name) for name in namesakes or found]


def _as_lines(tree: Tree, snapshot: str, part: Patch) -> Patch:
    """Text that is not UTF-8 is on record as binary, which fits only the very same bytes."""
    path, today = part.hunks[0].path, tree.read(snapshot, part.hunks[0].path)
    if _says(part, "deleted file mode") or b"\0" in (today or b""):
        return part
    if (new := _new_content(tree, part, today or b"")) is None:
        if today is None or not repository.is_shallow(tree.root):
            return part
        raise BadInput(f"this clone lacks {path} as the fix left it. Run `git fetch --unshallow`.")
    old = tree.read(tree.apply(tree.with_file(EMPTY, path, new), part, reverse=True), path)
    # Latin-1 spells any byte, so git sees lines, and they are then turned back into those bytes.
    spelled = (side and side.decode("latin-1").encode() for side in (old, new))
    patch = tree.diff(*(tree.with_file(EMPTY, path, side) for side in spelled))
    texts = ((h, h.text.encode("latin-1").decode(errors="surrogateescape")) for h in patch.hunks)
    return part if patch.binary else Patch(tuple(hunk._replace(text=text) for hunk, text in texts))


def _new_content(tree: Tree, part: Patch, today: bytes) -> bytes | None:
    """The file as a binary patch left it."""
    digest, plain = _new_hash(part), today.replace(b"\r\n", b"\n")
    known = [plain, plain.replace(b"\n", b"\r\n"), repository.blob(tree.root, digest) or b""]
    with suppress(Damage):
        known.append(tree.store.file(f"100644 {digest}").content)
    if literal := re.match(r"GIT binary patch\nliteral \d+\n((?:.+\n)+)", part.hunks[0].text):
        with suppress(ValueError, zlib.error):
            packed = b"".join(base64.b85decode(row[1:]) for row in literal[1].split())
            known.append(zlib.decompressobj().decompress(packed, limits.SWITCHED_FILE_BYTES))
    return next((content for content in known if version_of("", content)[1:] == digest), None)


def _new_hash(part: Patch) -> str:
    found = re.search(r"(?m)^index \w+\.\.([0-9a-f]{40})", part.hunks[0].header)
    return found[1] if found else "0" * 40


def _encoded(hunk: Hunk) -> bytes:
    return hunk.text.encode(errors="surrogateescape")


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
