"""The reply to `recheck`: as data, for a terminal or a job's log, and as Markdown.

A case may be a stranger's. In Markdown all of its text stands in code spans, where nothing is a
link, a tag or a mention. In a log none of it starts a line, where a CI runner would obey it.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ruleout.calls import call
from ruleout.command.paint import PLAIN, Paint
from ruleout.command.summaries import for_a_log
from ruleout.features.recheck.plans import Plan
from ruleout.features.recheck.runs import Quoting, Result, Sides, in_words
from ruleout.methods.ratios import Ratio
from ruleout.reports.markup import code
from ruleout.text import clip, listed, printable

HEADING = "## Recheck by ruleout"
_TONES = {Result.HOLDS: "good", Result.ABSENT: "warn", Result.SKIPPED: "dim"}
_MOST_CHAINS, _MOST_NOTES, _MOST_FILES, _MOST_OUTPUT, _MOST_PATCH = 3, 5, 6, 8, 60


class Claim(NamedTuple):
    """What the bundle says. None of it comes from the views."""

    symptom: str
    cause: list[str]
    chains: dict[str, list[str]]
    verdict: str
    counts: str | None  # of the experiment or the accounting on record
    files: list[str]  # of the fix
    lists: list[tuple[str, str]]  # of an accounting: whose ids, and the command that gave them
    failure: str = ""  # what failed, how, and at which commit


class RecheckedCase(NamedTuple):
    case: str
    result: Result
    reason: str
    notes: list[str]
    runs: Sides
    needed: int | None  # clean runs, by the rate on record
    output: str  # the end of a run that regressed or broke
    claim: Claim | None
    probe: str | None
    setup: str | None
    key: str | None  # that signed it
    ratio: Ratio | None = None  # of the readings without the fix to those with it, if measured


class Rechecked(NamedTuple):
    ok: bool
    cases: list[RecheckedCase]
    changed: str | None
    summary: str | None  # the file that was written


def render(result: Rechecked, paint: Paint) -> str:
    lines = [line for entry in result.cases for line in _lines(entry, paint)]
    if len(result.cases) != 1:
        lines.append(_tally(result))
    return for_a_log(lines)


def _lines(entry: RecheckedCase, paint: Paint) -> Iterator[str]:
    name = clip(entry.case, 200) if entry.case[:1].isalnum() else repr(clip(entry.case, 200))
    word = paint(entry.result, _TONES.get(entry.result, "bad"))
    yield f"{paint(name, 'bold')} {word}: {entry.reason}"
    if entry.runs.here.runs and not entry.ratio:
        yield f"  - It showed in {in_words(entry.runs)}."
    yield from (f"  - {clip(note, 600)}" for note in entry.notes[:_MOST_NOTES])
    yield from (f"  | {clip(line, 200)}" for line in entry.output.splitlines()[-_MOST_OUTPUT:])


def _tally(result: Rechecked) -> str:
    if not result.cases:
        return "No committed case was touched." if result.changed else "No case is committed."
    found = Counter(entry.result for entry in result.cases)
    each = (f"{found[word]} {word}" for word in Result if found[word])
    return f"Of {len(result.cases):,} cases: {', '.join(each)}."


def refusal(result: Rechecked, strange: Sequence[tuple[str, Plan]]) -> str:
    """All that `--trust` would allow. No command is cut short: its end could be anything."""
    lines = ["nothing was run. Read what was recorded elsewhere, before it runs with your rights."]
    for name, plan in strange:
        lines.append(f"The case {clip(name, 200)} would run, in {clip(plan.probe.folder, 200)!r}:")
        lines += _quoted("\n".join(filter(None, (plan.probe.setup, plan.probe.command))))
        if patch := _quoted("".join(patch.text for patch in plan.patches)):
            lines += ["also with this patch taken out of the files:", *patch[:_MOST_PATCH]]
        if names := [path for _, versions in plan.in_git for path in versions]:
            lines.append(f"also with other versions, from git, of {clip(listed(names), 600)!r}.")
        if more := len(patch[_MOST_PATCH:]):
            lines.append(f"The patch has {more:,} more lines, which `ruleout show` prints.")
    damaged = (entry for entry in result.cases if entry.result is Result.DAMAGED)
    return for_a_log([*lines, *(line for entry in damaged for line in _lines(entry, PLAIN))])


def _quoted(text: str) -> list[str]:
    """Escapes are spelled out and not dropped: a shell would run what stands inside one."""
    return [f"  | {line}" for line in printable(text.replace("\x1b", r"\x1b")).splitlines()]


def markdown(result: Rechecked) -> str:
    blocks = [HEADING] if len(result.cases) == 1 else [HEADING, _tally(result)]
    worst_first = sorted(result.cases, key=lambda entry: entry.result.passes)
    return "\n\n".join([*blocks, *(block for e in worst_first for block in _blocks(e))]) + "\n"


def _blocks(entry: RecheckedCase) -> Iterator[str]:
    yield f"### {_text(entry.case)}: {entry.result}"
    yield entry.reason[:1].upper() + entry.reason[1:]
    yield "\n".join(f"- **{title}:** {said}" for title, said in _facts(entry) if said)


def _facts(entry: RecheckedCase) -> Iterator[tuple[str, str | None]]:
    if claim := entry.claim:
        yield "Symptom", _text(claim.symptom)
        yield "What failed", _text(claim.failure, 600)
        yield "Cause", f"{_text(' + '.join(claim.cause))}, {claim.verdict}"
        for steps in list(claim.chains.values())[:_MOST_CHAINS]:
            yield "How, as the investigator tells it", _text(" → ".join(steps), 600)
        yield "Fix", listed(map(_text, claim.files), _MOST_FILES)
        yield "On record", claim.counts
        for whose, command in claim.lists[: 1 + _MOST_CHAINS]:
            yield "Ids", f"of {_text(whose)}, by {_text(command)}"
    if entry.runs.here.runs and not entry.ratio:
        yield "Now", f"it showed in {in_words(entry.runs)}"
    yield "Set-up", _text(entry.setup or "")
    yield "Probe", _text(entry.probe or "")
    for note in entry.notes[:_MOST_NOTES]:
        withheld = f"{note.partition(':')[0]}. The reason may quote output, so see the log."
        yield "Note", _text(withheld if isinstance(note, Quoting) else note)
    yield "Signed by", _text(entry.key or "")
    again = call("recheck", entry.case, trust=True)
    if entry.result is Result.SKIPPED and claim and claim.lists:
        again = call("account", again=True, case=entry.case)
    yield "To repeat it", _text(again)


def _text(text: str, width: int = 300) -> str:
    return code(clip(text, width))
