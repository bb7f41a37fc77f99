"""Which folder a user's patch is for. Under `diff.relative`, git leaves that out of its paths."""

import re
from itertools import groupby

from ruleout.errors import BadInput
from ruleout.text import listed
from ruleout.worktree.patches import Patch
from ruleout.worktree.tree import Tree


def placed(tree: Tree, snapshot: str, patch: Patch, here: str) -> Patch:
    """The patch for the files whose hashes it names. `here` is the user's folder, from the root."""
    versions = tree.store.versions(snapshot)
    each = [
        {
            path.removesuffix(name)
            for path, version in versions.items()
            if f"/{path}".endswith(f"/{name}") and version[7:].startswith(old[1])
        }
        for name, header in {(hunk.source, hunk.header) for hunk in patch.hunks}
        if (old := re.search(r"(?m)^index (?!0+\.)(\w+)\.\.", header))
    ]
    folders = set.intersection(*each) if each else set()
    folders = folders & {"", f"{here}/"} or folders
    if folders <= {""}:
        return patch
    if len(folders) > 1 or any(hunk.source != hunk.path for hunk in patch.hunks):
        raise BadInput(
            f"the patch may be for {listed(sorted(f'./{folder}' for folder in folders))}. Make it"
            " with `git diff --no-relative`, and give it from the worktree's root."
        )
    (folder,) = folders
    files = groupby(patch.hunks, lambda hunk: hunk.path)
    moved = (Patch(tuple(hunks)).moved_to(folder + path) for path, hunks in files)
    return Patch(tuple(hunk for part in moved for hunk in part.hunks))
