"""A merge never makes a wrong "confirmed", and leaves a sound one alone."""

import pytest

from ruleout.casework.cases import load
from ruleout.project import Project
from tests.accounting.incident import WEIGHED, events, save
from tests.proof.bugs import CHAIN, SETTINGS, STEADY, edit, write
from tests.story import MODEL, rival

pytestmark = pytest.mark.slow


@pytest.fixture
def ready(team):
    """All but the acceptance is shared."""
    team.ann.ready()
    return team.pair()


def meet(ann, bob, merger):
    """One pushes and the other merges. Gives the merger."""
    first, second = (bob, ann) if merger == "ann" else (ann, bob)
    first.push()
    second.merge()
    first.pull()
    assert first("status")["verdict"] == second("status")["verdict"]
    assert first("verify investigations/drops")["ok"]
    return second


either = pytest.mark.parametrize("merger", ["ann", "bob"])


@either
def test_an_acceptance_does_not_outlast_contrary_evidence_from_the_other_side(ready, merger):
    ann, bob = ready
    ann("accept"), ann('change "a larger queue" --kind fix --done')
    bob.world(queue="no")("run queue_seen --trust")
    one = meet(ann, bob, merger)
    assert one("status")["state"] == "open"
    reply = one("accept", None)
    assert not reply["ok"] or "unordered" in reply["qualifiers"]


@either
def test_an_acceptance_is_made_again_over_evidence_that_it_had_not_seen(ready, merger):
    ann, bob = ready
    ann("accept"), bob.saw("something harmless")
    one = meet(ann, bob, merger)
    assert one("status")["state"] == "open"
    assert any("D1 was decided without" in line for _, line in one.lines())
    assert one("accept")["qualifiers"] == []


def test_two_acceptances_of_one_cause_merge_and_are_made_once_more(ready):
    ann, bob = ready
    ann("accept"), bob("accept")
    assert meet(ann, bob, "bob")("accept")["qualifiers"] == []


@either
def test_a_review_does_not_cover_a_rival_that_its_writer_never_saw(team, merger):
    team.ann.by_hand()('hypothesis early --chain "a -> b -> c -> d"')
    ann, bob = team.pair()
    ann('review --equivalence "each predicts something else"')
    bob('hypothesis late --chain "a -> b -> c -> d"')
    meet(ann, bob, merger).here()
    with Project() as project:
        compared = list(load(project).state.compared.values())[-1]
    assert compared == {"early"}


@either
def test_notes_leave_an_acceptance_in_force(ready, merger):
    ann, bob = ready
    ann("accept")
    assert meet(ann, bob, merger)("status")["verdict"] == "confirmed"


@either
@pytest.mark.parametrize(("seen", "verdict"), [("yes", "confirmed"), ("no", "open")])
def test_a_shared_acceptance_falls_only_to_what_goes_against_it(team, merger, seen, verdict):
    team.ann.ready()("accept")
    ann, bob = team.pair()
    ann('change "a larger queue" --kind fix --done')
    bob.world(queue=seen)("run queue_seen --trust")
    assert meet(ann, bob, merger)("status")["verdict"] == verdict


@either
def test_checks_made_on_two_sides_add_up_to_a_verdict(team, merger):
    team.ann.confirmed().model()
    team.ann("run build")
    ann, bob = team.pair()
    ann("run queue_seen")
    bob("run lock_seen --trust"), bob("run cache_seen --trust")
    one = meet(ann, bob, merger)
    assert one("status")["candidates"] == [["queue"]]
    assert one.reviewed()("accept")["qualifiers"] == []


@either
def test_evidence_from_a_source_that_the_other_side_withdrew_confirms_nothing(team, merger):
    ann = team.ann.confirmed()
    ann.model(MODEL.replace('"production-db"', '"production-logs"'))
    ann.saw("an early line")
    ann, bob = team.pair()
    ann.run_all().reviewed()
    bob('taint --source production-logs --reason "the shipper drops lines"')
    assert "unordered" in meet(ann, bob, merger)("accept")["qualifiers"]


@either
def test_a_model_does_not_silently_replace_the_other_sides(ready, merger):
    ann, bob = ready
    ann.model(MODEL + rival("disk")), ann.world(disk="no")("run disk_seen")
    bob.model(MODEL + rival("dns")), bob.world(dns="no")("run dns_seen")
    for person in ready:
        person.git("checkout", "model.toml")
    one = meet(ann, bob, merger)
    assert {"disk", "dns"} < one("status")["hypotheses"].keys()
    assert "unordered" in one("status")["qualifiers"]
    one.model(MODEL + rival("disk") + rival("dns"))
    assert one("accept")["qualifiers"] == []


@either
def test_a_kind_that_one_side_switched_on_stays_on(team, merger):
    team.ann.confirmed()
    ann, bob = team.pair()
    ann("kind transport"), bob("kind numeric")
    assert sorted(meet(ann, bob, merger)("status")["kinds"]) == ["numeric", "transport"]


@pytest.fixture
def trying(team):
    """Both have the fix, and its first four runs. In a clone with `.git/odd` it does not work."""
    ann = team.ann.probing(f"[ -e .git/odd ] && a=bad\n{STEADY}")
    edit("a=bad", "a=good")
    ann(f"try fix --edits {CHAIN} --runs 4", 1)
    return team.pair()


def runs(reply):
    return sum(sum(side.values()) for side in reply["runs"].values())


def test_runs_are_added_up_and_never_counted_twice(trying):
    ann, bob = trying
    assert runs(ann("try fix --runs 2", 1)) == 6
    assert runs(bob("try fix --runs 3 --trust", 1)) == 7
    ann("export ../ann.jsonl"), bob("export ../bob.jsonl")
    ann("import --merge ../bob.jsonl"), bob("import --merge ../ann.jsonl")
    assert runs(ann("try fix --runs 1", None)) == runs(bob("try fix --runs 1", None)) == 10
    for _ in range(2):
        ann("export ../ann.jsonl"), bob("import --merge ../ann.jsonl")
        bob("export ../bob.jsonl"), ann("import --merge ../bob.jsonl")
    assert ann.lines() == bob.lines()
    assert runs(ann("try fix --runs 1", None)) == 12
    ann("try fix")
    assert ann("accept")["qualifiers"] == []


@either
def test_the_symptom_showing_in_the_other_sides_runs_undoes_removes(trying, merger):
    ann, bob = trying
    ann("try fix"), ann("accept")
    (bob.folder / ".git/odd").touch()
    bob("try fix --trust --runs 8", None)
    one = meet(ann, bob, merger)
    assert one("status")["state"] == "open"
    one.refused("accept fix")


@either
def test_so_it_does_on_other_files(team, merger):
    ann = team.ann.here()
    write("settings", SETTINGS)
    write("app.sh", f". ./settings\na=${{A:-$a}}\n[ -e .git/odd ] && a=bad\n{STEADY}\n")
    write("never-committed", "")
    ann('open drops --symptom "the total is wrong" -- bash app.sh')
    (ann.folder / "never-committed").unlink()
    ann, bob = team.pair()
    (bob.folder / ".git/odd").touch()
    assert ann(f"try fix --env A=good {CHAIN}")["result"] == "removes"
    assert bob(f"try fix --env A=good {CHAIN} --trust")["result"] == "persists"
    reply = meet(ann, bob, merger)("accept fix", None)
    assert not reply["ok"] or "unordered" in reply["qualifiers"]


@either
def test_an_accounting_is_not_confirmed_over_a_rival_that_it_never_met(team, merger):
    ann = team.ann.here()
    lost = events((0, 100))
    ann(f'open drops --symptom "lost" --source production-db --lists -- {save("lost", lost)}')
    save("same", lost), save("twin", lost)
    ann, bob = team.pair()
    bob("observe --again E1 --trust")
    for person, name in ((ann, "same"), (bob, "twin")):
        seen = person(f"observe --source production-logs -- echo {name} ran")["id"]
        person(f"account {name} {CHAIN} --witness {seen} --trust -- cat {name}.txt")
    one = meet(ann, bob, merger)
    replies = [one(f"accept {name} {WEIGHED}", None) for name in ("same", "twin")]
    assert all(not reply["ok"] or "unordered" in reply["qualifiers"] for reply in replies)
