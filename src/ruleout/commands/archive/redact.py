"""Erasing a text that should never have been stored, from the store and from its copies."""

import os
from contextlib import suppress
from glob import escape, glob
from itertools import chain
from shlex import quote
from typing import Annotated, NamedTuple

from ruleout.case.entries import identity
from ruleout.case.payloads import Event
from ruleout.case.replay import replay
from ruleout.casework import sealing
from ruleout.casework.campaigns import changes
from ruleout.casework.cases import load, load_to_write
from ruleout.casework.following import erase_originals
from ruleout.casework.publishing import write_views
from ruleout.checkpoints.links import after_redaction
from ruleout.commands.arguments import Arg
from ruleout.commands.paint import Paint
from ruleout.errors import BadInput, NotFound, RuleoutError
from ruleout.ledger import Record
from ruleout.ledger.records import REDACTION
from ruleout.ledger.signing.bundles import carried
from ruleout.project import Project, case_folder, copies, has_store, lists, mask, shown, store
from ruleout.project.inventory import location as inventory_location
from ruleout.text import clip, listed

_HASH_DIGITS = 12
# The attributes in which ruleout keeps what somebody typed: the protocol's, and its own.
_TYPED = (
    "verdict",
    "computation_method",
    "last_written",
    "priority",
    "rationale",
    "acknowledgement",
)
_OWN_TYPED = (
    *("claim", "chain", "falsifier", "observable", "consent", "reason"),
    *("origin", "baseline", "replay"),
)


class Redacted(NamedTuple):
    id: str
    text_sha256: str
    record_sha256: str
    case: str
    erased: str  # the label of the record that lost its text
    title: str  # which stays
    kept: list[str]  # attributes in somebody's own words, which stay and may hold the secret
    rewritten: list[str]
    pages: list[str]  # HTML reports in the case's folder, which are not rewritten
    inventory: str | None  # the user's own file, to which `scope` added the erased query


def redact(
    project: Project,
    record: Annotated[str, Arg("The record, by label, name or hash", metavar="ID")],
    *,
    reason: Annotated[str, "Why, without repeating the secret"],
) -> Redacted:
    """Erase a record's text from the store, the views and the committed bundle. It is final.

    The hashes stay, so the case still verifies, and a new record says what was erased and why.
    The title and attributes stay too. Copies made earlier, as in git's history, are not reached.
    """
    if not reason.strip():
        raise BadInput("--reason must say why the text is erased.")
    target = _find(project, record)
    ledger, case = store(project), target.work_package_id
    ledger.ensure_types({REDACTION: {}})
    with ledger.transaction(case):
        state = replay(case, ledger.records(case))
        # A hash may name a record that a merge has retired. Its copy stands for it.
        entry = next(e for e in state.entries if identity(e.record) == identity(target))
        target = ledger.by_record(entry.hash) or target
        notice = ledger.redact(
            target, mask(project, reason), state.next_label("N"), project._writer
        )
        erase_originals(ledger, case)
    if ids := entry.native and entry.facts.get("accounting", entry.facts).get("ids"):
        lists.erase(project, ids)
    if switch := entry.native and entry.facts.get("switch"):
        changes.erase(project, switch["digest"])
    label = record if entry.event is Event.OTHER and not entry.native else entry.label
    try:
        rewritten = _rewrite_copies(project, target)
    except RuleoutError as error:
        raise type(error)(
            f"{label} is erased from the store, but files outside it may still hold "
            f"its text: {error.message} Mend that, then redact it again.",
            remedy=error.remedy,
        ) from None
    folder = case_folder(project, case)
    inventory = inventory_location(project)
    is_noted = entry.event is Event.SCOPED and os.path.exists(inventory)
    return Redacted(
        notice.attributes["ruleout"]["label"],
        notice.text_sha256,
        notice.record_sha256,
        case,
        label,
        target.title,
        _typed_attributes(target),
        rewritten,
        [shown(project, page) for page in sorted(glob(f"{escape(folder)}/*.html"))],
        shown(project, inventory) if is_noted else None,
    )


def _find(project: Project, reference: str) -> Record:
    """A checkpoint by its id, any record by a long enough hash, or one of the case by any name."""
    if has_store(project):
        ledger = store(project)
        if reference.startswith("cp_"):
            from ruleout.checkpoints.chain import resolve

            with suppress(NotFound):  # a check may have such a name too
                return next(ledger.scan(after=resolve(ledger, reference).position - 1))
        if len(reference) >= _HASH_DIGITS and len(found := ledger.by_prefix(reference)) == 1:
            return found[0]
    case = load_to_write(project)
    sha = case.state.find(reference).hash
    return next(record for record in case.records if record.record_sha256 == sha)


def _typed_attributes(record: Record) -> list[str]:
    own = record.attributes.get("ruleout")
    if not isinstance(own, dict):
        return sorted(record.attributes)  # another client's may all be anything
    declared = (own.get(part, {}).values() for part in ("hypotheses", "assumptions"))
    parts = [own, *chain.from_iterable(declared)]
    found = [name for name in _TYPED if record.attributes.get(name)]
    return sorted(found + [name for name in _OWN_TYPED if any(part.get(name) for part in parts)])


def _rewrite_copies(project: Project, target: Record) -> list[str]:
    """The views come last, since they show the seal, and are written even if sealing fails."""
    case, rewritten = target.work_package_id, []
    after_redaction(project, target)
    try:
        for name in _bundling(project, target):
            rewritten.append(sealing.seal_case(project, name).bundle)
    finally:
        rewritten += _rewrite_views(project, case)
        copies.refresh(project, case)
    return rewritten


def _rewrite_views(project: Project, case: str) -> list[str]:
    folder = case_folder(project, case)
    if not glob("*.md", root_dir=folder):
        return []
    write_views(load(project, case))
    return [shown(project, os.path.join(folder, "*.md"))]


def _bundling(project: Project, target: Record) -> list[str]:
    """The sealed cases whose bundle holds the record: its own, and any that links to it."""
    ledger = store(project)
    return [
        name
        for name in ledger.packages()
        if sealing.is_sealed(project, name)
        and any(each.record_sha256 == target.record_sha256 for each in carried(ledger, name))
    ]


def render(result: Redacted, paint: Paint) -> str:
    lines = [
        f"{paint(result.id, 'bold')} erased the text of {result.erased}. Its hashes, attributes "
        f"and title ({clip(result.title, 80)}) stay."
    ]
    if result.kept:
        names = clip(listed(result.kept), 300)
        warning = f"The secret may also be in its attributes, which cannot be erased: {names}."
        lines.append(paint(warning, "warn"))
    if result.rewritten:
        lines.append(f"Rewrote {listed(result.rewritten)}")
    if result.inventory:
        warning = f"scope also wrote its query and gap in {result.inventory}: delete that line."
        lines.append(paint(warning, "warn"))
    reach = "Earlier commits, exports, HTML reports and backups still hold the text."
    case = quote(result.case)
    steps = [f"ruleout report --case={case} --html {quote(page)}" for page in result.pages]
    lines += [paint(reach, "warn"), *(f"next: {step}" for step in steps or ["ruleout verify"])]
    return "\n".join(lines)
