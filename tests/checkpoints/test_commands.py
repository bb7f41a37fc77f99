import json
import math
import shutil
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from ruleout import checkpoint
from ruleout.checkpoints import links as checkpoint_links
from ruleout.confidence import parse_decay
from ruleout.features.checkpoints import checkpoint as checkpoints
from ruleout.project import store
from tests.support import ruleout

CREATE = ("create", "--task", "a task", "--confidence", "0.9")
DECAY = ("confidence", "--initial", "0.9", "--decay-rate", "0.1")


def create(cli, *words, state=None):
    given = ("--external-state", json.dumps(state)) if state is not None else ()
    return cli(*CREATE, *words, *given)["checkpoint_id"]


def test_a_checkpoint_has_the_published_shape(cli):
    made = cli(*CREATE, "--assumptions", "a", "b", "--reasoning", "first", "then")
    assert made == {
        "success": True,
        "checkpoint_id": made["checkpoint_id"],
        "sequence": 1,
        "parent": None,
    }
    got = cli("get", made["checkpoint_id"])["checkpoint"]
    assert datetime.fromisoformat(got.pop("timestamp")).tzinfo
    assert got == {
        "checkpoint_id": made["checkpoint_id"],
        "sequence_number": 1,
        "parent_checkpoint": None,
        "state": {
            "task_description": "a task",
            "reasoning_chain": ["first", "then"],
            "confidence_score": 0.9,
            "assumptions": ["a", "b"],
        },
        "external_state": {"predictions_made": [], "irreversible_actions": []},
        "tainted": False,
        "taint_reason": None,
        "taint_timestamp": None,
    }


@pytest.mark.parametrize("state", [{}, {"z": [1, 2.5, None], "a": {"é": True, "tokens": 10**30}}])
def test_external_state_is_kept_as_given(cli, state):
    kept = cli("get", create(cli, state=state))["checkpoint"]["external_state"]
    assert json.dumps(kept) == json.dumps(state)


def test_reading_makes_no_store(cli):
    assert cli("find-valid") == {"success": True, "checkpoint_id": None, "checkpoint": None}
    assert cli("list", "--json")["checkpoints"] == []
    assert cli("diverged")["checkpoint_id"] is None
    assert cli("get", "cp_xyz789") == {"success": False, "error": "Checkpoint not found: cp_xyz789"}
    assert not cli("gate")["success"]
    assert list(Path().iterdir()) == []


def test_ids_by_prefix_and_by_hash(cli, project):
    ids = [create(cli) for _ in range(17)]
    whole = store(project).first("checkpoints/main").record_sha256
    for given in (ids[0][:11], ids[0][3:11].upper(), whole, f"cp_{whole}"):
        assert cli("get", given)["checkpoint_id"] == ids[0]
    shared = next(one[:4] for one in ids if sum(other[3] == one[3] for other in ids) > 1)
    assert "Ambiguous" in cli("taint", "--from", shared, "--reason", "r")["error"]
    assert "not found" in cli("get", store(project).first("checkpoints/main").text_sha256)["error"]


def test_listing(cli):
    ids = [create(cli, "--task", "red \x1b[31m\nalert") for _ in range(4)]
    cli("taint", "--from", ids[2], "--reason", "wrong")
    ids.append(create(cli))

    def listed(*words):
        return [one["checkpoint_id"] for one in cli("list", "--json", *words)["checkpoints"]]

    assert listed() == listed("--last", 10**30) == ids
    assert (listed("--last", 2), listed("--last", 0)) == (ids[3:], [])
    assert (listed("--tainted-only"), listed("--tainted-only", "--last", 1)) == (ids[2:4], ids[3:4])
    table = ruleout("checkpoint", "list").stdout.splitlines()
    assert [line.split()[2] for line in table] == ["PARENT", "-", "1", "2", "3", "2"]
    assert table[3].endswith("TAINTED  red alert (wrong)")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ((), "required"),
        (("frobnicate",), "invalid choice"),
        (CREATE[:3], "--confidence"),
        ((*CREATE, "--confidence", "1.5"), "between 0 and 1"),
        ((*CREATE, "--confidence", "-0.1"), "between 0 and 1"),
        ((*CREATE, "--confidence", "nan"), "between 0 and 1"),
        ((*CREATE, "--confidence", "high"), "must be a number"),
        ((*CREATE, "--task", " "), "the task is missing"),
        ((*CREATE, "--external-state", "{broken"), "not valid JSON"),
        ((*CREATE, "--external-state", '{"a": NaN}'), "NaN"),
        ((*CREATE, "--external-state", '{"a": 1e999}'), "not valid JSON"),
        ((*CREATE, "--external-state", '{"a": 1, "a": 2}'), "two values"),
        ((*CREATE, "--external-state", '{"a": "\\ud800"}'), "surrogate"),
        ((*CREATE, "--external-state", "[1]"), "JSON object"),
        ((*CREATE, "--external-state", '{"a":' * 200 + "1" + "}" * 200), "nested"),
        ((*CREATE, "--external-state", "[" * 100_000), "nested"),
        ((*CREATE, "--decay", "0.1"), "unit"),
        ((*CREATE, "--decay=-1/min"), "0 or more"),
        ((*CREATE, "--watch", "missing.txt"), "missing.txt"),
        ((*CREATE, "--rests-on", "E1"), "no case is open"),
        ((*CREATE, "--chain", ""), "chain"),
        (("list", "--last", "-1"), "0 or more"),
        (("taint", "--reason", "r"), "either --from"),
        (("taint", "--from", "cp_1"), "reason"),
        (("taint", "--assumption", "never made"), "No checkpoint assumes"),
        (DECAY, "exactly one"),
        ((*DECAY, "--age-minutes", "1", "--age-hours", "1"), "exactly one"),
        ((*DECAY, "--age-days", "-1"), "the age"),
        ((*DECAY, "--age-days", "inf"), "the age"),
        ((*DECAY, "--age-days", "1,000"), "thousands"),
        ((*DECAY, "--age-days", "1", "--decay", "news"), "either --decay-rate"),
        ((*DECAY, "--age-days", "1", "--threshold", "2"), "the threshold"),
        (("confidence-chain",), "either"),
        (("confidence-chain", "0.9", "1.1"), "between 0 and 1"),
        (("confidence-chain", "--file", "missing.txt"), "cannot read"),
        (("diverged", "--actual", "nope"), "not valid JSON"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(cli, words, cause):
    assert cause in cli(*words)["error"]
    assert cli("list", "--json")["checkpoints"] == []


def test_decay(cli):
    for flag in ("--age-minutes", "--age-hours", "--age-days"):
        reply = cli(*DECAY, flag, 5)
        assert reply["confidence"] == pytest.approx(0.9 * math.exp(-0.5))
        assert not reply["meets_threshold"]
    assert cli(*DECAY, "--age-days", 0, "--threshold", 0.9)["meets_threshold"]
    by_preset = cli("confidence", "--initial", 1, "--decay", "market", "--age-hours", 1)
    assert by_preset["confidence"] == pytest.approx(math.exp(-6))
    assert parse_decay("news") == parse_decay("0,01 / hours") == 0.01 / 3600
    assert parse_decay("Historical") == 0.0001 / 86400
    assert cli("confidence-chain", *[0.9] * 5)["confidence"] == 0.59049


@pytest.mark.parametrize(
    "saved",
    [
        b"0.9\n0.5\n",
        b"Step confidences, 2026\r\n\r\n0,9\r\n0,5",
        "confidence\n90%\n50 %\n".encode("utf-16"),
        b'\xef\xbb\xbf"0,9"\n# a comment\n 5e-1;\n',
    ],
)
def test_a_file_of_confidences_as_people_save_it(cli, saved):
    Path("steps.txt").write_bytes(saved)
    assert cli("confidence-chain", "--file", "steps.txt")["confidence"] == 0.45


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("0.9\nhigh\n", "line 2"),
        ("O.9\n0.5\n", "line 1"),
        ("NaN\n0.5\n", "line 1"),
        ("parse: 0.9\n0.5\n", "line 1"),
        ("0.9,0.8\n", "one number"),
        ("0.9\n90\n", "line 2"),
        ("title\n", "no confidence"),
    ],
)
def test_an_unclear_file_of_confidences_is_refused(cli, saved, cause):
    Path("steps.txt").write_text(saved)
    assert cause in cli("confidence-chain", "--file", "steps.txt")["error"]


def test_the_gate(cli, monkeypatch):
    create(cli, "--confidence", 0.7)
    assert (cli("gate")["success"], cli("gate", "--irreversible")["success"]) == (True, False)
    fading = create(cli, "--decay", "market")
    assert cli("gate", "--irreversible")["success"]

    class Later(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.now(zone) + timedelta(minutes=5)

    monkeypatch.setattr(checkpoints, "datetime", Later)
    closed = cli("gate")
    assert not closed["success"] and closed["confidence"] == pytest.approx(0.546, abs=0.02)
    create(cli)
    cli("taint", "--from", fading, "--reason", "the market moved")
    assert "tainted" in cli("gate")["error"]


def test_a_watched_file_that_changes(cli, monkeypatch):
    Path("conf").mkdir()
    Path("conf/app settings").write_text("a")
    sound, pinned = create(cli), create(cli, "--watch", "conf/app settings")
    later = create(cli, "--watch", "conf/app settings")
    monkeypatch.chdir("conf")
    assert cli("diverged")["checkpoint_id"] is None
    Path("app settings").write_text("b")
    found = cli("diverged")
    assert (found["checkpoint_id"], found["recovery_point"], found["tainted"]) == (
        pinned,
        sound,
        [],
    )
    Path("app settings").unlink()
    found = cli("diverged", "--taint")
    assert (found["differences"][0]["actual"], found["tainted"]) == (None, [pinned, later])
    assert cli("diverged")["checkpoint_id"] is None


@pytest.mark.parametrize(
    ("states", "actual", "first", "key"),
    [
        ([{"a": 1}, {"a": 1, "b": 1}, {"b": 1}], {"a": 1.0, "b": 2}, 1, "b"),
        ([{"db": {"rows": 1, "up": True}}], {"db": {"up": 1}}, 0, "db.up"),
        ([{"a": 1}, {"a": 2}, {"a": 3}], {"a": 2}, 2, "a"),
        ([{"a": 1}, {"a": 2}], {"a": 3}, 0, "a"),
        ([{"a": 1}, {"a": 2}], {"a": 2}, None, None),
        ([{"db": None}, {"db": {"rows": 1}}], {"db": {"rows": 1}}, None, None),
        ([None], {"irreversible_actions": ["x"]}, None, None),
    ],
)
def test_state_against_the_actual(cli, states, actual, first, key):
    ids = [create(cli, state=state) for state in states]
    found = cli("diverged", "--actual", json.dumps(actual | {"typo": 1}))
    assert found["checkpoint_id"] == (None if first is None else ids[first])
    assert [one["key"] for one in found["differences"]] == ([key] if key else [])
    assert "typo" in found["not_compared"]


def test_a_taint_lists_what_cannot_be_undone(cli):
    lists = (["backup"], ["backup", "email"], None, ["backup", "email", "drop"], ["email"])
    ids = [create(cli, state=done and {"irreversible_actions": done}) for done in lists]
    reply = cli("taint", "--from", ids[1], "--reason", "r")
    assert reply["irreversible_actions"] == ["email", "drop", "email"]


def test_a_misremembered_assumption_gets_a_suggestion(cli):
    made = create(cli, "--assumptions", "The API is  up.")
    assert "Did you mean 'The API is up.'" in cli("taint", "--assumption", "API is")["error"]
    accented = create(cli, "--assumptions", "cafe\N{COMBINING ACUTE ACCENT}")
    assert cli("taint", "--assumption", "café")["tainted"] == [accented]
    assert cli("taint", "--assumption", "the api is up")["tainted"] == [made, accented]


def test_each_worktree_has_its_own_chain(cli, monkeypatch):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-C", "repo"]
    Path("repo").mkdir()
    for step in ("init -q", "commit -qm Start --allow-empty", "worktree add -q ../main"):
        subprocess.run([*git, *step.split()], check=True)
    monkeypatch.chdir("repo")
    first = create(cli)
    monkeypatch.chdir("../main")
    assert cli(*CREATE)["parent"] is None
    assert cli(*CREATE, "--chain", "main")["parent"] == first
    assert cli("get", first)["success"]


def test_lost_or_stale_views_are_made_again(cli):
    first = create(cli)
    shutil.copytree(".praescientia", "before")
    cli("taint", "--from", create(cli), "--reason", "r")
    for damage in ("rm -r .praescientia; cp -r before .praescientia", "rm -r .praescientia"):
        subprocess.run(damage, shell=True, check=True)
        create(cli)
        files = [json.loads(f.read_text()) for f in Path(".praescientia/checkpoints").iterdir()]
        files.sort(key=lambda one: one["sequence_number"])
        assert files == cli("list", "--json")["checkpoints"]
    Path(".praescientia/taint_log.json").write_text("[{")
    cli("taint", "--from", first, "--reason", "again")
    log = json.loads(Path(".praescientia/taint_log.json").read_text())
    assert [entry["reason"] for entry in log] == ["r", "again"]


def test_a_view_that_cannot_be_written_does_not_fail_the_write(cli):
    Path(".praescientia").write_text("in the way")
    assert "stale" in cli(*CREATE)["warning"]
    assert cli("find-valid")["checkpoint"]["sequence_number"] == 1


def test_a_redaction_reaches_the_views(cli, project):
    made = create(cli, "--task", "call Private Person")
    cli("taint", "--from", made, "--reason", "not Private Person")
    for number, record in enumerate(store(project).records("checkpoints/main"), 1):
        store(project).redact(record, "a name", f"N{number}")
        checkpoint_links.after_redaction(project, record)
    assert not any("Private" in f.read_text() for f in Path(".praescientia").rglob("*.json"))
    assert cli(*CREATE)["sequence"] == 2


def test_the_python_api_takes_python_values(project):
    made = checkpoint.create(
        project, task="t", confidence=1, assumptions="one", external_state={"n": 1}
    )
    assert checkpoint.get(project, made.checkpoint_id).checkpoint["state"]["assumptions"] == ["one"]
    assert checkpoint.diverged(project, actual={"n": 2}).checkpoint_id == made.checkpoint_id


def test_it_masks_secrets_with_the_standard_library_alone():
    """`-S` takes every installed package off the path."""
    Path("investigations").mkdir()
    Path("investigations/mask-patterns.txt").write_text(r"CUST-\d+")
    source = str(Path(checkpoint.__file__).parent.parent)
    state = '{"db": {"password": "hunter2Zx9"}, "who": ["CUST-77"], "n": 1}'
    for words in (
        (*CREATE, "--assumptions", "password=hunter2Zx9 works", "--external-state", state),
        ("diverged", "--actual", state),
        ("gate",),
        ("taint", "--assumption", "password=hunter2Zx9 works"),
        ("list",),
    ):
        bare = [sys.executable, "-S", "-m", "ruleout", "checkpoint", *words]
        subprocess.run(bare, env={"PYTHONPATH": source}, check=True, capture_output=True)
    stored = b"".join(file.read_bytes() for file in Path().rglob("*") if file.is_file())
    assert b"[masked:password] works" in stored
    assert b"hunter2Zx9" not in stored and b"CUST-77" not in stored


def test_the_chain_may_be_named_before_any_command_or_after_it(cli):
    made = cli("--chain", "side", *CREATE)["checkpoint_id"]
    assert cli("find-valid", "--chain", "side")["checkpoint_id"] == made
    assert cli("find-valid")["checkpoint_id"] is None
    assert cli("--chain", "side", "get", made)["checkpoint_id"] == made
    assert cli("confidence-chain", "0.5", "0.5", "--chain", "side")["confidence"] == 0.25
