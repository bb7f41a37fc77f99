"""The reply of `workspace`."""

from ruleout.ops.workspace import Workspace
from ruleout.text import clip
from ruleout.views.paint import Paint

_MOST = 50


def workspace(result: Workspace, paint: Paint) -> str:
    if result.ok:
        return paint("Clean", "good") + ": no untracked or ignored files."
    lines = [
        f"{paint('Not clean', 'bad')}: {len(result.untracked)} untracked and "
        f"{len(result.ignored)} ignored, which a fresh checkout would not have."
    ]
    for kind, paths in (("untracked", result.untracked), ("ignored", result.ignored)):
        lines += [f"{kind:<9}  {clip(path, 300)}" for path in paths[:_MOST]]
        if len(paths) > _MOST:
            lines.append(paint(f"... and {len(paths) - _MOST} more; --json lists them all", "dim"))
    return "\n".join(lines)
