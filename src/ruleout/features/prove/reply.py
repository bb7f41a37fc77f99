"""The reply to `prove`: as data, for a terminal or a job's log, and as Markdown.

The change may be a stranger's. In Markdown its names and lines stand in code spans, where nothing
is a link, a tag or a mention. In a log none of them starts a line.
"""

from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from ruleout.command.paint import Paint
from ruleout.command.summaries import for_a_log
from ruleout.methods.experiment import NO_RUNS, Counts
from ruleout.methods.ratios import Ratio
from ruleout.reports.markup import code
from ruleout.text import clip, counted, listed

_MOST_NAMES, _MOST_CONCERNS, _MOST_LINES, _MOST_OUTPUT = 4, 3, 6, 12
_SUMMARY_ROWS = 19


class Result(StrEnum):
    PROVED = "proved"
    SUSPECT = "suspect"
    NOT_SHOWN = "not-shown"
    UNBUILT = "unbuilt"
    FAILING = "failing"
    NO_FIX = "no-fix"
    UNREACHED = "unreached"
    UNDECIDED = "undecided"
    BROKEN = "broken"


class Tests(NamedTuple):
    caught: Sequence[str] = ()
    passes_anyway: Sequence[str] = ()  # new tests that pass without the change too
    unbuilt: Sequence[str] = ()
    broke: Sequence[str] = ()  # they fail with the change, and are new or passed before
    overturned: Sequence[str] = ()  # their old versions fail with the change
    removed: Sequence[str] = ()  # or now skipped
    failed_before: Sequence[str] = ()


class Runs(NamedTuple):
    """Of the experiment on the tests that differ."""

    as_was: Counts = NO_RUNS
    changed: Counts = NO_RUNS


class Doubt(NamedTuple):
    kind: str
    where: str
    why: str
    allowed: str | None = None  # the reason given to `--allow`


class Proved(NamedTuple):
    ok: bool
    result: Result
    reason: str  # in ruleout's own words
    since: str  # the commit
    compared: str  # its name, and the change's size
    command: str
    switched: Sequence[str] = ()
    held: Sequence[str] = ()
    runs: Runs = Runs()
    bound: float | None = None  # at 95%, on the rate of failure that is left with the change
    tests: Tests = Tests()
    new_tests: Sequence[str] = ()
    others_passed: int = 0
    rewritten: Sequence[str] = ()  # old and new lines of tests that were overturned or removed
    concerns: Sequence[Doubt] = ()
    untested: Sequence[str] = ()
    notes: Sequence[str] = ()
    output: str = ""  # the end of the run that explains the result
    summary: str | None = None  # the file that was written
    case: str | None = None  # that was saved
    ratio: Ratio | None = None  # with --measure: the readings without the change, to those with it


def render(result: Proved, paint: Paint) -> str:
    tone = {Result.PROVED: "good", Result.SUSPECT: "warn", Result.UNDECIDED: "warn"}
    lines = [f"{paint(result.result, tone.get(result.result, 'bad'))}: {result.reason}"]
    lines += (f"  {title:<19} {said}" for title, said in _rows(result, clip))
    lines += (f"  - {clip(note, 600)}" for note in result.notes)
    lines += (f"  | {clip(line, 200)}" for line in result.output.splitlines()[-_MOST_OUTPUT:])
    return for_a_log(lines)


def markdown(result: Proved) -> str:
    def span(text: str, width: int) -> str:
        return code(clip(text, width))

    rows = [f"- **{t.capitalize()}:** {s}" if t else f"  - {s}" for t, s in _rows(result, span)]
    rows += (f"- **Note:** {span(note, 400)}" for note in result.notes)
    ran = f"- **Ran:** {span(result.command, 300)} on {span(result.compared, 200)}"
    first = f"**{result.result}:** {result.reason}"
    return "\n".join(["## Proof by ruleout", "", first, "", *rows[:_SUMMARY_ROWS], ran, ""])


def _rows(result: Proved, text: Callable[[str, int], str]) -> Iterator[tuple[str, str]]:
    """What a reviewer must see comes first. A row with no title belongs to the one above."""
    tests, new = result.tests, set(result.new_tests)

    def named(title: str, names: Sequence[str]) -> Iterator[tuple[str, str]]:
        marks = (" (new)" * (name in new) for name in names)
        shown = (text(s, 160) + mark for s, mark in zip(_shortened(names), marks, strict=True))
        return iter([(title, listed(shown, _MOST_NAMES))] if names else [])

    yield from named("fails with it", tests.broke)
    concerns = sorted(result.concerns, key=lambda one: one.allowed is not None)
    for one in concerns[:_MOST_CONCERNS]:
        allowed = f" (allowed: {text(one.allowed, 200)})" if one.allowed else ""
        yield one.kind, f"{text(one.where, 160)}: {text(one.why, 240)}{allowed}"
    if more := concerns[_MOST_CONCERNS:]:
        yield "more concerns", listed((text(f"{c.kind} in {c.where}", 160) for c in more), 2)
    yield from named("caught the bug", tests.caught)
    yield from named("needs it to load", tests.unbuilt)
    yield from named("passes either way", tests.passes_anyway)
    yield from named("overturned", tests.overturned)
    yield from named("removed or skipped", tests.removed)
    yield from (("", text(line, 160)) for line in result.rewritten[:_MOST_LINES])
    if more_lines := len(result.rewritten[_MOST_LINES:]):
        yield "", f"and {counted(more_lines, 'more line')}"
    yield from named("failed before too", tests.failed_before)
    if result.others_passed:
        has_broken = tests.broke or any(one.kind == "breaks-tests" for one in concerns)
        title = "still pass" if has_broken else "nothing broke"
        yield title, counted(result.others_passed, "other test")
    yield from named("no test needs", result.untested)
    yield from named("switched", result.switched)
    yield from named("held as tests", result.held)


def _shortened(names: Sequence[str]) -> Iterator[str]:
    """What tests share, as their file, is named once."""
    last = ""
    for name in names:
        file, joint, _ = name.partition("[")[0].rpartition("::" if "::" in name else " > ")
        yield name[len(file) :].lstrip() if joint and file == last else name
        last = file
