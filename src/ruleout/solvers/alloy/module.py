"""One Alloy source text, loaded in a worker: its commands, its predicates and its answers."""

import re
import time
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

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


class Module(AbstractContextManager["Module"]):
    """Faults in the text raise BadInput, and an answer that does not come raises Undecided."""

    def __init__(self, name: str, text: str):
        self.name = name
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

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._worker:
            self._worker.close()
            self._worker = None

    def load(self, text: str) -> None:
        """Parse this text, in place of any other."""
        # Text copied from a page has no-break spaces, which Alloy takes for stray characters.
        text = self.text = text.replace("\xa0", " ").encode(errors="replace").decode()
        if stray := re.search("[\U00010000-\U0010ffff]", code_of(text)):
            # Alloy's own complaint would quote half of a surrogate pair, which crashes JPype.
            row = text.count("\n", 0, stray.start()) + 1
            raise BadInput(f"{self.name}:{row}: syntax error. {stray[0]} belongs in a comment.")
        worker = self._worker = self._worker or start_worker()
        module, opens = self._ask(SETUP_SECONDS, "scan", text)
        for opened, line in opens:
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
        commands, preds, warnings = self._ask(SETUP_SECONDS, "load", path)
        self.commands = [_command(number, *fields) for number, fields in enumerate(commands)]
        self.predicates = {name.removeprefix("this/"): Predicate(*more) for name, *more in preds}
        self.warnings = [f"{self.name}:{line}: {_tidy(said)}" for line, said in warnings]

    def find(self, verb: str, command: Command, seconds: float, *more: list[str]) -> Any:
        """What the host says of an instance in the command's scope, or None if there is none.

        `run` gives its XML. `solve` takes more facts and some probes, and gives each probe's truth.
        `facts` asks whether the facts alone have an instance.
        """
        if self._worker is None:  # a time limit ended it
            self.load(self.text)
        deadline = time.monotonic() + seconds
        for width in self._widths(command):
            request = (verb, command.number, width, *more)
            found = self._ask(deadline - time.monotonic(), *request, line=command.line)
            if found is not None:
                return found
        return None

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

    def _ask(self, seconds: float, *request: object, line: int = 0) -> Any:
        assert self._worker
        try:
            reply = self._worker.ask(seconds, *request)
        except BaseException:
            self.close()
            raise
        if "answer" in reply:
            return reply["answer"]
        kind, row, column, message = reply["error"]
        if kind == "OutOfMemoryError" or "OutOfMemoryError" in message:
            self.close()
            raise Undecided("Java ran out of memory")
        # Alloy gives line 1, column 1 to whatever it cannot place.
        placed = (row, column) not in ((0, 0), (1, 1)) or (not line and row == 1)
        where = f":{row}:{column}" if placed else f":{line}" if line else ""
        lines = self.text.split("\n")
        quoted = clip(lines[row - 1], 160) if placed and row <= len(lines) else ""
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
    number: int, label: str, kind: str, expects: int, bitwidth: int, line: int, text: str
) -> Command:
    scope = re.search(r" (for .*?)( expect \d+)?$", text)
    expected = None if expects < 0 else expects > 0
    return Command(number, label, kind, expected, bitwidth, line, scope[1] if scope else "for 3")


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
