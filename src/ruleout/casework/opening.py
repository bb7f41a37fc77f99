"""The first records of a case: its symptom, and where that can be seen."""

import os
from collections.abc import Sequence

from ruleout.calls import call
from ruleout.case import events, schema
from ruleout.case.payloads import Attributes, OpenedDetails, Scoped, ScopedDetails
from ruleout.casework.cases import Case
from ruleout.casework.pending import Pending, hypothesis_event
from ruleout.casework.writing import Written, commit
from ruleout.errors import Conflict
from ruleout.files import write_file
from ruleout.project import Project, case_folder, copies, has_store, inventory, make_current, store
from ruleout.reports.references import WORK_PACKAGE, work_package
from ruleout.shell.commands import command_key


def require_unused(project: Project, slug: str) -> None:
    is_sealed = os.path.exists(os.path.join(case_folder(project, slug), "seal"))
    if is_sealed or (has_store(project) and store(project).count(slug)):
        raise Conflict(
            f"case {slug} already exists. Carry on with it, or choose another slug.",
            remedy=call("use", slug),
        )


def new_case(
    project: Project,
    slug: str,
    symptom: str,
    details: OpenedDetails | None = None,
    severity: str = "normal",
    kinds: Sequence[str] = (),
    *,
    has_probe: bool = True,
) -> Case:
    """It becomes the current case."""
    target = os.path.join(case_folder(project, slug), WORK_PACKAGE)
    attributes: Attributes = {"version": 1, "step": "0", "severity": severity}
    opened = events.OPENED({"kinds": list(kinds)}, details or {})
    pending = Pending(*opened, "R1", "Opened", symptom, attributes)
    ledger = store(project, create=True)
    ledger.ensure_types(schema.TYPES)
    with ledger.transaction(slug):
        require_unused(project, slug)
        record = ledger.append(pending.draft(slug), writer=project._writer)
        case = Case(project, slug, [record], ledger)
        # Inside the transaction, so that a folder which cannot be written leaves no case behind.
        write_file(target, work_package(case.state, record.created_at))
        if not has_probe:
            inventory.ensure(project)
        make_current(project, slug)
    copies.keep(project, slug)
    return case


def state_scope(case: Case, layer: str, query: str, gap: str | None = None) -> Written:
    details: ScopedDetails = {"gap": gap} if gap else {}

    def build(now: Case) -> Pending:
        facts: Scoped = {"layer": layer, "gap": bool(gap), "command_key": command_key(query)}
        label, title = now.state.revision_label("H0"), f"Symptom claimed at the {layer} layer"
        pending = hypothesis_event(
            now.state, events.SCOPED(facts, details), title, {"event": "symptom-claimed"}, label
        )
        return pending._replace(content=query)

    written = commit(case, build)
    inventory.note_ceiling(case.project, case.id, layer, query, gap)
    return written
