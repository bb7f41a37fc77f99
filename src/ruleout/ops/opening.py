"""Opening a case, and keeping its report: scope, kinds and notes."""

import os
from collections.abc import Sequence
from typing import Annotated

from ruleout.case import schema
from ruleout.case.readings import confirmations
from ruleout.case.state import State
from ruleout.case.vocabulary import KINDS, LAYERS, SEVERITIES, Phase
from ruleout.case.wording import speaks_of_transport
from ruleout.errors import BadInput, Conflict
from ruleout.ops import inputs, inventory
from ruleout.ops.arguments import Arg
from ruleout.ops.cases import Case, load, load_to_write
from ruleout.ops.pending import Pending, hypothesis_event, report_version
from ruleout.ops.project import Project, case_folder, make_current, shown, store, write_file
from ruleout.ops.reading import Status, status_of
from ruleout.ops.writing import Receipt, commit, receipt
from ruleout.probes.commands import command_key
from ruleout.reports.work_package import work_package

Text = str | None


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
    severity: Annotated[str, Arg("What is at stake", choices=SEVERITIES)] = "normal",
    kind: Annotated[Sequence[str], Arg("A kind of case, with its conditions", choices=KINDS)] = (),
) -> Receipt:
    """Open a case for a symptom, and make it the current one. Do it before reading any code.

    A symptom that speaks of DNS, a refused connection, a socket timeout, a 5xx or a failed
    health check is of the kind `transport`; `ruleout kind transport --off` undoes that.
    """
    slug = inputs.identifier(slug, "the slug")
    symptom = inputs.prose(project, symptom, "--symptom")
    given = {"where": where, "when": when, "who": who, "not": not_, "compliance": compliance}
    details = {key: inputs.prose(project, text, f"--{key}") for key, text in given.items() if text}
    severity = inputs.one_of(severity, SEVERITIES, "severity")
    kinds = [inputs.one_of(name, KINDS, "kind") for name in inputs.split(kind)]
    notes = []
    if "transport" not in kinds and speaks_of_transport(symptom):
        kinds.append("transport")
        notes.append("It reads as a transport symptom. If it is not: ruleout kind transport --off")
    folder = case_folder(project, slug)
    attributes = {"version": 1, "step": "0", "severity": severity}
    facts = {"kinds": kinds}
    pending = Pending(schema.REPORT, "opened", "R1", "Opened", facts, symptom, details, attributes)
    ledger = store(project, create=True)
    ledger.ensure_types(schema.TYPES)
    with ledger.transaction(slug):
        if ledger.count(slug) or os.path.exists(os.path.join(folder, "seal")):
            raise Conflict(
                f"case {slug} already exists. Carry on with it, or choose another slug.",
                remedy=f"ruleout use {slug}",
            )
        case = Case(
            project, slug, [ledger.append(pending.draft(slug), writer=project._writer)], ledger
        )
        # Inside the transaction, so that a folder which cannot be written leaves no case behind.
        target = os.path.join(folder, "work-package.md")
        write_file(target, work_package(case.state, case.records[0].created_at))
        inventory.ensure(project)
        make_current(project, slug)
    first, where = case.state.opening, shown(project, target)
    hashes = f"text_sha256 {first.record.text_sha256}\nrecord_sha256 {first.hash}"
    return receipt(case, first, f"opens {slug}: {where}", [], [hashes, *notes], path=where)


def use(project: Project, slug: Annotated[str, "The case to carry on with"]) -> Status:
    """Make a case the current one in this worktree, and show its status."""
    case = load(project, slug)
    make_current(project, case.id)
    return status_of(case)


def scope(
    project: Project,
    *,
    layer: Annotated[str, Arg("The sharpest layer that shows the symptom", choices=LAYERS)],
    query: Annotated[str, Arg("The query or command that shows it", metavar="TEXT")],
    gap: Annotated[Text, Arg("What cannot be seen today", metavar="TEXT")] = None,
) -> Receipt:
    """Claim the symptom, and name the observability ceiling. The query is noted, not run."""
    layer = inputs.one_of(layer, LAYERS, "layer")
    query = inputs.prose(project, query, "--query")
    details = {"gap": inputs.prose(project, gap, "--gap")} if gap else {}

    def build(case: Case) -> Pending:
        facts = {"layer": layer, "gap": bool(gap), "command_key": command_key(query)}
        label, title = case.state.revision_label("H0"), f"Symptom claimed at the {layer} layer"
        pending = hypothesis_event(
            case.state, "scoped", label, title, facts, {"event": "symptom-claimed"}
        )
        return pending._replace(content=query, details=details)

    written = commit(load_to_write(project), build)
    inventory.note_ceiling(project, written.case.id, layer, query, details.get("gap"))
    return written.receipt(f"the symptom shows at the {layer} layer")


def report_step(state: State) -> str:
    if state.phase is not Phase.OPEN:
        return "8"
    if state.models:
        return "7" if len(state.models) > 1 else "4"
    return "0b" if confirmations(state) else "0"


def kind(
    project: Project,
    kind: Annotated[str, Arg("The kind", choices=KINDS)],
    *,
    off: Annotated[bool, "Switch it off"] = False,
) -> Receipt:
    """Switch a case kind on or off. Each kind adds its own conditions."""
    name = inputs.one_of(kind, KINDS, "kind")
    title = f"Kind {name} is {'off' if off else 'on'}"

    def build(case: Case) -> Pending:
        state = case.state
        kinds = [known for known in state.kinds if known != name] + [name] * (not off)
        return report_version(state, "kinds", title, report_step(state), {"kinds": kinds})

    return commit(load_to_write(project), build).receipt(title.lower())


def note(
    project: Project,
    text: Annotated[Text, "The narrative so far"] = None,
    *,
    doubt: Annotated[Sequence[str], Arg("A remaining uncertainty", metavar="TEXT")] = (),
    next: Annotated[Sequence[str], Arg("A next step", metavar="TEXT")] = (),
) -> Receipt:
    """Write a new version of the report: the narrative so far, remaining doubts, next steps."""
    if not (text or doubt or next):
        raise BadInput("the note is empty. Give its text, --doubt or --next.")
    content = inputs.prose(project, text, "the note") if text else ""
    details = {
        "doubts": [inputs.prose(project, line, "--doubt") for line in doubt],
        "next": [inputs.prose(project, line, "--next") for line in next],
    }

    def build(case: Case) -> Pending:
        state = case.state
        pending = report_version(state, "noted", "Note", report_step(state), {"next": bool(next)})
        return pending._replace(content=content, details=details)

    return commit(load_to_write(project), build).receipt("noted")
