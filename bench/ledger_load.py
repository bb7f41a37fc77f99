"""The ledger benchmark's records, and a client light enough to leave the CPU to the server."""

import json
import random
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from pydoc_data.topics import topics
from urllib.parse import urlsplit

RULEOUT = str(Path(sys.executable).with_name("ruleout"))
TEXT_BYTES = 410
CLIENTS = 8
PREV = {"kind": "single", "target_types": ["Step"], "chain_predecessor": True}
TYPES = {"Step": {"links": {"prev": PREV}}, "Note": {}}
# Real technical prose, so that words and trigrams are as unevenly common as in real records.
WORDS = [word for word in " ".join(topics.values()).split() if word.isascii() and word.isalpha()]


def text(name):
    chance = random.Random(name)
    words = " ".join(chance.choices(WORDS, k=120))
    return f"{name} request {chance.getrandbits(64):016x} {words}"[:TEXT_BYTES]


def item(package, number, prev=None, **changes):
    return {
        "type": "Step",
        "work_package_id": package,
        "title": f"Step {number}",
        "text": text(f"{package} {number}"),
        "attributes": {"status": "open", "number": number},
        "links": {"prev": prev} if prev else {},
    } | changes


def _some(connection):
    data = connection.recv(65536)
    if not data:
        raise SystemExit("a server hung up in the middle of its reply")
    return data


class Server:
    def __init__(self, url, file=None, twin=None):
        parts = urlsplit(url)
        self.family, *_, self.address = socket.getaddrinfo(parts.hostname, parts.port or 80)[0]
        self.host = parts.netloc
        self.file, self.twin = file, twin

    def connect(self):
        connection = socket.socket(self.family)
        if connection.connect_ex(self.address):
            raise SystemExit(f"nothing answers at {self.host}")
        return connection

    def post(self, tool, arguments, connection=None, **headers):
        """The status and the reply. Like hashharness's clients, it connects anew for each call."""
        if connection is None:
            with self.connect() as fresh:
                return self.post(tool, arguments, fresh, **headers)
        params = {"name": tool, "arguments": arguments}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        fixed = {"Host": self.host, "Content-Type": "application/json", "Content-Length": len(body)}
        lines = "".join(f"{name}: {value}\r\n" for name, value in (fixed | headers).items())
        connection.sendall(f"POST /mcp HTTP/1.1\r\n{lines}\r\n{body}".encode())
        data = b""
        while b"\r\n\r\n" not in data:
            data += _some(connection)
        head, _, data = data.partition(b"\r\n\r\n")
        length = int(head.lower().partition(b"content-length:")[2].split()[0])
        while len(data) < length:
            data += _some(connection)
        return int(head.split()[1]), json.loads(data)

    def attempt(self, tool, connection=None, /, **arguments):
        """The tool's result, or None if it was refused."""
        return self.post(tool, arguments, connection)[1].get("result", {}).get("structuredContent")

    def call(self, tool, connection=None, /, **arguments):
        result = self.attempt(tool, connection, **arguments)
        if result is None:
            raise SystemExit(f"{self.host} refused {tool}")
        return result

    def chain(self, items, connection=None):
        written = []
        for each in items:
            links = {"prev": written[-1]["record_sha256"]} if written else {}
            written.append(self.call("create_item", connection, **each | {"links": links}))
        return written

    def load(self, chains):
        """Seconds that CLIENTS clients take to write these chains."""
        with ThreadPoolExecutor(CLIENTS) as clients:
            return seconds(lambda: list(clients.map(self.chain, chains)))


def steps(package, count):
    return [item(package, number) for number in range(count)]


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


@contextmanager
def serving(file):
    command = [RULEOUT, "serve", "--port", "0"]
    environment = {"RULEOUT_STORE": str(file)}
    with subprocess.Popen(
        command, cwd=file.parent, env=environment, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            url = next(word for word in process.stdout.readline().split() if "://" in word)
            yield Server(url, file)
        finally:
            process.terminate()


def ruleout(folder, *words, check=True):
    """The command, with a config folder of its own so that the user's signing key is not used."""
    environment = {"XDG_CONFIG_HOME": str(folder / "config")}
    done = subprocess.run(
        [RULEOUT, *words], cwd=folder, env=environment, capture_output=True, text=True
    )
    if check and done.returncode:
        raise SystemExit(f"ruleout {' '.join(words)} failed: {done.stdout}{done.stderr}")
    return done
