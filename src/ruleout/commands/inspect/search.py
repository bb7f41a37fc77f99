"""`search`: whether a symptom was seen before."""

import re
from collections.abc import Iterator
from typing import Annotated, NamedTuple

from ruleout.case.schema import REPORT
from ruleout.casework.cases import Case, known_cases, load, stored_cases
from ruleout.casework.summaries import CaseSummary, summary_of, summary_of_unread
from ruleout.commands.arguments import Arg
from ruleout.commands.inspect.list import summary_line
from ruleout.commands.paint import Paint
from ruleout.errors import BadInput, NeedsUpgrade
from ruleout.project import Project, store
from ruleout.text import clip

_MOST_RECORDS = 2000
_COMMON_WORDS = "a an and are at by for from in is it of on or the to was when with"


class Hit(NamedTuple):
    id: str
    excerpt: str


class Match(NamedTuple):
    case: str
    summary: CaseSummary
    hits: list[Hit]


class Matches(NamedTuple):
    query: str
    matches: list[Match]


def search(
    project: Project,
    text: Annotated[str, "An error message, or a symptom in your own words"],
    *,
    limit: Annotated[int, Arg("The most cases to show", metavar="N")] = 10,
) -> Matches:
    """Find cases that hold this text, or whose symptom shares most of its words.

    Each is shown with its cause, so that a symptom seen before need not be solved again.
    """
    query = text.strip().lower()
    if not query or limit < 1:
        raise BadInput("give some text to search for, and a --limit above 0.")
    terms = [w for w in dict.fromkeys(re.findall(r"\w+", query)) if w not in _COMMON_WORDS.split()]
    stems = [word[:-1] if len(word) > 4 else word for word in terms[:12]]
    stored = set(stored_cases(project))
    names = set(known_cases(project)) - stored
    if stored:
        found = store(project).search(query, field="all", limit=_MOST_RECORDS)
        for stem in stems:
            found += store(project).search(stem, type=REPORT, limit=_MOST_RECORDS)
        names |= {record.work_package_id for record in found} & stored
    ranked = []
    for name in names:
        try:
            case = load(project, name)
        except NeedsUpgrade as error:
            # It may well match, so it is named, after those that do.
            ranked.append((0.0, "", Match(name, summary_of_unread(name, error), [])))
            continue
        hits = _hits(case, query)
        symptom = f"{name} {case.state.symptom}".lower()
        share = sum(stem in symptom for stem in stems) / max(len(stems), 1)
        if hits or share > 0.5:
            match = Match(name, summary_of(case), hits)
            ranked.append((share + bool(hits), match.summary.updated_at, match))
    ranked.sort(key=lambda row: row[:2], reverse=True)
    return Matches(text, [match for *_, match in ranked[:limit]])


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)


def _hits(case: Case, query: str) -> list[Hit]:
    hits = []
    for entry in case.state.entries:
        said = "\n".join([entry.content, entry.record.title, *_strings(entry.details)])
        if (at := said.lower().find(query)) >= 0:
            start = max(said.rfind("\n", 0, at) + 1, at - 40)
            hits.append(Hit(entry.label, clip(said[start:].split("\n")[0], 140)))
            if len(hits) == 3:
                break
    return hits


def render(result: Matches, paint: Paint) -> str:
    lines = []
    for match in result.matches:
        lines.append(summary_line(match.summary, paint))
        lines += [f"  cause: {clip(chain, 200)}" for chain in match.summary.chains]
        lines += [f"  {hit.id}: {hit.excerpt}" for hit in match.hits]
    return "\n".join(lines) or "No case matches."
