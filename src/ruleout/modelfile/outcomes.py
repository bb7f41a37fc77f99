"""Which outcome a command's output shows. In doubt there is none, which rules nothing out.

Take `outcomes = { many = { number = ">= 96" }, few = {} }`. The output `120` shows `many`. The
output `7` shows `few`, which has no matcher and so takes what no other outcome does. The output
`connection refused` shows neither: it holds no number, so `few` would be a guess.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ruleout.modelfile.matchers import MATCHERS, Output, matcher_keys
from ruleout.modelfile.spec import CheckSpec, OutcomeSpec
from ruleout.text import clip, listed


class Reading(NamedTuple):
    """`reason` says why there is no outcome. It never quotes the output, which is not masked."""

    outcome: str | None
    reason: str = ""


def read_outcome(
    check: CheckSpec, chunks: Callable[[], Iterable[str]], exit_code: int | None
) -> Reading:
    """`chunks()` yields all of stdout in whole lines. `exit_code` is None for pasted text."""
    output = Output(check.name, chunks, exit_code)
    outcomes = list(check.outcomes.values())
    if exit_code and exit_code not in check.ok_exit:
        # A failure shows only an outcome that expects it, never the one that takes the rest.
        outcomes = [
            o for o in outcomes if "exit" in o.matchers and o.matchers["exit"].accepts(exit_code)
        ]
        if not outcomes:
            return Reading(
                None,
                f"the command failed with exit code {exit_code}. Mend it or, if that code is an "
                f"answer, name it in an outcome's `exit` or in checks.{check.name}.ok_exit.",
            )
    left = [o for o in outcomes if o.matchers]
    if not left:
        return _named(check, _last_line(output.text()))
    # A value that may be absent is sought last: it is not missed if its outcomes fail anyway.
    keys = sorted(MATCHERS, key=lambda key: MATCHERS[key].may_be_absent)
    return _narrowed(check, output, keys, left, [o.name for o in outcomes if not o.matchers])


def _narrowed(
    check: CheckSpec, output: Output, keys: list[str], left: list[OutcomeSpec], rest: list[str]
) -> Reading:
    """Apply each kind of matcher in `keys` to the outcomes `left`. If none passes, `rest` shows."""
    keys = [key for key in keys if any(key in o.matchers for o in left)]
    if not keys:
        return _single(check, [o.name for o in left] or rest)
    key, *later = keys
    kind = MATCHERS[key]
    measured = kind.matcher.measure([o.matchers[key] for o in left if key in o.matchers], output)
    if not measured.values:
        others = [o for o in left if key not in o.matchers]
        if kind.may_be_absent and others:
            return _narrowed(check, output, later, others, rest=[])
        return Reading(None, measured.problem)
    readings = set()
    for value in measured.values:
        passing = [o for o in left if key not in o.matchers or o.matchers[key].accepts(value)]
        readings.add(_narrowed(check, output, later, passing, rest))
    return readings.pop() if len(readings) == 1 else Reading(None, measured.problem)


def _single(check: CheckSpec, names: list[str]) -> Reading:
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


def _named(check: CheckSpec, line: str) -> Reading:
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
        f"{check.name} a {matcher_keys()}.",
    )
