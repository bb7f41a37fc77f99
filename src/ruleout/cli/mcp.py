"""`ruleout mcp`."""

import argparse

TOOLSETS = ("case", "checkpoints", "store")


def parser() -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(
        "ruleout mcp",
        description="Serve MCP on standard input and output. No tool runs a command.",
        epilog="example: ruleout mcp --tools case --tools checkpoints",
        allow_abbrev=False,
    )
    made.add_argument(
        "--tools",
        action="extend",
        nargs="+",
        choices=TOOLSETS,
        help="The tools to offer; repeat it for several sets (default: case)",
    )
    return made


def main(argv: list[str]) -> int:
    chosen = parser().parse_args(argv).tools or ["case"]
    from ruleout.mcp_server import stdio
    from ruleout.mcp_server.dispatch import Dispatcher
    from ruleout.mcp_server.workers import Workers

    stdio.serve(Dispatcher("ruleout", chosen, Workers()))
    return 0
