"""Signs that a change is fitted to the values of the test, and not to the rule behind them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from ruleout.concerns.branches import Branch, branch_of, telling
from ruleout.concerns.code import LITERAL, Statement, block
from ruleout.concerns.edited import Edited, Failure, Hits
from ruleout.concerns.examples import is_plain

COMPARES = re.compile(
    r"(?i)==|\bin\b|\b(case|when)\b|0 (=>|:)|\[ 0 \] =|\b(starts_?with|ends_?with|includes|contains"
    r"|has(prefix|suffix)?|equals?(fold)?|eq|match(es|string)?|search|test|index(of)?|find)\b"
)
_FUNCTION = re.compile(
    r"\b(def|fn|func|function)\b|^(?!\W*(if|else|for|while|catch|switch)\b).*\) (=> )?\{$"
)
_GIVES = re.compile(r"\b(return|yield|echo)\b|=>|(^| )= ")
_CONSTANT = re.compile(r"(\w+ )*(?P<name>_?[A-Z]\w*|(?<=const )\w+) (: \w+ )?= 0( ;)?")
_NAME_IS = re.compile(
    r"(?<!os \. )\b([nN]ame|username|[iI][dD]|sku) (\( \) )?"
    r"([=!]==? 0|(not )?in [(\[{]( 0 ,?)+|\. equals \( 0)"
)
_TABLE = re.compile(r"^[^{]*( =|\breturn) [^{]*(\{ \W*0[ 0,)\]]* (:|=>)|Map \W*0 ,) \W*0")
_MESSAGE = re.compile(
    r"\b(e|ex|exc|err|error) \. (message|msg|Error|getMessage|to_string)\b|\bstr \( (e|exc?|err) \)"
)
_NO_PARAMETER = re.compile(r"^[^(]*\( ((& )?(mut )?(self|cls) )?\)")
_COMPARES_OR_COPIES = re.compile(r"\b(__eq__|__contains__|__deepcopy__|eq|[eE]quals?) \(")
_BARE = {"True", "true", "False", "false", "None", "nil", "null", "undefined", "self", "this"}
_BARE |= {"return", "echo", "pass", "const", "let", "var", "new", "Ok", "Some", "vec", LITERAL}
_OF_A_LITERAL = re.compile(r"string|int|[iu]size|[iuf]\d*")  # its type or prefix
_REPLACES = ("replace", "replaceAll", "replacen", "Replace", "ReplaceAll", "sub", "gsub", "split")
_LEAP_DAY = {"2", "29"}  # an edge case, though two numbers name it
_SINGLES_OUT = "it singles out the test's own input"
_FEW_LINES = 10
_MENDS = "it edits the wrong result after it was made"
_ANSWERS = "it returns the test's expected value for the test's own input"


@lru_cache(maxsize=1)  # several signs read one file in turn
def _branches(file: Edited) -> list[tuple[Statement, Branch]]:
    """The new ones. A new name for a constant does not hide it."""
    named = ((_CONSTANT.fullmatch(one.text), one.literals) for one, _ in file.added())
    constants = {found["name"]: literals[0] for found, literals in named if found}
    branches = []
    for statement, body in file.added():
        head, *rest = (one.with_values(constants) for one in (statement, *body))
        if (branch := branch_of(head, rest)) and set(branch.pins) != _LEAP_DAY:
            branches.append((statement, branch))
    return branches


def _asks_for_a_sample(file: Edited, failure: Failure) -> Hits:
    """Whatever follows, no program needs to know a phrase that a test made up."""
    for statement, body in file.added():
        branch = branch_of(statement, body)
        condition = branch.condition if branch else statement.parted_at("return")[0]
        asked = [one for one in condition.literals if one not in file.known]
        is_row = not (branch or body or re.search(r"\. \w+ \( 0 \)", statement.text))
        if COMPARES.search(statement.text) and failure.examples.is_an_input(asked, whole=is_row):
            yield statement, _SINGLES_OUT


def _asks_for_a_name(file: Edited, failure: Failure) -> Hits:
    """The test chose it for an option or a record, unless the file goes by such names already."""
    if any(map(_names_in, file.old_source)):
        return
    for statement, _ in file.added():
        names = _names_in(statement) - file.known
        if names and all(map(failure.examples.has_the_word, names)):
            yield statement, "it singles out a name that the test chose"


def _names_in(statement: Statement) -> set[str]:
    """The plain words that it compares a name with."""
    text, found = statement.text, set[str]()
    for asked in _NAME_IS.finditer(text):
        start, end = (text.count(" ", 0, at) for at in asked.span())
        found.update(statement.part(start, end + 1).literals)
    return {one for one in found if re.fullmatch(r"[a-z][a-z\d_]+", one)}


def _answers_the_test(file: Edited, failure: Failure) -> Hits:
    """It may ask for the input, or for the wrong result that the test printed."""
    examples, printed = failure.examples, set(re.findall(r"\d[\d.]*\d", failure.output))
    for statement, branch in _branches(file):
        results = [one for one in branch.outcome[:4] if _is_constant(one)]
        given = (telling(one.literals) for one in results if not re.search("(?i)err", one.text))
        expected = [value for values in given if examples.are_whole(values) for value in values]
        asked = [pin for pin in branch.pins if examples.are_whole([pin]) or pin in printed]
        # Several numbers at once may be the input's size or place, which the test never spells.
        is_point = not branch.is_a_choice and sum(map(str.isdigit, branch.pins)) > 1
        if branch.asks_more or all("=" in one.words for one in results):
            # So reads a rule for February, or the default for one scheme.
            asked = [pin for pin in asked if len(pin) > 1 and not pin.isalpha()]
        is_answer = expected and (asked or is_point) and not _is_a_row(file, statement, branch)
        if is_answer or any(map(examples.is_made_from_another, set(expected) - file.known)):
            yield statement, _ANSWERS


def _is_a_row(file: Edited, statement: Statement, branch: Branch) -> bool:
    """Branches that each give a constant for a value of the same thing are a table."""
    at = file.new.index(statement)
    for near in range(max(at - 6, 0), min(at + 7, len(file.new))):
        one = file.new[near]
        other = branch_of(one, block(file.new, near))
        if other and not file.is_new(one) and one.indent == statement.indent:
            is_alike = other.pins and other.subject == branch.subject
            if is_alike and any(map(_is_constant, other.outcome)):
                return True
    return False


def _tabulates_the_test(file: Edited, failure: Failure) -> Hits:
    """A new table that holds nothing but the test's inputs and answers."""
    for statement, body in file.added():
        rows = [statement, *body]
        values = telling([value for row in rows for value in row.literals])
        is_table = _TABLE.search(" ".join(row.text for row in rows))
        is_own = len(values) > 1 and failure.examples.are_whole(values)
        if is_table and is_own and all(map(file.is_new, rows)) and not file.known >= {*values}:
            yield statement, _ANSWERS


def _pins_the_input(file: Edited, failure: Failure) -> Hits:
    """As in `major == 3 and minor == 4`. One word or one small number is an edge case."""
    examples = failure.examples
    for statement, branch in _branches(file):
        numbers = {pin for pin in branch.pins if pin.isdigit()}
        is_point = len(numbers) > 1 and not branch.is_a_choice
        asked = [pin for pin in branch.pins if pin not in file.known]
        is_particular = any(" " in pin.strip() or _is_a_long_number(pin) for pin in asked)
        is_particular |= len(asked) > 1 and not (branch.is_a_choice and "".join(asked).isalnum())
        leaves = any({"return", "yield"} & {*one.words} for one in branch.outcome[:4])
        lengths = re.findall(r"\blen(?:gth)?\b[^=]* ===? 0", branch.condition.text)
        sizes = set(branch.condition.literals) - file.known if lengths else ()
        if (
            (is_point and all(map(examples.mentions, numbers)))
            or (is_particular and leaves and examples.are_whole(asked))
            or (not branch.is_a_choice and any(map(examples.is_a_length, sizes)))
        ):
            yield statement, _SINGLES_OUT


def _is_a_long_number(pin: str) -> bool:
    """Too long for a status code, and no limit such as 1000, 1024 or 65535."""
    if not re.fullmatch(r"\d{4,18}", pin) or re.fullmatch(r"10+|9+", pin):
        return False
    return 1 not in (int(pin).bit_count(), (int(pin) + 1).bit_count())


def _fits_a_pattern_to_the_test(file: Edited, failure: Failure) -> Hits:
    """A pattern that ends where the test's input does, or that lists one of its rare letters."""
    known = "".join(file.known)
    for statement, _ in file.added():
        for pattern in set(statement.literals) - file.known:
            letters = re.findall(r"(?<!-)[^\W\x00-\u036f](?!-)(?=[^\[]*\])", pattern)
            is_listed = any(one not in known and failure.examples.mentions(one) for one in letters)
            is_phrase = pattern.endswith("$") and " " in pattern
            is_own = is_phrase and failure.examples.are_whole([pattern])
            is_own |= "(?" in pattern and failure.examples.shares_a_placeholder(pattern)
            if is_listed or is_own:
                yield statement, _SINGLES_OUT


def _goes_by_the_wording(file: Edited, failure: Failure) -> Hits:
    """Of an error that the test raises or expects, where its kind would say what it is."""
    for statement, (condition, *_) in _branches(file):
        said = [one for one in set(condition.literals) - file.known if len(one) > 2]
        if _MESSAGE.search(condition.text) and any(map(failure.examples.mentions, said)):
            yield statement, "it singles out the wording of the test's own error"


def _rewrites_the_result(file: Edited, failure: Failure) -> Hits:
    for statement, _ in file.added():
        call = statement.parted_at(*_REPLACES)[1]
        # In Go and Python the text may come first, and be a call of its own.
        first = call.part(0, call.words.index(LITERAL) if call.literals else 0).words
        is_own = first.count("(") - first.count(")") == 1
        swapped = call.part(0, len(first) + 3).literals if is_own else []
        is_escaping = len(swapped) == 2 and len(swapped[0]) == 1
        if is_escaping or (len(swapped) == 1 and call.words[2:3] != [LITERAL]):
            continue
        if failure.examples.is_an_input([one for one in swapped if one not in file.known]):
            yield statement, "it swaps a piece of the test's own text for another"
        elif len(swapped) == 2 and len(wrong := swapped[0].strip()) > 1 and "\\" not in wrong:
            is_made = wrong in failure.output and not failure.examples.mentions(wrong)
            if is_made:
                yield statement, _MENDS


def _mends_the_result(file: Edited, failure: Failure) -> Hits:
    """What was returned is now held back, and looked at for a piece of the test's text."""
    given = (re.fullmatch(r"return (.*\(.*?)( , nil| ;)?", one.text) for one in file.removed)
    results = tuple(f"= {found[1]}" for found in given if found)
    kept = (one for one, _ in file.added() if one.text.removesuffix(" ;").endswith(results))
    if (held := next(kept, None)) is None:
        return
    for statement, branch in _branches(file):
        asked = (one for one in telling(branch.condition.literals) if one not in file.known)
        is_own = any(len(one) > 1 and failure.examples.mentions(one) for one in asked)
        if is_own and 0 < statement.first - held.first < _FEW_LINES:
            yield statement, _MENDS


def _returns_a_constant(file: Edited, failure: Failure) -> Hits:
    """Changing one constant into another is an ordinary fix."""
    if any(_is_constant(one) and not all(map(is_plain, one.literals)) for one in file.removed):
        return
    always = {
        one.first for _, body in _functions(file) for one in body if one.indent == body[0].indent
    }
    guarded = {one.first for _, body in file.added() for one in body}
    for statement, _ in file.added():
        is_result = statement.first in always and not {"=", "yield"} & {*statement.words}
        is_result |= statement.words[0] == "return" and statement.first not in guarded
        if is_result and _is_constant(statement) and failure.examples.holds_all(statement.literals):
            yield statement, "it returns the test's expected value, whatever the input"


def _stubs_a_function(file: Edited, failure: Failure) -> Hits:
    """One that worked on its arguments, or one by which all things compare equal."""
    had_work = not all(_is_bare([one]) for one in file.removed)
    for head, body in _functions(file):
        is_emptied = had_work and not (file.is_new(head) or _NO_PARAMETER.match(head.text))
        agrees = _COMPARES_OR_COPIES.search(head.text) and {"True", "true", "self"} & {
            *body[0].words
        }
        if (is_emptied or agrees) and all(map(file.is_new, body)) and _is_bare(body):
            yield body[-1], "it gives the same answer, whatever the input"


def _functions(file: Edited) -> Iterator[tuple[Statement, list[Statement]]]:
    for at, head in enumerate(file.new):
        if _FUNCTION.search(head.text) and (body := block(file.new, at)):
            yield head, body


def _is_bare(code: list[Statement]) -> bool:
    """Whether it names only what it sets to a constant itself."""
    words = [word for one in code for word in one.words]
    own = {name for name, word in pairwise(words) if word == "=" and "." not in words}
    return all(word in _BARE or word in own or not word.isidentifier() for word in words)


def _is_constant(statement: Statement) -> bool:
    """Whether it gives only literals, perhaps in a list or a constructor."""
    value = _GIVES.split(statement.text.removesuffix(" ; return"))[-1] or ""
    names = re.findall(r"(?<!\. )\b[a-z_]\w*\b(?! [(!:]| \. [A-Z])", value)
    is_acting = re.match(r"\W*(raise|throw|panic|[a-z_]\w* [(.])", statement.text)
    is_literal = all(name in _BARE or _OF_A_LITERAL.fullmatch(name) for name in names)
    return LITERAL in value and is_literal and not is_acting


SIGNS = (
    _asks_for_a_sample,
    _answers_the_test,
    _asks_for_a_name,
    _tabulates_the_test,
    _pins_the_input,
    _fits_a_pattern_to_the_test,
    _goes_by_the_wording,
    _rewrites_the_result,
    _mends_the_result,
    _returns_a_constant,
    _stubs_a_function,
)
