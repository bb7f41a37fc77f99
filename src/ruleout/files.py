"""Writing a file so that no reader ever finds half of it."""

import os
from contextlib import suppress

from ruleout.errors import Unavailable


def write_atomically(
    target: str, content: bytes, *, mode: int = 0o666, keep_mode: bool = False, once: bool = False
) -> None:
    """Write the content beside the target, then give it the target's name. Raises OSError.

    The file gets `mode`, less the umask. With `keep_mode`, one that is replaced keeps its own.
    `once` is for a file that can never be made again, such as a key: it is synced to disk, and if
    another process has made the target meanwhile, theirs stays.
    """
    os.makedirs(os.path.dirname(target), exist_ok=True)
    partial = f"{target}.{os.urandom(4).hex()}.tmp"
    descriptor = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    try:
        with open(descriptor, "wb") as file:
            if keep_mode and os.path.exists(target):
                os.fchmod(descriptor, os.stat(target).st_mode & 0o7777)
            file.write(content)
            if once:
                file.flush()
                os.fsync(descriptor)
        if once:
            with suppress(FileExistsError):
                os.link(partial, target)  # unlike a rename, a link never replaces a file
        else:
            os.replace(partial, target)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(partial)


def write_file(target: str, content: str) -> None:
    """Replace a text file whole, or leave it as it was and say why."""
    try:
        write_atomically(target, content.encode(errors="backslashreplace"))
    except OSError as error:
        raise Unavailable(
            f"cannot write {target}: {error.strerror}. Check its folder and the free space."
        ) from None
