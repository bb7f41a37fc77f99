"""A taint undoes exactly what rested on the withdrawn record."""

import pytest

from tests.gate.test_conditions import also_predicted
from tests.story import BASE, CHAIN, MODEL, rival


def test_a_hypothesis_comes_back_and_later_evidence_stands(story):
    story.ready()("accept")
    reply = story('taint E4 --reason "the wrong replica"')
    assert reply["state"] == "open"
    assert {m["name"]: m["after"] for m in reply["moved"]} == {
        "queue": "compatible",
        "lock": "weakened",
    }
    assert story.statuses["cache"] == "rejected"
    assert reply["next"] == ["ruleout run lock_seen"]
    assert story.run_all()("accept")["qualifiers"] == []


def test_a_reopening_rewrites_the_report_and_the_bundle(story, scratch):
    story.ready()("accept")
    story('taint E3 --reason "the wrong replica"')
    assert "confirmed" not in (scratch / "investigations/drops/work-package.md").read_text()
    assert story("verify investigations/drops/case.jsonl")["ok"]
    assert "the wrong replica" in (scratch / "investigations/drops/case.jsonl").read_text()


def test_an_acceptance_outlasts_evidence_that_it_did_not_need(story):
    story.ready(also_predicted(MODEL))("accept")
    assert story('taint queue_seen --reason "a stale dashboard"')["state"] == "accepted"
    assert story('taint more --reason "a stale dashboard"')["state"] == "open"


def test_withdrawing_the_symptom_reopens_until_it_is_seen_again(story):
    story.ready()("accept")
    assert story('taint E1 --reason "a test account"')["state"] == "open"
    story.look()
    assert story("accept")["qualifiers"] == []


def test_one_origin_falls_and_its_neighbour_stands(story):
    story.ready(
        BASE + rival("queue") + rival("lock", origin="pod-view") + rival("cache", origin="db-2")
    )
    story('taint --source pod-view --reason "it drops entries"')
    assert (story.statuses["lock"], story.statuses["cache"]) == ("weakened", "rejected")
    story('taint --source production-db --reason "restored from a backup"')
    assert story.statuses == {
        "old_worker": "rejected",
        "queue": "compatible",
        "lock": "compatible",
        "cache": "compatible",
    }
    assert "db-2" in story.refused("taint --source db-3 --reason typo", 2)["message"]


def test_derived_evidence_falls_with_its_basis_and_returns_with_it(story):
    story.confirmed()("observe --source experiment --rests-on E1 -- echo ratio")
    assert "E2" in story('taint E1 --reason "a test account"')["notes"][0]
    assert story("show E2")["status"] == "void"
    story('taint T1 --reason "it was a real account"')
    assert story("show E2")["status"] == "standing"


def test_a_status_by_hand_falls_with_its_evidence(story):
    story.by_hand()
    story('taint E2 --reason "the staging host"')
    assert story.statuses == {"old_worker": "active"}
    story.refused("mark old_worker rejected --evidence E2")


def test_a_hypothesis_cannot_be_tainted_away(story):
    story.by_hand()(f'hypothesis queue --chain "{CHAIN}" --falsifier "never full"')
    story('taint queue --reason "I no longer believe it"')
    assert story.statuses["queue"] == "active"


def test_a_contradiction_reopens_and_leaves_the_statuses(story):
    story.ready()("accept")
    story.world(queue="no")
    assert story("run queue_seen")["state"] == "open"
    assert story.statuses["lock"] == "rejected"
    assert "X2" in story.failing


def test_a_second_cause_voids_a_preference(story):
    story.world(lock="yes").confirmed().model()
    story("run")
    story('mark lock rejected --priority FixCost --rationale "too dear to fix"')
    story("run queue_seen")
    story("run lock_seen")
    assert story("status")["candidates"] == [["queue", "lock"]]


@pytest.mark.parametrize(
    "end", ["accept", "close --mitigated restarted", "close --inconclusive gone"]
)
@pytest.mark.parametrize(
    "news",
    [
        'taint E3 --reason "the wrong replica"',
        "taint M1 --reason unfaithful",
        "taint R1 --reason mistaken",
        'change "dropped the table" --done --irreversible',
        "observe --check queue_seen --outcome no --text empty",
        "observe --for queue --source production-db -- echo against",
    ],
)
def test_bad_news_is_never_refused(story, end, news):
    story.ready()(end)
    reply = story(news)
    assert story("log")["events"][-1]["id"] == reply["id"]
    assert reply["state"] != "accepted" or story.failing == []


def test_show_says_why_a_hypothesis_stands_where_it_does(story):
    story.ready()
    shown = story("show lock")
    assert (shown["status"], shown["why"]) == ("rejected", "refuted by E4 (lock_seen = no)")
    assert [line.split(":")[0] for line in shown["history"]] == ["M1", "E2", "E3", "E4"]
    assert story("show H3") == shown
    assert story(f"show {story('show E4')['record_sha256'][:8]}")["why"] == "rules out lock"
