"""`account --suggest`: leads for the ids that no cause explains."""

from collections.abc import Sequence

from ruleout.calls import call
from ruleout.case import events
from ruleout.casework.cases import Case
from ruleout.casework.pending import new_record
from ruleout.casework.writing import Written, commit
from ruleout.errors import Refused
from ruleout.features.accounting import comparing
from ruleout.gate.remedies import CHAIN
from ruleout.gate.rule import Step
from ruleout.project import mask
from ruleout.tables import exports, suggesting
from ruleout.tables.columns import literal
from ruleout.tables.suggesting import Suggested
from ruleout.text import printable

_RESTATES = "; this column may only restate the symptom"


def search(
    case: Case, leaders: Sequence[str], file: str, id: str | None, without: Sequence[str]
) -> tuple[Written, Suggested]:
    """The record says that a search was made, and holds no value of the table."""
    project, look = case.project, comparing.symptom_look(case)
    left = comparing.unexplained_ids(case, look, leaders)
    if not left:
        raise Refused("every id is explained already.", remedy=call("status"))
    explained = set(comparing.kept_ids(project, look.flags["ids"])).difference(left)
    found = suggesting.suggest(file, project.folder, left, list(explained), id, without)
    read = [
        mask(project, printable(one)) for one in exports.described(literal(file), project.folder)
    ]
    searched = events.SUGGESTED({}, {"exports": read})
    title = f"Searched {found.rows:,} rows for conditions, and found {len(found.suggestions)}"
    return commit(case, lambda now: new_record(now.state, searched, title)), found


def lines(found: Suggested, unexplained: int) -> list[str]:
    absent = f" The table has {found.found:,} of them." * (found.found < unexplained)
    head = f"{unexplained:,} unexplained, among {found.rows:,} rows.{absent}"
    if not found.suggestions:
        return [f"{head} No condition stands out from chance. Try a table with other columns."]
    width = min(70, max(len(one.where) for one in found.suggestions))
    return [
        f"{head} Found on half of the rows, and counted on all:",
        *(
            f"  {number}. {printable(one.where):{width}}   explains {one.explained:,},"
            f" spares {one.spared:,}{_RESTATES * one.restates}"
            for number, one in enumerate(found.suggestions, 1)
        ),
    ]


def first_step(found: Suggested, file: str) -> list[Step]:
    # What may restate the symptom comes after the other leads, unless they spare nine in ten.
    leads = sorted(found.suggestions, key=lambda s: (s.spared > 9 * s.explained, s.restates))
    queries = [f"select {found.selects} from {literal(file)} where {one.where}" for one in leads]
    why = "a lead: it still needs your chain, and then a witness"
    return [Step(call("account", "NAME", chain=CHAIN, sql=query), why) for query in queries[:1]]
