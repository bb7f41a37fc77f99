"""Which outcome a command's output shows. Where that is a toss-up there is none.

Take `outcomes = { many = { number = ">= 96" }, few = {} }`. The output `120` shows `many`. The
output `7` shows `few`, which has no matcher and so takes what no other outcome does. The output
`connection refused` shows neither: it holds no number, so `few` would be a guess, and nothing is
ruled out. The output `120 lost in 3 s` shows `few`, with a doubt: see `doubts.py`.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ruleout.modelfile import doubts
from ruleout.modelfile.doubts import Doubt
from ruleout.modelfile.matchers import MATCHERS, Output, PatternMatcher, matcher_keys
from ruleout.modelfile.spec import CheckSpec, OutcomeSpec
from ruleout.quick_typing import NamedTuple
from ruleout.text import clip, listed

Chunks = Callable[[], Iterable[str]]  # each call yields all of a stream, in whole lines
_ENDS = 64 * 1024  # of stderr, in which a doubt is sought


class Reading(NamedTuple):
    """`reason` says why there is no outcome. It never quotes the output, which is not masked."""

    outcome: str | None
    reason: str = ""
    doubt: Doubt | None = None
    number: Any = None  # the quantity that was compared, if one was


def read_outcome(
    check: CheckSpec, chunks: Chunks, exit_code: int | None, errors: Chunks = tuple
) -> Reading:
    """`chunks` is stdout, and `errors` is stderr. `exit_code` is None for pasted text."""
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
    whole = (lambda: _joined(chunks(), errors())) if check.stderr == "read" else chunks
    output = Output(check.name, whole, exit_code)
    stderr = "" if check.stderr else _ends(errors())
    if check.extract and any(o.matchers.keys() != {"exit"} for o in outcomes):
        found = check.extract.of(output.text())
        if not found.values:
            return Reading(None, found.problem)
        reading, *others = (
            _read(check, outcomes, output._replace(chunks=[value].copy), "")
            for value in found.values
        )
        differing = zip(others, list(found.values.values())[1:], strict=True)
        earlier = (doubt for other, doubt in differing if other.outcome != reading.outcome)
        reading = reading._replace(doubt=found.doubt or next(earlier, reading.doubt))
    else:
        reading = _read(check, outcomes, output, stderr)
    if reading.outcome is None:
        return Reading(None, reading.reason)
    # Where the answer is that it fails, an error is no surprise.
    asks_to_fail = exit_code and "exit" in check.outcomes[reading.outcome].matchers
    if check.stderr == "ignore" and reading.doubt and reading.doubt.is_silence and _ends(errors()):
        return reading._replace(doubt=None)
    return reading._replace(
        doubt=reading.doubt or (None if asks_to_fail else doubts.of_stderr(stderr))
    )


def _read(check: CheckSpec, outcomes: list[OutcomeSpec], output: Output, stderr: str) -> Reading:
    left = [o for o in outcomes if o.matchers]
    if not left:
        return _named(check, _last_line(output.text()))
    # A value that may be absent is sought last: it is not missed if its outcomes fail anyway.
    keys = sorted(MATCHERS, key=lambda key: MATCHERS[key].may_be_absent)
    rest = [o.name for o in outcomes if not o.matchers]
    reading = _narrowed(check, output, keys, left, rest)
    matchers = (matcher for o in left for matcher in o.matchers.values())
    patterns = [matcher.pattern for matcher in matchers if isinstance(matcher, PatternMatcher)]
    if reading.outcome not in rest or reading.doubt or not patterns:
        return reading
    # An exit code that was allowed is an answer, however little comes with it.
    start = "." if output.exit_code else next(filter(str.strip, output.text()), "").strip()[:100]
    doubt = doubts.of_catch_all(rest[0], patterns, start, stderr, check.run or "")
    return reading._replace(doubt=doubt)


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
    if len(readings) > 1:
        return Reading(None, measured.problem)
    reading = readings.pop()
    if key == "number":
        return reading._replace(doubt=measured.doubt, number=measured.values[-1])
    return reading


def _joined(first: Iterable[str], second: Iterable[str]) -> Iterator[str]:
    last = "\n"
    for last in first:
        yield last
    if not last.endswith("\n"):
        yield "\n"
    yield from second


def _ends(chunks: Iterable[str]) -> str:
    text = ""
    for chunk in chunks:
        text += chunk
        if len(text) > 2 * _ENDS:
            text = f"{text[:_ENDS]}\n{text[-_ENDS:]}"
    return text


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
