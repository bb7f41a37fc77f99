"""An accounting among the other records: witnesses, taints, models, bundles and clones."""

import hashlib
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import ruleout
from ruleout.case import events as table
from ruleout.case.proofs.accountings import recorded
from ruleout.casework.cases import load_to_write
from ruleout.casework.pending import as_evidence, new_record
from ruleout.casework.writing import commit
from tests.accounting.incident import counts, events, save
from tests.agents.test_skills import blocks, follow
from tests.mcp.harness import serving
from tests.story import BASE, CHAIN, MODEL, rival
from tests.support import REPO, require

LOST = events((0, 100))


@pytest.fixture
def proved(incident):
    """E2 is the witness, E3 the cause's accounting and E4 a decoy's."""
    incident.lost(LOST)
    incident.witnessed("dropped", events((0, 120)))
    incident.account("deploy", events((0, 900)))
    assert incident("accept")["qualifiers"] == []
    return incident


def test_a_witness_added_later_clears_the_qualifier_and_runs_nothing(incident):
    incident.lost(LOST)
    incident.account("dropped", LOST)
    assert incident.accepted() == ["unwitnessed"]
    incident("audit --strict", 1)
    os.unlink("dropped.txt")
    incident(f"account dropped --witness {incident.see('queue full')}")
    assert incident("status")["verdict"] == "confirmed"
    incident("audit --strict")


@pytest.mark.parametrize(
    ("observing", "why"),
    [
        ("--source production-logs --text 'queue full'", "typed or pasted"),
        ("--source repo-code -- echo queue.put_nowait", "not direct"),
        ("--source production-logs -- true", "shows nothing"),
        ("--source production-logs -- echo 0", "shows nothing"),
        ("--source production-logs -- cat dropped.txt", "which records"),
        ("--again E1", "which records"),
    ],
)
def test_what_is_no_witness(incident, observing, why):
    incident.lost(LOST)
    incident.account("dropped", LOST)
    incident(f"observe {observing}")
    assert why in incident.refused("account dropped --witness E3")["message"]
    assert "which records" in incident.refused("account dropped --witness E2")["message"]


@pytest.mark.parametrize(
    ("label", "statuses"),
    [
        ("E1", ["active", "active"]),
        ("E2", ["compatible", "rejected"]),
        ("E3", ["active", "weakened"]),
        ("E4", ["compatible", "active"]),
    ],
)
def test_a_taint_reopens_what_rested_on_it(proved, label, statuses):
    assert proved(f'taint {label} --reason "the replica lagged"')["state"] == "open"
    assert list(proved.statuses.values()) == statuses
    if label == "E2":
        assert proved("accept")["qualifiers"] == ["unwitnessed"]
    else:
        proved("accept", 1)


def test_withdrawing_the_citation_of_a_witness_reopens_too(incident):
    incident.lost(LOST)
    incident.account("dropped", LOST)
    cited = incident(f"account dropped --witness {incident.see('queue full')}")["id"]
    incident.accepted()
    assert incident(f'taint {cited} --reason "it is of another day"')["state"] == "open"


def test_an_unrelated_taint_reopens_nothing(proved):
    assert proved(f'taint {proved.see("noise")} --reason "wrong host"')["state"] == "accepted"


def test_a_twin_reopens_the_case_and_cannot_be_withdrawn_out_of_sight(proved):
    twin = proved.account("eu_region", LOST)
    assert twin["state"] == "open"
    proved(f'taint {twin["id"]} --reason "it is in the way"')
    assert proved.refusal() == "TC18"


def test_a_mended_command_replaces_the_first(incident):
    incident.lost(LOST)
    assert incident.witnessed("dropped", [])["status"] == "rejected"
    assert counts(incident(f"account dropped -- {save('mended', LOST)}")) == (100, 100, 0, 0)
    assert incident.accepted() == []
    assert "accounted with 2 different commands" in incident.text("report")


def test_an_empty_list_alone_does_not_verify_the_fix(proved):
    proved('change "raise the cap" --kind fix --done --evidence E2')
    save("lost", [])
    proved("observe --again E1")
    status = proved("status")
    assert status["verdict"] == "confirmed" and "no later period" in status["fix"]


def test_a_symptom_in_transport_words_needs_no_liveness_check(incident):
    incident.lost(LOST, "--kind transport --kind fix --kind numeric")
    incident.witnessed("dropped", LOST)
    assert incident.accepted() == []


def modelled(incident, model=MODEL, **world):
    incident.world(**world).lost(LOST)
    incident.model(model)
    return incident


def test_modelled_rivals_must_be_accounted_or_refuted(incident):
    modelled(incident).witnessed("queue", LOST)
    assert incident.refusal() == "TC18"
    assert incident.account("lock", events((0, 900)))["status"] == "rejected"
    for check in ("build", "cache_seen"):
        assert f"ruleout run {check}" in [step["command"] for step in incident("next")["steps"]]
        incident(f"run {check}")
    assert incident.accepted() == []
    assert incident('taint cache_seen --reason "the wrong cache"')["state"] == "open"


def test_a_cause_outside_the_model_can_be_accounted(incident):
    modelled(incident, queue="no").witnessed("fresh", LOST)
    incident.run_all()
    assert incident.accepted() == []
    assert incident("status")["cause"] == ["fresh"]


def test_a_cause_can_have_both_proofs(incident):
    modelled(incident).run_all().reviewed()
    assert incident("accept")["proof"] == ["elimination"]
    incident.witnessed("queue", LOST)
    assert incident("accept")["proof"] == ["accounting", "elimination"]


def test_a_refuted_hypothesis_explains_nothing_however_well_it_fits(incident):
    modelled(incident).run_all().reviewed()
    reply = incident.witnessed("lock", LOST)
    assert (reply["status"], reply["unexplained"]) == ("rejected", 100)
    assert incident.refusal("lock") == "TC1"


def test_the_survivor_is_not_confirmed_against_its_own_counts(incident):
    modelled(incident).run_all().reviewed()
    incident.witnessed("queue", LOST[:40])
    assert incident.refusal() == "TC26"
    label = incident.account("queue", events((90, 900)))["id"]
    assert incident.refusal() == "TC1"
    incident(f'taint {label} --reason "wrong"')
    assert incident.refusal() == "TC26"


def test_withdrawing_bad_counts_qualifies_an_elimination(incident):
    modelled(incident).run_all().reviewed()
    incident(f'taint {incident.account("queue", events((90, 900)))["id"]} --reason "wrong"')
    reply = incident("accept")
    assert (reply["proof"], reply["qualifiers"]) == (["elimination"], ["withdrawn"])


def test_an_accounting_can_rule_out_a_rival_for_elimination(incident):
    modelled(incident, BASE + rival("queue") + rival("lock"), lock="yes")
    label = incident.account("lock", events((500, 600)))["id"]
    incident.run_all().reviewed()
    assert incident.statuses["lock"] == "rejected"
    assert incident("show lock")["fields"]["evidence"] == [label]


def test_a_bundle_is_decided_again_with_no_id_at_hand(proved):
    shutil.rmtree(".ruleout")
    said = proved.text("verify investigations/lost/case.jsonl")
    assert "dropped" in said


@pytest.mark.parametrize(
    "forged",
    [{"explained": 99, "spared": 21}, {"table": [[90, 1, 1, 1], [30, 0, 1, 1], [780, 0, 0, 1]]}],
)
def test_counts_that_do_not_add_up_fail_in_a_bundle(proved, forged, monkeypatch):
    with ruleout.Project() as project:
        case = load_to_write(project)
        cause, decoy = recorded(case.state)
        tables = {key: decoy.entry.facts["accounting"][key] for key in ("lists", "table")}
        facts = {"accounting": cause.entry.facts["accounting"] | tables | forged, "captured": True}
        made = new_record(case.state, table.ACCOUNTED(facts | {"rests_on": ["E1"]}), "forged")
        with monkeypatch.context() as forger:
            forger.setattr("ruleout.casework.writing._newly_blocking", lambda *_: [])
            commit(case, lambda now: as_evidence(now.state, made, "production-db", "direct"))
    proved("export forged.jsonl")
    assert "TC28" in proved.text("verify forged.jsonl", 1)


def test_a_clone_lists_the_ids_again_once_it_trusts_the_commands(proved, monkeypatch, scratch):
    shutil.copytree(".", f"{scratch}-clone", ignore=shutil.ignore_patterns(".ruleout"))
    monkeypatch.chdir(f"{scratch}-clone")
    assert proved("status")["verdict"] == "confirmed"
    proved("import investigations/lost/case.jsonl")
    proved("use lost")
    assert proved.refused("account dropped")["code"] == "untrusted"
    for asking in ("--unexplained", f'late --chain "{CHAIN}" -- echo evt_000001'):
        error = proved.refused(f"account {asking}")
        assert (error["code"], error["next"][:23]) == ("no-lists", "ruleout account --again")
    error = proved.refused("account --again")
    assert error["code"] == "untrusted"
    assert all(f"cat {name}.txt" in error["message"] for name in ("lost", "dropped", "deploy"))
    assert counts(proved(error["next"])) == (100, 100, 20, 0)
    assert proved("status")["verdict"] == "confirmed"
    assert proved("account --unexplained")["ids"] == []


def test_a_list_that_was_edited_on_disk_is_not_used(proved):
    for file in Path(".ruleout/ids").iterdir():
        file.write_text(file.read_text() + "\nevt_999999")
    assert proved.refused("account --unexplained")["code"] == "no-lists"


def everything_kept(incident):
    """All that is in the store, its spare copy, the case's folder and the report."""
    incident("report --html report.html")
    places = [Path(".ruleout"), Path("investigations"), Path(os.environ["XDG_STATE_HOME"])]
    files = [
        f for place in places for f in place.rglob("*") if f.is_file() and f.parent.name != "ids"
    ]
    return b"".join(file.read_bytes() for file in [*files, Path("report.html")]).decode("latin-1")


def test_no_id_enters_the_ledger_or_a_committed_file(incident):
    subprocess.run(["git", "init", "-q"], check=True)
    people = [f"patient{number}@clinic.example" for number in range(100)] + ["zebediah"]
    Path("noisy.sh").write_text('cat "$1"; sed "s/^/fetching /" "$1" >&2; exit "${2:-0}"')
    save("lost", people)
    opening = 'open lost --symptom "letters are lost" --source production-db --lists'
    incident(f"{opening} -- sh noisy.sh lost.txt")
    save("bounced", people[2:])
    incident(f'account bounced --chain "{CHAIN}" -- sh noisy.sh bounced.txt')
    incident.account("other", [f"visitor{number}@clinic.example" for number in range(9)])
    assert incident.refused("observe --again E2", 2)["next"] == "ruleout account bounced"
    incident("accept")
    incident("observe --for symptom --source production-db --lists -- sh noisy.sh lost.txt 3", 1)
    kept = everything_kept(incident)
    assert "pa******@******.******e" in kept
    assert not [word for word in ("patient", "visitor", "zebediah") if word in kept]
    tracked = subprocess.check_output(["git", "status", "--porcelain", "-uall"], text=True)
    assert ".ruleout" not in tracked
    assert {file.stat().st_mode & 0o777 for file in Path(".ruleout/ids").iterdir()} == {0o600}


def test_short_ids_cannot_be_guessed_from_their_digest(incident, monkeypatch, tmp_path_factory):
    digests = []
    for place in ("one", "two"):
        monkeypatch.chdir(tmp_path_factory.mktemp(place))
        incident.lost(["7"])
        incident("export case.jsonl")
        assert hashlib.sha256(b"7").hexdigest()[:16] not in Path("case.jsonl").read_text()
        digests += os.listdir(".ruleout/ids")
        assert digests[-1] in Path("case.jsonl").read_text()
    assert len(set(digests)) == 2


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("account", "give a NAME"),
        ("account --witness E1", "give a NAME"),
        ("account x --unexplained", "give a NAME"),
        ("account fresh -- cat a", "needs --chain"),
        (f'account fresh --chain "{CHAIN}"', "needs --chain and a command"),
        ("account fresh --chain short -- cat a", "four parts"),
        (f'account fresh --chain "{CHAIN}" --source repo-code -- cat a', "unknown source"),
        (f'account fresh --chain "{CHAIN}" --evidence E1 -- cat a', "--witness"),
        ("account --usual -1 --evidence E1", "below the 100"),
    ],
)
def test_bad_input(incident, line, said):
    incident.lost(LOST)
    assert said in incident.refused(line, 2)["message"]


def test_a_case_with_no_list_is_told_how_to_get_one(story):
    story.confirmed()
    error = story.refused(f'account x --chain "{CHAIN}" -- echo a')
    assert "--lists" in error["next"]
    assert any("--lists" in step["command"] for step in story("next")["steps"])


def test_the_python_api(incident):
    incident.lost(LOST)
    with ruleout.Project() as project:
        reply = ruleout.account(project, "dropped", chain=CHAIN, command=save("some", LOST[1:]))
        assert (reply.explained, reply.unexplained) == (99, 1)
        assert ruleout.account(project, unexplained=True).ids == LOST[:1]


def test_a_witness_that_quotes_ids_is_pointed_out_and_can_be_redacted(incident):
    incident.lost(LOST)
    reply = incident.account("dropped", LOST, f"--witness {incident.see('dropping evt_000007')}")
    assert "E2 quotes 1 of the ids" in str(reply["notes"])
    incident.accepted()
    incident('redact E2 --reason "it names a customer"')
    assert "evt_000007" not in Path("investigations/lost/case.jsonl").read_text()
    assert incident("report")["verdict"] == "confirmed"


def test_redacting_a_list_deletes_it(proved):
    for left, label in zip((2, 1, 0), ("E4", "E3", "E1"), strict=True):
        proved(f'redact {label} --reason "it is personal"')
        assert len(os.listdir(".ruleout/ids")) == left
    assert proved("report --html page.html")["verdict"] == "confirmed"
    assert "not whole on record" in proved.refused("account dropped", 2)["message"]


def test_mcp_shows_an_accounting_and_runs_none(incident):
    incident.lost(LOST)
    incident.account("dropped", LOST[:70])
    with serving(Path.cwd()) as server:
        assert "dropped explains 70 of 100" in server.text("status")
        assert "30 of 100 are unexplained" in server.text("status", action="report")
        assert "Unknown tool" in server.refusal("account", name="dropped")
        assert "ruleout account dropped" in server.refusal("observe", again="E2")
        accepted = server.text("accept", partial=True, alternative="never sent")
        assert "partial, unwitnessed (by accounting)" in accepted
    assert len(incident("status")["evidence"]) == 2


@pytest.mark.outside
def test_the_skills_example_is_confirmed(story):
    require(shutil.which("sqlite3"), "sqlite3")
    (day,) = re.findall(r'(?s)title="day.sh"\n(.*?)```', (REPO / "docs/accounting.md").read_text())
    subprocess.run(["sh", "-c", day.replace("70000, 900", "900, 900")], check=True)
    printed = follow(story, *blocks("ruleout/references/accounting.md", "sh"))
    assert "Accepted full_queue: confirmed by accounting" in printed


def test_a_recheck_verifies_it_and_gives_its_counts(proved):
    (entry,) = proved("recheck --summary summary.md")["cases"]
    assert (entry["result"], entry["claim"]["verdict"]) == ("skipped", "confirmed by accounting")
    assert "0 of 100 are unexplained" in Path("summary.md").read_text()
    assert "of `the symptom`, by `cat lost.txt`" in Path("summary.md").read_text()
    assert "`ruleout account --again --case lost`" in Path("summary.md").read_text()
    assert proved("account --again --case lost")["unexplained"] == 0
