"""An incident from the user's own exports: a query, a suggestion, and a fix on a later period."""

import json
import shlex
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from ruleout.features.accounting.suggesting import first_step
from ruleout.tables.suggesting import Suggestion
from tests.accounting.incident import counts, events, save
from tests.story import CHAIN

LOST = "select id from 'paid.csv' except select id from 'orders.jsonl'"


@pytest.fixture
def story(incident):
    return incident


@pytest.fixture
def exported(story):
    rows = [(f"{n:05}", "Quill'feather $x" if n % 20 == 3 else f"s{n % 7}") for n in range(1000)]
    Path("paid.csv").write_text("id;shop\n" + "".join(f"{id};{shop}\n" for id, shop in rows))
    kept = (id for id, shop in rows if shop[0] == "s" or id < "00100")
    Path("orders.jsonl").write_text("".join(json.dumps({"id": id}) + "\n" for id in kept))
    story(["open", "lost", "--symptom", "lost", "--source", "production-db", "--sql", LOST])
    return story


def committed():
    return "".join(file.read_text() for file in Path("investigations").rglob("*.*"))


def test_a_suggestion_is_a_lead_that_runs_as_printed(exported):
    reply = exported("account --suggest paid.csv")
    assert [(one["explained"], one["spared"]) for one in reply["suggestions"]] == [(45, 5)]
    exported("note so-far")
    assert "Quill" not in committed() and "paid.csv: 9," in committed()
    words = [{"NAME": "shop"}.get(word, word) for word in shlex.split(reply["next"][0])]
    words[words.index("--chain") + 1] = CHAIN
    assert counts(exported(words)) == (45, 45, 5, 0)
    assert exported.accepted() == ["unwitnessed"]
    assert "shop was found by search" in committed()


def test_a_query_needs_trust_in_a_clone_and_a_wrong_one_records_nothing(exported):
    asked = ["account", "shop", "--chain", CHAIN, "--sql"]
    assert "shp" in exported.refused([*asked, "select id from 'paid.csv' where shp = 1"])["message"]
    exported("note handed-over")
    shutil.rmtree(".ruleout")
    assert exported("observe --again E1", 1)["error"]["code"] == "untrusted"
    assert "45 ids" in exported.text("observe --again E1 --trust")


@pytest.mark.parametrize(("hit", "predicted", "who"), [(3, 1, "the probe"), (1, 3, "the command")])
def test_lists_that_fit_but_for_retries_are_not_judged(story, hit, predicted, who):
    story.lost(events((0, 30)) * hit)
    error = story.account("queue", events((0, 33)) * predicted, code=1)["error"]
    assert error["message"].startswith(f"{who} lists its ids several times")


@pytest.fixture
def fixed(story):
    story.lost(events((0, 40)))
    story.witnessed("queue", events((0, 50)))
    story.accepted()
    story.refused("account --after -- true")
    assert "account --after" in story("change raised --kind fix --done")["next"][0]
    return story


@pytest.mark.parametrize(
    ("hits", "met", "said"),
    [
        ([], [(100, 130)], "worked"),
        ([(0, 40), (100, 101), (900, 950)], [(0, 300)], "worked"),
        ([], [(100, 105)], "is not verified"),
        ([], [(0, 50)], "is not verified"),
        ([(100, 120)], [(100, 130)], "did not work"),
    ],
)
def test_a_fix_is_judged_on_new_records_that_met_the_condition(fixed, hits, met, said):
    reply = fixed(f"account --after -- {save('hits', events(*hits))}")
    assert "account queue --after" in reply["next"][0]
    fixed(f"account queue --after -- {save('met', events(*met))}")
    assert fixed("status")["fix"].startswith(f"The fix C1 {said}")
    assert fixed("audit --strict", None)["ok"] == (said != "did not work")
    fixed("verify investigations/lost/case.jsonl")


def test_a_fix_that_worked_is_shown_for_each_cause(story):
    story.lost(events((0, 80)))
    story.witnessed("queue", events((0, 40))), story.witnessed("cache", events((40, 80)))
    story.accepted(), story("change raised --kind fix --done"), story("account --after -- true")
    story(f"account queue --after -- {save('met', events((100, 130)))}")
    story(f"account cache --after -- {save('met', events((200, 240)))}")
    said = story("status")["fix"]
    assert "30 later records that met queue" in said and "40 later records that met cache" in said


def test_the_incidents_own_list_says_nothing_of_the_fix(fixed):
    fixed("observe --again E1")
    assert "is not verified" in fixed("status")["fix"]
    assert "own ids" in fixed.refused("account --after -- cat lost.txt")["message"]


@pytest.mark.parametrize(("spared", "offered"), [(30, "build = 42"), (7000, "bytes = 7")])
def test_a_weak_lead_is_not_offered_before_one_that_may_restate_the_symptom(spared, offered):
    leads = [Suggestion("bytes = 7", 189, 0, True), Suggestion("build = 42", 189, spared, False)]
    (step,) = first_step(SimpleNamespace(suggestions=leads, selects="id"), "sent.csv")
    assert offered in str(step)
