"""One exit code for a whole command, from the failures that `watch.bash` reports."""

import os

from ruleout.quick_typing import NamedTuple
from ruleout.shell.commands import words_within

SHELL_NAME = "bash"
# What grep and diff exit with on an error, as opposed to 1 for "no".
TROUBLE = 2
_SIGPIPE = 141
_PYTHON_COULD_NOT_FLUSH = 120

# Programs whose exit 1 is an answer, and programs whose exit 1 never is.
_ANSWERING = "grep egrep fgrep zgrep bzgrep xzgrep pgrep rg ag ack diff cmp test [ [["
ANSWERING = tuple(_ANSWERING.split())
_READING = "cat tac zcat gzip gunzip bzcat xzcat tail head sort cut tr sed awk find ls cd wc"
_BROKEN_PIPE = ("Broken pipe", "broken pipe", "EPIPE", "signal 13", "curl: (23)")
_BAD_PATH = ("No such file or directory", "Permission denied", "command not found")
_HIDDEN = (
    f"recorded as {TROUBLE}, since a file or program was out of reach. If that is the answer,"
    " ask with `test -e`."
)
_MOST_REPORTS = 1000


class _Failure(NamedTuple):
    status: int
    program: str
    upstream: bool  # a part of a pipeline other than the last
    may_be_tested: bool = True  # by an `if` or `||` that the watcher cannot see


class Part(NamedTuple):
    """A part of the command that did not exit 0, whether or not the command tests it."""

    status: int
    text: str
    following: str = ""  # the command that ran next
    stale: bool = False  # the status may still be that of an earlier part


class Reports:
    """The watcher's lines. A loop can repeat them without end, so only distinct ones are kept."""

    def __init__(self) -> None:
        self._lines: dict[bytes, None] = {}
        self._undecided = b""  # a failure, until it is known whether the next command reads `$?`
        self._partial = b""
        self._remarks: dict[bytes, None] = {}  # lines that have no bearing on the exit code

    def add(self, data: bytes) -> None:
        *lines, self._partial = (self._partial[-4096:] + data).split(b"\n")
        for line in lines:
            if line.startswith((b"ended", b"empty")):
                if len(self._remarks) < _MOST_REPORTS:
                    self._remarks[line] = None
                continue
            if line != b"handled" and self._undecided and len(self._lines) < _MOST_REPORTS:
                self._lines[self._undecided] = None
            self._undecided = b"" if line == b"handled" else line

    def lines(self) -> list[str]:
        return [line.decode(errors="replace") for line in (*self._lines, self._undecided) if line]

    def empty_variables(self) -> list[tuple[str, str]]:
        """Each variable that stood unquoted and empty, with the command that it stood in."""
        return [(fields[0], fields[1]) for fields in self._fields("empty", 2)]

    def parts(self) -> list[Part]:
        found = []
        for state, numbers, following, *recent in self._fields("ended", 4):
            overall, *statuses = (int(number) for number in numbers.split() if number.isdecimal())
            # A part that its reader cut short matters only where `pipefail` made a branch of it.
            harmless = (0,) if state == "tested" and overall == _SIGPIPE else (0, _SIGPIPE)
            found += [
                Part(status, text, following, state == "stale")
                for status, text in zip(reversed(statuses), recent, strict=False)
                if status not in harmless
            ]
        return found

    def _fields(self, kind: str, least: int) -> list[list[str]]:
        split = (line.decode(errors="replace").split("\t") for line in self._remarks)
        return [fields[1:] for fields in split if fields[0] == kind and len(fields) > least]


def exit_code(own: int, reports: Reports, command: str, stderr: str) -> tuple[int, str]:
    """The most telling status, and a sentence on it if it is not the shell's `own`."""
    failures = [
        failure
        for line in reports.lines()
        for failure in _failures(line, stderr)
        if not _is_tested(failure, command)
    ]
    serious = next((failure for failure in failures if failure.status > 1), None)
    if own > 1 and not (serious and serious.upstream):
        return own, ""
    if serious:
        return serious.status, _sentence(serious) if serious.status != own else ""
    if not failures and own == 0:
        return (TROUBLE, _HIDDEN) if _met_a_bad_path(stderr) else (0, "")

    # Every failure is a 1, which `ok_exit` may allow for grep's sake. An error must not pass as it.
    asks = any(os.path.basename(word) in ANSWERING for word in words_within(command))
    for index, failure in enumerate(failures):
        if failure.program in ANSWERING:
            continue
        answered_later = any(later.program in ANSWERING for later in failures[index + 1 :])
        is_reader = failure.program in _READING.split() and (failure.upstream or asks)
        if is_reader or answered_later or (failure.upstream and asks and own == 1):
            return TROUBLE, f"{_sentence(failure)} Recorded as {TROUBLE}: that is an error."
    complainers = (f"{name}: " for name in (SHELL_NAME, *_READING.split()))
    if asks and any(f"\n{name}" in f"\n{stderr}" for name in complainers):
        return TROUBLE, f"recorded as {TROUBLE}, since the exit 1 came with an error."
    return 1, _sentence(failures[0]) if own == 0 else ""


def _met_a_bad_path(stderr: str) -> bool:
    """Whether a reader or the shell complained, though the command went on to succeed."""
    complainers = tuple(f"{name}: " for name in f"{SHELL_NAME} {_READING} {_ANSWERING}".split())
    lines = (line for line in stderr.splitlines() if line.startswith(complainers))
    return any(phrase in line for line in lines for phrase in _BAD_PATH)


def _failures(line: str, stderr: str) -> list[_Failure]:
    kind, _, rest = line.partition("\t")
    numbers, *recent = rest.split("\t")
    statuses = [int(number) for number in numbers.split() if number.isdecimal()]
    programs = [program_of(text) for text in recent] + [""] * len(statuses)  # the newest first
    if kind == "tested" and not programs[0].endswith(("grep", "rg")):
        return []
    if kind != "pipeline":
        failed = (status for status in statuses if status not in (0, _SIGPIPE))
        return [_Failure(status, programs[0], False, kind == "inner") for status in failed]

    # Python, Node and curl catch the signal of a closed pipe, and exit with an error of their own.
    pipe_broke = any(phrase in stderr for phrase in _BROKEN_PIPE)
    found: list[_Failure] = []
    reader_left = statuses[-1:] == [0]
    for status, program in zip(reversed(statuses[:-1]), programs[1:], strict=False):
        says_so = pipe_broke and program not in f"{_READING} {_ANSWERING}".split()
        cut_short = status == _SIGPIPE or (
            reader_left and (says_so or status == _PYTHON_COULD_NOT_FLUSH)
        )
        if status and not cut_short:
            found.insert(0, _Failure(status, program, True))
        reader_left = not status or cut_short
    return found


def _is_tested(failure: _Failure, command: str) -> bool:
    """Whether this is grep's "no", in a command that provides for one."""
    if not (failure.may_be_tested and failure.status == 1 and failure.program in ANSWERING):
        return False
    return "||" in command or not {"if", "until", "!"}.isdisjoint(words_within(command))


def program_of(text: str) -> str:
    for word in text.split():
        if "=" not in word and word not in ("env", "sudo", "command", "time", "nice", "git"):
            return os.path.basename(word.strip("\"'\\"))
    return ""


def _sentence(failure: _Failure) -> str:
    place = "in a pipeline" if failure.upstream else "along the way"
    return f"{failure.program or 'a part'} exited {failure.status} {place}."
