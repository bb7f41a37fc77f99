"""Experiments beside a model, in one case."""

from tests.proof.bugs import CHAIN, edit, opened
from tests.story import MODEL


def modelled(story, **world):
    """The symptom goes when `a` is good. By the model, the cause is `queue`."""
    story.world(**world)
    opened(story)
    story.model(MODEL)
    return story


def test_an_experiment_needs_no_check_to_have_run(story):
    modelled(story)
    edit("a=bad", "a=good")
    story("try queue --edits")
    assert story("accept")["proof"] == ["experiment"]
    assert set(story.statuses.values()) == {"accepted", "rejected"}


def test_a_cause_can_have_both_proofs(story):
    modelled(story).run_all().reviewed()
    assert story("accept")["proof"] == ["elimination"]
    edit("a=bad", "a=good")
    story("try queue --edits")
    assert "confirmed by experiment and elimination" in story("accept")["summary"]


def test_a_survivor_whose_change_does_nothing_is_not_confirmed(story):
    modelled(story).run_all().reviewed()
    assert story("try queue --env QUEUE=large")["result"] == "persists"
    assert story.refused("accept")["code"].startswith("X2")
    story('taint E6 --reason "it never reached the run"')
    assert story("accept")["qualifiers"] == ["withdrawn"]


def test_a_refuted_rival_whose_change_works_is_a_contradiction(story):
    modelled(story).run_all().reviewed()
    edit("a=bad", "a=good")
    story("try lock --edits")
    assert story.refused("accept lock")
    assert story.refused("accept queue")


def test_an_experiment_clears_hindsight(story):
    modelled(story, queue="no").run_all()
    story.model(
        MODEL.replace('queue_seen = "yes"', 'queue_seen = "no"').replace(
            'run = "cat world/queue"\notherwise = "no"',
            'run = "cat world/queue"\notherwise = "yes"',
        )
    )
    assert "post-hoc" in story.reviewed()("status")["qualifiers"]
    edit("a=bad", "a=good")
    story("try queue --edits")
    accepted = story("accept")
    assert (accepted["qualifiers"], accepted["proof"]) == ([], ["experiment"])


def test_a_new_name_can_be_tried_before_the_assumptions(story):
    modelled(story)
    edit("a=bad", "a=good")
    assert story(f"try fresh --edits {CHAIN}")["next"] == ["ruleout accept"]
