"""Reading committed cases without verifying them, only to choose among many.

Checking a bundle costs ten times as much as reading it. No verdict is ever shown from here.
"""

import json
import os
from collections.abc import Container, Iterator

from ruleout import limits
from ruleout.case.replay import replay
from ruleout.case.state import State
from ruleout.casework.sealing import BUNDLE, files_of
from ruleout.errors import Damage
from ruleout.ledger.records import MANGLED, Record
from ruleout.project import Project, root
from ruleout.text import read_text

_START_BYTES = 8192  # the header and the schemas come to about 2 KB


def skimmed(project: Project, case: str) -> State:
    lines = read_text(files_of(project, case)[1], limits.BUNDLE_BYTES).split("\n")
    try:
        items = [json.loads(line)["record"] for line in lines if line.startswith('{"record":')]
        records = [
            Record(at, **{name: item.get(name) for name in Record._fields[1:11]})
            for at, item in enumerate(items, 1)
            if item["work_package_id"] == case
        ]
    except MANGLED:
        records = []
    if not records:
        raise Damage(f"the bundle of {case} is damaged.")
    return replay(case, records)


def first_texts(project: Project, but: Container[str]) -> Iterator[tuple[str, str]]:
    """The text of each committed case's first record, from the start of its bundle."""
    top, reader = os.path.join(root(project), "investigations"), json.JSONDecoder()
    for name in os.listdir(top) if os.path.isdir(top) else ():
        if name in but:
            continue
        try:
            file = os.open(f"{top}/{name}/{BUNDLE}", os.O_RDONLY | os.O_NONBLOCK)
            try:
                start = os.read(file, _START_BYTES)
            finally:
                os.close(file)
            at = start.index(b'"text":"') + 7
            end = start.find(b',"links":', at)
            # A symptom that runs past what was read is cut there, perhaps inside an escape.
            quoted = start[at:end] if end > 0 else start[at:].rpartition(b" ")[0] + b'"'
            yield name, reader.raw_decode(quoted.decode("ascii"))[0]
        except (OSError, ValueError):
            continue
