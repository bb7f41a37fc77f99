"""Where a case's seal and bundle lie, and what can be told of them without verifying them."""

import os
from collections.abc import Sequence

from ruleout.calls import call
from ruleout.ledger import Record
from ruleout.project import Project, case_folder

SEAL = "seal"
BUNDLE = "case.jsonl"
FILES = (SEAL, BUNDLE)
MERGE = call("import", merge=True)
_END_BYTES = 8192
_HASH_KEY = b'"record_sha256":"'


def files_of(project: Project, case: str) -> tuple[str, str]:
    folder = case_folder(project, case)
    return os.path.join(folder, SEAL), os.path.join(folder, BUNDLE)


def is_sealed(project: Project, case: str) -> bool:
    return any(map(os.path.exists, files_of(project, case)))


def may_have_news(project: Project, case: str, records: Sequence[Record]) -> bool:
    """Every command asks, so only the bundle's end is read: is its last record in the store?"""
    try:
        with open(files_of(project, case)[1], "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _END_BYTES))
            end = file.read()
    except OSError:
        return False
    last = end.rpartition(_HASH_KEY)[2][:64].decode("latin-1")
    return b"\n>>>>>>>" in end or all(last != record.record_sha256 for record in records)
