"""Take existing checkpoint files into the ledger, with their ids."""

import os
from itertools import groupby

from ruleout import limits
from ruleout.checkpoints import records
from ruleout.checkpoints.chain import Chain, by_id
from ruleout.checkpoints.documents import from_document, parse_object
from ruleout.checkpoints.folder import folder_of, refresh
from ruleout.checkpoints.hidden import Hidden
from ruleout.checkpoints.naming import chain_name
from ruleout.checkpoints.tree import Checkpoint, Taint
from ruleout.errors import BadInput, Conflict
from ruleout.project import Project, copies, mask, path, store
from ruleout.text import read_text

_File = tuple[Checkpoint, Taint | None]


def import_folder(project: Project, folder: str) -> int:
    """Add what the ledger lacks, all or nothing, and return the number of new checkpoints."""
    source = path(project, folder)
    files = _read_folder(project, source)
    ledger = store(project, create=True)
    ledger.ensure_types(records.TYPES)
    names = sorted({checkpoint.chain for checkpoint, _ in files})
    chains = [Chain(ledger, name, project._writer) for name in names]
    added = 0
    with ledger.transaction():
        for chain in chains:
            with chain.locked():
                own = [file for file in files if file[0].chain == chain.name]
                new = _reconcile(project, chain, own)
                _add(project, chain, new)
            added += len(new)
    for name in names:
        copies.keep(project, records.PACKAGE_PREFIX + name)
    views = os.path.realpath(folder_of(project))
    if os.path.commonpath([views, os.path.realpath(source)]) != views:
        for chain in chains:
            refresh(project, chain)
    return added


def _read_folder(project: Project, source: str) -> list[_File]:
    inner = os.path.join(source, "checkpoints")
    folder = inner if os.path.isdir(inner) else source
    try:
        names = [n for n in os.listdir(folder) if n.startswith("cp_") and n.endswith(".json")]
    except OSError as error:
        raise BadInput(f"cannot read {folder}: {error.strerror}. Check the path.") from None
    if not names:
        raise BadInput(f"{folder} holds no cp_*.json file. Name a .praescientia folder.")
    found: dict[str, _File] = {}
    for done, name in enumerate(sorted(names)):
        project._progress("reading checkpoints", done, len(names))
        file = _read_file(project, os.path.join(folder, name))
        if found.setdefault(file[0].id, file) != file:
            raise BadInput(f"{name} and another file differ, yet are both {file[0].id}. Keep one.")
    return sorted(found.values(), key=lambda file: (file[0].sequence, file[0].timestamp))


def _read_file(project: Project, name: str) -> _File:
    if not os.path.isfile(name):
        raise BadInput(f"{name} is not a file. Move it away.")
    given = parse_object(read_text(name, limits.RECORD_TEXT_BYTES), name)
    try:
        checkpoint, taint = from_document(given, chain_name(project, None))
        chain = chain_name(project, checkpoint.chain)
    except BadInput as error:
        raise BadInput(f"{name}: {error.message} Nothing was imported.") from None
    content = Hidden(project).stored(checkpoint.content)
    if taint:
        taint = taint._replace(reason=mask(project, taint.reason))
    return checkpoint._replace(chain=chain, content=content), taint


def _reconcile(project: Project, chain: Chain, files: list[_File]) -> list[_File]:
    """Taint the known checkpoints whose files have been tainted since. Return the new files."""
    new = []
    for checkpoint, taint in files:
        known = by_id(chain.store, checkpoint.id)
        if known is None:
            new.append((checkpoint, taint))
            continue
        task, given = known.content.task, checkpoint.content.task
        is_same_task = task == records.REDACTED or mask(project, task) == mask(project, given)
        if not is_same_task or _identity(known) != _identity(checkpoint):
            raise Conflict(f"the ledger holds a different {known.id}. Nothing was imported.")
        home = Chain(chain.store, known.chain, chain.writer)
        if taint and home.taint_of(known.id) is None:
            with home.locked():
                home.taint([known], taint.reason, taint.timestamp)
    return new


def _identity(checkpoint: Checkpoint) -> tuple[object, ...]:
    return checkpoint.timestamp, checkpoint.sequence, checkpoint.parent, checkpoint.confidence


def _add(project: Project, chain: Chain, files: list[_File]) -> None:
    done = 0
    for mark, group in groupby(files, lambda file: file[1] and file[1]._replace(ids=[])):
        added = []
        for checkpoint, _ in group:
            project._progress("importing checkpoints", done := done + 1, len(files))
            if checkpoint.parent and by_id(chain.store, checkpoint.parent) is None:
                raise BadInput(
                    f"the parent of {checkpoint.id}, {checkpoint.parent}, is not among the earlier "
                    "checkpoints. Restore its file. Nothing was imported."
                )
            added.append(chain.add(checkpoint, doomed=mark is not None))
        if mark:
            chain.mark([one.id for one in added], mark.reason, mark.timestamp, known=added)
