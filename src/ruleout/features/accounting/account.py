"""`account`: match the records that a cause would hit with those that were hit."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, NamedTuple

from ruleout.calls import call
from ruleout.case.hypothesis_status import accounting_of, hypothesis_statuses
from ruleout.case.proofs import accountings as counted
from ruleout.case.timeline import Move
from ruleout.case.vocabulary import SOURCES, Reliability, Status
from ruleout.casework import inputs
from ruleout.casework.cases import Case, load, load_to_write
from ruleout.casework.experiments.stating import state_change
from ruleout.casework.observing.probing import recorded
from ruleout.casework.observing.quoting import in_the_clear
from ruleout.casework.writing import Written
from ruleout.command import probe_flags as flags
from ruleout.command.arguments import Arg, Text
from ruleout.command.paint import STATUS_TONES, Paint
from ruleout.command.receipts import next_line
from ruleout.errors import BadInput, Refused
from ruleout.features.accounting import citing, comparing, later
from ruleout.features.accounting.comparing import Comparison, Prediction
from ruleout.gate.advice.steps import next_steps
from ruleout.gate.concerns import fix_result
from ruleout.gate.remedies import CHAIN
from ruleout.gate.rule import Step
from ruleout.project import Project, lists
from ruleout.project.trust import demand, is_trusted
from ruleout.running.budget import checked_seconds
from ruleout.running.definitions import How, commands_of, define
from ruleout.shell.commands import probe_line
from ruleout.text import suggestion

if TYPE_CHECKING:
    from ruleout.tables.suggesting import Suggestion

_SOURCES = tuple(
    n for n, grade in SOURCES.items() if grade in (Reliability.DIRECT, Reliability.INFERRED)
)


class Accounted(NamedTuple):
    id: str | None  # of the last record written
    case: str
    name: str | None
    status: str | None  # of that hypothesis
    total: int
    explained: int  # predicted and hit: by that hypothesis or, with no name, by the leading ones
    spared: int  # predicted, and not hit
    unexplained: int  # hit, and predicted by none of the leading ones
    usual: int
    summary: str
    state: str
    moved: list[Move]
    notes: list[str]
    next: list[str]
    steps: list[Step]
    ids: list[str] | None = None  # those that are unexplained, if they were asked for
    suggestions: "list[Suggestion] | None" = None


def account(
    project: Project,
    name: Annotated[Text, Arg("A new hypothesis, or a known one", metavar="NAME")] = None,
    *,
    chain: Annotated[Text, "condition -> mechanism -> state change -> symptom"] = None,
    source: Annotated[
        Text, Arg("What the command reads, if not the probe's source", choices=_SOURCES)
    ] = None,
    witness: Annotated[
        Sequence[str], Arg("Evidence that the mechanism ran on these records", metavar="ID")
    ] = (),
    command: Annotated[
        Sequence[str], Arg("Prints the ids that the cause would hit", trailing=True)
    ] = (),
    usual: Annotated[
        int | None, Arg("Set aside this many, which happen anyway", metavar="N")
    ] = None,
    evidence: Annotated[Sequence[str], Arg("What shows that count", metavar="ID")] = (),
    unexplained: Annotated[bool, "Print the ids that no cause explains, and nothing else"] = False,
    again: Annotated[bool, "Run the probe and every accounting once more"] = False,
    timeout: Annotated[float | None, Arg("The command's time limit", metavar="SECONDS")] = None,
    trust: Annotated[bool, "Run a command that was recorded elsewhere"] = False,
    sql: flags.Sql = None,
    suggest: Annotated[
        Text, Arg("Search a table of the period's records for conditions", metavar="FILE")
    ] = None,
    id: Annotated[Text, Arg("That table's column of ids", metavar="COLUMN")] = None,
    without: Annotated[Sequence[str], Arg("A column to leave out", metavar="COLUMN")] = (),
    after: Annotated[
        bool, "Verify the fix: list a later period's hits, then what met each NAME in it"
    ] = False,
) -> Accounted:
    """Match the ids that a cause would hit with those that the probe lists.

    Work the ids out from the cause's conditions, never from the symptom. A new name needs --chain
    and a command. A known name alone repeats its command, and with --witness it runs nothing.
    Only counts, digests and a few masked samples are recorded.
    """
    line = probe_line(command, sql)
    is_about_one = any((name, chain, source, witness, line, after))
    jobs = (is_about_one, usual is not None, unexplained, again, bool(suggest))
    if sum(jobs) != 1 or (is_about_one and not (name or after)):
        raise BadInput(
            "give a NAME with its flags, or one of --suggest, --unexplained, --usual and --again.",
            remedy=call("account", "NAME", chain=CHAIN, command="COMMAND"),
        )
    if evidence and usual is None:
        raise BadInput("--evidence goes with --usual. For a hypothesis, give --witness.")
    if (id or without) and not suggest:
        raise BadInput("--id and --without go with --suggest.")
    if after and (chain or witness or not line):
        raise BadInput("--after takes a command or --sql, and no --chain or --witness.")
    if unexplained:
        return _unexplained(load(project))
    case = load_to_write(project)
    look = comparing.symptom_look(case)
    timeout = None if timeout is None else checked_seconds(timeout, "--timeout")
    if usual is not None:
        return _usual(citing.set_aside(case, usual, evidence))
    source = source and inputs.one_of(source, _SOURCES, "source")
    if suggest:
        return _suggest(case, suggest, id, [without] if isinstance(without, str) else without)
    if line:
        inputs.prose(project, line, "the command")
    if after and line:
        definition = define(project, line, How(lists=True), timeout)
        name = name and inputs.hypothesis_named(case.state, name)
        return _after(
            later.follow_up(case, Prediction(name or "", definition, source or look.source))
        )
    if name is None:
        return _again(case, trust, timeout)
    state = case.state
    name = inputs.measured_name(state, name)
    if name not in state.hypotheses and not (chain and line):
        known = f" {suggestion(name, state.hypotheses)}" if state.hypotheses else ""
        raise BadInput(
            f"{name} is new, so it needs --chain and a command after --.{known}",
            remedy=call("account", name, chain=CHAIN, command="COMMAND"),
        )
    chain = inputs.chain(project, chain) if chain else None
    cited = citing.new_witnesses(state, name, witness)
    notes = in_the_clear(case, cited)
    if line:
        last = counted.predictions(state).get(name, look)
        prediction = Prediction(name, define(project, line, How(lists=True), timeout), last.source)
    elif (witness or chain) and not source and name in counted.predictions(state):
        stated = state_change(case, name, chain, witness=cited)
        label = stated.state.statements[name][-1].label if cited else None
        return _reply(stated, name, label, notes=notes)
    else:
        retry = call("account", name, source=source, witness=cited)
        prediction = comparing.repeated(case, name, trust, retry, timeout)
    listed = comparing.run(case, prediction._replace(source=source or prediction.source))
    comparison = Comparison(case, [listed])
    written = comparison.record(state_change(case, name, chain, witness=cited), listed)
    if doubt := written.entry.details.get("doubt"):
        comparison.notes.append(f"Doubtful: {doubt}")
    elif (own := accounting_of(written.case.state)) and name in own.records:
        comparison.notes += own.cautions(name)
    notes += in_the_clear(written.case, [written.entry.label])
    notes += [*comparison.notes, *written.notes]
    return _reply(written.case, name, written.entry.label, written.moved, notes)


def _unexplained(case: Case) -> Accounted:
    own = accounting_of(case.state)
    look = own.look if own else comparing.symptom_look(case)
    ids = comparing.unexplained_ids(case, look, own.leaders if own else ())
    lists.note_printing(case.project, ids)
    return _reply(case, None, None)._replace(ids=ids)


def _suggest(case: Case, file: str, id: str | None, without: Sequence[str]) -> Accounted:
    from ruleout.features.accounting import suggesting

    own = accounting_of(case.state)
    written, found = suggesting.search(case, own.leaders if own else (), file, id, without)
    reply = _reply(written.case, None, written.entry.label)
    summary, *notes = suggesting.lines(found, reply.unexplained)
    steps = suggesting.first_step(found, file) or reply.steps
    reply = reply._replace(summary=summary, notes=notes, suggestions=found.suggestions)
    return reply._replace(steps=steps, next=[step.command for step in steps])


def _after(written: Written) -> Accounted:
    result = [fix_result(written.case.state) or ""] * ("later" in written.entry.facts)
    reply = _reply(written.case, None, written.entry.label, notes=[*result, *written.notes])
    return reply._replace(summary=f"{written.entry.record.title}.")


def _usual(written: Written) -> Accounted:
    notes = [f"{written.entry.record.title}.", *written.notes]
    if written.entry.facts.get("outcome_typed"):
        notes.append("That count is not in the evidence, so it counts as reported. Print it there.")
    return _reply(written.case, None, written.entry.label, written.moved, notes)


def _again(case: Case, trust: bool, timeout: float | None) -> Accounted:
    """Every command is allowed before any runs, and has run before any accounting is written."""
    from ruleout.casework.observing import reproducing
    from ruleout.casework.observing.observations import Observation

    retry, look = call("account", again=True), comparing.symptom_look(case)
    names = counted.predictions(case.state)
    commands = [commands_of(recorded(look)), *(e.command or "" for e in names.values())]
    unknown = [line for line in commands if line and not is_trusted(case.project, line)]
    if unknown and not trust:  # --trust will allow them all, so all are shown
        demand(case.project, "\n  ".join(unknown), trust, retry)
    predictions = [comparing.repeated(case, name, trust, retry, timeout) for name in names]
    seen = reproducing.repeat(Observation(case, {}, (), None), look, trust, None, None)
    case = load_to_write(case.project)
    if comparing.symptom_look(case).label != seen.id:
        why = seen.problem or "it lists nothing, or the fix is already made."
        raise Refused(
            f"{seen.id} gives no list to account for: {why}", remedy=call("show", seen.id)
        )
    every = [comparing.run(case, prediction) for prediction in predictions]
    comparison, label = Comparison(case, every), seen.id
    notes = [*comparison.notes]
    for listed in every:
        written = comparison.record(case, listed)
        case, label = written.case, written.entry.label
        notes += [f"{label} {written.entry.record.title}.", *written.notes]
    return _reply(case, None, label, notes=notes)


def _reply(
    case: Case,
    name: str | None,
    label: str | None,
    moved: Sequence[Move] = (),
    notes: Sequence[str] = (),
) -> Accounted:
    own, said = accounting_of(case.state), []
    total = own.table.total if own else int(comparing.symptom_look(case).flags["value"])
    explained = spared = 0
    summary = f"{total:,} of {total:,} are unexplained."
    standing = hypothesis_statuses(case.state)[name] if name else None
    if own:
        names = [name] if name in own.records else own.leaders
        explained = own.table.explained(names)
        spared = own.table.predicted(names) - explained
        summary = f"{own.left(own.leaders)}."
    if name and standing:
        summary = f"explains {explained:,} of {total:,}, with {spared:,} spared. {summary}"
        if standing.status not in (Status.COMPATIBLE, Status.ACCEPTED):
            said.append(f"{name} is {standing.status}: {standing.why}.")
        if cited := [e.label for e in counted.witnesses(case.state, name)]:
            said.append(f"Witness: {', '.join(cited)}.")
    said += [f"{move.name} is {move.after}: {move.why}." for move in moved if move.name != name]
    steps = next_steps(case.audit_context(), 1)
    return Accounted(
        label,
        case.id,
        name,
        standing.status.value if standing else None,
        total,
        explained,
        spared,
        own.unexplained(own.leaders) if own else total,
        own.set_aside if own else 0,
        summary,
        case.state.phase,
        list(moved),
        [*said, *notes],
        [step.command for step in steps],
        steps,
    )


def render(result: Accounted, paint: Paint) -> str:
    if result.ids is not None:
        return "\n".join(result.ids)
    tone = STATUS_TONES[Status(result.status)] if result.status else ""
    head = [result.id and paint(result.id, "bold"), result.name and paint(result.name, tone)]
    first = " ".join(filter(None, [*head, result.summary]))
    return "\n".join([first, *result.notes, next_line(result.steps[0], paint)])
