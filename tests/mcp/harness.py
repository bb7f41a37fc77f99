"""Real servers in real processes, and the plainest clients that can talk to them."""

import http.client
import json
import os
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

from tests.support import RULEOUT

SCHEMA = {
    "types": {
        "Note": {"links": {"about": {"kind": "many", "target_types": ["Note", "Step"]}}},
        "Step": {
            "links": {
                "prev": {"kind": "single", "target_types": ["Step"], "chain_predecessor": True}
            }
        },
    }
}
HANDSHAKE = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}
REVISION = "2026-07-28"
ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": REVISION,
    "io.modelcontextprotocol/clientCapabilities": {},
}
SDK_HEADERS = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}


def request(method, params=None, id=1):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params or {}}


def call(tool, arguments=None, id=1):
    return request("tools/call", {"name": tool, "arguments": arguments or {}}, id)


def enveloped(message):
    """As a client of the revision that has no handshake sends it."""
    return message | {"params": message["params"] | {"_meta": ENVELOPE}}


def note(text, **more):
    return {"type": "Note", "work_package_id": "w", "title": "t", "text": text, **more}


def text_of(reply):
    return reply["result"]["content"][0]["text"]


class Client:
    """A hashharness client: one bare POST for each call."""

    def __init__(self, url, token=None):
        self.url = url
        self.address = urlsplit(url).netloc
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

    def connect(self):
        return http.client.HTTPConnection(self.address, timeout=60)

    def send(self, body=None, headers=None, method="POST", path="/mcp"):
        data = json.dumps(body) if isinstance(body, dict | list) else body
        connection = self.connect()
        try:
            connection.request(method, path, data, self.headers | (headers or {}))
            response = connection.getresponse()
            response.body = response.read()
            return response
        finally:
            connection.close()

    def reply(self, tool, /, **arguments):
        response = self.send(call(tool, arguments))
        assert response.status == 200, response.body
        return json.loads(response.body)

    def text(self, tool, /, **arguments):
        reply = self.reply(tool, **arguments)
        assert not reply["result"].get("isError"), text_of(reply)
        return text_of(reply)

    def data(self, tool, /, **arguments):
        return json.loads(self.text(tool, **arguments))

    def refusal(self, tool, /, **arguments):
        reply = self.reply(tool, **arguments)
        assert reply["result"].get("isError"), text_of(reply)
        return text_of(reply)

    def count(self):
        return len(self.data("find_items", limit=10_000, fields=["title"])["items"])


@contextmanager
def serving(folder, *words, env=None):
    """A server on a free loopback port. It must end cleanly, with no traceback on the way."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("HASHHARNESS_") and name not in ("RULEOUT_STORE", "RULEOUT_CASE")
    }
    process = subprocess.Popen(
        [RULEOUT, *(words or ["serve", "--port", "0"])],
        cwd=folder,
        env=inherited | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    try:
        line = process.stdout.readline()
        assert "http://" in line, process.stderr.read()
        client = Client(next(word for word in line.split() if word.startswith("http://")))
        client.process = process
        yield client
    finally:
        process.terminate()
        try:
            _, errors = process.communicate(timeout=30)
        finally:
            process.kill()
    assert "Traceback" not in errors, errors


def piped(data, *words, env=None):
    """Everything that a stdio server writes for this input. It must end with exit 0."""
    done = subprocess.run(
        [RULEOUT, *(words or ["mcp", "--tools", "store"])],
        input=data,
        env=os.environ | (env or {}),
        capture_output=True,
        timeout=120,
    )
    assert done.returncode == 0 and b"Traceback" not in done.stderr, done.stderr.decode()
    return done.stdout


def lines(*messages):
    return b"".join(json.dumps(message).encode() + b"\n" for message in messages)


def headed(message):
    body = message if isinstance(message, bytes) else json.dumps(message).encode()
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


def replies(output):
    """Each reply with its framing, read without the server's own parser."""
    found = []
    while output:
        if output.startswith(b"Content-Length: "):
            head, _, rest = output.partition(b"\r\n\r\n")
            size = int(head.split()[1])
            found.append(("headed", json.loads(rest[:size])))
            output = rest[size:]
        else:
            line, _, output = output.partition(b"\n")
            found.append(("line", json.loads(line)))
    return found
