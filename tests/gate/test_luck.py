"""In a flaky case, one run of a check may be luck."""

from pathlib import Path

import pytest

from tests.story import BASE, rival

# It fails on runs 1, 3, 8, 13 and so on, unless CURED is set.
FLAKY = """\
n=$(($(cat n 2>/dev/null || echo 0) + 1)); echo $n > n
if [ -z "$CURED" ] && { [ $n = 1 ] || [ $((n % 5)) = 3 ]; }; then echo FAIL; exit 1; fi
echo ok
"""


def passing(run, source="reproduction"):
    """`queue` predicts that the command passes."""
    by_exit = "outcomes = { yes = { exit = 0 }, no = { exit = 1 } }"
    check = rival("queue", run=run, source=source)
    return BASE + check.replace('outcomes = ["yes", "no"]', by_exit)


def runs():
    return int(Path("n").read_text())


@pytest.fixture
def seen_once(story):
    Path("test.sh").write_text(FLAKY)
    story.opened()("observe --for symptom --source reproduction --ok-exit 1 -- bash test.sh")
    return story


@pytest.fixture
def flaky(seen_once):
    """Two failures in three runs, so that 12 runs must agree."""
    seen_once("observe --again E1")
    seen_once("observe --again E1")
    return seen_once


def modelled(story, text):
    story.model(text)
    story("run build")
    return story.reviewed()


@pytest.mark.parametrize("line", ["run queue_seen", "observe -- 'UNUSED=1 bash test.sh'"])
def test_a_lucky_pass_is_no_evidence(flaky, line):
    reply = modelled(flaky, passing("UNUSED=1 bash test.sh"))(line)
    assert "its runs disagree (yes in 4, no in 1)" in reply["problem"]
    assert "outcome" not in reply
    assert "ruleout try" in reply["steps"][0]["why"]
    assert flaky("run --all")["runs"] == []
    assert "outcome" not in flaky(line), "the earlier runs still count"
    flaky.refused("accept")


def test_a_streak_that_luck_would_not_give_is_evidence(flaky):
    modelled(flaky, passing("CURED=1 bash test.sh"))
    assert flaky("run queue_seen")["summary"] == "queue_seen = yes in 12 runs"
    assert runs() == 3 + 12
    assert flaky("accept")["qualifiers"] == []


def test_a_budget_that_ends_first_gives_no_outcome_and_loses_no_run(flaky):
    modelled(flaky, passing("sleep 0.02; CURED=1 bash test.sh"))
    for done in ("1 run", "2 runs", "3 runs"):
        reply = flaky("run --budget 0.01")
        assert f"the time ran out after {done}" in reply["problem"]
        assert "outcome" not in reply
    assert flaky("run")["outcome"] == "yes"
    assert runs() == 3 + 12


def test_a_check_of_production_is_run_once(flaky):
    modelled(flaky, passing("CURED=1 bash test.sh", "live-api"))("run queue_seen")
    assert runs() == 3 + 1


@pytest.mark.parametrize("setting", ["CURED", "UNUSED"])
def test_a_run_from_before_the_symptom_proved_flaky_is_repeated(seen_once, setting):
    story = modelled(seen_once, passing(f"{setting}=1 bash test.sh"))
    assert (story("run queue_seen")["outcome"], runs(), story.failing) == ("yes", 2, [])
    story("observe --again E1")
    story("observe --again E1")
    assert "has since proved flaky" in story.refused("accept")["message"]
    story("run --all")
    assert story.failing == ([] if setting == "CURED" else ["TC10"])


def test_with_a_probe_the_reply_points_to_try(story):
    Path("test.sh").write_text(FLAKY)
    Path("n").write_text("1")
    story('open drops --symptom "it fails now and then" -- bash test.sh')
    reply = modelled(story, passing("UNUSED=1 bash test.sh"))("run queue_seen")
    assert reply["next"][0].startswith("ruleout try NAME")
