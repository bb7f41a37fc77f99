"""Running a command once, apart from any record of it.

A trial names the command, and the folder, environment and time limit that it gets. What comes
back is unmasked and is stored nowhere: `capture` makes evidence of it, and an experiment reads
hundreds of trials and keeps one letter of each.
"""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import NamedTuple

from ruleout import limits
from ruleout.errors import BadInput
from ruleout.probes.output import Ends, as_text
from ruleout.probes.spool import TOO_MUCH, Spool

TIMED_OUT = 124  # as timeout(1) exits
TOO_MUCH_OUTPUT = 153  # as a process does that passes its file size limit


class Trial(NamedTuple):
    command: str
    folder: str
    seconds: float = limits.COMMAND_SECONDS
    environment: Mapping[str, str | None] = {}  # laid over the caller's; None unsets


class Ran(NamedTuple):
    exit_code: int  # the most telling one, which may be that of a part of the command
    timed_out: bool
    seconds: float
    remark: str  # ruleout's own words on how it ended, if the exit code needs any
    stdout: Ends
    stderr: Ends
    chunks: Callable[[], Iterator[str]]  # all of stdout; valid inside the `with`


@contextmanager
def run(trial: Trial) -> Iterator[Ran]:
    """Run the command in a shell, with no input."""
    from ruleout.probes import processes, statuses

    if not trial.seconds > 0:
        raise BadInput(f"the time limit is {trial.seconds}. Give a number of seconds above 0.")
    output, errors, reports = Ends(), Ends(), statuses.Reports()
    with closing(Spool()) as spool:

        def take(data: bytes) -> None:
            output.add(data)
            spool.add(data)

        started = time.monotonic()
        ending = processes.run(
            trial.command,
            trial.folder,
            trial.environment,
            trial.seconds,
            (take, errors.add, reports.add),
            lambda: spool.is_full,
        )
        elapsed = time.monotonic() - started
        timed_out = ending.status is None and not spool.is_full
        if ending.status is not None:
            code, remark = statuses.exit_code(ending.status, reports, trial.command, errors.text())
        elif timed_out:
            code, remark = TIMED_OUT, f"stopped at the time limit of {trial.seconds:g} s."
        else:
            code, remark = TOO_MUCH_OUTPUT, f"stopped: the output {TOO_MUCH}"
        if ending.abandoned:
            remark += " A background process kept the output open, and was not waited for."
        yield Ran(
            code,
            timed_out,
            elapsed,
            remark.strip(),
            output,
            errors,
            lambda: as_text(spool.blocks()),
        )
