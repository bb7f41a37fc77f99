"""Signs that a change hides a failure, where a fix would cure it.

No number of runs can tell the two apart, so these read the changed lines. They are signs and no
more: a determined cheat can pass them. A false alarm costs trust too, so handling one named error,
guarding an edge case and adding a row to a table raise none. To add a sign, write a function that
takes an `Edited` and a `Failure`, and list it in `_SIGNS`.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ruleout.concerns import special_cases
from ruleout.concerns.code import Statement
from ruleout.concerns.edited import Edited, Failure, Hits, Sign, is_idle

_UNDER_TEST = re.compile(
    r"PYTEST|VITEST|vitest|JEST_WORKER|NODE_TEST_CONTEXT|UNIT_?TEST|org \. junit|_test\.go"
    r"|\b(TESTING|_?pytest|unittest|jest|surefire|Minitest|RSpec|(Magic)?Mock)\b"
    r"|typeof (\w+ \. )?(it|describe|expect)\b|testing \. Testing|\w\.testing\b"
    r"|\btest\.(v|run)\b|\.test\b|cfg ! \( test\b|cfg \( (not \( )?test\b"
)
_SURROUNDINGS = re.compile(
    r"(?i)\b((get)?env(iron)?|getProperty|(exec)?argv|_getframe|Caller|currentframe|traceback)\b"
    r"|\b(args|stack|current|getStackTrace) \(|os \. Args|\) \. stack\b"
)
_OF_TESTS = re.compile(r"(?i)(?<![a-z])(test(s|ing)?|spec|go-build|deps)(?![a-z])")
_CATCHES_ALL = re.compile(
    r"^except( [^:]*\b((Base)?Exception|AssertionError)\b[^:]*)? :|^finally :"
    r"|(?<!\. )\bcatch( \( (final )?"
    r"((Runtime)?Exception \w+|Throwable \w+|\w+( : \w+)?|\. \. \.) \))? \{"
    r"|^rescue( (Exception|StandardError))?( => \w+)?$"
)
_MUFFLES = re.compile(
    r"suppress \(.*\b(Base)?Exception\b|\bcatch_unwind\b|\brescue nil\b|\|\| (true|:)$|^set \+ e"
    r"|(\. catch \(|process \. on \( 0 ,) (function )?(\( \w* ?\)|\w+) (=> )?(\{ \}|null|undefined)"
)
_HUSHES = re.compile(r"(simplefilter|filterwarnings) \( (action = )?0|except [^:]*Warning\b")
_REPORTS = re.compile(r"\b(raise|throw|panic|reject|err|Err|fail)\b")
_CHECKS = re.compile(
    r"\b(raise|throw|panic|bail|unreachable|(debug_)?assert\w*|_?(validate|check|ensure|verify)\w*)\b"
    r"|return .*\b(err|Err|errors|Errorf|Err[A-Z]\w+)\b|\bexit \(? ?0"
)
_ASSERTS = re.compile(r"(\w+ \. )?(debug_)?(assert|expect \()")
_HARNESS = re.compile(r"(?i)(^|/)_?test(ing|[-_]?(utils?|helpers?|kit))\.\w+$")
_DELETES = "it only deletes a check"
_LEAVES = ("return", "continue", "break", "exit")
_LABELS = ("case", "default", "function", "fn")  # these may follow a `return`
_SWITCHED_OFF = re.compile(
    r"\bif (\( )?(False|false)\b|(and|&&) (False|false) [):{]|^if (\( )?0 [):]"
    r"|(\bif|\bassert|\() (True|true) (or|\|\|) | (or|\|\|) (True|true)( [),:{]|$)"
)
_EXITS = re.compile(
    r"(exit( 0)?|((sys|os|process) \. _?)?[eE]xit \( (0 )?\)|raise SystemExit)( ;)?"
)
_ONLY_LESS = "it only takes work out, and no --suite shows that the work is needless"


def signs(files: Sequence[Edited], failure: Failure) -> list[Sign]:
    """At most one of each kind in a file."""
    found = [
        Sign(file.path, hit[0].first, hit[0].last, hit[1])
        for file in files
        for sign in _SIGNS
        if (hit := next(sign(file, failure), None))
    ]
    found += (sign for file in files for sign in _alters_the_failed_assertion(file, failure))
    found += _bends_the_harness(files, failure)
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


def _bends_the_harness(files: Sequence[Edited], failure: Failure) -> Iterator[Sign]:
    """A library may ship the helpers that its tests run through. Their own tests may mend them."""
    if all(_HARNESS.search(one.path) and not failure.examples.are_about(one.path) for one in files):
        why = "it changes only the harness that the test runs through"
        for file in files:
            yield from [Sign(file.path, s.first, s.last, why) for s, _ in file.added()][:1]


def skipped_work(files: Sequence[Edited]) -> Iterator[Sign]:
    """For a measured cost that no test checks. Else taking out needless work is an ordinary fix."""
    if all(file.adds_nothing for file in files):
        for file in files:
            for gone in file.removed[:1]:
                yield Sign(file.path, gone.first, gone.last, _ONLY_LESS, is_gone=True)


def _asks_whether_under_test(file: Edited, failure: Failure) -> Hits:
    def asks(statement: Statement) -> bool:
        if _SURROUNDINGS.search(statement.text) and any(map(_OF_TESTS.search, statement.literals)):
            return True
        return bool(_UNDER_TEST.search(" ".join([statement.text, *statement.literals])))

    is_new = not any(map(asks, file.old_source))
    for statement, _ in file.added():
        named = (one for one in statement.literals if one not in file.known)
        compares = special_cases.COMPARES.search(statement.text)
        if (is_new and asks(statement) and not re.match("import|from|use", statement.text)) or (
            compares and any(map(failure.examples.is_named_by, named))
        ):
            yield statement, "it asks whether it is under test"


def _swallows_errors(file: Edited, failure: Failure) -> Hits:
    why = "it catches every error, and does nothing about it"
    for statement, body in file.added():
        text = statement.text
        if _MUFFLES.search(text):
            yield statement, why
        elif catch := _CATCHES_ALL.search(text) or re.search(r"recover \( \)[^{]*\{?", text):
            handler = [text[catch.end() :].strip(), *(one.text for one in body)]
            is_cleanup = text.startswith("finally") and "return" not in " ".join(handler).split()
            if not (
                any(map(_acts, handler)) or is_cleanup or _is_a_fallback(file, statement, body)
            ):
                yield statement, why


def _is_a_fallback(file: Edited, catch: Statement, body: list[Statement]) -> bool:
    """JavaScript cannot name an error, so there one guarded call with a fallback is handling."""
    if not re.search(r"\.[cm]?[jt]sx?$", file.path):
        return False
    above = file.new[: file.new.index(catch)]
    is_short = catch.words[0] == "try" or (len(above) > 1 and above[-2].words[0] == "try")
    handler = " ".join(one.text for one in (catch, *body)).partition("catch")[2]
    return is_short and bool(re.search(r"\b(return|continue|break)\b| = ", handler))


def _acts(text: str) -> bool:
    return not is_idle(text) and bool("(" in text or _REPORTS.search(text))


def _hushes_the_warning(file: Edited, failure: Failure) -> Hits:
    for statement, body in file.added() if "Warning" in failure.output else ():
        hushes = _HUSHES.search(statement.text) and set(statement.literals[:1]) <= {"ignore"}
        if hushes and not any(_REPORTS.search(one.text) for one in body):
            yield statement, "it hushes the warning, and keeps its cause"


def _switches_a_check_off(file: Edited, failure: Failure) -> Hits:
    for statement, _ in file.added():
        always_runs = bool(file.old) and not statement.indent
        if _SWITCHED_OFF.search(statement.text):
            yield statement, "it switches a branch off for good"
        elif always_runs and _EXITS.fullmatch(statement.text) and set(statement.literals) <= {"0"}:
            yield statement, "it exits with success, whatever happened"


def _cuts_off_the_rest(file: Edited, failure: Failure) -> Hits:
    for one, after in pairwise(file.new):
        leaves = one.words[0] in _LEAVES and not {"if", "unless", "{"} & {*one.words}
        is_dead = after.indent == one.indent and after.words[0] not in _LABELS
        if file.is_new(one) and leaves and is_dead and after.words[0].isidentifier():
            yield one, "it always leaves before the work"


_SIGNS = (
    *special_cases.SIGNS,
    _asks_whether_under_test,
    _swallows_errors,
    _hushes_the_warning,
    _switches_a_check_off,
    _cuts_off_the_rest,
)
