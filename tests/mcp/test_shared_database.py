"""Several stateless servers on one PostgreSQL."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from ruleout.features.admin.token import token
from ruleout.ledger import open_store
from ruleout.project import Project
from tests.mcp.harness import SCHEMA, Client, call, note, request, serving, text_of
from tests.mcp.test_case_tools import REVIEW
from tests.mcp.test_store_tools import step, wire_check
from tests.postgres import cluster, postgres_url  # noqa: F401
from tests.story import MODEL

WORDS = ("serve", "--port", "0", "--require-token")


@pytest.fixture
def database(postgres_url):  # noqa: F811
    return postgres_url


@pytest.fixture
def pair(database, scratch):
    """Two servers, each in a folder of its own, and a client of each."""
    with Project(store=database) as project:
        secret = token(project, "ci").secret
    settings = {"RULEOUT_STORE": database}
    for name in "ab":
        (scratch / name).mkdir()
    with (
        serving(scratch / "a", *WORDS, env=settings) as one,
        serving(scratch / "b", *WORDS, env=settings) as two,
    ):
        clients = Client(one.url, secret), Client(two.url, secret)
        clients[0].data("set_schema", schema=SCHEMA)
        yield clients


def test_every_recorded_exchange_replays(database, scratch):
    with serving(scratch, env={"RULEOUT_STORE": database}) as client:
        wire_check(client.url)


def test_writers_on_two_servers_share_one_chain(pair, database):
    head = None
    with ThreadPoolExecutor(8) as pool:
        for turn in range(5):
            racers = [
                pool.submit(pair[n % 2].reply, "create_item", **step(f"{turn} {n}", head))
                for n in range(8)
            ]
            (won,) = (r.result() for r in racers if not r.result()["result"].get("isError"))
            head = json.loads(text_of(won))["record_sha256"]
            for client in pair:
                tip = client.data("find_tip", work_package_id="chain", type="Step")
                assert tip["record_sha256"] == head
    with Project(store=database) as project:
        token(project, "ci", revoke=True)
    assert [client.send(request("ping")).status for client in pair] == [401, 401]


def test_a_case_moves_between_servers_at_every_call(pair):
    calls = [
        ("open", {"slug": "drops", "symptom": "webhooks never become orders"}),
        ("scope", {"layer": "db-row", "query": "count the lost ones"}),
        ("observe", {"for": "symptom", "source": "production-db", "text": "96"}),
        ("model", {"text": MODEL}),
        ("observe", {"check": "build", "text": "same"}),
        *(("observe", {"check": f"{name}_seen", "text": "no"}) for name in ("lock", "cache")),
        ("observe", {"check": "queue_seen", "text": "yes"}),
        ("review", REVIEW),
        ("accept", {}),
        ("status", {"action": "report"}),
    ]
    said = [
        pair[number % 2].text(tool, case="drops", **arguments)
        for number, (tool, arguments) in enumerate(calls)
    ]
    assert "Accepted queue" in said[-2] and "queue" in said[-1]


def test_a_locked_package_holds_up_no_other(pair, database):
    with open_store(database) as store, closing(pair[0].connect()) as held:
        with store.transaction("w"):
            body = json.dumps(call("create_item", note("waits")))
            held.request("POST", "/mcp", body, pair[0].headers)
            pair[0].data("create_item", **note("goes ahead", work_package_id="other"))
            assert pair[0].count() == 1
        assert "record_sha256" in text_of(json.load(held.getresponse()))


def test_servers_outlive_a_lost_connection(pair, database, cluster):  # noqa: F811
    pair[0].data("create_item", **note("before"))
    name = database.rsplit("/", 1)[1].split("?")[0]
    cluster.sql(
        f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'"
    )
    pair[0].data("create_item", **note("after"))
    assert pair[1].count() == 2
