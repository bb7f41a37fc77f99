"""One Alloy source text, loaded in a worker: its commands, its predicates and its answers."""

import re
import time
from collections.abc import Iterable
from typing import NamedTuple, Self

from ruleout.errors import BadInput, Unavailable
from ruleout.solvers.alloy.process import SETUP_SECONDS, Worker, start_worker
from ruleout.solvers.backend import Undecided
from ruleout.text import clip, suggestion

LIBRARY = tuple(
    f"util/{name}"
    for name in (
        *("boolean", "graph", "integer", "natural", "ordering", "relation"),
        *("seqrel", "sequence", "sequniv", "ternary", "time"),
    )
)
_COMMENT_OR_STRING = r'//[^\n]*|--[^\n]*|/\*.*?\*/|(?<![\w"])"(?:\\.|[^"\\\n])*"'
_SCOPE = r"\bfor\s[\w \t,./]*|\bexpect\s+\d"
_DEFAULT_BITS, _MOST_BITS = 4, 10  # each bit doubles the atoms


class Command(NamedTuple):
    number: int  # its place among the file's commands, from 0
    label: str
    kind: str  # run or check
    expects: bool | None  # whether it should find something, where the file says
    bitwidth: int  # -1 for Alloy's default
    line: int
    scope: str


class Predicate(NamedTuple):
    arity: int
    line: int


class Module:
    """Faults in the text raise BadInput, and an answer that does not come raises Undecided."""

    def __init__(self, name: str, text: str):
        self.name = name
        self.commands: list[Command] = []
        self.predicates: dict[str, Predicate] = {}
        self.warnings: list[str] = []
        self._largest = _largest_number(text)
        self._worker: Worker | None = start_worker()
        self.version = self._worker.version
        try:
            self.load(text)
        except Undecided as reason:
            raise Unavailable(f"Alloy could not parse {name}: {reason}.") from None
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._worker:
            self._worker.close()
            self._worker = None

    def wake(self) -> None:
        """Start again, if a time limit ended the worker."""
        if self._worker is None:
            self.load(self.text)

    def load(self, text: str) -> None:
        """Parse this text, in place of any other."""
        # Text copied from a page has no-break spaces, which Alloy takes for stray characters.
        text = self.text = text.replace("\xa0", " ")
        if stray := re.search("[\U00010000-\U0010ffff]", code_of(text)):
            # Alloy's own complaint would quote half of a surrogate pair, which crashes JPype.
            row = text.count("\n", 0, stray.start()) + 1
            raise BadInput(f"{self.name}:{row}: syntax error. {stray[0]} belongs in a comment.")
        worker = self._worker = self._worker or start_worker()
        (_, module), *opens = self._ask(SETUP_SECONDS, "scan", text)
        for _, opened, line in opens:
            if opened not in LIBRARY:
                raise BadInput(
                    f"{self.name}:{line}: cannot open {clip(opened, 80)}. A model is recorded as "
                    "one file, so paste that module in, or open one of Alloy's own. "
                    + suggestion(opened, LIBRARY)
                )
        # Alloy looks for `util/...` one folder up for each slash in the module's name, before it
        # looks in its jar. This many folders keep that search inside the scratch folder.
        depth = module.count("/")
        if depth > 32:
            raise BadInput(f"{self.name}: the module's name has over 32 parts. Shorten it.")
        path = worker.child.write("m/" * depth + "model.als", text)
        self.commands, self.predicates, self.warnings = [], {}, []
        for kind, *fields in self._ask(SETUP_SECONDS, "load", path):
            if kind == "command":
                self.commands.append(_command(len(self.commands), *fields))
            elif kind == "pred":
                label, arity, line = fields
                self.predicates[label.removeprefix("this/")] = Predicate(int(arity), int(line))
            else:
                self.warnings.append(f"{self.name}:{fields[0]}: {_tidy(fields[1])}")

    def run(self, command: Command, seconds: float) -> str | None:
        """The XML of an instance or counterexample, or None if there is none in scope."""
        rows = self._find(seconds, "run", command)
        return rows[0][1] if rows else None

    def solve(
        self, command: Command, facts: Iterable[str], probes: Iterable[str], seconds: float
    ) -> list[bool] | None:
        """Each probe's truth in some instance of the command with these facts, if it has one."""
        rows = self._find(seconds, "solve", command, "\n".join(facts), "\n".join(probes))
        return [bit == "1" for bit in rows[0][1]] if rows else None

    def is_consistent(self, command: Command, seconds: float) -> bool:
        """Whether the facts alone have an instance in the command's scope."""
        return bool(self._find(seconds, "facts", command))

    def _find(self, seconds: float, verb: str, command: Command, *more: str) -> list[list[str]]:
        deadline = time.monotonic() + seconds
        for width in self._widths(command):
            request = (verb, str(command.number), str(width), *more)
            if rows := self._ask(deadline - time.monotonic(), *request, line=command.line):
                return rows
        return []

    def _widths(self, command: Command) -> list[int]:
        """The sizes of integer to search with.

        Alloy's integers have 4 bits, so eight orders count as -8 and `#Order <= 7` always holds.
        The host drops every instance that overflows, which makes whatever it finds real. To
        find what that drops, a model that counts is also searched with much wider integers.
        """
        own = _DEFAULT_BITS if command.bitwidth < 0 else command.bitwidth
        if self._largest is None:
            return [own]
        needed = self._largest.bit_length() + 1
        wide = max(own, min(_MOST_BITS, max(own + 4, needed + 3)))
        if needed > wide:
            raise BadInput(
                f"{self.name}:{command.line}: {self._largest} does not fit in integers of {own}"
                f" bits. Use smaller numbers, or add `{needed} Int` to the scope."
            )
        return [wide, own] if needed <= own < wide else [wide]

    def _ask(self, seconds: float, *request: str, line: int = 0) -> list[list[str]]:
        assert self._worker, "call wake() after a timeout"
        try:
            rows = self._worker.ask(seconds, *request)
        except BaseException:
            self.close()
            raise
        if not rows or rows[-1][0] != "error":
            return rows
        _, kind, row, column, message = rows[-1]
        if kind == "OutOfMemoryError" or "OutOfMemoryError" in message:
            self.close()
            raise Undecided("Java ran out of memory")
        # Alloy gives line 1, column 1 to whatever it cannot place.
        placed = (row, column) not in (("0", "0"), ("1", "1")) or (not line and row == "1")
        where = f":{row}:{column}" if placed else f":{line}" if line else ""
        lines = self.text.split("\n")
        quoted = clip(lines[int(row) - 1], 160) if placed and int(row) <= len(lines) else ""
        raise BadInput(f"{self.name}{where}: {_advised(_tidy(message))}\n  {quoted}".rstrip())


def code_of(text: str) -> str:
    """The text with its comments and strings blanked, so that all else stays in its place."""
    return re.sub(_COMMENT_OR_STRING, lambda found: " " * len(found[0]), text, flags=re.S)


def _largest_number(text: str) -> int | None:
    """The largest number in the text, or 0. None if nothing but its scopes uses integers."""
    code = code_of(text)
    if not re.search(r"#|\b(Int|sum|seq|\d+)\b", re.sub(_SCOPE, "", code)):
        return None
    return max(map(int, re.findall(r"\b\d{1,18}\b", code)), default=0)


def strings_of(text: str) -> list[str]:
    """Each string literal, once, with its quotes."""
    found = re.findall(_COMMENT_OR_STRING, text, re.S)
    return list(dict.fromkeys(each for each in found if each.startswith('"')))


def _command(
    number: int, label: str, kind: str, expects: str, bitwidth: str, line: str, text: str
) -> Command:
    scope = re.search(r" (for .*?)( expect \d+)?$", text)
    return Command(
        number,
        label,
        kind,
        None if int(expects) < 0 else int(expects) > 0,
        int(bitwidth),
        int(line),
        scope[1] if scope else "for 3",
    )


def _tidy(message: str) -> str:
    return clip(message.replace("this/", ""), 500)


def _advised(message: str) -> str:
    if tokens := re.match(r"There are (\d+) possible tokens that can appear here: (.*)", message):
        return "syntax error." + (f" Expected {tokens[2]}" if int(tokens[1]) <= 12 else "")
    if "complete model checking" in message:
        return "traces must be bounded. Give the scope a last step, such as `1..12 steps`."
    if "higher-order" in message:
        return f"{message} Quantify over atoms, or make the set a signature."
    return message
