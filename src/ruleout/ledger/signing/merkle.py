"""The Merkle tree hash of RFC 6962, section 2.1."""

from collections.abc import Iterable
from hashlib import sha256


def tree_root(leaves: Iterable[bytes]) -> bytes:
    """The root over the leaves in order, holding one hash for each level of the tree."""
    complete: list[bytes] = []  # the roots of complete subtrees, largest first
    for count, leaf in enumerate(leaves, 1):
        node = sha256(b"\x00" + leaf).digest()
        # Each trailing zero bit of the count is a subtree that this leaf completes.
        while count % 2 == 0:
            node = _parent(complete.pop(), node)
            count //= 2
        complete.append(node)
    if not complete:
        return sha256(b"").digest()
    root = complete.pop()
    while complete:
        root = _parent(complete.pop(), root)
    return root


def _parent(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()
