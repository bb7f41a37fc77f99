"""Two copies of a case are joined: nothing is lost, and both stores end with one history."""

import os
import random
import shutil
from pathlib import Path

import pytest

from ruleout.casework.cases import load
from ruleout.ledger import Draft
from ruleout.ledger.restoring import restore
from ruleout.ledger.signing.bundles import write_bundle
from ruleout.ledger.signing.notes import Signer
from ruleout.project import Project, store
from tests.handover.team import BUNDLE, FOLDER
from tests.postgres import cluster, postgres_url  # noqa: F401
from tests.story import CHAIN

pytestmark = pytest.mark.slow


@pytest.fixture
def pair(team):
    team.ann.confirmed()
    return team.pair()


@pytest.fixture
def apart(pair):
    """Both wrote an E2, and Ann has pushed hers."""
    ann, bob = pair
    assert ann.saw("what ann saw") == bob.saw("what bob saw") == "E2"
    ann.push()
    return ann, bob


def converged(*people):
    """Each pulls and writes nothing new, and all then seal the very same records."""
    roots = set()
    for person in people:
        person.pull()
        assert person.history() == people[0].history()
        roots.add(person("seal")["root"])
        assert person("verify")["ok"]
        person.git("checkout", "--", ".")
    assert len(roots) == 1


def test_a_conflict_names_its_remedy_everywhere_and_the_remedy_resolves_it(apart):
    ann, bob = apart
    bob.commit().pull(code=1)
    assert bob("status")["next"][0] == "ruleout import --merge"
    assert bob("verify", 1)["faults"][0]["next"] == "ruleout import --merge"
    assert bob(f"import {BUNDLE}", 1)["error"]["next"] == "ruleout import --merge"
    assert "import --merge" in bob.text("note meanwhile")
    said = bob.text("import --merge")
    assert "Merged 2 records" in said
    assert "their E2 is E3" in said
    assert f"next: git add {FOLDER}" in said
    assert not any("<<<<<<<" in file.read_text() for file in Path(FOLDER).iterdir())
    bob.push(note=None)
    ann.pull()
    assert "renumbered your records: E2 is E3" in ann.text("note thanks")
    assert ann("status")["evidence"] == {"E1": "96", "E2": "what bob saw", "E3": "what ann saw"}
    converged(ann.push(note=None), bob)


def test_a_copy_keeps_its_origin_and_its_time(apart):
    ann, bob = apart
    first, key = ann("show E2"), ann("seal")["key"]
    bob.merge()
    copy = bob("show E3")
    assert copy["fields"]["copied"] == {"label": "E2", "record": first["record_sha256"], "key": key}
    assert (copy["content"], copy["created_at"]) == (first["content"], first["created_at"])
    assert "[E2 of another copy]" in dict(bob.lines())["E3"]


@pytest.mark.parametrize("manner", ["rebase", "added", "committed", "took theirs", "no store"])
def test_every_way_through_a_conflict_ends_well(team, apart, manner):
    ann, bob = apart
    bob.commit()
    if manner == "rebase":
        bob.git("pull", "--rebase", "origin", "main", code=1)
    else:
        bob.pull(code=1)
    if manner == "added":
        bob.git("add", "-A")
    elif manner == "committed":
        bob.commit(note=None)
    elif manner == "took theirs":
        bob.git("checkout", "--theirs", FOLDER)
    elif manner == "no store":
        bob.store = str(team.top / "fresh.db")
    assert bob("import --merge")["merged"] == ["drops"]
    if manner == "rebase":
        bob.git("add", "-A")
        bob.git("-c", "core.editor=true", "rebase", "--continue")
    bob.push(note=None)
    assert {"what ann saw", "what bob saw"} < set(bob("status")["evidence"].values())
    converged(ann, bob)


def test_verify_tells_divergence_from_deletion(apart):
    _, bob = apart
    bob.pull()
    (fault,) = bob("verify", 1)["faults"]
    assert "has diverged after record 4: the store holds 1 record of its own" in fault["message"]
    assert "deleted" not in fault["message"]
    assert bob("status")["next"][0] == fault["next"] == "ruleout import --merge"
    assert bob(f"import {BUNDLE}", 1)["error"]["next"] == f"ruleout import {BUNDLE} --merge"
    assert bob(fault["next"])["added"] == 2
    assert bob("verify")["ok"]


def test_merging_twice_adds_nothing_and_an_old_commit_still_verifies(apart):
    ann, bob = apart
    ann("export ../ann.jsonl")
    bob.merge()
    before = bob.history()
    assert bob("import --merge ../ann.jsonl")["added"] == bob("import --merge")["added"] == 0
    bob.git("checkout", "-q", "HEAD^2")
    assert bob("verify")["ok"]
    assert bob.history() == before


def test_merges_in_both_directions_at_once_converge(apart):
    ann, bob = apart
    for _ in range(2):
        ann("export ../ann.jsonl"), bob("export ../bob.jsonl")
        ann("import --merge ../bob.jsonl"), bob("import --merge ../ann.jsonl")
    assert ann.history() == bob.history()
    assert sorted(ann("status")["evidence"].values()) == ["96", "what ann saw", "what bob saw"]
    assert ann("seal")["root"] == bob("seal")["root"]


def test_both_writing_the_very_same_record_is_no_obstacle(pair):
    ann, bob = pair
    ann.saw("same"), bob.saw("same"), ann.push("my side")
    bob.merge()
    assert bob("status")["evidence"] == {
        "E1": "exit 0 [3 bytes withheld]",
        "E2": "same",
        "E3": "same",
    }
    converged(ann, bob)


def test_references_follow_their_records(pair):
    ann, bob = pair
    bob.saw("bob's")
    ann.saw("wrong"), ann.saw("derived", "--rests-on E2"), ann.saw("in a bucket", "--origin E2")
    ann('taint E2 --reason "E2 was the wrong host"')
    ann('note "E4 is what counts" --doubt "is E4 sampled?"')
    ann.push(note=None)
    bob.merge()
    status = bob("status")
    assert list(status["evidence"].values())[1:] == [
        "bob's",
        *["(does not count)"] * 2,
        "in a bucket",
    ]
    assert (status["note"], status["doubts"]) == (
        "E4 (E5 here) is what counts",
        ["is E4 (E5 here) sampled?"],
    )
    assert bob("show E5")["fields"]["origin"] == "E2"
    assert bob("show T1")["title"] == "Withdrew E3"
    converged(ann, bob)


def test_what_rests_on_a_record_that_the_other_side_withdrew_falls(pair):
    ann, bob = pair
    ann.saw("derived", "--rests-on E1"), ann.push()
    bob("taint E1 --reason wrong")
    bob.merge()
    assert bob("show E2")["status"] == "void"


def test_one_name_for_two_ideas_stays_two_and_for_one_idea_becomes_one(pair):
    ann, bob = pair
    for person, own in ((ann, "ann"), (bob, "bob")):
        person("skip-model --would-check all --may-miss little")
        person('skip-model --reply "yes, skip the model"')
        person(f'hypothesis cache --chain "{own} -> b -> c -> d"')
        person(f'hypothesis lock --chain "{CHAIN}"')
    ann(f"mark cache rejected --evidence {ann.saw('no hits', '--for cache')}")
    ann.push()
    assert "cache is cache_2" in bob.merge()["notes"][0]
    assert bob("status")["hypotheses"] == {
        "cache": "active",
        "lock": "active",
        "cache_2": "rejected",
    }
    assert bob("show cache_2")["fields"]["chain"].startswith("ann")
    assert bob("show E2")["fields"]["for"] == "cache_2"
    converged(ann, bob)


@pytest.mark.parametrize("when", ["before", "by the merger", "afterwards"])
def test_a_redaction_reaches_every_store(pair, when):
    ann, bob = pair
    ann.saw("quince-1234"), bob.saw("harmless")
    if when == "before":
        ann("redact E2 --reason private")
    ann.push()
    bob.merge()
    if when == "by the merger":
        bob("redact E3 --reason private"), bob.push()
    ann.pull()
    ann("redact E3 --reason private" if when == "afterwards" else "note seen")
    converged(ann.push(), bob)
    assert bob("show E3")["content"] == "[redacted]"
    assert b"quince" not in ann.bytes_kept() + bob.bytes_kept()
    spare = Path(os.environ["XDG_STATE_HOME"])
    assert not any(b"quince" in file.read_bytes() for file in spare.rglob("*.case"))


def test_a_redaction_of_a_shared_record_comes_along(team):
    team.ann.confirmed().saw("quince-1234")
    ann, bob = team.pair()
    ann("redact E2 --reason private"), ann.push()
    bob.saw("harmless")
    bob.merge()
    assert b"quince" not in bob.bytes_kept()


def test_the_spare_copy_follows_a_merged_history(apart):
    ann, bob = apart
    bob.merge(), ann.pull(), ann.saw("not yet handed over")
    before = ann.lines()
    shutil.rmtree(ann.folder / ".ruleout")
    assert ann.lines() == before
    assert ann("verify")["ok"]


def test_cases_that_were_opened_separately_are_not_merged(team):
    bob = team.joins("bob").confirmed()
    team.ann.confirmed()("export ../ann.jsonl")
    assert "opened separately" in bob.refused("import --merge ../ann.jsonl")["message"]


def test_a_copy_that_says_something_else_does_not_replace_its_original(apart):
    ann, bob = apart
    bob.merge()
    with Project() as project, Project(store="../forged.db") as forged:
        ledger = store(forged, create=True)
        records = load(project).records

        cut = next(at for at, r in enumerate(records) if "what ann saw" in r.text)
        restore(ledger, store(project).schema_history(), [r.item() for r in records[:cut]])
        last = records[cut]
        text = last.text.replace("what ann saw", "what she never saw")
        ledger.append(Draft(last.type, "drops", last.title, text, last.attributes, last.links))
        Path("../forged.jsonl").write_text(write_bundle(ledger, "drops", Signer("forger"))[0])
    assert "altered" in ann.refused("import --merge ../forged.jsonl")["message"]


def test_another_store_can_be_merged(apart):
    _, bob = apart
    assert "--merge" in bob.refused("import ../ann/.ruleout/ledger.db")["message"]
    assert bob("import --merge ../ann/.ruleout/ledger.db")["merged"] == ["drops"]
    assert bob("status")["evidence"]["E3"] == "what ann saw"


@pytest.mark.parametrize("role", ["merges", "follows"])
def test_on_postgresql(team, postgres_url, role):  # noqa: F811
    team.ann.store = postgres_url
    team.ann.confirmed()
    ann, bob = team.pair()
    ann.saw("what ann saw"), bob.saw("what bob saw")
    first, second = (bob, ann) if role == "merges" else (ann, bob)
    first.push(), second.merge(), first.pull(), first.push()
    converged(second, first)
    assert len(ann("status")["evidence"]) == 3


@pytest.mark.parametrize("seed", range(4))
def test_any_exchange_between_three_people_converges_and_loses_nothing(team, seed):
    dice = random.Random(seed)
    team.ann.confirmed().model()
    people, written = [*team.pair(), team.joins("cid")], []

    def give(a, b):
        a("export ../passed.jsonl")
        b("import --merge ../passed.jsonl")

    for step in range(30):
        one, other = dice.sample(people, 2)
        label = dice.choice(one.lines()[3:])[0]
        match dice.randrange(10):
            case 0 | 1:
                written.append(f"sight {step}")
                one.saw(written[-1])
            case 2:
                one(f"run {dice.choice(['build', 'queue_seen', 'lock_seen'])} --trust", None)
            case 3:
                one(f'taint {label} --reason "{label} is in doubt"', None)
            case 4:
                one(f'hypothesis idea --chain "{dice.randrange(2)} -> b -> c -> d"', None)
            case 5:
                one(
                    dice.choice(["close --inconclusive tired", "kind transport", "note same"]), None
                )
            case 6:
                one('change "restarted it" --done', None)
            case _:
                give(one, other)
    # One who cannot adopt a history merges it afresh, which the others then take in a later round.
    for other in people[1:] * 4:
        give(other, people[0]), give(people[0], other)
    assert people[0].history() == people[1].history() == people[2].history()
    seen = [line.partition(" (")[0] for _, line in people[0].lines() if line.startswith("sight")]
    assert sorted(seen) == sorted(written)
    for person in people:
        assert person("verify")["ok"]
    assert people[0]("verify ../passed.jsonl")["ok"]
