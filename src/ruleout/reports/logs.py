"""The three logs: every record in full, in ledger order."""

from collections.abc import Iterator

from ruleout.case.describing import caveat, provenance, reading
from ruleout.case.entries import Entry
from ruleout.case.proofs.experiments import Experiment
from ruleout.case.timeline import Moment
from ruleout.reports.experiments import STRIP_KEY, sides_of, strips
from ruleout.reports.markup import block, bullets, code, plain
from ruleout.reports.particulars import fields, is_derived, kind_of, links
from ruleout.reports.references import EVIDENCE_LOG, HYPOTHESIS_LOG, References, home
from ruleout.reports.report_data import ReportData
from ruleout.text import clip


def log(case: ReportData, refer: References, file: str) -> Iterator[str]:
    """The hypothesis log also says what the records of the other logs did to the hypotheses."""
    empty = True
    for moment in case.moments:
        entry = moment.entry
        own, moved = home(entry) == file, file == HYPOTHESIS_LOG and moment.moves
        if own:
            yield from record(case, refer, entry, "##")
        elif moved:
            yield f"## Derived from {plain(entry.label)}"
        if moved:
            yield from _moves(case, refer, moment)
        empty = empty and not (own or moved)
    if empty:
        yield "No evidence is on record." if file == EVIDENCE_LOG else "Nothing is on record."


def record(case: ReportData, refer: References, entry: Entry, level: str) -> Iterator[str]:
    stored, evidence = entry.record, case.state.evidence.get(entry.label)
    yield f"{level} {refer.heading(entry)}"
    about = f"{plain(kind_of(entry))}, {plain(stored.created_at)}"
    about += "" if entry.native else ", written raw"
    yield f"{plain(clip(stored.title, 300) or stored.type)} ({about})"
    if void := caveat(case.state, entry):
        yield f"**Note:** {refer.prose(void)}"
    lines = [f"provenance: **{provenance(evidence)}**"] if evidence else []
    if evidence and entry.withheld and (read := reading(evidence)):
        lines.append(f"reading: {plain(read)}")
    if role := case.role(entry.label):
        lines.append(f"role: {plain(role)}")
    lines += [f"{plain(key)}: {plain(value)}" for key, value in fields(entry)]
    for name, targets in links(case.state, entry):
        shown = (
            f"{code(target)} (outside this case)" if isinstance(target, str) else refer.link(target)
            for target in targets
        )
        lines.append(f"{plain(name)}: {', '.join(shown)}")
    lines += [f"text_sha256: {code(stored.text_sha256)}", f"record_sha256: {code(entry.hash)}"]
    yield bullets(lines)
    if evidence and evidence.command:
        yield block(f"$ {evidence.command}")
    if entry.content.strip():
        yield block(entry.content)
    elif evidence:
        yield "No output."
    if stderr := entry.details.get("stderr"):
        yield from ("Standard error:", block(stderr))
    if evidence and entry.native and "experiment" in entry.facts:
        one = Experiment(evidence)
        if "measure" not in one.facts:
            yield f"The runs in order ({STRIP_KEY}):"
            yield block(strips(one.sequence, sides_of(case.state, one)))
    for side, values in entry.details.get("values", {}).items():
        yield f"The latest readings, {plain(side)}: {' '.join(f'{value:g}' for value in values)}"
    if patch := entry.details.get("patch"):
        yield block(patch, "diff")
    if alloy := entry.details.get("alloy"):
        yield from ("Its Alloy module:", block(alloy))


def _moves(case: ReportData, refer: References, moment: Moment) -> Iterator[str]:
    derived = [move for move in moment.moves if is_derived(moment, move.name)]
    if not derived:
        return
    yield f"These events follow from {refer.link(moment.entry)}, and have no record of their own:"
    lines = []
    for move in derived:
        name = f"{plain(move.name)} ({plain(case.state.hypothesis_labels[move.name])})"
        if move.before is None:
            chain = case.state.hypotheses[move.name].chain
            model = next((m for m in case.state.models if m.entry is moment.entry), None)
            if model and move.name in model.hypotheses:
                chain = model.hypotheses[move.name]["chain"]
            lines.append(f"{name} created as {move.after} (derived): {plain(chain)}")
        else:
            lines.append(f"{name} {move.before} to {move.after} (derived): {refer.prose(move.why)}")
    yield bullets(lines)
