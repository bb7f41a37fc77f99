"""How well one case answers a query, and which of its lines show that.

A query is words and quoted phrases. A case matches when each is somewhere in its records, in any
order. It also matches when it holds the query letter for letter, or when its symptom has most of
the words, since people seldom describe a symptom twice in the same way.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple
from unicodedata import normalize

from ruleout.case.entries import Entry
from ruleout.case.state import State
from ruleout.text import clip, unaccented

WORD = r"[^\W_]+"
_COMMON = {
    *("a", "an", "and", "are", "as", "at", "be", "but", "by", "for", "from", "has", "have", "in"),
    *("is", "it", "its", "of", "on", "or", "s", "t", "that", "the", "this", "to", "was", "were"),
    *("when", "with"),
}
# Each ending, with the fewest letters that must stay.
_ENDINGS = {"ies": 4, "ied": 4, "ing": 4, "ed": 3, "es": 4, "s": 3, "e": 4, "y": 4}
_QUOTED = '["\u201c\u201d]([^"\u201c\u201d]+)["\u201c\u201d]'
_MOST_TERMS, _MOST_HITS, _MOST_PLACES = 24, 3, 2000
# A word starts after what is no letter, or at a capital, as in `OperationalError`.
_START = r"(?:(?<![^\W_])|(?<=[a-z])(?=[A-Z]))"
_UNSPACED = "\u0e00"  # from Thai on, come the scripts that put no space between words
# What a term is worth, by where it was found.
_SYMPTOM, _CAUSE, _ELSEWHERE, _WITHDRAWN = 3.0, 2.0, 1.0, 0.25


@lru_cache(4096)
def stem(word: str) -> str:
    """The start that a word shares with its other forms: `drop` for `dropped` and for `drops`."""
    for ending, least in () if word.endswith(("ss", "eed")) else _ENDINGS.items():
        if word.endswith(ending) and len(start := word.removesuffix(ending)) >= least:
            is_doubled = ending in ("ed", "ing") and start[-1] == start[-2] and len(start) > 3
            return start[:-1] if is_doubled and start[-1] not in "ls" else start
    return word


def stems(text: str) -> list[str]:
    """Each once, in order. Words such as `the` are left out."""
    words = re.findall(WORD, text.lower())
    return list(dict.fromkeys(stem(word) for word in words if word not in _COMMON))


class Term(NamedTuple):
    needle: str  # in lower case; whatever holds the term holds this, however that is escaped
    pattern: re.Pattern[str]


class Query:
    def __init__(self, text: str):
        text = unaccented(text)
        quoted = [phrase for phrase in re.findall(_QUOTED, text) if phrase.strip()]
        self.phrases = [_term(phrase, whole=True) for phrase in quoted[:_MOST_TERMS]]
        words = stems(re.sub(_QUOTED, " ", text))[:_MOST_TERMS]
        self.words = [_term(word, whole=word.isdigit()) for word in words]
        self.terms = [*self.phrases, *self.words]
        typed = (word for word in re.findall(WORD, text.lower()) if word not in _COMMON)
        self.very_words = [_term(word, whole=True) for word in islice(typed, _MOST_TERMS)]
        self.exact = Term("", re.compile(re.escape(text.strip()), re.IGNORECASE))

    def is_met(self, holds: Callable[[Term], bool]) -> bool:
        """Whether every phrase and most of the words are there, which any match needs."""
        enough = not self.words or 2 * sum(map(holds, self.words)) > len(self.words)
        return enough and all(map(holds, self.phrases))


def _term(text: str, *, whole: bool) -> Term:
    text = text.strip()
    body = r"\s+".join(map(re.escape, text.split()))
    start = _START if text[0].isalnum() and text[0] < _UNSPACED else ""
    end = r"(?![^\W_])" if whole and text[-1].isalnum() and text[-1] < _UNSPACED else ""
    needle = max(re.findall(WORD, text.lower()), key=len, default="")
    return Term(needle, re.compile(f"{start}(?i:{body}){end}"))


class Line(NamedTuple):
    """The line of one record that holds the most of a query."""

    entry: Entry
    excerpt: str
    terms: frozenset[Term]
    stands: bool


class Found(NamedTuple):
    score: float
    lines: list[Line]


def match(state: State, query: Query) -> Found | None:
    worth: dict[Term, float] = {}
    lines = []
    for entry in state.entries:
        line, held = _read(state, entry, query)
        value = _ELSEWHERE if state.stands(entry.label) else _WITHDRAWN
        worth |= {term: max(value, worth.get(term, 0)) for term in held}
        lines += [line] if line else []
    cause = unaccented(" ".join(f"{name} {state.hypotheses[name].chain}" for name in state.cause))
    symptom = unaccented(f"{state.case} {state.symptom}")
    for text, value in ((cause, _CAUSE), (symptom, _SYMPTOM)):
        worth |= {term: value for term in (*query.terms, query.exact) if term.pattern.search(text)}
    has_all = query.terms and all(term in worth for term in query.terms)
    in_symptom = query.words and query.is_met(
        lambda term: term in worth if term in query.phrases else worth.get(term) == _SYMPTOM
    )
    if not (has_all or in_symptom or query.exact in worth):
        return None
    lines.sort(key=lambda line: (line.stands, len(line.terms)), reverse=True)
    count = len(query.terms) + 1
    together = len(lines[0].terms) / count if lines and lines[0].stands else 0
    score = sum(worth.values()) / count + 2 * together**2 + bool(has_all)
    # The very words, side by side, outweigh other forms of them even in a symptom.
    places = (symptom, *(unaccented(line.excerpt) for line in lines if line.stands))
    is_verbatim = any(all(w.pattern.search(text) for w in query.very_words) for text in places)
    return Found(score + _SYMPTOM * is_verbatim, _telling(lines))


def _read(state: State, entry: Entry, query: Query) -> tuple[Line | None, set[Term]]:
    said = normalize(
        "NFC", "\n".join([entry.content, entry.record.title, *_strings(entry.details)])
    )
    bare = unaccented(said)
    lowered = bare.lower()
    places: dict[int, dict[Term, int]] = {}  # by where each line starts
    for term in (query.exact, *query.terms):
        if term.needle in lowered:
            for found in islice(term.pattern.finditer(bare), _MOST_PLACES):
                start = said.rfind("\n", 0, found.start()) + 1
                places.setdefault(start, {}).setdefault(term, found.start())
    if not places:
        return None, set()
    start, best = max(places.items(), key=lambda place: len(place[1]))
    start = max(start, best.get(query.exact, min(best.values())) - 40)
    excerpt = clip(said[start : start + 1200].partition("\n")[0], 140)
    line = Line(entry, excerpt, frozenset(best), state.stands(entry.label))
    return line, {term for terms in places.values() for term in terms}


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)


def _telling(lines: list[Line]) -> list[Line]:
    """Of lines that come best first: enough to show each term, then others as good as the best."""
    chosen: list[Line] = []
    for line in lines:
        if line.terms.difference(*(other.terms for other in chosen)):
            chosen.append(line)
    chosen += [line for line in lines if line.terms >= lines[0].terms and line not in chosen]
    return chosen[:_MOST_HITS]
