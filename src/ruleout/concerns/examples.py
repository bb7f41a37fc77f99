"""The values that the failing tests are written with: their inputs, and what they expect."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os.path import basename

from ruleout.concerns.code import CODE, Statement, block, statements

_PLACEHOLDER = re.compile(r"(?i)(?<![a-z])(foo|bar|baz|qux|dummy|example|hello)(?![a-z])")
_NUMBERED = re.compile(r"(?!(sha|latin|https?|oauth|pop|log|ipv|vec|win|python)\d)[a-z]{3,}_?[0-3]")
_SCRAP = re.compile(r"(?=.*[][()])(?!.*(\[.*\]|\(.*\)))[^\w\s\\<>]{3,4}")  # with half a bracket
_WORD = r"[A-Za-z_]+(-[A-Za-z]+)*(-?\d{1,3})?"
_VOCABULARY = re.compile(
    rf"[A-Z_ ]+|\w/\w|-\w|(--|\*?\.|[$@%/:#]|\\+)?{_WORD}(:(//)?|[-=./(]|\(\))?|[<\[]{_WORD}[>\]]"
    r"|\d{1,4}|10+|3276[78]|6553[56]|86400|214748364[78]|429496729[56]"
    r"|(\.[a-z]{1,4})+|127\.0\.0\.1|0\.0\.0\.0"
    r"|(application|text|image|audio|video|multipart)/[\w+.-]*|(\\+.|\W){1,4}|%[0-9A-F]{2}"
)
_DEFINES = ("def", "class", "func", "function", "fn", "type", "struct")
_DECLARES = ("const", "let", "var", "static")


def is_plain(literal: str) -> bool:
    """Whether any code might hold it, as with 0, 1, "" and "-"."""
    return len(re.sub(r"\W", "", literal)) < 2 or literal in ("10", "16", "32", "64")


class Examples:
    """`files` holds the tests' text by path, and `names` are the tests that failed.

    A test lends what it names: the tables and helpers of its file, and the files of data that it
    reads. One that cannot be found by its name, as in a script, lends its whole file.
    """

    def __init__(self, files: Mapping[str, str], names: Iterable[str] = ()):
        titles = titles_of(names)
        code = [statements(path, text) for path, text in files.items()]
        own = [one for each in code for one in _with_helpers(each, code_of(each, titles))]
        found = own or [one for each in code for one in each]
        self._values = {_tidy(literal) for one in found for literal in one.literals}
        self._titles = titles
        self._strings = "\n".join(self._values)
        data = [text for path, text in files.items() if basename(path) in self._strings]
        self._strings = "\n".join([self._strings, *map(_tidy, data)])
        defined = (one.words[1] for one in own if one.words[0] in _DEFINES and one.words[1:])
        self._names = {name for name in defined if not name.startswith("__")}
        self._names |= {basename(path) for path in files if CODE.search(path)}

    def holds_all(self, literals: Sequence[str]) -> bool:
        telling = [one for one in literals if not is_plain(one)]
        return bool(telling) and self.are_whole(telling)

    def are_whole(self, literals: Sequence[str]) -> bool:
        return all(_tidy(one) in self._values for one in literals)

    def mentions(self, literal: str) -> bool:
        """Whether it is one of the values, or a piece of one."""
        return bool(_tidy(literal)) and _tidy(literal) in self._strings

    def is_made_from_another(self, literal: str) -> bool:
        """Whether it holds all the words of another value, as a result holds its input."""
        others = map(_words, self._values - self._titles - {_tidy(literal), "0", "1"})
        return is_sample(literal) and any(words and words <= _words(literal) for words in others)

    def is_named_by(self, literal: str) -> bool:
        """Whether it names a failing test, its file, or something that only the tests define."""
        is_part = len(literal) > 5 and any(name.startswith(literal) for name in self._names)
        return (is_part or literal in self._names) and not re.fullmatch("[a-z]+", literal)

    def has_the_word(self, word: str) -> bool:
        return bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", self._strings))

    def shares_a_placeholder(self, literal: str) -> bool:
        return any(map(self.has_the_word, re.findall(r"\b(?:foo|baz|qux)\b", literal)))

    def are_about(self, path: str) -> bool:
        """Whether their files are named after this one."""
        return any(basename(path).partition(".")[0] in name for name in self._names)

    def is_a_length(self, literal: str) -> bool:
        return any(literal == str(len(value)) for value in self._values if len(value) > 8)

    def is_an_input(self, literals: Sequence[str], whole: bool = False) -> bool:
        """Whether they are the tests' own values, and too particular to be a rule."""
        return any(
            _tidy(one) in self._values or (not whole and (self.mentions(one) or self._is_in(one)))
            for one in literals
            if is_sample(one)
        )

    def _is_in(self, literal: str) -> bool:
        return any(value in literal for value in self._values if is_sample(value))


def is_sample(literal: str) -> bool:
    """A keyword, a flag, a name or a scheme is the program's own. A phrase or a sample is not."""
    if len(_tidy(literal)) < 3:
        return False
    is_made_up = _PLACEHOLDER.search(literal) or _NUMBERED.fullmatch(literal)
    is_made_up = is_made_up or _SCRAP.fullmatch(literal)
    return bool(is_made_up) or not _VOCABULARY.fullmatch(literal.strip("^$ "))


def _with_helpers(code: Sequence[Statement], own: list[Statement]) -> list[Statement]:
    """These statements, and the definitions in the same file that they use."""
    used = {word for one in own for word in one.words if word.isidentifier()}
    found = list(own)
    for at, head in enumerate(code):
        name = head.words[1:2] if head.words[0] in (*_DEFINES, *_DECLARES) else head.words[:1]
        if not head.indent and name and name[0] in used - {"test", "it"}:
            found += (head, *block(code, at))
    return found


def _words(literal: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", literal.casefold()))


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
