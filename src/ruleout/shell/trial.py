"""Running a command once, apart from any record of it.

A trial names the command, and the folder, environment and time limit that it gets. What comes
back is unmasked and is stored nowhere: `capture` makes evidence of it, and an experiment reads
hundreds of trials and keeps one letter of each.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from ruleout import limits
from ruleout.errors import BadInput
from ruleout.quick_typing import NamedTuple
from ruleout.shell.output import Ends, as_text
from ruleout.shell.spool import TOO_MUCH, Spool

if TYPE_CHECKING:
    from ruleout.shell.failures import Failure
    from ruleout.shell.usage import Usage

TIMED_OUT = 124  # as timeout(1) exits
TOO_MUCH_OUTPUT = 153  # as a process does that passes its file size limit


class Trial(NamedTuple):
    command: str
    folder: str
    seconds: float = limits.COMMAND_SECONDS
    environment: Mapping[str, str | None] = {}  # laid over the caller's; None unsets
    prepares: bool = False  # it is a set-up, so what it starts in the background is left running
    lists: bool = False  # it prints ids, so it is stopped at the limit of a list
    usage: "Usage | None" = None  # is told what the command took


class Ran(NamedTuple):
    exit_code: int  # the most telling one, which may be that of a part of the command
    timed_out: bool
    seconds: float
    remark: str  # ruleout's own words on how it ended, if the exit code needs any
    stdout: Ends
    stderr: Ends
    chunks: Callable[[], Iterator[str]]  # all of stdout; valid inside the `with`
    why: "Failure | None" = None  # the answer was never reached
    errors: Callable[[], Iterable[str]] = tuple  # all of stderr, likewise


@contextmanager
def run(trial: Trial) -> Iterator[Ran]:
    """Run the command in a shell, with no input."""
    from ruleout.shell import failures, processes, statuses

    if not trial.seconds > 0:
        raise BadInput(f"the time limit is {trial.seconds}. Give a number of seconds above 0.")
    output, errors, reports = Ends(), Ends(), statuses.Reports()
    with closing(Spool()) as spool, closing(Spool()) as error_spool:
        lines = 0

        def is_full() -> bool:
            is_long = lines > limits.LIST_LINES or output.length > limits.LIST_BYTES
            return spool.is_full or error_spool.is_full or (trial.lists and is_long)

        def take(data: bytes) -> None:
            nonlocal lines
            lines += data.count(b"\n") if trial.lists else 0
            output.add(data)
            spool.add(data)

        def take_error(data: bytes) -> None:
            errors.add(data)
            error_spool.add(data)

        ending = processes.run(
            trial.command,
            trial.folder,
            trial.environment,
            trial.seconds,
            (take, take_error, reports.add),
            is_full,
            leaves=trial.prepares,
            poll=trial.usage.poll if trial.usage else None,
        )
        timed_out = ending.status is None and not is_full()
        if ending.status is not None:
            stderr, own = errors.text(), ending.status
            code, remark = statuses.exit_code(own, reports, trial.command, stderr)
            why = failures.failure_of(trial.command, own, code, reports, output.text, stderr)
        elif timed_out:
            code, remark = TIMED_OUT, f"stopped at the time limit of {trial.seconds:g} s."
            why = failures.Failure(failures.TIME_LIMIT, remark, status=code)
        elif trial.lists:
            most = f"{limits.LIST_LINES:,} lines or {limits.LIST_BYTES >> 20} MB"
            code, remark = TOO_MUCH_OUTPUT, f"the list is over the limit of {most}. Narrow it."
            why = failures.Failure(failures.OUTPUT_LIMIT, remark)
        else:
            code, remark = TOO_MUCH_OUTPUT, f"stopped: the output {TOO_MUCH}"
            why = failures.Failure(failures.OUTPUT_LIMIT, "stopped at the output limit.")
        if ending.abandoned:
            remark += " A background process kept the output open, and was not waited for."
        yield Ran(
            code,
            timed_out,
            ending.seconds,
            remark.strip(),
            output,
            errors,
            lambda: as_text(spool.blocks()),
            why,
            lambda: as_text(error_spool.blocks()),
        )
