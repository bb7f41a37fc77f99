"""Which outcome a command's output shows. In doubt there is none: that rules nothing out."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from ruleout.modelfile.spec import Check, Outcome
from ruleout.text import clip, listed, printable

if TYPE_CHECKING:
    from ruleout.modelfile.numbers import Readings


class Reading(NamedTuple):
    """`reason` says why there is no outcome. It never quotes the output, which is not masked."""

    outcome: str | None
    reason: str = ""


def has_matcher(outcome: Outcome) -> bool:
    return (outcome.match, outcome.number, outcome.exit) != (None, None, None)


def read_outcome(
    check: Check, chunks: Callable[[], Iterable[str]], exit_code: int | None
) -> Reading:
    """`chunks()` yields all of stdout in whole lines. `exit_code` is None for pasted text."""

    def text() -> Iterator[str]:
        for chunk in chunks():
            yield printable(chunk) if "\x1b" in chunk or "\r" in chunk else chunk

    outcomes = list(check.outcomes.values())
    if exit_code and exit_code not in check.ok_exit:
        # A failure shows only an outcome that expects it, never the one that takes the rest.
        outcomes = [o for o in outcomes if exit_code in (o.exit or ())]
        if not outcomes:
            return Reading(
                None,
                f"the command failed with exit code {exit_code}. Mend it or, if that code is an "
                f"answer, name it in an outcome's `exit` or in checks.{check.name}.ok_exit.",
            )
    if not any(map(has_matcher, outcomes)):
        return _named(check, _last_line(text()))

    rest = [o.name for o in outcomes if not has_matcher(o)]
    left = [o for o in outcomes if has_matcher(o)]
    if exit_code is not None:
        left = [o for o in left if o.exit is None or exit_code in o.exit]
    if patterns := [o.match for o in left if o.match is not None]:
        from ruleout.modelfile.patterns import matching

        found = matching(patterns, text())
        left = [o for o in left if o.match is None or o.match in found]
    if exit_code is None and any(o.exit is not None for o in left):
        return Reading(
            None,
            f"{check.name} is decided by its exit code, and text has none. Run the check, or "
            "name the outcome with --outcome.",
        )
    if all(o.number is None for o in left):
        return _single(check, [o.name for o in left] or rest)
    from ruleout.modelfile.numbers import last_number

    return _by_number(check, left, rest, last_number(text()))


def _by_number(
    check: Check, left: list[Outcome], rest: list[str], found: "Readings | None"
) -> Reading:
    from ruleout.modelfile.numbers import satisfies

    mend = "Make the command print the number alone on its last line."
    if not found:
        if matched := [o.name for o in left if o.number is None]:
            return _single(check, matched)
        if found is None:
            return Reading(None, f"the output holds no number. {mend}")
        return Reading(
            None, f"the output ends in a date, version, hash or the like, not a number. {mend}"
        )
    readings = {
        _single(check, [o.name for o in left if not o.number or satisfies(value, o.number)] or rest)
        for value in found
    }
    if len(readings) == 1:
        return readings.pop()
    return Reading(
        None, f"the output's last number is ambiguous, and the outcome depends on it. {mend}"
    )


def _single(check: Check, names: list[str]) -> Reading:
    if len(names) == 1:
        return Reading(names[0])
    key = f"checks.{check.name}.outcomes"
    if names:
        return Reading(None, f"the output matches several outcomes: {listed(names)}. Narrow {key}.")
    return Reading(
        None,
        f"the output matches none of {listed(check.outcomes)}. Mend the command, or widen {key}.",
    )


def _last_line(chunks: Iterable[str]) -> str:
    line = ""
    for chunk in chunks:
        line = chunk.rstrip().rpartition("\n")[2] or line
    return clip(line.strip().removeprefix("\ufeff"), 200)


def _named(check: Check, line: str) -> Reading:
    """The outcome that the line names: exactly, or else but for case, quotes and a full stop."""
    if line in check.outcomes:
        return Reading(line)
    bare = line.removesuffix(".").strip("\"'").casefold()
    near = [name for name in check.outcomes if name.casefold() == bare]
    if len(near) == 1:
        return Reading(near[0])
    fault = "the output's last line names no outcome" if line else "the command printed nothing"
    return Reading(
        None,
        f"{fault}. Make it end with one of {listed(check.outcomes)}, or give the outcomes of "
        f"{check.name} a `match`, `number` or `exit`.",
    )
