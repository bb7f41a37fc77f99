"""Telling cheaply whether anything changed: a version is equal until what it stands for moves."""

import time
from contextlib import suppress
from pathlib import Path

from ruleout.casework.committed import BUNDLE, SEAL
from ruleout.casework.publishing import surroundings
from ruleout.errors import BadInput
from ruleout.ledger.hashes import sha256
from ruleout.project import Project, has_store, root, store

# Confidence decays, and damage to a store appends nothing, so no version lasts longer than this.
_LIFE_SECONDS = 300


def of_case(project: Project, name: str) -> str:
    if not name:
        raise BadInput("name a case.")
    last = store(project).last(name) if has_store(project) else None
    return _version(last and last.record_sha256, surroundings(project, name))


def of_cases(project: Project) -> str:
    return _version(has_store(project) and store(project).count(), _committed(project))


def _committed(project: Project) -> list[tuple[str, int, int]]:
    """Seals and bundles come with a pull or a copy, which adds nothing to the store."""
    found = []
    for name in (SEAL, BUNDLE):
        for file in sorted(Path(root(project), "investigations").glob(f"*/{name}")):
            with suppress(OSError):
                now = file.stat()
                found.append((str(file), now.st_size, now.st_mtime_ns))
    return found


def _version(*parts: object) -> str:
    return sha256(ascii((*parts, time.time() // _LIFE_SECONDS)))[:24]
