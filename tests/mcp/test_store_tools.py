"""hashharness's tools: the recorded exchanges, and the faults that must not carry over."""

import json
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from ruleout import limits
from ruleout.ledger import Draft, open_store
from tests.mcp.harness import SCHEMA, note, request, serving, text_of
from tests.support import shared

NAMES = """set_schema get_schema get_schema_history get_schema_version create_item
submit_report_and_finish find_items get_item_by_hash get_item_by_record_sha256 get_work_package
find_tip find_tips_bulk find_tips_where list_work_packages verify_work_package verify_chain
query_chain"""


def wire_check(url):
    done = subprocess.run(
        [sys.executable, shared("tools/wire-check"), url], capture_output=True, text=True
    )
    assert done.stdout == "133 passed, 0 failed\n", done.stdout + done.stderr


def step(text, prev=None, package="chain"):
    return note(text, type="Step", work_package_id=package, links={"prev": prev} if prev else {})


def nested(levels):
    value = {}
    for _ in range(levels - 1):
        value = {"k": value}
    return value


def test_every_recorded_exchange_replays(scratch):
    with serving(scratch) as client:
        wire_check(client.url)


def test_the_tools_are_listed_in_hashharness_order(server):
    tools = json.loads(server.send(request("tools/list")).body)["result"]["tools"][-17:]
    assert [tool["name"] for tool in tools] == NAMES.split()
    schema = tools[4]["inputSchema"]
    assert schema["required"] == ["type", "work_package_id", "title", "text"]
    assert schema["properties"]["return"]["enum"] == ["minimal", "full"]


@pytest.mark.parametrize("shape", ["minimal", "full"])
def test_the_text_is_laid_out_as_hashharness_does(server, shape):
    reply = server.reply("create_item", **note(f"é {shape}", unknown=1), **{"return": shape})
    payload = reply["result"]["structuredContent"]
    assert text_of(reply) == json.dumps(payload, indent=2, sort_keys=True)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"title": 7}, "title must be a string"),
        ({"title": None}, "title is required"),
        ({"text": ["a"]}, "text must be a string"),
        ({"work_package_id": {}}, "work_package_id must be a string"),
        ({"work_package_id": "w" * 2000}, "limit"),
        ({"return": "everything"}, "must be one of: minimal, full"),
        ({"attributes": []}, "attributes must be an object"),
        ({"attributes": {"ruleout": {"captured": True}}}, "reserved"),
        ({"attributes": nested(limits.NESTING_DEPTH + 1)}, "limit of 100"),
        ({"links": {"about": [7]}}, "sha256"),
        ({"created_at": None}, "server-stamped"),
        ({"text": "x" * (limits.RECORD_TEXT_BYTES + 1)}, "limit of 8,388,608"),
    ],
)
def test_a_bad_item_is_refused_in_prose_and_nothing_is_written(server, change, words):
    before = server.count()
    assert words in server.refusal("create_item", **note("refused") | change)
    assert server.count() == before


def test_the_deepest_allowed_attributes_read_back(server):
    attributes = nested(limits.NESTING_DEPTH)
    made = server.data("create_item", **note("deep", attributes=attributes))
    found = server.data("get_item_by_hash", text_sha256=made["text_sha256"])
    assert found["attributes"] == attributes


def test_every_argument_of_every_tool_refuses_a_wrong_type(server):
    fits = {"string": "x", "array": [], "object": {"a": 1}}
    before = server.count()
    for tool in json.loads(server.send(request("tools/list")).body)["result"]["tools"][-17:]:
        shapes = tool["inputSchema"]["properties"]
        needed = {k: fits[shapes[k]["type"]] for k in tool["inputSchema"].get("required", [])}
        for key, shape in shapes.items():
            for wrong in ([[]], True if shape["type"] != "boolean" else 1, 1.5):
                assert f"{key} must be" in server.refusal(tool["name"], **needed | {key: wrong})
    assert server.count() == before


def test_an_empty_list_of_fields_keeps_none(server):
    server.data("create_item", **step("alone", package="fields"))
    assert server.data("find_tip", work_package_id="fields", type="Step", fields=[]) == {}


def test_a_pathological_regex_ends(server):
    server.data("create_item", **note("a" * 5000 + "!", work_package_id="regex"))
    assert server.data("find_items", query="^(a+)+$", regex=True) == {"items": []}
    assert "linear" in server.refusal("find_items", query=r"(a)\1", regex=True)
    assert "too large" in server.refusal("find_items", limit=10**30)


def test_racing_writers_never_fork_a_chain(server):
    head = server.data("create_item", **step("start"))["record_sha256"]
    with ThreadPoolExecutor(16) as pool:
        raced = pool.map(
            lambda n: server.reply("create_item", **step(f"racer {n}", head)), range(16)
        )
        others = pool.map(lambda n: server.data("create_item", **note(f"beside {n}")), range(16))
        losers = [text_of(reply) for reply in raced if reply["result"].get("isError")]
        assert len(losers) == 15 and all("head moved" in text for text in losers)
        for made in others:
            assert server.data("get_item_by_hash", text_sha256=made["text_sha256"])
    assert server.data("get_work_package", work_package_id="chain")["item_count"] == 2


def test_a_long_chain_is_walked_and_damage_is_named(scratch):
    with open_store(str(scratch / "long.db")) as store:
        store.set_schema(SCHEMA, None)
        links = {}
        with store.transaction("w"):
            for number in range(1500):
                last = store.append(Draft("Step", "w", "t", f"step {number}", {}, links))
                links = {"prev": last.record_sha256}
    root = {"text_sha256": last.text_sha256}
    with serving(scratch, env={"RULEOUT_STORE": "long.db"}) as client:
        assert client.data("query_chain", **root)["item_count"] == 1500
        verdict = client.data("verify_chain", summary=True, **root)
        assert (verdict["ok"], verdict["checked_items"]) == (True, 1500)
        database = sqlite3.connect(scratch / "long.db")
        database.executescript("DROP TRIGGER records_stay; DELETE FROM records WHERE position = 9")
        database.close()
        assert "Item not found" in client.refusal("query_chain", **root)
        verdict = client.data("verify_chain", **root)
        assert not verdict["ok"] and "Item not found" in verdict["items"][-1]["errors"][0]
        assert not client.data("verify_work_package", work_package_id="w", summary=True)["ok"]


def test_a_deleted_store_is_noticed_before_the_next_write(scratch):
    with serving(scratch) as client:
        client.data("set_schema", schema=SCHEMA)
        client.data("create_item", **note("before"))
        shutil.rmtree(scratch / ".ruleout")
        assert "No schema set" in client.refusal("create_item", **note("after"))


def test_an_outage_is_an_error_and_never_reads_as_nothing_found(scratch):
    with serving(scratch) as client:
        shutil.rmtree(scratch / ".ruleout")
        (scratch / ".ruleout" / "ledger.db").mkdir(parents=True)
        assert client.reply("find_tip", work_package_id="w", type="Step")["error"]["code"] == -32000
        assert client.reply("create_item", **note("lost"))["error"]["code"] == -32000
