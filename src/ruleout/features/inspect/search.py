"""`search`: whether a symptom was seen before."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, NamedTuple

from ruleout import limits
from ruleout.case.state import State
from ruleout.casework.case_search.matching import Query, match
from ruleout.casework.case_search.similar import skimmed
from ruleout.casework.cases import known_cases, load
from ruleout.casework.committed import files_of
from ruleout.command.arguments import Arg
from ruleout.command.paint import Paint
from ruleout.errors import BadInput, Damage, NeedsUpgrade
from ruleout.features.inspect.list import CaseSummary, summary_line, summary_of, summary_of_unread
from ruleout.project import Project, has_store, store
from ruleout.text import clip, read_text

_ESCAPED_ACCENT = r"\\u0(0[c-f]|[12]|3[0-6])"  # a bundle is written in ASCII


class Hit(NamedTuple):
    id: str
    excerpt: str


class Match(NamedTuple):
    case: str
    summary: CaseSummary
    hits: list[Hit]
    withdrawn: Sequence[str] = ()  # those of the hits that no longer count


class Matches(NamedTuple):
    query: str
    matches: list[Match]
    total: int = 0  # how many cases match, shown or not


def search(
    project: Project,
    text: Annotated[
        str, Arg('Words in any order, an error message, or a "phrase in quotes"', spread=True)
    ],
    *,
    limit: Annotated[int, Arg("The most cases to show", metavar="N")] = 10,
) -> Matches:
    """Find the cases whose records hold these words, or whose symptom has most of them.

    The best come first. Each is shown with its cause, so that a symptom seen before need not be
    solved again. Committed cases are searched too.
    """
    if not text.strip() or limit < 1:
        raise BadInput("give some text to search for, and a --limit above 0.")
    query = Query(text)
    ranked, unread = [], []
    for name in _candidates(project, query):
        try:
            state = _state(project, name)
        except (Damage, NeedsUpgrade) as error:
            # It may well match, so it is named, after those that do.
            unread.append(Match(name, summary_of_unread(name, error), []))
            continue
        if found := match(state, query):
            last = state.entries[-1].record.created_at
            ranked.append((round(found.score, 6), bool(state.cause), last, name))
    best = [_shown(project, name, query) for *_, name in sorted(ranked, reverse=True)[:limit]]
    return Matches(text, [*best, *unread][:limit], len(ranked))


def _candidates(project: Project, query: Query) -> list[str]:
    """The cases that may match, by the store's index and by the bare text of their bundles."""
    needles = {term.needle for term in query.terms}
    holders = {n: store(project).packages_holding(n) for n in needles if has_store(project)}

    def may_match(name: str) -> bool:
        if holders and query.is_met(lambda term: name in holders[term.needle]):
            return True
        with suppress(BadInput):
            text = read_text(files_of(project, name)[1], limits.BUNDLE_BYTES).lower()
            if re.search(_ESCAPED_ACCENT, text):
                return True
            return query.is_met(lambda term: term.needle in text)
        return not needles

    return list(filter(may_match, known_cases(project)))


def _state(project: Project, name: str) -> State:
    if not (has_store(project) and store(project).count(name)):
        with suppress(BadInput, Damage):  # loading it says what is wrong
            return skimmed(project, name)
    return load(project, name).state


def _shown(project: Project, name: str, query: Query) -> Match:
    try:
        case = load(project, name)
        summary, found = summary_of(case), match(case.state, query)
    except (Damage, NeedsUpgrade) as error:
        return Match(name, summary_of_unread(name, error), [])
    lines = found.lines if found else []
    hits = [Hit(line.entry.label, line.excerpt) for line in lines]
    return Match(name, summary, hits, [line.entry.label for line in lines if not line.stands])


def render(result: Matches, paint: Paint) -> str:
    lines = []
    for one in result.matches:
        lines.append(summary_line(one.summary, paint))
        lines += [f"  cause: {clip(chain, 200)}" for chain in one.summary.chains]
        for hit in one.hits:
            mark = paint(" (withdrawn)", "warn") if hit.id in one.withdrawn else ""
            lines.append(f"  {hit.id}{mark}: {hit.excerpt}")
    if result.total > len(result.matches):
        lines.append(
            f"The best {len(result.matches):,} of {result.total:,}. For more, raise --limit."
        )
    return "\n".join(lines) or "No case matches."
