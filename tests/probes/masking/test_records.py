"""A record keeps the masks that it was written with, and must still be recognised."""

from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from ruleout.masking import Masker
from tests.story import BASE, rival

KEY = "Zk8qP2vX7m" + "N4tR9wLs3B"
SETTING = f"STRIPE_KEY={KEY}"


@contextmanager
def nothing_masked():
    def mask_part(_, text, start, end):
        return text[start:end]

    with patch.object(Masker, "mask_part", mask_part):
        yield


def test_a_symptoms_command_is_still_the_same_command(story):
    look = f"observe --for symptom --source production-db -- '{SETTING} cat world/symptom'"
    with nothing_masked():
        story.opened()(look)
    story.world(symptom="0")
    assert "the symptom is gone" in story.text(look)


def test_a_check_still_runs_and_is_known_by_its_command(story):
    command = f"{SETTING} cat world/build"
    Path("m.toml").write_text(BASE.replace("cat world/build", command) + rival("queue"))
    with nothing_masked():
        story.opened()("observe --for symptom --source production-db -- cat world/symptom")
        story("model m.toml")
    assert story("run build")["outcome"] == "same"
    assert story(["observe", "--", command])["check"] == "build"


def test_a_model_that_changed_beside_a_mask_is_refused(story):
    model = BASE.replace("cat world/build", f"{SETTING} cat world/build") + rival("queue")
    Path("m.toml").write_text(model)
    story.opened()("observe --for symptom --source production-db -- cat world/symptom")
    story("model m.toml")
    Path("m.toml").write_text(model.replace(KEY, f"{KEY} touch ran;"))
    assert "is not as it was recorded" in story.refused("run build", 2)["message"]


def test_output_that_differs_only_in_a_secret_is_not_the_same(story):
    story.opened().world(symptom="password=hunter2Zx9")
    story("observe --for symptom --source production-db -- cat world/symptom")
    again = "observe --again E1 --outcome absent"
    assert "the same as in E1" in story.refused(again)["message"]
    story.world(symptom="password=hunter3Zx9")
    assert "the symptom is gone" in story.text(again)
