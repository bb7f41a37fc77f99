"""Which edits belong to which name.

Each name has a patch against one baseline. A new name owns what is left of the working files once
the earlier names' edits are taken out. Where one cannot be taken out, because the new edits build
on it, the new name *includes* that name: its patch holds the edits of both.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from ruleout.worktree.errors import DoesNotApply
from ruleout.worktree.lines import Edit, edited, edits, fates, split, together
from ruleout.worktree.patches import Patch
from ruleout.worktree.paths import within
from ruleout.worktree.snapshots import File
from ruleout.worktree.tree import Tree

Files = dict[str, File | None]


class Piece(NamedTuple):
    """The smallest part of a change: one edit to a file's lines, or else the whole file."""

    path: str
    edit: Edit | None


class _Removal(NamedTuple):
    rest: File | None  # the file with the name's edits off
    part: File | None  # the baseline's file with just the edits that came off
    built_on: bool = False


def own_edits(
    tree: Tree,
    baseline: str,
    now: str,
    taken: Mapping[str, Patch],
    paths: Sequence[str] = (),
    products: Sequence[str] = (),
) -> tuple[Patch, list[str]]:
    """The edits since `baseline` that no name has taken, and the names that they include.

    `taken` is in the order of taking. Only `paths` are looked at, if any are given.
    `products` never count.
    """
    skipped = tree.unswitchable(baseline, now)
    edited_now: Files = {
        path: tree.file(now, path)
        for path in tree.changed(baseline, now)
        if not within(path, [*products, *skipped])
        and (tree.file(now, path) or not tree.is_ignored(path))  # newly ignored is not deleted
    }
    theirs: dict[str, Files] = {}
    for name, patch in taken.items():
        with suppress(DoesNotApply):  # then it was made against other files, and is not among these
            theirs[name] = _versions(tree, baseline, patch)
    base = {p: tree.file(baseline, p) for files in (edited_now, *theirs.values()) for p in files}
    chosen = {path for path in edited_now if not paths or within(path, paths)}
    included: set[str] = set()
    while True:
        scope = chosen.union(*(theirs[name].keys() & edited_now.keys() for name in included))
        apart = {name: files for name, files in theirs.items() if name not in included}
        own: Files = {}
        more = {n for n in apart for other in included if _holds(base, theirs[other], theirs[n])}
        for path in scope:
            versions = {name: files[path] for name, files in apart.items() if path in files}
            own[path], entangled = _separate(base[path], edited_now[path], versions)
            more |= entangled
        if not more:
            patch = tree.diff(baseline, tree.with_files(baseline, own))
            return patch, [name for name in taken if name in included]
        included |= more


def combined(tree: Tree, baseline: str, patches: Iterable[Patch]) -> str:
    """The baseline with all these patches. Where two overlap, the later one wins."""
    versions: dict[str, list[File | None]] = {}
    for patch in patches:
        for path, file in _versions(tree, baseline, patch).items():
            versions.setdefault(path, []).append(file)
    files = {path: _join(tree.file(baseline, path), each) for path, each in versions.items()}
    return tree.with_files(baseline, files)


def pieces(tree: Tree, a: str, b: str) -> list[Piece]:
    """The change from `a` to `b`, cut finer than a patch's hunks, which join nearby edits."""
    found = []
    for path in tree.diff(a, b).paths:
        old, new = tree.file(a, path), tree.file(b, path)
        if old and new and old.mode == new.mode:
            found += [Piece(path, edit) for edit in edits(split(old.content), split(new.content))]
        else:
            found.append(Piece(path, None))
    return found


def with_pieces(tree: Tree, a: str, b: str, chosen: Iterable[Piece]) -> str:
    """`a` with just these of the pieces that lead to `b`."""
    by_path: dict[str, list[Edit]] = {}
    for path, edit in chosen:
        by_path.setdefault(path, []).extend([edit] if edit else [])
    files: Files = {}
    for path, changes in by_path.items():
        if changes and (old := tree.file(a, path)):
            files[path] = File(old.mode, b"".join(edited(split(old.content), changes)))
        else:
            files[path] = tree.file(b, path)
    return tree.with_files(a, files)


def _versions(tree: Tree, baseline: str, patch: Patch) -> Files:
    patched = tree.apply(baseline, patch)
    return {path: tree.file(patched, path) for path in tree.changed(baseline, patched)}


def _holds(base: Files, outer: Files, inner: Files) -> bool:
    """Whether one name's patch has edits of another's in it."""
    shared = outer.keys() & inner.keys()
    return any(_take_out(base[p], inner[p], outer[p]).rest != outer[p] for p in shared)


def _separate(base: File | None, now: File | None, versions: Files) -> tuple[File | None, set[str]]:
    """The file without the names' edits, or else the names whose edits will not come out."""
    rest, parts = now, {}
    for name in reversed(versions):
        rest, part, built_on = _take_out(base, versions[name], rest)
        if built_on:
            return now, {name}
        if part != base:
            parts[name] = part
    # Edits count as apart only if putting them together again gives the user's own file.
    if parts and rest != base and _join(base, [*reversed(parts.values()), rest]) != now:
        guilty = (n for n in parts if _join(base, [parts[n], rest]) != _kept(base, now, parts, n))
        return now, {next(guilty, next(iter(parts)))}
    return rest, set()


def _kept(base: File | None, now: File | None, parts: Files, name: str) -> File | None:
    """The file with the edits of every other name off."""
    for other, part in parts.items():
        if other != name:
            now = _take_out(base, part, now).rest
    return now


def _take_out(base: File | None, earlier: File | None, now: File | None) -> _Removal:
    if now == earlier:
        return _Removal(base, earlier)
    if earlier is None or now is None or not _are_plain(base, earlier, now):
        return _Removal(now, base)
    old, new = split(base.content if base else b""), split(now.content)
    found = list(fates(old, split(earlier.content), new))
    if base is None:
        is_there = not found or any(fate.undo or fate.built_on for fate in found)
        return _Removal(None if is_there else now, None, is_there)
    rest = edited(new, [fate.undo for fate in found if fate.undo])
    if under := [fate.edit for fate in found if fate.built_on]:
        apart = (
            e for e in edits(old, rest) if all(e.end < u.start or u.end < e.start for u in under)
        )
        rest = edited(old, apart)
    part = edited(old, [fate.edit for fate in found if fate.undo])
    rest_mode, part_mode = (
        (base.mode, now.mode) if now.mode == earlier.mode else (now.mode, base.mode)
    )
    return _Removal(File(rest_mode, b"".join(rest)), File(part_mode, b"".join(part)), bool(under))


def _join(base: File | None, versions: list[File | None]) -> File | None:
    files = [file for file in versions if file]
    if base is None or versions[-1] is None or not _are_plain(base, *files):
        return versions[-1]
    mode = next((file.mode for file in files if file.mode != base.mode), base.mode)
    lines = together(split(base.content), [split(file.content) for file in files])
    return File(mode, b"".join(lines))


def _are_plain(*files: File | None) -> bool:
    return all(file is None or file.mode != "120000" for file in files)
