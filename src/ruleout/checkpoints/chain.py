"""One chain of checkpoints in the ledger, and the only code that writes to it."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager

from ruleout.checkpoints import records
from ruleout.checkpoints.records import (
    CHECKPOINT_KEY,
    ID_KEY,
    PACKAGE_PREFIX,
    TAINT_KEY,
    TAINTED_KEY,
    id_of,
    is_checkpoint,
    read_checkpoint,
    read_taint,
)
from ruleout.checkpoints.tree import Checkpoint, Summary, Taint, same_words, subtrees
from ruleout.errors import BadInput, NotFound
from ruleout.ledger import Draft, Record, Store
from ruleout.text import clip, listed

# Asking whether one checkpoint is tainted reads its taint, so a big taint is several records.
_MOST_IN_A_TAINT = 250


def by_id(store: Store, checkpoint_id: str) -> Checkpoint | None:
    """The checkpoint with exactly this id, in any chain."""
    digits = checkpoint_id.removeprefix("cp_")
    found = store.by_prefix(digits) if len(digits) == records.ID_DIGITS else []
    found = [record for record in found if is_checkpoint(record) and id_of(record) == checkpoint_id]
    found = found or store.keyed(ID_KEY + checkpoint_id, limit=1)
    return read_checkpoint(found[0]) if found else None


def resolve(store: Store | None, given: str) -> Checkpoint:
    """The checkpoint that an id, a unique prefix of one, or a whole hash names."""
    rest = given.strip().removeprefix("cp_")
    matches: dict[str, Record] = {}
    if store is not None and rest and rest.isprintable():
        if exact := by_id(store, f"cp_{rest}"):
            return exact
        imported = store.keyed(records.IMPORTED_KEY)
        matches = {id_of(one): one for one in imported if id_of(one).startswith(f"cp_{rest}")}
        matches |= {id_of(one): one for one in _by_hash(store, rest.lower())}
    if not matches:
        raise NotFound(f"Checkpoint not found: {clip(given, 200)}")
    if len(matches) > 1:
        raise BadInput(f"Ambiguous checkpoint id: {given} could be {listed(matches, 5)}")
    return read_checkpoint(matches.popitem()[1])


def _by_hash(store: Store, prefix: str) -> list[Record]:
    """At least two checkpoints whose hash starts so, if there are. Other records' do too."""
    limit = 8
    while True:
        found = store.by_prefix(prefix, limit)
        ours = [
            record
            for record in found
            if is_checkpoint(record)
            and record.record_sha256.startswith(prefix)
            and (
                len(prefix) == 64 or id_of(record)[3:] == record.record_sha256[: records.ID_DIGITS]
            )
        ]
        if len(ours) > 1 or len(found) < limit:
            return ours
        limit *= 8


def chains(store: Store) -> list["Chain"]:
    names = store.packages(PACKAGE_PREFIX)
    return [Chain(store, name.removeprefix(PACKAGE_PREFIX)) for name in names]


class Chain:
    """Write, and read what a write depends on, inside `locked`."""

    def __init__(self, store: Store, name: str, writer: str | None = None):
        self.store = store
        self.name = name
        self._package = PACKAGE_PREFIX + name
        self.writer = writer

    def locked(self) -> AbstractContextManager[None]:
        return self.store.transaction(self._package)

    def summary(self) -> Summary:
        last = [*self._newest(CHECKPOINT_KEY), *self._newest(TAINT_KEY)]
        if not last:
            return Summary()
        return records.summary_after(max(last, key=lambda record: record.position))

    def valid(self) -> Checkpoint | None:
        """The newest untainted checkpoint."""
        valid = self.summary().valid
        return by_id(self.store, valid) if valid else None

    def checkpoints(self, *, since: int = 1) -> list[Checkpoint]:
        """From a position in the ledger on, oldest first."""
        found = self.store.keyed(CHECKPOINT_KEY, work_package_id=self._package, after=since - 1)
        return [read_checkpoint(record) for record in found]

    def last(self, count: int) -> list[Checkpoint]:
        return [read_checkpoint(record) for record in reversed(self._newest(CHECKPOINT_KEY, count))]

    def live(self) -> list[Checkpoint]:
        every = self.checkpoints()
        tainted = self.taints_of(every)
        return [checkpoint for checkpoint in every if checkpoint.id not in tainted]

    def taints(self, *, last: int | None = None) -> list[Taint]:
        return [read_taint(record) for record in reversed(self._newest(TAINT_KEY, last))]

    def taint_of(self, checkpoint_id: str) -> Taint | None:
        found = self._newest(TAINTED_KEY + checkpoint_id)
        return read_taint(found[0]) if found else None

    def taints_of(self, checkpoints: Sequence[Checkpoint]) -> dict[str, Taint]:
        """By checkpoint id: every taint since the oldest of these."""
        if not checkpoints:
            return {}
        after = min(checkpoint.position for checkpoint in checkpoints)
        found = self.store.keyed(TAINT_KEY, work_package_id=self._package, after=after)
        return {one: taint for taint in map(read_taint, found) for one in taint.ids}

    def assuming(self, assumption: str) -> list[Checkpoint]:
        """The first untainted checkpoint that makes this assumption, else a tainted one that did.

        Only a checkpoint that brings an assumption onto the untainted path is indexed under it,
        so the newest entry is the answer. A branched chain may have one answer on each branch.
        """
        if self.summary().branched:
            words = same_words(assumption)
            found = [
                one for one in self.live() if words in map(same_words, one.content.assumptions)
            ]
            if found:
                return found
        return [read_checkpoint(one) for one in self._newest(records.assumption_key(assumption))]

    def add(self, new: Checkpoint, *, doomed: bool = False) -> Checkpoint:
        """An imported checkpoint comes with its id and place, and is `doomed` if it is tainted."""
        before = self.summary()
        if not new.id:
            new = new._replace(sequence=before.sequence + 1, parent=before.valid)
        new = new._replace(below=before.valid)
        after = Summary(
            checkpoints=before.checkpoints + 1,
            taints=before.taints,
            sequence=max(before.sequence, new.sequence),
            branched=before.branched or (new.parent != before.valid and not doomed),
        )
        firsts = [one for one in new.content.assumptions if not self._is_assumed(one)]
        text, attributes = records.checkpoint_record(new, after, firsts)
        title = f"Checkpoint {new.sequence}"
        return read_checkpoint(self._append(records.CHECKPOINT, title, text, attributes))

    def taint(
        self, roots: Sequence[Checkpoint], reason: str, timestamp: str = ""
    ) -> tuple[list[Checkpoint], list[str]]:
        """The roots with all their descendants, and the ids of those that were not yet tainted."""
        later = self.checkpoints(since=min(root.position for root in roots))
        lost = list(subtrees((root.id for root in roots), later))
        already = self.taints_of(lost)
        fresh = [checkpoint.id for checkpoint in lost if checkpoint.id not in already]
        self.mark(fresh, reason, timestamp, known=later)
        return lost, fresh

    def mark(
        self, ids: list[str], reason: str, timestamp: str, known: Iterable[Checkpoint] = ()
    ) -> None:
        """Taint exactly these untainted checkpoints. `known` saves looking them up."""
        below = {checkpoint.id: checkpoint.below for checkpoint in known}
        # Newest first, so that each record leaves the chain in a state that makes sense.
        for end in range(len(ids), 0, -_MOST_IN_A_TAINT):
            part = ids[max(0, end - _MOST_IN_A_TAINT) : end]
            before = self.summary()
            valid = before.valid
            while valid and (valid in part or self.taint_of(valid)):
                valid = below[valid] if valid in below else resolve(self.store, valid).below
            after = before._replace(taints=before.taints + 1, valid=valid)
            taint = Taint(after.taints, timestamp, reason, part)
            text, attributes = records.taint_record(self.name, taint, after)
            self._append(records.TAINT, f"Taint from {part[0]}", text, attributes)

    def _is_assumed(self, assumption: str) -> bool:
        found = self._newest(records.assumption_key(assumption))
        return bool(found) and self.taint_of(id_of(found[0])) is None

    def _newest(self, key: str, limit: int | None = 1) -> list[Record]:
        return self.store.keyed(key, work_package_id=self._package, limit=limit, newest_first=True)

    def _append(self, kind: str, title: str, text: str, attributes: dict[str, object]) -> Record:
        draft = Draft(kind, self._package, title, text, attributes, {})
        return self.store.append(draft, writer=self.writer)
