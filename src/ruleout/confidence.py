"""Confidence: a number from 0 to 1 that decays with age and multiplies along a chain."""

import math
import re
from collections.abc import Iterable

from ruleout.errors import BadInput
from ruleout.text import clip

TO_ACT = 0.7
TO_ACT_IRREVERSIBLY = 0.85

_PRESETS = {"market": "0.1/min", "news": "0.01/hour", "historical": "0.0001/day"}
_UNITS = {
    1: ("s", "sec", "secs", "second", "seconds"),
    60: ("m", "min", "mins", "minute", "minutes"),
    3600: ("h", "hr", "hrs", "hour", "hours"),
    86400: ("d", "day", "days"),
}


def parse_decay(text: str) -> float:
    """The rate a second that a preset, or a rate with its unit such as `0.1/min`, stands for."""
    spelled = text.strip().lower()
    rate, _, unit = _PRESETS.get(spelled, spelled).partition("/")
    seconds = next((length for length, names in _UNITS.items() if unit.strip() in names), None)
    if seconds is None:
        raise BadInput(
            f"the decay {clip(text, 60)!r} is neither a rate with its unit (0.1/min, 0.01/hour, "
            f"0.5/day) nor a preset ({', '.join(_PRESETS)})."
        )
    return not_negative(parse_number(rate, "the decay rate"), "the decay rate") / seconds


def decayed(initial: float, rate_per_second: float, seconds: float) -> float:
    """What is left after `seconds`. Clocks differ between writers, so the future counts as now."""
    return initial * math.exp(-rate_per_second * max(0.0, seconds))


def product(confidences: Iterable[float]) -> float:
    return math.prod(probability(value, "a confidence") for value in confidences)


def tidy(value: float) -> float:
    """Without binary noise, so that 0.9 five times is 0.59049 and a threshold can be met."""
    return float(f"{value:.12g}")


def probability(value: float, what: str) -> float:
    if not 0 <= value <= 1:
        raise BadInput(f"{what} must be between 0 and 1, and is {value}.")
    return value + 0.0


def not_negative(value: float, what: str) -> float:
    if not 0 <= value < math.inf:
        raise BadInput(f"{what} must be a finite number, 0 or more, and is {value}.")
    return value


def parse_number(text: str, what: str) -> float:
    """A number as people type it: `0.85`, `0,85` or `85%`."""
    spelled = text.strip().replace("\N{MINUS SIGN}", "-")
    scale = 100 if spelled.endswith("%") else 1
    spelled = spelled.removesuffix("%")
    if "," in spelled and re.fullmatch(r"[1-9]\d{0,2},\d{3}", spelled):
        raise BadInput(f"{what} is {spelled}, where the comma could mark thousands. Leave it out.")
    try:
        return float(spelled.replace(",", ".")) / scale
    except ValueError:
        raise BadInput(f"{what} must be a number, and is {clip(text, 60)!r}.") from None


def parse_list(text: str, name: str) -> list[float]:
    """A file of one confidence a line. Titles above the first, and comments, are passed over."""
    found: list[float] = []
    for number, line in enumerate(text.split("\n"), 1):
        cell = line.partition("#")[0].strip().strip(",;\t \"'\xa0\u200b\ufeff")
        if not cell or (not found and _is_title(cell)):
            continue
        where = f"{name}, line {number}: the confidence"
        if line.strip().startswith(",") or cell.count(",") + cell.count(".") > 1:
            raise BadInput(f"{where} is {clip(line, 60)!r}. Put one number on each line.")
        found.append(probability(parse_number(cell, where), where))
    if not found:
        raise BadInput(f"{name} holds no confidence. Put one number on each line.")
    return found


def _is_title(cell: str) -> bool:
    """Words, with nothing in them that could be a mistyped or labelled confidence."""
    has_value = re.search(r"(?<![\d.])[0O1]?[.,]\d+(?![\d.])|\d ?%|[:=,;\t] *[01]$", cell)
    is_word = cell.lower().lstrip("+-") not in ("nan", "inf", "infinity", "n/a", "null", "none")
    starts_with_words = any(c.isalpha() for c in cell[:3]) or not any(map(str.isalnum, cell))
    return starts_with_words and is_word and not has_value
