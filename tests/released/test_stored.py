"""What the release stored opens whole, verifies, keeps its verdicts, and can be carried on."""

import json
import lzma
import shutil
from hashlib import sha256
from pathlib import Path

import pytest

from tests.released.breaks import unplanned
from tests.released.calling import FROZEN, REVIEW, ask, call, do, world
from tests.released.comparing import differences

RELEASED = json.loads(lzma.decompress((FROZEN / "replies.json.xz").read_bytes()))
CASES = RELEASED["cases"]
EVENTS = {
    *("opened", "scoped", "kinds", "noted", "observed", "modelled", "proposed", "skipped"),
    *("assumed", "stated", "marked", "reviewed", "changed", "tainted", "waived", "accepted"),
    *("closed", "redacted"),
}
DIGESTS = {
    "project.tar.xz": "d740bcbe37855e3644c3a02573a2becaa43a623fd1e319004e6f938a135538eb",
    "replies.json.xz": "e746cb31ad4c9e81ca5f1f7311b37d15a801b0bbb38d76649eb5c64463462511",
    "bdf9de4-project.tar.xz": "22e3ea69cc02aa6dc63380d26611f475b3878a03fac2f91e9f3229b8d7145d11",
    "bdf9de4-surface.json": "4a5d7074fa75c493bac11b9088db01ec3c9b574e6cedad06f385558d92037529",
}


def released(case, question):
    return CASES[case][f"{question} --case {case}"]["reply"]


CONDITIONS = {one["id"] for one in released("confirmed", "audit")["conditions"]}


def broken(answers):
    """How today's answers fall short of these released ones."""
    found = []
    for line, then in answers.items():
        code, printed = call(line)
        now = {"exit": code, "reply": json.loads(printed)}
        accepted = then["reply"].get("state") == "accepted"
        if not accepted and "edition" in then["reply"]:  # an open case meets the current one
            now["reply"]["edition"] = then["reply"]["edition"]
        found += differences(then, now, f"{line}: ", None if accepted else CONDITIONS)
    return unplanned(found)


def only(case, *commands):
    return {line: then for line, then in CASES[case].items() if line.split()[0] in commands}


def test_nothing_frozen_was_regenerated():
    assert {name: sha256((FROZEN / name).read_bytes()).hexdigest() for name in DIGESTS} == DIGESTS


def test_the_samples_hold_every_event_and_raw_records(project):
    lines = [line for path in project.glob("bundles/*") for line in path.read_bytes().splitlines()]
    records = [entry["record"] for entry in map(json.loads, lines) if "record" in entry]
    events = {record["attributes"].get("ruleout", {}).get("event") for record in records}
    assert len(EVENTS) == 18
    assert events == EVENTS | {None}


@pytest.mark.parametrize("case", CASES)
def test_a_case_reads_and_verifies_as_it_did(project, case):
    assert broken(CASES[case]) == []


def test_the_store_and_its_checkpoints_read_as_they_did(project):
    assert broken(RELEASED["store"] | RELEASED["checkpoints"]) == []


def test_every_bundle_imports_and_reads_the_same_decades_later(project, monkeypatch):
    shutil.rmtree(".ruleout")
    monkeypatch.setattr("time.time", lambda: 4e9)
    for case in CASES:
        do(f"import bundles/{case}.jsonl")
        assert broken(only(case, "status")) == []


def test_the_store_imports_into_another(project):
    Path(".ruleout").rename("old")
    do("import old/ledger.db")
    assert broken(RELEASED["checkpoints"]) == []
    assert do("verify")["records"] == RELEASED["store"]["verify"]["reply"]["records"]


def test_a_clone_with_no_store_verifies_and_audits_the_committed_folders(project):
    shutil.rmtree(".ruleout")
    assert {seal["case"] for seal in do("verify")["seals"]} == set(CASES)
    for case in ("confirmed", "qualified", "doubtful-number", "surplus-rival", "symptom-of-zero"):
        assert broken(only(case, "audit")) == []


def test_the_checkpoint_folder_imports(project):
    shutil.rmtree(".ruleout")
    do("import .praescientia")
    then = RELEASED["checkpoints"]["checkpoint list"]["reply"]["checkpoints"]
    now = {one["checkpoint_id"]: one for one in do("checkpoint list")["checkpoints"]}
    for one in then:
        kept = {key: one[key] for key in ("state", "external_state", "timestamp", "tainted")}
        assert list(differences(kept, now[one["checkpoint_id"]])) == []


def test_the_open_case_is_carried_on_to_a_verdict(project):
    # Recording the same model again keeps the observations only if their signatures still hold.
    do("model investigations/mid-flight/model.toml")
    assert do("status")["hypotheses"] == released("mid-flight", "status")["hypotheses"]
    do("run queue_seen --trust", REVIEW, "accept")
    status = do("status")
    assert (status["verdict"], status["cause"]) == ("confirmed", ["queue"])
    do("audit --strict", "verify", "verify investigations/mid-flight/case.jsonl")


def test_the_open_case_is_carried_on_under_its_stored_model(project):
    do("run queue_seen --trust", REVIEW)
    assert do("accept")["candidates"] == [["queue"]]


def test_a_taint_reaches_the_stored_checkpoints(project):
    newest = do("checkpoint find-valid")["checkpoint_id"]
    assert do('checkpoint create --task "Go on" --confidence 0.9')["parent"] == newest
    do('taint E2 --reason "the wrong host"')
    assert ask("checkpoint find-valid")["checkpoint_id"] is None


def test_an_accepted_case_takes_its_fix(project):
    do("use confirmed", 'change "raised the cap" --kind fix --done')
    world(symptom=0)
    do("observe --again E1 --trust")
    status = do("status")
    assert (status["verdict"], status["fix"][:17]) == ("confirmed", "The fix C1 worked")
    do("audit --strict", "seal", "verify investigations/confirmed/case.jsonl")


@pytest.mark.parametrize(
    ("now", "kept"),
    [
        ({"new": 1, "next": ["other"], "conditions": [{"id": "N"}, {"id": "A", "ok": 1}]}, True),
        ({"qualifiers": ["doubtful"]}, False),
        ({"failing": ["N"]}, False),
        ({"conditions": [{"id": "A", "ok": 0}]}, False),
        ({"conditions": []}, False),
        ({"next": "a string"}, False),
        ({"fix": "The fix C1 did not work."}, False),
    ],
)
def test_the_comparison_allows_additions_and_nothing_else(now, kept):
    then = {"qualifiers": [], "failing": [], "next": [], "conditions": [{"id": "A", "ok": 1}]}
    then["fix"] = "The fix C1 worked."
    assert (list(differences(then, then | now)) == []) == kept


def test_no_released_case_is_damaged_for_being_written_in_other_words(project):
    shutil.rmtree(".ruleout")
    found = {entry["case"]: entry["result"] for entry in ask("recheck")["cases"]}
    assert set(found) == set(CASES) and set(found.values()) == {"skipped", "qualified"}
    for case, result in found.items():
        audit = ask(f"audit --strict --case {case}")
        assert (result == "qualified") == (audit["state"] == "accepted" and not audit["ok"]), case
