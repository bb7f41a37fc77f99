"""The path with no diagnosis model, and cases that another client wrote."""

import pytest

from ruleout.case.entries import agrees_to_skip, hints_at_transport, speaks_of_transport
from ruleout.case.vocabulary import TRANSITIONS
from tests.gate.raw import RawClient
from tests.story import CHAIN

MARKS = ("compatible", "weakened", "undistinguished", "rejected")


def borne_out(story, name):
    story(f'hypothesis {name} --chain "{CHAIN}" --falsifier "no {name}"')
    seen = story(f"observe --for {name} --source production-db -- echo {name}")["id"]
    story(f"mark {name} compatible --evidence {seen}")


def test_a_case_by_hand_is_accepted_and_qualified(story):
    borne_out(story.by_hand(), "queue")
    story.reviewed()('review --equivalence "only one is left"')
    assert story("accept")["qualifiers"] == ["no-model"]
    assert story.condition("X1")["basis"] == "declared"


def test_several_causes_by_hand_are_named_together(story):
    borne_out(story.by_hand(), "queue")
    borne_out(story, "lock")
    story.reviewed()('review --equivalence "each has its own trace"')
    assert "accept queue lock" in story.refused("accept")["next"]
    story.refused("accept queue")
    assert story("accept queue lock")["candidates"] == [["queue", "lock"]]


def test_evidence_against_an_accepted_cause_reopens_it(story):
    borne_out(story.by_hand(), "queue")
    story.reviewed()('review --equivalence "only one is left"')
    story("accept")
    story("observe --for queue --source production-db -- echo never-full")
    assert "--supersedes D1" in story.refused("mark queue rejected --evidence E4")["next"]
    assert story("mark queue rejected --evidence E4 --supersedes D1")["state"] == "open"


@pytest.mark.parametrize("before", ["active", *MARKS])
def test_marks_follow_the_table(story, before):
    story.by_hand()
    for after in MARKS:
        story(f"hypothesis to_{after}")
        if before != "active":
            story(f"mark to_{after} {before} --evidence E1")
        allowed = after in TRANSITIONS[before] or after == before != "rejected"
        story(f"mark to_{after} {after} --evidence E2", 0 if allowed else 1)
        assert story.statuses[f"to_{after}"] == (after if allowed else before)


def test_superseding_revives(story):
    story.by_hand().refused("mark old_worker compatible")
    story("mark old_worker compatible --supersedes S1")
    assert story.statuses["old_worker"] == "compatible"


def test_a_rejection_needs_grounds(story):
    story.by_hand()("hypothesis queue")
    story("observe --source repo-code --text unbounded")
    for grounds in ("", "--evidence E3", "--priority Occam", "--priority Hunch --rationale odd"):
        assert story.refused(f"mark queue rejected {grounds}")["code"].startswith("TC35")
    story('mark queue rejected --priority Hunch --rationale odd --consent "go by your hunch"')
    assert "preference" in story("status")["qualifiers"]


def test_under_a_model_a_survivor_falls_only_to_a_preference(story):
    story.confirmed().model()
    story("run")
    story("run queue_seen")
    assert story.refused("mark lock rejected --evidence E3")["code"] == "modelled"
    story('mark lock rejected --priority occam --rationale "one cause is enough"')
    assert story.run_all().reviewed()("accept")["qualifiers"] == ["preference"]


def test_a_hypothesis_waits_for_the_assumptions(story):
    story.confirmed()('assume build --claim "production runs this"')
    assert story.refused("hypothesis queue")["code"].startswith("TC38")


def test_a_skip_takes_a_proposal_and_then_plain_consent(story):
    story.confirmed().refused('skip-model --reply "skip the model"')
    story.refused('skip-model --would-check a --may-miss b --reply "skip the model"', 2)
    story("skip-model --would-check a --may-miss b")
    story.refused("skip-model --reply ok")
    assert story('skip-model --reply "Yes."')["solver_result"] == "skipped"


@pytest.mark.parametrize(
    "reply", ["yes", " Yes! ", "yes, skip the model", '"Yes. Skip the model."']
)
def test_plain_consent(reply):
    assert agrees_to_skip(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "ok",
        "yes?",
        "yes, but not now",
        "Skip the model and you will get it wrong again.",
        "sure, go on",
        "don't skip it",
        "no, do not skip the model",
        "why skip the model?",
        "skip lunch",
        "skip the tests",
        "maybe skip it",
        "never skip the model",
        "I disagree with skipping the model",
        "Skipping the model is a mistake",
        "Let me think about skipping the model",
        "No, skip it",
        "ok, but skip it only if it is slow",
        "No. Skipping is wrong",
    ],
)
def test_anything_less(reply):
    assert not agrees_to_skip(reply)


@pytest.mark.parametrize(
    ("symptom", "transport"),
    [
        ("DNS look-ups fail", "is"),
        ("Connection refused on port 80", "is"),
        ("socket timeout talking to billing", "is"),
        ("checkout gives HTTP 502", "is"),
        ("checkout returns 500", "may be"),
        ("a 500 euro refund is paid twice", "may be"),
        ("the DNS settings page shows an old name", "may be"),
        ("the health check is failing", "may be"),
        ("the export stops with 512 rows", "is not"),
        ("queries time out after the migration", "is not"),
    ],
)
def test_transport_symptoms(symptom, transport):
    assert speaks_of_transport(symptom) == (transport == "is")
    assert transport == "is" or hints_at_transport(symptom) == (transport == "may be")


def test_a_whole_raw_case_audits_and_is_never_confirmed(story):
    RawClient().whole_case()
    status = story("status")
    assert (status["state"], status["hypotheses"]) == (
        "accepted",
        {"H2": "rejected", "H1": "accepted"},
    )
    assert status["qualifiers"] == ["reported-evidence"]
    story("audit")
    assert story.condition("TC36")["basis"] == "declared"


def test_a_raw_acceptance_reopens_on_a_taint(story):
    RawClient().whole_case()
    assert story('--case drops taint E3 --reason "the wrong host"')["state"] == "open"
    assert story.statuses["H2"] == "active"


def test_a_bare_raw_acceptance_reads_as_unsupported(story):
    client = RawClient()
    client.report()
    client.event("accepted", "H1")
    assert "unsupported" in story.text("status")
    assert story("list")["cases"][0]["verdict"].startswith("unsupported")


@pytest.mark.parametrize("junk", [None, 7, [1], {"a": 1}, "", "$(rm x) <b>", True])
def test_raw_attributes_of_any_type_never_crash(story, junk):
    client = RawClient()
    client.report(version=junk)
    for event in ("symptom-claimed", "created", "status-changed", "accepted", junk):
        client.event(event, junk, new_status=junk, reason=junk, priority=junk, layer=junk)
        client.evidence(
            junk,
            reliability=junk,
            evidence_id=junk,
            absence_sources=junk,
            residual=junk,
            captured=True,
        )
    client.model(junk, model_id=junk, trigger=junk, hypotheses=junk)
    for command in ("status", "next", "log", "report", "list", "show E1"):
        assert story(command)["ok"]
    assert not story("audit", 1)["ok"]
    assert story("show E1")["fields"]["reliability"].endswith("reported")
    assert "$(" not in " ".join(story("next")["next"])


def test_consent_may_come_first_and_a_hypothesis_may_not(story):
    story("open drops --symptom lost")
    story("skip-model --would-check a --may-miss b")
    story("skip-model --reply yes")
    assert "TC19" in story.refused(f'hypothesis queue --chain "{CHAIN}" --falsifier full')["code"]
