"""`ruleout mcp`."""

import argparse

from ruleout.cli.usage import ERRORS_ONLY, Parser

TOOLSETS = ("case", "checkpoints", "store")


def parser() -> argparse.ArgumentParser:
    made = Parser(
        "ruleout mcp",
        "Serve MCP on standard input and output. No tool runs a command.",
        "ruleout mcp --tools case --tools checkpoints",
    )
    made.add_argument(
        "--tools",
        action="extend",
        nargs="+",
        choices=TOOLSETS,
        help="The tools to offer; repeat it for several sets (default: case)",
    )
    made.add_json(ERRORS_ONLY)
    return made


def main(argv: list[str]) -> int:
    chosen = parser().parse_args(argv).tools or ["case"]
    from ruleout.mcp_server import stdio
    from ruleout.mcp_server.dispatch import Dispatcher

    stdio.serve(Dispatcher("ruleout", chosen))
    return 0
