"""Launch ruleout against the server that the environment names, the usual one, or none."""

import json
import os
import sys
from contextlib import closing
from http.client import HTTPConnection, HTTPException

from _launch import launch

VARIABLE = "HASHHARNESS_HTTP_URL"
HOST, PORT = "127.0.0.1", 8765


def on_ledger(*words):
    """A variable that is set but empty asks for the local store."""
    if VARIABLE not in os.environ and not {"-h", "--help"} & set(words) and _answers():
        os.environ[VARIABLE] = f"http://{HOST}:{PORT}/mcp"
        print(f"Using the server at {os.environ[VARIABLE]}", file=sys.stderr, flush=True)
    launch(*words)


def on_case(usage, *words):
    """The script's first argument is the case. The others follow `words`."""
    given = sys.argv[1:]
    if not given or given[0].startswith("-"):
        asked = given[:1] in (["-h"], ["--help"])
        name = os.path.basename(sys.argv[0])
        print(f"usage: {name} {usage}", file=sys.stdout if asked else sys.stderr)
        sys.exit(0 if asked else 2)
    on_ledger(*words, f"--case={given[0]}", *given[1:])


def _answers():
    question = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": {}})
    try:
        with closing(HTTPConnection(HOST, PORT, timeout=3)) as connection:
            connection.request("POST", "/mcp", question, {"Content-Type": "application/json"})
            reply = connection.getresponse()
            # A server that is busy, or wants a token, still holds the case: writing to the
            # local store instead would split it in two.
            return reply.status in (401, 503) or b'"create_item"' in reply.read(1 << 20)
    except (OSError, HTTPException):
        return False
