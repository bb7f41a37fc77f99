"""Why a command never reached its answer.

`kubectll get pods 2>/dev/null && echo up || echo down` prints an answer and exits 0, and measured
nothing. Two things give that away. Some statuses mean trouble by themselves, such as 127 from
anything or 2 from grep, wherever in the command they arise. Any other failing part is judged by
what was said on stderr. A plain "no" is an answer, and so are a failed assertion and a test run
in which tests failed.
"""

import os
import re
from collections.abc import Callable, Iterator

from ruleout.quick_typing import NamedTuple
from ruleout.shell.commands import operands, words_within
from ruleout.shell.statuses import ANSWERING, SHELL_NAME, Part, Reports, program_of

# The command itself is wrong.
NOT_FOUND = "not-found"  # a program, script or folder that it names cannot be found or run
USAGE = "usage"  # a wrong option, or wrong syntax
NO_INPUT = "no-input"  # an unset variable left a reader with no file
MISTAKES = (NOT_FOUND, USAGE, NO_INPUT)
# The command started, and was cut short. Any of these may be the very symptom.
MISSING = "missing"  # a file, module or table that the program needs
CRASH = "crash"
FATAL = "fatal"  # a tool gave up, or the tests could not be loaded
SIGNAL = "signal"
TIME_LIMIT = "time-limit"
OUTPUT_LIMIT = "output-limit"

_ASK = "If that is the answer, ask for it: add 2>&1 and match its text."
_REMEDIES = {
    NOT_FOUND: "Mend the name. To ask whether something exists, use `command -v` or `test -e`.",
    USAGE: "Mend the command.",
    NO_INPUT: "Set the variable, or name the file.",
    MISSING: f"Mend the name, or supply it. {_ASK}",
    CRASH: f"Mend what crashed. {_ASK}",
    FATAL: f"Mend what stopped it. {_ASK}",
    SIGNAL: "If that is the answer, end the command there and name that exit code.",
    TIME_LIMIT: "Allow more time. If a hang is the answer, end with `timeout` and name exit 124.",
    OUTPUT_LIMIT: "Filter the output.",
}

_MEANS = {NOT_FOUND: " (not found, or not executable)", SIGNAL: " (a signal)", FATAL: " (an error)"}

# Statuses that a program's manual sets apart from its "no".
_TROUBLE = {
    **dict.fromkeys((*ANSWERING, "awk", "sort", "curl"), (2,)),
    "jq": (2, 3, 5),
    "psql": (2, 3),
    "pytest": (2, 3, 4, 5),
    "git": (128, 129),
}
# These can be a "no" as well, and only stderr tells. With that thrown away they count as trouble.
_TROUBLE_IF_SILENCED = {"python": 2, "psql": 1, "sqlite3": 1, "cd": 1}
_SILENCED = r"[2&]> ?/dev/null|/dev/null 2>&1"
# A command whose very question is whether something exists.
_ASKS_FOR_A_NAME = (
    r"^(ls|stat|readlink|realpath|which|type|hash|command -[vV])\b"
    r"|^git .*\b(cat-file -e|rev-parse|describe|show-ref)\b|-c ['\"]import [\w.]+['\"]"
)
_SHELL_SAYS = r"^\S+: (line )?\d+: "
_NO_PROGRAM = _SHELL_SAYS + r"\S+: (command )?not found$"
_NO_PATH = _SHELL_SAYS + r"(cd: |.*: (No such file or directory|Permission denied)$)"
_SAID = {
    NOT_FOUND: (
        _NO_PROGRAM,
        _NO_PATH,
        r"^\S+: (can't open file |No module named )|No rule to make target|Missing script:",
        r"Could not find or load main class|Unable to access jarfile|^Could not find '",
    ),
    USAGE: (
        r"(?i:^usage: |^\S+ ?.{0,40}\b(unrecognized|unknown|invalid|illegal|bad|no such)"
        r" (option|flag|argument|command|subcommand)|flag provided but not defined)",
        r"^\S+: .* is not a \w+ command|^(\S+:|Parse error).*\bsyntax error",
        _SHELL_SAYS + r".*(unbound variable|parameter (null or )?not set|expected)$",
    ),
    MISSING: (
        r"No such file or directory|no such file or directory|^ModuleNotFoundError: ",
        r"Cannot find (module|package) |cannot load such file|^Can't locate \S+ in @INC",
        r"(?i:^\W*(\w+ ){0,2}error\b.*(no such (table|column|function)|does not exist"
        r"|unable to open|could not find|doesn't exist))|\b(file|directory) not found",
    ),
    CRASH: (
        r"^panic: |^fatal error: |^thread '.*panicked at |^Exception in thread \"main\" ",
        r"Segmentation fault|core dumped|^Unhandled exception|^PHP Fatal error",
        r"^\S+:\d+:in .*Error\)$|^(Syntax|Indentation)Error: ",
    ),
    FATAL: (
        r"^fatal: (not a git repo|bad (revision|object)|ambiguous argument|detected dubious owner"
        r"|pathspec '|[Nn]ot a valid object name|invalid (reference|object name)|path '.*' "
        r"(does not exist|exists on disk)|Unable to create '.*\.lock'|your current branch )",
        r"^FATAL:  |^(psql|jq): error|^parse error: ",  # PostgreSQL's has two spaces
    ),
}
_TESTS_RAN = (
    r"(?m)^Ran [1-9]\d* tests? in |^=* ?\d+ (failed|passed)\b.* in \d|^[ \t]*--- FAIL: "
    r"|^test result: |^[^\w\n]+ fail \d+$|^[ \t]*Tests:? .*\d+ (failed|passed)"
    r"|^[ \t]*\d+ failing$|^Tests run: \d"
    r"|^\d+ (examples|runs), "
)
_TESTS_DID_NOT_LOAD = (
    r"unittest\.loader\._FailedTest|^FAIL\s.*\[(build|setup) failed\]|Test suite failed to run"
    r"|^error: could not compile .*test.*\)"
    r"|^# Error.*: Cannot find (module|package) |^# SyntaxError: "
)
# An exception that nothing caught: Python's starts at the top level, and Node's ends in a version.
_UNCAUGHT = (
    r"(?m)^Traceback \(most recent call last\):\n  File .*, in (?:<module>|_run_module_as_main)\n"
    r"(?: .*\n)*+(.+)|^(\w*Error\b.*)\n(?:.*\n){1,60}?Node\.js v\d"
)
_ASSERTION = r"AssertionError|assertion.* failed"
_CUT_SHORT = r"^BrokenPipeError|write EPIPE"  # by a reader such as `head`
# How many operands come before a reader's files.
_READERS = {
    **dict.fromkeys(("cat", "tac", "head", "tail", "wc", "sort", "uniq", "cut", "zcat"), 0),
    **dict.fromkeys(("grep", "egrep", "fgrep", "zgrep", "sed", "awk", "jq", "sqlite3"), 1),
}


class Failure(NamedTuple):
    kind: str
    what: str  # the line that shows it, unmasked
    hidden: bool = False  # the command went on, so its exit code does not tell
    status: int | None = None  # the status that gave it away, if one did

    def __str__(self) -> str:
        return f"the answer was never reached: {self.what.rstrip('.')}. {_REMEDIES[self.kind]}"


def failure_of(
    command: str, own: int, code: int, reports: Reports, stdout: Callable[[], str], stderr: str
) -> Failure | None:
    """What kept a command from its answer. The shell exited `own`, and `code` is recorded."""
    empty = reports.empty_variables()
    for name, text in empty:
        if _has_no_file(text, [each for each, where in empty if where == text], command):
            what = f"${name} is empty, so {program_of(text)} had no file to read"
            return Failure(NO_INPUT, what, hidden=True)
    reported = reports.parts()
    parts = [part for part in reported if not _is_provided_for(part, command)]
    if own and not any(part.status == own for part in reported):
        parts.append(Part(own, command))
    failed = [part for part in parts if not _says_no(part, stderr)]
    if not failed:
        was_expected = any(part.status == 127 for part in reported)
        line = "" if was_expected else _shells_complaint(command, stderr, code)
        return Failure(NOT_FOUND, line, hidden=True) if line else None

    said = _said(stderr, stdout(), merged=bool(own) and "2>&1" in command)
    # Any program may begin a message so. It is git's if git ran, or its status came through.
    if not said and any(part.status == 128 or _runner(part.text) == "git" for part in failed):
        said = (FATAL, line) if (line := _line("^fatal: ", stderr)) else None
    for part in failed:
        if kind := _kind_of_status(part, command):
            if not (said and (kind == FATAL or said[0] in (kind, USAGE))):
                program = "timeout" if kind == TIME_LIMIT else _runner(part.text)
                said = kind, f"{program or 'a part'} exited {part.status}{_MEANS.get(kind, '')}"
            return Failure(*said, part.status != code, part.status)
    return Failure(*said, hidden=all(part.status != code for part in failed)) if said else None


def _says_no(part: Part, stderr: str) -> bool:
    if part.status == 1 and program_of(part.text) in (*ANSWERING, "read", "false"):
        return True
    could_ask = part.status in (1, 2, 128) and "not a git repository" not in stderr
    return could_ask and bool(re.search(_ASKS_FOR_A_NAME, part.text))


def _is_provided_for(part: Part, command: str) -> bool:
    """Whether the command expects this very failure, so that it chose no answer by accident."""
    words, following = words_within(command), program_of(part.following)
    if "$?" in command and re.search(rf"(?<![\w.]){part.status}(?![\w.])", command):
        return part.status > 1
    if following == "sleep" and ("until" in words or "while !" in command):
        return True  # it is tried again
    if part.status == 127:  # another program stands in, as in `md5sum f || md5 f`
        arguments = operands(part.text)
        return bool(arguments) and arguments == operands(part.following)
    if _kind_of_status(part, command) not in (TIME_LIMIT, SIGNAL):
        return False
    is_printed = "$?" in part.following and {"[", "[[", "test", "if"}.isdisjoint(words)
    is_killed = program_of(part.text) == "wait" and "kill" in words
    return is_printed or is_killed or following in ("true", ":")


def _kind_of_status(part: Part, command: str) -> str | None:
    status, program = part.status, _runner(part.text)
    if part.stale and program_of(part.following) != "echo":
        return None
    if status in _TROUBLE.get(program, ()):
        return FATAL
    if status == _TROUBLE_IF_SILENCED.get(program) and re.search(_SILENCED, command):
        return FATAL
    if status in (126, 127):
        return NOT_FOUND
    if status == 124:
        return TIME_LIMIT
    return SIGNAL if 128 < status <= 128 + 31 else None


def _runner(text: str) -> str:
    """The program whose status it is: pytest, for `timeout 9 python3 -m pytest`."""
    text = re.sub(r"^(timeout( -\S+)* \S+|(uv|poetry) run) ", "", text)
    if re.match(r"(\w+=\S* )*git ", text):
        return "git"
    program = program_of(re.sub(r"^\S*python[\d.]* -m (?=pytest)", "", text))
    return "python" if program.startswith("python") else program


def _said(stderr: str, stdout: str, *, merged: bool) -> tuple[str, str] | None:
    """The kind of failure that the output tells of, and its line."""
    both = f"{stdout}\n{stderr}"
    if line := _line(_TESTS_DID_NOT_LOAD, both):
        return FATAL, line
    if re.search(_TESTS_RAN, both):
        return None
    text = both if merged else stderr
    return next((found for found in _lines_of_trouble(text) if found[1]), None)


def _lines_of_trouble(text: str) -> Iterator[tuple[str, str]]:
    if uncaught := re.findall(_UNCAUGHT, text):
        line = "".join(uncaught[-1])
        if re.match(_ASSERTION, line) or re.search(_CUT_SHORT, line):
            return
        if "\n  requireStack: []" in text:  # Node did not find the script itself
            yield NOT_FOUND, line
        yield (MISSING if _line("|".join(_SAID[MISSING]), line) else CRASH), line
    for kind, patterns in _SAID.items():
        if kind != CRASH or not re.search(_ASSERTION, text):
            yield kind, _line("|".join(patterns), text)


def _line(pattern: str, text: str) -> str:
    """The first line that holds the pattern. Errors are short, so long lines are passed over."""
    if not text.strip():
        return ""
    search = re.compile(pattern).search
    return next(
        (line for line in text.splitlines() if len(line) < 600 and search(line)), ""
    ).strip()


def _shells_complaint(command: str, stderr: str, code: int) -> str:
    """A shell goes on after "not found". In a log that the command prints, that is only data."""
    line = _line(f"{_NO_PROGRAM}|{_NO_PATH}", stderr)
    shell = os.path.basename(line.partition(":")[0])
    is_own = code and shell == SHELL_NAME
    return (
        line if line and (is_own or shell in map(os.path.basename, words_within(command))) else ""
    )


def _has_no_file(text: str, empty: list[str], command: str) -> bool:
    program, names = program_of(text), "|".join(map(re.escape, empty))
    if program not in _READERS or "<" in text:
        return False
    if re.search(rf"(?<!\|)\|&?\s*(\w+=\S* )*{program}\b[^;\n]*\$\{{?({names})\b", command):
        return False  # it reads a pipe
    given = operands(re.sub(rf" \$({names}|\{{({names})\}})(?= |$)", "", text))
    if given == operands(text):
        return False
    # An option's value, as in `tail -n 5` or `cut -d ,`, is no file.
    files = given[max(_READERS[program], text.count(" -e ")) :]
    if files and program in ("awk", "grep") and re.search(r" -[ABCm] \d|^awk -[Fv] ", text):
        files.pop(0)
    return all(len(word) == 1 or word.lstrip("+").isdecimal() for word in files)
