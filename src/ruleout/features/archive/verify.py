"""Checking a store against itself and its seals, or a bundle alone."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from shlex import quote
from typing import Annotated, NamedTuple

from ruleout.calls import call
from ruleout.case.entries import Entry
from ruleout.case.replay import replay
from ruleout.case.schema import CORE_TYPES
from ruleout.casework import sealing
from ruleout.casework.auditing import Reverified, reverify, view_faults
from ruleout.casework.bundle_sync import news
from ruleout.casework.cases import Case, check_all_readable
from ruleout.casework.committed import BUNDLE, FILES, MERGE, is_sealed
from ruleout.command.arguments import Arg
from ruleout.command.paint import Paint
from ruleout.errors import BadInput, Damage, NotFound, RuleoutError
from ruleout.gate.audit import name_of
from ruleout.ledger import Record, Store
from ruleout.ledger.signing.bundles import Bundle
from ruleout.ledger.signing.notes import PRIVATE, Key
from ruleout.ledger.signing.seals import Seal, leaf
from ruleout.ledger.verification import verify_store
from ruleout.ledger.withholding import is_withheld
from ruleout.project import Project, case_folder, has_store, location, path, root, shown, store
from ruleout.project.copies import is_ahead
from ruleout.project.keys import own_key
from ruleout.text import clip, counted, listed


class Problem(NamedTuple):
    message: str
    case: str | None = None
    record: str | None = None  # its hash, or what is known of it
    label: str | None = None
    next: str | None = None


class CheckedSeal(NamedTuple):
    case: str
    size: int
    root: str
    key: str
    unsealed: int = 0  # records written since
    bundle: str | None = None  # the file that was checked, where the store was not
    recheck: Reverified | None = None


class Verification(NamedTuple):
    ok: bool
    store: str | None
    records: int
    seals: list[CheckedSeal]
    faults: list[Problem]
    trusted_keys: list[str]
    own_key: str | None
    unsealed: Sequence[str] = ()  # accepted cases of which the tree holds no seal


Finding = Problem | CheckedSeal


def verify(
    project: Project,
    bundle: Annotated[str | None, Arg("A bundle to check, with no store", local=True)] = None,
    *,
    key: Annotated[Sequence[str], "Fail unless this key signed. Repeat it for a team"] = (),
) -> Verification:
    """Check every record, the schema chain, the heads and each seal under investigations/.

    A bundle needs no store: its hashes, the solver's verdicts and the audit are computed again.
    That is also done for each committed bundle whose case the store lacks, as in CI.
    Every case is checked; with --key, the one that --case names must also have a seal.
    """
    trusted = [_key(text) for text in ([key] if isinstance(key, str) else key)]
    ledger = store(project) if bundle is None and has_store(project) else None
    found = list(_project(project, ledger) if bundle is None else _file(project, bundle))
    seals = [each for each in found if isinstance(each, CheckedSeal)]
    faults = [each for each in found if isinstance(each, Problem)]
    if trusted:
        faults += [
            Problem(f"it is signed by {each.key}, which --key does not name.", each.case)
            for each in seals
            if each.key not in trusted
        ]
        # Deleting a seal must not be a way around the demand for its key.
        wanted = project.case if bundle is None else None
        if not faults and not any(wanted in (None, each.case) for each in seals):
            faults.append(Problem("--key demands a seal, and there is none.", wanted))
    records = sum(each.size for each in seals if each.bundle) + (ledger.count() if ledger else 0)
    name = ledger.name if ledger else None
    if name and os.path.isabs(name):
        name = shown(project, name)
    bare = _unsealed(project, ledger) if ledger else []
    return Verification(not faults, name, records, seals, faults, trusted, own_key(project), bare)


def _unsealed(project: Project, ledger: Store) -> list[str]:
    """These are named and are no fault: the seal may be on another branch of the repository."""
    found = []
    for name in ledger.packages():
        with suppress(RuleoutError):  # damage is reported already
            first = ledger.first(name)
            # Only a case that ruleout opened is sealed, so other clients' packages are not read.
            is_own = first and first.type in CORE_TYPES and first.own
            may_lack = is_own and not is_sealed(project, name)
            if may_lack and Case(project, name, ledger.records(name), ledger).is_unsealed():
                found.append(name)
    return found


def _key(text: str) -> str:
    if text.strip().startswith(PRIVATE):
        raise BadInput("--key takes the public key that `ruleout seal` prints, not a private one.")
    try:
        return str(Key.parse(text.strip()))
    except BadInput as error:
        raise BadInput(f"--key {clip(text, 100)!r}: {error.message}") from None


def _file(project: Project, given: str) -> Iterator[Finding]:
    file = path(project, given)
    if os.path.isdir(file):
        file = os.path.join(file, BUNDLE)
    try:
        bundle = sealing.open_bundle(project, file)
    except Damage as error:
        yield Problem(error.message)
    else:
        yield from _alone(project, bundle, file)


def _alone(project: Project, bundle: Bundle, file: str) -> Iterator[Finding]:
    case = bundle.seal.case
    with bundle.store:
        again, failures = reverify(bundle.store, case)
        records = bundle.store.records(case)
    info = sealing.info_of(bundle.seal)
    yield CheckedSeal(case, *info, bundle=shown(project, file), recheck=again)
    yield from (Problem(failure, case) for failure in failures)
    if again and os.path.basename(file) == BUNDLE:
        yield from _views(project, bundle.seal, records, os.path.dirname(file))


def _views(project: Project, seal: Seal, records: list[Record], folder: str) -> Iterator[Problem]:
    remedy = (
        call("materialize", case=seal.case) if folder == case_folder(project, seal.case) else None
    )
    for fault in view_faults(project, folder, replay(seal.case, records), seal.size):
        yield Problem(fault, seal.case, next=remedy)


def _project(project: Project, ledger: Store | None) -> Iterator[Finding]:
    folders = _sealed_folders(project)
    if ledger is None and not folders:
        raise NotFound(
            f"there is no store at {shown(project, location(project))} and no seal under "
            "investigations/, so nothing to verify. To check a bundle, name its file."
        )
    if ledger:
        faults = list(_store(project, ledger))
        yield from faults
        if not faults:  # where the hashes fail, an unknown field is damage
            check_all_readable(ledger)
    for done, folder in enumerate(folders):
        project._progress("seals", done, len(folders))
        try:
            yield from _folder(project, ledger, folder)
        except Damage as error:
            yield Problem(error.message, os.path.basename(folder), next=error.remedy)


def _store(project: Project, ledger: Store) -> Iterator[Problem]:
    for fault in verify_store(ledger, project._progress):
        label = None
        with suppress(Damage):
            label = _label(ledger.by_record(fault.record))
        yield Problem(fault.message, fault.work_package_id, fault.record, label)


def _sealed_folders(project: Project) -> list[str]:
    top = os.path.join(root(project), "investigations")
    folders = (os.path.join(top, name) for name in (os.listdir(top) if os.path.isdir(top) else ()))
    return sorted(
        folder
        for folder in folders
        if any(os.path.exists(os.path.join(folder, name)) for name in FILES)
    )


def _folder(project: Project, ledger: Store | None, folder: str) -> Iterator[Finding]:
    seal_file, bundle_file = (os.path.join(folder, name) for name in FILES)
    if os.path.exists(seal_file):
        seal = sealing.open_seal(project, seal_file)
    else:
        seal, loaded = sealing.open_bundle(project, bundle_file)
        loaded.close()
    case = seal.case
    if case_folder(project, case) != folder:
        home = shown(project, case_folder(project, case))
        raise Damage(f"{shown(project, folder)} holds the seal of {case}, which belongs in {home}.")
    records = ledger.records(case) if ledger else []
    # What a pull has brought is no loss, if the spare copy shows that the store never held it.
    if records and is_ahead(project, case) is False and (pulled := news(project, case, records)[0]):
        yield from _alone(project, pulled, bundle_file)
    elif records:
        yield from _against_store(project, seal, records, bundle_file)
    elif bundle := sealing.committed_bundle(project, case):
        yield from _alone(project, bundle, bundle_file)


def _against_store(
    project: Project, seal: Seal, records: list[Record], bundle_file: str
) -> Iterator[Finding]:
    case, copies = seal.case, []
    fault = sealing.departed(project, seal, records)
    try:
        if os.path.exists(bundle_file) and (bundle := sealing.committed_bundle(project, case)):
            with bundle.store:
                copies = bundle.store.records(case)
    except Damage as error:
        yield Problem(
            error.message, case, next=error.remedy or (None if fault else _seal_command(case))
        )
    # A root tells only that something differs. The bundle tells which record.
    pairs = list(zip(copies, records, strict=False))
    if fault is None:
        yield CheckedSeal(case, *sealing.info_of(seal), unsealed=max(len(records) - seal.size, 0))
        for copy, stored in pairs:
            if copy.record_sha256 == stored.record_sha256 and copy.writer != stored.writer:
                message = f"its writer was {copy.writer} when sealed, and is now {stored.writer}."
                yield Problem(message, case, copy.record_sha256, _label(copy))
            # No hash covers what stands in for the text of a record from before version 3.
            if is_withheld(copy) and is_withheld(stored) and _differ_in_text(copy, stored):
                message = "its text in the store is not the one that the bundle was signed with."
                yield Problem(message, case, copy.record_sha256, _label(copy))
        # After a merge, the files of an older commit speak of the records by their older labels.
        shown_ones = records if all(leaf(a) == leaf(b) for a, b in pairs) else copies
        yield from _views(project, seal, shown_ones, os.path.dirname(bundle_file))
    elif (remedy := sealing.remedy_for(project, seal, records)) == MERGE:
        yield Problem(fault, case, next=remedy)
    elif changed := next((copy for copy, stored in pairs if leaf(copy) != leaf(stored)), None):
        message = f"{fault} This is the first sealed record that the store does not have in place."
        yield Problem(message, case, changed.record_sha256, _label(changed), remedy)
    elif copies:
        lost = copies[len(records)]
        message = f"{fault} This is the first one missing."
        yield Problem(message, case, lost.record_sha256, _label(lost), remedy)
    else:
        yield Problem(fault, case)


def _differ_in_text(copy: Record, stored: Record) -> bool:
    """Its reading is left aside, since that is made afresh each time the bundle is written."""
    entries = (Entry(r, r.attributes["ruleout"], native=True) for r in (copy, stored))
    one, other = (entry.details | {"reading": {}} for entry in entries)
    return copy.record_sha256 == stored.record_sha256 and one != other


def _seal_command(case: str) -> str:
    return f"ruleout seal --case={quote(case)}"


def _label(record: Record | None) -> str | None:
    return str(record.own["label"]) if record and "label" in record.own else None


_MOST_SHOWN = 40


def render(result: Verification, paint: Paint) -> str:
    lines = [line for seal in result.seals for line in _seal(seal, result, paint)]
    lines += [_fault(fault, paint) for fault in result.faults[:_MOST_SHOWN]]
    if len(result.faults) > _MOST_SHOWN:
        lines.append(f"and {len(result.faults) - _MOST_SHOWN:,} more, which --json lists")
    lines += [
        f"{paint('unsealed', 'warn')} {_clipped(case)}: it is accepted, and has no seal here."
        f" Restore that from git, or: {_seal_command(_clipped(case))}"
        for case in result.unsealed[:_MOST_SHOWN]
    ]
    where = f" Store: {result.store}" if result.store else ""
    if result.ok:
        counts = f"{counted(result.records, 'record')} and {counted(len(result.seals), 'seal')}"
        lines.append(f"{paint('Verified', 'good')} {counts}.{where}")
    else:
        lines.append(
            f"{paint('Not verified', 'bad')}: {counted(len(result.faults), 'fault')}.{where}"
        )
    remedies = dict.fromkeys(fault.next for fault in result.faults if fault.next)
    return "\n".join([*lines, *(f"next: {remedy}" for remedy in remedies)])


def _seal(seal: CheckedSeal, result: Verification, paint: Paint) -> list[str]:
    name = paint(_clipped(seal.case), "bold")
    since = f", and {seal.unsealed:,} written since" if seal.unsealed else ""
    source = f" in {seal.bundle}" if seal.bundle else ""
    if seal.key in result.trusted_keys:
        whose = "named by --key"
    elif seal.key == result.own_key:
        whose = "your key"
    else:
        whose = paint("not your key: confirm it with the signer", "warn")
    return [
        f"{name}: {counted(seal.size, 'record')} sealed{source}{since}",
        f"  root: {seal.root}",
        f"  signed by: {seal.key} ({whose})",
        *(f"  {line}" for line in (_reverified(seal.recheck, paint) if seal.recheck else ())),
    ]


def _reverified(again: Reverified, paint: Paint) -> list[str]:
    lines = [f"solver: {counted(again.verdicts, 'verdict')} computed again"]
    if again.not_recomputable:
        labels = _names(again.not_recomputable)
        lines.append(paint(f"not recomputable, since the model is redacted: {labels}", "warn"))
    if again.redacted:
        lines.append(paint(f"redacted: {_names(again.redacted)}", "warn"))
    cause = " + ".join(map(_clipped, again.cause))
    if again.state != "accepted":
        unmet = counted(len(again.failing), "condition")
        audit = f"{unmet} unmet; the case is {again.state} and claims no cause"
    elif again.failing:
        audit = f"fails {listed(map(name_of, again.failing))}; accepted {cause}"
    else:
        audit = f"passes; accepted {cause} ({listed(again.qualifiers) or 'confirmed'})"
    return [*lines, f"audit: {audit}"]


def _clipped(name: object) -> str:
    """A stranger's bundle chooses its own names, and none may start a line of its own."""
    return clip(str(name), 200)


def _names(names: list[str]) -> str:
    return listed(map(_clipped, names))


def _fault(fault: Problem, paint: Paint) -> str:
    names = [fault.case, fault.label, fault.record]
    subject = " ".join(_clipped(name) for name in dict.fromkeys(names) if name)
    head = f"{paint('FAULT', 'bad')} {subject}".rstrip()
    return f"{head}: {clip(fault.message, 1000)}"
