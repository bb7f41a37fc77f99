"""What a change that removes a failure costs, and how it does it.

To add a check, write a function that takes a `Cure` and yields concerns, and list it in `CHECKS`.
What the change breaks is in `neighbours.py`, since that check also says how many tests it ran.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from os.path import basename

from ruleout.concerns.code import CODE, statements
from ruleout.concerns.edited import Edited, Failure, Sign
from ruleout.concerns.examples import Examples, code_of, titles_of
from ruleout.concerns.roles import SNAPSHOT, Role
from ruleout.concerns.signs import deleted_checks, signs, skipped_work
from ruleout.concerns.sorting import Sorted, text_of
from ruleout.methods.experiment import Seen
from ruleout.project import mask
from ruleout.regex import compiled
from ruleout.running.change import text_in
from ruleout.running.cure import Concern, Cure
from ruleout.running.runner import Run
from ruleout.text import counted, printable
from ruleout.worktree import lines
from ruleout.worktree.errors import DoesNotApply
from ruleout.worktree.paths import is_test

ALTERS_AN_ASSERTION = "an assertion changed"
_PARTS = {
    Role.EXPECTED: "the expected output",
    Role.SETTINGS: "the tests' settings",
    Role.MANIFEST: "the tests' settings",
    Role.SCRIPT: "the probe's own script",
}
_ASSERTS = re.compile(r"(?i)assert|expect|should|\brequire \.|\bt \. (Error|Fatal|Fail)|\braises")
_INLINE_SNAPSHOT = re.compile(r"(?s)(InlineSnapshot\(\s*)`(?:[^`\\]|\\.)*`")
# What a command says of its own time or memory is bound to change.
_FIGURES = r"\d[\d.,:]*\s*(?:[nuµm]?s|secs?|seconds?|min|[kKMG]i?B)\b"
_ON_COST = re.compile(r"(?i)\b(took|elapsed|time|duration|peak|rss|memory|per second)\b|\w/s\b")
_MOST_SIGNS = 6  # that are taken out one by one, each at the cost of a run or two
_NEAR = 3  # edits within so many lines of each other may not parse apart


def probe_changed(cure: Cure) -> Iterator[Concern]:
    asking = [one for one in cure.change.files if one.has_question]
    if asking and _seen(cure, lambda: _with_old_tests(cure)) is not Seen.ABSENT:
        for one in asking:
            said = ALTERS_AN_ASSERTION if _alters_an_assertion(one) else "no assertion changed"
            why = f"the cure needs a change to {_PARTS.get(one.role, 'a test')}, and {said}"
            yield Concern("probe-changed", _where(one), why)


def regenerated(cure: Cure) -> Iterator[Concern]:
    """Without the change and with the output as it was stored, the same tests pass."""
    if cure.whole is None:
        return
    stored = [one for one in cure.whole.files if one.has_question and _is_stored_output(one)]
    if stored and _are_old_tests(cure):
        paths = [one.path for one in stored]
        before = cure.tree.mixed(cure.change.old, cure.whole.old, paths)
        if cure.seen_on(before) is Seen.ABSENT:
            why = "only old tests catch it, and only their stored output changed"
            yield from (Concern("regenerated", _where(one), why) for one in stored)


def masks(cure: Cure) -> Iterator[Concern]:
    """A sign that the cure can do without stays out, so that two cannot cover for each other."""
    files = (one for one in cure.change.files if one.role is Role.SOURCE and one.has_answer)
    olds = {one.path: one.held for one in files if one.new and b"\0" not in one.new}
    if not olds:
        return
    failure, snapshot, found = _failure(cure), cure.change.new, list[Sign]()
    for turn in range(_MOST_SIGNS + 1):
        edited = [Edited(p, text_of(olds[p]), text_in(cure.tree, snapshot, p)) for p in olds]
        found = signs(edited, failure)
        if cure.probe.measure and not (cure.probe.suite or cure.failure.tests):
            found += skipped_work(edited)
        if not found or turn == _MOST_SIGNS:
            break
        rest = _cures_without(cure, snapshot, olds[found[0].path], found[0])
        if rest is None:
            found = found[:1]
            break
        snapshot = rest
    if not found:
        # Needless edits beside it must not hide that a check is gone.
        for sign in deleted_checks(edited, failure):
            old = olds[sign.path]
            is_needed = _cures_without(cure, snapshot, old, sign) is None
            if is_needed and _cures_alone(cure, snapshot, old, sign):
                found.append(sign)
    for sign in found:
        yield Concern("masks", _place(sign.path, sign.first, sign.last), sign.why)


def skips_work(cure: Cure) -> Iterator[Concern]:
    """Doing less is faster too. Then a line that the command always printed may be gone."""
    if not cure.probe.measure or cure.failure.tests:
        return
    figures = r"\d[\d.,]*\s*\w*" if cure.probe.measure == "number" else _FIGURES

    def printed(run: Run) -> set[str]:
        rows = run.kept().stdout.splitlines()
        return {re.sub(figures, "0", row.strip()) for row in rows if not _ON_COST.search(row)}

    if usual := printed(cure.failure) - {""}:
        usual &= printed(cure.sides.run(cure.without)) & printed(cure.sides.run(cure.without))
        if lost := usual - printed(cure.sides.run(cure.fixed)):
            why = f"it may skip work: {counted(len(lost), 'line')} changed or went missing"
            yield Concern("masks", "the probe's output", why)


CHECKS = (probe_changed, regenerated, masks, skips_work)


def concerns_of(
    cure: Cure, checks: Sequence[Callable[[Cure], Iterator[Concern]]] = CHECKS
) -> list[Concern]:
    project = cure.sides.runner.project
    found = (one for check in checks for one in check(cure))
    return [one._replace(where=mask(project, printable(one.where))) for one in found]


def _with_old_tests(cure: Cure) -> str:
    return cure.change.at(new_source=True, new_tests=False)


def _seen(cure: Cure, files: Callable[[], str]) -> Seen:
    try:
        return cure.seen_on(files())
    except DoesNotApply:  # a file and a folder would have one name
        return Seen.BROKEN


def _question(one: Sorted) -> list[lines.Edit]:
    return lines.edits(lines.split(one.new or b""), lines.split(one.fixed or b""))


def _where(one: Sorted) -> str:
    edits = _question(one) if one.new and one.old else []
    return _place(one.path, edits[0].start + 1, edits[-1].end) if edits else one.path


def _place(path: str, first: int, last: int) -> str:
    return f"{path}:{first}" + (f"-{last}" if last > first else "")


def _alters_an_assertion(one: Sorted) -> bool:
    gone = Edited(one.path, text_of(one.old), text_of(one.held)).removed
    return one.role is Role.EXPECTED or any(_ASSERTS.search(line.text) for line in gone)


def _is_stored_output(one: Sorted) -> bool:
    """Rows that are added to a table of cases are new tests."""
    if one.old is None or one.new is None:
        return False
    if one.role is not Role.EXPECTED:
        return any(b"InlineSnapshot(" in text for text in (one.old, one.new))
    return bool(SNAPSHOT.search(f"/{one.path}")) or any(edit.lines for edit in _question(one))


def _are_old_tests(cure: Cure) -> bool:
    assert cure.whole
    titles = titles_of(test.name for test in cure.failed)
    own = {cure.path_of(test) for test in cure.failed}

    def code(path: str, content: bytes | None) -> list[tuple[list[str], list[str]]]:
        every = statements(path, _INLINE_SNAPSHOT.sub(r"\1``", text_of(content)))
        return [(one.words, one.literals) for one in code_of(every, titles) or every]

    changed = (one for one in cure.whole.files if one.has_question and CODE.search(one.path))
    return all(
        code(one.path, one.old) == code(one.path, one.held)
        for one in changed
        if one.path in own or not (own and all(own))
    )


def _failure(cure: Cure) -> Failure:
    tree, side, probe = cure.tree, cure.change.old, cure.probe
    names = [test.name for test in cure.failed]
    paths = {cure.path_of(test) for test in cure.failed} & {*tree.store.versions(side)}
    if names and not paths:
        titles = titles_of(names)
        likely = (p for p in tree.store.versions(side) if p.endswith(".rs") or is_test(p))
        texts = ((path, text_in(tree, side, path)) for path in filter(CODE.search, likely))
        paths = {path for path, text in texts if any(title in text for title in titles)}
    files = {path: text_in(tree, side, path) for path in paths or cure.change.roles.askers}
    said = "".join(files.values())
    data = (p for p in filter(is_test, tree.store.versions(side)) if not CODE.search(p))
    files |= {path: text_in(tree, side, path) for path in data if basename(path) in said}
    got = cure.failure.kept()
    return Failure(
        Examples(files if paths else {**files, "command.sh": probe.command}, names),
        compiled(probe.test).search if probe.how == "match" else None,
        "\n".join([got.stdout, got.stderr, *(test.place for test in cure.failed)]),
    )


def _undoings(old: bytes | None, new: bytes, sign: Sign) -> list[list[lines.Edit]]:
    """The edits that take the sign out of the new file: its own, and then those around it too."""
    before, after = lines.split(old or b""), lines.split(new)
    edits, own, shift = lines.edits(after, before), [], 0
    for edit in edits:
        start = edit.start + shift * sign.is_gone
        end = start + len(edit.lines) if sign.is_gone else edit.end
        own += [edit] * (start < sign.last and sign.first <= end)
        shift += len(edit.lines) - (edit.end - edit.start)
    hunks = [edits[:1]]
    for last, edit in pairwise(edits):
        hunks += [[]] * (edit.start - last.end > _NEAR)
        hunks[-1] = [*hunks[-1], edit]
    around = [edit for hunk in hunks if any(edit in own for edit in hunk) for edit in hunk]
    return [own] if own == around else [own, around]


def _cures_without(cure: Cure, snapshot: str, old: bytes | None, sign: Sign) -> str | None:
    """The files less the sign, if they cure too."""
    new = cure.tree.read(snapshot, sign.path) or b""
    for edits in filter(None, _undoings(old, new, sign)):
        content = b"".join(lines.edited(lines.split(new), edits))
        rest = cure.tree.with_file(snapshot, sign.path, content)
        if (seen := cure.seen_on(rest)) is not Seen.BROKEN:
            return rest if seen is Seen.ABSENT else None
    return None


def _cures_alone(cure: Cure, snapshot: str, old: bytes | None, sign: Sign) -> bool:
    new = lines.split(cure.tree.read(snapshot, sign.path) or b"")
    own = _undoings(old, b"".join(new), sign)[0]
    others = [edit for edit in lines.edits(new, lines.split(old or b"")) if edit not in own]
    content = b"".join(lines.edited(new, others))
    edited = Edited(sign.path, text_of(old), text_of(content))
    alone = cure.tree.with_file(cure.change.old, sign.path, content)
    return edited.adds_nothing and cure.seen_on(alone) is Seen.ABSENT
