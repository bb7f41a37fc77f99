"""Switch a worktree's files between states, in place, and always get the user's own back.

    tree = Tree(root, folder)
    before = tree.snapshot()
    ...                                   # the user edits
    patch, _ = own_edits(tree, before, tree.snapshot(), {})
    with Switch(tree) as switch:
        switch.to(before)
        switch.to(tree.apply(before, patch))

Every command may call `recover`, so the other names load only when they are used.
"""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .errors import DoesNotApply as DoesNotApply
    from .errors import EditedMeanwhile as EditedMeanwhile
    from .errors import InTheWay as InTheWay
    from .ownership import Piece as Piece
    from .ownership import combined as combined
    from .ownership import own_edits as own_edits
    from .ownership import pieces as pieces
    from .ownership import with_pieces as with_pieces
    from .ownership import without as without
    from .patches import Hunk as Hunk
    from .patches import Patch as Patch
    from .paths import is_test as is_test
    from .switch import Switch as Switch
    from .tree import Tree as Tree

_HOMES = {
    "errors": ("DoesNotApply", "EditedMeanwhile", "InTheWay"),
    "ownership": ("Piece", "combined", "own_edits", "pieces", "with_pieces", "without"),
    "patches": ("Hunk", "Patch"),
    "paths": ("is_test",),
    "switch": ("Switch",),
    "tree": ("Tree",),
}


def recover(
    root: str | os.PathLike[str], folder: str | os.PathLike[str], confined: bool = False
) -> str | None:
    """Finish restoring after a campaign that was killed, and say what the user should know.

    None if there is nothing to say, as while a campaign is running. That costs one `stat`.
    `confined` is for hooks and servers, which may run outside the campaign's sandbox.
    """
    if not os.path.isdir(f"{folder}/campaign"):
        return None
    from .locks import recover_unless_running

    return recover_unless_running(os.path.realpath(root), os.path.realpath(folder), confined)


if not TYPE_CHECKING:

    def __getattr__(name):
        from importlib import import_module

        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(name)
