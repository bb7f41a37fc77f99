"""What release 70299e1 stored and offered. Every later commit is held to it.

The files in `frozen/` were written once, by that release running `make.py`. They are never
regenerated or loosened: users keep such files, and programs call that surface. A later release
adds files of its own beside them.

- `project.tar.xz` is a whole project: its SQLite store, its committed case folders, an exported
  bundle of each case, and its checkpoint folder. `stories.py` tells how each case came about.
- `replies.json.xz` is what the release answered about that project. `xz -dc` prints it.
- `surface.json` lists its flags, reply keys, MCP tools, routes and Python signatures.

These tests reach the product only as a user's program does, so no move of its modules needs an
edit here.
"""
