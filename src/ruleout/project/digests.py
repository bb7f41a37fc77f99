"""Compare values that the record masks, without storing them.

Every password is stored as the same mask, so masks cannot tell whether one has changed. Beside the
mask goes a digest, keyed with a file that never leaves this machine. Without that file a digest
cannot be tested against guesses, however weak the password.

Digests are stored as `{digest of the place: digest of the value}`. Under another key the place is
not found, so the answer there is "unknown" and never a false "different".
"""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from ruleout.errors import Unavailable
from ruleout.files import write_atomically
from ruleout.project import Project, copies, state_folder

Place = Sequence[str | int]


class Digests:
    """The key is read on first use, and made when the first digest is."""

    def __init__(self, project: Project):
        self._project = project
        self._key: bytes | None = None

    def of(self, place: Place, value: Iterable[str]) -> dict[str, str]:
        """What to store for a value, which is given in pieces because it may be long."""
        key = self._read() or self._create()
        return {_digest(key, place): _digest(key, place, value)}

    def same(self, stored: Mapping[str, str], place: Place, value: Iterable[str]) -> bool | None:
        """Whether the value is the one that was masked there. None if that cannot be told."""
        key = self._read() if stored else None
        if not key or (known := stored.get(_digest(key, place))) is None:
            return None
        return known == _digest(key, place, value)

    def _path(self) -> str:
        return os.path.join(state_folder(self._project), "digest.key")

    def _read(self) -> bytes | None:
        if self._key is None:
            with suppress(OSError), open(self._path(), "rb") as file:
                self._key = file.read()
        return self._key

    def _create(self) -> bytes:
        state_folder(self._project, create=True)
        try:
            write_atomically(self._path(), os.urandom(32), mode=0o600, once=True)
        except OSError as error:
            raise Unavailable(f"cannot write {self._path()}: {error.strerror}.") from None
        self._key = None
        if not (key := self._read()):
            raise Unavailable(f"{self._path()} is empty or unreadable. Delete it to get a new one.")
        # A case that is restored without it could no longer tell that a secret has changed.
        copies.keep_file(self._project, self._path())
        return key


def _digest(key: bytes, place: Place, value: Iterable[str] | None = None) -> str:
    from hashlib import blake2b

    digest = blake2b(json.dumps([place, value is None]).encode(), key=key[:64], digest_size=16)
    for piece in value or ():
        digest.update(piece.encode(errors="surrogatepass"))
    return digest.hexdigest()
