"""One changed file, parted into the lines of the question and the lines of the answer."""

from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatch
from typing import NamedTuple

from ruleout.concerns.code import CODE
from ruleout.concerns.inline import test_lines
from ruleout.concerns.roles import Role, Roles
from ruleout.worktree import lines
from ruleout.worktree.paths import within

Content = bytes | None  # None where there is no such file


class Sorted(NamedTuple):
    path: str
    role: Role  # what it is, whatever `--tests` and `--fix` say to do with it
    old: Content
    new: Content
    held: Content  # the old file with the new tests
    fixed: Content  # the old tests in the new file

    @property
    def has_question(self) -> bool:
        return self.held != self.old

    @property
    def has_answer(self) -> bool:
        return self.held != self.new


def sort(
    roles: Roles,
    changes: Mapping[str, tuple[Content, Content]],
    tests: Sequence[str] = (),
    fix: Sequence[str] = (),
) -> list[Sorted]:
    """`tests` and `fix` are the user's globs, which correct the guess."""
    found = []
    for path, (old, new) in sorted(changes.items()):
        role = roles.of(path)
        if _matches(path, fix):
            held, fixed = old, new
        elif _matches(path, tests):
            role, held, fixed = role if role.is_question else Role.TEST, new, old
        elif role.is_question:
            held, fixed = new, old
        else:
            held, fixed = _parted(roles, path, old, new)
        found.append(Sorted(path, role, old, new, held, fixed))
    # A new test may need a new package, so a manifest is switched only if it is the whole fix.
    if any(one.has_answer and one.role is Role.SOURCE and CODE.search(one.path) for one in found):
        stays = (one.role is Role.MANIFEST and not _matches(one.path, fix) for one in found)
        found = [
            one._replace(old=one.fixed, held=one.new) if is_kept else one
            for one, is_kept in zip(found, stays, strict=True)
        ]
    return found


def text_of(content: Content) -> str:
    return (content or b"").decode("utf-8-sig", errors="replace")


def _matches(path: str, globs: Sequence[str]) -> bool:
    name = path.rpartition("/")[2]
    return within(path, globs) or any(fnmatch(path, g) or fnmatch(name, g) for g in globs)


def _parted(roles: Roles, path: str, old: Content, new: Content) -> tuple[Content, Content]:
    """A file that comes or goes is all answer: its own tests cannot run without it."""
    if old is None or new is None or b"\0" in old + new:
        return old, new
    before, after = (list(_marked(roles, path, content)) for content in (old, new))
    if not any(line.startswith(b"?") for line in (*before, *after)):
        return old, new
    edits = lines.edits(before, after)

    def taking(mark: bytes) -> bytes:
        chosen = []
        for edit in edits:
            kept = [line for line in before[edit.start : edit.end] if not line.startswith(mark)]
            taken = [line for line in edit.lines if line.startswith(mark)]
            is_first = bool(edit.lines) and edit.lines[0].startswith(mark)
            chosen.append(edit._replace(lines=(*taken, *kept) if is_first else (*kept, *taken)))
        return b"".join(line[1:] for line in lines.edited(before, chosen))

    return taking(b"?"), taking(b"!")


def _marked(roles: Roles, path: str, content: bytes) -> Iterator[bytes]:
    """Each line behind a mark, so that no brace of a test is matched with one of the source."""
    text = text_of(content)
    asked = test_lines(path, text) | roles.recipe_lines(path, text)
    every = lines.split(content)
    for number, line in enumerate(every, 1):
        is_asked = number in asked or (not line.strip() and number + 1 in asked)
        yield (b"?" if is_asked else b"!") + line
