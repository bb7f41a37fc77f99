"""`investigation-report.md`: the answer first, and then what it rests on.

A case that goes by elimination has the protocol's nine sections. One that goes by measurement has
only those that hold something, so that a reviewer can read it whole.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from shlex import quote

from ruleout.case.describing import caveat, gist, provenance
from ruleout.case.entries import Entry
from ruleout.case.events import headline
from ruleout.case.facts import Hypothesis
from ruleout.case.payloads import Event
from ruleout.case.readings import observed
from ruleout.case.timeline import Moment
from ruleout.case.vocabulary import Proof, Status
from ruleout.gate.audit import Result, statement
from ruleout.reports import measured
from ruleout.reports.logs import record
from ruleout.reports.markup import block, bullets, code, plain, table
from ruleout.reports.particulars import effect, is_derived
from ruleout.reports.proofs import CHAIN_IS_AN_ACCOUNT
from ruleout.reports.references import (
    EVIDENCE_LOG,
    HYPOTHESIS_LOG,
    MODEL_LOG,
    REPORT,
    References,
    home,
)
from ruleout.reports.report_data import DECLARED, Account, ReportData
from ruleout.text import clip, counted, listed

_MOST_ROWS = 60
_PROSE_BYTES = 4000

Section = tuple[str, Callable[[ReportData, References], Iterator[str]]]


def verdict_lines(case: ReportData, refer: References) -> Iterator[str]:
    """The verdict, as every view gives it."""
    fix = f" {refer.prose(case.fix)}" if case.fix else ""
    held = " **The fix did not hold.**" if case.relapsed and case.is_experiment else ""
    yield f"**{plain(case.answer)}.** Verdict: **{case.verdict_in_words}**.{held}{fix}"
    yield bullets(map(plain, case.suspects[:_MOST_ROWS]))
    yield refer.prose(case.also_removed or "")
    yield refer.prose(case.reopening)
    yield bullets(
        f"Qualifier `{name}`: {refer.prose(listed(reasons, 6))}"
        for name, reasons in case.qualifiers.items()
    )


def postmortem(case: ReportData, refer: References) -> Iterator[str]:
    if case.is_experiment:
        yield from _chains(case)
    for proof, how, limit in case.grounds:
        yield f"**How it was proved, by {proof}:** {refer.prose(how)}"
        yield f"**What that does not show:** {refer.prose(limit)}"
    if not case.is_experiment:
        yield from (*_chains(case), _output_note(case))
    measurements: tuple[Section, ...] = (
        ("Experiment", measured.experiments),
        ("Search", measured.searches),
        ("Accounting", measured.accounting),
    )
    argued: tuple[Section, ...] = (
        ("Conclusion", _conclusion),
        ("Hypothesis History", _history),
        ("Evidence Log", _evidence),
        ("Hypothesis Log", _hypotheses),
        ("Model Change Log", partial(_summaries, file=MODEL_LOG)),
        ("Model Coverage", _coverage),
    )
    symptom, brief = ("Symptom", _symptom), ("Conclusion", _brief_conclusion)
    ahead = (("Remaining Uncertainties", _uncertainties), ("Next Steps", _next_steps))
    sections = (symptom, *measurements, *(argued if case.eliminates else [brief]), *ahead)
    if case.is_experiment:
        sections = (*measurements, *ahead, symptom, brief)
    for title, section in (*sections, ("Report Versions", _versions)):
        if blocks := list(filter(None, section(case, refer))):
            yield from (f"## {title}", *blocks)
        elif case.eliminates and (title, section) not in measurements:
            yield from (f"## {title}", "None is on record.")


def _output_note(case: ReportData) -> str:
    parts = enumerate(case.output_note.split("`"))
    return " ".join(code(part) if at % 2 else plain(part.strip()) for at, part in parts)


def _chains(case: ReportData) -> Iterator[str]:
    members = [member for member in case.audit_context.members if member.chain]
    for member in members:
        leads = "leads" if case.accepted else "would lead"
        yield f"How {plain(member.name)} {leads} to the symptom:"
        yield "\n".join(f"{at}. {plain(step)}" for at, step in enumerate(member.steps, 1))
    if members:
        yield CHAIN_IS_AN_ACCOUNT


def _symptom(case: ReportData, refer: References) -> Iterator[str]:
    state = case.state
    yield plain(clip(state.symptom, _PROSE_BYTES))
    probe = (f"{title}: {code(clip(words, _PROSE_BYTES))}" for title, words in case.probe)
    yield bullets((*probe, *(f"{title}: {plain(value)}" for title, value in case.circumstances)))
    yield refer.prose(case.confirmation)
    if state.scope and state.scope.native and not case.probe:
        yield f"The query that shows it ({refer.link(state.scope)}): {code(state.scope.content)}"


def _decision(case: ReportData, refer: References) -> Iterator[str]:
    state, decision = case.state, case.state.decision
    if decision and case.accepted:
        cause, verdict = plain(" + ".join(state.cause)), case.verdict_in_words
        yield f"{cause} was accepted in {refer.link(decision)}. The verdict is {verdict}."
    elif decision:
        yield f"Closed as {state.phase} in {refer.link(decision)}: {plain(case.closing)}"
    else:
        yield "The case is open, and no cause is accepted."
    if note := case.narrative:
        yield f"From {refer.link(note)}: {plain(clip(note.content, _PROSE_BYTES))}"


def _brief_conclusion(case: ReportData, refer: References) -> Iterator[str]:
    yield from _decision(case, refer)
    yield bullets(_account(one, refer) for one in case.rivals[:_MOST_ROWS])
    yield from _alternatives(case, refer)
    yield from _conditions(case, refer)
    logs = dict.fromkeys(file for e in case.state.entries if (file := home(e)) != REPORT)
    if case.is_experiment:
        yield _output_note(case)
    if refer.alone:
        yield "For every record in full: `ruleout materialize DIR`."
    elif logs:
        yield f"Every record in full: {', '.join(f'[{file}]({file})' for file in logs)}."
    yield from _checkpoints(case)
    yield from _seal(case)


def _conclusion(case: ReportData, refer: References) -> Iterator[str]:
    state = case.state
    yield from _decision(case, refer)
    for title, fell in (("Still standing", False), ("Why each rival fell", True)):
        if group := [x for x in case.rivals if (x.standing.status is Status.REJECTED) == fell]:
            yield f"### {title}"
            yield bullets(_account(one, refer) for one in group)
    yield refer.prose(case.unlisted)
    if case.roles:
        yield "### What it rests on"
        labels = list(case.roles)
        rows = (
            (refer.to(e.label), plain(gist(e)), plain(case.role(e.label)), provenance(e))
            for e in map(state.evidence.__getitem__, labels[-_MOST_ROWS:])
        )
        yield table(("Evidence", "Seen", "Role", "Provenance"), rows)
        yield _left_out(labels, EVIDENCE_LOG)
    yield "### Conditions"
    yield from _conditions(case, refer)
    yield from _seal(case)


def _account(one: Account, refer: References) -> str:
    hypothesis, standing, predictions = one
    chain = f" ({plain(clip(' → '.join(hypothesis.steps), 400))})" if hypothesis.chain else ""
    why = refer.prose(standing.why).removesuffix(".")
    said = f"**{plain(hypothesis.name)}**{chain} is {standing.status}: {why}."
    if missed := [p for p in predictions if p.seen and p.seen.outcome not in p.outcomes]:
        expected = (f"{p.check} = {' or '.join(p.outcomes)}" for p in missed)
        said += f" It predicted {plain(listed(expected, 4))}."
    elif hypothesis.falsifier and not hypothesis.switch:
        said += f" Its falsifier: {plain(clip(hypothesis.falsifier, 300)).removesuffix('.')}."
    return said


def _conditions(case: ReportData, refer: References) -> Iterator[str]:
    yield case.tally
    lines = []
    for condition in case.conditions:
        if condition.result in (Result.FAIL, Result.WAIVED):
            first, *more = *condition.findings, *condition.waived
            said = refer.prose(first.message) + (f" And {len(more)} more." if more else "")
            lines.append(f"{condition.rule.id} {condition.rule.slug} ({condition.result}): {said}")
    yield bullets(lines)
    if case.declared and case.accepted and case.eliminates:
        yield f"{DECLARED}."
        yield bullets(f"{rule.id} {rule.slug}: {plain(statement(rule))}" for rule in case.declared)


def _seal(case: ReportData) -> Iterator[str]:
    yield "### Seal"
    yield plain(case.sealing)
    if seal := case.around.seal:
        yield bullets((f"Root: {code(seal.root)}", f"Key: {code(seal.key)}"))
        yield "To check it, with no store:"
        yield block(f"ruleout verify {quote(seal.bundle)}")
        if Proof.EXPERIMENT in case.state.accepted_by:
            yield "To test its fix in your own checkout, which runs its probe:"
            yield block(f"ruleout recheck {quote(case.state.case)} --trust")


def _history(case: ReportData, refer: References) -> Iterator[str]:
    moments = [
        m
        for m in case.moments
        if m.moves or m.entry.event in (Event.TAINTED, Event.CHANGED) or m.entry.label in case.roles
    ]
    rows = (
        (
            refer.link(moment.entry),
            plain(headline(case.state, moment.entry, 120)),
            plain(_effect(case, moment)),
            str(moment.candidates) if moment.candidates or moment.moves else "",
        )
        for moment in moments[-_MOST_ROWS:]
    )
    yield table(("Record", "What happened", "Effect", "Candidates"), rows) or "Nothing has moved."
    yield _left_out(moments, HYPOTHESIS_LOG)
    yield from _checkpoints(case)


def _checkpoints(case: ReportData) -> Iterator[str]:
    if points := case.around.checkpoints:
        yield "### Checkpoints"
        states = (f"tainted: {p.taint_reason}" if p.tainted else "stands" for p in points)
        yield table(
            ("Checkpoint", "Task", "Confidence", "State"),
            (
                (plain(p.id), plain(clip(p.task, 200)), f"{p.confidence:g}", plain(said))
                for p, said in zip(points, states, strict=True)
            ),
        )


def _effect(case: ReportData, moment: Moment) -> str:
    if not moment.moves:
        return case.role(moment.entry.label)
    derived = any(is_derived(moment, move.name) for move in moment.moves)
    return f"{effect(moment)} (derived)" if derived else effect(moment)


def _summaries(case: ReportData, refer: References, file: str) -> Iterator[str]:
    entries = [entry for entry in case.state.entries if home(entry) == file]
    yield bullets(_summary(case, refer, entry) for entry in entries[-_MOST_ROWS:])
    whole = f"In full, {counted(len(entries), 'record')}: [{file}]({file})."
    yield _left_out(entries, file) or whole


def _summary(case: ReportData, refer: References, entry: Entry) -> str:
    said = f"{refer.link(entry)} {plain(headline(case.state, entry))}"
    if command := entry.details.get("command"):
        said += f", by {code(clip(command, 160))}"
    void = caveat(case.state, entry)
    return f"{said}. **Note:** {refer.prose(void)}" if void else said


def _left_out(every: Sequence[object], file: str) -> str:
    if len(every) <= _MOST_ROWS:
        return ""
    return f"These are the last {_MOST_ROWS} of {len(every):,}. All are in [{file}]({file})."


def _evidence(case: ReportData, refer: References) -> Iterator[str]:
    yield from _summaries(case, refer, EVIDENCE_LOG)
    yield "### Tooling"
    rows = ([plain(cell) for cell in tool] for tool in case.around.tools)
    yield table(("Tool", "Evidence", "How to reach it"), rows)
    if case.sources:
        yield "The sources that this case used:"
        yield table(("Source", "Evidence", "Observations"), (map(plain, s) for s in case.sources))


def _hypotheses(case: ReportData, refer: References) -> Iterator[str]:
    rows = (
        (plain(h.label), plain(h.name), now.status, plain(listed(h.classes)), _tests(h))
        for h, now, _ in case.accounts
    )
    heads = ("Id", "Hypothesis", "Status", "Class", "Falsifier")
    yield table(heads, rows) or "No hypothesis is stated."
    yield from _alternatives(case, refer)
    yield f"Every event, stated or derived: [{HYPOTHESIS_LOG}]({HYPOTHESIS_LOG})."


def _alternatives(case: ReportData, refer: References) -> Iterator[str]:
    yield bullets(
        f"Alternative weighed in {refer.link(review)}: {plain(clip(text, _PROSE_BYTES))}"
        for review, text in case.alternatives
    )


def _tests(hypothesis: Hypothesis) -> str:
    return plain(clip(hypothesis.falsifier, 300) or listed(hypothesis.falsifiers, 6))


def _coverage(case: ReportData, refer: References) -> Iterator[str]:
    if model := case.state.model:
        seen = observed(case.state)
        said = f"{refer.link(model.entry)} has {counted(len(model.checks), 'check')}"
        unseen = plain(listed(name for name in model.checks if name not in seen))
        yield f"{said}. Not observed: {unseen}." if unseen else f"{said}, and all were observed."
    else:
        yield f"{refer.prose(case.no_model)} So no status comes from the solver."
    yield table(
        ("Assumption", "Claim", "Status", "Evidence"),
        (
            (plain(name), plain(clip(claim, 600)), status, refer.prose(listed(evidence)))
            for name, claim, status, evidence in case.assumptions
        ),
    )
    yield table(
        ("Cause classes", "Covered by"),
        ((", ".join(names), refer.prose(how) or "nothing yet") for how, names in case.coverage),
    )


def _uncertainties(case: ReportData, refer: References) -> Iterator[str]:
    yield bullets(map(refer.prose, case.uncertainties))


def _next_steps(case: ReportData, refer: References) -> Iterator[str]:
    steps = (
        ": ".join(filter(None, (code(s.command), plain(s.why), code(clip(s.runs or "", 200)))))
        for s in case.steps
    )
    yield bullets((*map(plain, case.plans), *steps))


def _versions(case: ReportData, refer: References) -> Iterator[str]:
    entries = [entry for entry in case.state.entries if home(entry) == REPORT]
    # The first holds only the symptom, which is given above.
    for entry in entries[refer.alone :]:
        yield from record(case, refer, entry, "###")
    if not entries:
        yield "The case has no Report record."
