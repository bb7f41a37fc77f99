"""Anchoring a case outside the store: its seal, and its bundle beside it."""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from shlex import quote

from ruleout import limits
from ruleout.calls import call
from ruleout.case.merging.comparing import Comparison, Relation, compare
from ruleout.casework.committed import MERGE, files_of
from ruleout.casework.withholding.sharing import to_publish
from ruleout.errors import BadInput, Damage
from ruleout.files import write_file
from ruleout.ledger import Record, Store
from ruleout.ledger.signing.bundles import Bundle, read_bundle, write_bundle
from ruleout.ledger.signing.notes import encoded
from ruleout.ledger.signing.seals import Seal, departure, read_seal
from ruleout.ledger.verification import verify_package
from ruleout.project import Project, case_folder, root, shown, store
from ruleout.project.keys import signer
from ruleout.quick_typing import NamedTuple
from ruleout.text import counted, read_text, unknown

_ATTRIBUTES = """\
# Review pages fold these files, and leave each case's report open.
.gitattributes linguist-generated gitlab-generated
*/case.jsonl linguist-generated gitlab-generated
*/seal linguist-generated gitlab-generated
*/*-log.md linguist-generated gitlab-generated
*/work-package.md linguist-generated gitlab-generated
"""


class SealInfo(NamedTuple):
    size: int
    root: str  # base64, as the seal's file has it
    key: str


class Sealed(NamedTuple):
    case: str
    size: int
    root: str
    key: str
    seal: str
    bundle: str
    key_file: str
    previous_key: str | None  # where the seal that this one replaces was another key's
    shared: Mapping[str, str] = {}  # by label, the output that `--share` published
    stage: str = ""  # the `git add` for what was written


def seal_case(project: Project, case_id: str, share: Collection[str] = ()) -> Sealed:
    """Write the case's seal and bundle, unless that would cover up damage.

    `share` has the hashes of the records whose output is to be published.
    """
    ledger = store(project)
    if not ledger.count(case_id):
        raise unknown("case", case_id, ledger.packages())
    key, key_file = signer(project)
    seal_file, bundle_file = files_of(project, case_id)
    # The lock keeps a slower sealer from putting an older seal over a newer one.
    with ledger.transaction(case_id):
        old = check_sound(project, ledger, case_id)
        text, new = write_bundle(
            ledger, case_id, key, lambda held: to_publish(project, case_id, held, share)
        )
        write_file(bundle_file, text)
        # An equal seal stays as it is, since others may have added their signatures to it.
        if old is None or info_of(old) != info_of(new):
            write_file(seal_file, new.note)
    # One file for all cases, since GitLab reads it from the target branch. Users may edit it.
    attributes = os.path.join(root(project), "investigations", ".gitattributes")
    if not os.path.lexists(attributes):
        write_file(attributes, _ATTRIBUTES)
    files = shown(project, seal_file), shown(project, bundle_file)
    previous_key = str(old.key) if old and old.key != new.key else None
    return Sealed(case_id, *info_of(new), *files, key_file, previous_key)


def seal_faults(project: Project, case_id: str, records: Sequence[Record]) -> list[str]:
    """How all of a case's records, in ledger order, fail its seal. With no seal, they do not."""
    try:
        found = committed_seal(project, case_id)
    except Damage as error:
        return [error.message]
    fault = found and departed(project, found, records)
    return [fault] if fault else []


def seal_of(project: Project, case_id: str) -> SealInfo | None:
    """The case's seal, if it has one whose signature holds."""
    try:
        found = committed_seal(project, case_id)
    except Damage:
        return None
    return info_of(found) if found else None


def committed_seal(project: Project, case: str) -> Seal | None:
    file = files_of(project, case)[0]
    if not os.path.exists(file):
        return None
    found = open_seal(project, file)
    if found.case != case:
        raise Damage(f"{shown(project, file)} is the seal of another case, {found.case!a}.")
    return found


def committed_bundle(project: Project, case: str) -> Bundle | None:
    """The case's bundle, which must be the one that its seal stands for."""
    found = committed_seal(project, case)
    seal_file, file = files_of(project, case)
    if not os.path.exists(file):
        if found is None:
            return None
        raise Damage(
            f"{case} is sealed, but neither the store nor {shown(project, file)} holds its "
            "records. Restore that file from git, or the store from a backup."
        )
    bundle = open_bundle(project, file)
    if bundle.seal.case != case or (found and info_of(found) != info_of(bundle.seal)):
        bundle.store.close()
        raise Damage(
            f"{shown(project, file)} is not the bundle that {shown(project, seal_file)} stands "
            "for: its case, records or key differ. Restore both files from one commit."
        )
    return bundle


def open_seal(project: Project, file: str) -> Seal:
    try:
        return read_seal(read_text(file, limits.SEAL_BYTES).strip() + "\n")
    except (BadInput, Damage) as error:
        _refuse_conflict(project, file, limits.SEAL_BYTES)
        raise Damage(
            f"the seal {shown(project, file)} is damaged: {error.message.rstrip('.')}. "
            "Restore it from git."
        ) from None


def open_bundle(project: Project, file: str) -> Bundle:
    try:
        return read_bundle(read_text(file, limits.BUNDLE_BYTES))
    except Damage as error:
        _refuse_conflict(project, file, limits.BUNDLE_BYTES)
        raise Damage(f"the bundle {shown(project, file)} is damaged: {error.message}.") from None


def is_conflicted(file: str, limit: int = limits.BUNDLE_BYTES) -> bool:
    """Whether git has left its markers in the file. No line of ours starts as they do."""
    with suppress(BadInput):
        return "\n<<<<<<<" in f"\n{read_text(file, limit)}"
    return False


def _refuse_conflict(project: Project, file: str, limit: int) -> None:
    if is_conflicted(file, limit):
        raise Damage(
            f"git left a conflict in {shown(project, file)}: two people went on with the case."
            f" Do not edit it or pick a side. `{MERGE}` joins both, and then `git add` the folder.",
            code="conflict",
            remedy=MERGE,
        )


def departed(project: Project, sealed: Seal, records: Sequence[Record]) -> str | None:
    if not (fault := departure(sealed, records)):
        return None
    folder = shown(project, case_folder(project, sealed.case))
    found = _compared(project, sealed, records)
    if found and found.relation is Relation.AHEAD and found.fork < sealed.size:
        return None  # the sealed records are all here, some of them by a merge
    if found and found.relation is Relation.DIVERGED:
        return f"{divergence(sealed.case, found, f'the copy in {folder}')} `{MERGE}` joins them."
    if found and found.relation is Relation.BEHIND:
        lacking = counted(found.only_theirs, "record") if found.only_theirs else "their merge"
        fault = f"the store is an older copy, which lacks {lacking} that the bundle holds"
    return f"{sealed.case} does not match its seal in {folder}: {fault}."


def _compared(project: Project, sealed: Seal, records: Sequence[Record]) -> Comparison | None:
    """How the records stand to those of the seal, if the bundle beside it holds these."""
    with suppress(BadInput, Damage):
        seal, source = open_bundle(project, files_of(project, sealed.case)[1])
        with source:
            if seal.root == sealed.root:
                return compare(seal.case, records, source.records(seal.case))
    return None


def divergence(case: str, found: Comparison, other: str) -> str:
    return (
        f"{case} has diverged after record {found.fork}: the store holds"
        f" {counted(found.only_ours, 'record')} of its own, and {other} holds"
        f" {found.only_theirs:,}."
    )


def remedy_for(project: Project, sealed: Seal, records: Sequence[Record]) -> str | None:
    """The command that brings the store into step with a seal, where the bundle allows one."""
    found = _compared(project, sealed, records)
    if found and found.relation is Relation.BEHIND:
        return f"ruleout import {quote(shown(project, files_of(project, sealed.case)[1]))}"
    return MERGE if found and found.relation is Relation.DIVERGED else None


def info_of(sealed: Seal) -> SealInfo:
    return SealInfo(sealed.size, encoded(sealed.root), str(sealed.key))


def check_sound(project: Project, ledger: Store, case: str) -> Seal | None:
    """Refuse to sign damage, a rewrite or a rollback. Gives the seal that the case has now."""
    if faults := verify_package(ledger, case):
        raise Damage(
            f"{case} is damaged, so it was not signed: {faults[0].record}: {faults[0].message}.",
            remedy=call("verify"),
        )
    current = committed_seal(project, case)
    earlier = [current] if current else []
    # The bundle holds a seal too, and may be the last copy of what the store has lost.
    with suppress(BadInput, Damage):
        bundle = open_bundle(project, files_of(project, case)[1])
        bundle.store.close()
        earlier.append(bundle.seal)
    records = ledger.records(case)
    for each in earlier:
        if fault := departed(project, each, records):
            raise Damage(
                f"{fault} A new signature would hide that, so none was made.",
                remedy=remedy_for(project, each, records) or "ruleout verify",
            )
    return current
