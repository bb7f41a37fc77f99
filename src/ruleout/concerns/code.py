"""Source code in any language, as statements of words and literals. Pygments does the lexing."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

CODE = re.compile(
    r"\.(pyi?|[cm]?[jt]sx?|go|rs|java|kts?|scala|groovy|rb|php|pl|lua|[ch]|cc|[ch]pp|cs|swift|exs?"
    r"|sh|bash|vue|svelte)$"
)
LITERAL = "0"
_LONGEST_FILE = 2_000_000  # anything larger is generated, and lexing it takes many seconds
_QUOTES = re.compile(r"""(?s)[a-zA-Z#]{0,3}("{3}|'{3}|["'`/])(.*)\1[a-z#]*""")
_BEFORE_A_BLOCK = (")", "try", "catch", "finally", "else")  # its brace may have a line of its own
_NUMBER_FORMS = re.compile(r"_|(?<=\d)(\.0+)?[LlFfDdUun]*$")
_ENDS = re.compile(r"""^[}"'`]+|(\$?\{|["'`]+)$""")  # of a piece of a template


class Statement(NamedTuple):
    """A line of code without its comments, and the lines that an open bracket joins to it."""

    first: int  # lines count from 1
    last: int
    indent: int
    words: list[str]  # names, keywords and operators. A literal stands here as LITERAL
    literals: list[str]  # strings without their quotes, and numbers

    @property
    def text(self) -> str:
        return " ".join(self.words)

    def part(self, start: int, end: int | None = None) -> "Statement":
        """The words between two places, with their literals."""
        first, last = self.words[:start].count(LITERAL), self.words[:end].count(LITERAL)
        return self._replace(words=self.words[start:end], literals=self.literals[first:last])

    def with_values(self, constants: Mapping[str, str]) -> "Statement":
        """With each of these names as the literal that it stands for."""
        own = iter(self.literals)
        named = [word for word in self.words if word == LITERAL or word in constants]
        return self._replace(
            words=[LITERAL if word in constants else word for word in self.words],
            literals=[next(own) if word == LITERAL else constants[word] for word in named],
        )

    def parted_at(self, *words: str) -> tuple["Statement", "Statement"]:
        """What comes before the first of these words, and the rest."""
        at = next((at for at, word in enumerate(self.words) if word in words), len(self.words))
        return self.part(0, at), self.part(at)


@lru_cache(maxsize=64)
def statements(path: str, text: str) -> list[Statement]:
    """None for a file that is no code."""
    found: list[Statement] = []
    lines, brackets = text.split("\n"), list[str]()
    for line, end, word, literal in _tokens(path, text):
        is_joined = bool(brackets) and brackets[-1] != "{"
        is_joined |= word == "{" and bool(found) and found[-1].words[-1] in _BEFORE_A_BLOCK
        if not found or (line > found[-1].last and not is_joined):
            start = lines[line - 1].expandtabs(4)
            found.append(Statement(line, end, len(start) - len(start.lstrip()), [], []))
        found[-1] = found[-1]._replace(last=end)
        found[-1].words.append(word)
        found[-1].literals.extend([] if literal is None else [literal])
        if word in ("(", "[", "{"):
            brackets.append(word)
        elif word in (")", "]", "}") and brackets:
            brackets.pop()
    return found


def block(code: Sequence[Statement], at: int) -> list[Statement]:
    """The statements that are indented under this one."""
    end = at + 1
    while end < len(code) and code[end].indent > code[at].indent:
        end += 1
    return list(code[at + 1 : end])


def _tokens(path: str, text: str) -> Iterator[tuple[int, int, str, str | None]]:
    """Each token's first and last line, its word, and its value if it is a literal."""
    from itertools import groupby

    from pygments.lexers import get_lexer_for_filename
    from pygments.token import Comment, Number, String
    from pygments.util import ClassNotFound

    name = re.sub(r"\.[cm]?([jt]s)x?$", r".\1", path)
    try:
        lexer = get_lexer_for_filename(name if CODE.search(path) else "script.sh")
    except ClassNotFound:
        return
    if len(text) > _LONGEST_FILE or not (CODE.search(path) or re.match(r"#!.*sh\b", text)):
        return
    line = 1
    lexed = lexer.get_tokens_unprocessed(text + "\n")

    def joins(token: tuple[int, Any, str]) -> tuple[bool, bool]:
        """Lexers give a string in pieces, and some give `==` as two signs."""
        is_string = token[1] in String and token[1] not in String.Doc
        return is_string, not is_string and token[1] not in Comment and not token[2].strip("=!<>|&")

    for (is_string, is_sign), group in groupby(lexed, joins):
        parts = [(kind, value) for _, kind, value in group]
        whole = [(parts[0][0], "".join(value for _, value in parts))]
        for kind, value in whole if is_string or is_sign else parts:
            end = line + value.rstrip("\n").count("\n")
            if is_string:
                quoted = _QUOTES.fullmatch(value)
                yield line, end, LITERAL, quoted[2] if quoted else _ENDS.sub("", value)
            elif kind in Number:
                yield line, end, LITERAL, value if "x" in value else _NUMBER_FORMS.sub("", value)
            elif kind not in String.Doc and (kind not in Comment or kind in Comment.Preproc):
                words = re.findall(r"\w+|[=!<>|&]+|\S", value)
                yield from ((line, end, w, w if w == LITERAL else None) for w in words)
            line += value.count("\n")
