"""Keeping the store in step with a case that others go on with.

A clone or a pull brings a bundle that holds more than the store. A command that only reads takes
the case from that bundle. One that writes first brings the store up to it. If a colleague has
merged this store's records into theirs, the originals here are retired for that history, which
holds a copy of each. From then on both stores give the same records, labels and seal.
"""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress

from ruleout.case.entries import identity
from ruleout.case.merging.comparing import Relation, compare
from ruleout.case.replay import check_readable
from ruleout.casework import sealing
from ruleout.casework.committed import may_have_news
from ruleout.errors import BadInput, Conflict, Damage
from ruleout.ledger import Record, Store
from ruleout.ledger.records import REDACTION, RETIRED
from ruleout.ledger.restoring import restore
from ruleout.ledger.signing.bundles import Bundle, versions_to_restore
from ruleout.project import Project, copies, root, store
from ruleout.text import counted, listed


def news(
    project: Project, case: str, records: Sequence[Record]
) -> tuple[Bundle | None, str | None]:
    """The committed bundle if the store should follow it, and why if the two need a merge.

    Outside git nothing is pulled, so there a store that lacks sealed records has lost them.
    """
    if not records:
        return sealing.committed_bundle(project, case), None
    if not may_have_news(project, case, records) or not os.path.exists(f"{root(project)}/.git"):
        return None, None
    try:
        bundle = sealing.committed_bundle(project, case)
    except (BadInput, Damage) as error:
        return None, "git left a conflict in its files" if error.code == "conflict" else None
    if bundle is None:
        return None, None
    found = compare(case, records, bundle.store.records(case))
    if found.relation is Relation.BEHIND and not copies.is_ahead(project, case):
        if can_follow(store(project), bundle.store.records(case)[found.fork :]):
            return bundle, None
        found = found._replace(relation=Relation.DIVERGED)
    bundle.store.close()
    apart = "the store and the committed case have gone on separately"
    return None, apart if found.relation is Relation.DIVERGED else None


def can_follow(ledger: Store, records: Sequence[Record]) -> bool:
    """A store holds each text once, and two people can write the very same: an acceptance, say."""
    return not any(ledger.by_text(record.text_sha256) for record in records)


def follow(project: Project, source: Store, case: str, ours: Sequence[Record]) -> list[str]:
    """Make the source's history of a case the store's. It must hold all of `ours`.

    Gives what the user should know of the labels of their own records.
    """
    theirs = source.records(case)
    check_readable(case, theirs)
    fork = compare(case, ours, theirs).fork
    linked = [record for record in source.scan() if record.work_package_id != case]
    new = sorted([*linked, *theirs[fork:]], key=lambda record: record.position)
    versions = versions_to_restore(source, new)
    heads = {(n, kind): sha for n in source.packages() for kind, sha in source.heads(n).items()}
    writers = {record.record_sha256: record.writer for record in new}
    ledger = store(project, create=True)
    with ledger.db.transaction(None):
        now = [record.record_sha256 for record in ledger.records(case)]
        if now[: len(theirs)] == [record.record_sha256 for record in theirs]:
            return []  # another process has just done the same
        if now != [record.record_sha256 for record in ours]:
            raise Conflict(f"{case} was written to meanwhile. Nothing was imported; try again.")
        if ours[fork:]:
            ledger.retire(list(ours[fork:]))
        items = [record.item() for record in new]
        restore(ledger, versions, items, heads, writers, continuing=case)
        erase_originals(ledger, case)
        filled = ledger.fill(case, (record.text for record in theirs))
    if filled or any(record.type == REDACTION for record in new):
        copies.refresh(project, case)
    copies.keep(project, case)
    return _moved(ours[fork:], theirs)


def fill_from(project: Project, case: str, texts: Iterable[str | None]) -> list[str]:
    """Take from a fuller copy the output that the store lacks. Says so if there was any."""
    if not (filled := store(project).fill(case, texts)):
        return []
    copies.refresh(project, case)
    return [f"It brought the output of {counted(filled, 'record')} of {case}."]


def erase_originals(ledger: Store, case: str) -> None:
    """A text that was redacted must not stay behind in a record that is retired."""
    every = ledger.every_record(case)
    erased = {identity(record) for record in every if record.text is None}
    for record in every:
        if record.text is not None and identity(record) in erased:
            ledger.redact(record, "its copy was redacted", RETIRED)


def _moved(ours: Sequence[Record], theirs: Sequence[Record]) -> list[str]:
    there = {identity(record): record for record in theirs}
    moved = []
    for record in ours:
        with suppress(KeyError):
            was, now = (r.attributes["ruleout"]["label"] for r in (record, there[identity(record)]))
            moved += [f"{was} is {now}"] if was != now else []
    return [f"A merge renumbered your records: {listed(moved)}."] if moved else []
