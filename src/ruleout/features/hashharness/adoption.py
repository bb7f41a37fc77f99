"""Taking over a hashharness server's data: imported at the first start, and then left alone."""

import os
from contextlib import suppress
from hashlib import sha256

from ruleout.errors import BadInput, RuleoutError
from ruleout.files import write_file
from ruleout.ledger import foreign
from ruleout.project import Project, location, state_folder, store
from ruleout.text import counted, read_text

_NOTE_BYTES = 100


def store_beside(source: str) -> str:
    """The store that succeeds the one at `source`. Its folder ignores itself."""
    folder = os.path.realpath(source) + ".ruleout"
    if not os.path.exists(os.path.join(folder, ".gitignore")):
        try:
            write_file(os.path.join(folder, ".gitignore"), "*\n")
        except RuleoutError as error:
            error.remedy = "export RULEOUT_STORE=/a/writable/folder/ledger.db"
            raise
    return os.path.join(folder, "ledger.db")


def adopt(project: Project, source: str, *, named: bool) -> str | None:
    """Import the data at `source`, if there is any and it was not imported before; say so."""
    source = os.path.realpath(source)
    if not _holds_data(source, named):
        return None
    # The note names a schema version of the store, so it lapses if the store is replaced.
    note = _note_path(project, source)
    with suppress(BadInput):  # there is no note, or no store
        if store(project).schema_version(read_text(note, _NOTE_BYTES).strip()):
            return None
    from ruleout.casework.importing import take_in

    added = take_in(project, source).added
    ledger = store(project, create=True)
    write_file(note, f"{ledger.schema_head()}\n")
    return f"Imported {counted(added, 'record')} from {source} into {ledger.name}."


def _holds_data(source: str, named: bool) -> bool:
    if os.path.isfile(source):
        return os.path.getsize(source) > 0
    # Many a project has a `data/schemas` of its own, so the default folder must show more.
    marks = (os.path.join(source, mark) for mark in ("schemas/HEAD", "heads.json", "schema.json"))
    return foreign.is_folder_store(source) and (named or any(map(os.path.isfile, marks)))


def _note_path(project: Project, source: str) -> str:
    where = location(project)
    name = f"imported-{sha256(os.fsencode(source)).hexdigest()[:16]}"
    if "://" in where:
        return os.path.join(state_folder(project, create=True), name)
    return f"{where}.{name}"
