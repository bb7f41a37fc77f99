"""A record keeps the masks that it was written with, and must still be recognised."""

from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import pytest

from ruleout.probes.masking import Masker
from ruleout.probes.masking.recognising import fits
from tests.story import BASE, rival

KEY = "Zk8qP2vX7m" + "N4tR9wLs3B"
# The first release masked the first of these and not the second. Today it is the other way round.
SETTINGS = ["tests_pass=1234", f"STRIPE_KEY={KEY}"]


@contextmanager
def older_rules():
    def mask_part(_, text, start, end):
        return text[start:end].replace("tests_pass=1234", "tests_pass=[masked:password]")

    with patch.object(Masker, "mask_part", mask_part):
        yield


@pytest.mark.parametrize("setting", SETTINGS)
def test_a_symptoms_command_is_still_the_same_command(story, setting):
    look = f"observe --for symptom --source production-db -- '{setting} cat world/symptom'"
    with older_rules():
        story.opened()(look)
    story.world(symptom="0")
    assert "the symptom is gone" in story.text(look)


@pytest.mark.parametrize("setting", SETTINGS)
def test_a_check_still_runs_and_is_known_by_its_command(story, setting):
    command = f"{setting} cat world/build"
    Path("m.toml").write_text(BASE.replace("cat world/build", command) + rival("queue"))
    with older_rules():
        story.opened()("observe --for symptom --source production-db -- cat world/symptom")
        story("model m.toml")
    assert story("run build")["outcome"] == "same"
    assert story(["observe", "--", command])["check"] == "build"


def test_a_model_that_changed_beside_an_older_mask_is_refused(story):
    model = BASE.replace("cat world/build", "tests_pass=1234 cat world/build") + rival("queue")
    Path("m.toml").write_text(model)
    with older_rules():
        story.opened()("observe --for symptom --source production-db -- cat world/symptom")
        story("model m.toml")
    Path("m.toml").write_text(model.replace("1234", "1234 touch ran;"))
    assert "is not as it was recorded" in story.refused("run build", 2)["message"]


@pytest.mark.parametrize("value", ["", "1 CI=1", "1;rm", "$(id)", "1|sh", "1\n2"])
def test_a_mask_stands_for_one_value_only(value):
    assert fits("a_pass=[masked:password] make", "a_pass=1234 make")
    assert not fits("a_pass=[masked:password] make", f"a_pass={value} make")


def test_output_that_differs_only_in_a_secret_is_not_the_same(story):
    story.opened().world(symptom="password=hunter2Zx9")
    story("observe --for symptom --source production-db -- cat world/symptom")
    again = "observe --again E1 --outcome absent"
    assert "the same as in E1" in story.refused(again)["message"]
    story.world(symptom="password=hunter3Zx9")
    assert "the symptom is gone" in story.text(again)
