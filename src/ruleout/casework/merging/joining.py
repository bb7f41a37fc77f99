"""Taking in another copy of a case, however it stands to the store's.

The merged history is made in a store of its own, and the real one then follows it, so a merge is
all or nothing. Each copy is solved and judged as if it had been written here. A decision stays in
force only if whoever made it had seen all that now comes before it.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ruleout.calls import call
from ruleout.case import events, schema
from ruleout.case.entries import Entry, identity
from ruleout.case.merging.comparing import Relation, compare
from ruleout.case.replay import check_readable, replay
from ruleout.case.state import State
from ruleout.case.vocabulary import Phase
from ruleout.casework.bundle_sync import can_follow, fill_from, follow
from ruleout.casework.cases import Case, stored_records
from ruleout.casework.merging.copying import ASIDES, Copier
from ruleout.casework.pending import new_record
from ruleout.casework.sealing import divergence
from ruleout.casework.writing import judged
from ruleout.errors import Conflict, Damage
from ruleout.gate.audit import Result, audit, name_of
from ruleout.ledger import Record, Store, open_store
from ruleout.ledger.items import now
from ruleout.ledger.records import REDACTION
from ruleout.ledger.restoring import restore
from ruleout.ledger.signing.bundles import carried, versions_to_restore
from ruleout.ledger.sqlite import MEMORY
from ruleout.ledger.verification import verify_package
from ruleout.project import Project, store
from ruleout.text import counted, listed


class Joined(NamedTuple):
    added: int
    notes: list[str]
    merged: bool = False


def join(
    project: Project, source: Store, case: str, key: str | None, *, merge: bool, path: str
) -> Joined:
    """Without `merge`, copies that have diverged are refused. `path` names the source."""
    ours = stored_records(project, case)
    theirs = source.records(case)
    check_readable(case, theirs)
    found = compare(case, ours, theirs)
    if found.relation is Relation.AHEAD:
        return Joined(0, fill_from(project, case, (record.text for record in theirs)))
    if found.relation is Relation.UNRELATED:
        raise Conflict(
            f"{case} in {path} is no copy of the store's: the two were opened separately, or a"
            " record of one was altered. Nothing was imported. To read it, import it with"
            " RULEOUT_STORE set to a new file. Only one of two cases can keep the slug, so in a git"
            " conflict keep one folder (git checkout --ours), and open the other case again.",
            remedy=call("verify"),
        )
    fits = not ours or can_follow(store(project), theirs[found.fork :])
    if found.relation is Relation.BEHIND and fits:
        return Joined(found.only_theirs, follow(project, source, case, ours))
    if not merge:
        message = f"{divergence(case, found, path)} Nothing was imported."
        raise Conflict(message, remedy=call("import", path, merge=True))
    ledger = store(project)
    if faults := verify_package(ledger, case):
        message = f"{case} is damaged, so it was not merged: {faults[0].message}."
        raise Damage(message, remedy=call("verify"))
    # If the two sides share a text, the other could not take our records as they are.
    base = ours if fits else ours[: found.fork]
    with only(ledger, case, base) as scratch:
        scratch.ensure_types({**schema.TYPES, REDACTION: {}})
        draft = _Draft(Case(project, case, scratch.records(case), scratch))
        if not fits:
            draft.append(replay(case, ours), None)
        draft.append(replay(case, theirs), key)
        moved = follow(project, scratch, case, ours)
    moved += fill_from(project, case, (record.text for record in theirs))
    return Joined(found.only_theirs, [*moved, *dict.fromkeys(draft.notes)], merged=True)


def only(ledger: Store, case: str, first: Sequence[Record]) -> Store:
    """A store in memory that holds the first records of one case, and what they link to."""
    last = first[-1].position
    records = [r for r in carried(ledger, case) if r.work_package_id != case or r.position <= last]
    scratch = open_store(MEMORY)
    items = [record.item() for record in records]
    writers = {record.record_sha256: record.writer for record in records}
    restore(scratch, versions_to_restore(ledger, records), items, writers=writers, whole=False)
    return scratch


class _Draft:
    def __init__(self, case: Case):
        self.case = case
        self.notes: list[str] = []

    def append(self, theirs: State, key: str | None) -> None:
        state = self.case.state
        held = {identity(entry.record) for entry in state.entries}
        new = [entry for entry in theirs.entries if identity(entry.record) not in held]
        if raw := [entry.label for entry in new if not entry.native]:
            raise Conflict(
                f"another client wrote {listed(raw)}, and such a record cannot be copied. Nothing"
                " was imported. Run the merge in the store that holds it."
            )
        copier, decision, model = Copier(state, theirs, key), state.decision, state.model
        news = [
            e for e in new if decision and e.event not in ASIDES and not copier.saw(e, decision)
        ]
        why = f"{decision.label} was decided without them" if decision and news else None
        mark = self._merged(f"Merged {counted(len(new), 'record')} of another copy", why).hash[:16]
        labels = [(their.label, self._copy(copier, their, mark).label) for their in new]
        self._judge()
        pairs = (*copier.translation.names.items(), *labels)
        if moved := listed(f"{a} is {b}" for a, b in pairs if a != b):
            self.notes.append(f"Here, their {moved}.")
        last = self.case.state.model
        is_replaced = model and last and model.label in last.entry.facts.get("unseen", ())
        if model and last and is_replaced and model.entry.content != last.entry.content:
            self.notes.append(
                f"Both changed the model, and {last.label} is in force. Record a file that"
                f" joins it with {model.label}: {call('model', last.file)}"
            )

    def _copy(self, copier: Copier, their: Entry, mark: str) -> Entry:
        case, record = self.case, their.record
        pending, notes = judged(case, copier.copy(case.state, their, mark), None)
        self.notes += notes
        written = case.source.append(
            pending.draft(case.id), writer=record.writer, at=record.created_at
        )
        entry = case.extend(written)
        copier.translation.pair(their, entry)
        if record.type == REDACTION:
            with case.source.transaction(case.id):
                case.source.erase(entry.facts["target"])
            self.case = Case(case.project, case.id, case.source.records(case.id), case.source)
        return entry

    def _judge(self) -> None:
        state = self.case.state
        if (decision := state.decision) is None:
            return
        accepted = state.phase is Phase.ACCEPTED
        failing = [c.rule.id for c in audit(self.case.audit_context()) if c.result is Result.FAIL]
        if unseen := decision.facts.get("unseen"):
            self._merged("Reopened", f"{decision.label} was decided without {listed(unseen)}")
        elif accepted and failing:
            why = f"{decision.label} fails {listed(map(name_of, failing))}"
            self._merged("Reopened", why, failing)

    def _merged(self, title: str, why: str | None, failing: Sequence[str] = ()) -> Entry:
        """`why` is the reason to reopen the case, if there is one."""
        case = self.case
        pending = new_record(case.state, events.MERGED({}), title)
        pending = pending._replace(text=f"{case.id} {pending.label} {now()}\n{{}}\n{why or ''}")
        if why:
            pending = pending.noting({"reopens": list(failing)})
        return case.extend(case.source.append(pending.draft(case.id), writer=case.project._writer))
