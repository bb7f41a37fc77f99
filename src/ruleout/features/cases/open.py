"""`open`: the first record of a case."""

import os
from collections.abc import Sequence
from typing import Annotated, cast

from ruleout.case import vocabulary as words
from ruleout.case.entries import hints_at_transport, speaks_of_transport
from ruleout.case.payloads import OpenedDetails
from ruleout.casework import inputs
from ruleout.casework.case_search.similar import earlier_cases
from ruleout.casework.cases import load_to_write
from ruleout.casework.opening import new_case
from ruleout.casework.writing import Receipt, Written
from ruleout.command import probe_flags as flags
from ruleout.command.arguments import Arg, Text
from ruleout.errors import BadInput
from ruleout.features.cases.scope import scope
from ruleout.project import Project, case_folder, shown
from ruleout.reports.references import WORK_PACKAGE
from ruleout.running.definitions import How, define
from ruleout.shell.commands import probe_line


def open_case(
    project: Project,
    slug: Annotated[str, "A short name for the case, such as webhook-drops"],
    *,
    symptom: Annotated[str, Arg("What goes wrong", metavar="TEXT")],
    where: Annotated[Text, Arg("Where it happens", metavar="TEXT")] = None,
    when: Annotated[Text, Arg("Since when, and how often", metavar="TEXT")] = None,
    who: Annotated[Text, Arg("Whom it affects", metavar="TEXT")] = None,
    not_: Annotated[Text, Arg("What still works", flag="not", metavar="TEXT")] = None,
    compliance: Annotated[Text, Arg("Any compliance stake", metavar="TEXT")] = None,
    severity: Annotated[str, Arg("What is at stake", choices=words.SEVERITIES)] = "normal",
    kind: Annotated[
        Sequence[str], Arg("A kind of case, with its conditions", choices=words.KINDS)
    ] = (),
    command: Annotated[
        Sequence[str], Arg("The probe, which shows the symptom", local=True, trailing=True)
    ] = (),
    source: Annotated[
        Text, Arg("What the probe looks at", choices=tuple(words.SOURCES), local=True)
    ] = None,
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
    timeout: Annotated[
        float | None, Arg("The time limit of one run", metavar="SECONDS", local=True)
    ] = None,
) -> Receipt:
    """Open a case for a symptom, and make it the current one. Do it before you edit.

    A command after `--` is the case's probe. Unless a flag says otherwise, the symptom is that it
    fails. A reproduction, the default source, is run until it shows; if it never does, exit 1.

    Up to three earlier cases with a like symptom are named, each with its cause.

    A symptom with a term such as ECONNREFUSED, NXDOMAIN or HTTP 502 is of the kind `transport`;
    `ruleout kind transport --off` undoes that.
    """
    slug = inputs.identifier(slug, "the slug")
    symptom = inputs.prose(project, symptom, "--symptom")
    given = {"where": where, "when": when, "who": who, "not": not_, "compliance": compliance}
    details = {key: inputs.prose(project, text, f"--{key}") for key, text in given.items() if text}
    severity = inputs.one_of(severity, words.SEVERITIES, "severity")
    kinds = [inputs.one_of(name, words.KINDS, "kind") for name in inputs.split(kind)]
    lists = lists or sql is not None
    how = How(match, number, seconds, exit, lists, extract, setup, junit, suite, measure)
    search = None
    if line := probe_line(command, sql):
        from ruleout.casework.observing.reproducing import Reproduction

        source = inputs.one_of(source or words.REPRODUCTION, words.SOURCES, "source")
        inputs.prose(project, line, "the command")
        search = Reproduction(project, define(project, line, how, timeout), since, budget)
    elif how.given or (source, since, budget, timeout) != (None,) * 4:
        raise BadInput("those flags describe a probe. Give its command after --.")
    notes = []
    if "transport" not in kinds and speaks_of_transport(symptom):
        kinds.append("transport")
        notes.append("It reads as a transport symptom. If it is not: ruleout kind transport --off")
    elif "transport" not in kinds and hints_at_transport(symptom):
        notes.append("If a service cannot be reached: ruleout kind transport")
    opened = cast(OpenedDetails, details)
    case = new_case(project, slug, symptom, opened, severity, kinds, has_probe=bool(search))
    target = os.path.join(case_folder(project, slug), WORK_PACKAGE)
    similar = earlier_cases(project, slug, symptom)
    notes += map(str, similar)
    first, where = case.state.opening, shown(project, target)
    if search and source and line:
        scope(project, layer=words.LAYER_OF_SOURCE.get(source, words.LAYERS[0]), query=line)
        seen = search.first_observation(load_to_write(project), source)
        return seen._replace(notes=[*seen.notes, *notes], path=where, similar=similar)
    hashes = f"text_sha256 {first.record.text_sha256}\nrecord_sha256 {first.hash}"
    written = Written(case, first, [], notes)
    return written.receipt(f"opens {slug}: {where}", hashes, path=where, similar=similar)
