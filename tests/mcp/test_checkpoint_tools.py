"""The seven checkpoint tools."""

import json

import pytest

from ruleout.mcp_server.tools import PAGE_BYTES
from tests.mcp.harness import lines, piped, replies, request, serving


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """With no cases, between which a checkpoint would have to choose."""
    with serving(tmp_path_factory.mktemp("served")) as client:
        yield client


def test_the_seven_are_listed():
    [(_, reply)] = replies(piped(lines(request("tools/list")), "mcp", "--tools", "checkpoints"))
    assert [tool["name"] for tool in reply["result"]["tools"]] == [
        *(f"checkpoint_{verb}" for verb in ("create", "list", "get", "taint", "find_valid")),
        *("confidence_calculate", "confidence_propagate"),
    ]


def test_a_wrong_belief_is_tainted_and_work_resumes(server):
    def create(task, **more):
        made = server.data("checkpoint_create", task=task, confidence=1, chain="belief", **more)
        return made["checkpoint_id"]

    sound, wrong = create("read"), create("plan", assumptions=["ids are unique"])
    acted = create("act", external_state={"irreversible_actions": ["sent the mail"]})
    tainted = server.data("checkpoint_taint", reason="two share an id", **{"from": wrong})
    assert tainted["tainted"] == [wrong, acted]
    assert tainted["irreversible_actions"] == ["sent the mail"]
    assert server.data("checkpoint_find_valid", chain="belief")["checkpoint_id"] == sound
    assert server.data("checkpoint_get", checkpoint_id=acted)["checkpoint"]["tainted"] is True
    listed = server.data("checkpoint_list", chain="belief", tainted_only=True)["checkpoints"]
    assert [one["checkpoint_id"] for one in listed] == [wrong, acted]


def test_confidence_decays_and_multiplies(server):
    left = server.data("confidence_calculate", initial=0.9, decay_rate=0.1, age_minutes=10)
    assert left["confidence"] == pytest.approx(0.3311, abs=1e-4) and not left["meets_threshold"]
    assert server.data("confidence_propagate", confidences=[0.9] * 5)["confidence"] == 0.59049


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("checkpoint_get", {"checkpoint_id": "cp_xyz789"}, "Checkpoint not found: cp_xyz789"),
        ("checkpoint_create", {"task": "t", "confidence": "high"}, "must be a number"),
        ("checkpoint_create", {"task": "t", "confidence": 1, "watch": ["a"]}, "'watch'"),
        ("confidence_propagate", {"file": "numbers.txt"}, "'file'"),
        ("checkpoint_list", {"page": 0}, "page must be from 1"),
    ],
)
def test_a_failure_is_json_too(server, tool, arguments, words):
    failure = json.loads(server.refusal(tool, **arguments))
    assert failure["success"] is False and words in failure["error"]


def test_a_long_list_comes_in_pages_of_whole_checkpoints(server):
    for number in range(9):
        server.data(
            "checkpoint_create", task=f"{number} " + "word " * 1000, confidence=1, chain="long"
        )
    pages = server.data("checkpoint_list", chain="long")["pages"]
    texts = [server.text("checkpoint_list", chain="long", page=n + 1) for n in range(pages)]
    assert pages > 1 and max(map(len, texts)) < PAGE_BYTES + 100
    found = [one["sequence_number"] for text in texts for one in json.loads(text)["checkpoints"]]
    assert found == list(range(1, 10))
