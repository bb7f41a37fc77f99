"""A cause does not win because its rivals were not needed, or because the list had no room."""

from pathlib import Path

import pytest

from tests.story import BASE, CHAIN, rival

# Either job could have deleted the rows, and only the check of the first has an `otherwise`.
JOBS = BASE + rival("queue") + rival("lock", otherwise=None)


def with_check(text, name, keys="", **predicted):
    for who, outcome in predicted.items():
        own = f'{{ {who}_seen = "yes"'
        text = text.replace(own, f'{own}, {name} = "{outcome}"')
    check = f'[checks.{name}]\nsource = "production-logs"\nrun = "cat world/{name}"\n'
    return f'{text}\n{check}outcomes = ["yes", "no"]\n{keys}\n'


@pytest.fixture
def tied(story):
    return story.world(lock="yes").ready(JOBS)


def test_a_rival_that_predicted_rightly_is_not_rejected(story):
    story.world(lock="yes").confirmed().model(JOBS)
    assert "Not told apart: queue, lock." in story.text("run --all")
    assert story.reviewed().statuses["lock"] == "undistinguished"
    error = story.refused("accept queue")
    assert error["code"] == "TC18 rivals-rejected"
    assert "lock is not refuted: E4 came out as it predicts" in error["message"]


def test_next_offers_every_way_on_and_blames_neither(tied):
    steps = tied("next")["steps"]
    assert [step["command"].split()[1] for step in steps] == ["model", "model", "close", "mark"]
    assert "can refute either" in steps[0]["why"]
    assert "act together" in steps[1]["why"]


def test_new_evidence_may_refute_the_rival(tied):
    tied.world(owner="yes").model(with_check(JOBS, "owner", queue="yes", lock="no"))
    assert tied.run_all()("accept")["summary"].startswith("Accepted queue: confirmed")


def test_new_evidence_may_as_well_go_against_the_leader(tied):
    tied.world(owner="no").model(with_check(JOBS, "owner", queue="yes", lock="no"))
    tied.run_all().refused("accept queue")
    assert tied.statuses["lock"] != "rejected"


def test_new_evidence_may_show_that_they_act_together(tied):
    tied.world(held="yes").model(with_check(JOBS, "held", 'otherwise = "no"', lock="yes"))
    assert tied.run_all()("accept")["summary"].startswith("Accepted queue + lock: confirmed")


def test_a_preference_qualifies_the_verdict(tied):
    advised = tied("next")["next"][-1]
    tied(advised.replace("PRIORITY", "Occam").replace("...", "it runs every night"))
    assert tied("accept")["qualifiers"] == ["preference"]


def test_a_rival_whose_prediction_failed_is_still_rejected(story):
    assert story.ready(JOBS)("accept")["qualifiers"] == []


def test_a_rival_is_not_rejected_for_having_no_available_falsifier(story):
    story.ready(BASE + rival("queue") + rival("lock", available=False))
    assert story.statuses["lock"] == "undistinguished"
    message = story.refused("accept")["message"]
    assert "lock_seen, which could refute it, cannot be observed" in message
    story.model(BASE + rival("queue") + rival("lock"))
    assert story.run_all()("accept")["qualifiers"] == []


def closed(*checks):
    """Only a full queue or a held lock can lose an order. Each check shows one variable."""
    text = BASE.replace("format = 1", 'format = 1\nsymptom = "full or held"')
    text += '[vars]\nfull = "bool"\nheld = "bool"\n'
    for name, when in (("queue", "full"), ("lock", "held")):
        text += f'[hypotheses.{name}]\nwhen = "{when}"\nchain = "{CHAIN}"\n'
        text += f'falsifier = "{name if name in checks else checks[0]}_seen"\n'
        if name in checks:
            text += f'[checks.{name}_seen]\nsource = "production-db"\nrun = "cat world/{name}"\n'
            text += f'outcomes = {{ yes = {{ when = "{when}" }}, no = {{}} }}\n'
    return text


def test_the_last_of_a_closed_list_is_not_confirmed(story):
    reply = story.ready(closed("lock"))("accept")
    assert reply["qualifiers"] == ["closed-model"]
    assert "queue is left only because" in Path(reply["path"]).read_text()
    story("verify")


def test_a_closed_model_confirms_a_cause_that_a_check_shows(story):
    assert story.ready(closed("lock", "queue"))("accept")["qualifiers"] == []
