"""Across cases: which there are, and whether a symptom was seen before."""

import re
from collections.abc import Iterator
from typing import Annotated, NamedTuple

from ruleout.case.schema import REPORT
from ruleout.errors import BadInput, Damage
from ruleout.ops.arguments import Arg
from ruleout.ops.cases import Case, known_cases, load, stored_cases
from ruleout.ops.project import Project, current_case, store
from ruleout.rules.uncertainties import fix_result
from ruleout.rules.verdict import verdict_of
from ruleout.text import clip

_MOST_RECORDS = 2000
_COMMON_WORDS = "a an and are at by for from in is it of on or the to was when with"


class CaseSummary(NamedTuple):
    case: str
    state: str
    symptom: str
    cause: list[str]
    chains: list[str]
    verdict: str  # confirmed, the qualifiers, or the state
    records: int
    updated_at: str
    current: bool
    fix: str | None = None  # whether the latest one worked


class Cases(NamedTuple):
    cases: list[CaseSummary]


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


def summary_of(case: Case) -> CaseSummary:
    state = case.state
    return CaseSummary(
        case.id,
        state.phase,
        clip(state.symptom, 300),
        list(state.cause),
        [state.hypotheses[name].chain for name in state.cause],
        verdict_of(case.inquiry(verified=bool(state.cause))),
        len(case.records),
        case.records[-1].created_at,
        case.id == current_case(case.project),
        fix_result(state),
    )


def list_cases(project: Project) -> Cases:
    """List all cases, the latest first. One that only a committed bundle holds is among them."""
    found = []
    for name in known_cases(project):
        try:
            found.append(summary_of(load(project, name)))
        except Damage as error:
            found.append(
                CaseSummary(name, "damaged", error.message, [], [], "damaged", 0, "", False)
            )
    return Cases(sorted(found, key=lambda summary: summary.updated_at, reverse=True))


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
        case = load(project, name)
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
