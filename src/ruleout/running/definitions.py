"""What a probe is: a command, its folder and set-up, and how each of its runs is read."""

import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ruleout import limits
from ruleout.case.measures import MEASURE, MEASURES
from ruleout.case.payloads import ObservedDetails, ProbeFacts
from ruleout.case.vocabulary import ABSENT, PRESENT
from ruleout.errors import BadInput
from ruleout.ledger.hashes import sha256
from ruleout.project import Project, mask, root
from ruleout.quick_typing import NamedTuple
from ruleout.running.budget import checked_seconds
from ruleout.shell.commands import command_key
from ruleout.text import listed, printable, unknown

if TYPE_CHECKING:
    from ruleout.modelfile.spec import CheckSpec

FAILS = "fails"  # the HOW of a probe that was given none


class How(NamedTuple):
    """The flags that define a probe, as they were typed."""

    match: str | None = None
    number: str | None = None
    seconds: str | None = None
    exit: int | None = None
    lists: bool = False
    extract: str | None = None
    setup: str | None = None
    junit: str | None = None
    suite: str | None = None
    measure: str | None = None

    @property
    def given(self) -> list[str]:
        return [name for name, v in self._asdict().items() if v is not None and v is not False]


class Definition(NamedTuple):
    command: str
    folder: str  # from the worktree's root
    how: str = FAILS  # else the name of the flag
    test: str = ""  # that flag's value
    extract: str | None = None
    setup: str | None = None
    ok_exit: tuple[int, ...] = ()
    timeout: float = limits.COMMAND_SECONDS
    junit: str | None = None  # where the command writes its report
    suite: str | None = None  # more tests, which a fix must not break

    @property
    def key(self) -> str:
        """The time limit counts only where reaching it is the symptom."""
        hang = self.timeout if (self.how, self.test) == ("exit", "124") else None
        parts = (self.folder, self.how, self.test, self.extract, self.setup, self.ok_exit, hang)
        later = filter(None, [self.junit, self.suite and f"suite {self.suite}"])
        return sha256(ascii((command_key(self.command), *parts, *later)))[:16]

    @property
    def measure(self) -> str | None:
        """What its runs are compared by, if it has no threshold."""
        return self.test if self.how == MEASURE else None

    @property
    def warms_up(self) -> bool:
        """The first run after a switch compiles what was switched, which would blur a ratio."""
        return self.measure not in (None, "number")

    @property
    def is_timed(self) -> bool:
        """Whether its symptom is a wall time above a threshold."""
        return self.how == "seconds" and self.test.lstrip().startswith(">") and "<" not in self.test

    def check(self) -> "CheckSpec | None":
        """The probe as a check, whose outcomes are present and absent. Raises BadInput."""
        if self.measure == "number":
            return self._replace(how="number", test=">= 0").check()
        if self.how in (FAILS, "lists", MEASURE):
            return None
        from ruleout.modelfile.extracting import Extract
        from ruleout.modelfile.matchers import MATCHERS
        from ruleout.modelfile.sections import Section
        from ruleout.modelfile.spec import CheckSpec, OutcomeSpec

        key, flag = "number" if self.how == "seconds" else self.how, f"--{self.how}"
        value = int(self.test) if self.how == "exit" else self.test
        flags = Section("the probe", "", {flag: value, "--extract": _as_in_a_model(self.extract)})
        present = OutcomeSpec(PRESENT, {key: MATCHERS[key].matcher.load(flags, flag)})
        outcomes = {PRESENT: present, ABSENT: OutcomeSpec(ABSENT, {})}
        extract = None if self.extract is None else Extract.load(flags, "--extract")
        return CheckSpec("the probe", outcomes=outcomes, extract=extract)

    def masked(self, project: Project) -> "Definition":
        def shown(text: str) -> str:
            return mask(project, printable(text))

        return self._replace(
            command=shown(self.command),
            folder=printable(self.folder),
            test=shown(self.test),
            extract=self.extract and shown(self.extract),
            setup=self.setup and shown(self.setup),
            junit=self.junit and shown(self.junit),
            suite=self.suite and shown(self.suite),
        )

    def facts(self) -> ProbeFacts:
        facts: ProbeFacts = {"key": self.key, "how": self.how, "timeout": float(self.timeout)}
        return {**facts, "measure": self.measure} if self.measure else facts

    def details(self) -> ObservedDetails:
        found: ObservedDetails = {"command": self.command, "folder": self.folder}
        if self.how != FAILS:
            found["read_by"] = f"--{self.how} {self.test}" if self.test else f"--{self.how}"
        if self.extract:
            found["extract"] = self.extract
        if self.setup:
            found["setup"] = self.setup
        if self.junit:
            found["junit"] = self.junit
        if self.suite:
            found["suite"] = self.suite
        return found


def _as_in_a_model(extract: str | None) -> object:
    """`--extract` takes what the key does: JMESPath, or `{ match = 'RE' }`."""
    if extract is None or not re.match(r"\s*\{\s*match\s*=", extract):
        return extract
    import tomllib

    try:
        return tomllib.loads(f"extract = {extract}")["extract"]
    except tomllib.TOMLDecodeError:
        raise BadInput("write a pattern as --extract \"{ match = 'lost: (\\d+)' }\".") from None


def define(
    project: Project, command: str, how: How, timeout: float | None, ok_exit: Sequence[int] = ()
) -> Definition:
    """A new probe in the current folder, with every flag checked."""
    ways = [name for name in how.given if name not in ("extract", "setup", "junit", "suite")]
    if len(ways) > 1:
        raise BadInput(f"a probe is read in one way. Give one of {listed(f'--{w}' for w in ways)}.")
    way = ways[0] if ways else FAILS
    if how.measure is not None and how.measure not in MEASURES:
        raise unknown("--measure", how.measure, MEASURES)
    if how.extract is not None and "number" not in (way, how.measure):
        raise BadInput("--extract picks the value for --number. Add that, or leave it out.")
    if how.exit == 0:
        raise BadInput("exit 0 means that the symptom is absent. Put `!` before the command.")
    definition = Definition(
        command,
        os.path.relpath(project.folder, root(project)),
        way,
        "" if way in (FAILS, "lists") else str(getattr(how, way)),
        how.extract,
        how.setup or None,
        tuple(ok_exit),
        float(limits.COMMAND_SECONDS if timeout is None else checked_seconds(timeout, "--timeout")),
        how.junit or None,
        how.suite or None,
    )
    definition.masked(project).check()
    if how.match:
        from ruleout.modelfile.patterns import misspelling

        if fault := misspelling(how.match):
            raise BadInput(f"--match: {fault}")
    return definition


def is_whole(definition: Definition) -> bool:
    return "[masked:" not in commands_of(definition)


def commands_of(definition: Definition) -> str:
    """All that the probe runs, as one text to read and to trust."""
    return "\n  ".join(filter(None, (definition.setup, definition.command, definition.suite)))
