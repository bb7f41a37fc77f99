"""Evidence that the tool gathers itself: a command's output, or a file's content."""

import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from ruleout import limits
from ruleout.errors import BadInput
from ruleout.probes.commands import command_key, command_line
from ruleout.probes.masking import Masker
from ruleout.probes.output import BLOCK, Ends, as_text, keep
from ruleout.probes.spool import Spool

__all__ = ["Captured", "capture", "command_key", "command_line", "keep", "read_file"]

TIMED_OUT = 124  # as timeout(1) exits
TOO_MUCH_OUTPUT = 153  # as a process does that passes its file size limit


class Captured(NamedTuple):
    exit_code: int
    timed_out: bool
    seconds: float
    stdout: str  # masked, printable, and cut to its head and tail
    stderr: str  # the same, and then any remark of ruleout's on how the command ended
    length: int  # of all stdout, in bytes
    truncated: bool
    chunks: Callable[[], Iterator[str]]  # all of stdout, unmasked; valid inside the `with`


@contextmanager
def capture(
    command: str, folder: str, masker: Masker, seconds: float = limits.COMMAND_SECONDS
) -> Iterator[Captured]:
    """Run a shell command with no input, for at most `seconds`."""
    from ruleout.probes import processes, statuses

    if not seconds > 0:
        raise BadInput(f"the time limit is {seconds}. Give a number of seconds above 0.")
    output, errors, reports = Ends(), Ends(), statuses.Reports()
    with closing(Spool()) as spool:

        def take(data: bytes) -> None:
            output.add(data)
            spool.add(data)

        started = time.monotonic()
        sinks = (take, errors.add, reports.add)
        ending = processes.run(command, folder, seconds, sinks, lambda: spool.is_full)
        elapsed = round(time.monotonic() - started, 3)
        stdout, truncated = output.kept(masker)
        stderr, _ = errors.kept(masker)
        timed_out = ending.status is None and not spool.is_full
        if ending.status is not None:
            code, remark = statuses.exit_code(ending.status, reports, command, stderr)
        elif timed_out:
            code, remark = TIMED_OUT, f"stopped at the time limit of {seconds:g} s."
        else:
            code, remark = TOO_MUCH_OUTPUT, f"stopped: {_too_much('the output')}"
        if ending.abandoned:
            remark += " A background process kept the output open, and was not waited for."
        if remark:
            stderr = f"{stderr.rstrip()}\nruleout: {keep(remark.strip(), masker)}\n".lstrip("\n")
        yield Captured(
            code,
            timed_out,
            elapsed,
            stdout,
            stderr,
            output.length,
            truncated,
            lambda: as_text(spool.blocks()),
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
                    raise BadInput(_too_much(path))
        except OSError as error:
            raise _unreadable(path, error) from None
        text, truncated = ends.kept(masker)
        blocks = from_file if rereadable else spool.blocks
        yield Captured(0, False, 0.0, text, "", ends.length, truncated, lambda: as_text(blocks()))


def _too_much(what: str) -> str:
    return f"{what} is over the limit of {limits.SPOOL_BYTES:,} bytes, compressed. Filter it."


def _unreadable(path: str, error: OSError) -> BadInput:
    return BadInput(f"cannot read {path}: {error.strerror}. Check the path.")
