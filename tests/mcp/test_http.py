"""The HTTP server's guards, tokens and limits. Everything here stays on loopback."""

import json
import os
import signal
import socket
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from ruleout import limits
from ruleout.errors import BadInput
from ruleout.features.admin.token import token
from ruleout.ledger import open_store
from ruleout.mcp_server.guards import Hosts, Rejection
from ruleout.mcp_server.http import Settings
from ruleout.mcp_server.listening import guarded
from ruleout.project import Project
from tests.mcp.harness import (
    REVISION,
    SCHEMA,
    SDK_HEADERS,
    Client,
    call,
    enveloped,
    note,
    request,
    serving,
    text_of,
)
from tests.support import ruleout

ROUTES = pytest.mark.parametrize("route", [{}, SDK_HEADERS], ids=["bare", "sdk"])
WRITE = json.dumps(call("create_item", note("guarded", attributes={"n": "HERE"})))


def test_health_and_wrong_places(server):
    health = server.send(method="GET", path="/health")
    assert (health.status, json.loads(health.body)) == (200, {"ok": True})
    assert server.send(method="GET").status == 405
    assert server.send(request("ping"), path="/mcp/else").status in (404, 405)


@ROUTES
@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Host": "other.example"}, 421),
        ({"Host": "localhost.other.example"}, 421),
        ({"Host": "other.example", "Origin": "http://other.example"}, 421),
    ],
)
def test_a_foreign_origin_or_host_is_refused_everywhere(server, route, headers, status):
    before = server.count()
    assert server.send(WRITE, route | headers).status == status
    for path in ("/", "/health"):
        assert server.send(None, headers, "GET", path).status == status
    assert server.count() == before


@ROUTES
def test_its_own_origin_is_welcome(server, route):
    port = server.address.split(":")[1]
    for name in ("127.0.0.1", "localhost"):
        assert (
            server.send(request("ping"), route | {"Origin": f"http://{name}:{port}"}).status == 200
        )


@pytest.mark.parametrize(
    ("bound", "host", "origin", "status"),
    [
        ("127.0.0.1", "[::1]:80", None, None),
        ("127.0.0.1", "LEDGER.example:443", "https://ledger.example", None),
        ("127.0.0.1", "127.0.0.1:80", "https://ledger.example", None),
        ("127.0.0.1", "192.0.2.1", None, 421),
        ("127.0.0.1", "a@localhost", None, 421),
        ("127.0.0.1", "localhost, other.example", None, 421),
        ("127.0.0.1", "localhost:x", None, 421),
        ("127.0.0.1", "", None, 421),
        ("127.0.0.1", "localhost", "ftp://localhost", 403),
        ("0.0.0.0", "192.0.2.1:80", "http://192.0.2.1:80", None),
        ("0.0.0.0", "192.0.2.1:80", "http://192.0.2.2:80", 403),
        ("0.0.0.0", "other.example", None, 421),
    ],
)
def test_which_names_a_server_answers_to(bound, host, origin, status):
    try:
        Hosts(bound, ["ledger.example"]).check(host, origin)
    except Rejection as rejection:
        assert rejection.status == status
    else:
        assert status is None


@pytest.mark.parametrize("name", ["*", "https://ledger.example", "a/b", ""])
def test_an_allowed_host_is_one_name(name):
    with pytest.raises(BadInput, match="one host name"):
        Hosts("127.0.0.1", [name])


def test_only_loopback_does_without_tokens():
    hosts = ["127.0.0.2", "::1", "localhost", "0.0.0.0", "::", "", "192.0.2.1", "ledger.example"]
    assert [guarded(Settings(host, 0)).needs_token for host in hosts] == [False] * 3 + [True] * 5


@ROUTES
@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        pytest.param("", 400, -32700, id="empty"),
        pytest.param(WRITE[:-1], 400, -32700, id="cut"),
        pytest.param(b"\xff\xfe{}", 400, -32700, id="not UTF-8"),
        pytest.param("7", 400, -32600, id="scalar"),
        pytest.param(f"[{WRITE}]", 400, -32600, id="batch"),
        pytest.param('{"id":1}', 400, -32600, id="no method"),
        pytest.param('{"id":{},"method":"ping"}', 400, -32600, id="bad id"),
        pytest.param(WRITE.replace("2.0", "1.0"), 400, -32600, id="version"),
        pytest.param('{"id":1,"method":"tools/call","params":[]}', 200, -32602, id="params"),
        pytest.param(json.dumps(call(7)), 200, -32602, id="name"),
        pytest.param(json.dumps(call("create_item", [1])), 200, -32602, id="arguments"),
        pytest.param(json.dumps(request("tools/other")), 200, -32601, id="method"),
        pytest.param(WRITE.replace('"HERE"', "NaN"), 200, -32602, id="NaN"),
        pytest.param(WRITE.replace('"HERE"', "1e999"), 200, -32602, id="infinite"),
        pytest.param(WRITE.replace("HERE", r"\uDC00"), 200, -32602, id="surrogate"),
        pytest.param(WRITE.replace('"HERE"', "[" * 200 + "]" * 200), 200, -32602, id="deep"),
        pytest.param(WRITE.replace('"HERE"', "[" * 10**6), 400, -32600, id="very deep"),
    ],
)
def test_a_malformed_message_gets_its_error_and_writes_nothing(server, route, body, status, code):
    before = server.count()
    response = server.send(body, route)
    assert (response.status, json.loads(response.body)["error"]["code"]) == (status, code)
    assert server.count() == before


def test_a_message_without_an_id_is_not_executed(server):
    before, message = server.count(), json.loads(WRITE)
    del message["id"]
    response = server.send(message)
    assert (response.status, response.body, server.count()) == (202, b"", before)


def test_an_oversized_body_is_refused_by_name(server):
    piece = b" " * (limits.REQUEST_BYTES // 4)
    for body in (piece * 5, iter([piece] * 5)):  # with a length, then in chunks
        response = server.send(body, {"Connection": "close"})
        assert response.status == 413 and b"16,777,216" in response.body
    assert server.send(None, {"Content-Length": str(10**12)}).status == 413


def test_a_connection_is_kept_alive_even_after_a_refusal(server):
    with closing(server.connect()) as connection:
        ports = set()
        for headers, status in (({}, 200), ({"Origin": "null"}, 403), ({}, 200)):
            connection.request("POST", "/mcp", json.dumps(request("ping")), headers)
            response = connection.getresponse()
            assert (response.status, bool(response.read())) == (status, True)
            ports.add(connection.sock.getsockname()[1])
        assert len(ports) == 1


def eventually(happened):
    deadline = time.monotonic() + 20
    while not (found := happened()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def test_a_blocked_write_delays_no_read_and_the_cap_answers_503(scratch):
    with serving(scratch, "serve", "--port", "0", "--max-inflight", "2") as client:
        client.data("set_schema", schema=SCHEMA)
        lock = sqlite3.connect(scratch / ".ruleout" / "ledger.db")
        lock.execute("BEGIN IMMEDIATE")
        first, second = client.connect(), client.connect()
        first.request("POST", "/mcp", json.dumps(call("create_item", note("one"))))
        assert client.count() == 0
        second.request("POST", "/mcp", json.dumps(call("create_item", note("two"))))
        busy = eventually(lambda: (r := client.send(request("ping"))).status == 503 and r)
        assert busy.getheader("Retry-After") == "1"
        assert json.loads(busy.body)["retry_after_seconds"] == 1
        assert client.send(method="GET", path="/health").status == 200
        lock.close()
        for connection in (first, second):
            with closing(connection):
                assert "record_sha256" in text_of(json.load(connection.getresponse()))
        assert client.count() == 2


def test_a_client_that_hangs_up_frees_its_place(scratch):
    with serving(scratch, "serve", "--port", "0", "--max-inflight", "1") as client:
        with closing(client.connect()) as connection:
            connection.request("POST", "/mcp", "{", {"Content-Length": "100"})
            eventually(lambda: client.send(request("ping")).status == 503)
        eventually(lambda: client.send(request("ping")).status == 200)


def test_hanging_up_cancels_a_write_that_has_not_begun(scratch):
    routing = {"Mcp-Method": "tools/call", "Mcp-Name": "create_item"}
    headers = SDK_HEADERS | routing | {"MCP-Protocol-Version": REVISION}
    with serving(scratch, "serve", "--port", "0", "--max-inflight", "2") as client:
        client.data("set_schema", schema=SCHEMA)
        client.send(enveloped(call("create_item", note("waited for"))), headers)
        lock = sqlite3.connect(scratch / ".ruleout" / "ledger.db")
        lock.execute("BEGIN IMMEDIATE")
        first, second = client.connect(), client.connect()
        first.request("POST", "/mcp", json.dumps(call("create_item", note("ahead"))))
        assert client.count() == 1
        given_up = json.dumps(enveloped(call("create_item", note("given up"))))
        second.request("POST", "/mcp", given_up, headers)
        eventually(lambda: client.send(request("ping")).status == 503)
        second.close()
        eventually(lambda: client.send(request("ping")).status == 200)
        lock.close()
        with closing(first):
            first.getresponse().read()
        client.data("create_item", **note("behind"))
        texts = {item["text"] for item in client.data("find_items")["items"]}
        assert texts == {"waited for", "ahead", "behind"}


def writing_process(server):
    listed = subprocess.check_output(["ps", "-A", "-o", "ppid=,pid="], text=True)
    pairs = (map(int, line.split()) for line in listed.splitlines())
    [child] = (pid for parent, pid in pairs if parent == server.process.pid)
    return child


def test_the_writing_process_is_replaced_and_never_outlives_its_server(scratch):
    with serving(scratch) as client:
        client.data("set_schema", schema=SCHEMA)
        client.data("create_item", **note("before"))
        os.kill(writing_process(client), signal.SIGKILL)
        assert client.reply("create_item", **note("after"))["error"]["code"] == -32000
        client.data("create_item", **note("after"))
        assert client.count() == 2
        client.process.kill()
        # It shares the server's stderr, so this read ends only once both have.
        assert client.process.stderr.read() == ""


@pytest.mark.slow
def test_tokens_gate_every_call_and_name_each_writer(scratch):
    refused = ruleout("serve", "--port", "0", "--require-token")
    assert refused.returncode == 2 and "ruleout token NAME" in refused.stderr
    with Project() as project:
        secrets = {name: token(project, name).secret for name in ("ci", "bot")}
        secrets["viewer"] = token(project, "viewer", read_only=True).secret
    words = ("serve", "--port", "0", "--require-token", "--allow-host", "ledger.example")
    with serving(scratch, *words) as stranger:
        ci, bot, viewer = (Client(stranger.url, secret) for secret in secrets.values())
        ci.data("set_schema", schema=SCHEMA)
        for route in ({}, SDK_HEADERS):
            for bad in (
                {},
                {"Authorization": "Bearer é"},
                {"Cookie": f"ruleout_token={secrets['ci']}"},
            ):
                response = stranger.send(WRITE, route | bad)
                assert response.status == 401 and response.getheader("WWW-Authenticate")
            assert "read-only" in text_of(json.loads(viewer.send(WRITE, route).body))
        assert "read-only" in viewer.refusal("set_schema", schema=SCHEMA)
        assert viewer.count() == 0
        assert stranger.send(method="GET", path="/health").status == 200

        def write(number):
            name, client = (("ci", ci), ("bot", bot))[number % 2]
            route = SDK_HEADERS if number % 3 else {"Host": "ledger.example"}
            client.send(call("create_item", note(f"{name} {number}")), route)

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(write, range(24)))
        with Project() as project:
            token(project, "bot", revoke=True)
        assert bot.send(request("ping")).status == 401
    with open_store(str(scratch / ".ruleout" / "ledger.db")) as store:
        records = store.records("w")
    assert len(records) == 24 and all(r.writer == r.text.split()[0] for r in records)


def test_a_port_in_use_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = ruleout("serve", "--port", taken.getsockname()[1])
    assert done.returncode == 3 and "Address already in use" in done.stderr
    assert ruleout("serve", "--port", "70000").returncode == 2
