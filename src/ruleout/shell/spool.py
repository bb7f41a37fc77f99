"""A stream put aside to be read again, in bounded memory and bounded disk."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from ruleout import limits
from ruleout.errors import Unavailable
from ruleout.shell.output import BLOCK

TOO_MUCH = f"is over the limit of {limits.SPOOL_BYTES:,} bytes, compressed. Filter it."
# Compressing is slower than most commands print, so it starts only once the file is large.
_PLAIN_BYTES = 64 * BLOCK


class Spool:
    """The first block stays in memory. The rest goes to a file with no name, as it is unmasked."""

    def __init__(self) -> None:
        self._pending = bytearray()
        self._file: IO[bytes] | None = None
        self._blocks: list[tuple[int, bool]] = []  # stored size, and whether compressed
        self._stored = 0

    @property
    def is_full(self) -> bool:
        return self._stored >= limits.SPOOL_BYTES

    def add(self, data: bytes) -> None:
        self._pending += data
        if len(self._pending) < BLOCK:
            return
        import tempfile
        import zlib

        compressed = self._stored >= _PLAIN_BYTES
        block = zlib.compress(self._pending, 1) if compressed else self._pending
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `close`)
            self._file.write(block)
            self._file.flush()
        except OSError as error:
            raise Unavailable(
                f"cannot hold the output in a temporary file: {error.strerror}. "
                "Free some space, set TMPDIR, or make the command print less."
            ) from None
        self._blocks.append((len(block), compressed))
        self._stored += len(block)
        self._pending = bytearray()

    def blocks(self) -> Iterator[bytes]:
        if self._file is not None:
            import zlib

            offset = 0
            for size, compressed in self._blocks:
                block = os.pread(self._file.fileno(), size, offset)
                yield zlib.decompress(block) if compressed else block
                offset += size
        if self._pending:
            yield bytes(self._pending)

    def close(self) -> None:
        if self._file is not None:
            with suppress(OSError):  # a full disk fails the flush again, and `add` has said so
                self._file.close()
