"""Signs that output has another fair reading, which would give another outcome.

`9600` above psql's `Time: 0.331 ms` is read as 0.331, because the last number counts. Models rely
on that rule, so the outcome stands. But it is marked as doubtful, and so is a verdict that rests on
it, until the check says what to read. Checks and probes share all of this.
"""

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from ruleout.quick_typing import NamedTuple
from ruleout.text import clip

if TYPE_CHECKING:
    from ruleout.modelfile.numbers import Quantity

# What settles a doubt: for a check, and then for a probe.
_PICK = (
    "Print the number alone, or say which to read: extract = { match = 'RE' }, with one group",
    "Print the number alone, or say which to read: --extract \"{ match = 'RE' }\", with one group",
)
_PATH = (
    'Say which to read, in JMESPath: extract = "PATH"',
    "Say which to read, in JMESPath: --extract PATH",
)
_STDERR = (
    'If that is harmless, add stderr = "ignore". To match it, add stderr = "read"',
    "If that is harmless, add 2>/dev/null",
)
_SILENCE = ("Mend the command or, if silence is an answer, give that outcome match = '\\A\\z'",)
_NULL = ("Mend the command or, if that is an answer, give an outcome a `match` for it",)

# A program that says nothing when it finds nothing.
SEARCHES = r"\b([ezf]?grep|rg)\b"
_COMPARES = r"\b(diff|cmp|git status)\b"
_NOTHING = r"(?i)[<(]?(null|nil|none|undefined|no value)[>)]?|\"\""
# What database clients print below one row. That row may be a sum over nothing, which is blank.
_FOOTER = (
    r"(?m)^(\(1 rows?( affected)?\)|1 row (in set|selected)|\s*1 record\(s\) |Empty set\b"
    r"|(Run )?Time: |Elapsed: )"
)
_COMPLAINT = (
    r"(?i:(?<![\w./-])(?<!\bno )(?<!\b0 )(?<!without )(?:error|fatal|panic|exception|traceback"
    r"|denied|refused|forbidden|unauthori[sz]ed|timed out|cannot|can't|could not|couldn't"
    r"|(?:unable|failed) to|no such|not found|not permitted)"
    r"(?![\w/-]|\.\w|\"?[:=] ?(?:0|none|null|nil|false|\"\")(?!\w)))"
    r"|\b[A-Z]\w+(?:Error|Exception): |^(?:[A-Z]{3}-\d{4,5}|curl: \(\d+\)|E\d{4} |Msg \d+, Level)"
)
# A shell's trace, curl's chatter, and what a program itself calls less than an error.
_ASIDE = r"(?i)^(\++|[*<>]) |^.{0,60}?\b(\w*warn(ing)?|notice|note|hint|info|debug)\b"
_AROUND = 2048  # masking sees this much on either side of a quoted line
_QUOTED = 80


class Doubt(NamedTuple):
    """`what` never quotes the output. `text` is the output, unmasked, and `at` a place in it."""

    what: str
    mends: tuple[str, ...]
    text: str = ""
    at: int = 0

    @property
    def is_silence(self) -> bool:
        return self.mends is _SILENCE

    @property
    def is_of_stderr(self) -> bool:
        return self.mends is _STDERR

    def said(self, mask: Callable[[str, int, int], str], *, of_probe: bool = False) -> str:
        """The doubt, its line and its remedy. `mask` gives a part of a text, masked."""
        at = min(self.at, _AROUND)
        text = self.text[self.at - at : self.at + _AROUND]
        start = max(text.rfind("\n", 0, at) + 1, at - _QUOTED)
        end = min(f"{text}\n".find("\n", at), at + _QUOTED)
        line = clip(mask(text, start, end), 2 * _QUOTED)
        return f"{self.what}{f': `{line}`' if line else ''}. {self.mends[-1 if of_probe else 0]}."


def of_stderr(stderr: str) -> Doubt | None:
    """A client may report an error, print 0 and exit 0."""
    at = 0
    for line in stderr.split("\n") if stderr else ():
        if (found := re.search(_COMPLAINT, line[:600])) and not re.search(_ASIDE, line[:600]):
            return Doubt("it reported an error on stderr", _STDERR, stderr, at + found.start())
        at += len(line) + 1
    return None


def of_catch_all(
    name: str, patterns: Iterable[str], stdout: str, stderr: str, command: str
) -> Doubt | None:
    """The outcome that takes the rest has won, so perhaps the patterns had nothing to look at."""
    from ruleout.regex import compiled

    for pattern in patterns if stderr else ():
        if found := compiled(pattern).search(stderr):
            what = f"{name} only takes the rest, and another outcome's pattern is on stderr"
            mend = 'Add stderr = "read", or stderr = "ignore"'
            return Doubt(what, (mend,), stderr, found.start())
    if re.fullmatch(_NOTHING, stdout):
        return Doubt(f"{name} only takes the rest, and the output is no value", _NULL, stdout)
    if stdout or re.search(f"{SEARCHES}|{_COMPARES}", command):
        return None
    return Doubt(f"{name} only takes the rest, and the output is empty", _SILENCE)


def of_numbers(text: str, read: "Quantity", judge: Callable[["Quantity"], object]) -> Doubt | None:
    """Whether the last number of `text`, which was `read`, may be the wrong one."""
    from ruleout.modelfile.numbers import every_number, is_alone

    text = text.rstrip()
    if is_alone(text.rpartition("\n")[2]):
        return None
    mends = _PATH if text.endswith(("}", "]")) and re.match(r'\s*[\[{]\s*[\[{"]', text) else _PICK
    numbers, verdict = every_number(text, max(0, len(text) - 8 * _AROUND)), judge(read)
    for at, other in reversed(numbers):
        if judge(other) != verdict:
            return Doubt("the last number was read, and another reads otherwise", mends, text, at)
    footer = re.search(_FOOTER, text)
    if footer and footer.start() and numbers and numbers[0][0] >= footer.start():
        return Doubt("its only number is in a client's footer", mends, text, footer.start())
    return None


def of_units(text: str, read: "Quantity", bound: "Quantity") -> Doubt | None:
    """Whether the number and the threshold may be on different scales."""
    from ruleout.modelfile.numbers import SHARE, UNITS

    if read.kind == bound.kind:
        return None
    if {read.kind, bound.kind} == {SHARE, ""}:
        if not 0 < (bound if read.unit else read).value < 1:
            return None
        what, mend = "one side is in percent, and the other may be a fraction", "Put a % on both"
    elif read.unit:
        what = "the number has a unit, and the threshold " + ("another" if bound.unit else "none")
        mend = (
            f'Give the threshold one, such as "{bound.value}{read.unit}", or extract another number'
        )
    elif UNITS[bound.unit].is_multiplier or not (read.value and bound.value):
        return None
    else:
        what = "the threshold has a unit, and the number none"
        mend = "Print the unit, or write the threshold without one"
    return Doubt(what, (mend,), text, max(0, *map(text.rfind, "0123456789")))
