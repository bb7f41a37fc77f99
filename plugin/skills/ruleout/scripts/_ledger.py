"""Launch ruleout on the case that a script's first argument names."""

import os
import sys

from _launch import launch


def on_case(usage, *words):
    """The script's first argument is the case. The others follow `words`."""
    given = sys.argv[1:]
    if not given or given[0].startswith("-"):
        asked = given[:1] in (["-h"], ["--help"])
        name = os.path.basename(sys.argv[0])
        print(f"usage: {name} {usage}", file=sys.stdout if asked else sys.stderr)
        sys.exit(0 if asked else 2)
    launch(*words, f"--case={given[0]}", *given[1:])
