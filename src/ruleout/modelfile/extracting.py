"""`extract`: the part of a command's output that is to be read."""

import json
import re
from collections.abc import Iterable
from typing import Self

from ruleout import limits
from ruleout.modelfile.doubts import Doubt
from ruleout.modelfile.matchers import PatternMatcher
from ruleout.modelfile.sections import Section
from ruleout.quick_typing import NamedTuple
from ruleout.text import clip

_MOST_VALUES = 100


class Extracted(NamedTuple):
    """Each distinct value, the one that counts first, with the doubt if it reads otherwise."""

    values: dict[str, Doubt | None]
    problem: str = ""  # why there is none. It never quotes the output
    doubt: Doubt | None = None


class Extract(NamedTuple):
    """One of the two is set. Both go into a check's signature."""

    path: str | None = None
    pattern: str | None = None

    @classmethod
    def load(cls, table: Section, key: str) -> Self:
        given = table.values[key]
        if isinstance(given, dict):
            return cls(pattern=_pattern(table.section(key).only(["match"])))
        if not isinstance(given, str):
            raise table.expected(key, "a JMESPath expression in quotes, or { match = 'RE' }")
        import jmespath

        try:
            jmespath.compile(given)
        except (ValueError, RecursionError):
            raise table.error(
                key,
                f"{clip(given, 60)!r} is not JMESPath. Write a path such as data.lost, with no"
                " leading dot, or length(items). For text, write { match = 'RE' }.",
            ) from None
        return cls(path=given)

    def of(self, chunks: Iterable[str]) -> Extracted:
        pieces, size = [], 0
        for chunk in chunks:
            pieces.append(chunk)
            if (size := size + len(chunk)) > limits.EXTRACT_BYTES:
                over = f"the output is over the limit of {limits.EXTRACT_BYTES:,} bytes for extract"
                return Extracted({}, f"{over}. Filter it.")
        text = "".join(pieces)
        return _by_pattern(self.pattern, text) if self.pattern else _by_path(self.path, text)


def _pattern(table: Section) -> str:
    from ruleout.modelfile.patterns import misspelling
    from ruleout.regex import compiled

    if "match" not in table.values:
        raise table.expected("match", "a pattern with one group")
    pattern = PatternMatcher.load(table, "match").pattern
    if fault := misspelling(pattern):
        raise table.error("match", fault)
    if compiled(pattern, groups=True).groups != 1:
        mend = "Put (...) round the value, as in 'lost: (\\d+)', and write any other as (?:...)."
        raise table.error("match", f"needs exactly one group. {mend}")
    return pattern


def _by_path(path: str | None, text: str) -> Extracted:
    import jmespath

    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        mend = "Mend the command, or extract with { match = 'RE' }."
        return Extracted({}, f"the output is not the one JSON value that extract expects. {mend}")
    try:
        value = jmespath.search(path, document)
    except (ValueError, TypeError, ArithmeticError, RecursionError):
        return Extracted({}, "extract calls a function that does not fit the output. Mend it.")
    if value is None:
        return Extracted({}, "extract finds no value in the output. Mend its path, or the command.")
    return Extracted(
        {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False): None}
    )


def _by_pattern(pattern: str, text: str) -> Extracted:
    """The last match counts, as the last number does."""
    from ruleout.regex import compiled

    text = text.encode(errors="replace").decode()
    several = "extract matches more than once, and an earlier match reads otherwise"
    places: dict[str, int] = {}
    last = None
    for found in compiled(pattern, groups=True).finditer(text):
        if found[1] and not found[1].isspace():
            last = found
            if len(places) < _MOST_VALUES:
                places.setdefault(found[1], found.start(1))
    if last is None:
        return Extracted(
            {}, "extract finds no value in the output. Mend its pattern, or the command."
        )
    others = {v: Doubt(several, ("Narrow its pattern",), text, at) for v, at in places.items()}
    # Where the pattern does not say what is beside the group, `(\d+)` may take 234 from `1,234`.
    start, end = last.span(1)
    before = text[max(0, start - 2) : start] if start == last.start() else ""
    after = text[end : end + 2] if end == last.end() else ""
    doubt = None
    cut_before = last[1][0].isdigit() and re.search(r"(\d[.,]?|(?<!\w)-)\Z", before)
    if cut_before or (last[1][-1].isdigit() and re.match(r"[.,]?\d|e[-+]", after)):
        mend = "Let its group take all of it, as (-?[\\d.,]+) does"
        doubt = Doubt("extract takes only a part of a number", (mend,), text, start)
    return Extracted(
        {last[1]: None} | {v: d for v, d in others.items() if v != last[1]}, doubt=doubt
    )
