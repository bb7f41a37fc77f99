"""Switch a worktree's files between states, in place, and always get the user's own back.

tree = Tree(root, folder)
before = tree.snapshot()
...                                   # the user edits
patch, _ = own_edits(tree, before, tree.snapshot(), {})
with Switch(tree) as switch:
    switch.to(before)
    switch.to(tree.apply(before, patch))
"""
