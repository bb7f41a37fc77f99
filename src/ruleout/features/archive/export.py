"""`export`: a case as one signed file."""

import os
from functools import partial
from shlex import quote
from typing import Annotated, NamedTuple

from ruleout import limits
from ruleout.case.describing import output_note
from ruleout.case.replay import replay
from ruleout.casework.committed import files_of
from ruleout.casework.sealing import check_sound, info_of, seal_case
from ruleout.command.arguments import Arg
from ruleout.command.paint import Paint
from ruleout.errors import BadInput
from ruleout.files import write_file
from ruleout.project import Project, path, shown
from ruleout.text import counted, read_text


class Exported(NamedTuple):
    case: str
    size: int
    root: str
    key: str
    bundle: str
    linked: dict[str, int]  # records of other work packages that the bundle also holds
    output: str = ""  # in words, whether it holds the output


def export(
    project: Project,
    file: Annotated[str, Arg("Where to write the bundle", local=True)],
) -> Exported:
    """Write the case as one signed file, which `ruleout verify FILE` checks with no store.

    It holds the output too, unless FILE is under investigations/.
    """
    from ruleout.casework.cases import load, stored_cases
    from ruleout.casework.withholding.sharing import is_committed_place, to_publish
    from ruleout.ledger.signing.bundles import read_bundle, write_bundle
    from ruleout.project.keys import signer

    found, target = load(project), path(project, file)
    case, ledger = found.id, found.source
    _check_replaceable(project, target)
    bundle_file = files_of(project, case)[1]
    whole = not is_committed_place(project, target)
    # If it came from the committed bundle, and the store adds nothing, that signature stays.
    if ledger is not project._store and not (whole and case in stored_cases(project)):
        ledger.close()
        text = read_text(bundle_file, limits.BUNDLE_BYTES)
    elif os.path.realpath(target) == os.path.realpath(bundle_file):
        seal_case(project, case)  # the bundle beside a seal never goes without it
        text = read_text(bundle_file, limits.BUNDLE_BYTES)
    else:
        with ledger.snapshot():
            check_sound(project, ledger, case)
            held = list if whole else partial(to_publish, project, case)
            text, _ = write_bundle(ledger, case, signer(project)[0], held)
    made, loaded = read_bundle(text)
    with loaded:
        linked = {name: loaded.count(name) for name in loaded.packages() if name != case}
        note = output_note(replay(case, loaded.records(case)), whole=whole)
    write_file(target, text)
    return Exported(case, *info_of(made), shown(project, target), linked, note)


def _check_replaceable(project: Project, target: str) -> None:
    from ruleout.ledger.signing.bundles import is_bundle

    if os.path.exists(target) and not (
        os.path.isfile(target) and (is_bundle(target) or not os.path.getsize(target))
    ):
        raise BadInput(f"{shown(project, target)} exists and is not a bundle. Name a new file.")


def render(result: Exported, paint: Paint) -> str:
    lines = [
        f"{paint('Exported', 'good')} {result.case} to {result.bundle}: "
        f"{counted(result.size, 'record')}, root {result.root}"
    ]
    lines += [
        paint(f"It also holds {counted(count, 'record')} of {name}, which it links to.", "warn")
        for name, count in result.linked.items()
    ]
    lines += [paint(result.output, "warn")] if result.output else []
    return "\n".join([*lines, f"next: ruleout verify {quote(result.bundle)} --key {result.key}"])
