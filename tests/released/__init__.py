"""What each release stored and offered. Every later commit is held to it, but for `breaks.py`.

The samples were written once, by the release itself running a `make` module here. They are never
regenerated or loosened: users keep such files, and programs call that surface.

- `frozen/project.tar.xz` is a whole project of 70299e1, with records of version 1: its store, case
  folders, bundles and checkpoints. `replies.json.xz` is what that release answered about it.
- `version-2.tar.xz` has every event of version 2.
- `frozen/bdf9de4-project.tar.xz` is a git repository with a committed case of each kind of proof.
- `frozen/bdf9de4-surface.json` lists that release's flags, reply keys, MCP tools, routes and Python
  signatures, which include those of 70299e1.

These tests reach the product only as a user's program does, so no move of its modules needs an
edit here.
"""
