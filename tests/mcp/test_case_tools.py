"""Whole cases over MCP alone, and what MCP must never do."""

import json
import subprocess

import pytest

from ruleout.calls import call as step
from ruleout.case.vocabulary import CLASSES
from ruleout.command.catalog import OPS
from ruleout.features.admin.token import token
from ruleout.mcp_server.case_tools import COMMANDS, call_for
from ruleout.mcp_server.tools import PAGE_BYTES, key_of, offered
from ruleout.project import Project
from tests.mcp.harness import Client, call, lines, piped, replies, request, serving, text_of
from tests.story import CHAIN, MODEL, Story

REVIEW = {"alternative": "the provider lies", "class": [",".join(CLASSES) + "=not on this path"]}


def suggested(reply):
    """The first call that a reply suggests: its tool and its arguments."""
    tool, rest = reply.partition("\ncall: ")[2].split(" ", 1)
    return tool, json.JSONDecoder().raw_decode(rest)[0]


def confirmed(client, case):
    client.text("open", slug=case, symptom="webhooks never become orders")
    client.text("scope", case=case, layer="db-row", query="count the lost ones")
    return client.text(
        "observe", case=case, source="production-db", text="96", **{"for": "symptom"}
    )


def test_the_default_list_is_ten_described_tools_in_under_8_kb():
    output = piped(lines(request("tools/list")), "mcp")
    tools = replies(output)[0][1]["result"]["tools"]
    assert len(tools) == 10 and all(tool["description"] for tool in tools)
    assert len(json.dumps({"tools": tools})) < 8000
    keys = {key for tool in tools for key in tool["inputSchema"]["properties"]}
    assert "case" in keys and not keys & {"command", "file", "html", "trust"}


def test_help_explains_what_the_list_leaves_out(server):
    manual = server.text("status", action="help")
    assert "hypothesis, action mark:" in manual and "  facet: " in manual and "timeline" in manual
    assert "  file:" not in manual and len(manual) < PAGE_BYTES


@pytest.mark.parametrize("tool", COMMANDS)
def test_commands_that_share_a_tool_agree_on_each_argument(tool):
    shapes = {}
    for command in COMMANDS[tool]:
        for one in offered(OPS[command].function()):
            shape = one.kind, one.many, tuple(one.arg.choices)
            assert shapes.setdefault(key_of(one), shape) == shape
    assert not shapes.keys() & {"action", "case", "page"}


def test_following_the_suggested_calls_reaches_a_verdict(server):
    Story()  # the world that the agent's own shell sees, and the server does not
    blanks = {
        "scope": {"layer": "db-row", "query": "cat world/symptom"},
        "observe": {"text": "96"},
        "model": {"text": MODEL},
        "review": {"alternative": "the provider lies", "rest": "not on this path"},
    }
    reply, used = server.text("open", slug="followed", symptom="webhooks never become orders"), []
    while "Accepted" not in reply:
        tool, arguments = suggested(reply)
        arguments |= blanks.get(tool, {})
        if "check" in arguments:
            command = reply.partition("next: ")[2].splitlines()[0].rpartition(": ")[2][:-1]
            arguments["text"] = subprocess.check_output(command, shell=True, text=True)
        reply = server.text(tool, **arguments)
        used.append(tool)
        assert len(used) < 15, reply
    assert used[:3] == ["scope", "observe", "model"] and used[-2:] == ["review", "accept"]
    assert "queue" in reply and "reported-evidence" in reply
    report = server.text("status", action="report", case="followed")
    assert "## Conclusion" in report and "reported-evidence" in report

    tainted = server.text("taint", case="followed", record="E2", reason="read from a stale pod")
    assert "No longer accepted" in tainted
    assert suggested(tainted)[1] == {"case": "followed", "check": "build", "text": "..."}


def test_a_case_by_hand_with_a_change_and_a_waiver(server):
    def do(tool, /, **arguments):
        return server.text(tool, case="by-hand", **arguments)

    def look(purpose):
        return do("observe", source="production-db", text=f"seen {purpose}", **{"for": purpose})[:2]

    confirmed(server, "by-hand")
    do("change", text="restart the worker", done=True, kind="mitigation", affects=["live-api"])
    do("hypothesis", action="skip-model", would_check="two rivals", may_miss="joint causes")
    assert "refused" in server.refusal(
        "hypothesis", case="by-hand", action="skip-model", reply="ok"
    )
    do("hypothesis", action="skip_model", reply="yes, skip the model")
    do("hypothesis", action="assume", name="build", claim="it runs this", falsifier="another hash")
    build = look("build")
    do("hypothesis", name="old", negates="build", chain=CHAIN, falsifier="the same hash")
    do("hypothesis", action="mark", name="old", status="rejected", evidence=[build])
    do("hypothesis", name="queue", chain=CHAIN, falsifier="it never filled", observable="its depth")
    do("hypothesis", action="mark", name="queue", status="compatible", evidence=[look("queue")])
    do("review", equivalence="one survivor", **REVIEW)
    assert "TC34" in server.refusal("accept", case="by-hand")
    do("review", action="waive", condition="TC34", reason="the pager came first")
    do("review", action="note", text="It began in March.", doubt=["one region only"])
    verdict = do("accept")
    assert all(word in verdict for word in ("Accepted queue", "no-model", "waived"))
    assert "the pager came first" in do("status", action="log") + do("status", action="audit")
    assert "by-hand" in do("status", action="list")


def test_a_case_is_closed_on_stdio_with_no_case_named():
    sent = lines(
        call("open", {"slug": "drops", "symptom": "orders go missing"}),
        call("model"),
        call("accept", {"action": "close", "inconclusive": "the logs are gone"}),
        call("status"),
    )
    found = [reply for _, reply in replies(piped(sent, "mcp"))]
    assert all(reply["result"].keys() == {"content"} for reply in found)
    assert "[hypotheses." in text_of(found[1]) and "inconclusive" in text_of(found[3])


def test_no_tool_runs_a_command_or_reads_a_path(scratch):
    story = Story().opened()
    story("observe --for symptom --source production-db -- 'echo 96 | tee ran'")
    story.model(MODEL.replace("cat world/build", "touch ran"))
    (scratch / "ran").unlink()
    (scratch / "private.als").write_text("sig Private {}")
    named = MODEL.replace("format = 1", 'format = 1\nalloy = "private.als"')
    with serving(scratch) as client:
        for tool, arguments, words in [
            ("observe", {"source": "live-api", "command": ["touch ran"]}, "no tool runs"),
            ("observe", {"source": "live-api", "file": "world/build"}, "no tool runs"),
            ("observe", {"again": "E1", "trust": True}, "unknown observe argument"),
            ("observe", {"again": "E1"}, "say what was seen"),
            ("observe", {"check": "build"}, "say what was seen"),
            ("observe", {"action": "run"}, "unknown observe action"),
            ("run", {"check": "build"}, "Unknown tool"),
            ("status", {"action": "report", "html": "ran"}, "unknown report argument"),
            ("model", {"file": "model.toml"}, "no tool runs"),
            ("model", {"text": named}, "Pass that file's text"),
        ]:
            assert words in client.refusal(tool, **arguments)
        client.text("model", text=MODEL.replace("cat world/build", "touch ran; echo same"))
    assert "--trust" in story.text("run build", code=1)
    assert not (scratch / "ran").exists()


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("open", {"slug": "x"}, "symptom is required"),
        ("open", {"slug": "x", "symptom": 7}, "symptom must be a string"),
        ("open", {"slug": "x", "symptom": "s", "kind": "fix"}, "kind must be a list"),
        ("open", {"slug": "x", "symptoms": "s"}, "Did you mean symptom?"),
        ("open", {"slug": "../x", "symptom": "s"}, "../x"),
        ("accept", {"mitigated": "a restart"}, '"action": "close"'),
        ("status", {"action": ["log"]}, "Valid: status, next"),
        ("status", {"case": "absent"}, "absent"),
    ],
)
def test_a_bad_argument_is_explained_and_nothing_is_written(server, tool, arguments, words):
    before = server.count()
    assert words in server.refusal(tool, **arguments)
    assert server.count() == before


def test_a_long_reply_comes_in_pages_that_lose_nothing(server):
    confirmed(server, "long")
    rows = [f"row {number} of the log, é" for number in range(2200)]
    server.text("observe", case="long", source="production-logs", text="\n".join(rows))
    pages = []
    while not pages or "For the next" in pages[-1]:
        pages.append(
            server.text("status", action="show", case="long", record="E2", page=len(pages) + 1)
        )
    assert len(pages) > 2 and all(len(page.encode()) < PAGE_BYTES + 100 for page in pages)
    assert [line.strip() for line in "\n".join(pages).splitlines() if "the log, é" in line][
        -2200:
    ] == rows


def test_a_shared_server_never_guesses_the_case(scratch):
    with Project() as project:
        secrets = token(project, "ci").secret, token(project, "viewer", read_only=True).secret
    with serving(scratch, "serve", "--port", "0", "--require-token") as stranger:
        ci, viewer = (Client(stranger.url, secret) for secret in secrets)
        confirmed(ci, "drops")
        assert "pass `case`" in ci.refusal("taint", record="E1", reason="wrong case")
        assert "read-only" in viewer.refusal("taint", case="drops", record="E1", reason="no")
        assert "ci" in viewer.text("status", action="show", case="drops", record="E1").split()


@pytest.mark.parametrize(
    ("suggestion", "expected"),
    [
        (
            step("run", "depth").because("0.9 bits: ./it's.sh"),
            'observe {"case": "c", "check": "depth", "t',
        ),
        (
            step("observe", again="E1", command="COMMAND"),
            'observe {"case": "c", "again": "E1", "text"',
        ),
        (step("model", "my model.toml"), 'model {"case": "c", "text": "..."}'),
        (step("accept", "a", "b"), 'accept {"case": "c", "names": ["a", "b"]}'),
        (step("open", "SLUG", symptom="..."), 'open {"slug": "SLUG", "symptom": "..."}'),
        (step("use", "other"), 'status {"case": "other"}'),
        (
            step("change", "...", kind="fix", done=True),
            'change {"case": "c", "text": "...", "kind": "fix", "done": true}',
        ),
        (
            step("mark", "q", "STATUS", evidence="E3"),
            'hypothesis {"action": "mark", "case": "c", "name": "q", "status": "STATUS", '
            '"evidence": ["E3"]}',
        ),
    ],
)
def test_a_step_becomes_a_tool_call(suggestion, expected):
    assert call_for(suggestion, "c").startswith(expected)


@pytest.mark.parametrize("suggestion", ["", None, step("seal"), "git status"])
def test_other_advice_has_no_call(suggestion):
    assert call_for(suggestion, "c") is None
