"""`ruleout hashharness`: the store tools under hashharness's name, set by its variables."""

import argparse
import os
import sys

from ruleout.cli.main import Progress
from ruleout.cli.usage import ERRORS_ONLY, Parser
from ruleout.errors import BadInput
from ruleout.text import clip

_PREFIX = "HASHHARNESS_"
_VARIABLES = """\
environment (each name starts with HASHHARNESS_):
  MCP_TRANSPORT                      stdio (the default) or http
  HTTP_HOST, HTTP_PORT               127.0.0.1, 8000; any host but loopback needs tokens
  MAX_INFLIGHT, RETRY_AFTER_SECONDS  64 (0 for no cap), 1
  HTTP_BACKLOG                       128
  STORAGE_BACKEND, DATA_DIR          where hashharness kept its data: imported once, never changed
  WAL_AUTOCHECKPOINT_PAGES, WAL_CHECKPOINT_WRITES   accepted, with no effect"""


def parser() -> argparse.ArgumentParser:
    made = Parser(
        "ruleout hashharness",
        "Stand in for `python3 -m hashharness.mcp_server`, a ledger server for agents.",
        "HASHHARNESS_MCP_TRANSPORT=http HASHHARNESS_DATA_DIR=data ruleout hashharness",
        notes=_VARIABLES,
    )
    made.add_json(ERRORS_ONLY)
    return made


def main(argv: list[str]) -> int:
    parser().parse_args(argv)
    from ruleout.features.hashharness.adoption import adopt, store_beside
    from ruleout.mcp_server.dispatch import Dispatcher
    from ruleout.mcp_server.http import Settings
    from ruleout.project import Project

    transport = _choice("MCP_TRANSPORT", "stdio", "http")
    is_sqlite = _choice("STORAGE_BACKEND", "filesystem", "sqlite") == "sqlite"
    settings = Settings(
        _setting("HTTP_HOST") or "127.0.0.1",
        _number("HTTP_PORT", 8000),
        max_inflight=_number("MAX_INFLIGHT", 64),
        retry_after=_number("RETRY_AFTER_SECONDS", 1),
        backlog=_number("HTTP_BACKLOG", 128),
    )
    named = _setting("DATA_DIR")
    source = os.path.expanduser(named or ("data/hashharness.sqlite" if is_sqlite else "data"))
    # A named store was the same one from any folder, and so must its successor be.
    store = os.environ.get("RULEOUT_STORE") or (store_beside(source) if named else None)
    with Project(store=store) as project:
        project._progress = Progress().count
        if news := adopt(project, source, named=bool(named)):
            print(news, file=sys.stderr)
    dispatcher = Dispatcher("hashharness", ["store"], store)
    if transport == "http":
        from ruleout.mcp_server import listening

        listening.serve(dispatcher, settings)
    else:
        from ruleout.mcp_server import stdio

        stdio.serve(dispatcher)
    return 0


def _setting(name: str) -> str:
    return os.environ.get(_PREFIX + name, "").strip()


def _choice(name: str, default: str, other: str) -> str:
    given = _setting(name).lower() or default
    if given not in (default, other):
        raise BadInput(f"{_PREFIX}{name} must be {default} or {other}, not {clip(given, 80)!r}.")
    return given


def _number(name: str, default: int) -> int:
    given = _setting(name) or str(default)
    if not (given.isascii() and given.isdigit() and len(given) < 10):
        raise BadInput(f"{_PREFIX}{name} must be a whole number, not {clip(given, 80)!r}.")
    return int(given)
