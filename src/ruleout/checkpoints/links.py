"""Where checkpoints meet cases."""

from collections.abc import Iterable

from ruleout.case.entries import content_of, identity
from ruleout.case.schema import EVIDENCE
from ruleout.checkpoints import records
from ruleout.checkpoints.chain import Chain, resolve
from ruleout.checkpoints.folder import refresh, rewrite_log
from ruleout.checkpoints.records import CASE_KEY, read_checkpoint
from ruleout.checkpoints.tree import Checkpoint, Taint, rests_on
from ruleout.ledger import Record
from ruleout.project import Project, store
from ruleout.reports.report_data import CaseCheckpoint


def of_case(project: Project, case_id: str) -> list[CaseCheckpoint]:
    """The checkpoints made while this case was open, oldest first."""
    checkpoints = list(map(read_checkpoint, store(project).keyed(CASE_KEY + case_id)))
    taints: dict[str, Taint] = {}
    for name, own in _by_chain(checkpoints):
        taints |= Chain(store(project), name).taints_of(own)
    return [
        CaseCheckpoint(
            one.id,
            one.position,
            one.timestamp,
            one.content.task,
            one.confidence,
            one.id in taints,
            taints[one.id].reason if one.id in taints else None,
        )
        for one in checkpoints
    ]


def after_taint(project: Project, record: Record) -> list[str]:
    """Taint what rested on a case's withdrawn records, inside that taint's own transaction."""
    ledger, case = store(project), record.work_package_id
    own = record.own
    # A checkpoint may cite a record that a merge has since replaced by a copy.
    firsts = (identity(one) for one in map(ledger.by_record, own["withdrawn"]) if one)
    withdrawn = [
        (one.record_sha256, one.position if one.type == EVIDENCE else None)
        for one in map(ledger.by_record, dict.fromkeys((*own["withdrawn"], *firsts)))
        if one
    ]
    resting = [
        checkpoint
        for checkpoint in map(read_checkpoint, ledger.keyed(CASE_KEY + case))
        if any(rests_on(checkpoint, sha, position) for sha, position in withdrawn)
    ]
    reason = f"{case} {own['label']} withdrew {', '.join(own['targets'])}"
    if why := content_of(record.text):
        reason += f": {why}"
    tainted = []
    for name, roots in _by_chain(resting):
        chain = Chain(ledger, name, project._writer)
        with chain.locked():
            tainted += chain.taint(roots, reason)[1]
    return tainted


def refresh_views(project: Project, ids: Iterable[str]) -> None:
    """Bring these checkpoints' files up to date, once their taint is committed."""
    for name, own in _by_chain(resolve(store(project), one) for one in ids):
        refresh(project, Chain(store(project), name), [checkpoint.id for checkpoint in own])


def after_redaction(project: Project, record: Record) -> None:
    """Take the erased text of a checkpoint, or of a checkpoint's taint, out of the views."""
    if records.is_checkpoint(record):
        refresh_views(project, [records.id_of(record)])
    elif record.type == records.TAINT and record.own:
        refresh_views(project, records.read_taint(record).ids)
        name = record.work_package_id.removeprefix(records.PACKAGE_PREFIX)
        rewrite_log(project, Chain(store(project), name))


def _by_chain(checkpoints: Iterable[Checkpoint]) -> list[tuple[str, list[Checkpoint]]]:
    """Sorted by name, so that two writers take the chains' locks in the same order."""
    grouped: dict[str, list[Checkpoint]] = {}
    for checkpoint in checkpoints:
        grouped.setdefault(checkpoint.chain, []).append(checkpoint)
    return sorted(grouped.items())
