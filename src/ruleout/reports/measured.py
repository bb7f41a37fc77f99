"""What the postmortem says of experiments and accountings."""

from collections.abc import Iterator

from ruleout.reports.experiments import STRIP_KEY, Sheet, Switch, strips
from ruleout.reports.markup import block, bullets, code, plain, table
from ruleout.reports.references import References
from ruleout.reports.report_data import ReportData
from ruleout.reports.searches import A_LEAD
from ruleout.text import clip, counted

_MOST_DRAWN = 60  # runs
_MOST_LINES, _LINE_BYTES = 40, 200  # of a patch
_MOST_OTHERS = 20


def experiments(case: ReportData, refer: References) -> Iterator[str]:
    """The foremost in full, and a row for each of the others."""
    if not case.experiments:
        return
    first, *others = case.experiments
    yield from _experiment(first, refer)
    if others and others[0].today:
        yield from _experiment(others.pop(0), refer)
    if others:
        yield "### Other experiments"
        rows = (
            (
                refer.to(one.label),
                plain(one.title),
                one.reads,
                *(
                    f"{lane.counts.present:,} of {lane.counts.sound:,} {plain(side)}"
                    for lane, side in zip(one.lanes, one.sides, strict=True)
                ),
            )
            for one in others[:_MOST_OTHERS]
        )
        yield table(("Record", "Change", "Result", "With the symptom", "Against"), rows)
    if rest := others[_MOST_OTHERS:]:
        yield f"`ruleout log` has {len(rest):,} more."


def searches(case: ReportData, refer: References) -> Iterator[str]:
    """The latest in full, and a line for each of the others."""
    for trail in case.searches:
        yield f"**{plain(trail.title)}** ({refer.to(trail.label)}). {plain(trail.headline)}."
        yield bullets(code(clip(line, _LINE_BYTES)) for line in trail.needed)
        if trail.search.is_bisection and trail is case.searches[0]:
            rows = (row for row in trail.rows if row.letters or row.role)
            heads = (trail.search.kind[:-1].capitalize(), "Runs with the symptom", "Is")
            yield table(heads, ((plain(clip(r.text, 80)), r.said, r.role) for r in rows))
    if case.searches:
        yield A_LEAD


def _experiment(one: Sheet, refer: References) -> Iterator[str]:
    record = refer.to(one.label)
    for switch in one.switches:
        yield from _change(switch, refer)
    meaning = plain(f"{one.meaning} {one.bound}".rstrip())
    yield f"**{plain(one.title)}: {one.reads}** ({record}). {meaning}"
    if one.is_measured:
        yield table(["Side", "Median"], ((plain(lane.title), lane.spread) for lane in one.lanes))
        return
    columns = {
        "Side": [plain(lane.title) for lane in one.lanes],
        "With the symptom": [f"{x.counts.present:,} of {x.counts.sound:,} runs" for x in one.lanes],
        "Rate": [lane.rate for lane in one.lanes],
    }
    if any(lane.counts.broken for lane in one.lanes):
        columns["Broken"] = [f"{lane.counts.broken:,}" for lane in one.lanes]
    if any(lane.median for lane in one.lanes):
        columns["Median"] = [lane.median for lane in one.lanes]
    yield table(list(columns), zip(*columns.values(), strict=True))
    if one.runs <= _MOST_DRAWN:
        yield f"The runs in order ({STRIP_KEY}):"
        yield block(strips(one.sequence, one.sides))
    else:
        yield f"{record} has all {one.runs:,} runs in order."


def _change(switch: Switch, refer: References) -> Iterator[str]:
    record = refer.link(switch.entry)
    yield f"{plain(switch.title)} ({record}): {plain(switch.lacking)}".rstrip()
    yield bullets(f"{title}: {code(clip(words, 600))}" for title, words in switch.settings)
    lines = [text for _, text in switch.patch]
    if lines:
        shown = (x if len(x) <= _LINE_BYTES else f"{x[:_LINE_BYTES]}..." for x in lines)
        yield block("\n".join(list(shown)[:_MOST_LINES]), "diff")
    if rest := lines[_MOST_LINES:]:
        yield f"For {counted(len(rest), 'more line')}: `ruleout show {switch.entry.label}`."


def accounting(case: ReportData, refer: References) -> Iterator[str]:
    if not (split := case.accounting):
        return
    yield f"{refer.prose(split.lead)} {split.meaning}"
    yield block(split.as_text())
    lines = split.lines[:_MOST_OTHERS]
    rows = (
        (plain(x.name), x.status, f"{x.explained:,}", f"{x.spared:,}", x.rate, refer.to(x.label))
        for x in lines
    )
    yield table(("Hypothesis", "Status", "Explains", "Predicted in vain", "Hit", "Record"), rows)
    yield refer.prose(split.usual)
    for line in lines:
        if line.is_cause:
            said = [f"Its ids, from {line.source}: {code(clip(line.command, 2000))}"]
            for e, seen in line.witnesses:
                said.append(f"Witness {refer.to(e.label)}, {code(e.command or '')}: {code(seen)}")
            yield f"For {plain(line.name)}:"
            yield bullets(said if line.witnesses else [*said, "It has no witness."])
