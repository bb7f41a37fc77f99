"""Checkpoints, their taints, and what follows from the shape of their tree.

A new checkpoint's parent is the newest untainted one, and a taint takes a whole subtree. So the
untainted checkpoints always form one path from the root, which grows and shrinks like a stack.
Only imported history can break that rule, and `Summary.branched` then says so.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

Json = dict[str, Any]
GONE = "gone"  # in place of the digest of a watched file that was deleted
MAIN_CHAIN = "main"


class Content(NamedTuple):
    """What the writer said. It is the record's text, so a redaction erases it."""

    task: str
    reasoning: list[str]
    assumptions: list[str]
    external_state: Json | None
    watched: dict[str, str]  # each pinned file's SHA-256, by its path from the worktree's root
    extra: Json  # keys of an imported file that have no other place


class Basis(NamedTuple):
    """What a checkpoint rests on in a case: the records named, else all earlier evidence."""

    case: str
    named: dict[str, str]  # each record's label, by its hash
    fallen: list[str]  # hashes of the earlier evidence that did not stand at the time


class Checkpoint(NamedTuple):
    id: str
    chain: str
    position: int
    sequence: int
    timestamp: str
    parent: str | None
    below: str | None  # the newest untainted one when this was added: the parent, unless imported
    confidence: float
    decay: float  # a rate a second
    basis: Basis | None
    content: Content


class Taint(NamedTuple):
    number: int
    timestamp: str
    reason: str
    ids: list[str]  # those that no earlier taint had reached


class Summary(NamedTuple):
    """A chain after a record. Every record carries it, so that no writer reads the history."""

    checkpoints: int = 0
    taints: int = 0
    sequence: int = 0
    newest: str | None = None
    valid: str | None = None
    branched: bool = False


def subtrees(roots: Iterable[str], in_order: Iterable[Checkpoint]) -> Iterator[Checkpoint]:
    """The roots and all their descendants. A parent always comes before its children."""
    inside: set[str | None] = set(roots)
    for checkpoint in in_order:
        if checkpoint.id in inside or checkpoint.parent in inside:
            inside.add(checkpoint.id)
            yield checkpoint


def irreversible_actions(lost: Iterable[Checkpoint], recovery: Checkpoint | None) -> list[Any]:
    """What the lost checkpoints did. A list that extends its parent's is a running total."""
    totals: dict[str | None, list[Any]] = {recovery.id: _actions(recovery)} if recovery else {}
    found = []
    for checkpoint in lost:
        before, own = totals.get(checkpoint.parent, []), _actions(checkpoint)
        found += own[len(before) :] if own[: len(before)] == before else own
        totals[checkpoint.id] = own or before
    return found


def _actions(checkpoint: Checkpoint) -> list[Any]:
    listed = (checkpoint.content.external_state or {}).get("irreversible_actions") or []
    return listed if isinstance(listed, list) else [listed]


def rests_on(checkpoint: Checkpoint, record: str, evidence_position: int | None) -> bool:
    """Whether it rests on a record of its case. Only evidence is given a position."""
    basis = checkpoint.basis
    if basis is None or basis.named:
        return basis is not None and record in basis.named
    came_first = evidence_position is not None and evidence_position < checkpoint.position
    return came_first and record not in basis.fallen


def same_words(assumption: str) -> str:
    """An assumption as it is compared: case, spacing and a full stop make no difference."""
    if not assumption.isascii():
        from unicodedata import normalize

        assumption = normalize("NFC", assumption)
    return " ".join(assumption.casefold().split()).removesuffix(".")
