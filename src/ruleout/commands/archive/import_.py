"""`import`: taking in a bundle, a store or checkpoint files."""

from typing import Annotated

from ruleout.casework.importing import Imported, take_in
from ruleout.commands.arguments import Arg
from ruleout.commands.paint import Paint
from ruleout.project import Project
from ruleout.text import clip, counted


def import_(
    project: Project,
    path: Annotated[str, Arg("A bundle, a store's file or folder, or .praescientia", local=True)],
) -> Imported:
    """Take in a bundle, a hashharness store, another ruleout store or checkpoint files.

    Hashes and times are kept. Everything is verified, and either all of it is added or none.
    Importing again adds only what is new. The source is never written to.
    """
    return take_in(project, path)


_KINDS = {
    "bundle": "the bundle",
    "hashharness": "a hashharness store",
    "ruleout": "a ruleout store",
    "checkpoints": "checkpoint files",
}


def render(result: Imported, paint: Paint) -> str:
    source = _KINDS[result.kind] + (f" of {clip(result.case, 200)}" if result.case else "")
    already = f" {result.present:,} already here." if result.present else ""
    lines = [
        f"{paint('Imported', 'good')} {counted(result.added, 'record')} from {source}.{already}"
    ]
    if result.key:
        lines.append(f"signed by: {result.key}")
    lines += [paint(clip(note, 300), "warn") for note in result.notes]
    following = "checkpoint list" if result.kind == "checkpoints" else "list"
    return "\n".join([*lines, f"next: ruleout {following}"])
