"""The flags of an observation, checked and brought to the form in which they are stored.

They come as text from the command line, and as text, numbers or tables from a model's check.
"""

import json
import re
from collections.abc import Callable
from typing import Any, cast

from ruleout.calls import call
from ruleout.case import vocabulary as words
from ruleout.case.payloads import Flags
from ruleout.case.state import State
from ruleout.case.vocabulary import absence, ceiling, residual_percent
from ruleout.casework.inputs import evidence_named, one_of, usable_evidence
from ruleout.errors import BadInput
from ruleout.gate.audit import refusal
from ruleout.gate.rule import Finding, Step
from ruleout.ledger.records import Json
from ruleout.text import clip, printable

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_SAME = ("same", "match", "matches", "none", "")


def _bad(flag: str, value: object, form: str) -> BadInput:
    return BadInput(f"--{flag} is {clip(str(value), 60)!r}. Give {form}.")


def _words(value: object) -> str:
    return printable(str(value)).strip()


def _age(value: object) -> float:
    pattern = r"([0-9]{1,9}(?:\.[0-9]+)?) ?(s|sec|m|min|minute|h|hour|d|day|w|week)s?"
    found = re.fullmatch(pattern, _words(value).lower())
    if not found or _words(value).endswith("ms"):
        raise _bad("age", value, "a number with its unit, such as 90m, 5h or 9d")
    return float(found[1]) * _UNITS[found[2][0]]


def _absence(value: object) -> str:
    counts = absence(str(value))
    if counts is None:
        raise _bad("absence-sources", value, "the sources searched and all there are, such as 2/3")
    return f"{counts[0]}/{counts[1]}"


def _residual(value: object) -> str:
    percent = residual_percent(str(value))
    if percent is None:
        raise _bad("residual", value, "the unexplained share, such as 3%")
    return f"{percent:g}%"


def _confidence(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise _bad("confidence", value, "a number from 0 to 1")
    return float(value)


def _decay(value: object) -> float:
    from ruleout.confidence import parse_decay

    return parse_decay(str(value))


def _switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise _bad("producer-identified", value, "true or false")
    return value


def _baseline(value: object) -> Json:
    """`repo`, `trigger` and `config` are each `same`, or how they differ."""
    form = '"id=RUN,repo=same,trigger=same,config=same", with any difference in place of `same`'
    if isinstance(value, str) and value.lstrip().startswith("{"):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            raise _bad("baseline", value, form) from None
    if isinstance(value, str):
        pieces = re.split(r"(?:^|[,;\s]+)(id|repo|trigger|config)=", value.strip())
        value = dict(zip(pieces[1::2], pieces[2::2], strict=True)) if not pieces[0] else value
    if not isinstance(value, dict) or set(value) != {"id", "repo", "trigger", "config"}:
        raise _bad("baseline", value, form)
    parts = {key: _words(part) for key, part in value.items()}
    return {k: "same" if k != "id" and v.lower() in _SAME else v for k, v in parts.items()}


def _replay(value: object, state: State) -> Json:
    form = '"DIMENSION=REPLAY,PRODUCTION,EVIDENCE", such as "version=1.4,1.4,E2"'
    rows = value if isinstance(value, list | tuple) else [value]
    table = {}
    for row in rows:
        dimension, _, rest = str(row).partition("=")
        cells = [_words(cell) for cell in rest.split(",")]
        if not isinstance(row, str) or len(cells) not in (2, 3) or not all(cells):
            raise _bad("replay", row, form)
        name = dimension.strip().lower().replace("_", "-").removesuffix("-snapshot")
        found = {"replay": cells[0], "production": cells[1]}
        if len(cells) == 3:
            found["evidence"] = evidence_named(state, cells[2:])[0].label
        table[one_of(name, words.REPLAY_DIMENSIONS, "replay dimension")] = found
    return table


def _choice(valid: tuple[str, ...], what: str) -> Callable[[object], str]:
    return lambda value: one_of(str(value), valid, what)


_CHECKS: dict[str, Callable[[Any], Any]] = {
    "source": _choice(tuple(words.SOURCES), "source"),
    "reliability": _choice(words.RELIABILITIES, "reliability"),
    "analysis_type": _choice(words.ANALYSIS_TYPES, "analysis type"),
    "field_temporality": _choice(words.TEMPORALITIES, "field temporality"),
    "facet": _choice(words.FACETS, "facet"),
    "age": _age,
    "absence_sources": _absence,
    "residual": _residual,
    "confidence": _confidence,
    "decay": _decay,
    "producer_identified": _switch,
    "baseline": _baseline,
}


def checked_flags(given: Json, state: State) -> Flags:
    flags: Json = {}
    for name, value in given.items():
        if name == "replay":
            flags[name] = _replay(value, state)
        elif name == "rests_on":
            flags[name] = [e.label for e in usable_evidence(state, value)]
        else:
            flags[name] = _CHECKS.get(name, _words)(value)
    return cast(Flags, flags)


def graded(flags: Flags) -> tuple[Flags, str]:
    """The flags with their reliability, and the downgrade that set it, if any."""
    best, why = ceiling(flags)
    claimed = flags.get("reliability", best)
    if words.GRADE[claimed] > words.GRADE[best]:
        message = f"this evidence is {best} at best: {why or 'its source is ' + flags['source']}."
        remedy = Step(call("observe"), "the same, without --reliability")
        raise refusal("TC20", Finding("claim", message, remedy))
    return flags | {"reliability": str(claimed)}, why
