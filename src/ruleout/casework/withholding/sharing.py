"""A case as it may be committed: without its output, but for what is out there already.

The committed bundle is itself the list of what is shared. An output that it holds stays in it.
"""

import json
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import cast

from ruleout import limits
from ruleout.case.entries import Entry
from ruleout.case.payloads import Event, Observed
from ruleout.case.replay import apply
from ruleout.case.state import State
from ruleout.casework.withholding.disclosure import parts_of
from ruleout.errors import BadInput
from ruleout.ledger import Record
from ruleout.ledger.records import MANGLED
from ruleout.ledger.withholding import Fuller, in_parts, is_withheld, stands_in
from ruleout.project import Project, case_folder, root
from ruleout.text import read_text

_PATHS = (os.path.abspath, os.path.realpath)


def is_committed_place(project: Project, target: str) -> bool:
    """Whether a path lies under `investigations/`, by its name or by where its links lead."""
    top = os.path.join(root(project), "investigations")
    return any(f"{as_(target)}/".startswith(f"{as_(top)}/") for as_ in _PATHS)


def committed_texts(project: Project, case: str) -> Iterator[str]:
    """Line by line and unverified, so that both sides of a conflict count."""
    with suppress(BadInput):
        file = os.path.join(case_folder(project, case), "case.jsonl")
        for line in read_text(file, limits.BUNDLE_BYTES).split("\n"):
            with suppress(*MANGLED):
                text = json.loads(line)["record"]["text"]
                text.encode()
                yield text


def with_shared(project: Project, case: str, records: Sequence[Record]) -> list[Record]:
    """With the output that a colleague has published since the store took these records in."""
    committed = Fuller(committed_texts(project, case))
    return [r._replace(text=committed.whole(r) or r.text) if is_withheld(r) else r for r in records]


def to_publish(
    project: Project, case: str, records: Sequence[Record], share: Collection[str] = ()
) -> list[Record]:
    """The records for the folder of this case. `share` has the hashes of more to leave whole."""
    committed = Fuller(committed_texts(project, case))
    states: dict[str, State] = {}
    found = []
    for record in records:
        text = record.text
        if text is not None and "ruleout" in record.attributes:
            text = committed.whole(record)
            if text is None and record.record_sha256 not in share:
                text = _public_text(project, record, records, states)
        found.append(record._replace(text=text or record.text))
    return found


def _public_text(
    project: Project, record: Record, records: Sequence[Record], states: dict[str, State]
) -> str | None:
    """None where there is nothing to leave out."""
    if is_withheld(record):
        return None
    if "parts" in record.attributes["ruleout"]:
        return in_parts((record.text or "").split("\n", 2)[1])
    if not stands_in(in_parts("{}"), record.attributes):
        return None
    # It is from before version 3, so it is parted now, in the light of the records before it.
    name = record.work_package_id
    state = states.setdefault(name, State(name))
    own = [each for each in records if each.work_package_id == name]
    for earlier in own[len(state.entries) :]:
        if earlier.position >= record.position:
            break
        apply(state, earlier)
    facts = record.attributes | record.attributes["ruleout"]
    entry = Entry(record, facts | {"copied": {}}, native=True)
    details = entry.details.copy()
    if entry.event is Event.OBSERVED:
        from ruleout.casework.withholding.summarising import reading_of

        flags = cast(Observed, entry.facts)
        details["reading"] = reading_of(root(project), state, flags, details, entry.content)
    # Its attributes are out of reach, so only a search's kind is of use among the facts.
    parts = parts_of(entry.event, {"search": facts.get("search", {})}, details, entry.content, {})
    return in_parts(parts.public) if parts.is_private else None
