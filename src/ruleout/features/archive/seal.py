"""`seal`: signing a case's records."""

import json
import os
from collections.abc import Sequence
from typing import Annotated

from ruleout.case.entries import OWN, Entry
from ruleout.casework.sealing import Sealed, seal_case
from ruleout.casework.withholding.disclosure import parts_of
from ruleout.command.arguments import Arg
from ruleout.command.paint import Paint
from ruleout.errors import BadInput
from ruleout.project import Project
from ruleout.text import counted, printable


def seal(
    project: Project,
    *,
    share: Annotated[
        Sequence[str],
        Arg("Publish the output of these records too", metavar="ID", local=True, spread=True),
    ] = (),
) -> Sealed:
    """Sign the case's records so far.

    Writes `seal` and `case.jsonl` in the case's folder. Commit both: `ruleout verify` then
    detects a rewritten or rolled-back store, and works in a clone that has no store.

    Output stays in the store. That of a record named by --share is published from then on.
    """
    from ruleout.casework.cases import load_to_write
    from ruleout.casework.inputs import split
    from ruleout.casework.publishing import git_add, write_views

    case = load_to_write(project)
    entries = [case.state.find(reference) for reference in split(share)]
    shared = {entry.label: _private_part(entry) for entry in entries}
    sealed = seal_case(project, case.id, {entry.hash for entry in entries})
    if entries:
        write_views(case)
    files = [os.path.dirname(sealed.seal)] if shared else [sealed.seal, sealed.bundle]
    return sealed._replace(shared=shared, stage=git_add(project, files))


def _private_part(entry: Entry) -> str:
    if entry.withheld is not None or entry.record.text is None:
        raise BadInput(
            f"the output of {entry.label} is not in this store. It was redacted, or it is where"
            " it was recorded."
        )
    parts = parts_of(entry.event, entry.facts, entry.details, entry.content, {})
    if not (entry.native and parts.is_private):
        return ""
    details = json.loads(parts.rest.partition("\n")[0])
    details |= details.pop(OWN)["facts"]
    said = (f"{key}: {value}" for key, value in details.items())
    return "\n".join(filter(None, [entry.content.rstrip(), *said]))


def render(result: Sealed, paint: Paint) -> str:
    lines = [
        f"{paint('Sealed', 'good')} {result.case}: {counted(result.size, 'record')}, "
        f"root {result.root}",
        f"key: {result.key} {paint(f'({result.key_file})', 'dim')}",
    ]
    if result.previous_key:
        lines.append(paint(f"The last seal was another key's: {result.previous_key}", "warn"))
    for label, text in result.shared.items():
        lines.append(paint(f"Published of {label}:", "warn") if text else f"{label} has no output.")
        lines += [f"  | {line}" for line in printable(text).splitlines()]
    return "\n".join([*lines, f"next: {result.stage}"])
