"""Nobody else gets in, and nobody is mixed up."""

import json
import os
import socket
import subprocess
import sys

import pytest

from ruleout.errors import BadInput
from ruleout.mcp_server import listening
from ruleout.mcp_server.guards import is_same_user
from ruleout.mcp_server.http import Settings
from tests.mcp.harness import HANDSHAKE, call, lines, request, serving, text_of
from tests.support import RULEOUT, require, ruleout

ASK = """
import os, sys, urllib.error, urllib.request, encodings.idna
os.setuid(int(sys.argv[1]))
for path, body in (("/mcp", b'{"id": 1, "method": "ping"}'), ("/", None), ("/health", None)):
    try:
        print(urllib.request.urlopen(sys.argv[2] + path, body).status)
    except urllib.error.HTTPError as error:
        print(error.code)
"""


@pytest.mark.outside
def test_with_no_token_another_user_is_turned_away(scratch):
    require(sys.platform == "linux" and os.geteuid() == 0, "a second user, which takes root,")
    with serving(scratch) as server:
        for user, statuses in (("0", "200 200 200"), ("65534", "403 403 200")):
            words = [sys.executable, "-c", ASK, user, f"http://{server.address}"]
            assert subprocess.check_output(words, text=True).split() == statuses.split()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who connects")
def test_a_closed_socket_and_a_listener_belong_to_nobody():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        own = socket.create_connection(listener.getsockname())
        with listener.accept()[0]:
            ends = own.getsockname(), own.getpeername()
            assert is_same_user(*ends)
            assert not is_same_user(listener.getsockname(), ("127.0.0.1", 1))
            own.close()
            assert not is_same_user(*ends)


def test_a_system_that_cannot_tell_users_apart_gets_a_token(scratch):
    (scratch / "sitecustomize.py").write_text("import socket\nsocket.AF_NETLINK = -2\n")
    with serving(scratch, env={"PYTHONPATH": str(scratch)}) as server:
        assert (
            server.send(request("ping")).status == server.send(method="GET", path="/").status == 401
        )
        server.process.stdout.readline()
        server.headers = dict([server.process.stdout.readline().strip().split(": ")])
        assert server.text("open", slug="a", symptom="it fails")
        assert server.send(method="GET", path="/").status == 200


def test_a_proxy_needs_tokens():
    with pytest.raises(BadInput, match="--require-token"):
        listening.guarded(Settings("127.0.0.1", 0, allowed_hosts=["ledger.example"]))


class Agent:
    def __init__(self, process):
        self.process = process

    def send(self, message):
        self.process.stdin.write(lines(message))
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline())

    def __call__(self, tool, **arguments):
        return text_of(self.send(call(tool, arguments)))


@pytest.mark.slow
@pytest.mark.parametrize("handshake", [False, True])
def test_each_connection_writes_to_its_own_case(handshake):
    words = [RULEOUT, "mcp", "--tools", "case", "--tools", "checkpoints"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(words, **pipes) as one, subprocess.Popen(words, **pipes) as other:
        first, second = Agent(one), Agent(other)
        if handshake:
            first.send(request("initialize", HANDSHAKE))
        first("open", slug="mine", symptom="it fails")
        ruleout("open", "theirs", "--symptom", "it hangs")
        assert "unknown case" in first("review", action="note", text="lost", case="tpyo").lower()
        first("review", action="note", text="tulip")
        assert "pass `case`" in second("review", action="note", text="walrus")
        assert "pass `case`" in second("checkpoint_create", task="walrus", confidence=1)
        second("status", case="theirs")
        second("review", action="note", text="orbit")
    logs = {case: ruleout("log", "--case", case).stdout for case in ("mine", "theirs")}
    noted = {word: [c for c in logs if word in logs[c]] for word in ("tulip", "walrus", "orbit")}
    assert noted == {"tulip": ["mine"], "walrus": [], "orbit": ["theirs"]}


def test_over_http_a_write_names_its_case_once_there_are_two(scratch):
    with serving(scratch) as server:
        server.text("open", slug="a", symptom="it fails")
        server.text("review", action="note", text="one")
        server.text("open", slug="b", symptom="it hangs")
        assert "pass `case`" in server.refusal("review", action="note", text="two")
