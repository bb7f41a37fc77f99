"""The far end of an Appender: it commits each batch that it is sent, with one sync."""

import pickle
import signal
import socket
import sys
import traceback
from contextlib import closing, suppress

from ruleout.errors import RuleoutError
from ruleout.mcp_server.appender import SIZE_BYTES, Append, Outcome
from ruleout.mcp_server.store_tools import TOOLS
from ruleout.mcp_server.workers import Workers
from ruleout.project import store

_FUNCTIONS = {tool.name: tool.run for tool in TOOLS}


def commit(workers: Workers, batch: list[Append]) -> list[Outcome]:
    outcomes: list[Outcome] = []
    try:
        with workers.project() as project, store(project, create=True).transaction():
            for tool, arguments, writer in batch:
                project._writer = writer
                try:
                    outcomes.append(_FUNCTIONS[tool](project, arguments))
                except Exception as error:
                    outcomes.append(_sendable(error))
    except Exception as error:
        # Even a refusal may have rested on a neighbour's write that is now undone.
        return [_sendable(error)] * len(batch)
    return outcomes


def _sendable(error: Exception) -> Exception:
    if isinstance(error, RuleoutError | OSError):
        return error
    return RuntimeError("".join(traceback.format_exception(error)))


def main(location: str) -> None:
    # Ctrl-C reaches the whole group, and the server still has requests in flight to finish.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    with (
        socket.socket(fileno=0) as server,
        server.makefile("rb") as batches,
        closing(Workers(location or None)) as workers,
        suppress(EOFError, ConnectionError, pickle.UnpicklingError),  # the server has gone
    ):
        while True:
            reply = pickle.dumps(commit(workers, pickle.load(batches)))
            server.sendall(len(reply).to_bytes(SIZE_BYTES) + reply)


if __name__ == "__main__":
    main(*sys.argv[1:])
