"""The elimination path in few calls, and replies that say what a condition is."""

import re
from pathlib import Path

import pytest

from ruleout.case.vocabulary import CLASSES
from tests.story import BASE, MODEL, rival

BARE_ID = re.compile(r"\b(TC\d+|X\d)\b(?! [a-z]+-[a-z])")


def test_run_all_shows_each_check_in_a_line(story):
    story.confirmed().model()
    *lines, last = story.text("run --all").splitlines()
    assert sorted(line.split()[1] for line in lines) == [
        "build",
        "cache_seen",
        "lock_seen",
        "queue_seen",
    ]
    assert last.startswith('next: ruleout review --alternative "..." --rest "..."')
    assert story.text("run --all").startswith("No check is left to run.\n")
    story('review --alternative "the provider lies" --rest "not on this path"')
    assert story("accept")["qualifiers"] == []


def test_run_all_shows_a_broken_check_once_and_goes_on(story):
    story.confirmed().model(MODEL.replace("world/queue", "nowhere"))
    reply = story("run --all")
    outcomes = [(run["check"], run["outcome"]) for run in reply["runs"]]
    assert len(outcomes) == 4
    assert {("queue_seen", None), ("lock_seen", "no"), ("cache_seen", "no")} < set(outcomes)
    assert "mend it" in reply["steps"][0]["why"]


def test_run_all_waits_for_an_assumption_that_a_person_must_check(story):
    story.confirmed().model(MODEL.replace('run = "cat world/build"', 'how = "Ask ops"'))
    reply = story("run --all")
    assert reply["runs"] == []
    assert reply["next"][0].startswith("ruleout observe --check build")


@pytest.mark.parametrize("more", ["queue_seen", "--dry-run"])
def test_run_all_picks_its_own_checks(story, more):
    story.confirmed().model()
    assert "--all" in story.refused(f"run --all {more}", 2)["message"]


def test_the_rest_of_the_classes_are_shown_as_dismissed_together(story):
    story.confirmed().model(
        MODEL.replace("[hypotheses.lock]", '[hypotheses.lock]\nclass = "config"')
    )
    story("run --all")
    reply = story('review --alternative other --class caching="no cache" --rest "one process"')
    rest = ", ".join(name for name in CLASSES if name not in ("config", "caching"))
    assert reply["notes"] == [f"Dismissed together: {rest}."]
    report = Path(story("accept")["path"]).read_text()
    assert f"| {rest} | dismissed together: one process |" in report
    assert "| caching | no cache |" in report
    story("report --html page.html")
    assert "dismissed together: one process" in Path("page.html").read_text()


def test_no_reply_gives_a_condition_by_its_id_alone(story):
    story.confirmed()("change restart --done")
    Path("bare.toml").write_text("format = 1\n" + rival("queue"))
    replies = [story.text("model bare.toml")]
    story.model(BASE + rival("queue"))
    for line in (
        *("status", "audit", "accept", "next", "run --all", "audit", "waive TC8 --reason x"),
        *("waive TC34 --reason pager", "review --alternative a --rest b", "accept", "audit"),
        *("report", "verify", "log", "taint queue_seen --reason wrong", "status"),
    ):
        replies.append(story.call(line)[1])
    said = "\n".join(replies)
    assert "it now fails falsifier-sought" in said
    assert [line for line in said.splitlines() if BARE_ID.search(line)] == []
    assert "TC5" in story("status")["failing"]


def test_a_condition_can_be_named_wherever_its_id_is_taken(story):
    story.confirmed()("change restart --done")
    (condition,) = story("audit --only change-had-leave", 1)["conditions"]
    assert condition["id"] == "TC34"
    assert condition["findings"][0]["remedy"] == 'ruleout waive change-had-leave --reason "..."'
    story("waive change-had-leave --reason pager")
    assert story.condition("tc34")["result"] == "waived"
    assert "Did you mean classes-covered" in story.refused("audit --only classes", 2)["message"]
