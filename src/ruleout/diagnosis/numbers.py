"""The last number in a command's output, and the comparisons that outcomes make with it."""

import operator
import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import NamedTuple

from ruleout.text import clip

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
_TAIL = 4096


class Comparison(NamedTuple):
    operator: str
    bound: Decimal


class Found(NamedTuple):
    """The text that holds the last number, and all that it could mean: nothing, for a date."""

    text: str
    readings: tuple[Decimal, ...]


def comparisons(text: str) -> list[Comparison]:
    """`>= 96`, or a range such as `>= 10, < 20`. Raises ValueError for anything else."""
    parsed = []
    for part in re.split(r",(?= ?[<>=!])| and ", " ".join(text.split())):
        found = re.fullmatch(r"([<>=!]?=|[<>])? ?([-+]?)([^ %]+) ?%?", part.strip())
        bound = _value(found[3]) if found else None
        if found is None or bound is None:
            raise ValueError(
                f'cannot read {clip(text, 60)!r}. Write a comparison such as ">= 96" or "== 0", '
                'or a range such as ">= 10, < 20".'
            )
        sign = found[1] if found[1] in _OPERATORS else "=="
        parsed.append(Comparison(sign, bound.copy_negate() if found[2] == "-" else bound))
    return parsed


def satisfies(value: Decimal, text: str) -> bool:
    return all(_OPERATORS[sign](value, bound) for sign, bound in comparisons(text))


def last_number(chunks: Iterable[str]) -> Found | None:
    """None if the output holds no number."""
    tail = ending = ""
    for chunk in chunks:
        ending = (ending + chunk[-_TAIL:]).rstrip()[-64:] + "\n" * chunk.endswith("\n")
        last = max(map(chunk.rfind, "0123456789"))
        if last >= 0:
            tail += chunk[: last + 64] + "\n"
            if len(tail) > _TAIL:
                # The letter spoils a token that the cut would have turned into another number.
                tail = "0x" + tail[-_TAIL:]
    if undefined := re.search(r"(?i)\b(nan|inf|infinity|null)\W*\Z", ending):
        return Found(undefined[1], ())
    return _last(tail.replace("\u2212", "-"))


def _last(text: str) -> Found | None:
    doubted: list[Found] = []
    for token in reversed(list(re.finditer(_TOKEN, text))):
        word = token[0]
        before, after = text[: token.start()], text[token.end() :]
        if doubted and doubted[-1].text[0] != "(" and "\n" in after.partition(doubted[-1].text)[0]:
            break  # a name's number competes only with a number on its own line
        if numbered := re.fullmatch(r"[^\W\d][\w.-]*?[^\W\d]-([0-9]+)|[^\W\d]-([0-9]+)", word):
            # `id-42` may be the number, or only name the thing that was measured.
            doubted.append(Found(word, (Decimal(numbered[1] or numbered[2]),)))
            continue
        readings = _readings(word)
        if readings is None:
            continue
        if before.endswith("(") and re.match(r" rows?\)", after):
            # psql counts its rows below the value that was asked for.
            doubted.append(Found(f"({word}{after.partition(')')[0]})", readings))
            continue
        doubted.append(Found(word, readings))
        if not readings:
            return doubted[-1]
        break
    if not doubted:
        return None
    texts = " ... ".join(found.text for found in reversed(doubted))
    return Found(texts, tuple(dict.fromkeys(r for found in doubted for r in found.readings)))


def _readings(word: str) -> tuple[Decimal, ...] | None:
    """What one token could mean. None if it is a word or a name, such as `p99`."""
    negative = word.startswith("-")
    body = word.lstrip("-+$\u20ac\u00a3")
    if body[0] not in ".0123456789":
        # A name may still end in a field of its own: `app1:12` from grep, `db2,96` from CSV.
        field = re.search(r"[:,](.+)", body)
        return _readings(field[1]) if field else None
    found = re.fullmatch(r"(.*[0-9])([^\W\d]*)(?:-[^\W\d]+)*", body)
    if found is None:
        return ()
    digits, unit = found[1], found[2]
    if (value := _value(digits)) is not None:
        value = value.copy_negate() if negative else value
        return (value, value * 1000) if unit in ("k", "K") else (value,)
    if re.fullmatch(r"[0-9.]+/[0-9.]+", digits):
        return _readings(digits.partition("/")[2])
    if "," not in digits:
        return ()
    # A comma that groups no thousands ends a field, or else it is a decimal comma.
    readings = _readings(digits.rpartition(",")[2]) or ()
    if re.fullmatch(r"([0-9]+|[0-9]{1,3}(\.[0-9]{3})+),[0-9]+", digits):
        value = Decimal(digits.replace(".", "").replace(",", "."))
        return (*readings, value.copy_negate() if negative else value)
    if grouped := re.search(r"[0-9]+(,[0-9]{3})+(\.[0-9]+)?\Z", digits):
        fields = grouped[0].split(",")
        return tuple(Decimal("".join(fields[start:])) for start in range(len(fields)))
    return readings


def _value(digits: str) -> Decimal | None:
    if grouped := re.fullmatch(_GROUPED, digits):
        return Decimal(digits.replace(grouped[1], ""))
    return Decimal(digits) if re.fullmatch(_PLAIN, digits) else None
