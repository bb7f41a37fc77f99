"""Finding a case and folding its records."""

import os
import time
from collections.abc import Sequence

from ruleout.calls import BLANK, call
from ruleout.case.entries import Entry
from ruleout.case.facts import Cause
from ruleout.case.replay import apply, check_readable, replay
from ruleout.case.schema import CORE_TYPES
from ruleout.case.vocabulary import EDITION, Phase
from ruleout.casework.committed import is_sealed, may_have_news
from ruleout.errors import Damage, NotFound
from ruleout.gate.rule import AuditContext, Integrity
from ruleout.ledger import Record, Store
from ruleout.project import (
    Project,
    case_folder,
    current_case,
    give_notice,
    has_store,
    make_current,
    root,
    store,
)
from ruleout.text import WITHHELD, listed, unknown

OPEN_ONE = call("open", "SLUG", symptom=BLANK)


class Case:
    """A case's records, the store that they came from, and the state that they fold into."""

    def __init__(self, project: Project, case_id: str, records: Sequence[Record], source: Store):
        self.project = project
        self.id = case_id
        self.records = list(records)
        self.source = source
        self.state = replay(case_id, records)
        self.apart: str | None = None  # why it needs merging with the committed case

    def extend(self, record: Record) -> Entry:
        self.records.append(record)
        decision, edition = self.state.decision, self.state.edition
        apply(self.state, record)
        if edition != EDITION and self.state.decision is not decision:
            # The older acceptance is no longer in force, and neither is its edition.
            self.state = replay(self.id, self.records)
        return self.state.entries[-1]

    def integrity(self) -> Integrity:
        from ruleout.casework.sealing import seal_faults
        from ruleout.ledger.verification import verify_package

        labels = {sha: entry.label for sha, entry in self.state.by_hash.items()}
        found = verify_package(self.source, self.id)
        faults = [f"{labels.get(f.record, f.record)}: {f.message}" for f in found]
        faults += seal_faults(self.project, self.id, self.records)
        bound = self.records[0].schema_sha256
        version = self.source.schema_version(bound) if bound else None
        types = (version["payload"] if version else self.source.schema()).get("types", {})
        return Integrity(faults, [name for name in CORE_TYPES if name not in types])

    def is_unsealed(self) -> bool:
        """Whether it is accepted, with nothing in this tree that would show a rewrite of it."""
        if self.state.phase is not Phase.ACCEPTED or self.source is not self.project._store:
            return False
        return not is_sealed(self.project, self.id)

    def audit_context(self, named: Cause = (), *, verified: bool = False) -> AuditContext:
        """Verifying reads every record again: only the audit, the gate and reports ask for it."""
        return AuditContext(self.state, time.time(), named, self.integrity() if verified else None)


def stored_records(project: Project, name: str) -> list[Record]:
    return store(project).records(name) if has_store(project) else []


def stored_cases(project: Project) -> list[str]:
    return _cases_in(store(project)) if has_store(project) else []


def _cases_in(ledger: Store) -> list[str]:
    def is_case(name: str) -> bool:
        try:
            first = ledger.first(name)
        except Damage:  # it keeps its place in a list, which then says so
            return True
        return first is not None and first.type in CORE_TYPES

    return list(filter(is_case, ledger.packages()))


def check_all_readable(ledger: Store) -> None:
    """Raise NeedsUpgrade if a newer ruleout wrote to any case in the store."""
    for name in _cases_in(ledger):
        check_readable(name, ledger.records(name))


def known_cases(project: Project) -> list[str]:
    """Those in the store, and then those that only a committed seal stands for."""
    found = stored_cases(project)
    folder = os.path.join(root(project), "investigations")
    taken = {case_folder(project, name) for name in found}
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        own = os.path.join(folder, name)
        if own not in taken and os.path.isfile(os.path.join(own, "seal")):
            found.append(name)
    return found


def load(project: Project, case_id: str | None = None, *, remote: bool = False) -> Case:
    """A case to read. With `remote`, the server at `HASHHARNESS_HTTP_URL` is asked first."""
    name = case_id or current_case(project)
    if name is None:
        known = known_cases(project)
        if len(known) != 1:
            raise _no_current_case(known)
        name = known[0]
    if remote and os.environ.get("HASHHARNESS_HTTP_URL") and not project._remote:
        from ruleout.casework.remote import fetched

        if (source := fetched(project, name)).count(name):
            return Case(project, name, source.records(name), source)
    records, apart = stored_records(project, name), None
    if not records or may_have_news(project, name, records):
        from ruleout.casework.bundle_sync import news

        bundle, apart = news(project, name, records)
        if bundle:
            if records:
                bundle.store.fill(name, (record.text for record in records))
            return Case(project, name, bundle.store.records(name), bundle.store)
    if not records:
        raise _unknown_case(project, name)
    if any((record.text or "").endswith(WITHHELD) for record in records):
        from ruleout.casework.withholding.sharing import with_shared

        records = with_shared(project, name, records)
    case = Case(project, name, records, store(project))
    case.apart = apart
    return case


def load_to_write(project: Project) -> Case:
    """The current case, in the store. What a clone or a pull has brought is taken in first."""
    name = current = current_case(project)
    if name is None:
        known = known_cases(project)
        if len(known) != 1 or project._writer or stored_cases(project):
            raise _no_current_case(known)
        name = known[0]
    records = stored_records(project, name)
    if not records or may_have_news(project, name, records):
        from ruleout.casework.bundle_sync import follow, news

        if bundle := news(project, name, records)[0]:
            with bundle.store:
                for notice in follow(project, bundle.store, name, records):
                    give_notice(project, notice)
            records = stored_records(project, name)
    if not records:
        raise _unknown_case(project, name)
    if current is None:
        make_current(project, name)
    return Case(project, name, records, store(project))


def _no_current_case(known: list[str]) -> NotFound:
    if not known:
        return NotFound("no case is open.", remedy=OPEN_ONE)
    message = f"no case is current in this worktree. The cases are: {listed(known, 40)}."
    return NotFound(message, remedy=call("use", "SLUG").because("or pass --case SLUG"))


def _unknown_case(project: Project, name: str) -> NotFound:
    known = known_cases(project)
    error = unknown("case", name, known)
    error.remedy = call("use", "SLUG") if known else OPEN_ONE
    return error
