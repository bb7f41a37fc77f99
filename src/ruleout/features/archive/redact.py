"""Erasing a text that should never have been stored, from the store and from its copies."""

import os
import re
from contextlib import suppress
from glob import escape, glob
from itertools import chain
from typing import Annotated, NamedTuple

from ruleout.case.entries import Entry, identity
from ruleout.case.payloads import Event
from ruleout.case.replay import replay
from ruleout.case.state import State
from ruleout.casework import sealing
from ruleout.casework.bundle_sync import erase_originals
from ruleout.casework.cases import load, load_to_write
from ruleout.casework.committed import is_sealed
from ruleout.casework.consent import reply_file
from ruleout.casework.experiments import changes
from ruleout.casework.fragility import write_page
from ruleout.casework.publishing import write_views
from ruleout.casework.withholding.disclosure import for_attributes
from ruleout.checkpoints.chain import resolve
from ruleout.checkpoints.links import after_redaction
from ruleout.command.arguments import Arg
from ruleout.command.paint import Paint
from ruleout.errors import BadInput, NotFound, RuleoutError
from ruleout.ledger import Record
from ruleout.ledger.records import REDACTION
from ruleout.ledger.signing.bundles import carried
from ruleout.project import (
    Project,
    case_folder,
    copies,
    has_store,
    lists,
    mask,
    root,
    shown,
    store,
    trees_folder,
)
from ruleout.project.inventory import erase_ceiling, location
from ruleout.text import clip, listed
from ruleout.worktree.forgetting import forget

_HASH_DIGITS = 12
_NAMES = ("origin", "affects", "reason")  # by which records find each other, and an old reason
_TELLING_LINE = 8  # a shorter one is in too many files to mark a copy


class Redacted(NamedTuple):
    id: str
    text_sha256: str
    record_sha256: str
    case: str
    erased: str  # the label of the record that lost its text
    title: str  # which stays
    kept: list[str]  # attributes in somebody's own words, which stay and may hold the secret
    rewritten: list[str]
    pages: list[str]  # HTML files in the case's folder that are not ruleout's to rewrite
    inventory: str | None  # the user's own file, if it still has the erased query


def redact(
    project: Project,
    record: Annotated[str, Arg("The record, by label, name or hash", metavar="ID")],
    *,
    reason: Annotated[str, "Why, without repeating the secret"],
) -> Redacted:
    """Erase a record's words and output from the store and from ruleout's copies. It is final.

    The hashes stay, so the case still verifies, and a new record says what was erased and why.
    Names and readings stay too. Git's history and files outside the project are not reached.
    """
    if not reason.strip():
        raise BadInput("--reason must say why the text is erased.")
    target = _find(project, record)
    ledger, case = store(project), target.work_package_id
    ledger.ensure_types({REDACTION: {}})
    # A hash may name a record that a merge has retired. Its copy stands for it.
    entries = replay(case, ledger.records(case)).entries
    entry = next(e for e in entries if identity(e.record) == identity(target))
    _erase_snapshots(project, entry)
    with ledger.transaction(case):
        state = replay(case, ledger.records(case))
        target = ledger.by_record(entry.hash) or target
        notice = ledger.redact(
            target, mask(project, reason), state.next_label("N"), project._writer
        )
        erase_originals(ledger, case)
    is_noted = entry.native and not _erase_beside(project, case, entry, state)
    label = record if entry.event is Event.OTHER and not entry.native else entry.label
    try:
        rewritten = _rewrite_copies(project, target)
    except RuleoutError as error:
        raise type(error)(
            f"{label} is erased from the store, but files outside it may still hold "
            f"its text: {error.message} Mend that, then redact it again.",
            remedy=error.remedy,
        ) from None
    return Redacted(
        notice.own["label"],
        notice.text_sha256,
        notice.record_sha256,
        case,
        label,
        target.title,
        _typed_attributes(target),
        rewritten,
        [shown(project, page) for page in _pages(project, case) if not _is_report(page)],
        shown(project, location(project)) if is_noted else None,
    )


def _find(project: Project, reference: str) -> Record:
    """A checkpoint by its id, any record by a long enough hash, or one of the case by any name."""
    if has_store(project):
        ledger = store(project)
        if reference.startswith("cp_"):
            with suppress(NotFound):  # a check may have such a name too
                return next(ledger.scan(after=resolve(ledger, reference).position - 1))
        if len(reference) >= _HASH_DIGITS and len(found := ledger.by_prefix(reference)) == 1:
            return found[0]
    case = load_to_write(project)
    sha = case.state.find(reference).hash
    return next(record for record in case.records if record.record_sha256 == sha)


def _typed_attributes(record: Record) -> list[str]:
    """Before version 3, prose was kept in the attributes too."""
    if not (own := record.own):
        return sorted(record.attributes)  # another client's may all be anything
    names = [name for name in _NAMES if own.get(name)]
    if "prose" in own:
        return names
    declared = (own.get(part, {}).values() for part in ("hypotheses", "assumptions"))
    parts = [record.attributes, own, *chain.from_iterable(declared)]
    found = {name for part in parts for name in for_attributes(part)[1]}
    return sorted(found - {"hypotheses", "assumptions"} | {*names})


def _erase_snapshots(project: Project, entry: Entry) -> None:
    """This comes first, since it needs the text, and an experiment under way may refuse it."""
    if entry.record.text is None:
        return
    details, switch = entry.details, entry.facts.get("switch") if entry.native else None
    change = (switch and changes.kept(project, switch["digest"])) or details
    changed = re.findall(r"(?m)^[-+](.*)", change.get("patch", ""))
    texts = (entry.content, details.get("stderr", ""), details.get("taken_out", ""), *changed)
    lines = {line.strip() for text in texts for line in text.splitlines()}
    for folder in glob(f"{escape(os.path.dirname(trees_folder(project)))}/*"):
        forget(root(project), folder, [line for line in lines if len(line) >= _TELLING_LINE])


def _erase_beside(project: Project, case: str, entry: Entry, state: State) -> bool:
    """Erase what lies beside the store. False if the inventory still has its query."""
    facts = entry.facts
    if ids := facts.get("accounting", facts).get("ids"):
        lists.erase(project, ids)
    if switch := facts.get("switch"):
        changes.erase(project, switch["digest"])
    if entry.event is Event.SKIPPED:
        with suppress(FileNotFoundError):
            os.unlink(reply_file(project, state.by_label[facts["proposal"]]))
    if entry.event is Event.SCOPED and entry.record.text:
        gap = entry.details.get("gap")
        return erase_ceiling(project, case, facts["layer"] or "", entry.content, gap)
    return True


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
    pages = list(filter(_is_report, _pages(project, case)))
    for page in pages:
        write_page(load(project, case), page)
    if glob("*.md", root_dir=folder):
        write_views(load(project, case))
        pages.insert(0, os.path.join(folder, "*.md"))
    return [shown(project, page) for page in pages]


def _pages(project: Project, case: str) -> list[str]:
    return sorted(glob(f"{escape(case_folder(project, case))}/*.html"))


def _is_report(page: str) -> bool:
    with suppress(OSError), open(page, "rb") as file:
        return b'<dl class="figures" id="figures">' in file.read()
    return False


def _bundling(project: Project, target: Record) -> list[str]:
    """The sealed cases whose bundle holds the record: its own, and any that links to it."""
    ledger = store(project)
    return [
        name
        for name in ledger.packages()
        if is_sealed(project, name)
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
        warning = f"{result.inventory} has the query in a line of yours: delete it."
        lines.append(paint(warning, "warn"))
    others = listed(["earlier commits", "exports", "reports written elsewhere", *result.pages])
    return "\n".join([*lines, paint(f"Not reached: {others}.", "warn"), "next: ruleout verify"])
