"""A seal is a signed statement of how many records a work package had, and of their Merkle root.

The store's hashes use no secret, so whoever can write to it can rewrite a history and its hashes.
They cannot sign the new root. A seal of 12 records still holds when a 13th is added, and fails if
any of the 12 changes. Its form is a checkpoint, as c2sp.org/tlog-checkpoint specifies.
"""

import re
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple, Self
from urllib.parse import quote, unquote

from ruleout.errors import BadInput, Damage
from ruleout.ledger import Record
from ruleout.ledger.hashes import canonical
from ruleout.ledger.signing.notes import (
    Key,
    Signer,
    decoded,
    encoded,
    unverified_text,
    verified_text,
)

# The version covers what a leaf holds as well as the lines of the seal.
_ORIGIN = "ruleout/v1/"
_KEY = "key "


def tree_root(leaves: Sequence[bytes]) -> bytes:
    """The Merkle root, as RFC 6962 defines it."""
    if len(leaves) < 2:
        return sha256(b"\x00" + leaves[0] if leaves else b"").digest()
    split = 1 << (len(leaves) - 1).bit_length() - 1
    return sha256(b"\x01" + tree_root(leaves[:split]) + tree_root(leaves[split:])).digest()


class Checkpoint(NamedTuple):
    origin: str
    size: int
    root: bytes
    extensions: tuple[str, ...] = ()

    @classmethod
    def parse(cls, text: str) -> Self:
        lines = text.removesuffix("\n").split("\n")
        if len(lines) < 3 or not all(lines) or not re.fullmatch("0|[1-9][0-9]{0,18}", lines[1]):
            raise Damage("it is not a checkpoint")
        root = decoded(lines[2])
        if len(root) != 32:
            raise Damage("its root is not a SHA-256 hash in base64")
        return cls(lines[0], int(lines[1]), root, tuple(lines[3:]))

    def __str__(self) -> str:
        return "\n".join((self.origin, str(self.size), encoded(self.root), *self.extensions, ""))


class Seal(NamedTuple):
    """A seal whose signature holds. Whether to trust `key` is the reader's decision."""

    case: str
    size: int
    root: bytes
    key: Key
    note: str


def make_seal(records: Sequence[Record], signer: Signer) -> Seal:
    """Seal all the records of one work package."""
    case, root = records[0].work_package_id, _root(records)
    # A note names its key without giving it, and a reader with no store needs it whole.
    origin, extension = _ORIGIN + quote(case, safe=""), f"{_KEY}{signer.key}"
    note = signer.sign(str(Checkpoint(origin, len(records), root, (extension,))))
    return Seal(case, len(records), root, signer.key, note)


def read_seal(note: str) -> Seal:
    """Raises Damage, with a clause that says what is wrong with the note."""
    checkpoint = Checkpoint.parse(unverified_text(note))
    if newer := re.match("ruleout/v(?!1/)([0-9]{1,9})/", checkpoint.origin):
        raise Damage(f"it has format {newer[1]}, and this ruleout reads format 1. Upgrade ruleout")
    keys = [line.removeprefix(_KEY) for line in checkpoint.extensions if line.startswith(_KEY)]
    if not checkpoint.origin.startswith(_ORIGIN) or len(keys) != 1 or not checkpoint.size:
        raise Damage("it is not a ruleout seal")
    try:
        key = Key.parse(keys[0])
    except BadInput:
        raise Damage("its key is malformed") from None
    verified_text(note, key)
    case = unquote(checkpoint.origin.removeprefix(_ORIGIN))
    return Seal(case, checkpoint.size, checkpoint.root, key, note)


def departure(seal: Seal, records: Sequence[Record]) -> str | None:
    """How the records fail to start with the sealed ones, if they do."""
    if len(records) < seal.size:
        return (
            f"{seal.size} records were sealed and {len(records)} are here: "
            "records were deleted, or the store is an older copy"
        )
    if _root(records[: seal.size]) != seal.root:
        return (
            f"the first {seal.size} records are not the sealed ones: "
            "they were rewritten, replaced or reordered"
        )
    return None


def leaf(record: Record) -> bytes:
    """A leaf holds hashes and no text, so that erasing a text leaves every root as it was."""
    hashes = {"record_sha256": record.record_sha256, "schema_sha256": record.schema_sha256}
    return canonical(hashes).encode()


def _root(records: Sequence[Record]) -> bytes:
    return tree_root(list(map(leaf, records)))
