"""Evidence that the tool gathers itself: a command's output, or a file's content."""

import os
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from ruleout import limits
from ruleout.errors import BadInput
from ruleout.masking import Masker
from ruleout.quick_typing import NamedTuple
from ruleout.shell.output import BLOCK, Ends, as_text, keep
from ruleout.shell.spool import TOO_MUCH, Spool
from ruleout.shell.trial import Ran, Trial, run

if TYPE_CHECKING:
    from ruleout.shell.failures import Failure


class Captured(NamedTuple):
    exit_code: int
    timed_out: bool
    seconds: float
    stdout: str  # masked, printable, and cut to its head and tail
    stderr: str  # the same, and then any remark of ruleout's on how the command ended
    length: int  # of all stdout, in bytes
    truncated: bool
    chunks: Callable[[], Iterator[str]]  # all of stdout, unmasked; valid inside the `with`
    why: "Failure | None" = None  # masked
    errors: Callable[[], Iterable[str]] = tuple  # all of stderr, as `chunks` is of stdout


@contextmanager
def capture(
    command: str, folder: str, masker: Masker, seconds: float = limits.COMMAND_SECONDS
) -> Iterator[Captured]:
    """Run a shell command with no input, for at most `seconds`."""
    with run(Trial(command, folder, seconds)) as ran:
        yield captured(ran, masker)


def captured(ran: Ran, masker: Masker) -> Captured:
    """What a record may keep of a trial."""
    stdout, truncated = ran.stdout.kept(masker)
    stderr, _ = ran.stderr.kept(masker)
    if ran.remark:
        stderr = f"{stderr.rstrip()}\nruleout: {keep(ran.remark, masker)}\n".lstrip("\n")
    seconds = round(ran.seconds, 3)
    return Captured(
        ran.exit_code,
        ran.timed_out,
        seconds,
        stdout,
        stderr,
        ran.stdout.length,
        truncated,
        ran.chunks,
        ran.why and ran.why._replace(what=keep(ran.why.what, masker)),
        ran.errors,
    )


@contextmanager
def read_file(path: str, masker: Masker) -> Iterator[Captured]:
    """A file as it is now: what is appended to it later is no part of the evidence."""
    ends = Ends()
    try:
        file = open(path, "rb")  # noqa: SIM115 (the caller's errors must not pass as the file's)
    except OSError as error:
        raise _unreadable(path, error) from None
    with file, closing(Spool()) as spool:

        def from_file() -> Iterator[bytes]:
            for offset in range(0, ends.length, BLOCK):
                yield os.pread(file.fileno(), min(BLOCK, ends.length - offset), offset)

        try:
            status = os.fstat(file.fileno())
            rereadable = stat.S_ISREG(status.st_mode) and status.st_size > BLOCK
            if rereadable:
                ends.add_file(file, status.st_size)
            deadline = time.monotonic() + limits.COMMAND_SECONDS
            while not rereadable and (data := file.read(BLOCK)):  # a small file, or a pipe
                ends.add(data)
                spool.add(data)
                if spool.is_full or time.monotonic() > deadline:
                    raise BadInput(f"{path} {TOO_MUCH}")
        except OSError as error:
            raise _unreadable(path, error) from None
        text, truncated = ends.kept(masker)
        blocks = from_file if rereadable else spool.blocks
        yield Captured(0, False, 0.0, text, "", ends.length, truncated, lambda: as_text(blocks()))


def _unreadable(path: str, error: OSError) -> BadInput:
    return BadInput(f"cannot read {path}: {error.strerror}. Check the path.")
