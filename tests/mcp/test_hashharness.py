"""`ruleout hashharness`, started as hashharness would be."""

import json
import shutil

import pytest

from tests.mcp.harness import (
    SCHEMA,
    call,
    headed,
    lines,
    note,
    piped,
    replies,
    request,
    serving,
    text_of,
)
from tests.mcp.test_store_tools import NAMES, wire_check
from tests.support import ruleout, shared

HTTP = {"HASHHARNESS_MCP_TRANSPORT": "http", "HASHHARNESS_HTTP_PORT": "0"}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_has_hashharness_name_and_only_its_tools(scratch):
    (scratch / "data" / "items").mkdir(parents=True)
    (scratch / "data" / "items" / "prices.json").write_text("the project's own data")
    sent = headed(request("initialize")) + headed(request("tools/list"))
    (_, greeting), (kind, listing) = replies(piped(sent, "hashharness"))
    assert (kind, greeting["result"]["serverInfo"]["name"]) == ("headed", "hashharness")
    assert [tool["name"] for tool in listing["result"]["tools"]] == NAMES.split()


def test_over_http_it_replays_the_recorded_exchanges(scratch):
    settings = HTTP | {
        "HASHHARNESS_HTTP_HOST": "127.0.0.2",
        "HASHHARNESS_WAL_CHECKPOINT_WRITES": "0",
    }
    with serving(scratch, "hashharness", env=settings) as client:
        assert client.address.startswith("127.0.0.2:")
        wire_check(client.url)
        assert client.send(request("ping"), path="/else").status == 404
    assert (scratch / ".ruleout" / "ledger.db").exists()


@pytest.mark.parametrize("sample", ["sqlite-store.db", "files-store"])
def test_old_data_is_imported_once_left_untouched_and_found_from_any_folder(scratch, sample):
    original, data = shared(f"data/hashharness/{sample}"), scratch / "old data" / sample
    data.parent.mkdir()
    (shutil.copytree if original.is_dir() else shutil.copy)(original, data)
    before = contents(data.parent)
    settings = HTTP | {
        "HASHHARNESS_DATA_DIR": str(data),
        "HASHHARNESS_STORAGE_BACKEND": "filesystem" if original.is_dir() else "sqlite",
    }
    with serving(scratch, "hashharness", env=settings) as client:
        assert "Imported 25 records" in client.process.stderr.readline()
        head = client.data("get_schema_history")["versions"][-1]["record_sha256"]
        assert client.data("verify_work_package", work_package_id="kiln-overshoot")["ok"]
        client.data("set_schema", schema=SCHEMA, expected_prev=head)
        client.data("create_item", **note("written after the move"))
    (scratch / "elsewhere").mkdir()
    settings["HASHHARNESS_MCP_TRANSPORT"] = "stdio"
    sent = lines(call("find_items", {"limit": 99}), call("get_schema")).decode()
    again = ruleout("hashharness", cwd=scratch / "elsewhere", env=settings, stdin=sent)
    found, schema = (json.loads(text_of(reply)) for _, reply in replies(again.stdout.encode()))
    assert (len(found["items"]), schema, again.stderr) == (26, SCHEMA, "")
    after = contents(data.parent)
    assert {path: after[path] for path in after if f"{sample}.ruleout" not in path.parts} == before


def test_the_default_folder_is_imported_again_if_the_store_is_gone(scratch):
    shutil.copytree(shared("data/hashharness/files-store"), scratch / "data")
    for _ in range(2):
        assert "Imported 25" in ruleout("hashharness", stdin="").stderr
        (scratch / ".ruleout" / "ledger.db").unlink()


def test_data_that_cannot_be_imported_stops_the_start(scratch):
    (scratch / "old.db").write_text("not a database")
    done = ruleout("hashharness", env={"HASHHARNESS_DATA_DIR": "old.db"}, stdin="")
    assert done.returncode == 2 and "old.db" in done.stderr


@pytest.mark.parametrize("name", ["MCP_TRANSPORT", "STORAGE_BACKEND", "HTTP_PORT", "MAX_INFLIGHT"])
def test_a_bad_variable_is_named(name):
    done = ruleout("hashharness", env={f"HASHHARNESS_{name}": "-x"}, stdin="")
    assert done.returncode == 2 and f"HASHHARNESS_{name} must be" in done.stderr
