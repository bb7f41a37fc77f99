"""Matchers: the tests that tell from a command's output which outcome it shows.

In `many = { match = "total", number = ">= 96" }` the outcome has two matchers. Each works in two
steps. First the output is measured, once for all the matchers of a kind: its last number is 120.
Then each matcher accepts the measured value or does not: 120 is at least 96. The steps are apart
because an output can have several fair readings, and all outcomes must be judged by the same one.

A matcher knows nothing of outcomes or checks, so any command's output can be put to it. To add
one, write its class and its row in `MATCHERS`, and describe it in `docs/models.md`. The loader,
the schema, the lints and a check's signature all follow the table.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Protocol, Self

from ruleout.modelfile import doubts
from ruleout.modelfile.doubts import Doubt
from ruleout.modelfile.sections import MASK, Section
from ruleout.quick_typing import NamedTuple
from ruleout.text import printable

if TYPE_CHECKING:
    from ruleout.modelfile.numbers import Quantity

_TAIL = 32 * 1024  # of the output, in which other numbers are sought


class Output(NamedTuple):
    """What a command gave, before masking."""

    name: str  # the check that it came from, for messages
    chunks: Callable[[], Iterable[str]]  # each call yields all of stdout, in whole lines
    exit_code: int | None  # None for pasted text

    def text(self) -> Iterator[str]:
        """Stdout without colours and carriage returns."""
        for chunk in self.chunks():
            yield printable(chunk) if "\x1b" in chunk or "\r" in chunk else chunk


class Measurement(NamedTuple):
    """Every value that a fair reader could take from the output: `1,5` gives both 5 and 1.5."""

    values: tuple[Any, ...]
    # What to say if there is no value, or if the values disagree on the outcome. It never quotes
    # the output, which is not masked.
    problem: str = ""
    doubt: Doubt | None = None  # a reading that is less likely than these, and would differ


class Matcher(Protocol):
    """A named tuple of one JSON value, which the user wrote. It goes into the check's signature."""

    def __iter__(self) -> Iterator[Any]: ...

    @classmethod
    def load(cls, table: Section, key: str) -> Self:
        """The matcher that `key` gives. Raises BadInput, with the place and the remedy."""

    @classmethod
    def measure(cls, matchers: Sequence[Any], output: Output) -> Measurement:
        """Look at the output once, on behalf of several matchers of this kind."""

    def accepts(self, value: Any) -> bool:
        """Whether one of the measured values passes."""


class PatternMatcher(NamedTuple):
    pattern: str

    @classmethod
    def load(cls, table: Section, key: str) -> Self:
        from ruleout.regex import compiled

        pattern = table.text(key)
        if not pattern:
            raise table.error(
                key, "an empty pattern matches everything. Remove it, or use '\\A\\z'."
            )
        # As a pattern, a mask is a class of letters, and would match nearly any output.
        if MASK in pattern.replace("\\[", ""):
            raise table.error(
                key, "holds a secret, which was masked. Match its shape, such as `\\d+`, instead."
            )
        try:
            compiled(pattern)
        except ValueError as error:
            raise table.error(key, str(error)) from None
        return cls(pattern)

    @classmethod
    def measure(cls, matchers: Sequence[Self], output: Output) -> Measurement:
        from ruleout.modelfile.patterns import matching

        found = matching([matcher.pattern for matcher in matchers], output.text)
        return Measurement((found,))

    def accepts(self, value: set[str]) -> bool:
        return self.pattern in value


class NumberMatcher(NamedTuple):
    comparison: str

    @classmethod
    def load(cls, table: Section, key: str) -> Self:
        from ruleout.modelfile.numbers import comparisons

        given = table.values[key]
        comparison = given if isinstance(given, str) else f"== {table.number(key)}"
        try:
            comparisons(comparison)
        except ValueError as error:
            raise table.error(key, str(error)) from None
        return cls(comparison)

    @classmethod
    def measure(cls, matchers: Sequence[Self], output: Output) -> Measurement:
        from ruleout.modelfile.numbers import comparisons, last_number

        tail = ""

        def remembered() -> Iterator[str]:
            nonlocal tail
            for chunk in output.text():
                tail = (tail + chunk)[-_TAIL:]
                yield chunk

        values = last_number(remembered())
        bounds = [c.bound for matcher in matchers for c in comparisons(matcher.comparison)]
        kinds = {bound.kind for bound in bounds} - {"", "share"}
        if values and kinds and values[0].kind not in ("", *kinds):
            return Measurement(
                (), "the output's last number is in another kind of unit. Extract it."
            )
        if values and not kinds:
            # With no unit in the threshold, `1.5k` is as likely 1500 as 1.5.
            values += tuple(v._replace(value=v.base) for v in values if v.unit in ("k", "K"))
        if values is None:
            fault = "the output holds no number"
        elif not values:
            fault = "the output ends in a date, version, hash or the like, not a number"
        else:
            fault = "the output's last number is ambiguous, and the outcome depends on it"
        problem = f"{fault}. Print the number alone on the last line, or say which to `extract`."
        if not values:
            return Measurement((), problem)
        read = values[-1]
        doubt = doubts.of_numbers(tail, read, lambda n: [m.accepts(n) for m in matchers])
        for bound in bounds:
            doubt = doubt or doubts.of_units(tail, read, bound)
        return Measurement(values, problem, doubt)

    def accepts(self, value: "Quantity") -> bool:
        from ruleout.modelfile.numbers import satisfies

        return satisfies(value, self.comparison)


class ExitMatcher(NamedTuple):
    codes: tuple[int, ...]

    @classmethod
    def load(cls, table: Section, key: str) -> Self:
        codes = table.exit_codes(key)
        if not codes:
            raise table.expected(key, "at least one exit code")
        return cls(codes)

    @classmethod
    def measure(cls, matchers: Sequence[Self], output: Output) -> Measurement:
        if output.exit_code is not None:
            return Measurement((output.exit_code,))
        return Measurement(
            (),
            f"{output.name} is decided by its exit code, and text has none. Run the check, or "
            "name the outcome with --outcome.",
        )

    def accepts(self, value: int) -> bool:
        return value in self.codes


class MatcherKind(NamedTuple):
    matcher: type[Matcher]
    about: str
    schema: dict[str, Any]  # JSON Schema of the key's value
    # What it means to measure no value. If true, the output has none, as `disabled` has no number,
    # and an outcome that needs none may still show. If false, there was one that nobody kept.
    may_be_absent: bool = False


EXIT_CODE = {"type": "integer", "minimum": 0, "maximum": 255}

# By the key that an outcome's table gives it.
MATCHERS = {
    "match": MatcherKind(
        PatternMatcher,
        "An RE2 pattern to look for in the output.",
        {"type": "string", "minLength": 1},
    ),
    "number": MatcherKind(
        NumberMatcher,
        'A test of the last number, such as ">= 96" or "> 500ms".',
        {"type": ["string", "number"]},
        may_be_absent=True,
    ),
    "exit": MatcherKind(
        ExitMatcher,
        "The exit codes that show this outcome.",
        {"anyOf": [EXIT_CODE, {"type": "array", "items": EXIT_CODE, "minItems": 1}]},
    ),
}


def load_matchers(table: Section) -> dict[str, Matcher]:
    """The matchers that a table gives, by key."""
    return {
        key: kind.matcher.load(table, key) for key, kind in MATCHERS.items() if key in table.values
    }


def matcher_keys() -> str:
    """The keys as a message offers them: "`match`, `number` or `exit`"."""
    *others, last = (f"`{key}`" for key in MATCHERS)
    return f"{', '.join(others)} or {last}"
