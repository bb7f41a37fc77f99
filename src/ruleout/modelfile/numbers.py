"""The last number in a command's output, its unit, and how outcomes compare with it."""

import operator
import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from ruleout.text import clip

TIME, SIZE, SHARE = "time", "size", "share"


class Unit(NamedTuple):
    kind: str
    scale: Decimal
    is_multiplier: bool = False  # `2Gi` is only a way to write 2147483648, and `2GiB` says of what


def _table() -> dict[str, Unit]:
    seconds = {
        "ns nsec nanosecond nanoseconds": "1e-9",
        "us \u00b5s \u03bcs usec microsecond microseconds": "1e-6",
        "ms msec millisecond milliseconds": "1e-3",
        "s sec secs second seconds": "1",
        "m min mins minute minutes": "60",
        "h hr hrs hour hours": "3600",
        "d day days": "86400",
    }
    units = {name: Unit(TIME, Decimal(s)) for names, s in seconds.items() for name in names.split()}
    units |= dict.fromkeys(("B", "byte", "bytes"), Unit(SIZE, Decimal(1)))
    for power, letter in enumerate("KMGTP", 1):
        for prefix, base in ((letter, 1000), (f"{letter}i", 1024)):
            units[prefix] = Unit(SIZE, Decimal(base**power), is_multiplier=True)
            units[f"{prefix}B"] = units[f"{prefix}b".lower()] = Unit(SIZE, Decimal(base**power))
    words = {"k": "K", "kB": "KB", "thousand": "K", "million": "M", "billion": "G"}
    return (
        units | {word: units[name] for word, name in words.items()} | {"%": Unit(SHARE, Decimal(1))}
    )


UNITS = _table()


class Quantity(NamedTuple):
    """A number, and its unit as it was written."""

    value: Decimal
    unit: str = ""

    @property
    def kind(self) -> str:
        return UNITS[self.unit].kind if self.unit else ""

    @property
    def base(self) -> Decimal:
        """In seconds, or in bytes or ones."""
        return self.value * UNITS[self.unit].scale if self.kind in (TIME, SIZE) else self.value

    def beside(self, bound: "Quantity") -> tuple[Decimal, Decimal]:
        """The two as they are compared. Where there is nothing to convert, that is as written."""
        converts = self.kind == bound.kind or (not self.unit and bound.kind == SIZE)
        return (self.base, bound.base) if converts else (self.value, bound.value)

    def counted_in(self, unit: str) -> float:
        own, one = self.beside(Quantity(Decimal(1), unit))
        return float(own / one)


_OPERATORS: dict[str, Callable[[Decimal, Decimal], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_PLAIN = r"(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,4})?"
_GROUPED = "[1-9][0-9]{0,2}([,_'\u2019\u00a0\u202f\u2009])[0-9]{3}(?:\\1[0-9]{3})*(?:\\.[0-9]+)?"
# A run of letters and digits with whatever joins them into one thing, such as a date or a name.
_TOKEN = (
    r"(?:(?<![\w.)\]-])[-+][$\u20ac\u00a3]?)?(?:(?<![\w.])\.(?=[0-9]))?\w+"
    r"(?:(?:[-.]|(?<=[0-9])[,:/'\u2019](?=-?[0-9])-?|(?<=[0-9][eE])\+"
    r"|(?<=[0-9])[\u00a0\u202f\u2009](?=[0-9]{3}))\w+)*"
)
_SPACED = r"(?<![\w.,])[1-9][0-9]{0,2}(?: [0-9]{3})+(?![0-9])"
_UNIT = r" ?(%|[^\W\d]+(?![\w-]))"
_TAIL = 2048

Readings = tuple[Quantity, ...]


class Comparison(NamedTuple):
    operator: str
    bound: Quantity


@lru_cache(256)
def comparisons(text: str) -> tuple[Comparison, ...]:
    """`>= 96`, `> 2Gi`, or a range such as `>= 10ms, < 1s`. Raises ValueError for anything else."""
    parsed = []
    for part in re.split(r",(?= ?[<>=!])| and ", " ".join(text.split())):
        found = re.fullmatch(r"([<>=!]?=|[<>])? ?([-+]?)([^ %]*[0-9]) ?(%|[^\W\d]*)", part.strip())
        bound = _value(found[3]) if found else None
        if found is None or bound is None or (found[4] and found[4] not in UNITS):
            raise ValueError(
                f'cannot read {clip(text, 60)!r}. Write a comparison such as ">= 96" or "== 0", '
                'or a range such as ">= 10, < 20". A unit may follow: ms, s, min, h, k, MB, Gi, %.'
            )
        sign = found[1] if found[1] in _OPERATORS else "=="
        bound = bound.copy_negate() if found[2] == "-" else bound
        parsed.append(Comparison(sign, Quantity(bound, found[4])))
    united = [c.bound.unit for c in parsed if c.bound.kind not in ("", SHARE)]
    if united and len({c.bound.kind for c in parsed}) > 1:
        raise ValueError(f"{clip(text, 60)!r} mixes units. Give each end one such as {united[0]}.")
    return tuple(parsed)


def satisfies(value: Quantity, text: str) -> bool:
    return all(_OPERATORS[sign](*value.beside(bound)) for sign, bound in comparisons(text))


def is_alone(line: str) -> bool:
    """Whether the line is one number, with at most a unit. `3,4,12` and `5/12` are several."""
    found = re.fullmatch(rf"\W{{0,3}}([0-9][^ ]*?)(?:{_UNIT})?\W{{0,3}}", line.strip()[:100])
    return found is not None and _value(found[1]) is not None and found[2] in (None, *UNITS)


def every_number(text: str, start: int) -> list[tuple[int, Quantity]]:
    """All that could be taken for a measurement from `start` on, each with its place."""
    found = [
        (spaced.start(), Quantity(Decimal(spaced[0].replace(" ", ""))))
        for spaced in re.compile(_SPACED).finditer(text, start)
    ]
    for token in re.compile(_TOKEN).finditer(text.replace("\u2212", "-"), start):
        numbers = _with_unit(token) or ()
        word = token[0]
        if numbers and not is_alone(word):  # `96/4800` and `96,3,4` hold more than their last
            numbers += tuple(n for part in re.split("[,/]", word) for n in _readings(part) or ())
        found += [(token.start(), number) for number in numbers]
    return sorted(found)


def last_number(chunks: Iterable[str]) -> Readings | None:
    """All that the last number could mean: nothing, if it is a date. None if there is no number."""
    tail = ending = ""
    for chunk in chunks:
        ending = chunk.rstrip()[-64:] or ending
        last = max(map(chunk.rfind, "0123456789"))
        if last >= 0:
            tail += chunk[: last + 64].removesuffix("\n") + "\n"
            if len(tail) > _TAIL:
                # The prefix spoils a token that the cut would have turned into another number.
                tail = "0x" + tail[-_TAIL:]
    if re.search(r"(?i)\b(nan|inf|infinity|null)\W*\Z", ending):
        return ()
    return _last(tail.replace("\u2212", "-"))


def _last(text: str) -> Readings | None:
    doubtful: Readings = ()  # what may be the number, or may only follow it
    floor = 0
    for token in reversed(list(re.finditer(_TOKEN, text))):
        if token.start() < floor:
            break
        if numbered := re.fullmatch(r"(?:[^\W\d][\w.-]*)?[^\W\d]-([0-9]+)", token[0]):
            # `id-42` may only name the thing that a number earlier on its line measures.
            doubtful += (Quantity(Decimal(numbered[1])),)
            floor = text.rfind("\n", 0, token.start())
        elif (readings := _with_unit(token)) is None:
            continue
        elif text.startswith((" row)", " rows)"), token.end()):
            doubtful += readings  # psql counts its rows below the value that was asked for
        else:
            return readings and doubtful + readings
    return doubtful or None


def _with_unit(token: re.Match[str]) -> Readings | None:
    """A token's readings, with the unit that follows it, as in `1.2 s` and `12%`."""
    readings = _readings(token[0])
    after = re.compile(_UNIT).match(token.string, token.end()) if readings else None
    if readings and after and after[1] in UNITS and token[0][-1].isdigit():
        return tuple(Quantity(value, after[1]) for value, _ in readings)
    return readings


def _readings(word: str) -> Readings | None:
    """What one token could mean. None if it is a word or a name, such as `p99`."""
    body = word.lstrip("-+$\u20ac\u00a3")
    if body[0] not in ".0123456789":
        # A name may still end in a field of its own: `app1:12` from grep, `db2,96` from CSV.
        field = re.search(r"[:,](.+)", body)
        return _readings(field[1]) if field else None
    found = re.fullmatch(r"(.*[0-9])([^\W\d]*)(?:-[^\W\d]+)*", body)
    if found is None:
        return ()
    digits, unit = found[1], found[2]

    def signed(value: Decimal, unit: str = unit if unit in UNITS else "") -> Quantity:
        return Quantity(value.copy_negate() if word.startswith("-") else value, unit)

    if (value := _value(digits)) is not None:
        return (signed(value),)
    if re.fullmatch(r"([0-9]{1,9}[dhm]){1,3}[0-9]{1,9}(\.[0-9]+)?[hms]", body):  # `1m30s`
        parts = (Quantity(Decimal(n), u) for n, u in re.findall(r"([0-9.]+)(.)", body))
        return (signed(sum((part.base for part in parts), Decimal(0)), "s"),)
    if ratio := re.fullmatch(r"[0-9.]+/([0-9.]+)", digits):
        return _readings(ratio[1])
    if "," not in digits:
        return ()
    # A comma that does not group thousands ends a field, or else it is a decimal comma.
    last = _readings(digits.rpartition(",")[2]) or ()
    if re.fullmatch(r"([0-9]+|[0-9]{1,3}(\.[0-9]{3})+),[0-9]+", digits):
        return (*last, signed(Decimal(digits.replace(".", "").replace(",", "."))))
    if grouped := re.search(r",([0-9]{1,3}(,[0-9]{3})+(\.[0-9]+)?)\Z", digits):
        return (*last, Quantity(Decimal(grouped[1].replace(",", ""))))
    return last


def _value(digits: str) -> Decimal | None:
    if grouped := re.fullmatch(_GROUPED, digits):
        return Decimal(digits.replace(grouped[1], ""))
    return Decimal(digits) if re.fullmatch(_PLAIN, digits) else None
