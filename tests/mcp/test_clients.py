"""The official Python and TypeScript clients, and the conformance suite, on both transports."""

import asyncio
import json
import os
import subprocess

import pytest

from tests import npm
from tests.mcp.harness import SCHEMA, note, serving
from tests.support import RULEOUT

pytestmark = pytest.mark.slow

STDIO = ["mcp", "--tools", "case", "--tools", "checkpoints", "--tools", "store"]
ATTRIBUTES = {"ratio": 1.5, "whole": 3, "none": None, "word": "Straße 🔥"}
CALLS = [
    ("set_schema", {"schema": SCHEMA}),
    ("create_item", note("seen", attributes=ATTRIBUTES) | {"return": "full"}),
    ("create_item", note("seen")),
    ("open", {"slug": "drops", "symptom": "orders go missing"}),
    ("status", {"case": "drops"}),
    ("accept", {"case": "drops"}),
    ("checkpoint_create", {"task": "look at the queue", "confidence": 0.9}),
]


def node(script, *words, stdin=None):
    folder = npm.installed(npm.MCP_CLIENT)
    command = [folder / "node_modules/.bin/node", folder / script, *words]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def check(tools, results):
    assert {"open", "checkpoint_create", "query_chain"} <= set(tools)
    assert [number for number, result in enumerate(results) if result.get("isError")] == [2, 5]
    _, made, repeated, _, status, _, checkpoint = results
    assert made["structuredContent"]["attributes"] == ATTRIBUTES
    assert "already exists" in repeated["content"][0]["text"]
    assert "orders go missing" in status["content"][0]["text"]
    assert json.loads(checkpoint["content"][0]["text"])["sequence"] == 1


async def python_session(target, mode):
    from mcp import Client

    async with Client(target, mode=mode) as client:
        tools = [tool.name for tool in (await client.list_tools()).tools]
        results = [await client.call_tool(name, arguments) for name, arguments in CALLS]
        assert (client.protocol_version >= "2026") == (mode == "auto")
    return tools, [result.model_dump(by_alias=True) for result in results]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_python_client_on_stdio(mode):
    from mcp import StdioServerParameters

    target = StdioServerParameters(command=RULEOUT, args=STDIO, env=dict(os.environ))
    check(*asyncio.run(python_session(target, mode)))


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_python_client_on_http(scratch, mode):
    with serving(scratch) as server:
        check(*asyncio.run(python_session(server.url, mode)))


def typescript_session(*target):
    found = json.loads(node("client.mjs", *target, stdin=json.dumps(CALLS)))
    assert (found["server"], found["errors"]) == ("ruleout", [])
    return found["tools"], found["results"]


def test_the_typescript_client_on_stdio():
    check(*typescript_session(RULEOUT, *STDIO))


def test_the_typescript_client_on_http(scratch):
    with serving(scratch) as server:
        check(*typescript_session(server.url))


@pytest.mark.parametrize(
    "scenario", ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"]
)
def test_conformance(server, scenario):
    words = ["server", "--url", server.url, "--scenario", scenario]
    report = node("node_modules/.bin/conformance", *words)
    assert ", 0 failed" in report and "Passed: 0/" not in report, report
