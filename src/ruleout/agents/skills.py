"""Copying the skills into a project, and taking them out, without losing anyone's edits."""

import json
import os
from collections.abc import Iterator
from hashlib import sha256

from ruleout.agents.files import Files
from ruleout.errors import Unavailable

NAMES = ("ruleout", "ruleout-checkpoints")
# The hash of each file as it was copied tells an older version from an edited one.
_STAMP = ".installed.json"


def source_folder() -> str:
    """A wheel has the skills beside this module. A checkout has them in the plugin."""
    here = os.path.dirname(os.path.realpath(__file__))
    for folder in (f"{here}/skills", os.path.normpath(f"{here}/../../../plugin/skills")):
        if os.path.isfile(f"{folder}/{NAMES[0]}/SKILL.md"):
            return folder
    raise Unavailable("this copy of ruleout lacks its skills. Install it again.")


def sync(files: Files, folder: str, *, wanted: bool) -> list[str]:
    """Put the skills in, or take them out. Returns the files that stay as someone wrote them."""
    contents = {name: dict(_shipped(name)) if wanted else {} for name in NAMES}
    return [kept for name in NAMES for kept in _sync(files, f"{folder}/{name}", contents[name])]


def _shipped(skill: str) -> Iterator[tuple[str, bytes]]:
    top = os.path.join(source_folder(), skill)
    for folder, _, names in sorted(os.walk(top)):
        for name in sorted(names):
            if name.endswith((".md", ".py", ".sh")):
                with open(os.path.join(folder, name), "rb") as file:
                    yield os.path.relpath(file.name, top), file.read()


def _sync(files: Files, folder: str, wanted: dict[str, bytes]) -> list[str]:
    stamps, kept = _stamps(files, folder), []
    for name in dict.fromkeys([*wanted, *stamps]):
        path, new = f"{folder}/{name}", wanted.get(name)
        found = files.read(path)
        if found is None or _digest(found) == stamps.get(name):
            files.write(path, new)
            stamps.pop(name, None)
            stamps |= {} if new is None else {name: _digest(new)}
        elif new is None or _digest(found) != _digest(new):
            kept.append(path)
    stamp = json.dumps({"format": 1, "files": stamps}, indent=2, sort_keys=True) + "\n"
    files.write(f"{folder}/{_STAMP}", stamp.encode() if wanted and stamps else None)
    return kept


def _stamps(files: Files, folder: str) -> dict[str, str]:
    """Without a readable stamp, no file counts as ours. Nor does one outside the skill."""
    try:
        stamps = dict(json.loads(files.read(f"{folder}/{_STAMP}") or b"")["files"])
        inside = files.real(folder) + os.sep
        return {
            n: sha for n, sha in stamps.items() if files.real(f"{folder}/{n}").startswith(inside)
        }
    except (ValueError, LookupError, TypeError, RecursionError):
        return {}


def _digest(content: bytes) -> str:
    # Git may have changed the line ends, which is no edit.
    return sha256(content.replace(b"\r\n", b"\n")).hexdigest()
