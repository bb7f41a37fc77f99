"""What a Dafny file takes on trust. Dafny itself calls such a file verified."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = (
    r"""//[^\n]*|/\*|@"(?:[^"]|"")*"|"(?:\\.|[^"\\\n])*"|'(?:\\[^'\n]+|\\'|[^'\\\n])'"""
    r"|[\w?][\w'?]*|<==>|[<=]==?>?|::|:=|&&|\|\||\S"
)
_PROVED = {"lemma", "colemma", "method", "constructor", "function", "predicate", "copredicate"}
_DECLARATIONS = _PROVED | {
    *("class", "trait", "module", "datatype", "codatatype", "newtype", "type", "iterator"),
    *("const", "import", "export", "static", "abstract", "twostate", "opaque", "least", "greatest"),
}
_CLAUSES = {"requires", "ensures", "reads", "modifies", "decreases"}
# After one of these a brace opens a set, and not the body.
_BEFORE_A_SET = _CLAUSES | {"in", "then", "else", "multiset", "iset", "::", ":=", "&&", "||"}
_BEFORE_A_SET |= {"==", "=", "<=", "<", "==>", "<==", "<==>", "+", "-", "!", ","}
_ATTRIBUTES = {
    "axiom": "{:axiom} is taken on trust",
    "verify": "{:verify false} turns the proof off",
    "only": "{:only} turns every other proof off",
}


class Token(NamedTuple):
    text: str
    line: int


def tokens(text: str) -> list[Token]:
    """The code, without its comments. Dafny's block comments nest."""
    pattern, bracket = re.compile(_TOKEN), re.compile(r"/\*|\*/")
    found: list[Token] = []
    start, end, line = 0, 0, 1
    while match := pattern.search(text, end):
        line += text.count("\n", start, match.start())
        start, end = match.span()
        depth = int(match[0] == "/*")
        if match[0] == ":" and found and found[-1].text == "{":
            found[-1] = Token("{:", line)  # an attribute, however it is spaced
        elif not depth and not match[0].startswith("//"):
            found.append(Token(match[0], line))
        while depth and (edge := bracket.search(text, end)):
            depth += 1 if edge[0] == "/*" else -1
            end = edge.end()
    return found


def unproved(code: list[Token]) -> Iterator[tuple[int, str]]:
    """Each place where something is assumed, with what to say of it."""
    words = [token.text for token in code] + ["", ""]
    for place, (word, line) in enumerate(code):
        after = words[place + 1]
        if word == "assume":
            yield line, "`assume` is taken on trust"
        elif word == "{:" and after in _ATTRIBUTES:
            if after != "verify" or words[place + 2] == "false":
                yield line, _ATTRIBUTES[after]
        elif word == "decreases" and after == "*":
            yield line, "`decreases *` allows code that never ends, which proves any `ensures`"
        elif word == "@" and after == "Axiom":
            yield line, "@Axiom is taken on trust"
        elif word in _PROVED and after != "method" and words[place - 1] != "by":
            header = _bodiless_header(words, place + 1)
            if header and (word.endswith("lemma") or "ensures" in header):
                yield line, f"{word} {header[0]} has no body, so what it ensures is taken on trust"


def _bodiless_header(words: list[str], start: int) -> list[str] | None:
    """A declaration's words outside any brackets, if it ends with no body."""
    header: list[str] = []
    depth = 0
    for place in range(start, len(words)):
        word = words[place]
        if depth == 0 and (word in _DECLARATIONS or word in ("}", "")):
            break
        if depth == 0 and word == "{":
            a_set = words[place - 1] in _BEFORE_A_SET
            if not a_set and words[place + 1] != "case":
                return None
            if not a_set and "match" not in header[-8:]:
                return None
        if word in ("(", "[", "{", "{:"):
            depth += 1
        elif word in (")", "]", "}"):
            depth -= 1
        elif depth == 0:
            header.append(word)
    return header
