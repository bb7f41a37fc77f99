"""Starting and stopping the HTTP server."""

import gc
import os
import signal
import socket
import sys
from contextlib import closing
from secrets import token_urlsafe

import uvicorn
from starlette.types import ASGIApp

from ruleout.errors import BadInput, Unavailable
from ruleout.features.admin.token import listed
from ruleout.mcp_server.dispatch import Dispatcher
from ruleout.mcp_server.guards import can_tell_users, is_loopback
from ruleout.mcp_server.http import Application, Settings
from ruleout.mcp_server.workers import Workers
from ruleout.project import store

# Longer than a proxy's usual minute, so the server never closes a connection that is being reused.
_KEEP_ALIVE_SECONDS = 75
_SHUTDOWN_SECONDS = 10
# After each SQL statement a worker needs the interpreter back from any scan: by default 5 ms.
_SWITCH_SECONDS = 0.001


def guarded(settings: Settings) -> Settings:
    """With no token, only the server's own user gets in."""
    if settings.needs_token or not is_loopback(settings.host):
        return settings._replace(needs_token=True)
    if settings.allowed_hosts:
        raise BadInput(
            "--allow-host lets in whoever can reach the proxy, so it needs --require-token.",
            remedy="ruleout token NAME",
        )
    if can_tell_users():
        return settings
    return settings._replace(needs_token=True, own_token=f"ruleout_{token_urlsafe(32)}")


def serve(dispatcher: Dispatcher, settings: Settings, *, pages: bool = False) -> None:
    """Serve until SIGINT or SIGTERM, and then finish the requests in flight."""
    settings = guarded(settings)
    if not 0 <= settings.port <= 65535:
        raise BadInput(f"the port must be from 0 to 65535, not {settings.port}.")
    with closing(dispatcher.workers) as workers:
        application = Application(
            dispatcher, settings, _pages(workers, settings) if pages else None
        )
        _check_store(workers, settings)
        config = uvicorn.Config(
            application,
            loop="uvloop",
            http="httptools",
            ws="none",
            lifespan="off",
            interface="asgi3",
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            backlog=settings.backlog,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        server = uvicorn.Server(config)
        # uvicorn raises the signal again once it has stopped, which would skip closing the store.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, server.handle_exit)
        sys.setswitchinterval(_SWITCH_SECONDS)
        gc.freeze()
        with _listen(settings) as listener:
            workers.share_commits()
            host = f"[{settings.host}]" if ":" in settings.host else settings.host
            url = f"http://{host}:{listener.getsockname()[1]}"
            view = f"  (live view: {url}/ )" if pages else ""
            print(f"Serving MCP at {url}/mcp{view}", flush=True)
            if settings.own_token:
                said = "This system cannot tell which user connects, so send this header:"
                print(f"{said}\nAuthorization: Bearer {settings.own_token}", flush=True)
            server.run([listener])


def _check_store(workers: Workers, settings: Settings) -> None:
    with workers.project() as project:
        if settings.needs_token and not (settings.own_token or listed(project)):
            raise BadInput(
                f"serving on {settings.host} like this needs tokens, and the store has none.",
                remedy="ruleout token NAME",
            )
        store(project, create=True)


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    address = settings.host, settings.port
    try:
        return socket.create_server(address, family=family, backlog=settings.backlog)
    except (OSError, TypeError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else "no such address"
        raise Unavailable(
            f"cannot listen on {settings.host} port {settings.port}: {cause}. "
            "Choose another host or port."
        ) from None


def _pages(workers: Workers, settings: Settings) -> ASGIApp:
    from ruleout.web.routes import LiveView

    def authorized(secret: str | None) -> bool:
        if not settings.needs_token or settings.is_own_token(secret):
            return True
        return bool(secret and workers.caller(secret))

    return LiveView(workers.project, authorized).router
