"""Leave, staleness, and whether the fix worked."""

import pytest

from tests.story import BASE, rival


def test_leave_needs_fresh_direct_evidence(story):
    story.confirmed()("observe --source repo-code --text looks-wrong")
    for cited in ("", "--evidence E2"):
        assert story.refused(f'change "restart" {cited}')["code"].startswith("TC34")
    story('change "a deploy" --outside')
    story.refused('change "restart" --evidence E1')
    story.look()
    story('change "restart" --evidence E3')


@pytest.mark.parametrize(
    ("confidence", "flag", "code"),
    [(0.7, "", 0), (0.69, "", 1), (0.85, "--irreversible", 0), (0.84, "--irreversible", 1)],
)
def test_leave_needs_confidence(story, confidence, flag, code):
    story.confirmed()(f"observe --source live-api --confidence {confidence} -- echo up")
    assert story(f'change "drop it" --evidence E2 {flag}', code)["ok"] == (code == 0)


def test_evidence_decays(story):
    story.confirmed()("observe --source live-api --decay market --age 5m -- echo 101")
    assert "0.61" in story.refused('change "sell" --evidence E2')["message"]


def test_leave_makes_nothing_stale_and_serves_one_change(story):
    story.ready()('change "raise the cap" --evidence E3 --kind mitigation')
    assert story.failing == []
    assert "C1" in story('change "raised it" --done')["summary"]
    assert story.failing == ["TC10"]
    story('change "raised it again" --done')
    assert story.failing == ["TC10", "TC34"]


def test_an_observability_change_needs_no_leave_and_makes_nothing_stale(story):
    story.ready()('change "log the depth" --kind observability')
    story('change "logged the depth" --kind observability --done')
    assert story("accept")["qualifiers"] == []


@pytest.mark.parametrize("outcome", ["yes", "no"])
def test_any_outcome_after_a_change_refreshes_and_the_earlier_one_stands(story, outcome):
    story.ready(BASE + rival("queue", origin="broker") + rival("lock"))
    story('change "raised the cap" --done --evidence E3 --affects broker')
    assert [f["subject"] for f in story.condition("TC10")["findings"]] == ["E3 C1"]
    story.world(queue=outcome)("run queue_seen")
    assert story("accept")["summary"].startswith("Accepted queue: confirmed")


def test_a_mistyped_source_does_not_pass_for_an_origin(story):
    assert (
        "production-db"
        in story.ready().refused("change x --done --affects productoin-db", 2)["message"]
    )


def test_a_waiver_covers_only_the_findings_of_its_day(story):
    story.ready()('change "a deploy" --outside')
    story('waive TC10 --reason "that host is gone"')
    assert story.condition("TC10")["result"] == "waived"
    story('change "another deploy" --outside')
    assert story.condition("TC10")["result"] == "fail"
    for id in ("TC1", "X1", "TC22"):
        assert story.refused(f"waive {id} --reason because")["code"] == "not-waivable"


@pytest.mark.parametrize(
    ("count", "said"), [("0", "worked"), ("96", "did not work"), ("12", "is not verified")]
)
def test_a_look_after_the_fix_tells_whether_it_worked(story, count, said):
    story.ready()("accept")
    story('change "raised the cap" --kind fix --done')
    story.world(symptom=count, queue="no").look()
    story("run queue_seen")
    status = story("status")
    assert status["fix"].startswith(f"The fix C1 {said}")
    # With the queue empty and the symptom still there, the verdict no longer stands.
    failed = said == "did not work"
    assert (status["state"], status["qualifiers"]) == ("open" if failed else "accepted", [])
    story("audit --strict", int(failed))


def test_a_failing_test_that_passes_after_the_fix(story):
    story.opened()("observe --for symptom --source reproduction --ok-exit 1 -- test -e fixed")
    story('change "made the file" --kind fix --done --evidence E1')
    story("observe --for symptom --source reproduction -- test -e fixed")
    assert "did not work" in story("status")["fix"]
    open("fixed", "w").close()
    story('change "made it in the right place" --kind fix --done --evidence E2')
    story("observe --again E1")
    assert "C2 worked" in story("status")["fix"]


def test_a_change_takes_its_scope_only_from_its_own_leave(story):
    story.ready()('change "log the depth" --kind observability')
    story('change "log the depth" --done')
    story('change "purge old logs" --evidence E1 --affects production-logs')
    assert story.failing == []
    story('change "restarted the database" --done')
    assert story.failing == ["TC10"]


def test_a_fix_that_was_recorded_late_can_be_put_in_order(story):
    story.ready().world(queue="no")("run queue_seen")
    story('taint E6 --reason "the fix was already in"')
    story('change "raised the cap" --kind fix --done --evidence E3')
    assert story.run_all()("accept")["qualifiers"] == []


def test_the_report_follows_the_fix(story, scratch):
    story.ready()("accept")
    story('change "raised the cap" --kind fix --done')
    assert "C1 worked" in story.world(symptom="0").text("observe --again E1")
    assert "worked" in (scratch / "investigations/drops/investigation-report.md").read_text()
