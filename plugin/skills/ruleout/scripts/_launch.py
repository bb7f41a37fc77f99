"""Hand this process over to ruleout. Any Python 3 may run this, with or without ruleout in it."""

import os
import shutil
import sys
from importlib.util import find_spec


def launch(*words):
    folders = [
        os.environ.get("PATH", os.defpath),
        os.path.dirname(sys.executable),
        os.path.expanduser("~/.local/bin"),  # pipx and uv install here
    ]
    program = shutil.which("ruleout", path=os.pathsep.join(folders))
    if program:
        os.execv(program, [program, *words])
    if find_spec("ruleout"):
        os.execv(sys.executable, [sys.executable, "-m", "ruleout", *words])
    print("error: the ruleout command was not found. Install it, on PATH.", file=sys.stderr)
    sys.exit(3)


if __name__ == "__main__":
    launch(*sys.argv[1:])
