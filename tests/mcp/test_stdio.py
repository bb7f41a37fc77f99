"""`ruleout mcp` as a real process, fed whatever a client might send."""

import json
import random
import signal
import sqlite3
import subprocess

import pytest

from ruleout import limits
from tests.mcp.harness import (
    HANDSHAKE,
    SCHEMA,
    call,
    enveloped,
    headed,
    lines,
    note,
    piped,
    replies,
    request,
    text_of,
)
from tests.support import RULEOUT

pytestmark = pytest.mark.slow

WORK = [
    call("set_schema", {"schema": SCHEMA}, id="a"),
    call("create_item", note("é\n\u2028🔥"), id=2),
    call("find_items", id=2),
]


@pytest.mark.parametrize(
    "opening",
    [[], [request("initialize")], [request("initialize", HANDSHAKE)]],
    ids=["no handshake", "hashharness's", "MCP's"],
)
def test_requests_are_answered_in_kind_and_in_order_whatever_lies_between(opening):
    noise = b"{oops\n" + headed(b"\xff") + b"[]\r\n" + lines({"method": "notifications/other"})
    sent = lines(*opening, WORK[0]) + noise + headed(WORK[1]) + lines(WORK[2])
    found = replies(piped(sent))
    if opening:
        greeting = found.pop(0)[1]["result"]
        assert greeting["serverInfo"]["name"] == "ruleout"
        assert greeting["protocolVersion"] == opening[0]["params"].get(
            "protocolVersion", "2024-11-05"
        )
    assert [(kind, reply["id"], reply.get("error", {}).get("code")) for kind, reply in found] == [
        ("line", "a", None),
        ("line", None, -32700),
        ("headed", None, -32700),
        ("line", None, -32600),
        ("headed", 2, None),
        ("line", 2, None),
    ]
    assert json.loads(text_of(found[-1][1]))["items"][0]["text"] == "é\n\u2028🔥"


def test_an_oversized_message_is_skipped_in_either_framing():
    large = b"x" * (limits.REQUEST_BYTES + 1)
    found = replies(piped(large + b"\n" + headed(large) + lines(request("ping"))))
    assert [kind for kind, _ in found] == ["line", "headed", "line"]
    assert all("16,777,216" in reply["error"]["message"] for _, reply in found[:2])
    assert found[2][1]["result"] == {}


def test_mangled_requests_never_end_a_session():
    chance = random.Random(5)
    seeds = [*WORK, request("initialize", HANDSHAKE), request("tools/list", {"_meta": {"a": 1}})]
    mangled = []
    for _ in range(400):
        data = bytearray(json.dumps(chance.choice(seeds)).encode())
        at = chance.randrange(len(data))
        data[at : at + chance.randrange(3)] = chance.choice(
            [b"", b"\x00", b'"', b"[", b"1", b"\xc3"]
        )
        mangled.append(headed(bytes(data)) if chance.random() < 0.5 else bytes(data) + b"\n")
    odd = [
        request("notifications/cancelled", {"requestId": 1}),
        request("subscriptions/listen", id=10**40),
        request("tools/call", {"name": "get_schema", "_meta": 7}),
        request("tools/list", {"_meta": {"io.modelcontextprotocol/protocolVersion": []}}),
        request("initialize", HANDSHAKE | {"capabilities": 7}),
    ]
    mangled.append(lines(*odd))
    opening, last = request("initialize", HANDSHAKE), call("get_schema", id="last")
    found = replies(piped(lines(opening) + b"".join(mangled) + lines(last)))
    assert len(found) > 350
    assert found[-1][1]["id"] == "last" and "types" in text_of(found[-1][1])


def test_a_ping_is_answered_while_a_call_is_held_up(scratch):
    piped(lines(WORK[0]))
    lock = sqlite3.connect(scratch / ".ruleout" / "ledger.db")
    lock.execute("BEGIN IMMEDIATE")
    command = [RULEOUT, "mcp", "--tools", "store"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(lines(WORK[1], request("ping", id="alive")))
        process.stdin.close()
        assert json.loads(process.stdout.readline())["id"] == "alive"
        lock.close()
        assert "record_sha256" in text_of(json.loads(process.stdout.readline()))
    assert process.returncode == 0


@pytest.mark.parametrize("dress", [lambda message: message, enveloped], ids=["plain", "2026"])
def test_cancellations_and_pings_overtake_the_calls_that_wait(scratch, dress):
    def write(id):
        return dress(call("create_item", note(f"text {id}"), id=id))

    def cancel(id):
        return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}

    def exchange(*messages):
        process.stdin.write(lines(*messages))
        process.stdin.flush()
        return json.loads(process.stdout.readline())["id"]

    piped(lines(WORK[0]))
    lock = sqlite3.connect(scratch / ".ruleout" / "ledger.db")
    lock.execute("BEGIN IMMEDIATE")
    command = [RULEOUT, "mcp", "--tools", "store"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert exchange(*map(write, range(40)), request("ping", id="alive")) == "alive"
        stray = [cancel("1"), cancel([1]), cancel(None), cancel(99)]
        cancels = map(cancel, [0, *range(2, 40)])
        assert exchange(*stray, *cancels, request("ping", id="heard")) == "heard"
        lock.close()
        output, _ = process.communicate(lines(dress(call("find_items", id="all"))))
    found = [reply for _, reply in replies(output)]
    assert [reply["id"] for reply in found] == [1, "all"]
    texts = sorted(item["text"] for item in json.loads(text_of(found[-1]))["items"])
    assert texts == ["text 0", "text 1"]  # the first had begun


def test_more_requests_than_are_held_at_once_are_all_answered():
    sent = [request("resources/list", id=id) for id in range(10_000)]
    found = replies(piped(lines(WORK[0], *sent)))
    assert [reply["id"] for _, reply in found[1:]] == list(range(10_000))


@pytest.mark.parametrize("ending", ["interrupt", "no reader"])
def test_it_ends_quietly_while_its_input_is_still_open(ending):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([RULEOUT, "mcp", "--tools", "store"], bufsize=0, **pipes) as process:
        process.stdin.write(lines(request("ping")))
        assert process.stdout.readline()
        if ending == "interrupt":
            process.send_signal(signal.SIGINT)
        else:
            process.stdout.close()
            process.stdin.write(lines(request("ping")))
        assert process.wait(30) == (130 if ending == "interrupt" else 0)
        assert process.stderr.read() == b""


def test_starting_and_listing_leave_no_files(scratch):
    piped(lines(request("tools/list")), "mcp", "--tools", "case", "checkpoints", "store")
    assert list(scratch.iterdir()) == []
