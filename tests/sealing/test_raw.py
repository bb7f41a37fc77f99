"""`ruleout record`, into the local store and through real servers, and cases fetched from them."""

import json
import os
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ruleout.casework import remote
from ruleout.errors import BadInput, Conflict, Damage, NotFound, Refused, Unavailable
from ruleout.features.admin.token import token
from ruleout.features.hashharness.record import record
from ruleout.ledger import Draft, open_store
from ruleout.project import Project, store
from tests.mcp.harness import serving
from tests.sealing.stores import SCHEMA, digest, fill, item, unguarded
from tests.support import ruleout

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    with serving(folder) as client:
        yield client.url, str(folder / ".ruleout/ledger.db")


@pytest.fixture
def server_store(served, monkeypatch):
    monkeypatch.setenv("HASHHARNESS_HTTP_URL", served[0])
    with open_store(served[1]) as opened:
        yield opened


@pytest.fixture(params=["local", "server"])
def destination(request):
    if request.param == "server":
        yield request.getfixturevalue("server_store")
        assert not os.path.exists(".ruleout")
    else:
        with Project() as project:
            yield store(project, create=True)


def write(kind, text, case="drops", **flags):
    with Project() as project:
        return record(project, kind, work_package_id=case, title=kind, text=text, **flags)


def test_each_type_is_written_with_its_attributes_and_links_by_either_hash(destination):
    report = write("report", "v1", version=1, step="0", prev_report="")
    claim = write("hypothesis-event", "H0", event_seq=0, prev_hyp=report.text_sha256)
    seen = [
        write("evidence", f"E{n}", producer_identified=True, parent_hyp_event=claim.record_sha256)
        for n in (1, 2)
    ]
    model = write("model-change", "M1", model_id="M1", prev_model=report.text_sha256.upper())
    cited = f"{seen[0].text_sha256}, {seen[1].record_sha256}"
    write("hypothesis-event", "out", cited_evidence=[cited], supersedes=claim.text_sha256)
    stored = destination.records("drops")
    assert [each.attributes for each in stored[:3]] == [
        {"version": 1, "step": "0"},
        {"event_seq": 0},
        {"producer_identified": True},
    ]
    assert (model.id, model.text_sha256) == ("M1", digest("M1"))
    assert stored[4].links == {"prevModel": report.record_sha256}
    assert stored[5].links["citedEvidence"] == [each.record_sha256 for each in seen]
    assert stored[5].links["supersedes"] == claim.record_sha256


def test_the_command_prints_the_hash_of_the_masked_text(destination):
    flags = ["--title", SECRET, "--text", f"saw {SECRET}", "--verdict", SECRET]
    done = ruleout("record", "evidence", "--work-package-id", "masked", *flags)
    (stored,) = destination.records("masked")
    assert done.stdout == digest(stored.text) + "\n"
    assert stored.text.startswith("saw [masked:")
    assert SECRET not in json.dumps(stored.item())


def test_other_peoples_types_are_kept(destination):
    destination.ensure_types({"Task": {}})
    write("report", "beside tasks", "tasks")
    assert {"Task", "Report", "Evidence"} <= destination.schema()["types"].keys()


def test_a_refusal_names_its_cause_and_writes_nothing(destination):
    first = write("report", "only once", "strict").text_sha256
    for kind, text, flags, error, message in [
        ("report", "only once", {"prev_report": first}, Conflict, "already exists"),
        ("report", "a fork", {}, Conflict, "must equal current head"),
        ("evidence", "x", {"parent_hyp_event": first}, BadInput, "expects"),
        ("evidence", "x", {"parent_hyp_event": "0" * 64}, NotFound, "target not found"),
        ("evidence", "x", {"parent_hyp_event": "H1"}, BadInput, "64 hex digits"),
        ("evidence", "x", {"severity": "normal"}, BadInput, "--severity does not apply"),
        ("evidence", "\udcff", {}, BadInput, "surrogate"),
        ("evidense", "x", {}, NotFound, "Did you mean evidence"),
    ]:
        with pytest.raises(error, match=message):
            write(kind, text, "strict", **flags)
    assert destination.count("strict") == 1


def test_a_fetched_case_has_the_servers_records_in_the_servers_order(server_store):
    fill(fill(server_store, "fetched"), "linked")
    target = server_store.records("linked")[1]
    own = {"ruleout": {"v": 1, "event": "other", "label": "N1"}}
    link = {"parentHypEvent": target.record_sha256}
    server_store.append(Draft("Evidence", "fetched", "", "captured", own, link))
    server_store.redact(target, "a secret", "N1")
    copy = remote.fetched(Project(), "fetched")
    assert [r.item() for r in copy.records("fetched")] == [
        r.item() for r in server_store.records("fetched")
    ]
    with pytest.raises(NotFound, match="no work package 'absent'"):
        remote.fetched(Project(), "absent")


@pytest.mark.parametrize(
    ("case", "edit", "message"),
    [
        ("edited", "UPDATE records SET text = 'x' WHERE {} AND ordinal = 3", "text_sha256"),
        ("cut", "DELETE FROM records WHERE {} AND ordinal = 5", "record 5 is missing"),
    ],
)
def test_damage_on_the_server_surfaces(server_store, case, edit, message):
    fill(server_store, case)
    unguarded(server_store.name, edit.format(f"package = '{case}'"))
    with pytest.raises(Damage, match=f"TC30.*{message}"):
        remote.fetched(Project(), case)


def test_a_token_is_sent_and_its_name_becomes_the_writer(scratch, monkeypatch):
    with Project() as project:
        made = token(project, "ci")
        with serving(scratch, "serve", "--port", "0", "--require-token") as client:
            monkeypatch.setenv("HASHHARNESS_HTTP_URL", client.url)
            with pytest.raises(Unavailable, match=r"401.*RULEOUT_TOKEN"):
                write("report", "v1")
            monkeypatch.setenv("RULEOUT_TOKEN", made.secret)
            write("report", "v1")
        assert [each.writer for each in store(project).scan()] == ["ci"]


@contextmanager
def answering(answer):
    """A server of the test's own, for what ruleout's would never say."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, body = answer(request["params"].get("name", request["method"]))
            self.send_response(status)
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            thread.join()


def result(payload):
    return 200, json.dumps({"result": {"content": [{"text": json.dumps(payload)}]}})


def test_a_busy_server_is_asked_again_but_not_for_ever():
    replies = [(502, ""), (503, ""), (504, ""), result({"types": {}}), *[(503, "busy")] * 6]
    with answering(lambda _: replies.pop(0)) as url:
        assert remote.Server(url).call("get_schema") == {"types": {}}
        with pytest.raises(Unavailable, match=r"503 \(busy\)"):
            remote.Server(url).call("get_schema")
    assert len(replies) == 1


@pytest.mark.parametrize("body", ["<html>", "[]", '{"result": {}}', '{"error": 1}', result([1])[1]])
def test_an_answer_of_another_kind_is_an_error(body):
    with answering(lambda _: (200, body)) as url, pytest.raises(Unavailable, match="not answer as"):
        remote.Server(url).call("get_schema")


def test_an_unusable_address_is_an_error():
    for url in ("127.0.0.1:1", "http://", "http://a:b@127.0.0.1/", "http://127.0.0.1:x"):
        with pytest.raises(BadInput, match="must look like"):
            remote.Server(url)
    with socket.socket() as silent, pytest.raises(Unavailable, match="Start the server"):
        silent.bind(("127.0.0.1", 0))
        remote.Server(f"http://127.0.0.1:{silent.getsockname()[1]}").call("get_schema")


def test_another_server_is_ordered_by_time_and_cannot_vouch_for_a_capture(monkeypatch):
    items = [item("later", 2, type="Evidence"), item("earlier", 1)]
    replies = {
        "get_work_package": {"items": items},
        "get_schema_history": {"versions": [SCHEMA]},
        "get_schema_version": SCHEMA,
        "verify_work_package": {"items": [{"ok": True}]},
    }
    greeting = 200, json.dumps({"result": {"serverInfo": {"name": "hashharness"}}})
    with answering(lambda name: result(replies[name]) if name in replies else greeting) as url:
        monkeypatch.setenv("HASHHARNESS_HTTP_URL", url)
        assert [r.text for r in remote.fetched(Project(), "kiln").scan()] == ["earlier", "later"]
        items.append(item("forged", 3, type="Evidence", attributes={"ruleout": {"captured": True}}))
        with pytest.raises(Refused, match=items[-1]["record_sha256"]):
            remote.fetched(Project(), "kiln")
