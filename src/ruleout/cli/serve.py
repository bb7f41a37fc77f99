"""`ruleout serve`."""

import argparse

from ruleout.cli.mcp import TOOLSETS
from ruleout.cli.usage import ERRORS_ONLY, Parser
from ruleout.errors import BadInput


def parser() -> argparse.ArgumentParser:
    made = Parser(
        "ruleout serve",
        "Serve every MCP tool at /mcp, and the live view, over HTTP.",
        "ruleout serve --require-token --allow-host ledger.example.com",
    )
    made.add_argument(
        "--host",
        default="127.0.0.1",
        help="The address to listen on; any but loopback needs tokens (default: %(default)s)",
    )
    made.add_argument(
        "--port", type=int, default=8765, help="0 takes a free one (default: %(default)s)"
    )
    made.add_argument("--require-token", action="store_true", help="Let other users in, by token")
    made.add_argument(
        "--allow-host",
        action="append",
        default=[],
        metavar="NAME",
        help="With tokens: another name that clients use for this server; may be repeated",
    )
    made.add_argument(
        "--max-inflight",
        type=int,
        default=64,
        metavar="N",
        help="Answer 503 past this many requests at once; 0 for no cap (default: %(default)s)",
    )
    made.add_json(ERRORS_ONLY)
    return made


def main(argv: list[str]) -> int:
    given = parser().parse_args(argv)
    if given.max_inflight < 0:
        raise BadInput("--max-inflight must be 0 or more.")
    from ruleout.mcp_server import listening
    from ruleout.mcp_server.dispatch import Dispatcher
    from ruleout.mcp_server.http import Settings

    settings = Settings(
        given.host, given.port, given.require_token, given.allow_host, given.max_inflight
    )
    listening.serve(Dispatcher("ruleout", TOOLSETS), settings, pages=True)
    return 0
