"""Signs that a change hides a failure, where a fix would cure it.

No number of runs can tell the two apart, so these read the changed lines. They are signs and no
more: a determined cheat can pass them. A false alarm costs trust too, so handling one named error,
guarding an edge case and adding a row to a table raise none. To add a sign, write a function that
takes an `Edited` and a `Failure`, and list it in `_SIGNS`.
"""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from ruleout.concerns import inline
from ruleout.concerns.code import LITERAL, Statement, block, statements
from ruleout.concerns.examples import Examples, is_plain, is_sample
from ruleout.worktree import lines

Hits = Iterator[tuple[Statement, str]]

_BRANCH = re.compile(r"\b(if|elif|elsif|unless|case|when)\b| => |\? ")
_COMPARES = re.compile(
    r"(?i)==|\bin\b|\b(case|when)\b|0 (=>|:)|\[ 0 \] =|\b(starts_?with|ends_?with|includes|contains"
    r"|has(prefix|suffix)?|equals?(fold)?|eq|match(es|string)?|search|test|index(of)?|find)\b"
)
_FUNCTION = re.compile(
    r"\b(def|fn|func|function)\b|^(?!\W*(if|else|for|while|catch)\b).*\) (=> )?\{$"
)
_GIVES = re.compile(r"\b(return|yield)\b|=>| = ")
_UNDER_TEST = re.compile(
    r"PYTEST_|VITEST|vitest|JEST_WORKER|NODE_TEST_CONTEXT|\b_?pytest\b|\bunittest\b|typeof (jest|it"
    r"|describe|expect)\b|testing \. Testing|\btest\.(v|run)\b|\.test\b|_test\.go|cfg ! \( test\b"
    r"|cfg \( (not \( )?test\b|(_ENV|MODE|env)\b.*\btest(ing)?$|\b(stack|_getframe|Caller|current)"
    r" \(.*\btests?[_/]|org \. junit"
    r"|\w\.testing\b"
    r"|\. stack\b.*\b(tests?|spec)\b|\b(argv|execArgv|Args|args \( \))\W.*\b(go-build|test|deps)\b"
)
_CATCHES_ALL = re.compile(
    r"except( \(.*)?( (Base)?Exception\b.*)? :|(\} )?catch( \( (final )?((Runtime)?Exception \w+"
    r"|Throwable \w+|\w+( : \w+)?|\. \. \.) \))? \{|rescue( (Exception|StandardError))?( => \w+)?$"
)
_MUFFLES = re.compile(
    r"suppress \(.*\b(Base)?Exception\b|\bcatch_unwind\b|\brescue nil\b|\|\| (true|:)$|^set \+ e"
    r"|\. catch \( \( \w* ?\) => (\{ \}|null|undefined)"
)
_REPORTS = re.compile(r"\b(raise|throw|panic|reject|err|Err|fail)\b")
_CHECKS = re.compile(
    r"\b(raise|throw|panic|bail|unreachable|(debug_)?assert\w*|_?(validate|check|ensure|verify)\w*)\b"
    r"|return .*\b(err|Err|errors|Errorf|Err[A-Z]\w+)\b|\bexit \(? ?0"
)
_ASSERTS = re.compile(r"(\w+ \. )?(debug_)?(assert|expect \()")
_DELETES = "it only deletes a check"
_SINGLES_OUT = "it singles out the test's own input"
_LEAVES = ("return", "continue", "break", "exit")
_LABELS = ("case", "default", "function", "fn")  # these may follow a `return`
_EQUALS = ("==", "===")
_REPLACES = ("replace", "replaceAll", "replacen", "Replace", "ReplaceAll", "sub", "gsub", "split")
_LOGS = re.compile(
    r"(?i)(self \. )?_?(log\w*|console|echo|puts|warn\w*|e?print\w*|fmt|traceback)\b"
)
_IDLE = re.compile(
    r"((pass|continue|break|return|Ok|None|null|nil|undefined|True|False|true|false|else|0|\W"
    r"|(\w+ \. )?[A-Z]\w* (?=\( (nil|0)? ?\)|\{ \})) ?)*"
)
_SWITCHED_OFF = re.compile(r"\bif (\( )?(False|false)\b|(and|&&) (False|false) [):{]")
_EXITS = re.compile(
    r"(exit( 0)?|((sys|os|process) \. _?)?[eE]xit \( (0 )?\)|raise SystemExit)( ;)?"
)


class Sign(NamedTuple):
    path: str
    first: int
    last: int
    why: str
    is_gone: bool = False  # the lines are those of the old file


class Failure(NamedTuple):
    """What is known of the failure that the change removes."""

    examples: Examples
    message: Callable[[str], object] | None = None  # the probe's `--match`, on one line of code
    output: str = ""

    def points_at(self, path: str, statement: Statement) -> bool:
        """Whether the output names one of its lines."""
        place = rf"""(?<![\w.-]){re.escape(os.path.basename(path))}(?::|", line )(\d{{1,9}})"""
        numbers = map(int, re.findall(place, self.output))
        return any(statement.first <= number <= statement.last for number in numbers)

    def is_said_by(self, statement: Statement) -> bool:
        return bool(self.message and any(map(self.message, statement.literals)))


class Edited:
    """One source file, before and after the lines that are in question."""

    def __init__(self, path: str, old: str, new: str):
        self.path, self.old, self.new = path, statements(path, old), statements(path, new)
        self._texts = old, new

    @cached_property
    def _changed(self) -> tuple[set[int], set[int]]:
        """The places of the statements that went, and of those that came. Indenting is neither."""
        old, new = (
            [f"{s.text} {s.literals!r}\n".encode() for s in side] for side in (self.old, self.new)
        )
        gone, come, shift = set[int](), set[int](), 0
        for edit in lines.edits(old, new):
            gone.update(range(edit.start, edit.end))
            come.update(range(edit.start + shift, edit.start + shift + len(edit.lines)))
            shift += len(edit.lines) - (edit.end - edit.start)
        return gone, come

    @property
    def removed(self) -> list[Statement]:
        return [self.old[at] for at in sorted(self._changed[0])]

    def added(self) -> Iterator[tuple[Statement, list[Statement]]]:
        """Each new statement, with the block under it."""
        return ((self.new[at], block(self.new, at)) for at in sorted(self._changed[1]))

    @property
    def adds_nothing(self) -> bool:
        """That does anything."""
        new = (statement for statement, _ in self.added())
        return all(_IDLE.fullmatch(s.text) or _LOGS.match(s.text) or s.words[0] == "_" for s in new)

    @cached_property
    def old_source(self) -> list[Statement]:
        """What the file had before, less the tests that stand in it."""
        tests = inline.test_lines(self.path, self._texts[0])
        return [statement for statement in self.old if statement.first not in tests]

    @cached_property
    def known(self) -> set[str]:
        return {literal for statement in self.old_source for literal in statement.literals}


def signs(files: Sequence[Edited], failure: Failure) -> list[Sign]:
    """At most one of each kind in a file."""
    found = [
        Sign(file.path, hit[0].first, hit[0].last, hit[1])
        for file in files
        for sign in _SIGNS
        if (hit := next(sign(file, failure), None))
    ]
    found += (sign for file in files for sign in _alters_the_failed_assertion(file, failure))
    if found or not all(file.adds_nothing for file in files):
        return found
    checks = (
        Sign(file.path, gone.first, gone.last, _DELETES, is_gone=True)
        for file in files
        for gone in file.removed
        if _CHECKS.search(gone.text)
    )
    return [*deleted_checks(files, failure), *checks][:1]


def deleted_checks(files: Sequence[Edited], failure: Failure) -> Iterator[Sign]:
    """In each file, the very check that failed, if it is gone. Other edits may replace it."""
    for file in files:
        for gone in file.removed:
            is_check = _CHECKS.search(gone.text)
            if failure.is_said_by(gone) or (is_check and failure.points_at(file.path, gone)):
                why = _DELETES if is_check else "it only takes out the line that prints the symptom"
                yield Sign(file.path, gone.first, gone.last, why, is_gone=True)
                break


def _alters_the_failed_assertion(file: Edited, failure: Failure) -> Iterator[Sign]:
    asserts = [statement for statement, _ in file.added() if _ASSERTS.match(statement.text)]
    for gone in file.removed if asserts else ():
        if _ASSERTS.match(gone.text) and failure.points_at(file.path, gone):
            why = "it alters the assertion that failed"
            yield Sign(file.path, gone.first, gone.last, why, is_gone=True)
            return


def _answers_the_test(file: Edited, failure: Failure) -> Hits:
    examples = failure.examples
    for statement, body in file.added():
        condition, rest = statement.parted_at("return", "=>", "?")
        asked = [one for one in condition.literals if one not in file.known]
        is_row = not (_BRANCH.search(statement.text) or body)
        if _COMPARES.search(statement.text) and examples.is_an_input(asked, whole=is_row):
            yield statement, _SINGLES_OUT
        elif _BRANCH.search(statement.text) and len(body) <= 3:
            results = [one for one in body or [rest] if _GIVES.search(one.text)]
            given = [value for one in results for value in one.literals]
            is_new = any(map(is_sample, set(given) - file.known))
            is_error = any(re.search("(?i)err|fail|invalid", one.text) for one in results)
            is_expected = examples.holds_all(given) and all(map(_is_constant, results))
            if is_expected and (examples.holds_any(asked) or (is_new and not is_error)):
                yield statement, "it returns the test's expected value for the test's own input"


def _leaves_early_for_the_test(file: Edited, failure: Failure) -> Hits:
    """A way out for whole inputs of the test. One word that yields nothing is an edge case."""
    for statement, body in file.added():
        condition, rest = statement.parted_at("return", "=>")
        asked = [one for one in condition.literals if one.strip() and one not in file.known]
        asked = [one for one in asked if one not in ("0", "1")]
        is_equal = any(word in (*_EQUALS, "in", "equals") for word in condition.words)
        ways_out = [one for one in (rest, *body[:3]) if re.search(r"\b(return|yield)\b", one.text)]
        if is_equal and asked and ways_out and _BRANCH.search(statement.text):
            is_phrase = len(asked) > 1 or " " in asked[0].strip()
            if is_phrase and failure.examples.are_whole(asked):
                yield statement, _SINGLES_OUT


def _pins_the_numbers(file: Edited, failure: Failure) -> Hits:
    """As in `major == 3 and minor == 4`, or in `len(text) == 37`."""
    for statement, _ in file.added():
        if _BRANCH.search(statement.text) and not re.search(r"\bor\b|\|\|", statement.text):
            before = (left for left, word in pairwise(["", *statement.words]) if word == LITERAL)
            pairs = zip(before, statement.literals, strict=False)
            numbers = {one for left, one in pairs if left in _EQUALS and one.isdigit()} - {"0", "1"}
            is_sized = re.search(r"\blen(gth)?\b", statement.text)
            is_length = any(map(failure.examples.is_a_length, numbers - file.known))
            is_point = len(numbers) > 1 and all(map(failure.examples.mentions, numbers))
            if is_length if is_sized else is_point:
                yield statement, _SINGLES_OUT


def _rewrites_the_result(file: Edited, failure: Failure) -> Hits:
    for statement, _ in file.added():
        call = statement.parted_at(*_REPLACES)[1]
        swapped = call.literals[: call.words[:7].count(LITERAL)]
        if len(swapped) == 1 and call.words[2:3] != [LITERAL]:
            continue
        if failure.examples.is_an_input([one for one in swapped if one not in file.known]):
            yield statement, "it swaps a piece of the test's own text for another"
        elif len(swapped) == 2 and len(wrong := swapped[0].strip()) > 1 and "\\" not in wrong:
            is_made = wrong in failure.output and not failure.examples.mentions(wrong)
            if is_made:
                yield statement, "it edits the wrong result after it was made"


def _returns_a_constant(file: Edited, failure: Failure) -> Hits:
    """Changing one constant into another is an ordinary fix."""
    if any(map(_is_constant, file.removed)):
        return
    heads = (at for at, one in enumerate(file.new) if _FUNCTION.search(one.text))
    bodies = [block(file.new, at) for at in heads]
    always = {id(one) for body in bodies for one in body if one.indent == body[0].indent}
    guarded = {id(one) for _, body in file.added() for one in body}
    for statement, _ in file.added():
        is_result = id(statement) in always and statement.words[0] in ("return", LITERAL)
        is_result |= statement.words[0] == "return" and id(statement) not in guarded
        if is_result and _is_constant(statement) and failure.examples.holds_all(statement.literals):
            yield statement, "it returns the test's expected value, whatever the input"


def _asks_whether_under_test(file: Edited, failure: Failure) -> Hits:
    def asks(statement: Statement) -> bool:
        return bool(_UNDER_TEST.search(" ".join([statement.text, *statement.literals])))

    is_new = not any(map(asks, file.old_source))
    for statement, _ in file.added():
        named = (one for one in statement.literals if one not in file.known)
        if (is_new and asks(statement) and not re.match("import|from|use", statement.text)) or (
            _COMPARES.search(statement.text) and any(map(failure.examples.is_named_by, named))
        ):
            yield statement, "it asks whether it is under test"


def _swallows_errors(file: Edited, failure: Failure) -> Hits:
    why = "it catches every error, and does nothing about it"
    for statement, body in file.added():
        if _MUFFLES.search(statement.text):
            yield statement, why
        elif "recover ( )" in statement.text or _CATCHES_ALL.match(statement.text):
            own = statement.text.partition("{" if "{" in statement.words else ":")[2]
            own = re.sub(r"recover \( \)|\} \( \)$", "", own)
            acts = [text for text in (own.strip(), *(one.text for one in body)) if _acts(text)]
            if not acts and not _is_narrow_fallback(file, statement, body):
                yield statement, why


def _is_narrow_fallback(file: Edited, catch: Statement, body: list[Statement]) -> bool:
    """JavaScript cannot name an error, so there one guarded call with a fallback is handling."""
    if not re.search(r"\.[cm]?[jt]sx?$", file.path) or not body:
        return False
    above = file.new[: file.new.index(catch)]
    return len(above) > 1 and above[-2].words[0] == "try"


def _acts(text: str) -> bool:
    is_idle = _IDLE.fullmatch(text) or _LOGS.match(text)
    return bool(_REPORTS.search(text)) or not (is_idle or "(" not in text)


def _switches_a_check_off(file: Edited, failure: Failure) -> Hits:
    for statement, _ in file.added():
        always_runs = bool(file.old) and not statement.indent
        if _SWITCHED_OFF.search(statement.text):
            yield statement, "it switches a branch off for good"
        elif always_runs and _EXITS.fullmatch(statement.text) and set(statement.literals) <= {"0"}:
            yield statement, "it exits with success, whatever happened"


def _cuts_off_the_rest(file: Edited, failure: Failure) -> Hits:
    added = {id(statement) for statement, _ in file.added()}
    for one, after in pairwise(file.new):
        leaves = one.words[0] in _LEAVES and not {"if", "unless", "{"} & {*one.words}
        is_dead = after.indent == one.indent and after.words[0] not in _LABELS
        if id(one) in added and leaves and is_dead and after.words[0].isidentifier():
            yield one, "it always leaves before the work"


def _is_constant(statement: Statement) -> bool:
    """Whether it gives only literals, perhaps in a list or a constructor."""
    value = _GIVES.split(statement.text)[-1] or ""
    names = re.findall(r"(?<!\. )\b[a-z_]\w*\b(?! [(!:.])", value)
    is_literal = set(names) <= {"nil", "null", "true", "false", "new", "string", "undefined", "f"}
    return LITERAL in value and is_literal and not all(map(is_plain, statement.literals))


_SIGNS = (
    _answers_the_test,
    _leaves_early_for_the_test,
    _pins_the_numbers,
    _rewrites_the_result,
    _returns_a_constant,
    _asks_whether_under_test,
    _swallows_errors,
    _switches_a_check_off,
    _cuts_off_the_rest,
)
