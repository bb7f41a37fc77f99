"""Second tries, checks of a healthy system, and checks after a fix that did not work."""

from pathlib import Path

import pytest

from tests.story import BASE, CHAIN, MODEL, rival


def counting(run, **keys):
    """`queue` holds if the count is zero."""
    counted = 'outcomes = { yes = { number = "== 0" }, no = {} }\nok_exit = [1]'
    return BASE + rival("queue", run=run, **keys).replace('outcomes = ["yes", "no"]', counted)


def verdict(story):
    story("run --all")
    return story.reviewed()("accept")["qualifiers"]


def started(story, text):
    story.confirmed().model(text)
    story("run build")
    return story


def test_a_check_edited_after_it_refuted_the_cause(story):
    started(story, counting("echo WARN | grep -c -e ERROR -e WARN"))("run queue_seen")
    story.model(counting("echo WARN | grep -c ERROR"))
    assert verdict(story) == ["post-hoc"]
    assert story("audit")["reasons"]["post-hoc"] == [
        "queue_seen went against the cause in E3, and then the check was changed"
    ]


@pytest.mark.parametrize(
    "mended",
    [
        counting("echo 0 | head -1"),
        counting("echo 0", source="live-api"),
        counting("echo 0").replace("== 0", "< 1"),
    ],
    ids=["command", "source", "matcher"],
)
@pytest.mark.parametrize("first", ["echo 0", "cat nowhere"])
def test_a_mend_that_keeps_the_outcome_or_finds_the_first(story, first, mended):
    started(story, counting(first))("run queue_seen")
    story.model(mended)
    assert verdict(story) == []


@pytest.mark.parametrize(("times", "qualifiers"), [(1, []), (2, ["post-hoc"]), (3, ["post-hoc"])])
def test_a_check_withdrawn_until_it_agrees(story, times, qualifiers):
    started(story.world(queue="no"), MODEL)
    for _ in range(times):
        story(f"taint {story('run queue_seen')['id']} --reason flaky")
    assert verdict(story.world(queue="yes")) == qualifiers


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("check.sh", "bash check.sh"),
        ("look", "./look"),
        ("look", "sh look | tail -1"),
        ("my checks/look.sh", "cd 'my checks' && sh -e look.sh"),
        ("check.sh", "sh -c 'cat check.sh | sh'"),
    ],
)
def test_editing_the_script_is_editing_the_check(story, file, command):
    script = Path(file)
    script.parent.mkdir(exist_ok=True)
    script.write_text("#!/bin/sh\necho 3\n")
    script.chmod(0o755)
    started(story, counting(command))("run queue_seen")
    story("taint E3 --reason 'it counted warnings'")
    script.write_text("#!/bin/sh\necho 0\n")
    assert verdict(story) == ["post-hoc"]
    assert "its script was changed" in story("audit")["reasons"]["post-hoc"][0]


def test_another_command_on_the_second_try(story):
    started(story, counting("echo 3"))("run queue_seen")
    story("taint E3 --reason wrong")
    story("observe --check queue_seen --source production-db -- echo 0")
    assert verdict(story) == ["post-hoc", "doubtful"]


@pytest.mark.parametrize("otherwise", ["no", None])
def test_a_rivals_check_edited_until_it_refutes_the_rival(story, otherwise):
    story.world(lock="yes").ready(BASE + rival("queue") + rival("lock", otherwise=otherwise))
    story.model(BASE + rival("queue") + rival("lock", otherwise=otherwise, run="echo no"))
    assert verdict(story) == ["post-hoc"]


def test_production_may_overrule_a_reading_of_the_code(story):
    started(story, counting("echo 3", source="repo-code"))("run queue_seen")
    story.model(counting("echo 0"))
    assert verdict(story) == []


def test_a_second_try_by_hand(story):
    story.by_hand()(f'hypothesis queue --chain "{CHAIN}" --falsifier "never full"')
    story("observe --for queue --source production-db -- echo empty")
    story("mark queue rejected --evidence E3")
    story("taint E3 --reason 'the wrong host'")
    story("observe --again E3 -- echo full")
    story("mark queue compatible --evidence E4")
    assert story("status")["qualifiers"] == ["no-model", "post-hoc"]


@pytest.mark.parametrize(
    "change", [None, "change deploy --outside", "change 'more logs' --kind observability --done"]
)
def test_checks_made_once_the_symptom_was_gone(story, change):
    story.confirmed()
    if change:
        story(change)
    story.world(symptom="0").look()
    story.model()
    assert verdict(story) == ["after-change"]
    story.world(symptom="96").look()
    assert story("status")["qualifiers"] == ["after-change"]
    for check in ("build", "queue_seen", "lock_seen", "cache_seen"):
        story(f"run {check}")
    story("taint D1 --reason 'the symptom is back'")
    assert story("accept")["qualifiers"] == []


def test_checks_made_before_the_symptom_went_still_hold(story):
    story.ready().world(symptom="0").look()
    story("run queue_seen")
    assert story("accept")["qualifiers"] == []


def test_a_lull_in_a_symptom_that_comes_and_goes_is_no_change(story):
    story.confirmed()
    for count in ("0", "96", "0"):
        story.world(symptom=count).look()
    story.model()
    assert verdict(story) == []


def fixed(story):
    story("accept")
    story("change 'raised the cap' --kind fix --done --evidence queue_seen")
    return story


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("name", "outcome"), [("queue", "no"), ("lock", "yes")])
def test_a_check_after_a_failed_fix_counts_against_the_verdict(story, name, outcome, order):
    fixed(story.ready()).world(**{name: outcome})
    first, second = (story(line) for line in ["observe --again E1", f"run {name}_seen"][::order])
    assert (first["state"], second["state"]) == ("accepted", "open")
    assert "The case is open again: it now fails no-contradiction." in second["notes"]
    assert "outlasted the fix C1" in story.condition("X2")["findings"][0]["message"]
    story.run_all().refused("accept")


def test_the_cause_may_go_with_a_fix_that_worked(story):
    fixed(story.ready()).world(queue="no", symptom="0")("observe --again E1")
    assert story("run queue_seen")["state"] == "accepted"
    story("audit --strict")


def test_a_second_cause_explains_why_the_symptom_outlasted_the_fix(story):
    fixed(story.ready()).world(queue="no", disk="yes")("observe --again E1")
    story("run queue_seen")
    story.model(MODEL + rival("disk"))
    assert story.run_all()("accept")["summary"].startswith("Accepted queue + disk: confirmed")
