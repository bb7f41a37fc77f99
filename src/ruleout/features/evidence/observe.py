"""Recording any observation."""

import os
from collections.abc import Sequence
from typing import Annotated

from ruleout.case import vocabulary as words
from ruleout.case.facts import Evidence
from ruleout.case.payloads import Flags
from ruleout.case.probe import defining_look, probe_in
from ruleout.case.state import State
from ruleout.casework import inputs
from ruleout.casework.cases import load_to_write
from ruleout.casework.evidence_flags import checked_flags
from ruleout.casework.observing import gathering
from ruleout.casework.observing.gathering import Gathered
from ruleout.casework.observing.observations import Observation, key_in
from ruleout.casework.writing import Receipt
from ruleout.command import probe_flags as flags
from ruleout.command.arguments import Arg, Text
from ruleout.errors import BadInput
from ruleout.project import Project, mask, path, root
from ruleout.running.definitions import How
from ruleout.shell.commands import probe_line
from ruleout.text import unknown


def observe(
    project: Project,
    *,
    source: Annotated[Text, Arg("Where it comes from", choices=tuple(words.SOURCES))] = None,
    origin: Annotated[Text, Arg("The particular log, replica or dashboard", metavar="NAME")] = None,
    for_: Annotated[
        Text, Arg("symptom, liveness, a hypothesis or an assumption", flag="for", metavar="NAME")
    ] = None,
    check: Annotated[Text, "The check of the model that this observes"] = None,
    outcome: Annotated[Text, "The check's outcome; for the symptom, present or absent"] = None,
    text: Annotated[Text, "What was seen"] = None,
    file: Annotated[Text, Arg("A file that holds what was seen", local=True)] = None,
    command: Annotated[Sequence[str], Arg("The command to run", local=True, trailing=True)] = (),
    exit_code: Annotated[
        int | None, Arg("With text or a file: how its command exited", metavar="CODE")
    ] = None,
    again: Annotated[Text, Arg("Repeat this evidence, with its flags", metavar="ID")] = None,
    ok_exit: Annotated[Sequence[int], Arg("An exit code that is no failure", metavar="CODE")] = (),
    timeout: Annotated[
        float | None, Arg("The command's time limit", metavar="SECONDS", local=True)
    ] = None,
    trust: Annotated[bool, Arg("Run a command that was recorded elsewhere", local=True)] = False,
    reliability: Annotated[Text, Arg("Grade it lower", choices=words.RELIABILITIES)] = None,
    age: Annotated[Text, "How old the data is, such as 9d"] = None,
    absence_sources: Annotated[Text, Arg("Sources searched, of all", metavar="N/M")] = None,
    verdict: Annotated[Text, "What you make of it"] = None,
    analysis_type: Annotated[Text, Arg("What was traced", choices=words.ANALYSIS_TYPES)] = None,
    producer_identified: Annotated[bool, "It shows what wrote the value"] = False,
    computation_method: Annotated[Text, "exact-local, or impossible: WHY"] = None,
    residual: Annotated[Text, Arg("The unexplained share, such as 3%", metavar="PERCENT")] = None,
    field_temporality: Annotated[
        Text, Arg("The field read is", choices=words.TEMPORALITIES)
    ] = None,
    last_written: Annotated[Text, Arg("When the field was last written", metavar="TIME")] = None,
    facet: Annotated[Text, Arg("What it shows of changing data", choices=words.FACETS)] = None,
    baseline: Annotated[
        Text, "id=RUN,repo=same,trigger=same,config=same, or the differences"
    ] = None,
    replay: Annotated[
        Sequence[str],
        Arg(
            "DIMENSION=REPLAY,PRODUCTION,ID for version, parameters, identity, data", metavar="ROW"
        ),
    ] = (),
    confidence: Annotated[float | None, Arg("From 0 to 1", metavar="NUMBER")] = None,
    decay: Annotated[
        Text, Arg("Such as 0.1/min, or market, news, historical", metavar="RATE")
    ] = None,
    rests_on: Annotated[
        Sequence[str], Arg("Evidence that this was derived from", metavar="ID", spread=True)
    ] = (),
    probe: Annotated[bool, Arg("Make the command the case's probe", local=True)] = False,
    match: flags.Match = None,
    number: flags.Number = None,
    extract: flags.Extract = None,
    seconds: flags.Seconds = None,
    measure: flags.Measure = None,
    exit: flags.Exit = None,
    lists: flags.Lists = False,
    sql: flags.Sql = None,
    setup: flags.Setup = None,
    junit: flags.Junit = None,
    suite: flags.Suite = None,
    since: flags.Since = None,
    budget: flags.Budget = None,
) -> Receipt:
    """Record one piece of evidence: a command's output, a file, or text.

    A command goes after `--`. It is run here, and counts as captured; quote a pipeline as one
    word. A file or text counts as reported, which qualifies a verdict that rests on it.

    With `--probe`, or a flag that says how the symptom shows, the command becomes the case's
    probe, as in `open`.
    """
    # Each flag of evidence is the parameter of its name.
    given = {name: value for name, value in locals().items() if name in Flags.__annotations__}
    given |= {"producer_identified": producer_identified or None, "rests_on": rests_on or None}
    given["replay"] = [mask(project, row) for row in replay] or None
    case = load_to_write(project)
    state = case.state
    stated = {
        name: mask(project, value) if isinstance(value, str) else value
        for name, value in given.items()
        if value is not None
    }
    observation = Observation(case, checked_flags(stated, state), ok_exit, timeout)
    if again:
        observation.repeat(inputs.evidence_named(state, [again])[0])
    if for_:
        observation.purpose = _purpose(state, for_)
    line = probe_line(command, sql)
    lists = lists or sql is not None
    how = How(match, number, seconds, exit, lists, extract, setup, junit, suite, measure)
    is_pasted = (text, file, exit_code, outcome) != (None,) * 4
    overrides = outcome and (text, file) == (None, None) and _probe_repeated(observation, line)
    if probe or how.given or overrides:
        is_of_another = observation.purpose not in (None, words.SYMPTOM)
        if is_pasted or check or observation.check_name or is_of_another:
            raise BadInput(
                "a probe is a command for the symptom, and reads its own outcome. Leave out"
                " --text, --file, --check and --outcome, and any other --for."
            )
        from ruleout.casework.observing import reproducing

        return reproducing.redefine(observation, line, how, trust, since, budget)
    if not (is_pasted or check or project._remote) and (by := _probe_repeated(observation, line)):
        from ruleout.casework.observing import reproducing

        return reproducing.repeat(observation, by, trust, since, budget)
    if since:
        raise BadInput("--since goes with a probe. Add --probe.")
    check = check or observation.check_name
    if line is not None and not (check or for_):
        check = _check_running(project, state, line)
    if check:
        observation.aim_at(check, line)
    observation.expect(outcome)
    if (text is not None) + (file is not None) + (line is not None) > 1:
        raise BadInput("give one of --text, --file and a command after --, not several.")
    observation.grade()
    reader = gathering.Reader(observation.check, observation.ok_exit)
    if text is not None:
        got = gathering.from_text(project, text, reader, exit_code)
    elif file is not None:
        got = gathering.from_file(project, path(project, file), reader, exit_code)
    elif exit_code is not None:
        raise BadInput("--exit-code goes with --text or --file.")
    elif line is not None:
        got = observation.run(line, project.folder)
    elif observation.repeated and observation.repeated.captured and not project._remote:
        got = _again(observation, observation.repeated, trust, budget)
    elif check and outcome:
        got = gathering.from_text(project, outcome, reader, None)
    else:
        raise BadInput("say what was seen: --text TEXT, --file FILE, or a command after --.")
    return observation.record(got)


def _probe_repeated(observation: Observation, line: str | None) -> Evidence | None:
    """The probe's look that this repeats: by `--again`, or by its command, folder and source."""
    project = observation.case.project
    by = observation.repeated or defining_look(observation.case.state)
    if by is None or not probe_in(by) or observation.purpose != words.SYMPTOM:
        return None
    if line is None:
        return observation.repeated
    here = os.path.relpath(project.folder, root(project))
    key = key_in(project, observation.case.state, line)
    given = (key, here, observation.flags.get("source", by.source))
    return by if given == (by.command_key, by.entry.details.get("folder"), by.source) else None


def _again(
    observation: Observation, earlier: Evidence, trust: bool, budget: float | None
) -> Gathered:
    if observation.purpose != words.SYMPTOM or observation.check or observation.typed:
        return observation.run_again(earlier, trust)
    from ruleout.casework.observing import reproducing

    return reproducing.clean_runs(observation, earlier, trust, budget)


def _purpose(state: State, given: str) -> str:
    name = given if given in (words.SYMPTOM, words.LIVENESS) else state.name_of(given)
    if name is None:
        valid = [words.SYMPTOM, words.LIVENESS, *state.hypothesis_labels, *state.assumptions]
        raise unknown("--for", given, valid)
    return name


def _check_running(project: Project, state: State, line: str) -> str | None:
    """A check is known by its command, so running that command observes the check."""
    if state.model is None:
        return None
    key = key_in(project, state, line)
    names = [c.name for c in state.model.checks.values() if c.command_key == key]
    return names[0] if len(names) == 1 else None
