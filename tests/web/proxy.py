"""A proxy on loopback that ends TLS and passes the bytes on, as one in front of a server does."""

import asyncio
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from shutil import which

from tests.support import require


async def _pipe(reader, writer):
    with suppress(OSError):
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()
    writer.close()


@contextmanager
def behind_tls(address, folder):
    """Gives the proxy's own URL."""
    pem = str(folder / "proxy.pem")
    words = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
    command = [require(which("openssl"), "OpenSSL"), *words, "-keyout", pem, "-out", pem]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    started, found = threading.Event(), {}

    async def relay(reader, writer):
        with suppress(asyncio.CancelledError):
            inner_reader, inner_writer = await asyncio.open_connection(*address.split(":"))
            await asyncio.gather(_pipe(reader, inner_writer), _pipe(inner_reader, writer))

    async def serve():
        server = await asyncio.start_server(relay, "127.0.0.1", 0, ssl=context)
        loop, stop = asyncio.get_running_loop(), asyncio.Event()
        found["port"] = server.sockets[0].getsockname()[1]
        found["stop"] = lambda: loop.call_soon_threadsafe(stop.set)
        started.set()
        await stop.wait()
        server.close()

    thread = threading.Thread(target=lambda: asyncio.run(serve()))
    thread.start()
    assert started.wait(30)
    try:
        yield f"https://127.0.0.1:{found['port']}/"
    finally:
        found["stop"]()
        thread.join()
