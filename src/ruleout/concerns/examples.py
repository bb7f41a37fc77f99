"""The values that the failing tests are written with: their inputs, and what they expect."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ruleout.concerns.code import Statement, block, statements

_PLACEHOLDER = re.compile(r"(?i)(?<![a-z])(foo|bar|baz|qux|dummy|example|hello)(?![a-z])")


def is_plain(literal: str) -> bool:
    """Whether any code might hold it, as with 0, 1, "" and "-"."""
    return len(re.sub(r"\W", "", literal)) < 2 or literal in ("10", "16", "32", "64", "0.0", "1.0")


class Examples:
    """`files` holds the tests' text by path, and `names` are the tests that failed.

    A test that cannot be found by its name, as in a script, lends its whole file.
    """

    def __init__(self, files: Mapping[str, str], names: Iterable[str] = ()):
        titles = titles_of(names)
        code = [statements(path, text) for path, text in files.items()]
        own = [one for each in code for one in code_of(each, titles)]
        found = own or [one for each in code for one in each]
        self._values = {_tidy(literal) for one in found for literal in one.literals}
        self._strings = "\n".join(self._values)

    def holds_any(self, literals: Sequence[str]) -> bool:
        return any(_tidy(one) in self._values for one in literals if not is_plain(one))

    def holds_all(self, literals: Sequence[str]) -> bool:
        telling = [_tidy(one) for one in literals if not is_plain(one)]
        return bool(telling) and self._values.issuperset(telling)

    def is_an_input(self, literals: Sequence[str], whole: bool = False) -> bool:
        """Whether they are the tests' own values, and too particular to be a rule."""
        numbers = [one for one in literals if one.isdigit() and not is_plain(one)]
        if len(numbers) > 1 and self.holds_all(numbers) and not whole:
            return True
        for value in map(_tidy, literals):
            is_whole = value in self._values
            is_part = not whole and len(value) > 2 and value in self._strings
            is_sample = _PLACEHOLDER.search(value) or _is_particular(value, 5 if is_whole else 12)
            if (is_whole or is_part) and is_sample:
                return True
        return False


def _is_particular(value: str, least: int) -> bool:
    """A keyword, a flag, a name or a scheme is the program's own. A phrase or a sample is not."""
    if len(value) < least or re.fullmatch(r"[A-Z_ ]+|\W*[A-Za-z_-]+\W*|\W+", value):
        return False
    return len(re.findall(r"\w+", value)) > 1 or (value.isdigit() and value.rstrip("0") != "1")


def _tidy(literal: str) -> str:
    """The same for a string, for the pattern that matches it, and for either with other quotes."""
    return " ".join(re.sub(r"\\[nrt]|\\s[+*]?", " ", literal).replace("\\", "").split()).strip("^$")


def titles_of(names: Iterable[str]) -> set[str]:
    return {title for name in names for title in _titles(name)}


def _titles(name: str) -> Iterator[str]:
    """How a runner's name for a test may stand in its file."""
    bare = re.sub(r"\[.*\]$| \(.*\)$", "", name)
    yield re.split(r"::| > | \u203a ", bare)[-1]
    yield from re.findall(r"\b[Tt]est[A-Z_]\w*", bare)[-1:]
    yield from re.findall(r"\bTest[A-Z_]\w*(?=/)", bare)


def code_of(code: Sequence[Statement], titles: set[str]) -> list[Statement]:
    """Each such test's body, and the decorators that hold its parameters."""
    found: list[Statement] = []
    for at, head in enumerate(code):
        if titles.intersection([*head.words[:6], *head.literals[:1]]):
            first = at
            while first and code[first - 1].words[0] in ("@", "#"):
                first -= 1
            found += (*code[first : at + 1], *block(code, at))
    return found
