"""What `import` prints."""

from ruleout.ops.importing import Imported
from ruleout.text import clip, counted
from ruleout.views.paint import Paint

_SOURCES = {
    "bundle": "the bundle",
    "hashharness": "a hashharness store",
    "ruleout": "a ruleout store",
    "checkpoints": "checkpoint files",
}


def import_(result: Imported, paint: Paint) -> str:
    source = _SOURCES[result.kind] + (f" of {clip(result.case, 200)}" if result.case else "")
    already = f" {result.present:,} already here." if result.present else ""
    lines = [
        f"{paint('Imported', 'good')} {counted(result.added, 'record')} from {source}.{already}"
    ]
    if result.key:
        lines.append(f"signed by: {result.key}")
    lines += [paint(clip(note, 300), "warn") for note in result.notes]
    following = "checkpoint list" if result.kind == "checkpoints" else "list"
    return "\n".join([*lines, f"next: ruleout {following}"])
