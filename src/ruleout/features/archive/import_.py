"""`import`: taking in a bundle, a store or checkpoint files."""

from typing import Annotated

from ruleout.casework.importing import Imported, merge_committed, take_in
from ruleout.command.arguments import Arg
from ruleout.command.paint import Paint
from ruleout.errors import BadInput
from ruleout.project import Project
from ruleout.text import clip, counted


def import_(
    project: Project,
    path: Annotated[
        str | None, Arg("A bundle, a store's file or folder, or .praescientia", local=True)
    ] = None,
    *,
    merge: Annotated[bool, "Join a case that both sides have gone on with"] = False,
) -> Imported:
    """Take in a bundle, a hashharness store, another ruleout store or checkpoint files.

    Hashes and times are kept. Everything is verified, and either all of it is added or none.
    Importing again adds only what is new. The source is never written to.

    With --merge, the records that only the other side holds are appended under new labels, with
    their origin. With no path, that is done for each committed case that needs it, also where git
    reports a conflict.
    """
    if path is not None:
        return take_in(project, path, merge=merge)
    if not merge:
        raise BadInput("name what to import, or pass --merge to join the committed cases.")
    return merge_committed(project)


_KINDS = {
    "bundle": "the bundle",
    "bundles": "the committed cases",
    "hashharness": "a hashharness store",
    "ruleout": "a ruleout store",
    "checkpoints": "checkpoint files",
}


def render(result: Imported, paint: Paint) -> str:
    source = _KINDS[result.kind] + (f" of {clip(result.case, 200)}" if result.case else "")
    already = f" {result.present:,} already here." if result.present else ""
    done = paint("Merged" if result.merged else "Imported", "good")
    lines = [f"{done} {counted(result.added, 'record')} from {source}.{already}"]
    if result.key:
        lines.append(f"signed by: {result.key}")
    lines += [paint(clip(note, 300), "warn") for note in result.notes]
    following = "checkpoint list" if result.kind == "checkpoints" else "list"
    first, *later = result.next or [f"ruleout {following}"]
    return "\n".join([*lines, f"next: {first}", *(f"then: {step}" for step in later)])
